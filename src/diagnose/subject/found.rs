//! What a target of the question turns out to be.

use crate::diagnose::deployer;
use crate::diagnose::finding::{Assessment, Situation};
use crate::diagnose::read::ClusterView;
use crate::model::{Kind, Object};
use crate::report;

/// A usage error that only the cluster could bring to light.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadQuestion(pub String);

pub enum Subject<'a> {
    Object(&'a Object),
    StandIn(StandIn<'a>),
    Group(Box<Group<'a>>),
    /// There is nothing to diagnose, and this target says why.
    Unknown(Box<report::Target>),
    /// The cluster has said that there is no such object, and this target says so.
    Absent(Box<report::Target>),
    /// A Secret of this name, which is never read.
    Secret(String),
}

/// An object that is diagnosed in the place of one that does not exist.
pub struct StandIn<'a> {
    pub object: &'a Object,
    /// What does not exist, as a sentence.
    pub why: String,
    /// Whether an Application may have been meant. That the object is well then proves nothing about what was asked.
    pub is_namesake: bool,
}

impl StandIn<'_> {
    /// The words that name an object on the command line.
    pub fn arguments(object: &Object) -> String {
        format!("{}/{} -n {}", object.kind.name.to_lowercase(), object.meta.name, object.meta.namespace)
    }

    pub fn explain(&self, assessment: &mut Assessment) {
        let (why, title) = (&self.why, self.object.title());
        if self.is_namesake && assessment.verdict() == report::Verdict::Healthy {
            assessment.unverified.push(format!("{why}. {title} is rolled out, but may not be what was meant"));
            assessment.next = vec![format!("If it is, name it so: {}", Self::arguments(self.object)).into()];
        } else {
            assessment.notes.insert(0, format!("{why}, so {title} was taken"));
        }
    }
}

/// A target whose symptoms are folded, and that has no verdict yet.
pub struct Assessed<'a> {
    pub target: report::Target,
    pub cluster: ClusterView<'a>,
    /// `None` for a group of objects.
    pub object: Option<&'a Object>,
    pub assessment: Assessment,
}

pub fn secret_note(name: &str) -> String {
    format!("Secret/{name} was skipped, since this plugin never reads a Secret")
}

pub fn named_target(kind: &Kind, namespace: &str, name: &str) -> report::Target {
    report::Target {
        kind: kind.name.to_string(),
        namespace: namespace.to_owned(),
        name: name.to_owned(),
        deployer: deployer::of_kind(kind),
        ..report::Target::default()
    }
}

pub struct Group<'a> {
    pub target: report::Target,
    pub cluster: ClusterView<'a>,
    pub members: Vec<Member<'a>>,
    /// What is known of the group itself, such as an object that is missing.
    pub own: Assessment,
}

pub struct Member<'a> {
    pub object: &'a Object,
    /// Where its pods are, which a cluster-scoped resource does not say.
    pub namespace: String,
    pub situation: Option<Situation<'static>>,
}

impl<'a> Member<'a> {
    pub fn of(object: &'a Object) -> Self {
        Self { object, namespace: object.meta.namespace.clone(), situation: None }
    }
}
