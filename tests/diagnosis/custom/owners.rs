//! Finding the pods under a custom resource: through long chains of owners, and in a crowded namespace.

use rollout_why::testing::diagnose;
use serde_json::{Value, json};

use super::now;
use crate::recorded::{Recorded, load, outline, report_of};

const FIXTURE: &str = "operator-two-levels-deep";

fn owner(level: usize) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Layer", "name": format!("layer-{level}"), "uid": format!("u{level}")})
}

/// Custom resources that say that they are ready, each owned by the one before, with a pod under the last.
fn chain(length: usize, image: &str) -> Vec<String> {
    let layers = (0..length).map(|level| {
        let owners: Vec<_> = level.checked_sub(1).map(owner).into_iter().collect();
        let metadata = json!({"name": owner(level)["name"], "uid": owner(level)["uid"], "namespace": "shop", "ownerReferences": owners});
        json!({"apiVersion": "example.com/v1", "kind": "Layer", "metadata": metadata, "status": {"phase": "Ready"}})
    });
    let is_well = !image.contains(' ');
    let state = if is_well {
        json!({"running": {}})
    } else {
        json!({"waiting": {"reason": "InvalidImageName", "message": "invalid reference format"}})
    };
    let pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "worker", "namespace": "shop", "ownerReferences": [owner(length - 1)]},
        "spec": {"nodeName": "node", "restartPolicy": "Always", "containers": [{"name": "main", "image": image}]},
        "status": {
            "phase": if is_well { "Running" } else { "Pending" },
            "conditions": [{"type": "Ready", "status": if is_well { "True" } else { "False" }}],
            "containerStatuses": [{"name": "main", "ready": is_well, "state": state}],
        },
    });
    let items: Vec<_> = layers.chain([pod]).collect();
    outline(&report_of(&json!({"kind": "List", "items": items}).to_string(), now()))
}

#[test]
fn failing_pod_is_found_under_a_long_chain_of_owners() {
    for length in [1, 7, 32] {
        assert!(chain(length, "not an image")[1].ends_with("image-invalid Layer/layer-0"), "{length}");
        assert_eq!(chain(length, "worker:1"), ["healthy"], "{length}");
    }
}

#[test]
fn chain_past_the_limit_is_unknown() {
    assert_eq!(chain(33, "not an image"), ["unknown"]);
    assert_eq!(chain(200, "not an image"), ["unknown"]);
}

#[test]
fn pod_behind_an_owner_that_cannot_be_read_withholds_green() {
    let recorded = load(FIXTURE).set("Broker", "/status", json!({"phase": "Ready"}));
    recorded.forbid(&format!("Pool.{FIXTURE}.example.com")).check(&["unknown"]);
}

/// What is asked about pods when the namespace has too many to list.
fn asked_about_pods(mut recorded: Recorded) -> Vec<Value> {
    let scope = json!({"cluster": "home", "kind": "Pod", "namespace": FIXTURE});
    recorded.0["reads"].as_array_mut().unwrap().retain(|read| read["query"]["list"]["scope"] != scope);
    let recorded = recorded.answer(json!({"listIfFew": {"scope": scope}}), json!({"holds": false}));
    let wants = diagnose(&recorded.snapshot()).wants.into_iter().map(|query| json!(query));
    wants.filter(|query| query.as_object().unwrap().values().any(|it| it["scope"] == scope)).collect()
}

#[test]
fn custom_resource_never_lists_all_pods_of_a_crowded_namespace() {
    let alone = |spec| {
        load(FIXTURE)
            .without(|it| it["kind"] == "StatefulSet" || it["kind"] == "Deployment")
            .set("Broker", "/spec", spec)
            .set("Broker", "/status", json!({"phase": "Ready"}))
    };
    assert_eq!(asked_about_pods(alone(json!({"endpoints": [{"port": "metrics"}]}))), [] as [Value; 0]);
    let asked = asked_about_pods(alone(json!({"replicas": 3})));
    assert_eq!(asked.iter().map(|it| &it["listLabelled"]["selector"]).collect::<Vec<_>>(), ["!pod-template-hash"]);
}
