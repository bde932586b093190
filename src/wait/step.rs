//! The wait's step function. From its state, a report and the time, it decides what to print and what to do next. It does
//! no I/O.

use super::stream::Streams;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use chrono::TimeDelta;

use super::history::TargetHistory;
use super::journal::Journal;
use super::keys::ObjectId;
use super::narrator::Narrator;
use super::stability::Stability;
use crate::model::Time;
use crate::report::render::progress::Line;
use crate::report::words::{clock, name_of, span};
use crate::report::{Code, Deployer, Ended, Finding, Outcome, Report, Target, Unread, Verdict};
use crate::snapshot::{Failure, FailureKind, Query, Snapshot};

/// For this long a read that fails is taken for a passing fault, and nothing is concluded without it.
const GRACE: TimeDelta = TimeDelta::seconds(10);

#[derive(Clone, Debug, Default)]
pub struct Limits {
    /// `None` is for ever.
    pub timeout: Option<Duration>,
    pub patience: Option<Duration>,
    /// `--no-fail-fast`.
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
    /// Every read that failed, for whatever reason.
    pub unreadable: Rc<BTreeSet<Query>>,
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
    /// Whether the rollout or a watch has changed, which makes polling frequent again.
    pub has_moved: bool,
    /// False if too little could be read, so that the report before this one still stands.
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
    stability: Stability,
    streams: Streams,
    /// The ending that the last look called for, and that the next must confirm.
    ending: Option<Ended>,
    /// Since when reads have been failing, and the latest failure.
    outage: Option<(Time, Failure)>,
    /// Whether `latest` is from before the outage.
    is_behind: bool,
    /// Each target's `reconciled_at` when the wait first read it.
    first_compared: BTreeMap<ObjectId, Option<Time>>,
    /// Which of the two lines about watches have been printed: `true` stands for the one about a forbidden watch.
    told_of_watches: BTreeSet<bool>,
}

impl Look {
    /// The snapshot must hold only what the report rests on.
    pub fn new(report: Report, snapshot: &Snapshot) -> Self {
        let failures = snapshot.answers.iter().filter_map(|(query, answer)| Some((query, answer.failure()?)));
        let unreadable = Rc::new(failures.clone().map(|(query, _)| query.clone()).collect());
        let trouble = failures
            .clone()
            .find(|(query, failure)| query.is_passing_fault(failure))
            .map(|(_, failure)| failure.clone());
        Self { report, trouble, unreadable, broken_watches: Vec::new(), cost: 0 }
    }
}

impl State {
    pub fn new(limits: Limits, started: Time) -> Self {
        Self { stability: Stability::new(limits.stable_for), limits, started, ..Self::default() }
    }

    pub fn has_report(&self) -> bool {
        self.latest.is_some()
    }

    pub fn step(&mut self, look: Look, now: Time) -> Step {
        let Look { report, trouble, unreadable, broken_watches, .. } = look;
        let report = self.history.weigh(report, &unreadable, now);
        let is_fatal = report.targets.iter().any(|target| target.is_fatal && target.verdict == Verdict::Unknown);
        let had_read = self.latest.iter().flat_map(|latest| &latest.targets).any(Target::was_read);
        let mut lines: Vec<_> = self.track_outage(trouble, now).into_iter().filter(|_| had_read || !is_fatal).collect();
        if let Some((since, _)) = self.outage.as_ref().filter(|_| had_read || !is_fatal) {
            let is_blind = !is_fatal && !report.targets.iter().any(Target::was_read);
            if is_blind || now - *since < GRACE {
                (self.ending, self.is_behind) = (None, had_read);
                if now - *since >= GRACE {
                    self.stability.interrupt();
                }
                if !had_read {
                    self.latest = Some(report);
                }
                return Step { lines, next: Next::Retry, has_moved: false, is_accepted: !had_read };
            }
        }
        let mut news: Vec<_> = broken_watches.iter().filter_map(|failure| self.tell_of_watch(failure)).collect();
        for target in report.targets.iter().filter(|target| target.was_read()) {
            self.first_compared.entry(target.into()).or_insert(target.reconciled_at);
        }
        news.extend(self.narrator.tell(&report));
        let said = self.journal.note(&report, now);
        let outlooks: Vec<_> = said.iter().map(|news| self.outlook(news.target, news.finding, now)).collect();
        news.extend(self.narrator.findings(&said.into_iter().zip(outlooks).collect::<Vec<_>>()));
        news.extend(self.stability.observe(&report, now));
        if self.stability.has_started_at(now) {
            // A failure that comes back starts the clock again, so it is printed again.
            self.journal.forget_what_was_said();
        }
        let ending = if is_fatal { Some(Ended::Error) } else { self.ending_of(&report, now) };
        // The final report, which is about to follow, has the evidence.
        news.retain(|line| ending.is_none() || !matches!(line, Line::Quote(_)));
        news.extend(self.streams.news(&report));
        let next = match ending {
            Some(ended) if self.ending == ending || ended == Ended::Error => Next::End(ended),
            Some(_) => Next::Confirm,
            None => Next::Wait,
        };
        (self.ending, self.latest, self.is_behind) = (ending, Some(report), false);
        let has_moved = !news.is_empty() || self.narrator.has_moved;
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
        let is_forbidden = failure.cause == FailureKind::Forbidden;
        self.told_of_watches.insert(is_forbidden).then(|| {
            Line::Aside(if is_forbidden {
                "watching is forbidden; polling with backoff".into()
            } else {
                format!("a watch was lost: {}; reconnecting with backoff, and polling meanwhile", failure.why)
            })
        })
    }

