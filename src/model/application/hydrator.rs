//! The source hydrator, which renders the commits that people push (the dry source) and pushes the result to the branch
//! that Argo CD syncs: <https://github.com/argoproj/argo-cd/blob/v3.4.0/docs/user-guide/source-hydrator.md>

use serde::Deserialize;
use serde_json::Value;

use crate::model::Stamp;
use crate::model::diff::same_but_for_defaults;

/// This annotation is present from a request to look at the dry source until the hydrator has taken the request up.
pub const HYDRATE: &str = "argocd.argoproj.io/hydrate";

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HydratorStatus {
    current_operation: Hydration,
    last_successful_operation: Hydration,
    last_compared_dry_revision: String,
}

/// One run of the hydrator. A run has no hashes until it ends, and `lastSuccessfulOperation` has no phase or times.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Hydration {
    pub phase: String,
    pub message: String,
    #[serde(rename = "drySHA")]
    pub dry_sha: String,
    #[serde(rename = "hydratedSHA")]
    pub hydrated_sha: String,
    pub started_at: Stamp,
    pub finished_at: Stamp,
    /// A copy of the spec that the run was made for.
    source_hydrator: Value,
}

/// The hydrator's part of an Application's spec and status.
#[derive(Clone, Copy)]
pub struct Hydrator<'a> {
    spec: &'a Value,
    status: &'a HydratorStatus,
}

impl<'a> Hydrator<'a> {
    /// Returns `None` if the spec has no hydrator, even if the status still has what an earlier spec left there.
    pub(super) fn new(spec: &'a Value, status: &'a HydratorStatus) -> Option<Self> {
        spec.is_object().then_some(Self { spec, status })
    }

    /// The latest run, unless it was made for an earlier spec.
    pub fn current(self) -> Option<&'a Hydration> {
        Some(&self.status.current_operation).filter(|run| !run.phase.is_empty() && self.is_of_spec(run))
    }

    /// The latest run that succeeded, unless it was made for an earlier spec.
    pub fn last_success(self) -> Option<&'a Hydration> {
        let earlier = Some(&self.status.last_successful_operation);
        let current = self.current().filter(|run| run.phase == "Hydrated");
        current.or(earlier.filter(|run| !run.dry_sha.is_empty() && self.is_of_spec(run)))
    }

    /// A dry commit that the hydrator has looked at since its latest run succeeded. Argo CD records it from 3.5 on.
    pub fn seen_since(self) -> Option<&'a String> {
        let (run, seen) = (self.current()?, &self.status.last_compared_dry_revision);
        (run.phase == "Hydrated" && !seen.is_empty() && *seen != run.dry_sha).then_some(seen)
    }

    /// The dry commit that the latest run failed on. A run that fails while it renders does not record one itself.
    pub fn failed_on(self) -> Option<&'a String> {
        let run = self.current().filter(|run| run.phase == "Failed")?;
        [&run.dry_sha, &self.status.last_compared_dry_revision].into_iter().find(|dry| !dry.is_empty())
    }

    pub fn sync_branch(self) -> &'a str {
        self.spec["syncSource"]["targetBranch"].as_str().unwrap_or_default()
    }

    /// The branch of `hydrateTo`. Argo CD never moves a commit from there to the sync branch.
    pub fn staging_branch(self) -> Option<&'a str> {
        self.spec["hydrateTo"]["targetBranch"].as_str().filter(|branch| *branch != self.sync_branch())
    }

    /// Whether a source that was compared or synced is the present `syncSource`.
    pub(super) fn syncs_from(self, source: &Value) -> bool {
        source["targetRevision"] == self.sync_branch()
            && same_but_for_defaults(&source["path"], &self.spec["syncSource"]["path"])
    }

    fn is_of_spec(self, run: &Hydration) -> bool {
        run.source_hydrator.is_null() || same_but_for_defaults(self.spec, &run.source_hydrator)
    }
}
