//! The facts of one finding that a reader is shown, in the order in which every format gives them.

use super::code::Code;
use super::evidence::Evidence;
use super::finding::{Finding, HOME_CLUSTER, Manager, Reference};
use super::impact::{Workloads, serving_line};
use super::words::{listed, span};
use crate::model::Time;

pub struct FindingView<'r> {
    pub finding: &'r Finding,
    /// A line for each workload that the finding is about, which says what it still serves.
    pub serving: Vec<String>,
    /// Each with its label. Those that do not apply have no lines.
    pub facts: Vec<(&'static str, Vec<String>)>,
    /// Each piece of evidence, after the words that say where it is from.
    pub quotes: Vec<(String, &'r Evidence)>,
}

impl<'r> FindingView<'r> {
    /// `most` is how many names a list may have.
    pub fn new(finding: &'r Finding, workloads: &Workloads<'_>, now: Time, most: usize) -> Self {
        let also = (!finding.also.is_empty()).then(|| format!("also {}", listed(others(finding), 3 * most / 2)));
        let places = place(finding).into_iter().chain(also).filter(|_| finding.code != Code::RevisionPending);
        let managers = listed(finding.managed_by.iter().map(Manager::title), most / 2);
        let follows = finding.follows_from.iter().map(|first| format!("from {}: fix that first", first.title()));
        let facts = vec![
            ("Where", places.collect()),
            ("Managed", Vec::from_iter((!managers.is_empty()).then(|| format!("by {managers}")))),
            ("Follows", follows.collect()),
        ];
        let serving = workloads.affected_by(finding).into_iter().map(serving_line).collect();
        let quotes = finding.evidence.iter().map(|evidence| (origin(evidence, now), evidence)).collect();
        Self { finding, serving, facts, quotes }
    }
}

/// The other resources that have the finding's cause, each with its namespace if that is not the first one's.
fn others(finding: &Finding) -> impl Iterator<Item = String> {
    finding.also.iter().map(|reference| {
        match reference.namespace.is_empty() || reference.namespace == finding.resource.namespace {
            true => reference.title(),
            false => format!("{} in {}", reference.title(), reference.namespace),
        }
    })
}

/// `Deployment/api > Pod/api-7b855c4cb7-4zl84, in namespace shop`.
fn place(finding: &Finding) -> Option<String> {
    let Finding { resource, path, .. } = finding;
    let path = if path.len() > 1 && path[0].is_deployer { &path[1..] } else { path };
    // A pod's name already holds its ReplicaSet's.
    let is_implied = |index: usize, it: &Reference| it.kind == "ReplicaSet" && index > 0 && index + 1 < path.len();
    let steps = path.iter().enumerate().filter(|(index, it)| !is_implied(*index, it));
    let mut place = Some(steps.map(|(_, reference)| reference.title()).collect::<Vec<_>>().join(" > "))
        .filter(|text| !text.is_empty())?;
    if !resource.namespace.is_empty() {
        place += &format!(", in namespace {}", resource.namespace);
    }
    if !["", HOME_CLUSTER].contains(&resource.cluster.as_str()) && !resource.is_deployer {
        place += &format!(" on {}", resource.cluster);
    }
    Some(place)
}

fn origin(evidence: &Evidence, now: Time) -> String {
    match (evidence.count, evidence.last.map(|last| span((now - last).num_seconds()))) {
        (Some(count), Some(age)) => format!("{}, {count} times, last {age} ago", evidence.from),
        (Some(count), None) => format!("{}, {count} times", evidence.from),
        (None, Some(age)) => format!("{}, {age} ago", evidence.from),
        (None, None) => evidence.from.clone(),
    }
}
