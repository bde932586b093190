//! Sweeps, groups of objects, and what manages a target.

use rollout_why::testing::{Answer, Object, Question, Report, diagnose, dump};
use serde_json::{Value, json};

use crate::recorded::{Recorded, load, outline};

fn ask(objects: &[Value], recorded: &Recorded, question: Value) -> Result<Report, String> {
    let mut snapshot = dump::read(&json!(objects).to_string(), recorded.time()).unwrap();
    snapshot.question = serde_json::from_value::<Question>(question).unwrap();
    diagnose(&snapshot).report.map_err(|error| error.to_string())
}

/// Asks about a file of the fixture's objects, less its deployers.
fn ask_file(name: &str, question: Value) -> Result<Report, String> {
    let mut recorded = load(name)
        .without(|object| ["Application", "HelmRelease", "Kustomization"].iter().any(|kind| object["kind"] == *kind));
    ask(&recorded.objects(), &recorded, question)
}

fn named(prefix: &str, name: &str) -> Value {
    json!({"named": {"prefix": prefix, "name": name}})
}

fn asking(mut recorded: Recorded, field: &str, value: Value) -> Recorded {
    recorded.0["question"][field] = value;
    recorded
}

#[test]
fn file_of_only_events_is_unknown() {
    let mut recorded = load("image-tag-missing").without(|object| object["kind"] != "Event");
    assert_eq!(outline(&ask(&recorded.objects(), &recorded, json!({})).unwrap()), ["unknown"]);
}

#[test]
fn kind_in_a_file_is_found_by_its_plural_and_group() {
    let policy = json!({"apiVersion": "example.com/v2", "kind": "BackupPolicy", "metadata": {"name": "nightly", "namespace": "shop"},
        "status": {"conditions": [{"type": "Ready", "status": "False", "reason": "Failed"}]}});
    let verdict = |prefix| {
        let report =
            ask(std::slice::from_ref(&policy), &load("sweep-empty"), json!({"targets": [named(prefix, "nightly")]}));
        outline(&report.unwrap()).remove(0)
    };
    for prefix in ["backuppolicies.example.com", "backuppolicies.v2.example.com", "backuppolicy"] {
        assert_eq!(verdict(prefix), "retrying", "{prefix}");
    }
    assert_eq!(verdict("backuppolicies.example.org"), "unknown");
    let swept = ask(std::slice::from_ref(&policy), &load("sweep-empty"), json!({"namespace": "shop"}));
    assert_eq!(outline(&swept.unwrap()), ["retrying", "retrying resource-failing BackupPolicy/nightly"]);
}

#[test]
fn secret_among_the_targets_is_skipped_with_a_note() {
    let report =
        ask_file("revision-number-holds", json!({"targets": [named("secret", "login"), named("deploy", "api")]}))
            .unwrap();
    assert_eq!((outline(&report), report.targets.len()), (vec!["healthy".to_owned()], 1));
    assert!(report.targets[0].notes[0].starts_with("Secret/login was skipped"));
    let alone = ask_file("revision-number-holds", json!({"targets": [named("secret", "login")]})).unwrap();
    assert_eq!(outline(&alone), ["unknown"]);
}

#[test]
fn file_is_swept_as_a_cluster_is() {
    for (fixture, question) in [
        ("sweep-cluster", json!({"targets": ["cluster"]})),
        ("sweep-two-causes", json!({"namespace": "sweep-two-causes"})),
    ] {
        let causes = |report: &Report| {
            report.targets[0].findings.iter().map(|finding| (finding.code, finding.also.len())).collect::<Vec<_>>()
        };
        assert_eq!(causes(&ask_file(fixture, question).unwrap()), causes(&load(fixture).report()));
    }
}

#[test]
fn sweep_that_cannot_list_a_kind_of_workload_is_not_green() {
    for kind in ["Deployment.apps", "StatefulSet.apps", "Job.batch", "Pod"] {
        assert_eq!(outline(&load("sweep-all-well").forbid(kind).report())[0], "unknown", "{kind}");
    }
    load("sweep-all-well").forbid("Ingress.networking.k8s.io").check(&["healthy"]);
}

#[test]
fn sweep_judges_the_pods_of_a_workload_that_it_cannot_read() {
    let report = load("sweep-no-argument").forbid("Deployment.apps").report();
    assert!(outline(&report)[1].starts_with("retrying crash-loop Pod/api-"), "{:?}", outline(&report));
}

#[test]
fn failed_pod_counts_in_a_sweep_if_something_deploys_it() {
    let deployed = load("sweep-all-well").edit("Pod", |pod| {
        if pod["metadata"]["name"] == "debug" {
            pod["metadata"]["annotations"] = json!({"meta.helm.sh/release-name": "shop"});
        }
    });
    deployed.check(&["blocked", "blocked job-failed Pod/debug"]);
}

