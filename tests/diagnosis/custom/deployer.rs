//! Argo CD's own health check of a resource: from the Application, or from the resource tree.

use rollout_why::testing::{Answer, Failure, FailureKind, Query, Snapshot};
use serde_json::{Value, json};

use crate::case::{Case, case};
use crate::simulated_cluster::{LiveRun, SimulatedCluster};

/// A Healthy Application with one Widget, whose phase reads like work under way.
fn kept() -> Case {
    case("argocd/health-check-outranks-phase")
}

/// As Argo CD 3 has it, without the health of each resource.
fn not_kept(health: &str) -> Case {
    let application = |application: &mut Value| {
        application["status"]["resources"][0]["health"].take();
        application["status"]["health"]["status"] = health.into();
    };
    kept().edit("Application", application)
}

fn is_of_tree(query: &Query) -> bool {
    matches!(query, Query::ResourceHealth { .. })
}

fn with_tree(case: &Case, line: &str) -> LiveRun {
    let mut snapshot: Snapshot = case.snapshot();
    let query = json!({"resourceHealth": {"cluster": {"argoCd": {"namespace": "argocd", "application": "shop"}}}});
    snapshot.insert(serde_json::from_value(query).unwrap(), Answer::Lines(vec![line.into()]));
    SimulatedCluster::of(snapshot).diagnose()
}

#[test]
fn healthy_is_believed_only_of_the_same_object_and_its_present_spec() {
    let healthy = not_kept("Healthy");
    with_tree(&healthy, "u-a Healthy ").check(&["healthy"]);
    with_tree(&healthy, "u-of-another-cluster Healthy ").check(&["progressing"]);
    healthy.cluster().diagnose().check(&["progressing"]);
    kept()
        .set("Widget", "/metadata/generation", 2)
        .set("Widget", "/status/observedGeneration", 1)
        .check(&["progressing"]);
}

#[test]
fn healthy_does_not_cover_a_failure_that_has_just_begun() {
    let failed = |age| {
        let condition =
            json!({"type": "Ready", "status": "False", "reason": "Failed", "lastTransitionTime": kept().ago(age)});
        kept().set("Widget", "/status/conditions", json!([condition]))
    };
    failed(2).check(&["retrying", "retrying resource-failing Widget/a"]);
    failed(300).check(&["healthy"]).says("health check calls Widget/a");
}

#[test]
fn tree_is_asked_for_only_in_doubt_and_its_failure_changes_nothing() {
    let well = not_kept("Healthy").set("Widget", "/status/phase", "Ready");
    assert!(!well.cluster().diagnose().check(&["healthy"]).queries().any(is_of_tree));
    let unreachable = Failure::new(FailureKind::Unreachable, "no route");
    let run = not_kept("Healthy").cluster().fail(is_of_tree, unreachable).diagnose();
    assert!(run.check(&["progressing"]).queries().any(is_of_tree) && !run.says("no route"));
    let mut direct = not_kept("Healthy");
    direct.question["via"] = "direct".into();
    assert!(!direct.cluster().diagnose().queries().any(is_of_tree));
}

#[test]
fn resource_that_makes_an_application_degraded_is_named() {
    let degraded = not_kept("Degraded").set("Widget", "/status/phase", "NoLeader");
    let expected = ["retrying", "retrying resource-failing Widget/a"];
    assert!(with_tree(&degraded, "u-a Degraded quorum is lost").check(&expected).says("quorum is lost"));
    degraded.check(&expected).says("NoLeader");
    with_tree(&degraded, "u-a Healthy ").check(&["retrying", "retrying resource-failing Application/shop"]);
}

#[test]
fn resource_without_a_status_that_argo_cd_has_long_waited_for_is_unreconciled() {
    let blank = |age| {
        let case = not_kept("Progressing").set("Widget", "/status", Value::Null);
        case.set_ago("Application", "/status/health/lastTransitionTime", age)
    };
    blank(300).check(&["retrying", "retrying not-reconciled Widget/a"]);
    blank(20).check(&["progressing"]);
}
