//! What identifies a target, a resource and a finding from one look to the next.

use crate::report::{Code, Finding, Reference, Resource, Target};

/// A target, or one of its resources.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectId {
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

/// A finding within its target.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FindingId {
    pub code: Code,
    resource: Reference,
}

impl From<&Target> for ObjectId {
    fn from(Target { kind, namespace, name, .. }: &Target) -> Self {
        Self { kind: kind.clone(), namespace: namespace.clone(), name: name.clone() }
    }
}

impl From<&Resource> for ObjectId {
    fn from(Resource { kind, namespace, name, .. }: &Resource) -> Self {
        Self { kind: kind.clone(), namespace: namespace.clone(), name: name.clone() }
    }
}

impl From<&Reference> for ObjectId {
    fn from(Reference { kind, namespace, name, .. }: &Reference) -> Self {
        Self { kind: kind.clone(), namespace: namespace.clone(), name: name.clone() }
    }
}

impl From<&Finding> for FindingId {
    fn from(finding: &Finding) -> Self {
        Self { code: finding.code, resource: finding.resource.clone() }
    }
}

/// The revision of each source that the deployer is applying, or else has applied.
pub fn revisions(target: &Target) -> Vec<Option<String>> {
    target.sources.iter().map(|source| source.attempted.clone().or(source.synced.clone())).collect()
}
