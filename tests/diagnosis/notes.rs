//! Each reason for which a symptom is only a note, beside a look-alike in which it counts.

use rollout_why::testing::Report;
use serde_json::json;

use crate::case::Case;
use crate::recorded::load;

#[track_caller]
fn check_note(report: &Report, start: &str, code: &str) {
    let (notes, findings) = (&report.targets[0].notes, &report.targets[0].findings);
    assert!(notes.iter().any(|it| it.starts_with(start) && it.ends_with(&format!("[{code}]"))), "{notes:?}");
    assert!(findings.iter().all(|finding| finding.code.name() != code), "{findings:?}");
}

#[test]
fn failure_before_the_revision_asked_for_is_a_note() {
    check_note(
        &load("image-tag-missing").asking_for("deadbeef0").report(),
        "Before the revision asked for",
        "image-not-found",
    );
}

#[test]
fn failure_of_a_resource_that_is_no_longer_in_the_source_is_a_note() {
    let extraneous = load("image-tag-missing")
        .set("Application", "/status/sync/status", "OutOfSync")
        .set("Application", "/status/resources/0/status", "OutOfSync")
        .set("Application", "/status/resources/0/requiresPruning", true);
    check_note(&extraneous.report(), "Left from an earlier rollout", "image-not-found");
    load("image-tag-missing").check(&["retrying", "retrying image-not-found Deployment/api"]);
}

#[test]
fn failed_job_under_a_resource_that_says_it_is_well_is_a_note() {
    let file = |ready: &str| {
        let metadata = json!({"name": "nightly", "namespace": "shop", "uid": "1"});
        let backup = json!({"apiVersion": "example.com/v1", "kind": "Backup", "metadata": metadata,
            "status": {"conditions": [{"type": "Ready", "status": ready, "reason": "Creating"}]}});
        let owner = json!({"apiVersion": "example.com/v1", "kind": "Backup", "name": "nightly", "uid": "1"});
        let job = json!({"apiVersion": "batch/v1", "kind": "Job",
            "metadata": {"name": "run", "namespace": "shop", "ownerReferences": [owner]},
            "status": {"conditions": [{"type": "Failed", "status": "True", "reason": "BackoffLimitExceeded"}]}});
        Case { objects: vec![backup, job], time: "2026-01-01T00:00:00Z".parse().unwrap(), question: json!({}) }
    };
    check_note(&file("True").report(), "Backup/nightly says that it is well", "job-failed");
    file("False").check(&["retrying", "retrying job-failed Backup/nightly"]);
}
