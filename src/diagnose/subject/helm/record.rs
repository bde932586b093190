//! Reads a release's record, and names the release in findings and commands.

use crate::diagnose::messages::helm;
use crate::diagnose::read::{ClusterView, Lookup};
use crate::model::Kind;
use crate::model::helm::{Entry, Revision, Status};
use crate::report::words::name_of;
use crate::report::{Evidence, EvidenceSource, Manager, NextStep, Reference};
use crate::snapshot::{HelmPart, HelmQuery, Query, Question};

pub struct Release<'r, 'a> {
    pub cluster: &'r ClusterView<'a>,
    pub namespace: &'r str,
    pub name: &'r str,
}

impl<'a> Release<'_, 'a> {
    pub fn question(&self) -> &'a Question {
        self.cluster.reader.question()
    }

    fn read(&self, part: HelmPart) -> Lookup<&'a [Revision]> {
        let (namespace, name) = (self.namespace.into(), self.name.into());
        self.cluster.reader.revisions(Query::Helm(HelmQuery { namespace, name, part }))
    }

    pub fn revision(&self, part: HelmPart) -> Lookup<&'a Revision> {
        self.read(part).and_then(|revisions| revisions.first().into())
    }

    /// Oldest first. Empty if it could not be read.
    pub fn history(&self) -> &'a [Revision] {
        self.cluster.reader.for_information(|| self.read(HelmPart::History)).found().unwrap_or_default()
    }

    /// What the record is called under `unread`.
    pub fn record(&self) -> String {
        self.cluster.place(&format!("Helm's record of release {}", self.name), self.namespace)
    }

    pub fn title(&self, revision: &Revision) -> String {
        format!("revision {} of Helm release {}", revision.number, self.name)
    }

    pub fn reference(&self) -> Reference {
        let kind = Kind::new("", Manager::HELM_RELEASE);
        Reference { is_deployer: true, ..self.cluster.reference_to(&kind, self.namespace, self.name) }
    }

    pub fn reference_to(&self, entry: &Entry) -> Reference {
        let scope = self.cluster.scope(entry.kind.clone(), &entry.namespace);
        self.cluster.reference_to(&entry.kind, &scope.namespace, &entry.name)
    }

    pub fn helm(&self, arguments: &[&str]) -> NextStep {
        self.cluster.helm(self.namespace, arguments)
    }

    pub fn how_to_list(&self) -> Vec<NextStep> {
        vec!["Check the name and the namespace. To see the releases:".into(), self.cluster.helm("", &["list", "-A"])]
    }
}

pub fn has_failed(revision: &Revision) -> bool {
    revision.status == Status::Failed || helm::error_in(&revision.description).is_some()
}

/// The error of a revision that failed, and otherwise its whole description.
pub fn error_of(revision: &Revision) -> &str {
    helm::error_in(&revision.description).unwrap_or(&revision.description)
}

pub fn from_description(revision: &Revision) -> Evidence {
    let from = format!("Helm's description of revision {} ({})", revision.number, name_of(revision.status));
    let error = error_of(revision);
    // A description that names no cause is marked as a field, so that it is not quoted in the summary.
    let names_cause = has_failed(revision) && !helm::is_wait_failure(error) && !helm::is_failed_run(error);
    Evidence::new(from, helm::refused_object(error).map_or(error, |(_, _, reason)| reason)).of(if names_cause {
        EvidenceSource::Message
    } else {
        EvidenceSource::Fields
    })
}
