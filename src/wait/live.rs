//! A wait's view of real clusters: one snapshot, kept fresh by watches.

use std::collections::BTreeSet;

use super::{Depth, Look, Next, Step, World};
use crate::cluster::Watches;
use crate::diagnose::Diagnosis;
use crate::report::Verdict;
use crate::snapshot::{Answer, Cause, Query, Snapshot};
use crate::survey::Survey;

pub struct Live<'a> {
    survey: Survey,
    watches: Watches,
    /// The snapshot of the last report that was accepted.
    accepted: Option<Snapshot>,
    is_unknown: bool,
    /// Is given each snapshot that changed what was said or done.
    on_change: Box<dyn FnMut(&Snapshot) + 'a>,
}

impl<'a> Live<'a> {
    pub fn new(survey: Survey, on_change: impl FnMut(&Snapshot) + 'a) -> Self {
        Self { survey, watches: Watches::default(), accepted: None, is_unknown: true, on_change: Box::new(on_change) }
    }

    /// For a wait that ends before its first look does.
    pub fn give_up(&mut self) -> Result<Look, String> {
        let diagnosis = self.survey.give_up("no answer before the wait ended");
        self.conclude(diagnosis, self.survey.cost)
    }

    pub fn into_snapshot(self) -> Snapshot {
        self.accepted.unwrap_or(self.survey.snapshot)
    }

    fn stale(&self, depth: Depth) -> BTreeSet<Query> {
        let Survey { snapshot, fetcher, .. } = &self.survey;
        let mut stale = self.watches.take_stale(snapshot, fetcher);
        // What is forbidden is left alone between whole reads, unless nothing can be said without it.
        let is_polled = |query: &Query, answer: &Answer| match answer.failure().map(|failure| failure.cause) {
            Some(Cause::Unreachable | Cause::Other) => true,
            Some(Cause::LeftOut) => false,
            Some(Cause::Forbidden | Cause::Login | Cause::Kubeconfig) => self.is_unknown,
            None => {
                query.scope().is_some() && !matches!(answer, Answer::Holds(_)) && !self.watches.covers(query, fetcher)
            }
        };
        let is_due = |query: &Query, answer: &Answer| match depth {
            Depth::Changed | Depth::Afresh => false,
            Depth::Unwatched => is_polled(query, answer),
            Depth::Whole => true,
        };
        stale.extend(
            snapshot.answers.iter().filter(|(query, answer)| is_due(query, answer)).map(|(query, _)| query.clone()),
        );
        stale
    }

    fn conclude(&mut self, diagnosis: Diagnosis, earlier_cost: usize) -> Result<Look, String> {
        let report = diagnosis.report.map_err(|error| error.to_string())?;
        self.is_unknown = report.verdict == Verdict::Unknown;
        self.survey.snapshot.answers.retain(|query, _| diagnosis.used.contains(query));
        let (broken_watches, cost) = (self.watches.take_failures(), self.survey.cost - earlier_cost);
        Ok(Look { broken_watches, cost, ..Look::new(report, &self.survey.snapshot) })
    }
}

impl World for Live<'_> {
    async fn look(&mut self, depth: Depth) -> Result<Look, String> {
        let stale = self.stale(depth);
        if depth == Depth::Afresh || !stale.is_empty() {
            self.survey.fetcher.forget();
            self.survey.retry_refreshes();
        }
        if depth == Depth::Afresh {
            self.survey.snapshot.answers.clear();
        }
        let cost = self.survey.cost;
        let diagnosis = self.survey.diagnose(stale).await;
        self.conclude(diagnosis, cost)
    }

    fn stepped(&mut self, step: &Step) {
        let Survey { snapshot, fetcher, .. } = &self.survey;
        match step.next {
            Next::Wait => self.watches.follow(snapshot, fetcher),
            Next::Retry => self.watches.stop(),
            Next::Confirm | Next::End(_) => {}
        }
        if !step.lines.is_empty() || matches!(step.next, Next::Confirm | Next::End(_)) {
            (self.on_change)(snapshot);
        }
        if step.is_accepted {
            self.accepted = Some(snapshot.clone());
        }
    }

    async fn changed(&self) {
        self.watches.changed().await;
    }
}
