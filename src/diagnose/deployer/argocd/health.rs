//! Checks Argo CD's own sync and health status. Even if no rule fires, we report healthy only when that status agrees.
//!
//! Argo CD takes the worst health of an Application's resources, and skips its hooks:
//! <https://github.com/argoproj/argo-cd/blob/v3.4.0/controller/health.go>

use super::context::AppContext;
use super::health_check::{self, Checked};
use super::hydrator::Stage;
use super::managed::ManagedResource;
use super::rules::hydration;
use crate::diagnose::custom;
use crate::diagnose::deployer::refresh;
use crate::diagnose::finding::{Assessment, Need, Symptom, from_fields};
use crate::diagnose::read::STALL_SECONDS;
use crate::model::{Health, Kind, Object};
use crate::report::words::{counted, instant, listed, short_revisions};
use crate::report::{Code, Deployer, Evidence, EvidenceSource, NextLook, Verdict};
use crate::snapshot::Aspect;

/// Argo CD compares every three minutes unless it is set otherwise.
const LONG_UNCOMPARED: i64 = 15 * 60;

pub fn demand_proof(context: &AppContext<'_>, assessment: &mut Assessment) {
    let needs_sync = context.needs_sync();
    // Whatever in its status is not Synced and Healthy withholds green below.
    assessment.is_proved = true;
    // Before a hydrator's first push an Application has no resources, and Argo CD calls that Healthy.
    let is_empty = context.hydration().is_some() && context.resources.is_empty();
    assessment
        .under_way
        .splice(0..0, sync_under_way(context).filter(|_| needs_sync || is_empty || context.is_applying()));
    if context.asks_for(Aspect::Health) {
        let kept =
            context.resources.iter().filter_map(|managed| Some((managed, health_check::in_application(managed)?)));
        assessment.symptoms.extend(kept.filter_map(|(managed, checked)| degraded(context, managed, checked)));
        unexplained(context, assessment);
        unread(context, assessment);
    }
    if needs_sync {
        hook_in_doubt(context, assessment);
        not_started(context, assessment);
    }
    assessment.notes.extend(notes(context));
}

/// Argo CD decides on an automatic sync in the same pass in which it finds the difference.
fn not_started(context: &AppContext<'_>, assessment: &mut Assessment) {
    if assessment.symptoms.is_empty()
        && context.is_left_out_of_sync()
        && context.has_settled()
        && !context.differing().all(ManagedResource::is_extraneous)
    {
        assessment
            .unverified
            .push("It is OutOfSync, automatic sync has not started, and nothing that was read says why".into());
        assessment.next = vec![
            "A sync window leaves no trace in the Application. To see the project's:".into(),
            context.list_windows(),
        ];
    }
}

/// After a dry run, only a hook itself shows whether it failed.
fn hook_in_doubt(context: &AppContext<'_>, assessment: &mut Assessment) {
    let is_unread = |managed: &&ManagedResource<'_>| {
        managed.is_hook() && managed.live.as_ref().is_some_and(|lookup| lookup.failure().is_some())
    };
    let hook = context.resources.iter().filter(|_| context.app.is_after_dry_run()).find(is_unread);
    assessment.unverified.extend(
        hook.map(|hook| {
            format!("A dry run has erased the last sync, and its hook {} could not be read", hook.id.title())
        }),
    );
}

/// Withholds green if `--refresh` failed for the target. A child that cannot be refreshed is waited for instead.
pub fn not_refreshed(context: &AppContext<'_>, assessment: &mut Assessment) {
    let (home, app) = (&context.home, context.app);
    if let Some(Err(failure)) =
        home.reader.refresh(app.object).filter(|_| context.descent.is_at_target() || context.descent.root.is_none())
    {
        let marker = app.status.reconciled_at.0.map(instant).unwrap_or_default();
        let look = NextLook {
            deployer: Deployer::ArgoCd,
            object: home.reference(app.object),
            marker,
            within: None,
            refusal: failure.why.clone(),
        };
        refresh::not_refreshed(home, failure, look, assessment);
    }
}

