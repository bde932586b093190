//! `-v`, on each route.

use serde_json::json;

use super::{GREEN, argo_cd, logged_in, with_kubectl};
use crate::server::{Reply, Server};
use crate::user::User;

#[test]
fn each_request_is_one_line_on_stderr_without_credentials() {
    let server = Server::over_tls(GREEN);
    let user = User::with(&[("hub", &server.address.replace("//", "//me:hunter3@"))], json!({"token": "hunter2"}));
    let run = user.run(&format!("{GREEN} -v 6 -o json"));
    let found =
        format!("GET {}/apis/argoproj.io/v1alpha1/namespaces/argocd/applications/{GREEN} 200 OK in ", server.address);
    assert!(
        run.expect(0, &found).stderr.contains(" 404 Not Found in ") && !run.stderr.contains("hunter"),
        "{}",
        run.stderr
    );
    assert_eq!(run.stderr.lines().count(), server.requests().len());
    let quiet = user.run(&format!("{GREEN} --v=0 -o json"));
    assert!(quiet.stderr.is_empty() && run.stdout.starts_with('{'));
}

#[test]
fn request_that_times_out_is_logged() {
    let user = User::of(&Server::start(Vec::new(), |_| Reply::Silence));
    user.run("app/shop -n argocd -v=6 --request-timeout 200ms").expect(4, "/applications/shop got no answer in ");
}

#[test]
fn requests_through_kubectl_and_argo_cd_are_logged_too() {
    let hub = Server::of(GREEN);
    let run = with_kubectl(User::of(&hub)).run(&format!("{GREEN} --via kubectl --token hunter2 -v6"));
    run.expect(
        0,
        &format!("GET {}/apis/argoproj.io/v1alpha1/namespaces/argocd/applications/{GREEN} 200 OK", hub.address),
    );
    let argocd = Server::start(Vec::new(), |request| argo_cd(request, "hunter2"));
    let other = logged_in(User::new(), &argocd, "hunter2", "--plaintext").run(&format!("{GREEN} -v 9"));
    other.expect(0, &format!("GET {}/api/v1/applications?", argocd.address));
    assert!(!run.stderr.contains("hunter2") && !other.stderr.contains("hunter2"));
}
