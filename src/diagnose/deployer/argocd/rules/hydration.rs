//! The source hydrator has failed or stalled, or its commit waits to be promoted.

use crate::diagnose::deployer::argocd::context::AppContext;
use crate::diagnose::deployer::argocd::hydrator::{Stage, is_known_on_sync_branch, last_written};
use crate::diagnose::finding::{Symptom, from_fields};
use crate::diagnose::messages::argocd::SourceError;
use crate::diagnose::read::STALL_SECONDS;
use crate::model::Application;
use crate::model::application::{HYDRATE, Hydration, Hydrator};
use crate::report::words::{instant, short_revision};
use crate::report::{Cause, Code, Evidence, MergeScope};

/// A run renders every Application that shares the branch, which can take minutes.
const LONGEST_RUN: i64 = 10 * 60;

/// The hydrator has failed, or does not get on with a run. It tries a failed run again after two minutes.
pub fn fault(context: &AppContext<'_>) -> Option<Symptom> {
    let (home, app) = (&context.home, context.app);
    let run = app.view.hydrator()?.current();
    let stalled = |summary: &str, since, limit| {
        let fields = [
            (HYDRATE, app.meta().annotation(HYDRATE).into()),
            ("phase", run.map_or("(no run for the present spec)", |run| &run.phase).into()),
            ("startedAt", run.and_then(|run| run.started_at.0).map(instant).into()),
        ];
        let symptom = Symptom::retrying(Code::NotReconciled, summary)
            .cause(MergeScope::Namespace, Cause::Component("the hydrator".into()))
            .evidence(from_fields("metadata and status.sourceHydrator", fields))
            .since(since)
            .step("Check that hydrator.enabled is true in argocd-cmd-params-cm, and that the commit server runs.");
        (home.has_lasted(since, limit) && !app.skips_reconcile()).then_some(symptom)
    };
    let symptom = match (Stage::of(home, app)?, run) {
        (Stage::Failed, Some(run)) => Some(failed(run)),
        (Stage::Running, Some(run)) => {
            stalled("A hydration has started, and does not end", run.started_at, LONGEST_RUN)
        }
        (Stage::Due, _) => stalled("The source hydrator has not started", last_written(app), STALL_SECONDS),
        _ => None,
    };
    symptom.map(|symptom| context.own(symptom))
}

fn failed(run: &Hydration) -> Symptom {
    let (code, step) = match SourceError::classify(&run.message) {
        SourceError::Manifest | SourceError::ToolFailed | SourceError::NoPath => {
            (Code::ManifestError, "Correct the dry source.")
        }
        SourceError::NoPlugin => (Code::ManifestError, "Check the plugin's sidecar on the repo server."),
        _ => (Code::RepoError, "Check the dry source, the commit server, and Argo CD's right to push."),
    };
    Symptom::retrying(code, "Argo CD cannot hydrate the source")
        .cause(MergeScope::Resource, Cause::Component("hydration".into()))
        .evidence(Evidence::new("status.sourceHydrator", &run.message))
        .since(run.finished_at)
        .step(step)
}

/// The hydrated commit is on the branch of `hydrateTo`, and is not known to have reached the sync branch.
pub fn not_promoted(app: &Application, what: &str) -> Option<Symptom> {
    let hydrator = app.hydrator()?;
    let (run, staging, branch) = (hydrator.last_success()?, hydrator.staging_branch()?, hydrator.sync_branch());
    let summary = format!("{what} is hydrated to branch {staging}, and is not known to be merged into {branch}");
    let symptom = Symptom::waiting(Code::RevisionPending, summary)
        .evidence(promotion_fields(app, hydrator, run))
        .since(run.finished_at)
        .step(format!("Merge {staging} into {branch}. Argo CD does not do that itself."));
    Some(symptom.step("If it is merged, run in a clone that has both branches, or give --revision the merge commit."))
}

fn promotion_fields(app: &Application, hydrator: Hydrator<'_>, run: &Hydration) -> Evidence {
    let fields = [
        ("drySHA", run.dry_sha.as_str().into()),
        ("hydratedSHA", run.hydrated_sha.as_str().into()),
        ("syncSource.targetBranch", hydrator.sync_branch().into()),
        ("compared", app.compared().join(", ").into()),
    ];
    from_fields("status.sourceHydrator", fields)
}

/// Without `--revision`, a commit that waits for its promotion is like an open pull request, and only gets a note.
pub fn note(app: &Application) -> Option<String> {
    let hydrator = app.hydrator()?;
    let (run, staging) = (hydrator.last_success()?, hydrator.staging_branch()?);
    (!is_known_on_sync_branch(app, run) && app.synced_at() < run.finished_at).then(|| {
        let (dry, branch) = (short_revision(&run.dry_sha), hydrator.sync_branch());
        format!("{dry} was hydrated to branch {staging}, and nothing has been synced from {branch} since")
    })
}
