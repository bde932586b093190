//! What the controllers of Ingresses and load balancers say, in events and in a pod's readiness gate.

use super::markers::first_match;
use crate::model::{Condition, Event};

/// Why a load balancer does not accept a pod, from the reason of the pod's readiness gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetHealth {
    Unreachable,
    NotInUse,
    FailsCheck,
    BalancerFault,
}

impl TargetHealth {
    /// `None` for a message that is not recognised.
    pub fn classify(message: &str) -> Option<Self> {
        const ROWS: &[(&[&str], TargetHealth)] = &[
            (&["Target.Timeout"], TargetHealth::Unreachable),
            (&["Target.NotInUse"], TargetHealth::NotInUse),
            (
                &["ResponseCodeMismatch", "FailedHealthChecks", "LoadBalancerNegNotReady", "Unhealthy"],
                TargetHealth::FailsCheck,
            ),
            (&["Elb."], TargetHealth::BalancerFault),
        ];
        first_match(message, ROWS)
    }
}

/// A warning tells of a failure if its reason or its message holds one of these.
const FAILURES: [&str; 12] = [
    "fail",
    "error",
    "invalid",
    "reject",
    "refus",
    "denied",
    "unable",
    "cannot",
    "could not",
    "not found",
    "notfound",
    "not exist",
];

/// Parts of the reasons of warnings that do not keep a change from being applied, or that come from other controllers.
const HARMLESS: [&str; 8] =
    ["Endpoint", "Deprecat", "WithWarning", "GarbageCollection", "UpdateStatus", "BadConfig", "Topology", "ClusterIP"];

/// Parts of the reasons with which controllers say that they have applied an object.
/// <https://github.com/kubernetes-sigs/aws-load-balancer-controller/blob/v2.13.0/pkg/k8s/events.go>
/// <https://github.com/kubernetes/cloud-provider/blob/v0.34.0/controllers/service/controller.go>
const SUCCESSES: [&str; 8] =
    ["Success", "Succeeded", "Ensured", "UpdatedLoadBalancer", "AddedOrUpdated", "Synced", "Reconciled", "IPAllocated"];

/// The controllers that warn with these reasons also say when they succeed, so their warning holds until they do.
const UNTIL_SUCCESS: [&str; 5] =
    ["FailedBuildModel", "FailedDeployModel", "SyncLoadBalancerFailed", "Rejected", "AddedOrUpdatedWithError"];

/// Whether a condition of a Service tells of a failure, as `LoadBalancerPortsError` and `cilium.io/IPAMRequestSatisfied` can.
/// <https://github.com/kubernetes/api/blob/v0.34.0/core/v1/types.go>
pub fn is_fault(condition: &Condition) -> bool {
    let name = &condition.r#type;
    name.ends_with("Error") && condition.is_true() || name.ends_with("Satisfied") && condition.is_false()
}

pub fn is_refusal(event: &Event) -> bool {
    let text = format!("{} {}", event.reason, event.message).to_lowercase();
    event.is_warning()
        && FAILURES.iter().any(|word| text.contains(word))
        && !HARMLESS.iter().any(|part| event.reason.contains(part))
        && !text.contains("the object has been modified")
}

pub fn is_success(event: &Event) -> bool {
    !event.is_warning() && SUCCESSES.iter().any(|part| event.reason.contains(part))
}

pub fn holds_until_success(refusal: &Event) -> bool {
    UNTIL_SUCCESS.contains(&refusal.reason.as_str())
}
