//! `--preflight` against a fake API server: which request imitates which deployer. `tests/live/preflight` compares the
//! outcome with the real deployers, except Flux, which the lab lacks.

use serde_json::{Value, json};

use crate::server::{Reply, Request, Server};
use crate::user::User;

fn settings(metadata: Value, data: Value) -> Value {
    let mut object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data});
    (object["metadata"]["name"], object["metadata"]["namespace"]) = ("settings".into(), "shop".into());
    object
}

fn written_by(manager: &str, operation: &str) -> Value {
    let annotations = json!({"f:annotations": {"f:meta.helm.sh/release-name": {}}});
    json!([{"manager": manager, "operation": operation, "fieldsV1": {"f:data": {"f:old": {}}, "f:metadata": annotations}}])
}

fn of_release(name: &str, operation: &str) -> Value {
    let annotations = json!({"meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": "shop"});
    let labels = json!({"app.kubernetes.io/managed-by": "Helm"});
    let metadata =
        json!({"labels": labels, "annotations": annotations, "managedFields": written_by("helm", operation)});
    settings(metadata, json!({"old": "value-of-the-live-object", "of-another": "1"}))
}

fn flux(kind: &str, spec: Value) -> Value {
    let group = if kind == "Kustomization" { "kustomize" } else { "helm" };
    let metadata = json!({"name": "apps", "namespace": "shop"});
    json!({"apiVersion": format!("{group}.toolkit.fluxcd.io/v1"), "kind": kind, "metadata": metadata, "spec": spec})
}

/// Preflights a ConfigMap, and returns the writes. `refusal` is the answer to a patch.
fn writes(objects: Vec<Value>, refusal: Option<&'static str>, flags: &str, expected: (i32, &str)) -> Vec<Request> {
    let server = Server::start(objects, move |request| match (request.method.as_str(), refusal) {
        ("GET", _) => Reply::Usual,
        ("PATCH", Some(message)) => Reply::Text(422, json!({"kind": "Status", "message": message}).to_string()),
        _ => Reply::Json(settings(json!({}), json!({}))),
    });
    let user = User::of(&server);
    user.write("change.json", settings(json!({}), json!({"new": "2"})).to_string());
    let run = user.run(&format!("--preflight -f change.json -n shop --record saved.json {flags}"));
    run.expect(expected.0, expected.1);
    assert!(!(run.stdout + &user.read("saved.json")).contains("value-of-the-live-object"));
    let writes: Vec<_> = server.requests().into_iter().filter(|it| it.method != "GET").collect();
    assert!(writes.iter().all(|it| it.path.contains("?dryRun=All&")));
    assert!(!server.was_asked_for("secrets"));
    writes
}

fn query(request: &Request) -> &str {
    request.path.split_once("?dryRun=All&").unwrap().1
}

const IMMUTABLE: Option<&str> =
    Some("ConfigMap \"settings\" is invalid: data: Forbidden: field is immutable: value-of-the-live-object");

#[test]
fn release_keeps_to_its_method_unless_helm_3_is_named() {
    for (operation, flags, media) in [
        ("Apply", "", "apply-patch"),
        ("Update", "", "strategic-merge-patch"),
        ("Update", "--applied-with helm4", "strategic-merge-patch"),
        ("Apply", "--applied-with helm3", "strategic-merge-patch"),
    ] {
        let sent = writes(vec![of_release("shop", operation)], None, flags, (0, "Helm upgrade"));
        assert!(sent[0].headers.iter().any(|header| header.contains(media)), "{operation} {flags}");
        assert_eq!(query(&sent[0]), "fieldManager=helm&fieldValidation=Warn");
    }
}

