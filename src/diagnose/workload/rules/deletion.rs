//! An object that was deleted is still there.

use super::wording::node_fault;
use crate::diagnose::finding::{Need, Symptom, from_condition, from_event, from_fields};
use crate::diagnose::read::{ClusterView, STALL_SECONDS};
use crate::model::{Kind, Object};
use crate::report::words::{instant, listed};
use crate::report::{Cause, Code, MergeScope};

/// These finalizers wait for other objects to go. Removing one by hand would leave those objects behind.
const WAIT_FOR_OTHERS: [&str; 3] =
    ["foregroundDeletion", "kubernetes.io/pvc-protection", "resources-finalizer.argocd.argoproj.io"];

pub fn stuck(cluster: &ClusterView<'_>, object: &Object) -> Option<Symptom> {
    let (meta, title) = (&object.meta, object.title());
    let due = meta.deletion_timestamp.0.filter(|_| cluster.has_lasted(meta.deletion_timestamp, STALL_SECONDS))?;
    if let Some(pod) = object.pod().filter(|pod| !pod.has_ended())
        && let Some(symptom) = node_fault(cluster, &pod, &format!("the terminating {title}")).found()
    {
        return Some(symptom);
    }
    let finalizers = meta.finalizers.join(", ");
    let summary = match finalizers.as_str() {
        "" => format!("{title} was deleted, but does not go away"),
        _ => format!("{title} was deleted, but finalizer {finalizers} holds it"),
    };
    let users = if object.kind == Kind::CLAIM { cluster.search(Kind::POD, &meta.namespace) } else { &[] };
    let users =
        users.iter().filter_map(Object::pod).filter(|pod| !pod.has_ended() && pod.claims().contains(&meta.name));
    let fields = [
        ("finalizers", finalizers.as_str().into()),
        ("deletionTimestamp", instant(due).into()),
        ("mounted by", listed(users.map(|pod| pod.object.title()), 3).into()),
    ];
    // A terminating namespace's conditions say what is left in it.
    let conditions = if object.kind == Kind::NAMESPACE { object.conditions() } else { Vec::new() };
    // An Application's events only repeat its status, and its namespace has thousands.
    let events = if object.kind.is_application() { Vec::new() } else { cluster.events(object) };
    let warning =
        events.into_iter().rfind(|event| event.is_warning() && !event.last().is_before(meta.deletion_timestamp));
    let symptom = Symptom::retrying(Code::DeletionStuck, summary)
        .evidence(from_fields(&format!("metadata of {title}"), fields))
        .evidences(conditions.iter().filter(|condition| condition.is_true()).map(from_condition))
        .evidence(warning.map(|event| from_event(&event)))
        .since(meta.deletion_timestamp)
        .withholds([Need::Existence(cluster.reference(object))]);
    let Some(index) = meta
        .finalizers
        .iter()
        .position(|finalizer| !WAIT_FOR_OTHERS.iter().any(|marker| finalizer.starts_with(marker)))
    else {
        let symptom = symptom.needs([Need::Health(cluster.reference(object))]);
        return Some(
            symptom.step("It goes once what depends on it has gone.").run("To see it:", cluster.describe(object)),
        );
    };
    let (path, finalizer) = (format!("/metadata/finalizers/{index}"), &meta.finalizers[index]);
    let patch = serde_json::json!([{"op": "test", "path": path, "value": finalizer}, {"op": "remove", "path": path}])
        .to_string();
    let command = cluster
        .kubectl(&meta.namespace, &["patch", &object.kind.for_kubectl(), &meta.name, "--type", "json", "-p", &patch]);
    let symptom = symptom
        .cause(MergeScope::Namespace, Cause::Component(finalizer.into()))
        .step("Check the controller that owns the finalizer.");
    Some(symptom.run("If it is gone for good, this skips its clean-up (it writes):", command))
}
