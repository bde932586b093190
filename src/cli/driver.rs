//! Diagnoses, fetches what the diagnosis wants, and diagnoses again until it wants no more.

use std::io::Read;
use std::path::Path;

use chrono::{SubsecRound, Utc};
use futures_util::future::join_all;

use super::options::{Input, Options};
use crate::cluster::{Fetcher, Flags, ask_git};
use crate::diagnose;
use crate::model::Time;
use crate::report::Report;
use crate::snapshot::{Answer, Origin, Query, Question, Redactor, Snapshot, dump};

const DEMO: &str = include_str!("../../fixtures/policy-denies-deployment/recording.json");

pub fn diagnose(options: &Options) -> Result<(Snapshot, Report), String> {
    let mut snapshot = match &options.input {
        Input::Cluster { flags, refresh } => {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
                .map_err(|error| error.to_string())?;
            let result = runtime.block_on(live(&options.question, flags, *refresh));
            // A name lookup that hangs must not keep the process alive.
            runtime.shutdown_background();
            return result;
        }
        Input::File(path) => read(path).map_err(|why| format!("cannot read {}: {why}", path.display()))?,
        Input::Demo => dump::read(DEMO, now())?,
    };
    snapshot.question.amend(&options.question);
    loop {
        let diagnosis = diagnose::diagnose(&snapshot);
        // A recording replays the same anywhere, so git is asked only about plain files.
        if diagnosis.wants.is_empty() || !matches!(snapshot.origin, Origin::Dump(_)) {
            return Ok((snapshot, diagnosis.report.map_err(|error| error.to_string())?));
        }
        ask_git(diagnosis.wants, &mut snapshot);
    }
}

fn now() -> Time {
    Utc::now().trunc_subsecs(0)
}

/// Plain objects are judged as of when their file was written.
fn read(path: &Path) -> Result<Snapshot, String> {
    let (mut bytes, mut taken) = (Vec::new(), now());
    if path == "-" {
        std::io::stdin().read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    } else {
        bytes = std::fs::read(path).map_err(|error| error.to_string())?;
        taken = path
            .metadata()
            .and_then(|file| file.modified())
            .map_or(taken, |modified| Time::from(modified).trunc_subsecs(0));
    }
    // Follows a byte order mark, as PowerShell writes one.
    dump::read(&encoding_rs::UTF_8.decode(&bytes).0, taken)
}

async fn live(question: &Question, flags: &Flags, refresh: bool) -> Result<(Snapshot, Report), String> {
    let mut fetcher = Fetcher::new(flags.clone(), question.via, Redactor::new()?);
    let mut snapshot = Snapshot::new(now(), question.clone(), fetcher.origin());
    if refresh {
        let applications = loop {
            match diagnose::applications(&snapshot) {
                (applications, wants) if wants.is_empty() => break applications,
                (_, wants) => fetcher.fetch(wants, &mut snapshot).await,
            }
        };
        let results = join_all(applications.iter().map(|(namespace, name)| fetcher.refresh(namespace, name))).await;
        snapshot = Snapshot::new(now(), question.clone(), fetcher.origin());
        for ((namespace, name), result) in applications.into_iter().zip(results) {
            snapshot.insert(
                Query::Refreshed { namespace, name },
                result.map_or_else(Answer::Unreadable, |()| Answer::Holds(true)),
            );
        }
    }
    loop {
        let diagnosis = diagnose::diagnose(&snapshot);
        if diagnosis.wants.is_empty() {
            return Ok((snapshot, diagnosis.report.map_err(|error| error.to_string())?));
        }
        fetcher.fetch(diagnosis.wants, &mut snapshot).await;
        snapshot.time = now();
    }
}
