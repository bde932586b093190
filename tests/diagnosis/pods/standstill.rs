//! Nothing is under way for ever, except a Job or a task that still runs.

use serde_json::json;

use super::case;
use crate::recorded::{Recorded, load};

const HOUR: i64 = 3600;

/// A Deployment whose one pod is ready.
fn ready() -> Recorded {
    load("quiet-log-of-errors")
}

#[test]
fn spec_that_no_controller_sees_is_a_finding_after_five_minutes() {
    let edited = || ready().set("Deployment", "/metadata/generation", 2);
    edited().at_age("Deployment", 200).judged().is("progressing");
    edited().after(400).judged().is("retrying not-reconciled").says("kube-controller-manager");
    edited().set("Deployment", "/metadata/specWritten", json!(null)).after(400).judged().is("progressing");
}

#[test]
fn status_that_its_pods_contradict_is_a_finding_once_the_spec_allows_no_more_time() {
    let behind = || ready().set("Deployment", "/status/availableReplicas", 0);
    behind().at_age("Deployment", 500).judged().is("progressing");
    behind().after(HOUR).judged().is("retrying not-reconciled").says("ready, by their own: 1");
    behind().set("Deployment", "/spec/minReadySeconds", 2 * HOUR).after(HOUR).judged().is("progressing");
    ready().after(HOUR).judged().is("healthy");
}

#[test]
fn pod_that_stays_unready_for_no_known_reason_is_a_finding() {
    let unready = || ready().set("Pod", "/status/conditions", json!([{"type": "Ready", "status": "False"}]));
    unready().at_age("Deployment", 500).judged().is("progressing");
    unready().after(HOUR).judged().is("retrying deadline-exceeded").says("nothing has changed for");
}

#[test]
fn job_may_run_for_any_time_but_not_past_its_deadline_or_its_pods() {
    let job = || {
        let job = case("restarts/job-index-has-failed").set("Job", "/status/failedIndexes", "");
        job.without(|object| object["status"]["phase"] == "Failed").after(100 * HOUR)
    };
    job().judged().is("progressing");
    job().set("Job", "/spec/activeDeadlineSeconds", HOUR).judged().is("retrying deadline-exceeded");
    let ended = || job().set("Pod", "/status/phase", "Succeeded");
    ended().judged().is("retrying not-reconciled");
    ended().set("Job", "/spec/managedBy", "kueue.x-k8s.io/multikueue").judged().is("progressing");
}

#[test]
fn pod_that_never_restarts_is_a_server_only_if_something_shows_it() {
    let pod = || case("restarts/server-that-never-restarts");
    let young = || pod().at_age("Pod", 600);
    let probed = || young().set("Pod", "/spec/containers/0/readinessProbe", json!({"tcpSocket": {"port": 80}}));
    young().judged().is("progressing");
    probed().judged().is("healthy");
    probed().set("Pod", "/metadata/annotations/helm.sh~1hook", "post-install").judged().is("progressing");
    pod().set("Pod", "/metadata/ownerReferences", json!([])).judged().is("progressing");
}

#[test]
fn workload_without_replicas_is_said_to_run_nothing_if_it_is_named() {
    let empty = ready().without(|object| object["kind"] == "Pod").set("Deployment", "/spec/replicas", 0);
    let empty = empty.set("Deployment", "/status", json!({"observedGeneration": 1}));
    empty.check(&["healthy"]);
    assert!(empty.text().contains("Deployment/api is scaled to 0"));
    assert!(!load("quiet-scaled-to-zero").text().contains("scaled to 0"));
}
