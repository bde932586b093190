//! Refusals by the API server, and what is left of them without events.

use super::{Judged, case};
use crate::recorded::load;

fn refused(message: &str) -> Judged {
    case("admission/webhook-image-unsigned").reworded("denied the request", message).judged()
}

#[test]
fn webhook_whose_own_call_failed_has_judged_nothing() {
    let denial = |answer| refused(&format!("admission webhook \"policy.sigstore.dev\" denied the request: {answer}"));
    denial("validation failed: GET https://r.example.com/v2/: unexpected status code 503 Service Unavailable")
        .is("retrying webhook-unavailable");
    denial("[signed] failed to send external data request: context deadline exceeded")
        .is("retrying webhook-unavailable");
    denial("validation failed: no matching signatures for timeout-service:503").is("blocked admission-denied");
}

#[test]
fn image_policy_blocks_only_if_its_backend_has_answered() {
    let forbidden = |reason| refused(&format!("pods \"api-1\" is forbidden: {reason}"));
    forbidden("one or more images rejected by webhook backend").is("blocked admission-denied");
    forbidden("Post \"https://scanner.example.com/review\": dial tcp: i/o timeout").is("retrying create-failed");
}

#[test]
fn openshift_denial_points_to_constraints_and_pod_security_to_the_namespace() {
    let forbidden = |reason| refused(&format!("pods \"api-\" is forbidden: {reason}")).is("blocked admission-denied");
    forbidden("unable to validate against any security context constraint: [provider \"anyuid\": Forbidden]")
        .says("securitycontextconstraints")
        .never_says("--show-labels");
    forbidden("violates PodSecurity \"restricted:latest\": privileged").says("--show-labels").never_says("SCC");
}

#[test]
fn denial_that_may_have_been_lifted_does_not_block_while_events_are_forbidden() {
    let unproven = ["retrying", "retrying admission-denied Deployment/api"];
    load("denial-lifted-quota-full").forbid("Event").check(&unproven);
    load("denial-lifted-quota-full").forbid("Event").forbid("ReplicaSet.apps").check(&unproven);
    load("denial-lifted-quota-full").fail("Event", "other").check(&unproven);
    load("denial-without-events").check(&["blocked", "blocked admission-denied Deployment/api"]);
}

#[test]
fn forbidden_events_are_not_taken_for_silence() {
    Judged(load("hostpath-missing").forbid("Event").report())
        .is("retrying sandbox-failed")
        .says("could not be read")
        .never_says("nothing says why");
    Judged(load("unschedulable-cpu").forbid("Event").report()).says("an autoscaler may be adding a node");
    Judged(load("unschedulable-cpu").report()).never_says("an autoscaler may be adding a node");
}
