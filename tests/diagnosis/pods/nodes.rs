//! Node autoscalers, taints, volumes that move between nodes, and readiness gates.

use serde_json::json;

use super::case;

#[test]
fn promised_node_is_progress_only_for_a_while() {
    for name in ["nodes/scale-up-under-way", "nodes/karpenter-node-coming"] {
        let patient = || case(name).set("Deployment", "/spec/progressDeadlineSeconds", 3600);
        patient().after(240).judged().is("progressing unschedulable");
        patient().after(900).judged().is("retrying unschedulable").says("has not helped");
    }
}

#[test]
fn failure_of_any_cloud_is_classified() {
    for (failure, advice) in [
        ("VcpuLimitExceeded: You have requested more vCPU capacity than your current vCPU limit", "quota raised"),
        ("OperationNotAllowed: exceeding approved standardDSv5Family Cores quota", "quota raised"),
        ("GCE out of resources. Pod is at risk of not being scheduled.", "more machine types"),
        ("Internal error.", "autoscaler's log"),
    ] {
        let twin = case("nodes/scale-up-over-quota").reworded("GCE quota exceeded", failure);
        twin.judged().is("retrying unschedulable").says(advice).never_says("Correct the node selector");
    }
}

#[test]
fn node_claim_that_failed_to_launch_is_no_progress() {
    let launched = json!([{"type": "Launched", "status": "False", "reason": "LaunchFailed",
        "message": "creating instance, InsufficientInstanceCapacity"}]);
    let twin = case("nodes/karpenter-node-coming").set("NodeClaim", "/status/conditions", launched);
    twin.judged().is("retrying unschedulable").says("NodeClaim/general-mf7bc").says("more machine types");
}

#[test]
fn node_claim_that_was_deleted_for_lack_of_capacity_is_known_by_its_event() {
    let gone = case("nodes/karpenter-node-coming").without(|object| object["kind"] == "NodeClaim");
    let event = json!({"apiVersion": "v1", "kind": "Event", "metadata": {"name": "e", "namespace": "default"},
        "involvedObject": {"kind": "NodeClaim", "name": "general-mf7bc"}, "type": "Warning",
        "reason": "InsufficientCapacityError", "message": "insufficient capacity", "lastTimestamp": gone.ago(5)});
    gone.clone().judged().is("progressing unschedulable");
    gone.with_object(event).judged().is("retrying unschedulable");
}

#[test]
fn taint_that_the_scheduler_does_not_name_is_taken_from_the_nodes() {
    let twin = case("nodes/taint-not-tolerated").replaced("taint {dedicated: platform}", "taint(s)");
    twin.judged().says("dedicated=platform:NoSchedule").says("Add a toleration");
}

#[test]
fn selector_is_not_blamed_if_the_nodes_that_it_selects_are_tainted() {
    let twin = case("nodes/selector-fits-no-node").edit("Node", |node| {
        if node["metadata"]["name"] == "worker-1" {
            node["metadata"]["labels"]["disktype"] = "sdd".into();
            node["spec"]["taints"] = json!([{"key": "storage", "effect": "NoSchedule"}]);
        }
    });
    twin.judged().says("storage:NoSchedule").says("Add a toleration").never_says("Correct the node selector");
}

#[test]
fn taint_of_a_lost_node_is_not_to_be_tolerated() {
    let twin = case("nodes/taint-not-tolerated").without(|object| object["kind"] == "Node");
    twin.replaced("{dedicated: platform}", "{node.kubernetes.io/unreachable: }")
        .judged()
        .says("Bring them back")
        .never_says("toleration in");
}

#[test]
fn multi_attach_error_ends_only_with_a_later_success_for_its_volume() {
    let recovered = || case("operators/multi-attach-recovered");
    recovered().judged().is("progressing");
    recovered().without(|it| it["reason"] == "SuccessfulAttachVolume").judged().is("retrying sandbox-failed");
    let long_ago = recovered().ago(3000);
    let earlier = recovered().edit("Event", |event| {
        if event["reason"] == "SuccessfulAttachVolume" {
            event["lastTimestamp"] = long_ago.clone();
        }
    });
    earlier.judged().is("retrying sandbox-failed");
}

#[test]
fn registration_with_a_load_balancer_is_progress_only_for_a_while() {
    case("traffic/target-registering").judged().is("progressing readiness-gate");
    case("traffic/target-registering").after(420).judged().is("retrying readiness-gate");
}

#[test]
fn gate_that_opened_by_timeout_is_silent_once_the_backend_is_healthy() {
    case("traffic/gate-opened-by-timeout").replaced("UNHEALTHY", "HEALTHY").judged().is("healthy");
}
