//! Keeps the findings that a wait has seen, so that each is printed once, `--patience` can be timed, and the final report
//! can list the failures that have passed.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;

use super::keys::{self, FindingId, ObjectId};
use crate::model::Time;
use crate::report::words::clock;
use crate::report::{Cause, Finding, Report, SharedCause, Target, Verdict};

/// A failure that is back within this time has not been over: a crashing container can be ready between crashes.
pub const LULL: TimeDelta = TimeDelta::seconds(60);
/// Some controllers word each try differently. At most this many wordings of a finding are printed for one revision.
const WORDINGS: usize = 3;

#[derive(Default)]
pub struct Journal {
    targets: BTreeMap<ObjectId, Entries>,
    /// The cause of each finding whose evidence has been printed, for whichever target.
    quoted: BTreeSet<SharedCause>,
}

#[derive(Default)]
struct Entries {
    title: String,
    findings: BTreeMap<FindingId, Entry>,
}

#[derive(Default)]
struct Entry {
    summary: String,
    /// The last lines of the log that it quoted.
    log: Option<String>,
    is_failure: bool,
    first: Time,
    last: Time,
    /// When `--patience` began to count: at the last lull or new revision.
    unbroken_since: Time,
    revisions: Vec<Option<String>>,
    /// The verdict and cause of each wording that has been printed.
    said: BTreeSet<(Verdict, Option<Cause>)>,
    wordings: usize,
}

/// A finding that has not been printed yet.
pub struct News<'r> {
    pub target: &'r Target,
    pub finding: &'r Finding,
    /// False if the same cause has been printed for another target.
    pub has_new_cause: bool,
}

impl Journal {
    pub fn note<'r>(&mut self, report: &'r Report, now: Time) -> Vec<News<'r>> {
        let mut news = Vec::new();
        for target in report.targets.iter().filter(|target| !target.findings.is_empty()) {
            let (revisions, entries) = (keys::revisions(target), self.targets.entry(target.into()).or_default());
            entries.title = target.title();
            for finding in &target.findings {
                let new = || Entry { first: now, last: now, unbroken_since: now, ..Entry::default() };
                let entry = entries.findings.entry(finding.into()).or_insert_with(new);
                entry.update(finding, &revisions, now);
                if entry.wordings < WORDINGS && entry.said.insert((finding.verdict, finding.steady_cause().cloned())) {
                    entry.wordings += 1;
                    let has_new_cause = self.quoted.insert(finding.shared_cause());
                    news.push(News { target, finding, has_new_cause });
                }
            }
        }
        news
    }

    /// Makes every finding news again, with its evidence, if it comes back.
    pub fn forget_what_was_said(&mut self) {
        self.quoted.clear();
        for entry in self.targets.values_mut().flat_map(|entries| entries.findings.values_mut()) {
            (entry.said, entry.wordings) = Default::default();
        }
    }

    pub fn first_seen(&self, target: &Target, finding: &Finding) -> Option<Time> {
        Some(self.targets.get(&target.into())?.findings.get(&finding.into())?.unbroken_since)
    }

    /// A note for each failure that the target no longer shows.
    pub fn past_failures(&self, target: &Target) -> Vec<String> {
        let present = target.findings.iter().map(FindingId::from).collect();
        self.targets.get(&target.into()).map(|entries| entries.notes(&present)).unwrap_or_default()
    }

    /// A note for each failure of a target that the report no longer has.
    pub fn failures_of_gone(&self, report: &Report) -> Vec<String> {
        let present: BTreeSet<_> = report.targets.iter().map(ObjectId::from).collect();
        let gone = self.targets.iter().filter(|(id, _)| !present.contains(id)).map(|(_, entries)| entries);
        let notes = gone.flat_map(|it| it.notes(&BTreeSet::new()).into_iter().map(|note| (&it.title, note)));
        notes.map(|(title, note)| format!("{title} is gone from the targets. {note}")).collect()
    }
}

impl Entries {
    /// Oldest first. A crash is listed even if it only kept the target from turning healthy, since it has a log.
    fn notes(&self, except: &BTreeSet<FindingId>) -> Vec<String> {
        let past = self.findings.iter().filter(|(id, it)| (it.is_failure || it.log.is_some()) && !except.contains(id));
        let mut past: Vec<_> = past.collect();
        past.sort_by_key(|(_, entry)| entry.first);
        let note = |(id, Entry { first, last, summary, log, .. }): (&FindingId, &Entry)| {
            let log = log.as_ref().map(|log| format!(". Its log ended: {log}")).unwrap_or_default();
            format!("Seen from {} to {}: {summary} [{}]{log}", clock(*first), clock(*last), id.code.name())
        };
        past.into_iter().map(note).collect()
    }
}

impl Entry {
    fn update(&mut self, finding: &Finding, revisions: &[Option<String>], now: Time) {
        let is_failure = finding.verdict.is_failure();
        if self.revisions != revisions {
            (self.revisions, self.wordings, self.unbroken_since) = (revisions.to_vec(), 0, now);
        } else if now - self.last > LULL || is_failure && !self.is_failure {
            self.unbroken_since = now;
        }
        (self.summary, self.is_failure, self.last) = (finding.summary.clone(), is_failure, now);
        if let Some(log) = finding.evidence.iter().find(|evidence| evidence.is_log()) {
            let lines: Vec<_> = log.text.lines().map(str::trim).collect();
            self.log = Some(lines[lines.len().saturating_sub(3)..].join(" | "));
        }
    }
}
