//! Diagnoses, fetches what the diagnosis wants, and diagnoses again until it wants no more.

use std::collections::BTreeSet;

use chrono::{SubsecRound, Utc};
use futures_util::future::join_all;

use crate::cluster::Fetcher;
use crate::diagnose::{self, Diagnosis};
use crate::model::Time;
use crate::report::Verdict;
use crate::snapshot::{Answer, Failure, FailureKind, Query, Question, Refresh, Snapshot};

/// Each refresh has a repo server fetch and render, so a fleet is refreshed this many at a time.
const REFRESHES_AT_ONCE: usize = 10;

pub struct Survey {
    pub fetcher: Fetcher,
    /// What has been read so far.
    pub snapshot: Snapshot,

    /// How many objects and answers have been fetched in all.
    pub cost: usize,
    /// The queries whose answers may have come from a watch cache, which can be behind.
    lagging: BTreeSet<Query>,
}

/// In whole seconds, as the cluster's own times are.
pub fn now() -> Time {
    Utc::now().trunc_subsecs(0)
}

fn is_any_blocked(diagnosis: &Diagnosis) -> bool {
    diagnosis.report.iter().flat_map(|report| &report.targets).any(|target| target.verdict == Verdict::Blocked)
}

impl Survey {
    pub fn new(fetcher: Fetcher, question: &Question) -> Self {
        let snapshot = Snapshot::new(now(), Question { via: fetcher.via(), ..question.clone() }, fetcher.origin());
        Self { fetcher, snapshot, cost: 0, lagging: BTreeSet::new() }
    }

    /// Reads `stale` again, and whatever the snapshot lacks.
    pub async fn diagnose(&mut self, mut stale: BTreeSet<Query>) -> Diagnosis {
        stale.extend(self.take_lagging());
        self.fetch(stale).await;
        loop {
            let (mut wants, mut refreshes) = if self.snapshot.question.refresh.is_some() {
                diagnose::refreshes(&self.snapshot)
            } else {
                Default::default()
            };
            if !wants.is_empty() {
                refreshes.clear();
            } else if refreshes.is_empty() {
                self.snapshot.time = now();
                let diagnosis = diagnose::diagnose(&self.snapshot);
                if diagnosis.wants.is_empty() && diagnosis.refreshes.is_empty() {
                    if self.lagging.is_empty() || !is_any_blocked(&diagnosis) {
                        return diagnosis;
                    }
                    let lagging = self.take_lagging();
                    self.fetch(lagging).await;
                    continue;
                }
                (wants, refreshes) = (diagnosis.wants, diagnosis.refreshes);
            }
            if refreshes.is_empty() { self.fetch(wants).await } else { self.refresh(refreshes).await }
        }
    }

    /// The diagnosis from what has been read, with the rest as unreadable.
    pub fn give_up(&mut self, why: &str) -> Diagnosis {
        self.snapshot.time = now();
        loop {
            let diagnosis = diagnose::diagnose(&self.snapshot);
            if diagnosis.wants.is_empty() {
                return diagnosis;
            }
            for query in diagnosis.wants {
                self.snapshot.insert(query, Answer::Unreadable(Failure::new(FailureKind::Unreachable, why)));
            }
        }
    }

    /// Forgets the refreshes that a passing fault stopped, so that they are tried again. Any other is done only once.
    pub fn retry_refreshes(&mut self) {
        self.snapshot
            .refreshes
            .retain(|_, outcome| outcome.as_ref().err().is_none_or(|failure| failure.cause == FailureKind::Forbidden));
    }

    /// The queries to read again so that no answer in the snapshot is from a watch cache.
    fn take_lagging(&mut self) -> BTreeSet<Query> {
        std::mem::take(&mut self.lagging)
            .into_iter()
            .filter(|query| self.snapshot.answers.contains_key(query))
            .collect()
    }

    async fn fetch(&mut self, wants: BTreeSet<Query>) {
        self.lagging.extend(self.fetcher.may_lag(&wants, &self.snapshot));
        self.cost += self.fetcher.fetch(wants, &mut self.snapshot).await;
    }

    async fn refresh(&mut self, refreshes: BTreeSet<Refresh>) {
        // Every answer so far is from before the refresh. They go first, since a timeout may end this function early.
        self.snapshot.answers.clear();
        for batch in Vec::from_iter(refreshes).chunks(REFRESHES_AT_ONCE) {
            let outcomes = join_all(batch.iter().map(|refresh| self.fetcher.refresh(refresh))).await;
            self.snapshot.refreshes.extend(batch.iter().cloned().zip(outcomes));
        }
    }
}
