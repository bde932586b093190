//! Reads and assesses an Application's live resources.

use super::context::AppContext;
use super::managed::ManagedResource;
use super::{health_check, tracking};
use crate::diagnose::custom;
use crate::diagnose::deployer::older;
use crate::diagnose::deployer::older::Deploy;
use crate::diagnose::finding::{Assessment, Situation};
use crate::diagnose::read::Lookup;
use crate::model::Stamp;
use crate::model::application::OperationState;
use crate::model::{Health, Kind, Object};
use crate::snapshot::Aspect;

/// A sync that ended less than this many seconds before a wait began may be of the commit that the wait is for.
const GATE_DELAY: i64 = 2 * 60;

pub fn assess(context: &mut AppContext<'_>) -> Assessment {
    let mut assessment = Assessment::default();
    if context.destination.is_reachable {
        look(context, &mut assessment, needs_reading);
        let is_quiet = assessment.symptoms.is_empty() && assessment.under_way.is_empty();
        let is_all_read = context.resources.iter().all(|managed| !matches!(managed.live, Some(Lookup::Pending)));
        // Plain configuration matters only if it is stuck in deletion, which Argo CD calls Progressing.
        if is_quiet && is_all_read && matches!(context.health(), Some(Health::Progressing | Health::Degraded)) {
            look(context, &mut assessment, |_, managed| {
                managed.live.is_none() && managed.resource.is_some() && !managed.is_hook()
            });
        }
    }
    assessment
}

fn needs_reading(context: &AppContext<'_>, managed: &ManagedResource<'_>) -> bool {
    let app = context.app;
    if app.meta().is_deleting() {
        return managed.resource.is_some();
    }
    if managed.is_hook() {
        // Hooks of earlier syncs stay around, and a SyncFail hook only follows from a failure.
        let is_of_sync =
            managed.outcome.is_some_and(|outcome| outcome.hook_type != "SyncFail" && outcome.hook_phase != "Succeeded");
        let is_awaited_away = managed.resource.is_some()
            && app.running_sync().is_some_and(|state| state.message.contains("for deletion of"));
        return is_of_sync && (app.running_sync().is_some() || context.failed_sync().is_some())
            || is_awaited_away
            || app.is_after_dry_run();
    }
    let may_be_at_fault = managed.is_extraneous() || managed.is_out_of_sync() && !app.has_operation();
    managed.resource.is_some() && (!managed.id.kind().is_plain_config() || may_be_at_fault)
}

fn look<'a>(
    context: &mut AppContext<'a>,
    assessment: &mut Assessment,
    is_wanted: fn(&AppContext<'a>, &ManagedResource<'a>) -> bool,
) {
    let cluster = context.destination.clone();
    // Even a Secret's metadata can hold its data, in the last applied configuration.
    let is_read = |managed: &ManagedResource<'a>| is_wanted(context, managed) && managed.id.kind() != Kind::SECRET;
    let indexes: Vec<_> = (0..context.resources.len()).filter(|index| is_read(&context.resources[*index])).collect();
    let name = |managed: &ManagedResource<'a>| {
        (cluster.scope(managed.id.kind(), &managed.id.namespace).in_version(managed.version), &*managed.id.name)
    };
    let wanted: Vec<_> = indexes.iter().map(|index| name(&context.resources[*index])).collect();
    let seem_well = context.app.health() == Some(Health::Healthy) && context.failed_sync().is_none();
    for (index, lookup) in indexes.into_iter().zip(cluster.members(&wanted, seem_well)) {
        context.resources[index].live = Some(lookup);
        match context.resources[index].object() {
            Some(object) => judge(context, index, object, assessment),
            None => assessment.under_way.extend(missing(&context.resources[index])),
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
    let is_in_doubt = object.kind.is_custom()
        && (app.health() == Some(Health::Healthy) || managed.argocd_health().is_some())
        && context.home.reader.for_information(|| custom::would_defer_to_deployer(&context.destination, object));
    let checked =
        if is_in_doubt { health_check::anywhere(context, managed) } else { health_check::in_application(managed) };
    let mut cluster = context.destination.clone();
    cluster.healthy_by_deployer = checked.filter(|checked| checked.health == Health::Healthy).map(|_| object);
    let (mut assessment, mut row) = context.descent.assess(&cluster, object, namespace);
    if checked.is_some() && object.kind.is_custom() {
        assessment.not_judged.clear();
    }
    if is_in_doubt && cluster.healthy_by_deployer.is_some() {
        let title = custom::title_with_phase(object);
        assessment.notes.push(format!("Argo CD's health check calls {title} Healthy, though its status leaves doubt"));
    }
    let (is_left_out, holds_left_out) = (row.ignored, selection.times_left_out() > left_out_before);
    let is_failing = assessment.has_failure() || is_left_out && selection.times_failing() > failing_before;
    row.ignored |= tracking::is_ignored(object) && !app.meta().is_deleting();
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
    if context.descent.root.is_some() && !managed.is_hook() {
        // In a shared repository another commit may follow the one that was pushed, before its gate has started.
        let waiting_since = Stamp(context.home.reader.question().waiting_since);
        let is_of_deploy = |state: &&OperationState| {
            app.last_sync_is_current() || waiting_since.is_before(state.finished_at.plus(GATE_DELAY))
        };
        let began = app.last_sync().filter(is_of_deploy).map(|state| state.started_at).unwrap_or_default();
        let deploy =
            Deploy { began, is_healthy: app.health() == Some(Health::Healthy), revisions: app.compared().to_vec() };
        let was_left_unchanged =
            began.0.is_none() || managed.outcome.is_some_and(|result| result.message.ends_with(" unchanged"));
        older::weigh(&context.destination, &deploy, object, was_left_unchanged, &mut assessment);
    }
    if app.running_sync().is_some_and(|state| state.will_retry()) {
        assessment.apply(Situation::WillRetry);
    }
    for symptom in assessment.symptoms.iter_mut().filter(|symptom| !symptom.is_inherited) {
        if let Some(outcome) = managed.outcome.filter(|outcome| outcome.is_hook()) {
            symptom.finding.summary = format!("{} hook: {}", outcome.hook_type, symptom.finding.summary);
        }
    }
    row.health = managed.argocd_health().filter(|_| assessment.symptoms.is_empty()).or(row.health);
    all.absorb(assessment);
    let managed = &mut context.resources[index];
    (managed.row, managed.is_failing) = (Some(row), is_failing);
    (managed.is_left_out, managed.holds_left_out) = (is_left_out, holds_left_out);
}
