//! The order of findings whose workloads name each other.

use serde_json::{Value, json};

use crate::recorded::{Recorded, load};

/// Gives each workload this log. The environments are forgotten.
fn logging(logs: &[(&str, &str)]) -> Recorded {
    let mut recorded = load("dependency-fails-first").set("Deployment", "/hashesOfHosts", json!([]));
    for read in recorded.0["reads"].as_array_mut().unwrap() {
        if let Some(pod) = read["query"]["log"]["pod"].as_str() {
            let log = logs.iter().find(|(workload, _)| pod.starts_with(workload)).map_or("it failed", |(_, log)| log);
            read["answer"] = json!({ "lines": [log] });
        }
    }
    recorded
}

/// Each finding's workload, and after `<` the one that it follows from.
fn order(recorded: &Recorded) -> Vec<String> {
    let findings = recorded.report().targets.remove(0).findings.into_iter();
    findings
        .map(|it| [it.resource.name].into_iter().chain(it.follows_from.map(|it| it.name)).collect::<Vec<_>>().join("<"))
        .collect()
}

#[test]
fn workload_that_others_name_comes_first() {
    assert_eq!(order(&load("dependency-fails-first")), ["storage", "accounts<storage", "billing<storage"]);
}

#[test]
fn service_is_recognised_by_its_address() {
    let address = load("dependency-fails-first").first("Service")["spec"]["clusterIP"].clone();
    let log = format!("dial tcp {}:5432: connect: connection refused", address.as_str().unwrap());
    assert_eq!(order(&logging(&[("accounts", &log)])), ["storage", "accounts<storage", "billing"]);
}

#[test]
fn chain_is_followed_to_its_start() {
    let recorded =
        logging(&[("accounts", "GET http://billing/health: 503"), ("billing", "lookup vault-db: no such host")]);
    assert_eq!(order(&recorded), ["storage", "billing<storage", "accounts<billing"]);
}

#[test]
fn cycle_keeps_every_finding_and_one_of_them_first() {
    let order = order(&logging(&[("accounts", "billing:80 refused"), ("billing", "accounts:80 refused")]));
    assert_eq!((order.len(), order.iter().filter(|it| it.contains('<')).count()), (3, 1), "{order:?}");
    assert!(order[1].ends_with(&format!("<{}", order[0])), "{order:?}");
}

#[test]
fn ordinary_word_or_host_elsewhere_is_no_dependency() {
    let recorded = logging(&[("accounts", "storage is full"), ("billing", "vault-db.staging.svc:5432 refused")]);
    assert_eq!(order(&recorded), ["accounts", "billing", "storage"]);
}

#[test]
fn forbidden_services_lose_only_the_order() {
    let recorded = load("dependency-fails-first").forbid("Service");
    assert_eq!(order(&recorded), ["accounts", "billing", "storage"]);
}

#[test]
fn refusal_by_the_api_server_names_the_missing_permission() {
    let advice = |log: &str| json!(logging(&[("accounts", log)]).report().targets[0].findings[0].next).to_string();
    let plain = r#"User "system:serviceaccount:shop:api" cannot get resource "leases" in API group "coordination.k8s.io" in the namespace "shop""#;
    for log in [plain.to_owned(), json!({ "error": Value::from(plain) }).to_string()] {
        let advice = advice(&log);
        assert!(
            advice.contains("Allow ServiceAccount/api to get leases.coordination.k8s.io in namespace shop"),
            "{advice}"
        );
        assert!(
            advice.contains("auth can-i get leases.coordination.k8s.io") && !advice.contains("Correct the program"),
            "{advice}"
        );
    }
    let nodes =
        r#"User "system:serviceaccount:shop:api" cannot list resource "nodes" in API group "" at the cluster scope"#;
    assert!(advice(nodes).contains("to list nodes in the whole cluster, with a ClusterRole"));
    assert!(advice("403 Forbidden: user alice cannot list orders").contains("Correct the program"));
}
