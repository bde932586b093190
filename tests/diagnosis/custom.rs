//! The conventions of custom resources, on a kind that no rule knows.

use serde_json::{Value, json};

use crate::recorded::{load, outline, report_of};

#[track_caller]
fn check(spec: Value, status: Value, expected: &str) {
    let metadata = json!({"name": "a", "namespace": "shop", "generation": 2});
    let object =
        json!({"apiVersion": "example.com/v1", "kind": "Thing", "metadata": metadata, "spec": spec, "status": status});
    assert_eq!(outline(&report_of(&object.to_string(), chrono::DateTime::UNIX_EPOCH))[0], expected, "{status}");
}

#[track_caller]
fn check_conditions(conditions: &[(&str, &str, &str)], expected: &str) {
    let conditions: Vec<_> = conditions
        .iter()
        .map(|(kind, status, reason)| json!({"type": kind, "status": status, "reason": reason}))
        .collect();
    check(json!({}), json!({"conditions": conditions}), expected);
}

#[test]
fn conditions_of_either_polarity_are_understood() {
    check_conditions(&[("Ready", "True", ""), ("Degraded", "False", "")], "healthy");
    check_conditions(&[("Ready", "True", ""), ("Degraded", "True", "")], "retrying");
    check_conditions(&[("Ready", "False", "NoCapacity")], "retrying");
    check_conditions(&[("Ready", "False", "Creating")], "progressing");
    check_conditions(&[("Ready", "Unknown", "")], "progressing");
    check_conditions(&[("Available", "Degraded", "")], "retrying");
}

#[test]
fn part_that_is_off_does_not_count_against_a_ready_resource() {
    check_conditions(&[("Ready", "True", ""), ("BackupReady", "False", "NoBucket")], "healthy");
    check_conditions(&[("ClusterAvailable", "False", "NoEndpoints")], "progressing");
}

#[test]
fn status_of_an_earlier_generation_is_neither_green_nor_a_failure() {
    for status in ["True", "False"] {
        check(
            json!({}),
            json!({"observedGeneration": 1, "conditions": [{"type": "Ready", "status": status}]}),
            "progressing",
        );
        check(
            json!({}),
            json!({"conditions": [{"type": "Ready", "status": status, "observedGeneration": 1}]}),
            "progressing",
        );
    }
}

#[test]
fn phases_states_and_counts_are_read() {
    check(json!({}), json!({"phase": "Running"}), "healthy");
    check(json!({}), json!({"state": "PROVISIONING"}), "progressing");
    check(json!({}), json!({"jobStatus": {"state": "FAILED"}}), "retrying");
    check(json!({"replicas": 3}), json!({"readyReplicas": 1}), "progressing");
    check(json!({}), json!({"phase": "Ready", "history": [{"phase": "Failed"}]}), "healthy");
}

#[test]
fn suspension_is_a_hold() {
    check(json!({"suspend": true}), json!({}), "waiting");
    check_conditions(&[("Synced", "False", "ReconcilePaused")], "waiting");
}

#[test]
fn status_that_shows_nothing_wrong_is_healthy() {
    check(json!({}), Value::Null, "healthy");
    check(json!({}), json!({"endpoint": "db:5432"}), "healthy");
}

#[test]
fn warning_event_speaks_only_where_the_status_does_not() {
    let with_warning = |status: Value| {
        let recorded = load("app-resource-not-ready").set("Database", "/status", status);
        let about = json!({"kind": "Database", "name": "orders"});
        let event = json!({"apiVersion": "v1", "kind": "Event", "involvedObject": about, "type": "Warning", "reason": "Refused", "message": "no room", "lastTimestamp": recorded.ago(5)});
        let scope = json!({"cluster": "home", "kind": "Event", "namespace": "app-resource-not-ready"});
        recorded.answer(json!({"list": {"scope": scope}}), json!({"objects": [event]}))
    };
    for status in [Value::Null, json!({"phase": "Creating"})] {
        with_warning(status).check(&["retrying", "retrying resource-failing Database/orders"]);
    }
    with_warning(json!({"conditions": [{"type": "Ready", "status": "True"}]})).check(&["healthy"]);
}
