//! Classes that do not exist, and why a Service or an Ingress has no address.

use serde_json::{Value, json};

use super::{adding, finds, fixture};
use crate::case::Case;

fn class(version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}})
}

#[test]
fn missing_class_is_shown_beside_those_that_exist() {
    for (name, version, kind) in [
        ("storage-class-missing", "storage.k8s.io/v1", "StorageClass"),
        ("priority-class-missing", "scheduling.k8s.io/v1", "PriorityClass"),
    ] {
        let mut case = fixture(name, "Deployment");
        case.objects.retain(|object| object["kind"] != kind);
        finds(adding(case, [class(version, kind, "standard")]).cluster(), &["The cluster has standard."]);
    }
}

#[test]
fn ingress_without_an_address_is_held_against_the_classes() {
    let with_class = |name| {
        let mut case = fixture("ingress-without-controller", "Ingress");
        case.objects.retain(|object| object["kind"] != "IngressClass");
        adding(case, [class("networking.k8s.io/v1", "IngressClass", name)]).set(
            "Ingress",
            "/spec/defaultBackend",
            Value::Null,
        )
    };
    finds(with_class("nginx").cluster(), &["IngressClass/nginx-internal does not exist", "The cluster has nginx."]);
    finds(with_class("nginx-internal").cluster(), &["address-pending", "!does not exist"]);
    finds(
        with_class("nginx").set("Ingress", "/spec/ingressClassName", Value::Null).cluster(),
        &["names no IngressClass"],
    );
}

fn balancer_with(r#type: &str, status: &str) -> Case {
    let conditions = json!([{"type": r#type, "status": status, "message": "in its own words"}]);
    fixture("load-balancer-pending", "Service").set("Service", "/status/conditions", conditions)
}

#[test]
fn condition_of_a_service_says_why_it_has_no_address() {
    finds(balancer_with("cilium.io/IPAMRequestSatisfied", "False").cluster(), &["address-pending", "in its own words"]);
    finds(balancer_with("cilium.io/IPAMRequestSatisfied", "True").cluster(), &["!in its own words"]);
}

#[test]
fn condition_of_a_service_with_an_address_counts_only_if_it_is_an_error() {
    let with_address = |status| {
        let address = json!([{"ip": "203.0.113.5"}]);
        balancer_with("LoadBalancerPortsError", status)
            .set("Service", "/status/loadBalancer/ingress", address)
            .cluster()
    };
    finds(with_address("True"), &["ingress-failing", "in its own words"]);
    with_address("False").diagnose().check(&["healthy"]);
}
