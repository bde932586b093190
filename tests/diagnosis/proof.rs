//! Green needs proof, and a gate judges one deploy.

use rollout_why::testing::{Kind, Query, Verdict, question_of};
use serde_json::{Value, json};

use crate::recorded::{Recorded, load};
use crate::samples::{self, check_each};
use crate::simulated_cluster::SimulatedCluster;

#[test]
fn each_read_of_each_failing_fixture_can_answer_503_without_a_green() {
    check_each(samples::fixtures().iter().filter(|sample| sample.report().verdict != Verdict::Healthy), |sample| {
        let cluster = SimulatedCluster::of(sample.snapshot());
        let reads: Vec<Query> = cluster.diagnose().queries().cloned().collect();
        let turns_green = |read: &Query| {
            let read = read.clone();
            cluster.clone().unavailable_for(move |query| *query == read).diagnose().report.verdict == Verdict::Healthy
        };
        reads.into_iter().filter(turns_green).map(|read| format!("it is green without {read:?}")).collect()
    });
}

fn cluster_asked(recorded: Recorded, words: &str) -> SimulatedCluster {
    let mut snapshot = recorded.snapshot();
    snapshot.question = question_of(words.split(' ').map(str::to_owned)).unwrap();
    SimulatedCluster::of(snapshot)
}

#[test]
fn passing_fault_withholds_green_and_a_forbidden_read_only_costs_its_evidence() {
    let cluster = SimulatedCluster::of(load("sidecar-healthy").snapshot());
    let is_of_deployments = |query: &Query| query.scope().is_some_and(|scope| scope.kind == Kind::DEPLOYMENT);
    assert!(cluster.clone().unavailable_for(is_of_deployments).diagnose().check(&["unknown"]).says("503"));
    assert!(
        cluster.forbid(Kind::DEPLOYMENT).diagnose().check(&["healthy"]).says("rests on the status given by Argo CD")
    );
}

#[test]
fn deletion_is_green_only_for_a_kind_that_was_resolved() {
    let deleted = |name: &str| cluster_asked(load("sidecar-healthy"), &format!("{name} -n sidecar-healthy --delete"));
    deleted("deployment/gone").diagnose().check(&["healthy"]);
    deleted("deploymnet/gone").diagnose().check(&["unknown"]);
    deleted("widget/gone").unavailable_for(|query| matches!(query, Query::Kind { .. })).diagnose().check(&["unknown"]);
}

#[test]
fn sweep_judges_the_application_that_deploys_there_if_it_may_be_read() {
    let cluster = cluster_asked(load("repo-broken-yaml"), "-n repo-broken-yaml");
    cluster.diagnose().check(&["blocked", "blocked manifest-error Application/repo-broken-yaml"]);
    let failing_pods = cluster_asked(load("image-tag-missing"), "-n image-tag-missing").forbid(Kind::APPLICATION);
    failing_pods.diagnose().check(&["retrying", "retrying image-not-found Deployment/api"]);
    cluster_asked(load("sidecar-healthy"), "-n sidecar-healthy")
        .forbid(Kind::APPLICATION)
        .diagnose()
        .check(&["healthy"]);
    cluster_asked(load("repo-broken-yaml"), "-A")
        .diagnose()
        .check(&["blocked", "blocked manifest-error Application/repo-broken-yaml"]);
}

#[test]
fn image_of_an_init_container_does_not_stand_for_the_main_one() {
    let verdict = |image: &str| {
        let init = json!([{"name": "migrate", "image": "registry.lab/app:2"}]);
        let recorded = load("sidecar-healthy")
            .edit("Deployment", |it| it["spec"]["template"]["spec"]["initContainers"] = init.clone());
        let run = cluster_asked(recorded, &format!("deploy/api -n sidecar-healthy --image {image}")).diagnose();
        run.says("image-pending")
    };
    assert!(verdict("registry.lab/app:2") && !verdict("registry.lab/app:1"));
}

#[test]
fn failed_job_is_not_replaced_by_one_that_only_ends_in_a_digit() {
    let renamed = load("sweep-job-not-replaced").0.to_string().replace("migrate-41", "setup-oauth2");
    let mut recorded = Recorded(serde_json::from_str(&renamed).unwrap());
    let failed = recorded
        .objects()
        .into_iter()
        .find(|it| it["metadata"]["name"] == "setup-oauth2" && it["kind"] == "Job")
        .unwrap();
    let now = recorded.ago(1);
    let mut later = failed.clone();
    later["metadata"] =
        json!({"name": "setup-s3", "namespace": failed["metadata"]["namespace"], "creationTimestamp": now});
    later["status"] = json!({"succeeded": 1, "conditions": [{"type": "Complete", "status": "True"}]});
    recorded.lists().filter(|list| list.contains(&failed)).for_each(|list| list.push(later.clone()));
    assert!(recorded.text().contains("Job/setup-oauth2 has failed"));
}

