//! Reads and assesses an Application's live resources.

use std::collections::BTreeMap;

use super::{Delivery, Entry, OTHER_HALF};
use crate::diagnose::assessment::Assessment;
use crate::diagnose::reader::Seen;
use crate::diagnose::resource;
use crate::model::application::Health;
use crate::model::{Kind, Object};
use crate::report::Code;
use crate::snapshot::{Half, Scope};

/// More resources of one kind in one namespace are read as a list.
const ONE_BY_ONE: usize = 4;

pub fn assess(delivery: &mut Delivery<'_>) -> Assessment {
    let mut assessment = Assessment::default();
    if delivery.site.is_reachable {
        look(delivery, &mut assessment, is_telling);
        let is_quiet = assessment.symptoms.is_empty() && assessment.under_way.is_empty();
        let is_all_read = delivery.entries.iter().all(|entry| !matches!(entry.live, Some(Seen::Pending)));
        // Plain configuration matters only if it is stuck in deletion, which Argo CD calls Progressing.
        if is_quiet && is_all_read && ["Progressing", "Degraded"].contains(&delivery.app.status.health.status.as_str())
        {
            look(delivery, &mut assessment, |_, entry| {
                entry.live.is_none() && entry.resource.is_some() && !entry.is_hook()
            });
        }
    }
    assessment
}

fn is_telling(delivery: &Delivery<'_>, entry: &Entry<'_>) -> bool {
    let app = delivery.app;
    if app.meta().is_deleting() {
        return entry.resource.is_some();
    }
    if entry.is_hook() {
        // Hooks of earlier syncs stay around, and a SyncFail hook only follows from a failure.
        let is_of_sync =
            entry.outcome.is_some_and(|outcome| outcome.hook_type != "SyncFail" && outcome.hook_phase != "Succeeded");
        let is_awaited_away =
            entry.resource.is_some() && app.running_sync().is_some_and(|it| it.message.contains("deletion"));
        return is_of_sync && (app.running_sync().is_some() || delivery.failed_sync().is_some())
            || is_awaited_away
            || app.is_after_dry_run();
    }
    let may_be_at_fault = entry.is_extraneous() || entry.is_out_of_sync() && !app.has_operation();
    entry.resource.is_some() && (!entry.id.kind().is_inert() || may_be_at_fault)
}

fn look<'a>(
    delivery: &mut Delivery<'a>,
    assessment: &mut Assessment,
    is_wanted: fn(&Delivery<'a>, &Entry<'a>) -> bool,
) {
    let site = delivery.site.clone();
    let mut by_scope = BTreeMap::<Scope, Vec<usize>>::new();
    for (index, entry) in delivery.entries.iter().enumerate() {
        // Even a Secret's metadata can hold its data, in the last applied configuration.
        if is_wanted(delivery, entry) && entry.id.kind() != Kind::SECRET {
            by_scope
                .entry(site.scope(entry.id.kind(), &entry.id.namespace).in_version(entry.version))
                .or_default()
                .push(index);
        }
    }
    let seems_well = delivery.app.status.health.status == "Healthy" && delivery.failed_sync().is_none();
    for (scope, indexes) in by_scope {
        site.prefetch(&scope.kind, &scope.namespace, seems_well);
        let by_listing = indexes.len() > ONE_BY_ONE && !scope.kind.is_inert();
        for index in indexes {
            let name = &delivery.entries[index].id.name;
            let seen =
                if by_listing { site.reader.get_by_listing(&scope, name) } else { site.reader.get(&scope, name) };
            delivery.entries[index].live = Some(site.noted(&scope, name, seen));
            match delivery.entries[index].object() {
                Some(object) => judge(delivery, index, object, assessment),
                None => assessment.under_way.extend(missing(&delivery.entries[index])),
            }
        }
    }
}

fn missing(entry: &Entry<'_>) -> Option<String> {
    let is_expected = entry.resource.is_some_and(|resource| resource.status == "Synced") && !entry.is_hook();
    (is_expected && matches!(entry.live, Some(Seen::Absent)))
        .then(|| format!("{} is gone, and Argo CD has not noticed yet", entry.id.title()))
}

fn judge<'a>(delivery: &mut Delivery<'a>, index: usize, object: &'a Object, all: &mut Assessment) {
    let (app, entry) = (delivery.app, &delivery.entries[index]);
    let namespace =
        if object.meta.namespace.is_empty() { &app.view.spec.destination.namespace } else { &object.meta.namespace };
    let (mut assessment, mut row) = resource::assess(&delivery.site, object, namespace);
    let is_failing = assessment.has_failure();
    row.ignored =
        object.meta.annotation("argocd.argoproj.io/ignore-healthcheck") == Some("true") && !app.meta().is_deleting();
    let started = app.last_sync().map(|state| state.started_at).unwrap_or_default();
    // A hook that is about to be replaced still shows how it ended last time.
    let is_of_last_sync = entry.outcome.is_some() && !object.meta.creation_timestamp.is_before(started.plus(-5));
    // After a dry run, only its age shows that no sync has succeeded since.
    let is_standing = app.is_after_dry_run()
        && ["Sync", "PostSync"].iter().any(|phase| entry.has_option("hook", phase))
        && app.synced_at() < object.meta.creation_timestamp;
    let is_old_hook = entry.is_hook() && !is_of_last_sync && !is_standing;
    // Hooks and pruning are part of a sync. A child Application has both halves.
    let half = if entry.is_hook() { Half::Sync } else { Half::Health };
    let is_asked_about = delivery.asks_for(half) || object.kind.is_application() || entry.is_extraneous();
    if row.ignored || delivery.is_left_behind(entry) || !is_asked_about {
        assessment.demote(if is_asked_about { "Does not count" } else { OTHER_HALF }, |_| false);
        assessment = Assessment { notes: assessment.notes, ..Assessment::default() };
    } else if entry.is_extraneous() || is_old_hook {
        assessment.demote("Left from an earlier rollout", |symptom| symptom.finding.code == Code::DeletionStuck);
        assessment.unseen.clear();
    }
    // A failed Job blocks only if no sync will run it again.
    let will_retry = app.running_sync().is_some_and(|state| state.will_retry());
    for symptom in assessment.symptoms.iter_mut().filter(|symptom| !symptom.is_inherited) {
        if will_retry && symptom.finding.code == Code::JobFailed {
            symptom.unblock();
        }
        if let Some(outcome) = entry.outcome.filter(|outcome| outcome.is_hook()) {
            symptom.finding.summary = format!("{} hook: {}", outcome.hook_type, symptom.finding.summary);
        }
    }
    if let Some(Health { status, .. }) =
        entry.resource.and_then(|resource| resource.health.as_ref()).filter(|_| assessment.symptoms.is_empty())
    {
        row.health = Some(status.clone());
    }
    all.absorb(assessment);
    let entry = &mut delivery.entries[index];
    (entry.row, entry.is_failing) = (Some(row), is_failing);
}
