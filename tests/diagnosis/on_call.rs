//! What the person on call needs: the cause in one line, the way back, the name that an alert gives, and an end to "under way".

use rollout_why::testing::{Kind, Query, Verdict, question_of};
use serde_json::{Value, json};

use crate::recorded::{Recorded, load};
use crate::simulated_cluster::{LiveRun, SimulatedCluster};

fn first_finding(recorded: &Recorded) -> Value {
    recorded.json()["targets"][0]["findings"][0].clone()
}

fn ask(fixture: &str, words: &str) -> LiveRun {
    let mut snapshot = load(fixture).without(|object| object["kind"] == "Application").snapshot();
    snapshot.question = question_of(words.split(' ').map(str::to_owned)).unwrap();
    SimulatedCluster::of(snapshot).diagnose()
}

#[test]
fn public_summary_has_the_clusters_words_and_not_the_programs() {
    let report = load("mesh-proxy-fails-first").report();
    let finding = &report.targets[0].findings[0];
    assert!(finding.summary.contains("failed to obtain identity"), "{}", finding.summary);
    assert!(finding.public_summary.ends_with("connection refused"), "{}", finding.public_summary);
}

#[test]
fn way_back_restores_the_folder_under_automatic_sync_and_rolls_back_without_it() {
    let mut recorded = load("image-tag-missing");
    let good = recorded.first("Application")["status"]["history"][0].clone();
    let way_back = first_finding(&recorded)["wayBack"].clone();
    assert_eq!((&way_back["revision"], &way_back["wasHealthy"]), (&good["revision"], &json!(true)));
    assert!(way_back["steps"].to_string().contains("git restore") && !way_back.to_string().contains("rollback"));
    let manual = first_finding(&recorded.set("Application", "/spec/syncPolicy", json!({})));
    let rollback = format!("$ argocd app rollback argocd/image-tag-missing {}", good["id"]);
    assert_eq!(manual["wayBack"]["steps"].as_array().unwrap().last().unwrap(), &rollback);
}

#[test]
fn workload_that_nothing_deploys_goes_back_by_rollout_undo() {
    let bare = load("image-tag-missing").edit("Deployment", |deployment| {
        deployment["metadata"]["annotations"].as_object_mut().unwrap().remove("argocd.argoproj.io/tracking-id");
    });
    let undoes = |recorded: Recorded| {
        let mut snapshot = recorded.snapshot();
        snapshot.question = question_of(["deploy/api", "-n", "image-tag-missing"].map(str::to_owned)).unwrap();
        SimulatedCluster::of(snapshot).diagnose().says("rollout undo deployment/api --to-revision=1")
    };
    assert!(undoes(bare) && !undoes(load("image-tag-missing")));
}

#[test]
fn way_back_warns_of_a_claim_that_it_would_prune() {
    let claim =
        json!({"kind": "PersistentVolumeClaim", "name": "data", "message": "persistentvolumeclaim/data created"});
    let with_claim = load("image-tag-missing").edit("Application", |app| {
        app["status"]["operationState"]["syncResult"]["resources"].as_array_mut().unwrap().push(claim.clone());
    });
    assert!(
        with_claim.text().contains("prune PersistentVolumeClaim/data")
            && !load("image-tag-missing").text().contains("prune")
    );
}

#[test]
fn first_rollout_has_no_way_back() {
    assert!(first_finding(&load("daemonset-pod-crashes"))["wayBack"].is_null());
}

#[test]
fn drained_old_pods_do_not_prove_that_their_revision_never_worked() {
    let recorded = load("image-tag-missing");
    let lately = recorded.ago(5);
    let drained = recorded.set("ReplicaSet", "/status/readyReplicas", 0).edit("Pod", |pod| {
        pod["status"]["conditions"] = json!([{"type": "Ready", "status": "False", "lastTransitionTime": lately}]);
    });
    let finding = first_finding(&drained);
    assert!(finding["changedSince"].as_str().unwrap().ends_with("the revision before"), "{finding}");
    assert_eq!(finding["wayBack"]["wasHealthy"], false);
}

#[test]
fn alert_may_name_a_pod_a_replaced_pod_a_workload_or_labels() {
    let pod = load("crash-cause-in-log").first("Pod")["metadata"]["name"].as_str().unwrap().to_owned();
    let exact = format!("crash-cause-in-log/{pod}");
    assert!(ask("crash-cause-in-log", &exact).says("FATAL: database orders_v2"));
    for words in [
        "api",
        "crash-cause-in-log/api",
        "api-74786b95b7-zzzzz -n crash-cause-in-log",
        "pod/api-5b7c8fc948-zzzzz -n crash-cause-in-log",
        "-l app=api -n crash-cause-in-log",
    ] {
        let run = ask("crash-cause-in-log", words);
        run.check(&["retrying", "retrying crash-loop Deployment/api"]);
        assert!(run.says("so Deployment/api was taken"), "{words}");
    }
    ask("crash-cause-in-log", "api-production").check(&["unknown"]);
}

