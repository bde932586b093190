//! A snapshot as a JSON file.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Answer, Omitted, Origin, Query, Question, Refresh, Snapshot};
use crate::model::Time;

/// The format that this release writes, and the newest that it reads. Earlier formats are the same with fewer queries.
const FORMAT: u64 = 4;
const MARKER: &str = "rolloutWhyRecording";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Written<'a> {
    rollout_why_recording: u64,
    time: Time,
    question: &'a Question,
    origin: &'a Origin,
    #[serde(skip_serializing_if = "Option::is_none")]
    omitted: Option<&'a Omitted>,
    reads: Vec<Read<Asked<&'a Query, &'a Refresh>, &'a Answer>>,
}

#[derive(Deserialize)]
struct Loaded {
    time: Time,
    question: Question,
    origin: Origin,
    #[serde(default)]
    omitted: Omitted,
    reads: Vec<Read<Asked<Query, Refresh>, Answer>>,
}

#[derive(Deserialize, Serialize)]
struct Read<Q, A> {
    query: Q,
    answer: A,
}

/// A recording lists its refreshes among its reads. One that went well has the answer `holds`.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
enum Asked<Q, R> {
    Refreshed(R),
    #[serde(untagged)]
    Query(Q),
}

pub fn is_recording(document: &Value) -> bool {
    document.get(MARKER).is_some()
}

pub fn load(document: Value) -> Result<Snapshot, String> {
    let format = document[MARKER].as_u64().filter(|format| *format > 0);
    let format =
        format.ok_or_else(|| format!("the recording is damaged: {} is no format's number", document[MARKER]))?;
    if format > FORMAT {
        return Err(format!(
            "it is a recording of format {format}, and this release reads up to {FORMAT}: upgrade the plugin"
        ));
    }
    let loaded = Loaded::deserialize(document).map_err(|error| format!("the recording is damaged: {error}"))?;
    let mut snapshot = Snapshot::new(loaded.time, loaded.question, loaded.origin);
    snapshot.omitted = loaded.omitted;
    for read in loaded.reads {
        match read.query {
            Asked::Query(query) => snapshot.insert(query, read.answer),
            Asked::Refreshed(refresh) => {
                snapshot.refreshes.insert(refresh, read.answer.failure().cloned().map_or(Ok(()), Err));
            }
        }
    }
    Ok(snapshot)
}

/// Writes the file whole or not at all, for its owner's eyes only.
pub fn save(snapshot: &Snapshot, path: &Path) -> io::Result<()> {
    // The rename below would put a plain file in the place of a device or a pipe.
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let file = tempfile::NamedTempFile::new_in(folder)?;
    let outcomes: Vec<_> = snapshot
        .refreshes
        .values()
        .map(|it| it.clone().map_or_else(Answer::Unreadable, |()| Answer::Holds(true)))
        .collect();
    let refreshes = snapshot.refreshes.keys().map(Asked::Refreshed).zip(&outcomes);
    let reads = snapshot.answers.iter().map(|(query, answer)| (Asked::Query(query), &**answer));
    let written = Written {
        rollout_why_recording: FORMAT,
        time: snapshot.time,
        question: &snapshot.question,
        origin: &snapshot.origin,
        omitted: Some(&snapshot.omitted).filter(|omitted| **omitted != Omitted::default()),
        reads: reads.chain(refreshes).map(|(query, answer)| Read { query, answer }).collect(),
    };
    let mut writer = BufWriter::new(file.as_file());
    serde_json::to_writer_pretty(&mut writer, &written)?;
    writeln!(writer)?;
    writer.into_inner()?.sync_all()?;
    file.persist(path)?;
    Ok(())
}
