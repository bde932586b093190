//! Services, Ingresses and the dependencies between workloads.

mod dependencies;
mod folding;
mod incidents;
mod ingresses;
mod services;

use rollout_why::testing::{Kind, Object, Report};
use serde_json::{Value, json};

use crate::case::Case;
use crate::recorded::{outline, plain_text};

/// A case in `tests/cases/traffic`, with its Application as the target.
fn case(name: &str) -> Case {
    let case = crate::case::case(&format!("traffic/{name}"));
    let application = &case.first("Application")["metadata"];
    let question = json!({"targets": [{"named": {"prefix": "app", "name": application["name"]}}], "namespace": application["namespace"]});
    Case { question, ..case }
}

impl Case {
    /// Also takes the kind out of the Application.
    fn without(mut self, kind: &str) -> Self {
        self.objects.retain(|it| it["kind"] != kind);
        self.edit("Application", |application| {
            for pointer in ["/status/resources", "/status/operationState/syncResult/resources"] {
                application.pointer_mut(pointer).unwrap().as_array_mut().unwrap().retain(|it| it["kind"] != kind);
            }
        })
    }

    fn with(mut self, mut object: Value) -> Self {
        object["metadata"]["namespace"] = self.namespace();
        self.objects.push(object);
        self
    }

    /// Adds an object that the Application deploys.
    fn deploying(self, object: Value) -> Self {
        let (group, version) = object["apiVersion"].as_str().unwrap().split_once('/').unwrap_or(("", "v1"));
        let (kind, name, namespace) = (&object["kind"], &object["metadata"]["name"], self.namespace());
        let row = json!({"group": group, "version": version, "kind": kind, "name": name, "namespace": namespace, "status": "Synced"});
        self.edit("Application", |it| it["status"]["resources"].as_array_mut().unwrap().push(row.clone())).with(object)
    }

    fn namespace(&self) -> Value {
        self.first("Application")["spec"]["destination"]["namespace"].clone()
    }

    fn targeting(self, target: Value) -> Self {
        Self { question: json!({"targets": [target], "namespace": self.namespace()}), ..self }
    }

    fn named(self, kind: &str, name: &str) -> Self {
        self.targeting(json!({"named": {"prefix": kind, "name": name}}))
    }

    /// Holds both the file and the cluster to the outline, and gives the cluster's text on one line.
    #[track_caller]
    fn check_both(&self, expected: &[&str]) -> String {
        one_line(&self.check(expected).cluster().diagnose().check(expected).report)
    }
}

fn one_line(report: &Report) -> String {
    plain_text(report).split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn healthy_service_and_ingress_cost_no_round_trip() {
    for name in [
        "target-port-found",
        "external-name",
        "backend-is-an-action",
        "service-for-others-pods",
        "service-scaled-to-zero",
    ] {
        let (with, without) =
            (case(name).cluster().diagnose(), case(name).without("Service").without("Ingress").cluster().diagnose());
        assert_eq!(outline(&with.report), ["healthy"], "{name}");
        assert_eq!(with.rounds.len(), without.rounds.len(), "{name}: {:#?}", with.rounds);
        assert!(!with.asked_for(&Kind::ENDPOINT_SLICE), "{name}");
    }
}

#[test]
fn fault_is_found_in_an_application_a_sweep_and_manifests() {
    for (name, finding) in [
        ("service-selects-nothing", "retrying no-endpoints Service/runner"),
        ("target-port-name-unknown", "retrying no-endpoints Service/handbook"),
        ("ingress-backend-missing", "retrying ingress-failing Ingress/edge"),
        ("alb-change-not-applied", "retrying ingress-failing Ingress/shop"),
        ("gce-change-not-applied", "retrying ingress-failing Ingress/api"),
    ] {
        let declare = |kind: &str| {
            let object = Object::new(case(name).first(kind));
            json!({"kind": object.kind, "version": "v1", "namespace": "", "name": object.meta.name, "isHook": false})
        };
        let declared = ["Deployment", "Service", "Ingress"].map(declare);
        let manifests = json!({"manifests": {"name": "k8s", "objects": declared}});
        for case in [case(name), case(name).targeting(json!("namespace")), case(name).targeting(manifests)] {
            case.check_both(&["retrying", finding]);
        }
    }
}

#[test]
fn look_alikes_are_green_in_a_sweep() {
    for name in
        ["spare-service", "service-without-selector", "service-scaled-to-zero", "ingress-error-mended", "external-name"]
    {
        case(name).targeting(json!("namespace")).check_both(&["healthy"]);
    }
}
