//! A claim is not bound.

use super::wording;
use crate::diagnose::finding::{Need, Symptom, from_event, from_fields};
use crate::diagnose::messages::Missing;
use crate::diagnose::read::{ClusterView, STALL_SECONDS};
use crate::model::Object;
use crate::report::{Cause, Code, MergeScope};

pub fn is_bound(claim: &Object) -> bool {
    claim.text_at("/status/phase") == "Bound"
}

pub fn unbound(cluster: &ClusterView<'_>, claim: &Object) -> Option<Symptom> {
    if is_bound(claim) {
        return None;
    }
    let (title, class, phase) = (claim.title(), claim.at("/spec/storageClassName"), claim.at("/status/phase"));
    let events = cluster.events(claim);
    // The volume controller keeps repeating that it waits for the provisioner, so its event is often newer than the
    // provisioner's error. The error counts unless a new kind of Normal event has begun since.
    let latest_stage =
        events.iter().filter(|event| !event.is_warning()).map(|event| event.first()).max().unwrap_or_default();
    let event =
        events.iter().rfind(|event| event.is_warning() && !event.last().is_before(latest_stage)).or(events.last());
    let since = claim.meta.last_written();
    if !(event.is_some_and(|event| event.is_warning()) || *phase == "Lost" || cluster.has_lasted(since, STALL_SECONDS))
    {
        return None;
    }
    let provisioner = claim.meta.annotation("volume.kubernetes.io/storage-provisioner");
    let symptom = if let Some(missing) = event.and_then(|event| Missing::find(&event.message)) {
        wording::missing(cluster, &claim.meta.namespace, &title, &missing)
    } else if event.is_some_and(|event| event.reason.starts_with("WaitFor")) && provisioner.is_none() {
        Symptom::retrying(Code::VolumeUnbound, format!("{title} is bound only once a pod uses it, and none does"))
            .needs([Need::Consumer(cluster.reference(claim))])
            .step(format!(
                "Add a pod that mounts it, in the same sync wave, or remove the claim {}.",
                cluster.in_source()
            ))
    } else {
        let summary =
            if *phase == "Lost" { format!("{title} has lost its volume") } else { format!("{title} gets no volume") };
        let symptom = Symptom::retrying(Code::VolumeUnbound, summary)
            .step("Check that the provisioner runs, or create a volume that fits.");
        let symptom = symptom.run("To see the claim:", cluster.describe(claim));
        if let Some(provisioner) = provisioner {
            symptom.cause(MergeScope::Everywhere, Cause::Component(provisioner.into()))
        } else {
            symptom
        }
    };
    let fields = [
        ("phase", phase.clone()),
        ("storageClassName", class.clone()),
        ("volumeName", claim.at("/spec/volumeName").clone()),
        ("provisioner", provisioner.into()),
    ];
    Some(
        symptom
            .evidence(event.map(|event| from_event(event)))
            .evidence(from_fields("spec and status", fields))
            .since(claim.meta.creation_timestamp),
    )
}
