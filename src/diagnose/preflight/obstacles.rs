//! Collects what a preflight finds, and what it could not try.

use std::collections::{BTreeMap, BTreeSet};

use crate::diagnose::finding::{Assessment, Symptom};
use crate::diagnose::read::{ClusterView, Lookup};
use crate::report::NextStep;
use crate::report::words::listed;

#[derive(Default)]
pub struct Obstacles {
    symptoms: Vec<Symptom>,
    /// What could not be tried, by the reason.
    untried: BTreeMap<String, BTreeSet<String>>,
    /// What admission warned about, by the warning.
    warnings: BTreeMap<String, BTreeSet<String>>,
    notes: Vec<String>,
    next: Vec<NextStep>,
}

impl Obstacles {
    pub fn found(&mut self, symptom: Symptom) {
        self.symptoms.push(symptom);
    }

    pub fn untried(&mut self, what: impl Into<String>, why: impl Into<String>) {
        self.untried.entry(why.into()).or_default().insert(what.into());
    }

    /// For a failure that only some deployers meet, where it is not known that this is one of them.
    pub fn depends_on_deployer(&mut self, what: &str, deployer: &str, failure: &str) {
        self.untried(
            what,
            format!("{deployer} would fail, and it is not certain how the change is applied: {failure}"),
        );
        self.advise("Name the Application, Flux object or --helm-release, or give --applied-with.", None);
    }

    /// What a lookup found, with `None` inside if there is no such thing. `None` if it failed, which is then noted.
    pub fn read<T>(&mut self, what: impl Into<String>, lookup: Lookup<T>) -> Option<Option<T>> {
        match lookup.failure() {
            Some(failure) => {
                self.untried(what, format!("it cannot be read: {}", failure.why));
                None
            }
            None => Some(lookup.found()),
        }
    }

    pub fn warned(&mut self, about: String, warning: &str) {
        // The API server warns of one field for a workload and again for its pod, each time with its own path.
        let in_pod = ["spec.template.", "spec.jobTemplate.spec.template."]
            .iter()
            .find_map(|marker| warning.strip_prefix(marker));
        self.warnings.entry(in_pod.unwrap_or(warning).to_owned()).or_default().insert(about);
    }

    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Says what would let the rest be tried. The first advice is the one that is printed.
    pub fn advise(&mut self, advice: &str, command: Option<NextStep>) {
        if self.next.is_empty() {
            self.next = [advice.into()].into_iter().chain(command).collect();
        }
    }

    /// Takes over what was found for a workload that this change gives no new pod. It does not bear on the verdict.
    pub fn note_for_later(&mut self, later: Self) {
        for symptom in later.symptoms {
            self.note(format!(
                "This change starts no such pod, but the next one would fail: {}",
                symptom.finding.summary
            ));
        }
    }

    pub fn into_assessment(self, cluster: &ClusterView<'_>) -> Assessment {
        let all_untried: BTreeSet<_> = self.untried.values().flatten().collect();
        let unverified = (!all_untried.is_empty()).then(|| format!("Could not check {}", listed(all_untried, 3)));
        for (why, what) in self.untried {
            cluster.note_unread(listed(what, 2), why);
        }
        let warning = |(warning, about)| format!("Admission warns about {}: {warning}", listed(about, 2));
        Assessment {
            symptoms: self.symptoms,
            unverified: Vec::from_iter(unverified),
            notes: self.warnings.into_iter().map(warning).chain(self.notes).collect(),
            next: self.next,
            ..Assessment::default()
        }
    }
}
