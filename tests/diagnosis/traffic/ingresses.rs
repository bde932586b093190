//! An Ingress or a load balancer that its controller cannot apply, and the walk down from one.

use rollout_why::testing::Kind;
use serde_json::{Value, json};

use super::{Case, case};
use crate::recorded::outline;

const BLOG: [&str; 2] = ["retrying", "retrying ingress-failing Ingress/blog"];

/// A healthy Application, with events given as their type, reason, message and age in seconds.
fn with_events(kind: &str, events: &[(&str, &str, &str, i64)]) -> Case {
    events.iter().enumerate().fold(case("target-port-found"), |case, (number, (r#type, reason, message, age))| {
        let event = json!({
            "apiVersion": "v1", "kind": "Event", "metadata": {"name": format!("blog.{number}")},
            "involvedObject": {"kind": kind, "name": "blog"}, "type": r#type, "reason": reason, "message": message,
            "firstTimestamp": case.ago(*age), "lastTimestamp": case.ago(*age),
        });
        case.with(event)
    })
}

fn backend(ingress: &mut Value) -> &mut Value {
    &mut ingress["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"]
}

#[test]
fn missing_backend_needs_no_event() {
    let text = case("ingress-backend-missing")
        .without("Event")
        .check_both(&["retrying", "retrying ingress-failing Ingress/edge"]);
    assert!(text.contains("Service/rules-engine, which does not exist"), "{text}");
}

#[test]
fn backend_of_another_application_is_not_missing() {
    let shared = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "rules-engine"}, "spec": {"ports": [{"port": 80}]}});
    case("ingress-backend-missing").without("Event").with(shared).check_both(&["healthy"]);
}

#[test]
fn backend_that_cannot_be_read_is_not_missing() {
    let report = case("ingress-backend-missing").without("Event").cluster().forbid(Kind::SERVICE).diagnose().report;
    assert!(report.targets[0].findings.is_empty() && !report.targets[0].unread.is_empty(), "{report:#?}");
}

#[test]
fn placeholder_backend_of_a_redirect_is_not_missing() {
    let redirect = json!({"nginx.ingress.kubernetes.io/permanent-redirect": "https://example.com"});
    let case = case("target-port-found").edit("Ingress", |it| backend(it)["name"] = "none".into());
    case.check_both(&BLOG);
    case.edit("Ingress", |it| it["metadata"]["annotations"] = redirect.clone()).check_both(&["healthy"]);
}

#[test]
fn backend_port_must_be_one_of_the_service() {
    let text =
        case("target-port-found").edit("Ingress", |it| backend(it)["port"] = json!({"number": 8080})).check_both(&BLOG);
    assert!(text.contains("port 8080 of Service/blog"), "{text}");
}

#[test]
fn refusals_of_other_controllers_are_found() {
    for (reason, message, age) in [
        ("Rejected", "blog was rejected: with error: annotations.nginx.org/hsts: Invalid value", 3000),
        ("SecretNotFound", "Unable to find the secret associated to secretId: [blog/tls]", 100),
        ("KongConfigurationApplyFailed", "invalid methods: cannot set 'methods' when 'protocols' is 'grpc'", 100),
    ] {
        assert!(with_events("Ingress", &[("Warning", reason, message, age)]).check_both(&BLOG).contains(reason));
    }
}

#[test]
fn warning_that_is_over_or_harmless_is_silent() {
    let refusal = ("Warning", "Sync", "Error syncing to GCP: googleapi: Error 400: Invalid value", 300);
    with_events("Ingress", &[refusal]).check_both(&BLOG);
    for events in [
        &[refusal, ("Normal", "Sync", "Scheduled for sync", 200)][..],
        &[("Warning", "Sync", refusal.2, 3000)],
        &[("Warning", "Sync", "Error syncing to GCP: dial tcp: i/o timeout", 300)],
        &[("Warning", "Rejected", "invalid host", 300), ("Normal", "AddedOrUpdated", "Configuration was updated", 200)],
        &[("Warning", "AddedOrUpdatedWithWarning", "TLS secret is invalid", 100)],
    ] {
        with_events("Ingress", events).check_both(&["healthy"]);
    }
}

#[test]
fn refusal_of_an_earlier_spec_does_not_count() {
    let written = |seconds| {
        let case = with_events(
            "Ingress",
            &[("Warning", "FailedDeployModel", "Failed deploy model due to ValidationError", 300)],
        );
        let managers = json!([{"time": case.ago(seconds)}]);
        case.edit("Ingress", |it| it["metadata"]["managedFields"] = managers.clone())
    };
    written(400).check_both(&BLOG);
    written(20).check_both(&["progressing"]);
    written(200).check_both(&["healthy"]);
}

#[test]
fn load_balancer_that_keeps_its_address_can_be_refused_too() {
    let balanced = |reason: &str| {
        let case =
            with_events("Service", &[("Warning", reason, "Error syncing load balancer: certificate not found", 90)]);
        let managers = json!([{"time": case.ago(100)}]);
        case.without("Ingress").edit("Service", |it| {
            (it["spec"]["type"], it["metadata"]["managedFields"]) = ("LoadBalancer".into(), managers.clone());
            it["status"] = json!({"loadBalancer": {"ingress": [{"ip": "203.0.113.9"}]}});
        })
    };
    balanced("SyncLoadBalancerFailed").check_both(&["retrying", "retrying ingress-failing Service/blog"]);
    balanced("FailedToUpdateEndpointSlices").check_both(&["healthy"]);
}

#[test]
fn forbidden_events_lose_only_the_refusal() {
    let report = case("ingress-backend-missing").cluster().forbid(Kind::EVENT).diagnose().report;
    assert_eq!(outline(&report), ["retrying", "retrying ingress-failing Ingress/edge"]);
}

#[test]
fn ingress_as_the_target_includes_its_services_and_workloads() {
    case("service-selects-nothing")
        .named("ingress", "runner")
        .check_both(&["retrying", "retrying no-endpoints Service/runner"]);
    let report = case("target-port-found").named("ingress", "blog").cluster().diagnose().report;
    let kinds: Vec<_> = report.targets[0].resources.iter().map(|it| it.kind.as_str()).collect();
    assert_eq!((outline(&report), kinds), (vec!["healthy".to_owned()], vec!["Ingress", "Service", "Deployment"]));
}

#[test]
fn change_is_not_green_before_the_controller_has_answered() {
    let succeeded = |age, written| {
        let case = with_events("Ingress", &[("Normal", "SuccessfullyReconciled", "Successfully reconciled", age)]);
        let managers = json!([{"time": case.ago(written)}]);
        case.edit("Ingress", |it| it["metadata"]["managedFields"] = managers.clone())
    };
    succeeded(600, 5).check_both(&["progressing"]);
    succeeded(3, 5).check_both(&["healthy"]);
    succeeded(600, 100).check_both(&["healthy"]);
}