    fn ending_of(&self, report: &Report, now: Time) -> Option<Ended> {
        if report.verdict == Verdict::Healthy {
            let is_over = !self.history.awaits_return() && self.stability.shortfall(now).is_none();
            is_over.then_some(Ended::Healthy)
        } else {
            [Ended::Blocked, Ended::Patience].into_iter().find(|ended| self.culprit(report, *ended, now).is_some())
        }
    }

    /// The first finding that calls for this ending.
    fn culprit<'r>(&self, report: &'r Report, ended: Ended, now: Time) -> Option<&'r Finding> {
        let mut findings =
            report.targets.iter().flat_map(|target| target.findings.iter().map(move |finding| (target, finding)));
        let found = findings.find(|(target, finding)| match ended {
            Ended::Blocked => self.ends_at_once(target, finding),
            Ended::Patience => self.gives_up_at(target, finding).is_some_and(|at| at <= now),
            _ => false,
        });
        found.map(|(_, finding)| finding)
    }

    fn ends_at_once(&self, target: &Target, finding: &Finding) -> bool {
        let is_named = self.limits.fail_on.contains(&finding.code) && !finding.may_be_replaced;
        (self.blocks(finding) || is_named) && !self.awaits_comparison(target, finding)
    }

    fn blocks(&self, finding: &Finding) -> bool {
        finding.verdict == Verdict::Blocked && !self.limits.outlasts_blocked
    }

    /// Whether the finding may be about an earlier commit, and the deployer has not compared since the wait began.
    fn awaits_comparison(&self, target: &Target, finding: &Finding) -> bool {
        !target.next_looks.is_empty()
            || finding.may_be_outdated && self.first_compared.get(&target.into()) == Some(&target.reconciled_at)
    }

    fn gives_up_at(&self, target: &Target, finding: &Finding) -> Option<Time> {
        let counts = finding.verdict.is_failure() && !self.awaits_comparison(target, finding);
        let patience = TimeDelta::from_std(self.limits.patience.filter(|_| counts)?).ok()?;
        self.journal.first_seen(target, finding)?.checked_add_signed(patience)
    }

    /// What a finding means for the wait.
    fn outlook(&self, target: &Target, finding: &Finding, now: Time) -> Option<String> {
        if self.awaits_comparison(target, finding) {
            let deployer = target.deployer.map_or("its deployer", Deployer::name);
            return Some(format!("it may be of an earlier commit, so waiting for {deployer} to compare again"));
        }
        let at = self.gives_up_at(target, finding).filter(|at| *at > now && !self.ends_at_once(target, finding))?;
        Some(format!("giving up at {}", clock(at)))
    }

    /// The wait's present state, in one line.
    pub fn status(&self, left: Option<Duration>, now: Time) -> String {
        let left = left.map(|left| format!("{} left; ", span((left.as_secs_f64().round()) as i64))).unwrap_or_default();
        match (&self.latest, &self.outage) {
            (_, Some((_, failure))) if self.is_behind => format!("{left}cannot read: {}", failure.why),
            (Some(report), _) => match self.stability.shortfall(now).filter(|_| report.verdict == Verdict::Healthy) {
                Some(shortfall) => format!("{left}{shortfall}"),
                None => format!("{left}{}: {}", name_of(report.verdict), report.status()),
            },
            (None, _) => format!("{left}no answer yet"),
        }
    }

    /// The final report, the wait's last line and the exit code. `None` if not even one look has been completed.
    pub fn finish(mut self, ended: Ended, now: Time, signal: u8) -> Option<(Report, Line, u8)> {
        let mut report = self.latest.take()?;
        let mut of_the_wait = self.journal.failures_of_gone(&report);
        of_the_wait.append(&mut self.stability.notes);
        let is_unconfirmed = report.verdict == Verdict::Healthy && ended != Ended::Healthy;
        for target in &mut report.targets {
            target.notes.splice(0..0, self.journal.past_failures(target).into_iter().chain(of_the_wait.drain(..)));
            if let Some((since, failure)) = self.outage.as_ref().filter(|_| self.is_behind) {
                let what = format!("anything since {}", clock(*since));
                target.unread.insert(0, Unread { what, why: failure.why.clone() });
                target.worsen(Verdict::Unknown, None);
            } else if is_unconfirmed {
                self.withdraw_green(target, now);
            }
        }
        let mut report = Report::new(report.targets, report.time, report.context);
        report.ended = Some(ended);
        let culprit = self.culprit(&report, ended, now);
        let (word, reason, code) = match ended {
            Ended::Healthy => ("HEALTHY", "", 0),
            Ended::Blocked if culprit.is_some_and(|finding| !self.blocks(finding)) => ("BLOCKED", " (--fail-on)", 1),
            Ended::Blocked => ("BLOCKED", "", 1),
            Ended::Patience => ("GAVE UP", " (--patience)", 1),
            Ended::Timeout => ("TIMED OUT", " (--timeout)", if report.verdict == Verdict::Unknown { 4 } else { 3 }),
            Ended::Signal => ("INTERRUPTED", "", 128 + signal),
            Ended::Error => ("STOPPED", "", 4),
        };
        let took = span((now - self.started).num_seconds());
        let text = format!("after {took}{reason}, exit {code}: {}", report.gist_with(culprit));
        let line = Line::Status { word: word.into(), verdict: report.verdict, text };
        Some((report, line, code))
    }

    /// For a target that looked healthy when something else ended the wait.
    fn withdraw_green(&self, target: &mut Target, now: Time) {
        match self.stability.shortfall(now) {
            Some(shortfall) => target.withhold_green(
                Verdict::Progressing,
                format!("It has been {shortfall}"),
                Some(Outcome::NotYetStable),
            ),
            None => {
                let why = "It looked rolled out, but the wait ended before a second read could confirm it";
                target.withhold_green(Verdict::Unknown, why.into(), None)
            }
        };
    }
}