/// A wait on the Application of a CronJob whose last run failed, after a sync that began a minute ago.
fn gate_after_failed_run(spec_written_ago: i64) -> Recorded {
    let mut recorded = load("cronjob-run-fails");
    recorded.0["time"] = recorded.ago(-600);
    recorded.0["question"]["waitingSince"] = recorded.ago(5);
    let (began, written) = (recorded.ago(60), recorded.ago(spec_written_ago));
    let synced = recorded.first("Application")["status"]["sync"]["revision"].clone();
    recorded.set("CronJob", "/metadata/specWritten", written).edit("Application", |app| {
        app["status"]["health"] = json!({"status": "Healthy"});
        app["status"]["operationState"]["startedAt"] = began.clone();
        app["status"]["operationState"]["syncResult"]["revision"] = synced.clone();
    })
}

#[test]
fn older_failure_is_a_note_only_in_a_wait_and_only_if_the_deploy_left_its_object_alone() {
    let failing = ["retrying", "retrying job-failed CronJob/report"];
    gate_after_failed_run(7200).check(&["healthy"]);
    assert!(gate_after_failed_run(7200).text().contains("CronJob/report"));
    gate_after_failed_run(30).check(&failing);
    assert!(gate_after_failed_run(30).text().contains("--ignore cronjob/report"));
    let mut overtaken = gate_after_failed_run(7200);
    let (asked, at) = ("a".repeat(40), overtaken.first("Application")["status"]["sync"]["revision"].clone());
    overtaken.0["question"]["orLater"] = true.into();
    let is_later = json!({"isAncestor": {"ancestor": asked, "descendant": at}});
    overtaken.asking_for(&asked).answer(is_later, json!({"holds": true})).check(&failing);
    let mut one_pass = gate_after_failed_run(7200);
    one_pass.0["question"]["waitingSince"] = Value::Null;
    one_pass.check(&failing);
}

#[test]
fn commit_that_changes_only_a_hook_is_not_green() {
    let with_files = |files: Option<&'static [&'static str]>| {
        let mut recorded = load("hook-recovered").set("Application", "/status/sync/revision", "f".repeat(40));
        let app = recorded.first("Application");
        let (from, path) = (&app["status"]["operationState"]["syncResult"]["revision"], &app["spec"]["source"]["path"]);
        let query = json!({"changedFiles": {"from": from, "to": "f".repeat(40), "paths": [path]}});
        files.map_or(Recorded(recorded.0.clone()), |files| recorded.answer(query, json!({"lines": files})))
    };
    with_files(Some(&["hook migrate.yaml"])).check(&["waiting", "waiting manual-sync Application/hook-recovered"]);
    with_files(Some(&[])).check(&["healthy"]);
    let untold = with_files(None).text();
    assert!(untold.contains("No sync ran for fffffff") && !untold.contains("hook Succeeded"), "{untold}");
}

#[test]
fn or_later_outside_a_clone_ends_a_wait_at_once() {
    let mut recorded = load("app-revision-stale");
    let (asked, at) = (
        recorded.0["question"]["revisions"][0].clone(),
        recorded.first("Application")["status"]["sync"]["revision"].clone(),
    );
    recorded.0["question"]["orLater"] = true.into();
    let query = json!({"isAncestor": {"ancestor": asked, "descendant": at}});
    recorded.0["question"]["refresh"] = "byDefault".into();
    let refreshed = json!({"refreshed": {"namespace": "argocd", "name": "app-revision-stale"}});
    let report = recorded
        .answer(refreshed, json!({"holds": true}))
        .answer(query, json!({"unreadable": {"cause": "leftOut", "why": "not a git repository"}}))
        .report();
    assert!(report.verdict == Verdict::Unknown && report.targets[0].is_fatal, "{report:?}");
}

#[test]
fn image_does_not_hold_while_a_pod_that_nothing_replaces_runs_another() {
    let is_pending = |recorded: Recorded, kind: &str| {
        let mut bare = recorded.edit(kind, |it| it["metadata"]["ownerReferences"] = json!([]));
        let name = bare.first(kind)["metadata"]["name"].as_str().unwrap().to_owned();
        let words = format!("{kind}/{name} -n sidecar-healthy --image registry.lab/app:2");
        cluster_asked(bare, &words).diagnose().says("image-pending")
    };
    let retagged = |recorded: Recorded, kind: &str, pointer: &str| {
        recorded.edit(kind, |it| {
            let text = it.pointer(pointer).unwrap().to_string().replace("app:1", "app:2");
            *it.pointer_mut(pointer).unwrap() = serde_json::from_str(&text).unwrap();
        })
    };
    let set = || retagged(load("sidecar-healthy"), "ReplicaSet", "/spec");
    assert!(is_pending(set(), "ReplicaSet"));
    assert!(!is_pending(retagged(set(), "Pod", ""), "ReplicaSet"));
    let edited = retagged(load("sidecar-healthy"), "Pod", "/spec/containers");
    let just_now = edited.ago(1);
    assert!(is_pending(edited.set("Pod", "/metadata/specWritten", just_now), "Pod"));
}
