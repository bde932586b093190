//! `--github-annotations`.

use serde_json::json;

use crate::server::{Reply, Server, objects_of};
use crate::user::User;

const MANIFESTS: &str = "# The settings.
apiVersion: v1
kind: ConfigMap
metadata: {name: api}
--- # The Service.

apiVersion: v1
kind: Service
metadata: {name: api, namespace: other}
---
# The Service that is denied.
apiVersion: v1
kind: Service
metadata: {name: api}
";

#[test]
fn preflight_is_annotated_at_the_manifest_that_is_refused() {
    let server = Server::start(Vec::new(), |request| match request.method.as_str() {
        "GET" => Reply::Usual,
        _ if request.path.contains("selfsubjectreviews") => {
            Reply::Json(json!({"metadata": {}, "status": {"userInfo": {"username": "ci-bot"}}}))
        }
        _ if request.path.contains("/shop/services") => {
            let message = "admission webhook \"rules.example.com\" denied the request: 100% wrong\n::warning::no";
            Reply::Text(400, json!({"kind": "Status", "message": message}).to_string())
        }
        _ => Reply::Text(201, request.body.clone()),
    });
    let user = User::of(&server);
    user.write("k8s/base/a,b.yaml", MANIFESTS);
    let run = user.run("--preflight -R -f ./k8s -n shop --github-annotations");
    let stderr = &run.expect(1, "would be refused").stderr;
    assert!(stderr.starts_with("::error file=k8s/base/a%2Cb.yaml,line=12,title="), "{stderr}");
    assert!(stderr.contains("[admission-denied]::") && stderr.lines().count() == 1, "{stderr}");
}

#[test]
fn only_a_report_that_is_not_green_is_annotated() {
    let stderr = |fixture: &str, code| {
        let user = User::of(&Server::start(objects_of(fixture), |_| Reply::Usual));
        user.run(&format!("{fixture} --github-annotations")).expect(code, "").stderr.clone()
    };
    assert_eq!(stderr("sync-one-of-two", 0), "");
    assert!(stderr("spoke-out-of-reach", 4).starts_with("::error title=The verdict is unknown::"));
    let blocked = stderr("policy-denies-deployment", 1);
    assert!(
        blocked.starts_with("::error title=argocd/policy-denies-deployment is blocked [admission-denied]::"),
        "{blocked}"
    );
}
