//! The API server refuses to create something.

use super::messages::{Missing, Refused};
use super::wording::{self, at_admission};
use crate::diagnose::symptom::{Symptom, from_event, from_fields};
use crate::diagnose::tree::Rollout;
use crate::report::Code;

pub(super) fn refused(rollout: &Rollout<'_>) -> Option<Symptom> {
    let refusal = rollout.refusal()?;
    let (site, namespace, owner) = (&rollout.site, rollout.namespace(), rollout.root().title());
    let made = if refusal.message.starts_with("Failed to create new replica set") { "ReplicaSet" } else { "pods" };
    let what = format!("the new {made} of {owner}");
    let other = || match (Refused::classify(refusal.message), Missing::find(refusal.message)) {
        (Refused::Invalid, _) => Symptom::blocked(Code::CreateFailed, format!("The API server finds {what} invalid"))
            .step(format!("Correct the pod template {}.", site.in_source())),
        (_, Some(missing)) => wording::missing(site, namespace, &owner, &missing),
        _ => Symptom::retrying(Code::CreateFailed, format!("The API server refuses {what}"))
            .run("The controller keeps trying. To see its attempts:", site.describe(refusal.by)),
    };
    let mut symptom = at_admission(site, namespace, &what, refusal.message).unwrap_or_else(other);
    if !refusal.is_latest_attempt {
        symptom.unblock();
    }
    let symptom = symptom.evidence(refusal.evidence).since(refusal.since).proven(refusal.last);
    Some(rollout.place(symptom, [refusal.by]))
}

/// Events expire and are rate-limited, and only a ReplicaSet has a condition for a refusal.
pub(super) fn never_created(rollout: &Rollout<'_>) -> Option<Symptom> {
    let creator =
        rollout.creator.filter(|_| rollout.lacks_pods() && rollout.pods_were_read && rollout.refusal().is_none())?;
    // A controller may wait for the pods that it has, and a Job backs off after a failure.
    let is_at_rest =
        creator.status.failed == 0 && rollout.pods.iter().all(|member| member.pod.is_ready() || member.pod.has_ended());
    let pods_changed = rollout
        .pods
        .iter()
        .flat_map(|member| &member.pod.view.status.conditions)
        .map(|it| it.last_transition_time)
        .max();
    let since = rollout.revised.max(creator.meta().last_written()).max(pods_changed.unwrap_or_default());
    if !is_at_rest || !rollout.is_overdue(since, creator.spec.min_ready_seconds.into()) {
        return None;
    }
    let events = rollout.site.try_events(creator.object)?;
    let counts = [("pods wanted", creator.wanted().into()), ("pods that exist", creator.status.replicas.into())];
    let symptom = Symptom::retrying(
        Code::CreateFailed,
        format!("Pods of {} are not being created, and nothing recent says why", rollout.root().title()),
    )
    .evidence(from_fields(&format!("status of {}", creator.object.title()), counts))
    .evidence(events.iter().rfind(|event| event.is_warning()).map(|event| from_event(event)))
    .since(since)
    .run(
        "A refusal may have expired, or the controller manager may be down. To watch for the next attempt:",
        rollout.site.kubectl(rollout.namespace(), &["get", "events", "--watch"]),
    );
    Some(rollout.place(symptom, [creator.object]))
}
