//! Look-alikes of the recorded states of Applications.

use serde_json::{Value, json};

use crate::recorded::{Recorded, load};

const APP: &str = "Application";
const GREEN: &str = "sync-one-of-two";
const OTHER: &str = "0123456789abcdef0123456789abcdef01234567";

fn pending(name: &str) -> String {
    format!("progressing revision-pending Application/{name}")
}

fn just_written(recorded: Recorded) -> Recorded {
    let now = recorded.ago(1);
    recorded.set(APP, "/metadata/lastWritten", now)
}

fn at_revision(revision: &str) -> Recorded {
    let recorded = load(GREEN).set(APP, "/status/sync/revision", revision);
    recorded.set(APP, "/status/operationState/syncResult/revision", revision)
}

fn change_of(recorded: &Recorded, name: &str) -> Value {
    let resources = recorded.json()["targets"][0]["resources"].take();
    resources.as_array().unwrap().iter().find(|resource| resource["name"] == name).unwrap()["change"].clone()
}

#[test]
fn status_of_another_spec_is_not_green() {
    for (pointer, value) in [
        ("/spec/source/path", json!("elsewhere")),
        ("/spec/destination/namespace", json!("elsewhere")),
        ("/spec/ignoreDifferences", json!([{"kind": "ConfigMap"}])),
        ("/metadata/annotations/argocd.argoproj.io~1refresh", json!("normal")),
        ("/operation", json!({"sync": {}})),
    ] {
        let recorded = load(GREEN).set(APP, pointer, value);
        just_written(recorded.clone()).check(&["progressing"]);
        let long_ago = recorded.ago(90);
        let recorded =
            recorded.set(APP, "/metadata/lastWritten", long_ago.clone()).set(APP, "/status/reconciledAt", long_ago);
        recorded.check(&["retrying", "retrying not-reconciled Application/sync-one-of-two"]);
    }
}

#[test]
fn error_of_a_spec_that_was_since_edited_does_not_block() {
    just_written(load("repo-path-missing").set(APP, "/spec/source/path", "mended")).check(&["progressing"]);
}

#[test]
fn argo_cds_word_withholds_green() {
    let recorded = |health| load("sidecar-healthy").set(APP, "/status/health/status", health);
    recorded("Progressing").check(&["retrying", "retrying not-reconciled Application/sidecar-healthy"]);
    recorded("Degraded").check(&["retrying", "retrying resource-failing Application/sidecar-healthy"]);
}

#[test]
fn argo_cds_green_stands_where_resources_cannot_be_read() {
    let recorded = load("sidecar-healthy").forbid("Deployment.apps");
    recorded.check(&["healthy"]);
    assert_eq!(recorded.json()["targets"][0]["unread"][0]["why"], "forbidden");
    load("image-tag-missing").forbid("Deployment.apps").check(&["unknown"]);
}

#[test]
fn commit_version_and_digest_are_each_matched() {
    let digest = format!("sha256:{OTHER}0123456789abcdef01234567");
    for (actual, asked) in
        [(OTHER, "0123456"), (OTHER, "0123456789ABCDEF"), ("1.4.2", "v1.4.2"), (&digest, "sha256:0123456789ab")]
    {
        at_revision(actual).asking_for(asked).check(&["healthy"]);
    }
    for (actual, asked) in [(OTHER, "1234567"), ("1.4.20", "1.4.2"), ("1.4.2-rc.1", "1.4.2")] {
        at_revision(actual).asking_for(asked).check(&["progressing", &pending(GREEN)]);
    }
}

#[test]
fn every_revision_asked_for_must_hold() {
    let mut recorded = load("app-multi-source-revision");
    recorded.0["question"]["revisions"].as_array_mut().unwrap().push(OTHER.into());
    recorded.check(&["progressing", &pending("app-multi-source-revision")]);
}

