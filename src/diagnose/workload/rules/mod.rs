//! Functions from what was read to symptoms. None calls another; the wording that they share is in `wording`.

pub mod address;
mod admission;
pub mod autoscaler;
mod container;
pub mod deletion;
mod image;
pub mod job;
pub mod messages;
mod node;
mod placement;
mod probe;
mod sandbox;
pub mod volume;
pub mod wording;
mod workload;

use super::tree::{PodContext, WorkloadTree};
use crate::diagnose::finding::Symptom;
use crate::model::pod::Container;

type TreeRule = fn(&WorkloadTree<'_>) -> Option<Symptom>;
type PodRule = fn(PodContext<'_, '_>) -> Option<Symptom>;
type ContainerRule = fn(PodContext<'_, '_>, Container<'_>) -> Option<Symptom>;

/// Each may fire.
const TREE_RULES: [TreeRule; 8] = [
    admission::refused,
    admission::never_created,
    node::thrown_off,
    job::failed,
    job::suspended,
    workload::paused,
    workload::update_held,
    workload::deadline,
];

/// The first to fire speaks for the pod. What keeps it from its node or sandbox keeps every container from running.
const POD_RULES: [PodRule; 7] = [
    placement::gated,
    placement::not_taken,
    placement::unschedulable,
    node::lost,
    sandbox::failed,
    sandbox::stalled,
    probe::readiness_gate,
];

/// The first to fire speaks for the container.
const CONTAINER_RULES: [ContainerRule; 8] = [
    image::invalid,
    image::pull_failure,
    container::cannot_start,
    container::out_of_memory,
    probe::kills,
    container::crashes,
    container::init_stuck,
    probe::not_ready,
];

pub fn of_tree(tree: &WorkloadTree<'_>) -> Vec<Symptom> {
    let mut symptoms: Vec<_> = TREE_RULES.iter().filter_map(|rule| rule(tree)).collect();
    let is_over = tree.workload.is_some_and(|it| it.job_failure().is_some() || it.true_condition("Complete").is_some());
    for (context, count) in if is_over { Vec::new() } else { tree.pod_contexts() } {
        let of_container = |container| CONTAINER_RULES.iter().find_map(|rule| rule(context, container));
        let found: Vec<_> = match POD_RULES.iter().find_map(|rule| rule(context)) {
            Some(symptom) => vec![symptom],
            None => context.pod.view.containers().filter_map(of_container).collect(),
        };
        for mut symptom in found {
            symptom.finding.count = count;
            symptoms.push(tree.place_at_pod(symptom, context.pod));
        }
    }
    symptoms
}
