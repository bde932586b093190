//! Follows a dry commit through the source hydrator. Synced and Healthy describe only the sync branch, so they say nothing
//! of a commit that has not arrived there. The hydrator's steps are in
//! <https://github.com/argoproj/argo-cd/blob/v3.4.0/controller/hydrator/hydrator.go>.

use crate::diagnose::deployer::revision::is_descendant;
use crate::diagnose::read::ClusterView;
use crate::model::application::{HYDRATE, Hydration};
use crate::model::{Application, Stamp, Typed};

/// The hydrator records a dry commit as compared just before it starts a run, and also when it skips the commit. After
/// this many seconds without a run, the commit was skipped.
const DECIDING: i64 = 15;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// A run is due, and has not started.
    Due,
    Running,
    Failed,
    /// A run has pushed to the sync branch, and Argo CD has not compared since.
    NotCompared,
    Done,
}

impl Stage {
    /// Returns `None` for an Application that has no hydrator.
    pub fn of(home: &ClusterView<'_>, app: Typed<'_, Application>) -> Option<Self> {
        let hydrator = app.view.hydrator()?;
        let Some(run) = hydrator.current() else { return Some(Self::Due) };
        let may_start =
            hydrator.seen_since().is_some() && (!app.skips_commits() || home.is_within(last_written(app), DECIDING));
        // The hydrator asks for a comparison only after it has written that the run is over.
        let is_compared = hydrator.staging_branch().is_some()
            || app.compared().contains(&run.hydrated_sha)
            || run.finished_at.or(run.started_at).is_before(app.status.reconciled_at);
        Some(match run.phase.as_str() {
            "Failed" => Self::Failed,
            "Hydrated" if may_start || app.meta().annotation(HYDRATE).is_some() => Self::Due,
            "Hydrated" if is_compared => Self::Done,
            "Hydrated" => Self::NotCompared,
            _ => Self::Running,
        })
    }

    /// Says what is still to come before the sync branch's status describes the dry source.
    pub fn under_way(self) -> Option<&'static str> {
        match self {
            Self::Due => Some("Argo CD has yet to hydrate the dry source"),
            Self::Running => Some("Argo CD is hydrating a new commit"),
            Self::NotCompared => Some("Argo CD has pushed a hydrated commit, and has not yet compared it"),
            Self::Failed | Self::Done => None,
        }
    }
}

/// A file usually lacks `managedFields`, and the last comparison is then the latest write that is known.
pub fn last_written(app: Typed<'_, Application>) -> Stamp {
    app.meta().last_written().max(app.status.reconciled_at)
}

/// The dry commits that the last successful run stands for. Under `manifest-generate-paths` these include a later commit
/// that changed nothing for this Application.
pub fn hydrated<'a>(home: &ClusterView<'_>, app: Typed<'a, Application>) -> Vec<&'a String> {
    let Some(hydrator) = app.view.hydrator() else { return Vec::new() };
    let skipped = hydrator.seen_since().filter(|_| Stage::of(home, app) != Some(Stage::Due));
    hydrator.last_success().map(|run| &run.dry_sha).into_iter().chain(skipped).collect()
}

/// Whether Argo CD has compared a commit of the sync branch that holds what the last successful run made.
pub fn has_arrived(home: &ClusterView<'_>, app: Typed<'_, Application>) -> bool {
    let Some((hydrator, run)) = app.view.hydrator().and_then(|hydrator| Some((hydrator, hydrator.last_success()?)))
    else {
        return false;
    };
    if is_known_on_sync_branch(&app, run) {
        return true;
    }
    if hydrator.staging_branch().is_some() {
        // A merge gives the promoted commit another hash, so only git can tell.
        return app.compared().iter().any(|tip| is_descendant(home, &run.hydrated_sha, tip));
    }
    // Other Applications push to the same branch, so any comparison after the run will do. A run that has since been
    // followed by another has no time of its own, but was over when that one started.
    let ended = run.finished_at.or(hydrator.current().map(|later| later.started_at).unwrap_or_default());
    ended.is_before(app.status.reconciled_at) && app.status_is_of_spec() && (app.is_synced() || app.is_out_of_sync())
}

pub fn is_known_on_sync_branch(app: &Application, run: &Hydration) -> bool {
    let history = app.status.history.iter().flat_map(|deployed| deployed.at.revisions());
    app.compared().iter().chain(history).any(|revision| *revision == run.hydrated_sha)
}
