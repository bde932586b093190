//! A cause that many workloads share is one finding.

use serde_json::{Value, json};

use super::{Case, case};

/// A namespace with this many copies of a Deployment, each with one pod that is changed by `fail`.
fn many(count: usize, fail: impl Fn(usize, &mut Value)) -> Case {
    let mut all = case("service-selects-nothing").without("Service").without("Ingress").without("EndpointSlice");
    let one = json!(["Deployment", "ReplicaSet", "Pod"].map(|kind| all.first(kind))).to_string();
    let uids =
        ["Deployment", "ReplicaSet", "Pod"].map(|kind| all.first(kind)["metadata"]["uid"].as_str().unwrap().to_owned());
    all.objects.retain(|it| it["kind"] == "Application" || it["kind"] == "Namespace");
    for number in 0..count {
        let text = uids.iter().fold(one.replace("runner", &format!("app{number:02}")), |text, uid| {
            text.replace(uid, &format!("{uid}{number}"))
        });
        let [mut deployment, set, mut pod]: [Value; 3] = serde_json::from_str(&text).unwrap();
        (deployment["status"]["availableReplicas"], deployment["status"]["readyReplicas"]) = (0.into(), 0.into());
        let ready =
            pod["status"]["conditions"].as_array_mut().unwrap().iter_mut().find(|it| it["type"] == "Ready").unwrap();
        ready["status"] = "False".into();
        fail(number, &mut pod);
        all.objects.extend([deployment, set, pod]);
    }
    all.targeting(json!("namespace"))
}

fn lack(secret: &str, pod: &mut Value) {
    let waiting = json!({"reason": "CreateContainerConfigError", "message": format!("secret \"{secret}\" not found")});
    let status = &mut pod["status"]["containerStatuses"][0];
    (status["state"], status["ready"]) = (json!({ "waiting": waiting }), false.into());
    let conditions = pod["status"]["conditions"].as_array_mut().unwrap();
    conditions.iter_mut().filter(|it| it["type"] == "ContainersReady").for_each(|it| it["status"] = "False".into());
}

#[test]
fn twelve_deployments_that_lack_one_secret_are_one_finding() {
    let case = many(13, |number, pod| lack(if number < 12 { "db-login" } else { "other" }, pod));
    case.check_both(&[
        "retrying",
        "retrying missing-reference Deployment/app00-web",
        "retrying missing-reference Deployment/app12-web",
    ]);
    let first = case.cluster().diagnose().report.targets.remove(0).findings.remove(0);
    assert_eq!((first.count, first.also.len()), (12, 11));
}

#[test]
fn pods_of_one_lost_node_are_one_finding() {
    let mut case = many(12, |_, pod| pod["spec"]["nodeName"] = "worker-3".into());
    let ready = json!({"type": "Ready", "status": "Unknown", "reason": "NodeStatusUnknown", "lastTransitionTime": case.ago(200)});
    case.objects.push(json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "worker-3"}, "status": {"conditions": [ready]}}));
    case.check_both(&["retrying", "retrying node-not-ready Deployment/app00-web"]);
    assert_eq!(case.cluster().diagnose().report.targets[0].findings[0].also.len(), 11);
}