#[test]
fn patch_removes_what_helm_has_set_and_nothing_else() {
    let sent = writes(vec![of_release("shop", "Update")], IMMUTABLE, "", (1, "immutable"));
    assert_eq!(sent[0].body, r#"{"data":{"new":"2","old":null}}"#);
}

#[test]
fn object_of_another_release_is_refused_unless_it_is_taken_over() {
    let live = || vec![of_release("other", "Apply")];
    assert!(writes(live(), None, "--helm-release shop", (1, "belongs to release shop/other")).is_empty());
    writes(live(), None, "--helm-release shop --take-ownership", (0, ""));
    writes(live(), None, "--helm-release other", (0, ""));
}

#[test]
fn kustomization_is_found_by_its_labels_and_recreates_only_if_forced() {
    let labels = json!({"kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "shop"});
    let live = settings(json!({"labels": labels}), json!({"old": "value-of-the-live-object"}));
    for (force, code, count) in [(false, 1, 1), (true, 0, 2)] {
        let objects = vec![live.clone(), flux("Kustomization", json!({"force": force}))];
        let sent = writes(objects, IMMUTABLE, "", (code, ""));
        assert_eq!(query(&sent[0]), "fieldManager=kustomize-controller&fieldValidation=Warn&force=true");
        assert!(sent[0].body.contains("kustomize.toolkit.fluxcd.io/name"));
        assert_eq!(sent.len(), count);
    }
}

#[test]
fn object_that_flux_skips_is_not_tried() {
    let live = settings(json!({"annotations": {"kustomize.toolkit.fluxcd.io/reconcile": "disabled"}}), json!({}));
    assert!(writes(vec![live.clone()], None, "--applied-with flux", (4, "")).is_empty());
    assert_eq!(writes(vec![live], None, "--applied-with kubectl", (0, "")).len(), 1);
}

#[test]
fn helm_controller_forces_and_takes_over_unless_it_is_told_not_to() {
    let with = |spec| vec![settings(json!({}), json!({})), flux("HelmRelease", spec)];
    let sent = writes(with(json!({})), None, "helmrelease/apps", (0, "Flux HelmRelease"));
    assert_eq!(query(&sent[0]), "fieldManager=helm-controller&fieldValidation=Warn&force=true");
    writes(with(json!({"upgrade": {"disableTakeOwnership": true}})), None, "helmrelease/apps", (1, "release apps"));
    let remote = with(json!({"kubeConfig": {"secretRef": {"name": "other"}}}));
    assert!(writes(remote, None, "helmrelease/apps", (4, "another cluster")).is_empty());
}

#[test]
fn conflict_is_certain_once_kubectl_is_named() {
    let conflict = Some("Apply failed with 1 conflict: conflict with \"kubectl-edit\" using v1: .data.new");
    let live = || vec![settings(json!({"managedFields": written_by("ci", "Apply")}), json!({}))];
    writes(live(), conflict, "", (4, "--applied-with"));
    let sent = writes(live(), conflict, "--applied-with kubectl-server-side", (1, "kubectl-edit"));
    assert_eq!(query(&sent[0]), "fieldManager=ci&fieldValidation=Strict");
}

#[test]
fn shared_object_is_refused_only_if_the_application_asks_for_that() {
    for (owner, option, code) in [("other", "true", 1), ("other", "false", 0), ("shop", "true", 0)] {
        let destination = json!({"server": "https://kubernetes.default.svc", "namespace": "shop"});
        let spec = json!({"destination": destination, "syncPolicy": {"syncOptions": [format!("FailOnSharedResource={option}")]}});
        let metadata = json!({"name": "shop", "namespace": "shop"});
        let app =
            json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": metadata, "spec": spec});
        let id = json!({"argocd.argoproj.io/tracking-id": format!("{owner}:/ConfigMap:shop/settings")});
        writes(vec![app, settings(json!({"annotations": id}), json!({}))], None, "application/shop", (code, ""));
    }
}

#[test]
fn crd_that_helm_has_installed_without_marks_is_left_out() {
    for (manager, code) in [("helm", 0), ("kubectl-create", 4)] {
        let mut crd = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"});
        crd["metadata"] =
            json!({"name": "widgets.example.com", "namespace": "shop", "managedFields": written_by(manager, "Update")});
        let server = Server::start(vec![of_release("shop", "Apply"), crd.clone()], |request| match &*request.method {
            "GET" => Reply::Usual,
            _ => Reply::Text(200, request.body.clone()),
        });
        let user = User::of(&server);
        user.write("change.json", json!([crd, settings(json!({}), json!({}))]).to_string());
        user.run("--preflight -f change.json -n shop --helm-release shop").expect(code, "widgets.example.com");
    }
}
