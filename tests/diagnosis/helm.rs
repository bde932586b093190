//! `--helm-release`: what Helm's record adds to the objects, and how they are judged without it.

use rollout_why::testing::{Failure, FailureKind, Kind, Query, Time};
use serde_json::{Value, json};

use crate::case::case;
use crate::recorded::{Recorded, load, outline, report_of, set_field};
use crate::simulated_cluster::SimulatedCluster;

const BLOCKED_RELEASE: [&str; 2] = ["blocked", "blocked release-failed Helm release/shop"];

/// Changes what helm answered for the latest revision.
fn with_latest(mut recorded: Recorded, change: impl FnOnce(&mut Value)) -> Recorded {
    let mut reads = recorded.0["reads"].as_array_mut().unwrap().iter_mut();
    change(&mut reads.find(|read| read["query"]["helm"]["part"] == "latest").unwrap()["answer"]);
    recorded
}

fn set_latest(recorded: Recorded, pointer: &str, value: Value) -> Recorded {
    with_latest(recorded, |answer| set_field(&mut answer["revisions"][0], pointer, value))
}

fn asking(mut recorded: Recorded, key: &str, value: Value) -> Recorded {
    recorded.0["question"][key] = value;
    recorded
}

fn cluster(recorded: &Recorded) -> SimulatedCluster {
    SimulatedCluster::of(recorded.snapshot())
}

fn is_for_helm(query: &Query) -> bool {
    matches!(query, Query::Helm(_))
}

fn in_release(name: &str, namespace: &str) -> crate::case::Case {
    let mut case = case(name);
    case.question = json!({"targets": [{"helmRelease": namespace}], "namespace": namespace});
    case
}

#[test]
fn healthy_release_runs_helm_once_and_lists_no_workloads() {
    let run = cluster(&load("helm-beside-broken")).diagnose();
    run.check(&["healthy"]);
    assert_eq!(run.queries().filter(|query| is_for_helm(query)).count(), 1);
    assert!(!run.asked_for(&Kind::JOB) && !run.asked_for(&Kind::SECRET));
}

#[test]
fn only_a_deployed_revision_is_green() {
    for status in ["failed", "pending-upgrade", "pending-rollback", "superseded", "uninstalling", "uninstalled", "new"]
    {
        let recorded = set_latest(load("helm-beside-broken"), "/status", status.into());
        assert_ne!(outline(&cluster(&recorded).diagnose().report)[0], "healthy", "{status}");
    }
}

#[test]
fn without_the_record_only_an_image_or_health_only_gives_green() {
    for cause in [FailureKind::Forbidden, FailureKind::LeftOut] {
        let run = |recorded| cluster(&recorded).fail(is_for_helm, Failure::new(cause, "no")).diagnose();
        let recorded = load("helm-upgrade-refused");
        let unknown = run(recorded.clone());
        assert_eq!(unknown.check(&["unknown"]).report.targets[0].is_fatal, cause == FailureKind::LeftOut);
        run(asking(recorded.clone(), "only", "health".into())).check(&["healthy"]);
        run(asking(recorded.clone(), "images", json!(["registry.lab/app:1"]))).check(&["healthy"]);
        run(asking(recorded, "images", json!(["registry.lab/app:2"])))
            .check(&["progressing", "progressing image-pending Deployment/api"]);
    }
}

#[test]
fn health_only_makes_a_failed_revision_a_note() {
    let recorded = asking(load("helm-upgrade-refused"), "only", "health".into());
    recorded.check(&["healthy"]);
    assert!(recorded.text().contains("Not asked about: Helm could not apply Deployment/api"));
}

#[test]
fn failed_revision_counts_for_its_own_image_and_not_for_a_later_one() {
    let with_image = |image: &str| asking(load("helm-hook-failed"), "images", json!([image]));
    assert_eq!(
        outline(&with_image("registry.lab/app:2").report())[..2],
        ["blocked", "blocked job-failed Job/shop-migrate"]
    );
    assert_eq!(outline(&with_image("registry.lab/app:3").report())[0], "progressing");
}

#[test]
fn rollback_is_blocked_only_for_the_deploy_that_it_undid() {
    let rolled_back = load("helm-rolled-back");
    asking(rolled_back.clone(), "waitingSince", rolled_back.ago(3600)).check(&BLOCKED_RELEASE);
    asking(rolled_back.clone(), "waitingSince", rolled_back.ago(0)).check(&["healthy"]);
    let is_earlier = |query: &Query| json!(query)["helm"]["part"]["revision"].is_number();
    let waiting = cluster(&asking(rolled_back.clone(), "waitingSince", rolled_back.ago(3600)));
    waiting.fail(is_earlier, Failure::new(FailureKind::Forbidden, "no")).diagnose().check(&["unknown"]);
    let with_image = |image: &str| outline(&asking(rolled_back.clone(), "images", json!([image])).report());
    assert_eq!(with_image("registry.lab/app:9")[..2], BLOCKED_RELEASE);
    assert_eq!(with_image("registry.lab/app:1"), ["healthy"]);
}

#[test]
fn pending_release_is_a_finding_only_once_nothing_has_moved_for_a_while() {
    let killed = load("helm-killed");
    let began = |seconds| set_latest(killed.clone(), "/began", killed.ago(seconds));
    began(30).check(&["progressing"]);
    began(120).check(&["retrying", "retrying release-failed Helm release/shop"]);
    began(600).check(&BLOCKED_RELEASE);
    began(600).set("Job", "/status/conditions/0/lastTransitionTime", killed.ago(5)).check(&["progressing"]);
    let running = began(600)
        .set("Job", "/status", json!({"active": 1}))
        .without(|object| object["kind"] == "Pod" && object["status"]["phase"] == "Succeeded");
    assert!(!outline(&running.report()).concat().contains("release-failed"), "{}", running.text());
}

