//! Preflights that were recorded in the lab by `tests/live/preflight/check`, as they are and with some answers altered.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::recorded::{Recorded, entries, load, outline};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/live/preflight/recorded")
}

fn case(name: &str) -> Recorded {
    load(folder().join(name))
}

/// Gives every dry run of a pod this answer.
fn pods_get(mut recorded: Recorded, answer: Value) -> Recorded {
    let reads = recorded.0["reads"].as_array_mut().unwrap().iter_mut();
    let of_pods = reads.filter(|read| read["query"]["dryRun"]["trial"].get("pod").is_some());
    assert!(of_pods.map(|read| read["answer"] = answer.clone()).count() > 0, "no pod was tried");
    recorded
}

fn pods_refused(message: &str) -> Recorded {
    pods_get(case("pod-denied"), json!({"lines": [message]}))
}

#[test]
fn no_single_failed_request_turns_an_alarm_into_a_pass() {
    for folder in entries(&folder()) {
        let recorded = load(&folder);
        let before = outline(&recorded.report());
        let reads = recorded.0["reads"].as_array().unwrap().iter().enumerate();
        for (index, _) in reads.filter(|(_, read)| read["query"]["manifest"].is_null()) {
            let mut altered = recorded.clone();
            altered.0["reads"][index]["answer"] = json!({"unreadable": {"cause": "forbidden", "why": "forbidden"}});
            let after = outline(&altered.report());
            let context = format!("{}, without {}", folder.display(), altered.0["reads"][index]["query"]);
            assert!(after[0] != "healthy" || before[0] == "healthy", "{context}");
            assert!(after[0] != "blocked" || before[0] == "blocked", "{context}");
        }
    }
}

#[test]
fn what_keeps_admission_from_judging_is_unknown() {
    for message in [
        "admission webhook \"audit.example.com\" does not support dry run",
        "pods is forbidden: User \"ci\" cannot create resource \"pods\" in API group \"\" in the namespace \"shop\"",
        "admission webhook \"verify.example.com\" denied the request: dial tcp 10.0.0.9:443: i/o timeout",
        "pods \"api-\" is forbidden: status unknown for quota: budget, resources: pods",
        "etcdserver: request timed out",
    ] {
        pods_refused(message).check(&["unknown"]);
    }
}

#[test]
fn policy_that_quotes_the_api_server_is_still_a_denial() {
    for said in ["User \"x\" cannot do that", "serviceaccount \"a\" not found", "pods \"a\" already exists"] {
        let message = format!("admission webhook \"rules.example.com\" denied the request: {said}");
        pods_refused(&message).check(&["blocked", "blocked admission-denied Deployment/api"]);
    }
}

#[test]
fn refusal_that_is_not_recognised_is_never_certain() {
    let recorded = pods_refused("pods \"api-\" is forbidden: a plugin of this vendor says no");
    recorded.check(&["retrying", "retrying create-failed Deployment/api"]);
}

#[test]
fn quota_that_cannot_be_read_leaves_a_surge_unknown() {
    case("surge-over-quota").forbid("ResourceQuota").check(&["unknown"]);
    case("surge-over-quota").forbid("Pod").check(&["unknown"]);
}

#[test]
fn argo_rollout_needs_room_by_its_strategy() {
    let with = |strategy: Value| {
        let recorded = case("old-pod-goes-first").set("Deployment", "/spec/strategy", strategy);
        let recorded =
            recorded.set("Deployment", "/apiVersion", "argoproj.io/v1alpha1").set("Deployment", "/kind", "Rollout");
        let text =
            recorded.0.to_string().replace(r#""Deployment.apps""#, r#""Rollout.argoproj.io","version":"v1alpha1""#);
        Recorded(serde_json::from_str(&text).unwrap())
    };
    let hangs = ["retrying", "retrying quota-exceeded Rollout/api"];
    with(json!({"canary": {"maxUnavailable": 1}})).check(&["healthy"]);
    with(json!({"canary": {"maxUnavailable": 1, "trafficRouting": {"istio": {}}}})).check(&hangs);
    with(json!({"blueGreen": {"activeService": "api"}})).check(&hangs);
}

#[test]
fn denial_does_not_count_where_every_pod_exists_already() {
    let unready = case("unchanged-in-full-quota").set("Deployment", "/status/readyReplicas", 0);
    let denial = json!({"lines": ["pods \"api-\" is forbidden: violates PodSecurity \"restricted:latest\": no"]});
    let recorded = pods_get(unready, denial);
    assert!(recorded.report().targets[0].findings.is_empty());
    assert!(recorded.text().contains("the next one would fail"));
}
