//! The API server refuses to create something.

use super::wording::{self, at_admission};
use crate::diagnose::finding::{Symptom, from_event, from_fields};
use crate::diagnose::messages::{Missing, Refused};
use crate::diagnose::workload::tree::WorkloadTree;
use crate::report::Code;

pub(super) fn refused(tree: &WorkloadTree<'_>) -> Option<Symptom> {
    let refusal = tree.refusal()?;
    let (cluster, namespace, owner) = (&tree.cluster, tree.namespace(), tree.root().title());
    let made = if refusal.message.starts_with("Failed to create new replica set") { "ReplicaSet" } else { "pods" };
    let what = format!("the new {made} of {owner}");
    let other = || match (Refused::classify(refusal.message), Missing::find(refusal.message)) {
        (refused, _) if refused.is_final() => {
            Symptom::blocked(Code::CreateFailed, format!("The API server finds {what} invalid"))
                .step(format!("Correct the pod template {}.", cluster.in_source()))
        }
        (_, Some(missing)) => wording::missing(cluster, namespace, &owner, &missing),
        _ => Symptom::retrying(Code::CreateFailed, format!("The API server refuses {what}"))
            .run("The controller keeps trying. To see its attempts:", cluster.describe(refusal.by)),
    };
    let mut symptom = at_admission(cluster, namespace, &what, refusal.message).unwrap_or_else(other);
    if !refusal.is_latest_attempt {
        symptom.at_most_retrying();
    }
    let symptom = symptom.evidence(refusal.evidence).since(refusal.since).proven(refusal.last);
    Some(tree.place(symptom, [refusal.by]))
}

/// Pods are missing and no refusal is on record. There may still have been one, because events expire and are rate-limited,
/// and only a ReplicaSet has a condition for it.
pub(super) fn never_created(tree: &WorkloadTree<'_>) -> Option<Symptom> {
    let creator = tree.creator.filter(|_| tree.lacks_pods() && tree.pods_were_read && tree.refusal().is_none())?;
    // A controller may be waiting for its other pods to become ready, and a Job waits after each failure.
    let is_at_rest =
        creator.status.failed == 0 && tree.pods.iter().all(|member| member.pod.is_ready() || member.pod.has_ended());
    let pods_changed = tree
        .pods
        .iter()
        .flat_map(|member| &member.pod.view.status.conditions)
        .map(|condition| condition.last_transition_time)
        .max();
    let since = tree.revised.max(creator.meta().last_written()).max(pods_changed.unwrap_or_default());
    if !is_at_rest || !tree.is_overdue(since, creator.spec.min_ready_seconds.into()) {
        return None;
    }
    let events = tree.cluster.try_events(creator.object)?;
    let counts = [("pods wanted", creator.wanted().into()), ("pods that exist", creator.status.replicas.into())];
    let symptom = Symptom::retrying(
        Code::CreateFailed,
        format!("Pods of {} are not being created, and nothing recent says why", tree.root().title()),
    )
    .evidence(from_fields(&format!("status of {}", creator.object.title()), counts))
    .evidence(events.iter().rfind(|event| event.is_warning()).map(|event| from_event(event)))
    .since(since)
    .run(
        "A refusal may have expired, or the controller manager may be down. To watch for the next attempt:",
        tree.cluster.kubectl(tree.namespace(), &["get", "events", "--watch"]),
    );
    Some(tree.place(symptom, [creator.object]))
}
