//! Every resource of an Application, once, with what the last sync did to it.

use super::{Delivery, Entry};
use crate::diagnose::reader::Seen;
use crate::model::application::{OperationState, Outcome};
use crate::report::{Change, Resource};

pub fn list(mut delivery: Delivery<'_>) -> Vec<Resource> {
    let has_hooks = delivery.entries.iter().any(Entry::is_hook);
    let has_waves = delivery.app.status.resources.iter().any(|resource| resource.sync_wave != 0);
    let rows: Vec<_> = delivery.entries.iter_mut().map(|entry| entry.row.take()).collect();
    let complete = |(entry, row): (&Entry<'_>, Option<Resource>)| {
        let kept = entry.resource.and_then(|resource| resource.health.as_ref()).map(|health| health.status.clone());
        let missing = (matches!(entry.live, Some(Seen::Absent)) && !entry.is_hook()).then(|| "Missing".into());
        let row = row.unwrap_or(Resource { health: missing.or(kept), ..Resource::default() });
        let phase =
            entry.outcome.map(|outcome| outcome.sync_phase.clone()).or((!entry.is_hook()).then(|| "Sync".into()));
        Resource {
            group: entry.id.group.clone(),
            kind: entry.id.kind.clone(),
            namespace: entry.id.namespace.clone(),
            name: entry.id.name.clone(),
            sync: entry.resource.map(|resource| resource.status.clone()).filter(|status| !status.is_empty()),
            change: Some(change(&delivery, entry)),
            phase: phase.filter(|phase| has_hooks && !phase.is_empty()),
            wave: entry.resource.map(|resource| resource.sync_wave).filter(|_| has_waves),
            hook: entry.is_hook(),
            hook_phase: entry
                .outcome
                .filter(|it| it.is_hook() && !it.hook_phase.is_empty())
                .map(|it| it.hook_phase.clone()),
            ignored: row.ignored || delivery.is_left_behind(entry),
            ..row
        }
    };
    let mut rows: Vec<_> = delivery.entries.iter().zip(rows).map(complete).collect();
    // In the order of a sync.
    let phases = ["PreSync", "Sync", "PostSync", "SyncFail"];
    rows.sort_by_key(|row| (phases.iter().position(|phase| row.phase.as_deref() == Some(phase)), row.wave));
    rows
}

fn change(delivery: &Delivery<'_>, entry: &Entry<'_>) -> Change {
    let app = delivery.app;
    let state = app.last_sync();
    let done = state.zip(entry.outcome).map(|(state, outcome)| done(entry, state, outcome));
    if !entry.is_out_of_sync() {
        let is_to_come = state.is_some_and(OperationState::is_running) && !entry.is_hook();
        let untouched = if app.is_after_dry_run() { Change::Applied } else { Change::Unchanged };
        return done.unwrap_or(if is_to_come { Change::Pending } else { untouched });
    }
    let is_of_last_sync = !delivery.newer_is_waiting() && (entry.outcome.is_some() || !delivery.was_synced_in_part());
    let has_succeeded = state.is_some_and(OperationState::has_succeeded);
    let will_not_prune =
        app.automated().is_some_and(|policy| !policy.prune) || entry.has_option("sync-options", "Prune=false");
    match done {
        Some(change @ (Change::Failed | Change::Skipped)) if is_of_last_sync => change,
        _ if entry.is_extraneous() && (will_not_prune || delivery.is_left_behind(entry)) => Change::Skipped,
        Some(change) if (is_of_last_sync || app.running_sync().is_some()) && change != Change::Unchanged => change,
        _ if is_of_last_sync && has_succeeded => Change::Skipped,
        _ => Change::Pending,
    }
}

/// The message says `created`, `configured` or `unchanged` only at best. Waves replace it with a word on health,
/// and after a retry what an earlier try created reads `unchanged`.
fn done(entry: &Entry<'_>, state: &OperationState, outcome: &Outcome) -> Change {
    let is_new = entry
        .object()
        .is_some_and(|object| object.meta.creation_timestamp >= state.started_at && state.started_at.0.is_some());
    let verb = |word: &str| outcome.message.contains(&format!("/{} {word}", entry.id.name));
    // Roles and their bindings are reconciled first, and only then applied.
    let reconciled = |word: &str| outcome.message.contains(&format!("reconciliation required {word}"));
    match outcome.status.as_str() {
        "SyncFailed" => Change::Failed,
        "Pruned" => Change::Pruned,
        "PruneSkipped" => Change::Skipped,
        _ if outcome.is_hook() && outcome.has_failed() => Change::Failed,
        "" => Change::Pending,
        _ if verb("created") || reconciled("create") || outcome.is_hook() => Change::Created,
        _ if verb("configured") || verb("replaced") || reconciled("update") => Change::Updated,
        _ if verb("unchanged") && state.retry_count == 0 => Change::Unchanged,
        _ if is_new => Change::Created,
        _ => Change::Applied,
    }
}
