//! Argo CD's status has said for too long that something is under way, and nothing that was read bears it out.

use crate::diagnose::deployer::argocd::context::AppContext;
use crate::diagnose::finding::{Assessment, Symptom, from_fields};
use crate::model::application::OperationState;
use crate::model::{Health, Stamp};
use crate::report::words::{instant, listed, short_revisions};
use crate::report::{Cause, Code, Evidence, MergeScope, Verdict};

/// Argo CD looks at an Application at least every three minutes, so it has had several chances in this time.
const STALE_SECONDS: i64 = 10 * 60;
/// A migration or a large rollout may really take long. After this, someone should look, but the verdict ends no wait.
const LONG_SYNC_SECONDS: i64 = 60 * 60;

/// Turns a `progressing` that has outlasted its limit into a finding.
pub fn limit(context: &AppContext<'_>, assessment: &mut Assessment) {
    if assessment.verdict() != Verdict::Progressing || !assessment.symptoms.is_empty() {
        return;
    }
    let symptom = match context.app.running_sync() {
        Some(state) => sync(context, state, assessment),
        None => health(context),
    };
    if assessment.next.is_empty() {
        assessment.next = vec!["To see what Argo CD waits for:".into(), context.show_tree()];
    }
    let cause = Cause::Component("the status".into());
    assessment.symptoms.extend(symptom.map(|symptom| context.own(symptom.cause(MergeScope::Resource, cause))));
}

fn at_work(context: &AppContext<'_>) -> Vec<String> {
    let counted = context.resources.iter().filter(|managed| !managed.is_left_out);
    let unwell = counted.filter(|managed| managed.health().is_some_and(|health| health != Health::Healthy));
    unwell.map(|managed| managed.id.title()).collect()
}

fn sync(context: &AppContext<'_>, state: &OperationState, assessment: &Assessment) -> Option<Symptom> {
    let (at_work, began) = (at_work(context), state.started_at.0.map(instant)?);
    // The controller works on an operation only while its request is in the Application:
    // <https://github.com/argoproj/argo-cd/blob/v3.4.0/controller/appcontroller.go>
    let is_abandoned = context.app.operation.is_none();
    let (limit, summary) = match () {
        () if is_abandoned => (
            STALE_SECONDS,
            format!(
                "operationState has said Running since {began}, but the Application has no operation, so nothing will end it"
            ),
        ),
        () if at_work.is_empty() => {
            (LONG_SYNC_SECONDS, format!("The sync has run since {began}, and nothing that was read is at work"))
        }
        () => {
            (LONG_SYNC_SECONDS, format!("The sync has run since {began}, and still waits for {}", listed(at_work, 3)))
        }
    };
    let mut symptom = Symptom::retrying(Code::SyncFailed, summary)
        .evidence(Evidence::new(format!("sync of {}", short_revisions(state.revisions())), &state.message))
        .since(state.started_at);
    symptom.finding.next.extend(assessment.at_work.iter().take(1).flat_map(|pod| pod.steps()));
    let symptom = symptom
        .run("No later commit is synced until this sync ends. To end it (this writes):", context.terminate())
        .run("Then sync again (this writes):", context.argocd("sync", &[]));
    context.home.has_lasted(state.started_at, limit).then_some(symptom)
}

fn health(context: &AppContext<'_>) -> Option<Symptom> {
    let (app, status) = (context.app, context.health().filter(|health| *health != Health::Healthy)?);
    // A workload's conditions tell when it last changed, which Argo CD may have yet to see.
    let objects = context.resources.iter().filter_map(|managed| managed.object());
    let changes =
        objects.flat_map(|object| object.conditions()).map(|it| it.last_transition_time.max(it.last_update_time));
    let since = changes.fold(app.status.health.last_transition_time.max(app.synced_at()), Stamp::max);
    let is_stale = context.is_fresh() && at_work(context).is_empty() && context.home.has_lasted(since, STALE_SECONDS);
    let said = [("status", status.name().into()), ("reconciledAt", app.status.reconciled_at.0.map(instant).into())];
    let symptom = Symptom::retrying(
        Code::NotReconciled,
        format!("Argo CD still says {status}, though all that was read is well"),
    )
    .evidence(from_fields("status.health", said))
    .since(since)
    .run("Its cache may be stale. To have it look again (this writes):", context.argocd("get", &["--hard-refresh"]))
    .run("If that does not help, its tree shows which resource it means:", context.show_tree());
    is_stale.then_some(symptom)
}
