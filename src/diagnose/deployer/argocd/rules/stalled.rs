//! A sync goes on waiting for a hook that has ended or is gone. No later commit is synced until that sync ends.
//!
//! A sync waits for each of its tasks whose phase is Running, and learns of a hook's end only from the live object:
//! <https://github.com/argoproj/argo-cd/blob/v3.4.0/gitops-engine/pkg/sync/sync_context.go>

use crate::diagnose::deployer::argocd::context::AppContext;
use crate::diagnose::deployer::argocd::managed::ManagedResource;
use crate::diagnose::finding::{Symptom, from_condition, from_event, from_fields};
use crate::diagnose::read::Lookup;
use crate::model::{Health, Kind, Object, Stamp};
use crate::report::words::{instant, short_revisions};
use crate::report::{Cause, Code, Evidence, MergeScope};

/// Argo CD looks at a running sync at least as often as it compares, which by default is every three minutes.
const OVERLOOKED: i64 = 4 * 60;

struct Ended<'c, 'a> {
    hook: &'c ManagedResource<'a>,
    /// The last sign of life. It is unknown for a hook that is gone and has no events left.
    at: Stamp,
    is_gone: bool,
    evidence: Option<Evidence>,
}

/// The age of a sync proves nothing. This rule fires only if nothing that the sync waits for is still at work.
pub fn awaits_ended_hook(context: &AppContext<'_>) -> Option<Symptom> {
    let state = context.app.running_sync().filter(|state| state.phase == "Running" && !state.is_between_tries())?;
    if !context.home.has_lasted(state.started_at, OVERLOOKED) || context.app.skips_reconcile() {
        return None;
    }
    let (hooks, others): (Vec<_>, Vec<_>) = context.awaited().partition(|managed| managed.is_hook());
    let is_at_work = |managed: &&ManagedResource<'_>| managed.health().is_some_and(|health| health != Health::Healthy);
    if others.iter().any(is_at_work) {
        return None;
    }
    let ended: Vec<_> = hooks.into_iter().map(|hook| ended(context, hook)).collect::<Option<_>>()?;
    let made = context
        .resources
        .iter()
        .filter_map(|managed| Some(managed.outcome.and(managed.object())?.meta.creation_timestamp));
    let since = ended.iter().map(|ended| ended.at).chain(made).fold(state.started_at, Stamp::max);
    let Ended { hook, is_gone, evidence, .. } = ended.into_iter().max_by_key(|ended| (ended.is_gone, ended.at))?;
    if !context.home.has_lasted(since, OVERLOOKED) {
        return None;
    }
    let (phase, title) = (&hook.outcome?.hook_type, hook.id.title());
    let (what, step) = match is_gone {
        true => ("is gone", "It was deleted before Argo CD saw it end. Use a hook-delete-policy in place of a TTL."),
        false => ("has ended", "Argo CD has missed its end. Check the application controller's log and load."),
    };
    let symptom =
        Symptom::retrying(Code::SyncFailed, format!("The sync still waits for {phase} hook {title}, which {what}"))
            .cause(MergeScope::Resource, Cause::Component("the sync".into()))
            .evidence(Evidence::new(format!("sync of {}", short_revisions(state.revisions())), &state.message))
            .evidence(evidence)
            .evidence(from_fields("sync result", [("hookPhase", "Running".into())]))
            .since(since)
            .step(step)
            .run("No later commit is synced until this sync ends. To end it (this writes):", context.terminate())
            .run("Then sync again, which runs the hooks again (this writes):", context.argocd("sync", &[]));
    Some(symptom.on(context.reference(hook.id)))
}

fn ended<'c, 'a>(context: &AppContext<'a>, hook: &'c ManagedResource<'a>) -> Option<Ended<'c, 'a>> {
    match &hook.live {
        Some(Lookup::Found(object)) => {
            let (at, evidence) = success(object).filter(|_| !object.meta.is_deleting())?;
            Some(Ended { hook, at: at.max(object.meta.creation_timestamp), is_gone: false, evidence: Some(evidence) })
        }
        Some(Lookup::Absent) => Some(gone(context, hook)),
        // Argo CD lists a hook among the resources for as long as it exists, so its own status shows that it is gone.
        None | Some(Lookup::Unread(_)) if hook.resource.is_none() && hook.id.kind() != Kind::SECRET => {
            let started = context.app.last_sync()?.started_at;
            started.plus(OVERLOOKED).is_before(context.app.status.reconciled_at).then(|| gone(context, hook))
        }
        _ => None,
    }
}

fn gone<'c, 'a>(context: &AppContext<'a>, hook: &'c ManagedResource<'a>) -> Ended<'c, 'a> {
    let (cluster, id) = (&context.destination, hook.id);
    let events = cluster.is_reachable.then(|| cluster.events_named(&id.namespace, &id.kind, &id.name));
    let last = events.flatten().and_then(|mut events| events.pop());
    Ended {
        hook,
        at: last.map(|event| event.last()).unwrap_or_default(),
        is_gone: true,
        evidence: last.map(|event| from_event(&event)),
    }
}

/// When a hook succeeded, and what shows it. A hook that failed has a finding of its own.
fn success(object: &Object) -> Option<(Stamp, Evidence)> {
    let source = format!("status of {}", object.title());
    if let Some(job) = object.workload() {
        return job.true_condition("Complete").map(|done| (done.last_transition_time, from_condition(done)));
    }
    if object.kind.is_plain_config() {
        let made = object.meta.creation_timestamp;
        return Some((made, from_fields(&source, [("created", made.0.map(instant).into())])));
    }
    // A Pod and an Argo Workflow both end in the phase Succeeded.
    let status = object.to_value().get_mut("status")?.take();
    let containers = status["containerStatuses"].as_array().into_iter().flatten();
    let times = containers
        .map(|container| &container["state"]["terminated"])
        .chain([&status])
        .map(|container| Stamp::of(&container["finishedAt"]));
    let at = times.max().unwrap_or_default().or(object.meta.last_written());
    (status["phase"] == "Succeeded").then(|| (at, from_fields(&source, [("phase", status["phase"].clone())])))
}
