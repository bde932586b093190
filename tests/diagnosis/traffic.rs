//! Services, Ingresses and the dependencies between workloads.

mod dependencies;
mod folding;
mod incidents;
mod ingresses;
mod services;

use rollout_why::testing::{
    Answer, Failure, FailureKind, Kind, Object, Origin, Query, Report, Snapshot, Time, diagnose, dump,
};
use serde_json::{Value, json};

use crate::recorded::{outline, plain_text};

/// The objects of a case in `tests/cases/traffic`, which a test may alter, and diagnose as a file or as a cluster.
#[derive(Clone)]
struct Case {
    objects: Vec<Value>,
    time: Time,
    question: Value,
    forbidden: Option<Kind>,
}

/// What a run against a cluster gave, and what it asked for in each round.
struct Live {
    report: Report,
    rounds: Vec<Vec<Query>>,
}

fn case(name: &str) -> Case {
    let read = |file| {
        std::fs::read_to_string(format!("{}/tests/cases/traffic/{name}/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    };
    let time = serde_json::from_str::<Value>(&read("expect.json")).unwrap()["at"].as_str().unwrap().parse().unwrap();
    let mut objects = dump::manifests(&read("input.yaml")).unwrap();
    let namespace = objects.iter().find(|it| it["kind"] == "Service").unwrap()["metadata"]["namespace"].clone();
    objects.push(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}));
    let application = &objects.iter().find(|it| it["kind"] == "Application").unwrap()["metadata"];
    let question = json!({"targets": [{"named": {"prefix": "app", "name": application["name"]}}], "namespace": application["namespace"]});
    Case { objects, time, question, forbidden: None }
}

impl Case {
    fn first(&self, kind: &str) -> Value {
        self.objects.iter().find(|it| it["kind"] == kind).unwrap().clone()
    }

    fn ago(&self, seconds: i64) -> Value {
        json!(self.time - chrono::TimeDelta::seconds(seconds))
    }

    fn edit(mut self, kind: &str, change: impl FnMut(&mut Value)) -> Self {
        assert!(self.objects.iter_mut().filter(|it| it["kind"] == kind).map(change).count() > 0, "there is no {kind}");
        self
    }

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

    fn asking(self, target: Value) -> Self {
        Self { question: json!({"targets": [target], "namespace": self.namespace()}), ..self }
    }

    fn named(self, kind: &str, name: &str) -> Self {
        self.asking(json!({"named": {"prefix": kind, "name": name}}))
    }

    fn forbid(self, kind: Kind) -> Self {
        Self { forbidden: Some(kind), ..self }
    }

    fn file(&self) -> Snapshot {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": self.objects});
        let mut snapshot = dump::read(&list.to_string(), self.time).unwrap();
        snapshot.question = serde_json::from_value(self.question.clone()).unwrap();
        snapshot
    }

    fn live(&self) -> Live {
        let Snapshot { origin: Origin::Dump(objects), question, .. } = self.file() else { panic!("it is no file") };
        let origin = Origin::Cluster { context: "test".into(), namespace: "default".into() };
        let (mut snapshot, mut rounds) = (Snapshot::new(self.time, question, origin), Vec::new());
        loop {
            let diagnosis = diagnose(&snapshot);
            if diagnosis.wants.is_empty() {
                return Live { report: diagnosis.report.unwrap(), rounds };
            }
            diagnosis.wants.iter().for_each(|query| snapshot.insert(query.clone(), self.answer(&objects, query)));
            rounds.push(diagnosis.wants.into_iter().collect());
        }
    }

    fn answer(&self, objects: &[Object], query: &Query) -> Answer {
        let Some(scope) = query.scope() else { return Answer::Absent };
        if self.forbidden.as_ref() == Some(&scope.kind) {
            return Answer::Unreadable(Failure::new(FailureKind::Forbidden, "forbidden"));
        }
        let is_asked_for = |it: &&Object| {
            it.kind == scope.kind
                && (scope.namespace.is_empty() || it.meta.namespace == scope.namespace)
                && query.name().is_none_or(|name| it.meta.name == name)
        };
        Answer::Objects(objects.iter().filter(is_asked_for).cloned().collect())
    }

    /// Holds both the file and the cluster to the outline, and gives the cluster's text on one line.
    #[track_caller]
    fn check(&self, expected: &[&str]) -> String {
        let reports = [("file", diagnose(&self.file()).report.unwrap()), ("cluster", self.live().report)];
        for (origin, report) in &reports {
            assert_eq!(outline(report), expected, "from the {origin}:\n{}", plain_text(report));
        }
        one_line(&reports[1].1)
    }
}

impl Live {
    fn asked_for(&self, kind: &Kind) -> bool {
        self.rounds.iter().flatten().any(|query| query.scope().is_some_and(|scope| scope.kind == *kind))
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
        let (with, without) = (case(name).live(), case(name).without("Service").without("Ingress").live());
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
        for case in [case(name), case(name).asking(json!("namespace")), case(name).asking(manifests)] {
            case.check(&["retrying", finding]);
        }
    }
}

#[test]
fn look_alikes_are_green_in_a_sweep() {
    for name in
        ["spare-service", "service-without-selector", "service-scaled-to-zero", "ingress-error-mended", "external-name"]
    {
        case(name).asking(json!("namespace")).check(&["healthy"]);
    }
}