fn sync_under_way(context: &AppContext<'_>) -> Option<String> {
    let app = context.app;
    let differing = || listed(context.differing().map(|managed| managed.id.title()), 3);
    let is_set_aside = app.running_sync().is_some() && context.sync_is_held_by_left_out();
    Some(match app.running_sync().filter(|_| !is_set_aside) {
        Some(state) => {
            let attempt = if state.retry_count > 0 {
                format!(" after {}", counted(state.retry_count, "failed attempt"))
            } else {
                String::new()
            };
            format!("Syncing {}{attempt}: {}", short_revisions(state.revisions()), state.message)
                .trim_end_matches([':', ' '])
                .to_owned()
        }
        None if app.operation.is_some() && !is_set_aside => "A sync has been asked for".into(),
        None if let Some(words) = context.hydration().and_then(Stage::under_way) => words.into(),
        None if app.awaits_refresh() => "Argo CD has been asked to look at the source, and has not answered yet".into(),
        None if !app.status_is_of_spec() => "Argo CD has not yet compared the present spec".into(),
        None if context.is_out_of_sync() => format!("Argo CD is about to sync, or to compare again: {}", differing()),
        None if !context.is_synced() => "Argo CD has not yet compared it with its source".into(),
        None => return None,
    })
}

/// For a resource that Argo CD calls Degraded, and in which no rule has found a failure.
fn degraded(context: &AppContext<'_>, managed: &ManagedResource<'_>, checked: Checked<'_>) -> Option<Symptom> {
    let Checked { health: status, message } = checked;
    let is_ignored = managed.has_no_say_in_health() || managed.is_extraneous();
    // Where it could not be read, the Application's own health shows whether it is marked as not counting.
    if status != Health::Degraded || is_ignored || managed.is_failing || context.health() == Some(Health::Healthy) {
        return None;
    }
    let symptom = Symptom::retrying(Code::ResourceFailing, format!("Argo CD calls {} Degraded", managed.id.title()))
        .evidence(Evidence::new("Argo CD's health check", message))
        .evidence(message.is_empty().then(|| from_fields("Argo CD's health check", [("status", status.name().into())])))
        .evidences(managed.object().filter(|_| message.is_empty()).into_iter().flat_map(custom::quote_status))
        .needs([Need::Health(context.reference(managed.id))]);
    Some(symptom.run("To see what is under it:", context.show_tree()).on(context.reference(managed.id)))
}

/// Makes the verdict `unknown` if Argo CD waits for a resource that could not be read.
fn unread(context: &AppContext<'_>, assessment: &mut Assessment) {
    let (app, cluster) = (context.app, &context.destination);
    let is_unread = |managed: &&ManagedResource<'_>| {
        let is_vouched_for = managed.resource.is_none_or(|resource| {
            resource.health.as_ref().is_some_and(|health| health.status() == Some(Health::Healthy))
        });
        !is_vouched_for
            && !managed.is_left_out
            && (!cluster.is_reachable || managed.live.as_ref().is_some_and(|live| live.failure().is_some()))
    };
    let unread: Vec<_> = context.resources.iter().filter(is_unread).map(|managed| managed.id.title()).collect();
    let awaits = app
        .running_sync()
        .map(|state| state.message.as_str())
        .filter(|message| unread.iter().any(|title| message.contains(title)));
    let Some(state) =
        awaits
            .or((context.health() == Some(Health::Progressing) && !unread.is_empty())
                .then_some(Health::Progressing.name()))
    else {
        return;
    };
    let (what, advice) = if cluster.is_reachable {
        (listed(unread, 3), "Get access to what is unread, or see what Argo CD sees:")
    } else {
        (
            format!("its cluster, {},", cluster.name),
            "Give --destination-context with a context for that cluster, or see what Argo CD sees:",
        )
    };
    assessment.unverified.push(format!("Argo CD says \"{state}\", and {what} could not be read"));
    assessment.next = vec![advice.into(), context.show_tree()];
}

