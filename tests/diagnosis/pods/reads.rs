//! A live run asks for the objects that the rules for pods need, and only when a symptom calls for them.

use rollout_why::testing::Kind;
use serde_json::json;

use crate::case::case;
use crate::recorded::outline;

fn node_claim() -> Kind {
    Kind::new("karpenter.sh", "NodeClaim")
}

/// Checks that a read of the kind adds `evidence`, and that forbidding it loses that evidence and no more.
#[track_caller]
fn adds_evidence(name: &str, kind: Kind, evidence: &str, finding: &str) {
    let (cluster, expected) = (case(name).cluster(), ["retrying", &format!("retrying {finding}")]);
    assert!(cluster.diagnose().check(&expected).says(evidence));
    let forbidden = cluster.forbid(kind).diagnose();
    assert!(forbidden.check(&expected).says("forbidden") && !forbidden.says(evidence));
}

#[test]
fn nodes_are_listed_for_a_selector_or_a_taint() {
    adds_evidence("nodes/selector-fits-no-node", Kind::NODE, "disktype: ssd", "unschedulable Deployment/lobby");
    let taint = "dedicated=platform:NoSchedule";
    adds_evidence("nodes/taint-not-tolerated", Kind::NODE, taint, "unschedulable Deployment/operator");
}

#[test]
fn volume_is_read_for_its_zone() {
    adds_evidence("nodes/volume-in-other-zone", Kind::VOLUME, "zone=eu-west-1c", "unschedulable StatefulSet/broker");
}

#[test]
fn node_is_read_for_its_architecture() {
    let label = "kubernetes.io/arch: amd64";
    adds_evidence("restarts/wrong-arch-containerd", Kind::NODE, label, "image-not-found Deployment/flags");
}

#[test]
fn events_are_read_for_the_autoscalers_answer() {
    let answer = "max node group size reached";
    adds_evidence("nodes/autoscaler-at-max", Kind::EVENT, answer, "unschedulable Deployment/checkout");
}

#[test]
fn nominated_node_claim_is_read_and_is_believed_to_be_coming_if_that_is_forbidden() {
    let failed = json!([{"type": "Launched", "status": "False", "reason": "LaunchFailed", "message": "no quota"}]);
    let cluster = case("nodes/karpenter-node-coming").set("NodeClaim", "/status/conditions", failed).cluster();
    assert!(cluster.diagnose().check(&["retrying", "retrying unschedulable Deployment/invoicer"]).says("no quota"));
    let forbidden = cluster.forbid(node_claim()).diagnose();
    assert!(forbidden.check(&["progressing", "progressing unschedulable Deployment/invoicer"]).says("forbidden"));
}

#[test]
fn autoscaler_behind_a_scaled_object_is_read() {
    const REASON: &str = "FailedGetExternalMetric";
    let cluster = case("restarts/keda-hpa-no-metrics").cluster();
    assert!(cluster.diagnose().check(&["retrying", "retrying resource-failing ScaledObject/worker"]).says(REASON));
    let forbidden = cluster.forbid(Kind::AUTOSCALER).diagnose();
    assert!(forbidden.says("forbidden") && !forbidden.says(REASON));
}

#[test]
fn nothing_outside_the_namespace_is_read_without_a_symptom_that_calls_for_it() {
    for (name, verdict) in [
        ("meshes/gateway-injected", "healthy"),
        ("restarts/old-oom", "healthy"),
        ("nodes/scale-up-under-way", "progressing"),
        ("nodes/no-group-fits", "retrying"),
        ("meshes/proxy-down-app-crashes", "retrying"),
    ] {
        let run = case(name).cluster().diagnose();
        assert_eq!(outline(&run.report)[0], verdict, "{name}");
        for kind in [Kind::NODE, node_claim(), Kind::VOLUME, Kind::AUTOSCALER] {
            assert!(!run.asked_for(&kind), "{name} asks for {kind}");
        }
    }
}
