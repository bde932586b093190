//! All that is known about one resource or Application, and the verdict that follows from it.

use super::at_work::AtWork;
use super::{Symptom, cause_line};
use crate::diagnose::read::FailedReads;
use crate::report::words::{instant, listed, printable};
use crate::report::{Deployer, NextLook, NextStep, Outcome, Reference, Target, Unread, Verdict};

#[derive(Debug, Default)]
pub struct Assessment {
    pub symptoms: Vec<Symptom>,
    /// What is still under way. Any of it withholds green.
    pub under_way: Vec<String>,
    /// The pods that it is waiting for.
    pub at_work: Vec<AtWork>,
    /// What could not be checked, and so may be wrong. Any of it makes the verdict at least `unknown`.
    pub unverified: Vec<String>,
    /// Whether something that was read shows that at least one member is well. Without that, the absence of symptoms is no green.
    pub is_proved: bool,
    /// The members of which nothing shows whether they are well. They do not count, and the report names them.
    pub not_judged: Vec<String>,
    pub notes: Vec<String>,
    /// The steps that would clear up what is unverified, or show more of what is under way.
    pub next: Vec<NextStep>,
    /// Whether something is unverified for a reason that trying again will not change.
    pub is_fatal: bool,
    pub next_looks: Vec<NextLook>,
    /// The workloads that count, for `--image`. Empty without that flag.
    pub templates: Vec<Template>,
}

/// The images of one workload.
#[derive(Debug)]
pub struct Template {
    /// The resource that the user would edit to change them.
    pub resource: Reference,
    pub images: Vec<String>,
    /// For each current pod, the digests that its node has pulled.
    pub pulled: Vec<Vec<String>>,
    /// Whether it is a Job or a pod that has ended, and so will never get another image.
    pub has_ended: bool,
}

impl Assessment {
    pub fn of(symptoms: impl IntoIterator<Item = Symptom>) -> Self {
        Self { symptoms: symptoms.into_iter().collect(), ..Self::default() }
    }

    pub fn proved() -> Self {
        Self { is_proved: true, ..Self::default() }
    }

    pub fn absorb(&mut self, other: Self) {
        self.symptoms.extend(other.symptoms);
        self.under_way.extend(other.under_way);
        self.at_work.extend(other.at_work);
        self.unverified.extend(other.unverified);
        self.is_fatal |= other.is_fatal;
        self.next_looks.extend(other.next_looks);
        self.is_proved |= other.is_proved;
        self.not_judged.extend(other.not_judged);
        self.notes.extend(other.notes);
        self.templates.extend(other.templates);
        if self.next.is_empty() {
            self.next = other.next;
        }
    }

    pub fn has_failure(&self) -> bool {
        self.symptoms.iter().any(|symptom| symptom.finding.verdict.is_failure())
    }

    /// The worst that is known. Only `conclude` decides whether `Healthy` is proved.
    pub fn verdict(&self) -> Verdict {
        let unverified = (!self.unverified.is_empty()).then_some(Verdict::Unknown);
        let under_way = (!self.under_way.is_empty()).then_some(Verdict::Progressing);
        let found = self.symptoms.iter().map(|symptom| symptom.finding.verdict);
        found.chain(unverified).chain(under_way).max().unwrap_or(Verdict::Healthy)
    }

    /// Gives the target its verdict, which nothing else does. The symptoms must have been folded.
    ///
    /// Green needs proof: a member that is known to be well, no member that is failing or under way, and no read that failed for
    /// a passing reason where it could have shown a failure.
    pub fn conclude(mut self, reads: &FailedReads, target: &mut Target) {
        let not_judged = listed(std::mem::take(&mut self.not_judged), 5);
        if self.verdict() == Verdict::Healthy {
            if let Some(Unread { what, why }) = reads.passing.first() {
                self.unverified.push(format!("A failure may be in {what}, which could not be read ({why})"));
                self.next = vec!["Try again. With --wait, it is read again until it answers.".into()];
                target.unread.extend(
                    reads
                        .passing
                        .iter()
                        .filter(|fault| !target.unread.iter().any(|told| told.why == fault.why))
                        .cloned()
                        .collect::<Vec<_>>(),
                );
            } else if !self.is_proved {
                self.unverified.push(match not_judged.is_empty() {
                    true => "Nothing that was read shows that it is well".into(),
                    false => format!("Nothing in the status of {not_judged} says whether it is well"),
                });
            } else if reads.is_any_forbidden && !target.unread.is_empty() {
                let witness = target.deployer.map_or("the objects that could be read", Deployer::name);
                self.notes.push(format!("This rests on the status given by {witness}. What is unread may show more"));
            }
            target.outcome.take_if(|outcome| !self.unverified.is_empty() && *outcome != Outcome::Preflight);
        }
        if self.is_proved && !not_judged.is_empty() && !self.has_failure() {
            self.notes.push(format!("Not judged, since no status says whether it is well: {not_judged}"));
        }
        target.verdict = self.verdict();
        target.is_fatal |= self.is_fatal;
        target.next_looks = self.next_looks;
        let reasons = match target.verdict {
            Verdict::Unknown => self.unverified,
            Verdict::Progressing if self.symptoms.is_empty() => self.under_way,
            _ => Vec::new(),
        };
        let more = reasons.len().saturating_sub(2);
        let more = (more > 0).then(|| format!("{more} more"));
        let summary = reasons.into_iter().take(2).collect::<Vec<_>>().join("; ");
        target.summary = (!summary.is_empty()).then(|| printable(&listed([summary].into_iter().chain(more), 2)));
        target.notes = self.notes.iter().map(|note| printable(note)).collect();
        target.next = match target.verdict {
            Verdict::Unknown => self.next,
            Verdict::Progressing if self.symptoms.is_empty() => self.at_work.first().map_or(self.next, AtWork::steps),
            _ => std::mem::take(&mut target.next),
        };
        for Symptom { mut finding, deadline, outlook, .. } in self.symptoms {
            finding.next.extend(outlook);
            let deadline = deadline.0.filter(|_| finding.verdict == Verdict::Retrying);
            finding.next.extend(
                deadline.map(|time| format!("This turns BLOCKED at its progress deadline, {}.", instant(time)).into()),
            );
            finding.next.iter_mut().for_each(NextStep::make_printable);
            cause_line::complete(&mut finding);
            target.findings.push(finding);
        }
    }
}
