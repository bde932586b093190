//! Completes a finding's summary with the words of its evidence that name the cause. A rule says what is failing, such as
//! "Argo CD cannot make manifests from the source", and the evidence says why.

use crate::diagnose::messages::{essence, telling_line};
use crate::report::words::printable;
use crate::report::{Code, Evidence, EvidenceSource, Finding, cut};

/// The length that a summary should stay within.
const LONGEST_SUMMARY: usize = 200;
/// The quoted words get this many characters, however long the rule's own sentence is.
const LEAST_ROOM: usize = 110;
/// Only the two ends of a longer message are searched for its cause.
const LONGEST_MESSAGE: usize = 4000;

pub fn complete(finding: &mut Finding) {
    let statement = printable(&finding.summary);
    let room = LONGEST_SUMMARY.saturating_sub(statement.len()).max(LEAST_ROOM);
    let shown = |words: Option<String>| {
        let words = words.map(|words| cut::characters(&printable(&words), room).into_owned());
        words.filter(|words| !words.is_empty() && !statement.to_lowercase().contains(&words.to_lowercase()))
    };
    let joined = |words: &Option<String>| match words {
        Some(words) => format!("{statement}: {words}"),
        None => statement.clone(),
    };
    let of_cluster = of_cluster(finding, room);
    finding.public_summary = joined(&shown(of_cluster.clone()));
    finding.quoted = shown(with_log(finding, of_cluster));
    finding.summary = joined(&finding.quoted);
}

/// What a controller has said, or the field that is at fault. `None` where the rule's sentence is already the whole cause.
fn of_cluster(finding: &Finding, room: usize) -> Option<String> {
    let of_source = |source| finding.evidence.iter().filter(move |evidence| evidence.source == source);
    match finding.code {
        Code::RevisionPending
        | Code::ImagePending
        | Code::NotApplied
        | Code::ResourceMissing
        | Code::ImageNotFound
        | Code::MissingReference
        | Code::DependencyNotReady
        | Code::SchedulingGated
        | Code::Paused
        | Code::UpdateHeld
        | Code::SharedResource
        | Code::ManualSync
        | Code::PrunePending
        | Code::ResourceSuspended
        | Code::DeadlineExceeded
        | Code::SidecarHoldsJob
        | Code::NoEndpoints
        | Code::CrashLoop => None,
        Code::OomKilled | Code::Evicted => of_source(EvidenceSource::Fields).next().map(|fields| fields.text.clone()),
        _ if let Some(fields) = of_source(EvidenceSource::FieldAtFault).next() => {
            fields.text.lines().next().map(str::to_owned)
        }
        _ => {
            let message =
                of_source(EvidenceSource::Message).min_by_key(|evidence| essence::only_gives_up(&evidence.text))?;
            Some(essence::of_message(&cut::characters(&message.text, LONGEST_MESSAGE), room))
        }
    }
}

/// A program that has ended has the last word on why. Beside a controller's message, such as a probe's result, a log
/// counts only for a line that reads as an error.
fn with_log(finding: &Finding, of_cluster: Option<String>) -> Option<String> {
    let log = finding.evidence.iter().find(|evidence| evidence.is_log()).map(|evidence| evidence.text.as_str());
    let line = log.or_else(|| finding.evidence.iter().find_map(termination_message)).and_then(telling_line::of_log);
    let is_of_program = [Code::CrashLoop, Code::JobFailed, Code::InitStuck].contains(&finding.code);
    let of_cluster = of_cluster.filter(|said| line.is_none() || !essence::only_gives_up(said));
    match (line, of_cluster) {
        (Some(line), Some(said)) if line.is_error => Some(format!("{said}; it logs: {}", line.text)),
        (Some(line), None) if line.is_error || is_of_program => Some(line.text),
        (_, said) => said,
    }
}

/// The first line of such evidence gives the exit code, and the rest is the program's own.
fn termination_message(evidence: &Evidence) -> Option<&str> {
    if evidence.source == EvidenceSource::CopiedTermination {
        return Some(&evidence.text);
    }
    evidence
        .text
        .split_once('\n')
        .filter(|_| evidence.source == EvidenceSource::Termination)
        .map(|(_, message)| message)
}
