//! The workload behind a webhook or an APIService that does not answer, and what holds a deletion.

use rollout_why::testing::Kind;
use serde_json::{Value, json};

use super::{adding, aimed_at, finds, fixture, lacking, needs};
use crate::case::{Case, case};

const SERVER: &str = "webhook-server-crashes-server";

fn webhook() -> Case {
    let named = json!({"named": {"prefix": "deploy", "name": "api"}});
    let question = json!({"targets": [named], "namespace": "webhook-server-crashes"});
    Case { question, ..fixture("webhook-server-crashes", "Deployment") }
}

/// An APIService that is served by the webhook's crashing Deployment, with the objects of that.
fn api(name: &str, status: &str) -> Vec<Value> {
    let api = json!({"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": name},
        "spec": {"service": {"namespace": SERVER, "name": "hook"}},
        "status": {"conditions": [{"type": "Available", "status": status, "reason": "MissingEndpoints",
            "lastTransitionTime": webhook().ago(600)}]}});
    webhook().objects.into_iter().filter(|object| object["metadata"]["namespace"] == SERVER).chain([api]).collect()
}

#[test]
fn webhook_leads_to_the_state_of_its_workload() {
    needs(&webhook(), Kind::SERVICE, "Deployment/policy-engine in webhook-server-crashes-server has no ready pod");
    let without_pods = lacking(webhook(), "Pod");
    finds(without_pods.cluster(), &["policy-engine in webhook-server-crashes-server has no pod"]);
    let scaled = without_pods.edit("Deployment", |deployment| {
        deployment["spec"]["replicas"] = u32::from(deployment["metadata"]["namespace"] != SERVER).into();
    });
    finds(scaled.cluster(), &["is scaled to 0"]);
    finds(lacking(webhook(), "Service").cluster(), &["Service/hook in webhook-server-crashes-server does not exist"]);
}

#[test]
fn webhook_with_a_ready_pod_blames_no_workload() {
    let ready = webhook().set("Pod", "/status/conditions", json!([{"type": "Ready", "status": "True"}]));
    finds(ready.cluster(), &["check its certificate", "!Deployment/policy-engine"]);
}

/// A saved failure of a deployer, with another message in the place of the one that has `marker`.
fn reworded(case: Case, marker: &str, message: &str) -> Case {
    let mut objects = json!(case.objects);
    crate::recorded::edit_fields(&mut objects, &["message"], &|text| {
        if text.contains(marker) { message } else { text }.into()
    });
    Case { objects: serde_json::from_value(objects).unwrap(), ..case }
}

#[test]
fn deployers_are_led_to_the_workload_too() {
    let call = format!("failed calling webhook \"rules.example.com\": Post \"https://hook.{SERVER}.svc:443/\": EOF");
    let discovery =
        "unable to retrieve the complete list of server APIs: metrics.k8s.io/v1beta1: stale GroupVersion discovery";
    for (saved, marker) in [
        (fixture("sync-admission-denied", "Application"), "denied"),
        (aimed_at("Kustomization", case("flux/failure-may-pass")), "failed calling webhook"),
        (aimed_at("HelmRelease", case("flux/helm-retries-left")), "failed calling webhook"),
    ] {
        let saved = adding(saved, api("v1beta1.metrics.k8s.io", "False"));
        finds(reworded(saved.clone(), marker, &call).cluster(), &["Deployment/policy-engine"]);
        let texts = ["APIService/v1beta1.metrics.k8s.io is not available, since Deployment/policy-engine"];
        finds(reworded(saved, marker, discovery).cluster(), &texts);
    }
}

#[test]
fn api_service_leads_to_its_workload_only_while_it_is_down() {
    let with = |status| aimed_at("APIService", Case { objects: api("v1.example.com", status), ..webhook() }).cluster();
    finds(with("False"), &["Deployment/policy-engine", "!delete apiservice"]);
    assert!(!with("True").diagnose().check(&["healthy"]).asked_for(&Kind::SERVICE));
}

#[test]
fn autoscaler_without_metrics_leads_to_the_metrics_server() {
    let autoscaler = || lacking(fixture("autoscaler-without-metrics", "HorizontalPodAutoscaler"), "APIService");
    finds(autoscaler().cluster(), &["APIService/v1beta1.metrics.k8s.io does not exist"]);
    finds(adding(autoscaler(), api("v1beta1.metrics.k8s.io", "False")).cluster(), &["Deployment/policy-engine"]);
    finds(adding(autoscaler(), api("v1beta1.metrics.k8s.io", "True")).cluster(), &["!APIService/"]);
}

#[test]
fn namespace_leads_to_the_api_that_holds_it_while_that_is_down() {
    let held = aimed_at("Namespace", case("admission/namespace-held-by-apiservice"));
    needs(&held, Kind::new("apiregistration.k8s.io", "APIService"), "delete apiservice");
    let back = held.set("APIService", "/status/conditions", json!([{"type": "Available", "status": "True"}]));
    finds(back.cluster(), &["deletion-stuck", "!delete apiservice"]);
}

#[test]
fn namespace_leads_to_the_object_whose_finalizer_waits_for_a_controller() {
    let held = fixture("namespace-held-by-finalizer", "Namespace");
    needs(&held, Kind::CONFIG_MAP, "ConfigMap/old");
    let waiting = held.set("ConfigMap", "/metadata/finalizers", json!(["foregroundDeletion"]));
    finds(waiting.cluster(), &["!ConfigMap/old", "!patch"]);
}