fn unexplained(context: &AppContext<'_>, assessment: &mut Assessment) {
    let (health, status) = (&context.app.status.health, context.health());
    let has = |fits: &dyn Fn(&Symptom) -> bool| assessment.symptoms.iter().any(fits);
    let own = |symptom: Symptom| {
        let symptom = symptom.evidence(from_fields(
            "status.health",
            [("status", health.status().map(Health::name).into()), ("message", health.message.as_str().into())],
        ));
        context.own(
            symptom
                .since(health.last_transition_time)
                .run("Argo CD's tree shows which resource it means:", context.show_tree()),
        )
    };
    let failing: Vec<_> = context.resources.iter().filter(|managed| managed.is_failing).collect();
    let counts = |managed: &&ManagedResource<'_>| !context.is_left_behind(managed) && !managed.has_no_say_in_health();
    match status {
        Some(Health::Healthy) => {}
        Some(Health::Degraded)
            if failing.iter().any(counts) || has(&|symptom| symptom.finding.code == Code::ResourceFailing) => {}
        // An autoscaler has no metrics for new pods at first. Its own rule says when that has lasted too long.
        Some(Health::Degraded) if context.resources.iter().filter(counts).any(awaits_metrics) => {}
        Some(Health::Degraded) => {
            let named = name_the_degraded(context);
            let unnamed = named.is_empty().then(|| {
                let suspects = listed(suspects(context).iter().map(|managed| managed.id.title()), 4);
                own(Symptom::retrying(
                    Code::ResourceFailing,
                    "Argo CD says Degraded, and nothing that was read explains it",
                ))
                .evidence(Evidence::new("resources that a health check may mean", suspects).of(EvidenceSource::Fields))
            });
            let is_named = |managed: &&ManagedResource<'_>| {
                named.iter().any(|symptom| symptom.finding.resource == context.reference(managed.id))
            };
            for object in context.resources.iter().filter(is_named).filter_map(ManagedResource::object) {
                assessment.not_judged.retain(|title| *title != custom::title_with_phase(object));
            }
            assessment.symptoms.extend(named.into_iter().chain(unnamed));
        }
        Some(Health::Progressing) if assessment.symptoms.is_empty() && assessment.under_way.is_empty() => {
            name_the_awaited(context, assessment);
        }
        Some(Health::Suspended)
            if !has(&|symptom| [Code::Paused, Code::ResourceSuspended].contains(&symptom.finding.code)) =>
        {
            assessment.symptoms.push(own(Symptom::new(
                Code::ResourceSuspended,
                Verdict::Waiting,
                "Argo CD says that one of its resources is Suspended",
            )));
        }
        Some(Health::Unknown) if assessment.symptoms.is_empty() && context.is_fresh() => {
            assessment.unverified.push("Argo CD cannot tell its health".into());
            assessment.next =
                vec!["A health check of Argo CD's may have failed. To see which:".into(), context.show_tree()];
        }
        _ => {}
    }
    if status != Some(Health::Healthy) && assessment.under_way.is_empty() {
        let word = status.map_or("nothing yet", Health::name);
        assessment.under_way.push(format!("All that was read is well, but Argo CD says {word}"));
        secrets_in_doubt(context, assessment);
    }
}

fn awaits_metrics(managed: &ManagedResource<'_>) -> bool {
    managed.id.kind() == Kind::AUTOSCALER
        && managed.row.as_ref().is_some_and(|row| row.health == Some(Health::Progressing))
}

/// The custom resources that count for the Application's health. No rule here knows which of them Argo CD has a check for.
fn suspects<'c, 'a>(context: &'c AppContext<'a>) -> Vec<&'c ManagedResource<'a>> {
    let counts = |managed: &&ManagedResource<'a>| {
        let is_checked = |object: &Object| object.kind.is_custom() && !object.is_only_configuration();
        managed.object().is_some_and(is_checked) && !managed.has_no_say_in_health() && !managed.is_extraneous()
    };
    context.resources.iter().filter(counts).collect()
}

/// The resources that make the Application Degraded: as the tree has them, or else the only one that can.
fn name_the_degraded(context: &AppContext<'_>) -> Vec<Symptom> {
    let of_tree = |managed| degraded(context, managed, health_check::anywhere(context, managed)?);
    let named: Vec<_> = context.resources.iter().filter_map(of_tree).collect();
    let (suspects, is_all_read) = (suspects(context), !context.resources.iter().any(ManagedResource::is_unchecked));
    match suspects.as_slice() {
        [only] if named.is_empty() && is_all_read && health_check::anywhere(context, only).is_none() => {
            let summary =
                format!("Argo CD says Degraded, most likely for {}, its only custom resource", only.id.title());
            let symptom = Symptom::retrying(Code::ResourceFailing, summary)
                .evidence(from_fields("the Application's status.health", [("status", Health::Degraded.name().into())]))
                .evidences(only.object().into_iter().flat_map(custom::quote_status))
                .since(context.app.status.health.last_transition_time)
                .run("Argo CD's tree has the message of its health check:", context.show_tree());
            vec![symptom.on(context.reference(only.id))]
        }
        _ => named,
    }
}

