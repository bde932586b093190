//! A sync of an Application: the request, its state, and what it did to each resource.

use serde::Deserialize;

use super::{Id, Sources};
use crate::model::Stamp;
use crate::model::time::parse_duration;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Operation {
    pub sync: SyncRequest,
    pub initiated_by: Initiator,
    retry: Retry,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SyncRequest {
    #[serde(flatten)]
    at: Sources,
    pub dry_run: bool,
    pub resources: Vec<Id>,
    pub auto_heal_attempts_count: u32,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Initiator {
    pub automated: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Retry {
    limit: i64,
    backoff: Backoff,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Backoff {
    duration: String,
    factor: Option<u32>,
    max_duration: String,
}

/// The latest sync that was started, however old.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OperationState {
    pub phase: String,
    pub message: String,
    pub operation: Operation,
    pub retry_count: u32,
    pub started_at: Stamp,
    pub finished_at: Stamp,
    pub sync_result: SyncResult,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct SyncResult {
    #[serde(flatten)]
    pub(super) at: Sources,
    pub resources: Vec<ResourceResult>,
}

/// What a sync did to one resource.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ResourceResult {
    #[serde(flatten)]
    pub id: Id,
    pub version: String,
    pub status: String,
    pub message: String,
    pub hook_type: String,
    pub hook_phase: String,
    pub sync_phase: String,
}

impl OperationState {
    pub fn is_running(&self) -> bool {
        self.phase == "Running" || self.phase == "Terminating"
    }

    pub fn has_succeeded(&self) -> bool {
        self.phase == "Succeeded"
    }

    pub fn has_failed(&self) -> bool {
        self.phase == "Failed" || self.phase == "Error"
    }

    pub fn is_between_tries(&self) -> bool {
        self.phase == "Running" && self.finished_at.0.is_some()
    }

    /// Whether a retry is under way, and its result still holds the failure of the try before.
    pub fn retries_a_failure(&self) -> bool {
        self.phase == "Running"
            && self.retry_count > 0
            && self.sync_result.resources.iter().any(ResourceResult::has_failed)
    }

    /// Whether it has failed, and only waits for its SyncFail hooks before it says so.
    pub fn runs_failure_hooks(&self) -> bool {
        let results = || self.sync_result.resources.iter();
        self.phase == "Running"
            && results().any(|result| result.hook_type == "SyncFail")
            && results().any(|result| result.has_failed() && result.hook_type != "SyncFail")
    }

    /// Whether a failure now would be followed by another try.
    pub fn will_retry(&self) -> bool {
        let limit = self.operation.retry.limit;
        self.is_between_tries() || self.phase == "Running" && (limit < 0 || i64::from(self.retry_count) < limit)
    }

    pub fn is_self_heal(&self) -> bool {
        self.operation.initiated_by.automated && !self.operation.sync.resources.is_empty()
    }

    pub fn revisions(&self) -> &[String] {
        let result = self.sync_result.at.revisions();
        if result.iter().all(String::is_empty) { self.operation.sync.at.revisions() } else { result }
    }

    /// When the next try starts. The time in the controller's message is one step too early, so this follows `NextRetryAt` in
    /// <https://github.com/argoproj/argo-cd/blob/v3.4.0/pkg/apis/application/v1alpha1/types.go>.
    pub fn next_try(&self) -> Stamp {
        let backoff = &self.operation.retry.backoff;
        let seconds = |text: &str, default| parse_duration(text).map_or(default, |duration| duration.as_secs());
        let factor = u64::from(backoff.factor.unwrap_or(2)).saturating_pow(self.retry_count);
        let pause = seconds(&backoff.duration, 5).saturating_mul(factor).min(seconds(&backoff.max_duration, 180));
        self.finished_at.plus(pause.try_into().unwrap_or(i64::MAX))
    }
}

impl ResourceResult {
    pub fn is_hook(&self) -> bool {
        !self.hook_type.is_empty()
    }

    pub fn has_failed(&self) -> bool {
        self.status == "SyncFailed" || self.hook_phase == "Failed" || self.hook_phase == "Error"
    }
}