#[test]
fn sweep_finds_the_pods_of_a_custom_resource_under_it() {
    let own = outline(&load("operator-two-levels-deep").report());
    assert_eq!(outline(&ask_file("operator-two-levels-deep", json!({"targets": ["cluster"]})).unwrap()), own);
}

#[test]
fn applications_that_cannot_be_read_cost_only_the_commit() {
    let (whole, without) = (load("walk-up-pod-name"), load("walk-up-pod-name").forbid("Application.argoproj.io"));
    assert_eq!(outline(&without.report()), outline(&whole.report()));
    let target = &without.json()["targets"][0];
    assert_eq!(target["managedBy"][1], json!({"kind": "Application", "namespace": "", "name": "walk-up-pod-name"}));
    assert_eq!(target["unread"], json!([]));
}

#[test]
fn pod_does_not_stand_in_for_an_application_that_a_passing_fault_hides() {
    load("walk-up-pod-name").fail("Application.argoproj.io", "unreachable").check(&["unknown"]);
}

#[test]
fn revision_number_is_waited_for_and_a_later_one_needs_or_later() {
    load("revision-number-holds")
        .asking_for("3")
        .check(&["progressing", "progressing revision-pending Deployment/api"]);
    load("revision-number-holds").asking_for("0").check(&["healthy"]);
    asking(load("revision-number-replaced"), "orLater", json!(true)).check(&["healthy"]);
}

#[test]
fn revision_of_the_wrong_sort_is_a_usage_error() {
    for (name, revision) in
        [("revision-number-holds", "3f9c2ab"), ("image-tag-missing", "3"), ("sweep-all-well", "3f9c2ab")]
    {
        let error = diagnose(&load(name).asking_for(revision).snapshot()).report.unwrap_err();
        assert!(error.to_string().starts_with("--revision"), "{error}");
    }
}

#[test]
fn failure_of_the_image_asked_for_counts() {
    asking(load("image-not-yet-applied"), "images", json!(["registry.lab/app:9"]))
        .check(&["retrying", "retrying image-not-found Deployment/api"]);
}

#[test]
fn every_workload_that_uses_the_repository_must_have_the_image() {
    let report = asking(load("sweep-two-causes"), "images", json!(["registry.lab/app:9"])).report();
    let expected =
        ["retrying", "retrying image-not-found Deployment/search", "progressing image-pending Deployment/service-01"];
    assert_eq!(outline(&report), expected);
    assert_eq!(report.targets[0].findings[1].count, 13);
}

#[test]
fn job_that_has_ended_with_an_older_image_does_not_hold_the_gate() {
    let older = load("sweep-all-well").set("Job", "/spec/template/spec/containers/0/image", "registry.lab/app:0");
    asking(older, "images", json!(["registry.lab/app:1"])).check(&["healthy"]);
}

#[test]
fn another_digest_behind_the_same_tag_is_not_green() {
    asking(load("image-by-digest"), "images", json!([format!("registry.lab/app@sha256:{}", "0".repeat(64))]))
        .check(&["progressing", "progressing image-pending Deployment/api"]);
}

#[test]
fn image_is_not_green_where_the_workloads_cannot_be_read() {
    assert_ne!(outline(&load("image-by-digest").forbid("Deployment.apps").report())[0], "healthy");
}

#[test]
fn declared_object_that_cannot_be_read_is_not_green() {
    load("manifests-rolled-out").forbid("ConfigMap").check(&["unknown"]);
}

#[test]
fn sweep_judges_a_custom_resource_that_a_warning_is_about() {
    let report = |ready: &str| {
        let mut recorded = load("sweep-all-well");
        let about =
            json!({"apiVersion": "example.com/v1", "kind": "Bucket", "namespace": "sweep-all-well", "name": "media"});
        let warning = json!({"apiVersion": "v1", "kind": "Event", "type": "Warning", "reason": "Failed", "involvedObject": about,
            "metadata": {"namespace": "sweep-all-well", "name": "media.1"}, "message": "access denied"});
        let bucket = json!({"apiVersion": "example.com/v1", "kind": "Bucket", "metadata": {"namespace": "sweep-all-well", "name": "media"},
            "status": {"conditions": [{"type": "Ready", "status": ready, "reason": "AccessDenied"}]}});
        recorded.lists().find(|list| list.iter().any(|it| it["kind"] == "Event")).unwrap().push(warning);
        let mut snapshot = recorded.snapshot();
        let wants: Vec<_> = diagnose(&snapshot).wants.into_iter().filter(|it| it.name().is_some()).collect();
        assert!(wants.len() == 1 && wants.iter().all(|it| it.name() == Some("media")), "{wants:?}");
        snapshot.insert(wants.into_iter().next().unwrap(), Answer::Objects(vec![Object::new(bucket)]));
        outline(&diagnose(&snapshot).report.unwrap())
    };
    assert_eq!(report("False"), ["retrying", "retrying resource-failing Bucket/media"]);
    assert_eq!(report("True"), ["healthy"]);
}
