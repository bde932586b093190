//! Functions from what was read to symptoms. None calls another; the wording that they share is in `wording`.

pub mod address;
mod admission;
pub mod application;
pub mod appset;
pub mod autoscaler;
mod container;
pub mod deletion;
pub mod drift;
pub mod hold;
mod image;
pub mod job;
pub mod messages;
mod node;
mod placement;
mod probe;
mod sandbox;
pub mod source;
pub mod sync;
pub mod volume;
mod wording;
mod workload;

use super::symptom::Symptom;
use super::tree::{Case, Rollout};
use crate::model::pod::Container;

type RolloutRule = fn(&Rollout<'_>) -> Option<Symptom>;
type PodRule = fn(Case<'_, '_>) -> Option<Symptom>;
type ContainerRule = fn(Case<'_, '_>, Container<'_>) -> Option<Symptom>;

/// Each may fire.
const ROLLOUT_RULES: [RolloutRule; 8] = [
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

pub fn of_rollout(rollout: &Rollout<'_>) -> Vec<Symptom> {
    let mut symptoms: Vec<_> = ROLLOUT_RULES.iter().filter_map(|rule| rule(rollout)).collect();
    let is_over =
        rollout.workload.is_some_and(|it| it.job_failure().is_some() || it.true_condition("Complete").is_some());
    for (case, count) in if is_over { Vec::new() } else { rollout.cases() } {
        let of_container = |container| CONTAINER_RULES.iter().find_map(|rule| rule(case, container));
        let found: Vec<_> = match POD_RULES.iter().find_map(|rule| rule(case)) {
            Some(symptom) => vec![symptom],
            None => case.pod.view.containers().filter_map(of_container).collect(),
        };
        for mut symptom in found {
            symptom.finding.count = count;
            symptoms.push(rollout.place_at_pod(symptom, case.pod));
        }
    }
    symptoms
}
