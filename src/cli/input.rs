//! `--from` and `--demo`.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use chrono::SubsecRound;

use crate::cluster::ask_git;
use crate::diagnose;
use crate::model::Time;
use crate::report::Report;
use crate::snapshot::{Origin, Question, Snapshot, dump};
use crate::survey::now;

const DEMO: &str = include_str!("../../fixtures/policy-denies-deployment/recording.json");
const LARGEST_FILE: u64 = 256 << 20;

pub fn demo() -> Result<Snapshot, String> {
    dump::read(DEMO, now())
}

pub fn file(path: &Path) -> Result<Snapshot, String> {
    // Follows a byte order mark, as PowerShell writes one.
    let parse = |(bytes, taken): (Vec<u8>, Time)| dump::read(&encoding_rs::UTF_8.decode(&bytes).0, taken);
    let snapshot = read(path).map_err(|error| error.to_string()).and_then(parse);
    snapshot.map_err(|why| format!("cannot read {}: {why}", path.display()))
}

/// Plain objects are judged as of when their file was written.
fn read(path: &Path) -> io::Result<(Vec<u8>, Time)> {
    let (source, taken): (Box<dyn Read>, _) = if path == "-" {
        (Box::new(io::stdin()), now())
    } else {
        (Box::new(File::open(path)?), path.metadata()?.modified().map_or(now(), |it| Time::from(it).trunc_subsecs(0)))
    };
    let mut bytes = Vec::new();
    if source.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64 > LARGEST_FILE {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", LARGEST_FILE >> 20)));
    }
    Ok((bytes, taken))
}

pub async fn diagnose(mut snapshot: Snapshot, question: &Question) -> Result<(Snapshot, Report), String> {
    snapshot.question.amend(question);
    loop {
        let diagnosis = diagnose::diagnose(&snapshot);
        // A recording replays the same anywhere, so git is asked only about plain files.
        if diagnosis.wants.is_empty() || !matches!(snapshot.origin, Origin::Dump(_)) {
            return Ok((snapshot, diagnosis.report.map_err(|error| error.to_string())?));
        }
        ask_git(diagnosis.wants, &mut snapshot).await;
    }
}
