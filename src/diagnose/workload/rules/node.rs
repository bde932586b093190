//! A pod's node is lost, or throws the pod off.

use super::messages::names_pressure;
use super::wording::{node_fault, node_symptom};
use crate::diagnose::finding::{Need, Symptom, from_event, from_fields};
use crate::diagnose::read::Lookup;
use crate::diagnose::workload::tree::{PodContext, WorkloadTree};
use crate::model::pod::Container;
use crate::model::{Pod, Typed};
use crate::report::{Code, Evidence};

/// Failed pods older than this are litter, not a pattern.
const RECENT: i64 = 600;

/// A node that is gone writes nothing: its pods keep their last status, and only Ready is turned off for them.
pub(super) fn lost(context: PodContext<'_, '_>) -> Option<Symptom> {
    let pod = context.pod;
    let is_marked = pod.has("ContainersReady") && !pod.has("Ready") && pod.spec.readiness_gates.is_empty();
    let was_never_seen = pod.containers().all(|it| !it.has_run() && it.status.state.waiting.is_none());
    // Where events are dear, the node itself is looked at, unless the pod's status has a cause of its own.
    let has_cause = |it: Container<'_>| {
        it.last_run().is_some_and(|run| run.exit_code != 0)
            || it.status.state.waiting.as_ref().is_some_and(|waiting| !waiting.message.is_empty())
    };
    let has_event = || match context.are_events_dear() {
        true => !pod.containers().any(has_cause),
        false => context.last_event(|_| true).is_some_and(|event| event.reason == "NodeNotReady"),
    };
    if !(is_marked
        || pod.status.phase == "Unknown"
        || was_never_seen && context.tree.is_overdue(context.created(), 0)
        || !pod.has("Ready") && has_event())
    {
        return None;
    }
    let (cluster, holding) = (context.cluster(), format!("a pod of {}", context.owner()));
    match node_fault(cluster, &pod, &holding) {
        Lookup::Unread(_) | Lookup::Pending => {
            let event = context.last_event(|event| event.reason == "NodeNotReady")?;
            Some(node_symptom(cluster, &pod.spec.node_name, &holding, "is not ready").evidence(from_event(&event)))
        }
        lookup => lookup.found(),
    }
}

/// A pod that the kubelet evicted or would not admit stays behind as Failed. It counts only while the same is
/// happening to its successors.
pub(super) fn thrown_off(tree: &WorkloadTree<'_>) -> Option<Symptom> {
    let cluster = &tree.cluster;
    let thrown: Vec<_> = tree.current().filter(|pod| pod.was_thrown_off()).collect();
    let pod = *thrown.iter().max_by_key(|pod| pod.meta().creation_timestamp).filter(|_| !tree.is_complete())?;
    let created = pod.meta().creation_timestamp;
    let successors: Vec<_> =
        tree.current().filter(|it| it.is_active() && !it.meta().creation_timestamp.is_before(created)).collect();
    let keeps_happening =
        thrown.iter().filter(|it| cluster.is_within(it.meta().creation_timestamp, RECENT)).count() > 1;
    let is_shut_out = |it: &Typed<'_, Pod>| match it.condition("PodScheduled") {
        Some(condition) => names_pressure(&condition.message),
        None => !it.is_scheduled() && tree.is_overdue(it.meta().creation_timestamp, 0),
    };
    let has_other_cause = tree.refusal().is_some() || tree.workload.is_some_and(|it| it.job_failure().is_some());
    if has_other_cause || !(successors.is_empty() || keeps_happening || successors.iter().all(is_shut_out)) {
        return None;
    }
    let owner = tree.root().title();
    let symptom = if pod.status.message.starts_with("Pod was rejected") && pod.status.reason != "Evicted" {
        Symptom::retrying(Code::Unschedulable, format!("Node {} rejects the pods of {owner}", pod.spec.node_name))
            .evidence(Evidence::new(format!("status ({})", pod.status.reason), &pod.status.message))
            .step(format!("Ask only for what the node has {}.", cluster.in_source()))
    } else {
        Symptom::retrying(Code::Evicted, format!("Pods of {owner} are evicted from their node"))
            .evidence(from_fields("status", [(pod.status.reason.as_str(), pod.status.message.as_str().into())]))
            .evidence(Evidence::new("status.reason", &pod.status.reason))
            .step(format!("Request what the pod really uses {}, or relieve the node.", cluster.in_source()))
    };
    let mut symptom = symptom.since(created).withholds([Need::Node(cluster.reference(tree.root()))]);
    symptom.finding.count = thrown.len().try_into().unwrap_or(u32::MAX);
    Some(tree.place_at_pod(symptom.run("To see the pod:", cluster.describe(pod.object)), pod))
}
