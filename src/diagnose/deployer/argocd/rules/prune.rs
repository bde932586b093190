//! A resource that Argo CD has pruned is still in the cluster.

use crate::diagnose::deployer::argocd::context::AppContext;
use crate::diagnose::deployer::argocd::managed::ManagedResource;
use crate::diagnose::finding::{Symptom, from_fields};
use crate::diagnose::read::STALL_SECONDS;
use crate::report::Code;

/// Argo CD has pruned the resource, and still finds it. This rule is for a resource that was not read, such as a Secret.
pub fn still_exists_after_prune(context: &AppContext<'_>, managed: &ManagedResource<'_>) -> Option<Symptom> {
    let state = context.app.last_sync()?;
    let is_unread = managed.live.as_ref().is_none_or(|live| live.failure().is_some());
    if !(is_unread
        && managed.is_being_deleted()
        && context.home.has_lasted(state.finished_at.or(state.started_at), STALL_SECONDS))
    {
        return None;
    }
    let (id, kind) = (managed.id, managed.id.kind().for_kubectl());
    let symptom = Symptom::retrying(Code::DeletionStuck, format!("{} was pruned, but does not go away", id.title()))
        .evidence(from_fields(
            "sync result and status",
            [("status", "Pruned".into()), ("requiresPruning", true.into())],
        ))
        .since(state.started_at)
        .step("A finalizer holds it, or something makes it again.")
        .run(
            "To see its finalizers:",
            context
                .destination
                .kubectl(&id.namespace, &["get", &kind, &id.name, "-o", "jsonpath={.metadata.finalizers}"]),
        );
    Some(symptom.on(context.reference(id)))
}
