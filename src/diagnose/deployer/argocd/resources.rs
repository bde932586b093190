//! Reads and assesses an Application's live resources.

use std::collections::BTreeMap;

use super::{AppContext, ManagedResource};
use crate::diagnose::deployer;
use crate::diagnose::finding::{Assessment, Situation};
use crate::diagnose::read::Lookup;
use crate::model::application::Health;
use crate::model::{Kind, Object};
use crate::snapshot::{Aspect, Scope};

/// Up to this many resources of one kind in one namespace are read one by one. More are read as a list.
const ONE_BY_ONE: usize = 4;

pub fn assess(context: &mut AppContext<'_>) -> Assessment {
    let mut assessment = Assessment::default();
    if context.destination.is_reachable {
        look(context, &mut assessment, is_telling);
        let is_quiet = assessment.symptoms.is_empty() && assessment.under_way.is_empty();
        let is_all_read = context.resources.iter().all(|managed| !matches!(managed.live, Some(Lookup::Pending)));
        // Plain configuration matters only if it is stuck in deletion, which Argo CD calls Progressing.
        if is_quiet && is_all_read && ["Progressing", "Degraded"].contains(&context.health()) {
            look(context, &mut assessment, |_, managed| {
                managed.live.is_none() && managed.resource.is_some() && !managed.is_hook()
            });
        }
    }
    assessment
}

fn is_telling(context: &AppContext<'_>, managed: &ManagedResource<'_>) -> bool {
    let app = context.app;
    if app.meta().is_deleting() {
        return managed.resource.is_some();
    }
    if managed.is_hook() {
        // Hooks of earlier syncs stay around, and a SyncFail hook only follows from a failure.
        let is_of_sync =
            managed.outcome.is_some_and(|outcome| outcome.hook_type != "SyncFail" && outcome.hook_phase != "Succeeded");
        let is_awaited_away =
            managed.resource.is_some() && app.running_sync().is_some_and(|it| it.message.contains("for deletion of"));
        return is_of_sync && (app.running_sync().is_some() || context.failed_sync().is_some())
            || is_awaited_away
            || app.is_after_dry_run();
    }
    let may_be_at_fault = managed.is_extraneous() || managed.is_out_of_sync() && !app.has_operation();
    managed.resource.is_some() && (!managed.id.kind().is_inert() || may_be_at_fault)
}

fn look<'a>(
    context: &mut AppContext<'a>,
    assessment: &mut Assessment,
    is_wanted: fn(&AppContext<'a>, &ManagedResource<'a>) -> bool,
) {
    let cluster = context.destination.clone();
    let mut by_scope = BTreeMap::<Scope, Vec<usize>>::new();
    for (index, managed) in context.resources.iter().enumerate() {
        // Even a Secret's metadata can hold its data, in the last applied configuration.
        if is_wanted(context, managed) && managed.id.kind() != Kind::SECRET {
            by_scope
                .entry(cluster.scope(managed.id.kind(), &managed.id.namespace).in_version(managed.version))
                .or_default()
                .push(index);
        }
    }
    let seems_well = context.app.status.health.status == "Healthy" && context.failed_sync().is_none();
    for (scope, indexes) in by_scope {
        cluster.prefetch(&scope.kind, &scope.namespace, seems_well);
        let by_listing = indexes.len() > ONE_BY_ONE && !scope.kind.is_inert();
        for index in indexes {
            let name = &context.resources[index].id.name;
            let lookup =
                if by_listing { cluster.reader.get_by_listing(&scope, name) } else { cluster.reader.get(&scope, name) };
            context.resources[index].live = Some(cluster.noted(&scope, name, lookup));
            match context.resources[index].object() {
                Some(object) => judge(context, index, object, assessment),
                None => assessment.under_way.extend(missing(&context.resources[index])),
            }
        }
    }
}

fn missing(managed: &ManagedResource<'_>) -> Option<String> {
    let is_expected = managed.resource.is_some_and(|resource| resource.status == "Synced") && !managed.is_hook();
    (is_expected && !managed.is_left_out && matches!(managed.live, Some(Lookup::Absent)))
        .then(|| format!("{} is gone, and Argo CD has not noticed yet", managed.id.title()))
}

fn judge<'a>(context: &mut AppContext<'a>, index: usize, object: &'a Object, all: &mut Assessment) {
    let (app, managed) = (context.app, &context.resources[index]);
    let namespace =
        if object.meta.namespace.is_empty() { &app.view.spec.destination.namespace } else { &object.meta.namespace };
    let selection = &context.descent.selection;
    let (left_out_before, failing_before) = (selection.times_left_out(), selection.times_failing());
    let (mut assessment, mut row) = deployer::assess(&context.destination, &context.descent, object, namespace);
    let (is_left_out, holds_left_out) = (row.ignored, selection.times_left_out() > left_out_before);
    let is_failing = assessment.has_failure() || is_left_out && selection.times_failing() > failing_before;
    row.ignored |=
        object.meta.annotation("argocd.argoproj.io/ignore-healthcheck") == Some("true") && !app.meta().is_deleting();
    let started = app.last_sync().map(|state| state.started_at).unwrap_or_default();
    // A hook that is about to be replaced still shows how it ended last time.
    let is_of_last_sync = managed.outcome.is_some() && !object.meta.creation_timestamp.is_before(started.plus(-5));
    // After a dry run, only its age shows that no sync has succeeded since.
    let is_standing = app.is_after_dry_run()
        && ["Sync", "PostSync"].iter().any(|phase| managed.has_option("hook", phase))
        && app.synced_at() < object.meta.creation_timestamp;
    let is_old_hook = managed.is_hook() && !is_of_last_sync && !is_standing;
    // Hooks and pruning are part of a sync. A child Application has a sync status and a health, so it always counts.
    let aspect = if managed.is_hook() { Aspect::Sync } else { Aspect::Health };
    let is_asked_about = context.asks_for(aspect) || object.kind.is_application() || managed.is_extraneous();
    if !is_asked_about {
        assessment.apply(Situation::NotAskedAbout);
    } else if row.ignored || context.is_left_behind(managed) {
        assessment.apply(Situation::Ignored);
    } else if managed.is_extraneous() || is_old_hook {
        assessment.apply(Situation::LeftOver);
    }
    if app.running_sync().is_some_and(|state| state.will_retry()) {
        assessment.apply(Situation::WillRetry);
    }
    for symptom in assessment.symptoms.iter_mut().filter(|symptom| !symptom.is_inherited) {
        if let Some(outcome) = managed.outcome.filter(|outcome| outcome.is_hook()) {
            symptom.finding.summary = format!("{} hook: {}", outcome.hook_type, symptom.finding.summary);
        }
    }
    if let Some(Health { status, .. }) =
        managed.resource.and_then(|resource| resource.health.as_ref()).filter(|_| assessment.symptoms.is_empty())
    {
        row.health = Some(status.clone());
    }
    all.absorb(assessment);
    let managed = &mut context.resources[index];
    (managed.row, managed.is_failing) = (Some(row), is_failing);
    (managed.is_left_out, managed.holds_left_out) = (is_left_out, holds_left_out);
}
