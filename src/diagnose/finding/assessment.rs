//! All that is known about one resource or Application, and the verdict that follows from it.

use super::Symptom;
use crate::report::words::{instant, listed, printable};
use crate::report::{NextStep, Reference, Target, Verdict};

#[derive(Debug, Default)]
pub struct Assessment {
    pub symptoms: Vec<Symptom>,
    /// What is still under way. Any of it withholds green.
    pub under_way: Vec<String>,
    /// What could not be checked, and so may be wrong. Any of it makes the verdict at least `unknown`.
    pub unverified: Vec<String>,
    pub notes: Vec<String>,
    /// The steps that would clear up what is unverified.
    pub next: Vec<NextStep>,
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

    pub fn absorb(&mut self, other: Self) {
        self.symptoms.extend(other.symptoms);
        self.under_way.extend(other.under_way);
        self.unverified.extend(other.unverified);
        self.notes.extend(other.notes);
        self.templates.extend(other.templates);
        if self.next.is_empty() {
            self.next = other.next;
        }
    }

    pub fn has_failure(&self) -> bool {
        self.symptoms.iter().any(|symptom| symptom.finding.verdict.is_failure())
    }

    pub fn verdict(&self) -> Verdict {
        let unverified = (!self.unverified.is_empty()).then_some(Verdict::Unknown);
        let under_way = (!self.under_way.is_empty()).then_some(Verdict::Progressing);
        let found = self.symptoms.iter().map(|symptom| symptom.finding.verdict);
        found.chain(unverified).chain(under_way).max().unwrap_or(Verdict::Healthy)
    }

    /// Gives the target its verdict, which nothing else does. The symptoms must have been folded.
    pub fn conclude(self, target: &mut Target) {
        target.verdict = self.verdict();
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
        if target.verdict == Verdict::Unknown {
            target.next = self.next;
        }
        for Symptom { mut finding, deadline, outlook, .. } in self.symptoms {
            finding.next.extend(outlook);
            let deadline = deadline.0.filter(|_| finding.verdict == Verdict::Retrying);
            finding.next.extend(
                deadline.map(|time| format!("This turns BLOCKED at its progress deadline, {}.", instant(time)).into()),
            );
            finding.next.iter_mut().for_each(NextStep::make_printable);
            finding.summary = printable(&finding.summary);
            target.findings.push(finding);
        }
    }
}
