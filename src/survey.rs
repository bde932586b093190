//! Diagnoses, fetches what the diagnosis wants, and diagnoses again until it wants no more.

use std::collections::BTreeSet;

use chrono::{SubsecRound, Utc};
use futures_util::future::join_all;

use crate::cluster::Fetcher;
use crate::diagnose::{self, Diagnosis};
use crate::model::Time;
use crate::snapshot::{Answer, Cause, Failure, Query, Question, Snapshot};

pub struct Survey {
    pub fetcher: Fetcher,
    /// What has been read so far.
    pub snapshot: Snapshot,
    /// Whether Argo CD is first to be asked to look at the source.
    refreshes: bool,
    /// How many objects and answers have been fetched in all.
    pub cost: usize,
}

/// In whole seconds, as the cluster's own times are.
pub fn now() -> Time {
    Utc::now().trunc_subsecs(0)
}

impl Survey {
    pub fn new(fetcher: Fetcher, question: &Question, refreshes: bool) -> Self {
        let snapshot = Snapshot::new(now(), Question { via: fetcher.via(), ..question.clone() }, fetcher.origin());
        Self { fetcher, snapshot, refreshes, cost: 0 }
    }

    /// Reads `stale` again, and whatever the snapshot lacks.
    pub async fn diagnose(&mut self, stale: BTreeSet<Query>) -> Diagnosis {
        self.fetch(stale).await;
        loop {
            let refreshes = if self.refreshes { diagnose::refreshes(&self.snapshot) } else { BTreeSet::new() };
            if !refreshes.is_empty() {
                self.fetch(refreshes).await;
                continue;
            }
            self.snapshot.time = now();
            let diagnosis = diagnose::diagnose(&self.snapshot);
            if diagnosis.wants.is_empty() {
                return diagnosis;
            }
            self.fetch(diagnosis.wants).await;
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
                self.snapshot.insert(query, Answer::Unreadable(Failure::new(Cause::Unreachable, why)));
            }
        }
    }

    /// Drops answers. That an Application was refreshed is always kept, so that it is done once.
    pub fn keep(&mut self, is_kept: impl Fn(&Query) -> bool) {
        self.snapshot.answers.retain(|query, answer| match query {
            Query::Refreshed { .. } => answer.failure().is_none_or(|failure| failure.cause == Cause::Forbidden),
            _ => is_kept(query),
        });
    }

    async fn fetch(&mut self, wants: BTreeSet<Query>) {
        let refreshes = wants.iter().filter_map(|query| match query {
            Query::Refreshed { namespace, name } => Some((query, namespace, name)),
            _ => None,
        });
        if refreshes.clone().next().is_none() {
            return self.cost += self.fetcher.fetch(wants, &mut self.snapshot).await;
        }
        // What was read until now is from before, whether or not the refresh is given the time to end.
        self.snapshot.answers.retain(|query, _| matches!(query, Query::Refreshed { .. }));
        let results = join_all(refreshes.clone().map(|(_, namespace, name)| self.fetcher.refresh(namespace, name)));
        for ((query, ..), result) in refreshes.zip(results.await) {
            self.snapshot.insert(query.clone(), result.map_or_else(Answer::Unreadable, |()| Answer::Holds(true)));
        }
    }
}
