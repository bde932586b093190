//! The custom resources that a sweep judges.

use rollout_why::testing::{Kind, Query};
use serde_json::{Value, json};

use super::{ago, now};
use crate::case::Case;
use crate::recorded::outline;
use crate::samples::{self, check_each};
use crate::simulated_cluster::SimulatedCluster;

fn resource(kind: &str, namespace: &str, phase: &str) -> Value {
    let metadata = json!({"name": "a", "namespace": namespace, "uid": format!("{kind}-{namespace}"), "creationTimestamp": ago(86_400)});
    json!({"apiVersion": "example.com/v1", "kind": kind, "metadata": metadata, "status": {"phase": phase}})
}

fn owned(mut object: Value, owner: &Value) -> Value {
    let reference =
        json!({"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": "a", "uid": owner["metadata"]["uid"]});
    object["metadata"]["ownerReferences"] = json!([reference]);
    object
}

/// `target` is `namespace`, which is `shop`, or `cluster`.
fn sweep(target: &str, objects: Vec<Value>) -> SimulatedCluster {
    let namespace = (target == "namespace").then_some("shop");
    Case { objects, time: now(), question: json!({"targets": [target], "namespace": namespace}) }.cluster()
}

#[test]
fn each_failure_of_a_named_custom_resource_is_found_by_a_sweep() {
    let is_of_operator = |name: &str| name.starts_with("cases/operators/") || name.starts_with("cases/rollouts/");
    check_each(samples::cases().iter().filter(|sample| is_of_operator(&sample.name)), |sample| {
        let findings = sample.report().targets.iter().flat_map(|target| &target.findings);
        let Some(named) = findings.into_iter().find(|finding| finding.verdict.is_failure()) else { return Vec::new() };
        let misses = |target: &&str| {
            let mut snapshot = sample.snapshot();
            let namespace = (*target == "namespace").then_some(&named.resource.namespace);
            snapshot.question = serde_json::from_value(json!({"targets": [target], "namespace": namespace})).unwrap();
            let report = SimulatedCluster::of(snapshot).diagnose().report;
            !report.targets[0].findings.iter().any(|finding| finding.code == named.code)
        };
        let targets =
            ["cluster", "namespace"].into_iter().take(if named.resource.namespace.is_empty() { 1 } else { 2 });
        targets.filter(misses).map(|target| format!("the sweep of its {target} misses it")).collect()
    });
}

#[test]
fn cluster_scoped_resource_is_judged_only_in_the_sweep_of_the_cluster() {
    let objects = || vec![resource("Store", "", "Failed"), resource("Queue", "shop", "Ready")];
    sweep("cluster", objects()).diagnose().check(&["retrying", "retrying resource-failing Store/a"]);
    sweep("namespace", objects()).diagnose().check(&["healthy"]);
}

#[test]
fn reports_are_not_read() {
    let run = sweep("namespace", vec![resource("ScanReport", "shop", "Failed"), resource("Queue", "shop", "Ready")])
        .diagnose();
    assert!(!run.check(&["healthy"]).asked_for(&Kind::new("example.com", "ScanReport")));
}

#[test]
fn copies_of_a_failure_are_one_finding_and_other_failures_are_not() {
    let copies = |last| {
        [("shop", "Failed"), ("bank", "Failed"), ("mill", last)].map(|(at, phase)| resource("Bundle", at, phase))
    };
    assert_eq!(outline(&sweep("cluster", copies("Failed").into()).diagnose().report).len(), 2);
    assert_eq!(outline(&sweep("cluster", copies("Expired").into()).diagnose().report).len(), 3);
}

#[test]
fn failed_run_is_left_to_its_owner_and_a_failed_part_is_not() {
    let under = |kind, phase| {
        let owner = resource("Database", "shop", phase);
        sweep("namespace", vec![owned(resource(kind, "shop", "Failed"), &owner), owner]).diagnose()
    };
    under("Backup", "Ready").check(&["healthy"]);
    under("Shard", "Ready").check(&["retrying", "retrying resource-failing Shard/a"]);
    under("Shard", "Failed").check(&["retrying", "retrying resource-failing Shard/a"]);
}

#[test]
fn run_that_nothing_owns_counts_for_an_hour_after_its_end() {
    let ended = |age| {
        let mut run = resource("Backup", "shop", "Failed");
        run["status"]["completionTimestamp"] = ago(age);
        sweep("namespace", vec![run, resource("Queue", "shop", "Ready")]).diagnose()
    };
    ended(600).check(&["retrying", "retrying resource-failing Backup/a"]);
    ended(7200).check(&["healthy"]);
}

#[test]
fn kind_that_is_forbidden_is_named_and_one_that_is_unavailable_withholds_green() {
    let cluster = sweep("namespace", vec![resource("Store", "shop", "Failed"), resource("Queue", "shop", "Ready")]);
    let run = cluster.clone().forbid(Kind::new("example.com", "Store")).diagnose();
    assert!(run.check(&["healthy"]).says("custom resources of 1 kind (Store)"));
    let is_of_store = |query: &Query| query.scope().is_some_and(|scope| scope.kind.name == "Store");
    cluster.unavailable_for(is_of_store).diagnose().check(&["unknown"]);
}

#[test]
fn autoscaler_of_a_scaled_object_is_no_second_finding() {
    let mut scaled = resource("ScaledObject", "shop", "Failed");
    scaled["apiVersion"] = "keda.sh/v1alpha1".into();
    let mut autoscaler = resource("HorizontalPodAutoscaler", "shop", "");
    autoscaler["apiVersion"] = "autoscaling/v2".into();
    autoscaler["status"] =
        json!({"conditions": [super::condition("ScalingActive=False FailedGetExternalMetric", 300)]});
    let count =
        |autoscaler| sweep("namespace", vec![autoscaler, scaled.clone()]).diagnose().report.targets[0].findings.len();
    assert_eq!((count(owned(autoscaler.clone(), &scaled)), count(autoscaler)), (1, 2));
}