#[test]
fn revision_that_was_replaced_by_a_later_sync_does_not_hold() {
    let mut recorded = load(GREEN);
    let earlier = recorded.first(APP)["status"]["history"][0]["revision"].as_str().unwrap().to_owned();
    recorded.asking_for(&earlier).check(&["progressing", &pending(GREEN)]);
}

#[test]
fn failure_before_the_revision_asked_for_is_a_note() {
    let recorded = load("policy-denies-deployment").asking_for(OTHER);
    recorded.check(&["progressing", &pending("policy-denies-deployment")]);
    assert!(recorded.json()["targets"][0]["notes"][0].as_str().unwrap().contains("admission-denied"));
}

#[test]
fn manifest_error_blocks_unless_the_commit_asked_for_came_after_it() {
    let recorded = load("repo-broken-yaml").asking_for(OTHER);
    recorded.check(&["blocked", "blocked manifest-error Application/repo-broken-yaml"]);
    let later = recorded.ago(-5);
    let recorded = recorded.answer(json!({"commitTime": {"commit": OTHER}}), json!({"lines": [later]}));
    recorded.check(&["retrying", "retrying manifest-error Application/repo-broken-yaml"]);
}

#[test]
fn failed_sync_that_a_newer_revision_is_about_to_replace_does_not_block() {
    let recorded =
        load("sync-immutable-field").set(APP, "/status/sync/revision", OTHER).set(APP, "/status/conditions", json!([]));
    recorded.check(&["retrying", "retrying sync-failed Deployment/api"]);
}

#[test]
fn denial_of_a_resource_that_the_running_sync_has_not_reached_does_not_block() {
    let recorded = load("policy-denies-deployment").set(APP, "/status/operationState/phase", "Running");
    let recorded = recorded.set(APP, "/status/operationState/finishedAt", Value::Null);
    let recorded = recorded.set(APP, "/status/operationState/syncResult/resources", json!([]));
    recorded.check(&["retrying", "retrying admission-denied Deployment/api"]);
}

#[test]
fn difference_right_after_a_sync_is_not_yet_drift() {
    let recorded = load("sync-perpetual-drift");
    let now = recorded.ago(2);
    recorded.set(APP, "/status/operationState/finishedAt", now).check(&["progressing"]);
}

#[test]
fn resource_that_differs_is_never_unchanged() {
    let recorded =
        load(GREEN).set(APP, "/status/sync/status", "OutOfSync").set(APP, "/status/resources/0/status", "OutOfSync");
    assert_eq!(change_of(&recorded, "banner"), "skipped");
}

#[test]
fn later_waves_are_listed_as_pending() {
    let recorded = load("sync-wave-blocked");
    assert_eq!([change_of(&recorded, "database"), change_of(&recorded, "web")], ["created", "pending"]);
    let waves: Vec<_> = recorded.report().targets[0].resources.iter().filter_map(|resource| resource.wave).collect();
    assert_eq!(waves, [1, 2, 3]);
}

#[test]
fn context_that_only_shares_the_clusters_name_is_not_read() {
    let recorded = load("spoke-decoy-on-hub").set(
        "Deployment",
        "/metadata/annotations/argocd.argoproj.io~1tracking-id",
        "other:apps/Deployment:a/api",
    );
    recorded.check(&["unknown"]);
}

#[test]
fn next_retry_is_timed_as_the_controller_does() {
    let recorded = load("sync-retries-left").set(APP, "/status/operationState/operation/retry", json!({"limit": 5}));
    let recorded = recorded.set(APP, "/status/operationState/retryCount", 3).set(
        APP,
        "/status/operationState/finishedAt",
        "2030-01-01T00:00:00Z",
    );
    assert!(recorded.text().contains("tries again at 2030-01-01T00:00:40Z"), "{}", recorded.text());
}

#[test]
fn unread_hook_after_a_dry_run_withholds_green() {
    load("dry-run-after-hook").forbid("Job.batch").check(&["unknown"]);
}
