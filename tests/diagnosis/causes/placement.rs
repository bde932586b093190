//! Full node groups and NodePools, and the state of nodes.

use rollout_why::testing::Kind;
use serde_json::{Value, json};

use super::{adding, case, finds, lacking, needs};
use crate::case::Case;

fn node_pool() -> Kind {
    Kind::new("karpenter.sh", "NodePool")
}

fn beside_full_pool(selector: Value) -> Case {
    case("nodes/nodepool-full-for-others").set("Pod", "/spec/nodeSelector", selector)
}

#[test]
fn full_node_pool_is_blamed_only_by_a_pod_that_it_allows() {
    for selector in [
        json!({}),
        json!({"pool": "full", "kubernetes.io/arch": "amd64"}),
        json!({"karpenter.sh/nodepool": "p-full", "topology.kubernetes.io/zone": "a"}),
    ] {
        finds(beside_full_pool(selector).cluster(), &["NodePool/p-full is at its limit"]);
    }
    for selector in [json!({"pool": "big"}), json!({"kubernetes.io/arch": "arm64"}), json!({"team": "data"})] {
        finds(beside_full_pool(selector).cluster(), &["!is at its limit"]);
    }
    finds(beside_full_pool(json!({})).set("Pod", "/spec/tolerations", json!([])).cluster(), &["!is at its limit"]);
}

#[test]
fn node_affinity_is_held_against_a_node_pool() {
    let requiring = |operator: &str| {
        let terms = json!([{"matchExpressions": [{"key": "pool", "operator": operator, "values": ["full"]}]}]);
        let field = "/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms";
        beside_full_pool(json!({})).set("Pod", field, terms).cluster()
    };
    finds(requiring("In"), &["NodePool/p-full is at its limit"]);
    finds(requiring("NotIn"), &["!NodePool/p-full"]);
}

#[test]
fn full_node_pool_that_cannot_be_read_is_only_one_possibility() {
    let cluster = case("nodes/nodepool-full-for-others").cluster().forbid(node_pool());
    finds(cluster, &["If the pods are meant for", "Correct the node selector", "!is at its limit"]);
    finds(case("nodes/nodepool-at-limit").cluster().forbid(node_pool()), &["their NodePool is at its limit"]);
}

#[test]
fn node_pool_is_followed_to_its_class_with_or_without_an_event() {
    let missing = case("nodes/nodeclass-missing");
    needs(&missing, node_pool(), "NodeClass not found");
    let conditions = json!([{"type": "Ready", "status": "False", "message": "SubnetsReady=False"},
        {"type": "SubnetsReady", "status": "False", "message": "SubnetSelector did not match any Subnets"}]);
    let class = json!({"apiVersion": "karpenter.kwok.sh/v1alpha1", "kind": "KWOKNodeClass",
        "metadata": {"name": "gpu"}, "status": {"conditions": conditions}});
    finds(adding(missing.clone(), [class]).cluster(), &["did not match any Subnets"]);
    let silent = lacking(missing, "Event").set_ago("Pod", "/metadata/creationTimestamp", 90);
    finds(silent.cluster(), &["NodePool/p-nc"]);
    finds(silent.set("Pod", "/spec/nodeSelector", json!({"pool": "big"})).cluster(), &["!NodePool/p-nc"]);
}

#[test]
fn full_node_group_is_not_blamed_by_a_pod_that_is_larger_than_its_nodes() {
    let at_max = case("nodes/autoscaler-at-max");
    finds(at_max.cluster(), &["their node group is at its maximum size: Insufficient cpu (1500m requested)"]);
    let huge = at_max.edit("Pod", |pod| pod["spec"]["containers"][0]["resources"]["requests"]["cpu"] = "900".into());
    finds(huge.cluster(), &["ask for less", "!their node group"]);
}

/// The first node has only the taint of a condition, and the others keep a taint that the pod does not tolerate.
fn with_failing_node(taint: &str, condition: Value) -> Case {
    let case = case("nodes/taint-not-tolerated");
    let mut node = case.first("Node");
    node["metadata"]["name"] = "failing".into();
    node["spec"]["taints"] = json!([{"key": taint, "effect": "NoSchedule"}]);
    node["status"]["conditions"] = json!([condition]);
    adding(case, [node])
}

#[test]
fn taint_of_a_nodes_state_leads_to_its_condition() {
    let unready = json!({"type": "Ready", "status": "False", "message": "cni plugin not initialized"});
    let case = with_failing_node("node.kubernetes.io/not-ready", unready);
    finds(case.cluster(), &["Node/failing is not ready", "!Add a toleration"]);
    needs(&case, Kind::NODE, "cni plugin not initialized");
    let full = json!({"type": "DiskPressure", "status": "True", "message": "kubelet has disk pressure"});
    finds(with_failing_node("node.kubernetes.io/disk-pressure", full).cluster(), &["Node/failing has DiskPressure"]);
}

#[test]
fn affinity_comes_first_if_it_leaves_a_node_only_for_lack_of_the_label() {
    let first_step = |case: Case| json!(case.report().targets[0].findings[0].next[0]).to_string();
    let by_absence = case("nodes/affinity-leaves-cordoned-node");
    assert!(first_step(by_absence.clone()).contains("affinity"));
    let labelled = by_absence.edit("Node", |node| {
        if node["metadata"]["name"] == "head" {
            node["metadata"]["labels"]["duty"] = "serve".into();
        }
    });
    assert!(first_step(labelled).contains("Uncordon"));
}

#[test]
fn pod_whose_resource_claim_exists_is_left_to_its_scheduler() {
    let missing = lacking(super::fixture("device-claim-missing", "Deployment"), "Event");
    finds(missing.cluster(), &["ResourceClaimTemplate/one-gpu"]);
    let template = json!({"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaimTemplate",
        "metadata": {"name": "one-gpu", "namespace": "device-claim-missing"}});
    finds(adding(missing, [template]).cluster(), &["No scheduler named default-scheduler has taken"]);
}
