//! A live run asks for the objects that the rules for pods need, and only when a symptom calls for them.

use std::path::Path;
use std::time::SystemTime;

use chrono::TimeDelta;
use rollout_why::testing::{Time, yaml};
use serde_json::Value;

use crate::server::{Reply, Server};
use crate::user::{Run, User};

/// A case of `tests/cases` as it would be if it were happening now.
fn objects_now(case: &str) -> Vec<Value> {
    fn shift(value: &mut Value, by: TimeDelta) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| shift(item, by)),
            Value::Object(fields) => fields.values_mut().for_each(|field| shift(field, by)),
            _ => {
                if let Some(time) = value.as_str().and_then(|text| text.parse::<Time>().ok()) {
                    *value = (time + by).to_rfc3339().into();
                }
            }
        }
    }
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(case);
    let read = |file| std::fs::read_to_string(folder.join(file)).unwrap();
    let expect: Value = serde_json::from_str(&read("expect.json")).unwrap();
    let at: Time = expect["at"].as_str().unwrap().parse().unwrap();
    let mut list = yaml::documents(&read("input.yaml")).unwrap().remove(0);
    shift(&mut list, Time::from(SystemTime::now()) - at);
    serde_json::from_value(list["items"].take()).unwrap()
}

/// Diagnoses the Application among the objects. The server refuses each path that has `forbidden` in it.
fn live(objects: Vec<Value>, forbidden: Option<&'static str>) -> (Run, Server) {
    let application = objects.iter().find(|object| object["kind"] == "Application").unwrap();
    let arguments = format!("{} -o json", application["metadata"]["name"].as_str().unwrap());
    let server = Server::start(objects, move |request| match forbidden {
        Some(part) if request.path.contains(part) => Reply::Status(403),
        _ => Reply::Usual,
    });
    (User::of(&server).run(&arguments), server)
}

/// The verdict, and the code of each finding.
fn outline(run: &Run) -> Vec<String> {
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    let findings = report["targets"][0]["findings"].as_array().into_iter().flatten();
    let words = [&report["verdict"]].into_iter().chain(findings.map(|finding| &finding["code"]));
    words.map(|word| word.as_str().unwrap().to_owned()).collect()
}

/// Checks that the read of `path` is made and adds `evidence`, and that forbidding it loses that evidence and no more.
#[track_caller]
fn adds_evidence(case: &str, path: &'static str, evidence: &str, code: &str) {
    let (run, server) = live(objects_now(case), None);
    assert!(server.was_asked_for(path), "{:#?}", server.requests());
    assert_eq!(outline(run.expect(3, evidence)), ["retrying", code]);
    let (run, _) = live(objects_now(case), Some(path));
    assert_eq!(outline(run.expect(3, "forbidden")), ["retrying", code]);
    assert!(!run.stdout.contains(evidence), "{}", run.stdout);
}

#[test]
fn nodes_are_listed_for_a_selector_or_a_taint() {
    adds_evidence("nodes/selector-fits-no-node", "/nodes", "disktype: ssd", "unschedulable");
    adds_evidence("nodes/taint-not-tolerated", "/nodes", "dedicated=platform:NoSchedule", "unschedulable");
}

#[test]
fn volume_is_read_for_its_zone() {
    adds_evidence("nodes/volume-in-other-zone", "/persistentvolumes/", "zone=eu-west-1c", "unschedulable");
}

#[test]
fn node_is_read_for_its_architecture() {
    adds_evidence("restarts/wrong-arch-containerd", "/nodes/", "kubernetes.io/arch: amd64", "image-not-found");
}

#[test]
fn events_are_read_for_the_autoscalers_answer() {
    adds_evidence("nodes/autoscaler-at-max", "/events", "max node group size reached", "unschedulable");
}

#[test]
fn nominated_node_claim_is_read_and_is_believed_to_be_coming_if_that_is_forbidden() {
    let mut objects = objects_now("nodes/karpenter-node-coming");
    let claim = objects.iter_mut().find(|object| object["kind"] == "NodeClaim").unwrap();
    claim["status"]["conditions"] =
        serde_json::json!([{"type": "Launched", "status": "False", "reason": "LaunchFailed", "message": "no quota"}]);
    let (run, _) = live(objects.clone(), None);
    assert_eq!(outline(run.expect(3, "no quota")), ["retrying", "unschedulable"]);
    let (run, _) = live(objects, Some("/nodeclaims"));
    assert_eq!(outline(run.expect(3, "forbidden")), ["progressing", "unschedulable"]);
}

#[test]
fn autoscaler_behind_a_scaled_object_is_read() {
    let (run, _) = live(objects_now("restarts/keda-hpa-no-metrics"), None);
    assert_eq!(outline(run.expect(3, "FailedGetExternalMetric")), ["retrying", "resource-failing"]);
    let (run, _) = live(objects_now("restarts/keda-hpa-no-metrics"), Some("/horizontalpodautoscalers"));
    assert!(run.stdout.contains("forbidden") && !run.stdout.contains("FailedGetExternalMetric"), "{}", run.stdout);
}

#[test]
fn nothing_outside_the_namespace_is_read_without_a_symptom_that_calls_for_it() {
    for (case, expected) in [
        ("meshes/gateway-injected", &["healthy"][..]),
        ("restarts/old-oom", &["healthy"]),
        ("nodes/scale-up-under-way", &["progressing", "unschedulable"]),
        ("nodes/no-group-fits", &["retrying", "unschedulable"]),
        ("meshes/proxy-down-app-crashes", &["retrying", "probe-failing"]),
    ] {
        let (run, server) = live(objects_now(case), None);
        assert_eq!(outline(&run), expected, "{case}");
        for path in ["/nodes", "/nodeclaims", "/persistentvolumes/", "/horizontalpodautoscalers"] {
            assert!(!server.was_asked_for(path), "{case} asks for {path}");
        }
    }
}
