//! `--preflight` against a fake API server: what is sent, and what never is.

use serde_json::{Value, json};

use crate::server::{Reply, Request, Server, objects_of};
use crate::user::User;

const CHANGE: &str = r#"
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: never-to-be-seen}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: kept-out-of-reports}}
---
# Source: shop/templates/empty.yaml
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers:
        - name: main
          image: example.com/api:2
          env: [{name: MODE, value: kept-out-of-reports}]
          envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: login}}]
"#;

/// Accepts every write, but gives `for_pods` to that of a pod.
fn cluster(objects: Vec<Value>, for_pods: Option<Reply>) -> Server {
    Server::start(objects, move |request| match (request.method.as_str(), &for_pods) {
        ("GET", _) => Reply::Usual,
        (_, Some(reply)) if is_for_pods(request) => reply.clone(),
        _ if request.path.contains("selfsubjectreviews") => {
            Reply::Json(json!({"metadata": {}, "status": {"userInfo": {"username": "ci-bot"}}}))
        }
        _ => Reply::Text(201, request.body.clone()),
    })
}

fn is_for_pods(request: &Request) -> bool {
    request.path.contains("/pods?")
}

fn denial(said: &str) -> Option<Reply> {
    let message = format!("admission webhook \"rules.example.com\" denied the request: {said}");
    Some(Reply::Text(400, json!({"kind": "Status", "message": message}).to_string()))
}

fn user_of(server: &Server) -> User {
    let user = User::of(server);
    user.write("change.yaml", CHANGE);
    user
}

#[test]
fn every_write_is_a_dry_run_and_no_secret_is_sent() {
    let server = cluster(Vec::new(), None);
    user_of(&server).run("--preflight -f change.yaml -n shop").expect(0, "nothing stands in the way");
    let requests = server.requests();
    let mut writes: Vec<_> = requests.iter().filter(|it| it.method != "GET").map(|it| it.path.as_str()).collect();
    assert!(writes.iter().all(|path| path.contains("?dryRun=All&")), "{writes:?}");
    writes = writes.iter().filter_map(|path| path.split_once("/namespaces/shop/")?.1.split('?').next()).collect();
    writes.sort_unstable();
    assert_eq!(writes, ["configmaps", "deployments", "pods", "replicasets"]);
    assert!(!requests.iter().any(|it| it.path.contains("secrets") || it.body.contains("never-to-be-seen")));
}

#[test]
fn pod_has_the_owner_and_the_label_that_its_controller_would_give() {
    let server = cluster(Vec::new(), None);
    user_of(&server).run("--preflight -f change.yaml").expect(0, "");
    let pod: Value = serde_json::from_str(&server.requests().into_iter().find(is_for_pods).unwrap().body).unwrap();
    let (owner, hash) = (&pod["metadata"]["ownerReferences"][0], &pod["metadata"]["labels"]["pod-template-hash"]);
    assert_eq!((&owner["kind"], &owner["controller"]), (&json!("ReplicaSet"), &json!(true)));
    assert_eq!(owner["name"], format!("api-{}", hash.as_str().unwrap()));
}

#[test]
fn recording_replays_the_same_and_holds_no_value() {
    let server = cluster(Vec::new(), denial("MODE may not be kept-out-of-reports"));
    let user = user_of(&server);
    let live = user.run("--preflight -f change.yaml -n shop --record saved.json -o markdown");
    live.expect(1, "rules.example.com");
    assert_eq!(user.run("--from saved.json -o markdown").expect(1, "").stdout, live.stdout);
    let written = live.stdout + &user.read("saved.json");
    assert!(!written.contains("never-to-be-seen") && !written.contains("kept-out-of-reports"), "{written}");
}

#[test]
fn denial_that_names_our_user_is_not_certain() {
    for (said, code) in [("ci-bot may not create pods", 4), ("ask ci-bot-owners for an exception", 1)] {
        let server = cluster(Vec::new(), denial(said));
        user_of(&server).run("--preflight -f change.yaml").expect(code, said);
    }
}

#[test]
fn fault_of_the_server_is_neither_a_pass_nor_a_refusal() {
    for reply in [Reply::Status(500), Reply::Text(403, "<html>proxy</html>".into()), Reply::Text(200, "{}".into())] {
        let server = cluster(Vec::new(), Some(reply));
        user_of(&server).run("--preflight -f change.yaml").expect(4, "the new pods of Deployment/api");
    }
}

#[test]
fn application_gives_the_namespace() {
    let server = cluster(objects_of("image-tag-missing"), None);
    user_of(&server)
        .run("image-tag-missing -n argocd --preflight -f change.yaml")
        .expect(0, "argocd/image-tag-missing");
    assert!(server.was_asked_for("/namespaces/image-tag-missing/configmaps?dryRun=All"));
}

#[test]
fn nothing_is_sent_where_the_destination_is_not_known() {
    let mut objects = objects_of("image-tag-missing");
    for application in objects.iter_mut().filter(|it| it["kind"] == "Application") {
        application["spec"]["destination"]["server"] = "https://elsewhere.invalid".into();
    }
    let server = cluster(objects, None);
    let user = user_of(&server);
    user.run("image-tag-missing --preflight -f change.yaml").expect(4, "--destination-context");
    user.run("no-such-application --preflight -f change.yaml").expect(4, "no-such-application");
    assert!(server.requests().iter().all(|it| it.method == "GET"));
}

#[test]
fn manifests_of_any_shape_get_an_answer() {
    let server = cluster(Vec::new(), None);
    let user = User::of(&server);
    let pods = json!({"spec": {"containers": [7, {"resources": "x", "env": {}}], "volumes": "x"}, "metadata": 1});
    for kind in ["Deployment", "StatefulSet", "DaemonSet"] {
        let spec = json!({"replicas": u64::MAX, "selector": [], "template": pods, "volumeClaimTemplates": [1]});
        let quota = json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}, "spec": {"hard": {"pods": "1"}}});
        let workload = json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": "a"}, "spec": spec});
        user.write("odd.json", json!([quota, workload]).to_string());
        let run = user.run("--preflight -f odd.json");
        assert!([0, 3].contains(&run.code), "{}{}", run.stdout, run.stderr);
    }
}

#[test]
fn bad_usage_is_refused_before_any_request() {
    let server = cluster(Vec::new(), None);
    let user = user_of(&server);
    user.write("empty.yaml", "---\n");
    for flags in [
        "",
        "-f empty.yaml",
        "-f change.yaml --wait",
        "-f change.yaml a b",
        "-f change.yaml --health-only",
        "-f change.yaml --applied-with ansible",
    ] {
        user.run(&format!("--preflight {flags}")).expect(2, "error");
    }
    assert!(server.requests().is_empty());
}
