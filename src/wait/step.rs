//! The step function: from the state, a report and the time, to what is said and what comes next. Pure.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use chrono::TimeDelta;

use super::history::TargetHistory;
use super::journal::Journal;
use super::narrator::Narrator;
use crate::model::Time;
use crate::report::progress::Line;
use crate::report::words::{clock, name_of, span};
use crate::report::{Code, Ended, Finding, Report, Target, Unread, Verdict};
use crate::snapshot::{Cause, Cluster, Failure, Query, Snapshot};

/// For this long a read that fails is taken for a passing fault, and nothing is concluded without it.
const GRACE: TimeDelta = TimeDelta::seconds(10);

#[derive(Clone, Debug, Default)]
pub struct Limits {
    /// `None` is for ever.
    pub timeout: Option<Duration>,
    pub patience: Option<Duration>,
    pub outlasts_blocked: bool,
    /// How long the targets must stay healthy before the wait is green.
    pub stable_for: Option<Duration>,
    /// The codes of findings that end the wait, although they would be retried.
    pub fail_on: Vec<Code>,
}

/// One diagnosis, and how the reading went.
pub struct Look {
    pub report: Report,
    /// A read that failed, and may work if it is tried again.
    pub trouble: Option<Failure>,
    pub broken_watches: Vec<Failure>,
    /// How many objects and answers were fetched for it.
    pub cost: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    Wait,
    /// Reads are not atomic, so an ending needs a second read that agrees.
    Confirm,
    Retry,
    End(Ended),
}

pub struct Step {
    pub lines: Vec<Line>,
    pub next: Next,
    /// Whether there is news, of the rollout or of a watch.
    pub has_moved: bool,
    /// False if the report was put aside, and the one before it still stands.
    pub is_accepted: bool,
}

#[derive(Default)]
pub struct State {
    limits: Limits,
    started: Time,
    latest: Option<Report>,
    narrator: Narrator,
    journal: Journal,
    history: TargetHistory,
    /// What the last look would have ended with.
    ending: Option<Ended>,
    outage: Option<(Time, Failure)>,
    /// Whether `latest` is from before the outage.
    is_behind: bool,
    /// When Argo CD had last compared each target as the wait first saw it.
    first_compared: BTreeMap<String, Option<Time>>,
    told_of_watches: BTreeSet<bool>,
}

impl Look {
    /// The snapshot must hold only what the report rests on.
    pub fn new(report: Report, snapshot: &Snapshot) -> Self {
        let may_pass = |query: &Query, failure: &Failure| match (query, failure.cause) {
            // A log is only evidence, and git is no part of the cluster.
            (Query::Log { .. }, _) => false,
            _ if query.is_for_git() => false,
            (_, Cause::Unreachable | Cause::Other) => true,
            (_, Cause::Login | Cause::Kubeconfig) => query.cluster().is_none_or(|cluster| *cluster == Cluster::Home),
            (_, Cause::Forbidden | Cause::LeftOut) => false,
        };
        let mut failures = snapshot.answers.iter().filter_map(|(query, answer)| Some((query, answer.failure()?)));
        let trouble = failures.find(|(query, failure)| may_pass(query, failure)).map(|(_, failure)| failure.clone());
        Self { report, trouble, broken_watches: Vec::new(), cost: 0 }
    }
}

impl State {
    pub fn new(limits: Limits, started: Time) -> Self {
        Self { limits, started, ..Self::default() }
    }

    pub fn has_report(&self) -> bool {
        self.latest.is_some()
    }

    pub fn step(&mut self, look: Look, now: Time) -> Step {
        let Look { report, trouble, broken_watches, .. } = look;
        let report = self.history.weigh(report, now);
        let is_fatal = report.targets.iter().any(|it| it.is_fatal && it.verdict == Verdict::Unknown);
        let had_read = self.latest.iter().flat_map(|latest| &latest.targets).any(Target::was_read);
        let mut lines: Vec<_> = self.track_outage(trouble, now).into_iter().filter(|_| had_read || !is_fatal).collect();
        if let Some((since, _)) = self.outage.as_ref().filter(|_| had_read || !is_fatal) {
            let is_blind = !is_fatal && !report.targets.iter().any(Target::was_read);
            if is_blind || now - *since < GRACE {
                (self.ending, self.is_behind) = (None, had_read);
                if !had_read {
                    self.latest = Some(report);
                }
                return Step { lines, next: Next::Retry, has_moved: false, is_accepted: !had_read };
            }
        }
        let mut news: Vec<_> = broken_watches.iter().filter_map(|failure| self.tell_of_watch(failure)).collect();
        for target in report.targets.iter().filter(|target| target.was_read()) {
            self.first_compared.entry(target.title()).or_insert(target.reconciled_at);
        }
        news.extend(self.narrator.tell(&report));
        let said = self.journal.note(&report, now);
        news.extend(said.into_iter().flat_map(|it| Narrator::finding(&it, self.outlook(it.target, it.finding, now))));
        let ending = if is_fatal { Some(Ended::Error) } else { self.ending_of(&report, now) };
        // The diagnosis that is about to follow has the evidence.
        news.retain(|line| ending.is_none() || !matches!(line, Line::Quote(_)));
        let next = match ending {
            Some(ended) if self.ending == ending || ended == Ended::Error => Next::End(ended),
            Some(_) => Next::Confirm,
            None => Next::Wait,
        };
        (self.ending, self.latest, self.is_behind) = (ending, Some(report), false);
        let has_moved = !news.is_empty();
        lines.extend(news.into_iter().filter(|_| !is_fatal));
        Step { lines, next, has_moved, is_accepted: true }
    }