#[test]
fn failure_from_before_a_pending_upgrade_is_not_blocked() {
    let passed = json!({"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"});
    let failing = load("helm-wait-failed").set("Deployment", "/status/conditions", json!([passed]));
    let pending = set_latest(failing.clone(), "/status", "pending-upgrade".into());
    let verdict = |seconds| outline(&set_latest(pending.clone(), "/began", failing.ago(seconds)).report()).remove(0);
    assert_eq!([verdict(1), verdict(7200)], ["retrying", "blocked"]);
}

#[test]
fn object_of_the_record_that_is_gone_is_missing_unless_it_runs_once() {
    let with = |kind: &str| {
        let entry = json!({"kind": kind, "namespace": "helm-beside-broken", "name": "gone"});
        let add = |answer: &mut Value| answer["revisions"][0]["objects"].as_array_mut().unwrap().push(entry);
        cluster(&with_latest(load("helm-beside-broken"), add))
    };
    with("StatefulSet.apps").diagnose().check(&["retrying", "retrying resource-missing StatefulSet/gone"]);
    with("StatefulSet.apps").forbid(Kind::STATEFUL_SET).diagnose().check(&["unknown"]);
    with("Job.batch").diagnose().check(&["healthy"]);
    assert!(!with("Secret").diagnose().check(&["healthy"]).asked_for(&Kind::SECRET));
}

#[test]
fn release_that_helm_does_not_know_is_unknown() {
    let run = cluster(&with_latest(load("helm-beside-broken"), |answer| *answer = "absent".into())).diagnose();
    assert!(run.check(&["unknown"]).says("Helm has no release shop"));
}

#[test]
fn completed_pod_is_not_blamed_where_helm_names_another_object() {
    let error = "Release \"shop\" failed: resource Deployment/helm-finished-pod/api not ready. status: InProgress";
    set_latest(load("helm-finished-pod"), "/description", error.into()).check(&BLOCKED_RELEASE);
    set_latest(load("helm-finished-pod"), "/status", "deployed".into()).check(&["healthy"]);
}

#[test]
fn hook_that_helm_makes_anew_is_not_left_over() {
    let recorded = set_latest(load("helm3-hook-left-over"), "/hooks/0/rules/deletePolicies", json!([]));
    assert!(!recorded.text().contains("left from an earlier run"));
}

#[test]
fn missing_object_is_put_down_to_a_hook_only_if_helm_has_yet_to_create_it() {
    let recorded = set_latest(load("helm-pods-need-hook"), "/hooks/0/rules/events", json!(["post-delete"]));
    assert!(recorded.text().contains("Create ConfigMap/settings"));
}

#[test]
fn claim_that_is_a_hook_is_a_note_until_helm_deletes_it() {
    let kept = in_release("helm/hook-deletes-claim", "r-36").set(
        "PersistentVolumeClaim",
        "/metadata/deletionTimestamp",
        Value::Null,
    );
    kept.check(&["healthy"]).says("each upgrade deletes it, with its data");
}

#[test]
fn in_a_file_a_hook_that_helm_keeps_or_makes_anew_is_no_finding() {
    for policy in ["before-hook-creation,hook-succeeded", "hook-failed"] {
        let left = in_release("helm/hook-left-over", "r-35");
        left.set("Job", "/metadata/annotations/helm.sh~1hook-delete-policy", policy).check(&["healthy"]);
    }
}

#[test]
fn in_a_file_a_hook_that_failed_after_the_return_to_an_old_template_counts() {
    let case = in_release("helm/rolled-back-past-hook", "shop");
    case.set("Pod", "/metadata/creationTimestamp", "2026-09-14T09:50:30Z")
        .check(&["blocked", "blocked job-failed Job/shop-smoke"]);
}

#[test]
fn released_recording_is_diagnosed_like_a_file() {
    let text = include_str!("released/3-helm-release.json");
    let report = report_of(text, Time::UNIX_EPOCH);
    assert_eq!(outline(&report), ["blocked", "blocked job-failed Job/shop-migrate"]);
    assert!(report.targets[0].unread[0].what.starts_with("Helm's record"));
    // A later upgrade has got past the hook.
    let recorded = Recorded(serde_json::from_str(text).unwrap());
    let now = recorded.ago(1);
    recorded.set("ReplicaSet", "/metadata/creationTimestamp", now).check(&["healthy"]);
}

#[test]
fn way_back_warns_only_of_a_claim_that_helm_would_delete() {
    let keep = |answer: &mut Value| {
        answer["revisions"][0]["objects"].as_array_mut().unwrap().iter_mut().for_each(|it| it["isKept"] = true.into())
    };
    let text = with_latest(load("helm-adds-claim"), keep).text();
    assert!(text.contains("helm rollback shop 1") && !text.contains("is then lost"), "{text}");
    assert!(!load("helm-claim-is-hook").text().contains("helm rollback"));
}

#[test]
fn way_back_skips_a_revision_that_is_superseded_but_never_was_deployed() {
    for description in ["Upgrade \"shop\" failed:", "Preparing upgrade"] {
        let mut recorded = load("helm-hook-left-over");
        let mut reads = recorded.0["reads"].as_array_mut().unwrap().iter_mut();
        let history = reads.find(|read| read["query"]["helm"]["part"] == "history").unwrap();
        history["answer"]["revisions"][1] = json!({"number": 2, "status": "superseded", "description": description});
        assert!(recorded.text().contains("helm rollback shop 1 "), "{description}");
    }
}