#[test]
fn namesake_of_a_missing_application_is_never_green_and_never_ends_a_gate() {
    ask("sidecar-healthy", "api").check(&["unknown"]);
    ask("sidecar-healthy", "-l app=api").check(&["unknown"]);
    ask("sidecar-healthy", "api-74786b95b7-zzzzz").check(&["healthy"]);
    for fixture in ["sidecar-healthy", "image-name-invalid"] {
        let run = ask(fixture, "api --wait");
        assert!(run.check(&["unknown"]).says(&format!("deployment/api -n {fixture}")));
    }
}

#[test]
fn application_that_exists_costs_no_search_for_a_stand_in() {
    let run = SimulatedCluster::of(load("sidecar-healthy").snapshot()).diagnose();
    assert!(!run.asked_for(&Kind::STATEFUL_SET));
}

fn with_sync_of_age(seconds: i64) -> Recorded {
    let recorded = load("postsync-hook-running");
    let began = recorded.ago(seconds);
    recorded.set("Application", "/status/operationState/startedAt", began)
}

#[test]
fn sync_is_under_way_for_an_hour_and_is_then_the_finding() {
    assert!(with_sync_of_age(3500).text().contains("logs smoke-"));
    with_sync_of_age(3500).check(&["progressing"]);
    let hung = with_sync_of_age(3 * 3600);
    hung.check(&["retrying", "retrying sync-failed Application/postsync-hook-running"]);
    assert!(hung.text().contains("still waits for Job/smoke") && hung.text().contains("terminate-op"));
}

#[test]
fn operation_that_nothing_asks_for_is_stale_sooner() {
    let abandoned = |seconds| with_sync_of_age(seconds).set("Application", "/operation", Value::Null);
    abandoned(60).check(&["progressing"]);
    assert!(abandoned(900).text().contains("has no operation"));
}

#[test]
fn health_that_nothing_bears_out_is_stale_after_ten_minutes() {
    let progressing = |seconds| {
        let mut recorded = load("sidecar-healthy");
        recorded.0["time"] = recorded.ago(-3600);
        let since = recorded.ago(seconds);
        recorded.set("Application", "/status/health", json!({"status": "Progressing", "lastTransitionTime": since}))
    };
    progressing(30).check(&["progressing"]);
    progressing(900).check(&["retrying", "retrying not-reconciled Application/sidecar-healthy"]);
}

#[test]
fn sync_that_runs_its_failure_hook_has_failed() {
    let failing = load("sync-immutable-field").edit("Application", |app| {
        app["operation"] = app["status"]["operationState"]["operation"].clone();
        let state = &mut app["status"]["operationState"];
        (state["phase"], state["finishedAt"]) = (json!("Running"), Value::Null);
        let hook =
            json!({"group": "batch", "kind": "Job", "name": "page", "hookType": "SyncFail", "hookPhase": "Running"});
        state["syncResult"]["resources"].as_array_mut().unwrap().push(hook);
    });
    let summary = first_finding(&failing)["summary"].to_string();
    assert!(summary.contains("SyncFail hooks") && summary.contains("field is immutable"), "{summary}");
}

#[test]
fn wait_reads_a_hooks_log_at_once_and_a_starting_pods_only_at_the_timeout() {
    let reads_log = |fixture, seconds_left: Option<i64>| {
        let mut recorded = load(fixture);
        recorded.0["question"]["waitingUntil"] = json!(seconds_left.map(|left| recorded.ago(-left)));
        let run = SimulatedCluster::of(recorded.snapshot()).diagnose();
        assert_eq!(run.report.verdict, Verdict::Progressing);
        run.queries().any(|query| matches!(query, Query::Log { .. }))
    };
    assert!(reads_log("postsync-hook-running", Some(300)) && !reads_log("postsync-hook-running", None));
    assert!(reads_log("quiet-slow-start", Some(2)) && !reads_log("quiet-slow-start", Some(300)));
}

#[test]
fn refusal_is_kept_while_the_sync_is_tried_again() {
    let retrying = load("sync-retries-left").set("Application", "/status/operationState/finishedAt", Value::Null);
    retrying.check(&["retrying", "retrying sync-failed ConfigMap/settings"]);
}
