//! The findings that a wait has seen: so that each is said once, patience is timed, and the end can list them.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;

use crate::model::Time;
use crate::report::words::clock;
use crate::report::{Code, Finding, Reference, Report, Target, Verdict};

/// A failure that is back within this time has not been over: a crashing container can be ready between crashes.
const LULL: TimeDelta = TimeDelta::seconds(60);
/// Some controllers word each try differently. More than this many wordings for one revision are not news.
const WORDINGS: usize = 3;

type Key = (String, Code, Reference);

#[derive(Default)]
pub struct Journal {
    entries: BTreeMap<Key, Entry>,
    /// The causes whose evidence has been quoted, for whichever target.
    quoted: BTreeSet<(Code, String)>,
}

struct Entry {
    summary: String,
    is_failure: bool,
    first: Time,
    last: Time,
    /// From when patience counts: since the last lull or new revision.
    unbroken_since: Time,
    revisions: Vec<Option<String>>,
    said: BTreeSet<(Verdict, String)>,
    wordings: usize,
}

/// A finding that has not been said yet.
pub struct News<'r> {
    pub target: &'r Target,
    pub finding: &'r Finding,
    /// False if another target has shown the same cause.
    pub has_new_cause: bool,
}

fn key(target: &Target, finding: &Finding) -> Key {
    (target.title(), finding.code, finding.resource.clone())
}

impl Journal {
    pub fn note<'r>(&mut self, report: &'r Report, now: Time) -> Vec<News<'r>> {
        let mut news = Vec::new();
        for target in &report.targets {
            let revisions: Vec<_> =
                target.sources.iter().map(|it| it.attempted.clone().or(it.synced.clone())).collect();
            for finding in &target.findings {
                let entry = self.entries.entry(key(target, finding)).or_insert_with(|| Entry {
                    summary: String::new(),
                    is_failure: false,
                    first: now,
                    last: now,
                    unbroken_since: now,
                    revisions: revisions.clone(),
                    said: BTreeSet::new(),
                    wordings: 0,
                });
                let is_failure = finding.verdict.is_failure();
                if entry.revisions != revisions {
                    (entry.revisions, entry.wordings, entry.unbroken_since) = (revisions.clone(), 0, now);
                } else if now - entry.last > LULL || is_failure && !entry.is_failure {
                    entry.unbroken_since = now;
                }
                (entry.summary, entry.is_failure, entry.last) = (finding.summary.clone(), is_failure, now);
                if entry.wordings < WORDINGS && entry.said.insert((finding.verdict, finding.subject.clone())) {
                    entry.wordings += 1;
                    news.push(News {
                        target,
                        finding,
                        has_new_cause: self.quoted.insert((finding.code, finding.cause.clone())),
                    });
                }
            }
        }
        news
    }

    pub fn first_seen(&self, target: &Target, finding: &Finding) -> Option<Time> {
        self.entries.get(&key(target, finding)).map(|entry| entry.unbroken_since)
    }

    /// A note for each failure that the target no longer shows.
    pub fn past_failures(&self, target: &Target) -> Vec<String> {
        let (title, present): (_, Vec<_>) =
            (target.title(), target.findings.iter().map(|it| key(target, it)).collect());
        self.failures(|key| key.0 == title && !present.contains(key)).map(|(_, note)| note).collect()
    }

    /// A note for each failure of a target that is no longer one.
    pub fn failures_of_gone(&self, report: &Report) -> Vec<String> {
        let present: BTreeSet<_> = report.targets.iter().map(Target::title).collect();
        let failures = self.failures(|key| !present.contains(&key.0));
        failures.map(|(title, note)| format!("{title} is gone from the targets. {note}")).collect()
    }

    /// Oldest first, each with its target's title.
    fn failures(&self, is_wanted: impl Fn(&Key) -> bool) -> impl Iterator<Item = (&str, String)> {
        let mut past: Vec<_> = self.entries.iter().filter(|(key, entry)| entry.is_failure && is_wanted(key)).collect();
        past.sort_by_key(|(_, entry)| entry.first);
        past.into_iter().map(|((title, code, _), Entry { first, last, summary, .. })| {
            (title.as_str(), format!("Seen from {} to {}: {summary} [{}]", clock(*first), clock(*last), code.name()))
        })
    }
}
