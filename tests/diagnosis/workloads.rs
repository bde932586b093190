//! Look-alikes of the recorded workload failures.

use serde_json::json;

use crate::recorded::load;

const DENIED: [&str; 2] = ["blocked", "blocked admission-denied Deployment/api"];

#[test]
fn denial_is_quoted_once() {
    let text = load("policy-denies-deployment").text();
    let quoted = text.lines().filter(|line| line.starts_with("  |") && line.contains("no approved execution"));
    assert_eq!(quoted.count(), 1, "{text}");
}

#[test]
fn event_alone_proves_a_denial() {
    let recorded = load("policy-denies-deployment").set("ReplicaSet", "/status/conditions", json!([]));
    recorded.set("Deployment", "/status/conditions", json!([])).check(&DENIED);
}

#[test]
fn event_whose_time_cannot_be_read_is_kept() {
    let recorded = load("policy-denies-statefulset").set("Event", "/lastTimestamp", "last Tuesday").set(
        "Event",
        "/firstTimestamp",
        7,
    );
    recorded.check(&["blocked", "blocked admission-denied StatefulSet/db"]);
}

#[test]
fn denial_of_a_predecessor_with_the_same_name_is_ignored() {
    let recorded = load("policy-denies-statefulset").set("Event", "/involvedObject/uid", "another");
    recorded.check(&["retrying", "retrying create-failed StatefulSet/db"]);
}

#[test]
fn denial_from_before_the_current_revision_proves_nothing() {
    let recorded = load("policy-denies-statefulset");
    let now = recorded.ago(0);
    recorded.set("ControllerRevision", "/metadata/creationTimestamp", now).check(&["progressing"]);
}

#[test]
fn denial_is_found_without_access_to_replica_sets() {
    load("policy-denies-deployment").forbid("ReplicaSet.apps").check(&DENIED);
}

#[test]
fn statefulset_without_pods_or_readable_events_is_unknown() {
    load("policy-denies-statefulset").forbid("Event").check(&["unknown"]);
}

#[test]
fn pods_with_one_cause_are_one_finding_that_counts_them() {
    let report = load("unschedulable-selector").json();
    assert_eq!(report["targets"][0]["findings"][0]["count"], 5);
}

#[test]
fn pull_error_is_taken_from_events_where_the_status_drops_it() {
    let recorded = load("image-needs-password");
    let bare = json!({"reason": "ImagePullBackOff", "message": "Back-off pulling image \"private.lab/app:1\""});
    recorded
        .set("Pod", "/status/containerStatuses/0/state/waiting", bare)
        .check(&["retrying", "retrying image-unauthorized Deployment/api"]);
}

#[test]
fn silence_is_progress_for_a_minute() {
    for (name, kind) in [
        ("readiness-probe-fails", "Pod"),
        ("readiness-gate-unset", "Pod"),
        ("scheduler-not-running", "Pod"),
        ("load-balancer-pending", "Service"),
        ("volume-never-provisioned", "PersistentVolumeClaim"),
    ] {
        load(name).at_age(kind, 50).check(&["progressing"]);
    }
}

#[test]
fn killing_probe_is_recognised_once_its_events_have_expired() {
    let recorded = load("liveness-probe-kills").without(|object| object["kind"] == "Event");
    recorded.check(&["retrying", "retrying probe-failing Deployment/api"]);
}

#[test]
fn container_that_crashed_repeatedly_is_not_trusted_at_once() {
    let recorded = load("quiet-earlier-restarts");
    let lately = recorded.ago(20);
    let recorded = recorded.set("Pod", "/status/containerStatuses/0/state/running/startedAt", lately);
    recorded.check(&["retrying", "retrying crash-loop Deployment/api"]);
}

#[test]
fn sidecar_restarts_count_and_those_of_a_finished_init_container_do_not() {
    let recorded = load("sidecar-healthy").set("Pod", "/status/initContainerStatuses/0/restartCount", 4);
    let report = recorded.set("Pod", "/status/initContainerStatuses/1/restartCount", 1).json();
    let resources = report["targets"][0]["resources"].as_array().unwrap();
    let pod = &resources.iter().find(|resource| resource["kind"] == "Deployment").unwrap()["pods"][0];
    assert_eq!((&pod["ready"], &pod["restarts"]), (&json!("2/2"), &json!(1)));
}

#[test]
fn deadline_of_the_generation_before_does_not_block() {
    let recorded = load("deadline-too-short").set("Deployment", "/metadata/generation", 9).set(
        "Application",
        "/status/health/status",
        "Progressing",
    );
    recorded.check(&["progressing"]);
}

#[test]
fn pod_that_does_not_parse_is_named_and_the_rest_are_judged() {
    let mut is_first = true;
    let recorded = load("unschedulable-selector").edit("Pod", |pod| {
        if std::mem::take(&mut is_first) {
            pod["spec"]["containers"] = json!("many");
        }
    });
    recorded.check(&["retrying", "retrying unschedulable Deployment/api"]);
    assert!(recorded.text().contains("does not parse"));
}

#[test]
fn name_from_the_cluster_stays_one_word_in_a_command() {
    let hostile = |text: &str| text.replace("'policy-denies-deployment' with", "'x; rm $(y)' with");
    let recorded = load("policy-denies-deployment")
        .edit("Event", |event| event["message"] = hostile(event["message"].as_str().unwrap()).into());
    assert!(recorded.text().contains("get validatingadmissionpolicy 'x; rm $(y)' -o yaml"), "{}", recorded.text());
}