    /// Says once that reading has failed, and once that it works again.
    fn track_outage(&mut self, trouble: Option<Failure>, now: Time) -> Option<Line> {
        match (self.outage.take(), trouble) {
            (None, Some(failure)) => {
                let line = Line::Aside(format!("cannot read: {}; trying again with backoff", failure.why));
                self.outage = Some((now, failure));
                Some(line)
            }
            (Some((since, _)), None) => {
                Some(Line::Aside(format!("reconnected after {}", span((now - since).num_seconds()))))
            }
            (outage, trouble) => {
                self.outage = outage.map(|(since, _)| since).zip(trouble);
                None
            }
        }
    }

    fn tell_of_watch(&mut self, failure: &Failure) -> Option<Line> {
        let is_forbidden = failure.cause == Cause::Forbidden;
        self.told_of_watches.insert(is_forbidden).then(|| {
            Line::Aside(if is_forbidden {
                "watching is forbidden; polling with backoff".into()
            } else {
                format!("a watch was lost: {}; reconnecting with backoff, and polling meanwhile", failure.why)
            })
        })
    }

    fn ending_of(&self, report: &Report, now: Time) -> Option<Ended> {
        let mut findings = report.targets.iter().flat_map(|target| target.findings.iter().map(move |it| (target, it)));
        if report.verdict == Verdict::Healthy {
            (!self.history.awaits_return()).then_some(Ended::Healthy)
        } else if findings.clone().any(|(target, finding)| self.ends_at_once(target, finding)) {
            Some(Ended::Blocked)
        } else {
            findings
                .any(|(target, it)| self.gives_up_at(target, it).is_some_and(|at| at <= now))
                .then_some(Ended::Patience)
        }
    }

    fn ends_at_once(&self, target: &Target, finding: &Finding) -> bool {
        finding.verdict == Verdict::Blocked && !self.limits.outlasts_blocked && !self.awaits_comparison(target, finding)
    }

    fn awaits_comparison(&self, target: &Target, finding: &Finding) -> bool {
        finding.may_be_outdated && self.first_compared.get(&target.title()) == Some(&target.reconciled_at)
    }

    fn gives_up_at(&self, target: &Target, finding: &Finding) -> Option<Time> {
        let counts = finding.verdict.is_failure() && !self.awaits_comparison(target, finding);
        let patience = TimeDelta::from_std(self.limits.patience.filter(|_| counts)?).ok()?;
        self.journal.first_seen(target, finding)?.checked_add_signed(patience)
    }

    /// What a finding means for the wait.
    fn outlook(&self, target: &Target, finding: &Finding, now: Time) -> Option<String> {
        if self.awaits_comparison(target, finding) {
            return Some("it may be of an earlier commit, so waiting for Argo CD to compare again".into());
        }
        let at = self.gives_up_at(target, finding).filter(|at| *at > now && !self.ends_at_once(target, finding))?;
        Some(format!("giving up at {}", clock(at)))
    }

    /// One line on what the wait is at.
    pub fn status(&self, left: Option<Duration>) -> String {
        let left = left.map(|left| format!("{} left; ", span((left.as_secs_f64().round()) as i64))).unwrap_or_default();
        match (&self.latest, &self.outage) {
            (_, Some((_, failure))) if self.is_behind => format!("{left}cannot read: {}", failure.why),
            (Some(report), _) => format!("{left}{}: {}", name_of(report.verdict), report.gist()),
            (None, _) => format!("{left}no answer yet"),
        }
    }

    /// The last report, made fit to end on, and the line that repeats the answer. `None` if no look has ended.
    pub fn finish(self, ended: Ended, now: Time, signal: u8) -> Option<(Report, Line, u8)> {
        let mut report = self.latest?;
        let outage = self.outage.filter(|_| self.is_behind);
        let mut of_gone = self.journal.failures_of_gone(&report);
        for target in &mut report.targets {
            target.notes.splice(0..0, self.journal.past_failures(target).into_iter().chain(of_gone.drain(..)));
            if let Some((since, failure)) = &outage {
                let what = format!("anything since {}", clock(*since));
                target.unread.insert(0, Unread { what, why: failure.why.clone() });
                target.verdict = target.verdict.max(Verdict::Unknown);
            } else if report.verdict == Verdict::Healthy && ended != Ended::Healthy {
                target.verdict = Verdict::Unknown;
                target.summary =
                    Some("It looked rolled out, but the wait ended before a second read could confirm it".into());
            }
        }
        let mut report = Report::new(report.targets, report.time, report.context);
        report.ended = Some(ended);
        let (word, reason, code) = match ended {
            Ended::Healthy => ("HEALTHY", "", 0),
            Ended::Blocked => ("BLOCKED", "", 1),
            Ended::Patience => ("GAVE UP", " (--patience)", 1),
            Ended::Timeout => ("TIMED OUT", " (--timeout)", if report.verdict == Verdict::Unknown { 4 } else { 3 }),
            Ended::Signal => ("INTERRUPTED", "", 128 + signal),
            Ended::Error => ("STOPPED", "", 4),
        };
        let text =
            format!("after {}{reason}, exit {code}: {}", span((now - self.started).num_seconds()), report.gist());
        let line = Line::Status { word: word.into(), verdict: report.verdict, text };
        Some((report, line, code))
    }
}
