//! Kubernetes' own kinds have rules, and are never judged by the conventions of operators.

use serde_json::{Value, json};

use super::{condition, thing, verdict};

fn of(api_version: &str, kind: &str, status: Value) -> String {
    let mut object = thing(json!({}), status);
    (object["apiVersion"], object["kind"]) = (api_version.into(), kind.into());
    verdict(&object)
}

#[test]
fn budget_fails_only_if_its_controller_cannot_count_the_pods() {
    let budget = |healthy, text| {
        let status = json!({"currentHealthy": healthy, "desiredHealthy": 1, "conditions": [condition(text, 300)]});
        of("policy/v1", "PodDisruptionBudget", status)
    };
    assert_eq!(budget(1, "DisruptionAllowed=False InsufficientPods"), "healthy");
    assert_eq!(budget(0, "DisruptionAllowed=False InsufficientPods"), "healthy");
    assert_eq!(budget(1, "DisruptionAllowed=False SyncFailed: found no controllers for pod"), "retrying");
}

#[test]
fn attachment_counts_its_error_only_until_it_is_attached() {
    let attachment = |status| of("storage.k8s.io/v1", "VolumeAttachment", status);
    let error = json!({"message": "rpc error"});
    assert_eq!(attachment(json!({"attached": false})), "progressing");
    assert_eq!(attachment(json!({"attached": false, "attachError": error})), "retrying");
    assert_eq!(attachment(json!({"attached": true, "detachError": error})), "healthy");
}

#[test]
fn node_and_api_service_are_judged_by_their_own_conditions() {
    let with =
        |texts: &[&str]| json!({"conditions": texts.iter().map(|text| condition(text, 300)).collect::<Vec<_>>()});
    assert_eq!(of("v1", "Node", with(&["Ready=True", "FrequentRestartError=True"])), "healthy");
    assert_eq!(of("v1", "Node", with(&["Ready=True", "DiskPressure=True"])), "retrying");
    assert_eq!(of("v1", "Node", with(&["Ready=Unknown NodeStatusUnknown"])), "retrying");
    assert_eq!(of("apiregistration.k8s.io/v1", "APIService", with(&["Available=False MissingEndpoints"])), "retrying");
}

#[test]
fn built_in_kind_without_a_rule_is_not_guessed_at() {
    assert_eq!(of("resource.k8s.io/v1", "ResourceClaim", json!({"phase": "Failed"})), "unknown");
}