/// Argo CD has said Progressing for a while, and all that was read is well. Nearly every health check waits for a status.
fn name_the_awaited(context: &AppContext<'_>, assessment: &mut Assessment) {
    let (cluster, since) = (&context.destination, context.app.status.health.last_transition_time);
    if cluster.is_within(since, STALL_SECONDS) {
        return;
    }
    let suspects = suspects(context);
    let blank = suspects.iter().filter_map(|managed| managed.object()).filter(|object| !object.has_status());
    let blank: Vec<_> = blank.map(Object::title).collect();
    for (managed, object) in suspects.iter().filter_map(|managed| Some((managed, managed.object()?))) {
        let is_overdue = !object.has_status() && cluster.has_lasted(object.meta.creation_timestamp, STALL_SECONDS);
        let said = match health_check::anywhere(context, managed) {
            Some(Checked { health: Health::Progressing, message }) => message,
            None if suspects.len() == 1 && is_overdue => "",
            _ => continue,
        };
        let said = format!("Progressing: {said}").trim_end_matches([':', ' ']).to_owned();
        if is_overdue {
            let symptom = custom::never_reconciled(cluster, object, Evidence::new("Argo CD's health check", said));
            assessment.symptoms.push(symptom.at(cluster, &[object]));
        } else {
            assessment.under_way.push(format!("Argo CD's health check of {} says {said}", object.title()));
        }
    }
    if assessment.symptoms.is_empty() && assessment.under_way.is_empty() && !blank.is_empty() {
        let blank = listed(blank, 3);
        assessment
            .under_way
            .push(format!("Argo CD says Progressing, and may be waiting for what has no status: {blank}"));
    }
}

/// Argo CD calls a Secret that is stuck in deletion Progressing, and we read no Secret.
fn secrets_in_doubt(context: &AppContext<'_>, assessment: &mut Assessment) {
    let health = &context.app.status.health;
    let is_in_doubt = context.health() == Some(Health::Progressing)
        && assessment.symptoms.is_empty()
        && context.home.has_lasted(health.last_transition_time, STALL_SECONDS);
    for managed in context.resources.iter().filter(|managed| is_in_doubt && managed.id.kind() == Kind::SECRET) {
        context.destination.note_unread(
            context.destination.place(&managed.id.title(), &managed.id.namespace),
            "this plugin never reads a Secret",
        );
        assessment.unverified = vec![
            "Argo CD says Progressing, though all that was read is well. A Secret may be stuck in deletion".into(),
        ];
        assessment.next = vec!["Argo CD's tree shows which resource it means:".into(), context.show_tree()];
    }
}

fn notes(context: &AppContext<'_>) -> Vec<String> {
    let app = context.app;
    let is_note = |kind: &str| kind.ends_with("Warning") && (kind != "SharedResourceWarning" || app.is_synced());
    let warnings = app.status.conditions.iter().filter(|condition| is_note(&condition.r#type));
    let mut notes: Vec<_> = warnings.map(|condition| format!("{}: {}", condition.r#type, condition.message)).collect();
    if let Some(state) = app.last_sync().filter(|state| state.has_failed() && context.failed_sync().is_none()) {
        notes.push(format!(
            "The last sync, of {}, failed and no longer counts: {}",
            short_revisions(state.revisions()),
            state.message
        ));
    }
    if let Some(state) = app.running_sync().filter(|_| context.sync_is_held_by_left_out()) {
        notes.push(format!("The sync is still running, held up only by what is left out: {}", state.message));
    }
    notes.extend(hydration::note(&app).filter(|_| context.asked_revisions().is_empty()));
    let compared = app.status.reconciled_at;
    if let Some(time) = compared.0.filter(|_| context.home.has_lasted(compared, LONG_UNCOMPARED) && app.is_synced()) {
        notes.push(format!("Argo CD last compared it at {}; --refresh asks it to look now", instant(time)));
    }
    notes
}
