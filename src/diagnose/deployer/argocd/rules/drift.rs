//! A resource differs from the source again after a good sync.

use crate::diagnose::deployer::argocd::context::AppContext;
use crate::diagnose::deployer::argocd::managed::ManagedResource;
use crate::diagnose::deployer::argocd::tracking;
use crate::diagnose::finding::{Need, Symptom, from_condition, from_differences, from_fields};
use crate::diagnose::read::Lookup;
use crate::model::Object;
use crate::model::application::GENERATE_PATHS;
use crate::report::words::{listed, short_revisions};
use crate::report::{Cause, Code, Evidence, EvidenceSource, MergeScope};
use crate::snapshot::redact::DRIFT;

/// `is_held` says that a hold already accounts for the differences.
pub fn differences(context: &AppContext<'_>, is_held: bool) -> Vec<Symptom> {
    let app = context.app;
    let heals = app
        .last_sync()
        .filter(|state| state.is_self_heal())
        .map_or(0, |state| state.operation.sync.auto_heal_attempts_count);
    // When something undoes each self-heal, the Application is in a sync for part of the time.
    let is_fight = heals > 1 && app.is_out_of_sync() && app.last_sync_is_current();
    let has_drifted = !is_held
        && context.failed_sync().is_none()
        && (is_fight || context.is_left_out_of_sync() && context.has_settled() && context.was_synced_as_it_is());
    let of_managed = |managed: &ManagedResource<'_>| {
        shared(context, managed).or_else(|| {
            (has_drifted && !managed.is_extraneous())
                .then(|| skipped(context, managed).unwrap_or_else(|| drift(context, managed, heals)))
        })
    };
    context.differing().filter_map(of_managed).collect()
}

fn shared(context: &AppContext<'_>, managed: &ManagedResource<'_>) -> Option<Symptom> {
    let title = managed.id.title();
    let warning = context.app.status.conditions.iter().find(|condition| {
        condition.r#type == "SharedResourceWarning" && condition.message.starts_with(&format!("{title} "))
    })?;
    let rival = warning.message.rsplit(' ').next().unwrap_or_default();
    // Moving a resource between Applications looks the same until this one has synced.
    let is_taking_over = context.app.has_operation() && context.failed_sync().is_none();
    let symptom = Symptom::retrying(
        Code::SharedResource,
        format!("{title} belongs to Application {rival} as well, which synced it last"),
    )
    .cause(MergeScope::Everywhere, Cause::Object(rival.into()))
    .evidence(from_condition(warning))
    .since(warning.last_transition_time)
    .withholds([Need::Health(context.home.reference(context.app.object))])
    .step("Remove it from the source of one of the two. Until then each sync takes it from the other.");
    (!is_taking_over).then(|| symptom.on(context.reference(managed.id)))
}

/// Under `manifest-generate-paths`, automatic sync passes over a commit that changes no file under those paths:
/// <https://argo-cd.readthedocs.io/en/release-3.4/operator-manual/high_availability/#manifest-paths-annotation>
fn skipped(context: &AppContext<'_>, managed: &ManagedResource<'_>) -> Option<Symptom> {
    let app = context.app;
    let paths = app.meta().annotation(GENERATE_PATHS).filter(|_| !app.last_sync_is_current())?;
    // A resource that the last sync applied, and that someone has since changed or deleted, has drifted.
    let is_changed = managed.object().map_or(managed.outcome.is_some(), |object| changes(context, object).is_some());
    let (synced, compared) = (short_revisions(app.synced()), short_revisions(app.compared()));
    let summary =
        format!("Argo CD has skipped {compared}, since no file under manifest-generate-paths ({paths}) has changed");
    let state =
        [(GENERATE_PATHS, paths.into()), ("last synced", synced.into()), ("OutOfSync", managed.id.title().into())];
    let symptom = Symptom::waiting(Code::ManualSync, summary)
        .evidence(from_fields("metadata and status", state))
        .step(
            "Correct the annotation. A path in it is relative to the Application's own path, unless it starts with /.",
        )
        .run("To sync this commit (this writes):", context.argocd("sync", &[]));
    (!is_changed).then(|| context.own(symptom))
}

/// The fields that have changed since the sync, and who changed them.
fn changes(context: &AppContext<'_>, object: &Object) -> Option<Evidence> {
    let differences = object.differences(DRIFT);
    if !differences.is_empty() {
        return Some(from_differences("last applied configuration", "applied", &differences));
    }
    let writer = object.meta.later_writer.as_ref()?;
    let what = match tracking::is_tracked_by(object, context.app) {
        true => listed(&writer.fields, 3),
        false => "it without Argo CD's tracking mark".into(),
    };
    Some(
        Evidence::new("managedFields", format!("{} has since written {what}", writer.manager))
            .of(EvidenceSource::FieldAtFault),
    )
}

fn drift(context: &AppContext<'_>, managed: &ManagedResource<'_>, heals: u32) -> Symptom {
    let (app, title) = (context.app, managed.id.title());
    let is_missing = matches!(managed.live, Some(Lookup::Absent));
    let (summary, step) = if is_missing {
        (format!("{title} was synced, and is now missing from the cluster"), "Find out what deleted it.".into())
    } else {
        let fix = format!("correct it {}, or list it under ignoreDifferences", context.destination.in_source());
        (
            format!("{title} differs from the source again after a good sync"),
            format!("If the cluster drops or rewrites a field, {fix}."),
        )
    };
    let state = [
        ("OutOfSync", title.into()),
        ("last sync", app.last_sync().map(|state| state.message.as_str()).into()),
        ("self-heals so far", Some(heals).filter(|it| *it > 0).into()),
    ];
    let symptom = Symptom::retrying(Code::Drift, summary)
        .evidence(managed.object().and_then(|object| changes(context, object)))
        .evidence(from_fields(&format!("status at {}", short_revisions(app.compared())), state))
        .withholds([Need::Existence(context.reference(managed.id))])
        .step(step)
        .run("To see the difference:", context.argocd("diff", &[]));
    let heals_itself = app.automated().is_some_and(|policy| policy.self_heal);
    let symptom = symptom.run(
        "If it was changed by hand, this puts it back (it writes):",
        (!heals_itself).then(|| context.argocd("sync", &[])),
    );
    symptom.on(context.reference(managed.id))
}
