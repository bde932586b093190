//! A wait's view of real clusters: one snapshot, kept fresh by watches.

use std::collections::BTreeSet;

use super::jobs::Jobs;
use super::{Depth, Look, Next, Step, World};
use crate::cluster::Watches;
use crate::diagnose::Diagnosis;
use crate::report::{Report, Verdict};
use crate::snapshot::{Answer, Awaited, FailureKind, HelmPart, Query, Snapshot};
use crate::survey::Survey;

pub struct Live<'a> {
    survey: Survey,
    watches: Watches,
    /// The snapshot of the last report that was accepted.
    accepted: Option<Snapshot>,
    jobs: Jobs,
    /// Whether the last verdict was `unknown`.
    is_unknown: bool,
    /// Whether the last report had the log of a pod that is still at work. No watch tells of a new line.
    follows_logs: bool,
    /// Is called with each snapshot that shows a change or leads to an ending, so that `--record` can save it.
    on_change: Box<dyn FnMut(&Snapshot) + 'a>,
}

impl<'a> Live<'a> {
    pub fn new(survey: Survey, on_change: impl FnMut(&Snapshot) + 'a) -> Self {
        let (watches, jobs) = Default::default();
        Self {
            survey,
            watches,
            jobs,
            accepted: None,
            is_unknown: true,
            follows_logs: false,
            on_change: Box::new(on_change),
        }
    }

    /// Diagnoses what has been read so far, for a wait that ends in the middle of its first look.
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
        // A forbidden read is tried again only with the whole read each minute, unless the verdict is `unknown`.
        let is_polled = |query: &Query, answer: &Answer| match answer.failure().map(|failure| failure.cause) {
            Some(FailureKind::Unreachable | FailureKind::Other) => true,
            Some(FailureKind::LeftOut) => false,
            Some(FailureKind::Forbidden | FailureKind::Login | FailureKind::Kubeconfig) => self.is_unknown,
            None if let Query::Helm(helm) = query => helm.part == HelmPart::Latest,
            None if matches!(query, Query::Log { previous: false, .. }) => self.follows_logs,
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

    /// Diagnoses again if a Job that has ended has been deleted. A deployer reports on its own Jobs and hooks, and a wait
    /// for a deletion must see the Job go.
    async fn with_ended_jobs(&mut self, diagnosis: Diagnosis) -> Diagnosis {
        let Survey { snapshot, fetcher, .. } = &mut self.survey;
        let watched = self.watches.take_jobs(fetcher);
        let has_deployer = diagnosis.report.iter().flat_map(|it| &it.targets).any(|target| target.deployer.is_some());
        if has_deployer || snapshot.question.awaited.contains(&Awaited::Deleted) {
            return diagnosis;
        }
        watched.iter().for_each(|(cluster, job)| self.jobs.note(cluster, job));
        let events = self.jobs.note_all(snapshot);
        fetcher.fetch(events, snapshot).await;
        if self.jobs.restore(snapshot) { self.survey.diagnose(BTreeSet::new()).await } else { diagnosis }
    }

    fn conclude(&mut self, diagnosis: Diagnosis, earlier_cost: usize) -> Result<Look, String> {
        let mut report = diagnosis.report.map_err(|error| error.to_string())?;
        if let (Verdict::Healthy, Some(job)) = (report.verdict, self.jobs.unexplained(report.time)) {
            for target in &mut report.targets {
                let why = format!("{job} is gone, and nothing that could be read says how it ended");
                target.withhold_green(Verdict::Unknown, why, None);
            }
            report = Report::new(report.targets, report.time, report.context);
        }
        self.is_unknown = report.verdict == Verdict::Unknown;
        self.follows_logs = report.targets.iter().any(|target| !target.logs.is_empty());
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
        let diagnosis = self.with_ended_jobs(diagnosis).await;
        self.conclude(diagnosis, cost)
    }

    fn stepped(&mut self, step: &Step) {
        let Survey { snapshot, fetcher, .. } = &self.survey;
        match step.next {
            Next::Wait => self.watches.follow(snapshot, fetcher),
            Next::Retry => self.watches.stop(),
            Next::Confirm | Next::End(_) => {}
        }
        if step.has_moved || !step.lines.is_empty() || matches!(step.next, Next::Confirm | Next::End(_)) {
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
