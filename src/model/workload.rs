//! One view for Deployments, ReplicaSets, StatefulSets, DaemonSets, Jobs and CronJobs, which share most fields.

use serde::Deserialize;
use serde_json::Value;

use super::template::PodTemplate;
use super::{Condition, Stamp};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Workload {
    pub spec: Spec,
    pub status: Status,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    replicas: Option<u32>,
    pub selector: Value,
    pub template: Value,
    pub min_ready_seconds: i32,
    pub paused: bool,
    pub progress_deadline_seconds: Option<i64>,
    pub update_strategy: UpdateStrategy,
    pub pod_management_policy: String,
    pub suspend: bool,
    pub backoff_limit: Option<u32>,
    pub active_deadline_seconds: Option<i64>,
    pub parallelism: Option<u32>,
    pub success_policy: Value,
    /// Names a controller that runs the Job in the place of Kubernetes' own, perhaps in another cluster.
    pub managed_by: String,
    pub schedule: String,
    pub time_zone: String,
    job_template: Value,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct UpdateStrategy {
    pub r#type: String,
    pub rolling_update: RollingUpdate,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct RollingUpdate {
    pub partition: u32,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    pub observed_generation: i64,
    pub conditions: Vec<Condition>,
    #[serde(alias = "currentNumberScheduled")]
    pub replicas: u32,
    #[serde(alias = "updatedNumberScheduled")]
    pub updated_replicas: u32,
    #[serde(alias = "numberReady", alias = "ready")]
    pub ready_replicas: u32,
    #[serde(alias = "numberAvailable")]
    pub available_replicas: u32,
    desired_number_scheduled: Option<u32>,
    pub current_revision: String,
    pub update_revision: String,
    /// A count in a Job, and a list in a CronJob.
    active: Value,
    pub failed: u32,
    /// The indexes of a Job that have used up `backoffLimitPerIndex`.
    pub failed_indexes: String,
    pub start_time: Stamp,
    pub last_schedule_time: Stamp,
    pub last_successful_time: Stamp,
}

impl Workload {
    /// For a CronJob, this is the template of its Jobs' pods.
    pub fn template(&self) -> PodTemplate<'_> {
        PodTemplate(self.spec.job_template.pointer("/spec/template").unwrap_or(&self.spec.template))
    }

    /// How many pods it should have.
    pub fn wanted(&self) -> u32 {
        self.status.desired_number_scheduled.or(self.spec.replicas).or(self.spec.parallelism).unwrap_or(1)
    }

    pub fn condition(&self, r#type: &str) -> Option<&Condition> {
        Condition::find(&self.status.conditions, r#type)
    }

    pub fn true_condition(&self, r#type: &str) -> Option<&Condition> {
        self.condition(r#type).filter(|condition| condition.is_true())
    }

    /// Whether a Job has pods, or a CronJob has Jobs, that are running.
    pub fn has_active(&self) -> bool {
        self.status.active.as_u64().is_some_and(|count| count > 0) || self.status.active.get(0).is_some()
    }

    /// A Job's final failure. `FailureTarget` says so before its pods have ended.
    pub fn job_failure(&self) -> Option<&Condition> {
        self.true_condition("Failed").or(self.true_condition("FailureTarget"))
    }

    /// Whether a Job has succeeded. `SuccessCriteriaMet` says so before its remaining pods have been ended.
    pub fn has_succeeded(&self) -> bool {
        self.true_condition("Complete").or(self.true_condition("SuccessCriteriaMet")).is_some()
    }

    /// The ReplicaSet that a Deployment's Progressing condition is about.
    pub fn named_replica_set(&self) -> Option<&str> {
        self.condition("Progressing")
            .filter(|condition| !condition.message.starts_with("Deployment "))?
            .message
            .split('"')
            .nth(1)
    }

    pub fn updates_on_delete(&self) -> bool {
        self.spec.update_strategy.r#type == "OnDelete"
    }
}
