//! How helm is run, and what is kept of its output.

use serde_json::json;

use crate::server::Server;
use crate::user::User;

const RELEASE: &str = "--helm-release shop -n helm-beside-broken";
const API: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: api\n";

/// A helm that saves its arguments, its environment and its kubeconfig, and prints one revision.
fn user_with_helm(server: &Server, status: &str, description: &str, manifest: &str) -> User {
    let mut user = User::of(server);
    let record = json!({"revision": 1, "status": status, "chart": "shop-1.0.0", "description": description, "manifest": manifest});
    user.write("record", record.to_string());
    let script = r#"echo "$@" >arguments; env >environment
        for word; do [ "${previous:-}" != --kubeconfig ] || cp "$word" given; previous=$word; done
        cat record"#;
    user.install("helm", script);
    user
}

#[test]
fn helm_gets_the_same_cluster_and_user_and_no_credential_among_its_arguments() {
    let server = Server::of("helm-beside-broken");
    let mut user = user_with_helm(&server, "deployed", "Install complete", API);
    user.environment.extend([("HELM_KUBECONTEXT", "other".into()), ("HELM_DRIVER", "configmap".into())]);
    user.run(&format!("{RELEASE} --as ann --as-group ops")).expect(0, "at revision 1, chart shop-1.0.0");
    let flags = "--kube-context=hub --kube-as-user=ann --kube-as-group=ops --namespace=helm-beside-broken -- shop\n";
    assert!(user.read("arguments").ends_with(flags));
    assert!(user.read("environment").contains("HELM_DRIVER") && !user.read("environment").contains("HELM_KUBE"));

    user.run(&format!("{RELEASE} --token s3cr3t-token --as ann")).expect(0, "HEALTHY");
    assert!(!user.read("arguments").contains("s3cr3t-token"));
    assert!(["s3cr3t-token", "\"as\":\"ann\"", &server.address].iter().all(|text| user.read("given").contains(text)));
    assert!(server.requests().iter().all(|request| !request.path.contains("secrets")));
}

#[test]
fn nothing_of_a_secret_or_a_refused_object_is_printed_or_recorded() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: login\ndata:\n  phrase: b3BlbiBzZXNhbWU=\n";
    let error = r#"Upgrade "shop" failed: denied b3BlbiBzZXNhbWU= (open sesame) && patch: Invalid value: "{\"a\":\"live-only\"}": bad type"#;
    let server = Server::of("helm-beside-broken");
    let user = user_with_helm(&server, "failed", error, &format!("---\n{secret}\n---\n{API}"));
    let run = user.run(&format!("{RELEASE} --record saved.json"));
    let all = format!("{}{}", run.expect(1, "bad type").stdout, user.read("saved.json"));
    assert!(["b3BlbiBz", "sesame", "live-only", "phrase"].iter().all(|text| !all.contains(text)), "{all}");
}

#[test]
fn manifest_is_read_as_leniently_as_helm_reads_it() {
    let server = Server::of("helm-beside-broken");
    let run = |manifest: &str| user_with_helm(&server, "deployed", "", manifest).run(RELEASE);
    let lax = format!("---\n# Source: shop/empty.yaml\n\n---\n# Source: shop/api.yaml\n{API}spec:\n  a: [\n");
    run(&lax).expect(0, "Deployment/api");
    run(&format!("{API}\n---\n# Source: shop/bad.yaml\n[")).expect(4, "shop/bad.yaml holds could not be parsed");
}

#[test]
fn helm_that_is_missing_or_fails_gives_unknown_and_says_why() {
    let server = Server::of("helm-record-forbidden");
    let (release, mut user) = ("--helm-release shop -n helm-record-forbidden", User::of(&server));
    user.environment.push(("PATH", user.path("empty").display().to_string()));
    user.run(&format!("{release} --wait")).expect(4, "Put Helm 3 or 4 on the PATH");
    user.run(&format!("{release} --health-only")).expect(0, "helm could not be run");
    for (script, words) in [
        ("echo 'WARNING: loose file' >&2; echo 'Error: release: not found' >&2; exit 1", "Helm has no release shop"),
        ("echo 'Error: secrets is forbidden: no' >&2; exit 1", "the right to list"),
        ("echo nonsense", "not understood"),
    ] {
        let mut user = User::of(&server);
        user.install("helm", script);
        user.run(release).expect(4, words);
    }
}
