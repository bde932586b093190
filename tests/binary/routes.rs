//! Reading through kubectl and through Argo CD's API, against stand-ins for both.

mod projects;
mod refresh;
mod tracing;

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::server::{Reply, Request, Server, objects_of};
use crate::user::User;

const GREEN: &str = "sync-one-of-two";

/// A kubectl that notes its arguments and kubeconfig, and knows one Application.
fn with_kubectl(mut user: User) -> User {
    user.write("app.json", objects_of(GREEN)[0].to_string());
    let script = format!(
        r#"echo "$@" >>arguments; [ -z "$KUBECONFIG" ] || cat "${{KUBECONFIG%%:*}}" >>kubeconfigs
        case "$*" in
          config*) echo '{{}}' ;;
          version*) echo '{{"clientVersion": {{"minor": "'"$MINOR"'"}}}}' ;;
          */argocd/applications/{GREEN}\ *) cat app.json ;;
          */applications/locked\ *) echo 'error: You must be logged in to the server (Unauthorized)' >&2; exit 1 ;;
          *) echo 'Error from server (NotFound): not found' >&2; exit 1 ;;
        esac"#
    );
    user.install("kubectl", &script);
    user
}

#[test]
fn kubectl_takes_over_a_kubeconfig_that_only_it_can_use_and_that_is_said_once() {
    let server = Server::over_tls(GREEN);
    let login = json!({"auth-provider": {"name": "oidc", "config": {"id-token": "hunter2"}}});
    let user = with_kubectl(User::with(&[("hub", &server.address)], login));
    let run = user.run(GREEN);
    assert_eq!(run.expect(0, "through kubectl").stderr.lines().count(), 1);
    assert!(user.read("arguments").contains("get --raw /apis/argoproj.io/") && server.requests().is_empty());
    user.run("locked").expect(4, "Log in again");
    user.run(&format!("{GREEN} --via direct")).expect(4, "auth-provider oidc");
}

#[test]
fn path_in_the_servers_address_is_added_only_for_a_kubectl_that_drops_it() {
    for (minor, start) in [("33+", "--raw /k8s/c1/apis/"), ("34", "--raw /apis/")] {
        let mut user =
            with_kubectl(User::with(&[("hub", &format!("{}/k8s/c1", Server::of(GREEN).address))], json!({})));
        user.environment.push(("MINOR", minor.into()));
        user.run(&format!("{GREEN} --via kubectl")).expect(0, "HEALTHY");
        assert!(user.read("arguments").contains(start), "{}", user.read("arguments"));
    }
}

#[test]
fn certificate_that_is_not_trusted_is_left_to_kubectl_with_no_check_turned_off() {
    let (server, _) = Server::start_tls(objects_of(GREEN), |_| Reply::Usual);
    let user = with_kubectl(User::of(&server));
    user.write("other.crt", Server::start_tls(Vec::new(), |_| Reply::Usual).1);
    user.run(&format!("{GREEN} --certificate-authority other.crt")).expect(0, "invalid peer certificate");
    assert!(!user.read("arguments").contains("insecure") && server.requests().is_empty());
}

#[test]
fn credentials_reach_kubectl_in_a_file_and_never_as_arguments() {
    let user = with_kubectl(User::of(&Server::of(GREEN)));
    user.run(&format!("{GREEN} --via kubectl --token hunter2 --server https://me:hunter3@127.0.0.1:1 --as jo"))
        .expect(0, "HEALTHY");
    let (arguments, files) = (user.read("arguments"), user.read("kubeconfigs"));
    assert!(!arguments.contains("hunter") && arguments.contains("--as=jo"), "{arguments}");
    assert!(files.contains("hunter2") && files.contains("hunter3"), "{files}");
}

#[test]
fn kubectl_is_not_run_without_a_server_to_name() {
    for user in [User::new(), User::with(&[("hub", "")], json!({}))].map(with_kubectl) {
        user.run(&format!("{GREEN} --via kubectl")).expect(4, "No cluster is configured");
        assert!(!user.path("arguments").exists());
    }
}

fn argo_cd(request: &Request, token: &str) -> Reply {
    if !request.headers.contains(&format!("authorization: Bearer {token}")) {
        return Reply::Status(401);
    }
    let is_found = request.path.contains(&format!("name={GREEN}"));
    Reply::Json(match request.path.contains("can-i") {
        true => json!({"value": if token == "admin" { "yes" } else { "no" }}),
        false => json!({"metadata": {}, "items": is_found.then(|| objects_of(GREEN))}),
    })
}

fn logged_in(mut user: User, server: &Server, token: &str, options: &str) -> User {
    let address = server.address.split("//").last().unwrap();
    user.environment.extend(
        [("ARGOCD_SERVER", address), ("ARGOCD_AUTH_TOKEN", token), ("ARGOCD_OPTS", options)]
            .map(|(name, it)| (name, it.to_owned())),
    );
    user
}

#[test]
fn argo_cd_login_serves_where_there_is_no_kubeconfig_and_first_under_argocd() {
    let (argocd, hub) = (Server::start(Vec::new(), |request| argo_cd(request, "t")), Server::of("quota-full"));
    let options = "--grpc-web --plaintext --loglevel warn --grpc-web-root-path /cd -H 'X-Team: a b'";
    logged_in(User::new(), &argocd, "t", options).run(GREEN).expect(0, "HEALTHY");
    assert!(
        argocd
            .requests()
            .iter()
            .all(|it| it.path.starts_with("/cd/api/v1/") && it.headers.contains(&"x-team: a b".into()))
    );
    let user = logged_in(User::of(&hub), &argocd, "t", options);
    user.run_as("argocd-rollout-why", GREEN).expect(0, "HEALTHY");
    assert!(hub.requests().is_empty());
    user.run(GREEN).expect(4, "There is no Application");
    user.run_as("argocd-rollout-why", "deploy/api -n quota-full").expect(3, "[quota-exceeded]");
    user.run_as("argocd-rollout-why", "--help").expect(0, "argocd rollout-why shop");
}

#[test]
fn kubeconfig_does_not_stand_in_for_an_argo_cd_login_that_is_broken() {
    let hub = Server::of(GREEN);
    let user = User::of(&hub);
    user.write(".config/argocd/config", "contexts: []");
    user.run_as("argocd-rollout-why", &format!("{GREEN} --argocd-context prdo")).expect(4, "prdo");
    assert!(hub.requests().is_empty());
}

#[test]
fn missing_application_is_told_from_a_hidden_one_where_argo_cd_allows() {
    for (token, words) in [("admin", "There is no Application nope"), ("member", "may not see it")] {
        let argocd = Server::start(Vec::new(), move |request| argo_cd(request, token));
        logged_in(User::new(), &argocd, token, "--plaintext").run("nope").expect(4, words);
    }
}

#[test]
fn argo_cds_certificate_is_checked_and_its_token_is_never_shown() {
    let (argocd, authority) = Server::start_tls(Vec::new(), |request| argo_cd(request, "hunter2"));
    let user = logged_in(User::new(), &argocd, "hunter2", "");
    user.write("ca.crt", authority);
    user.write("other.crt", Server::start_tls(Vec::new(), |_| Reply::Usual).1);
    user.run(&format!("{GREEN} --server-crt other.crt")).expect(4, "invalid peer certificate");
    assert!(argocd.requests().is_empty());
    user.run(&format!("{GREEN} --insecure")).expect(0, "HEALTHY");
    user.run(&format!("{GREEN} --server-crt ca.crt --record saved.json")).expect(0, "HEALTHY");
    let refused = user.run(&format!("{GREEN} --insecure --auth-token hunter3 --wait"));
    assert!(
        !refused.expect(4, "argocd login").stdout.contains("hunter") && !user.read("saved.json").contains("hunter")
    );
}

#[test]
fn expired_argo_cd_token_is_renewed_by_the_cli() {
    let argocd = Server::start(Vec::new(), |request| argo_cd(request, "new"));
    let (mut user, server) = (User::new(), argocd.address.trim_start_matches("http://"));
    let login = json!({
        "current-context": "c", "contexts": [{"name": "c", "server": server, "user": "u"}],
        "servers": [{"server": server, "plain-text": true}],
        "users": [{"name": "u", "auth-token": "old", "refresh-token": "r"}],
    });
    user.write(".argocd/config", login.to_string());
    user.install("argocd", r#"[ "$1 $2" = "account session-token" ] && echo new"#);
    user.run(GREEN).expect(0, "HEALTHY");
    user.install("argocd", "exit 1");
    user.run(GREEN).expect(4, "401 Unauthorized");
}

#[test]
fn wait_follows_an_application_through_argo_cd() {
    let looks = AtomicUsize::new(0);
    let argocd = Server::start(Vec::new(), move |request| match argo_cd(request, "admin") {
        _ if request.path.contains("/stream/") => Reply::Silence,
        _ if request.path.contains("name=") && looks.fetch_add(1, Ordering::SeqCst) < 2 => Reply::Json(json!({})),
        reply => reply,
    });
    let run = logged_in(User::new(), &argocd, "admin", "--plaintext").run(&format!("argocd/{GREEN} --wait"));
    run.expect(0, "There is no Application").expect(0, "exit 0");
}

/// A kubectl that knows Argo CD's pods in namespace `cd`, and runs `forward` for `port-forward`.
fn forwarding(forward: &str) -> User {
    let mut user = User::of(&Server::of("quota-full"));
    let ready = json!({"conditions": [{"type": "Ready", "status": "True"}]});
    let pods = json!({"items": [{"metadata": {"name": "ready"}, "status": ready}, {"metadata": {"name": "starting"}}]});
    let script = format!(
        r#"case "$*" in
          *namespaces/cd/pods?labelSelector=app.kubernetes.io%2Fname%3Dargocd-server*) echo '{pods}' ;;
          get*) echo '{{"items": []}}' ;;
          port-forward*--namespace=cd\ pod/ready\ :8080*) {forward} ;;
        esac"#
    );
    user.install("kubectl", &script);
    user.environment.push(("ARGOCD_AUTH_TOKEN", "t".into()));
    user
}

#[test]
fn port_is_forwarded_to_a_ready_server_pod_and_kubectl_is_ended() {
    let (argocd, _) = Server::start_tls(Vec::new(), |request| argo_cd(request, "t"));
    let address = argocd.address.trim_start_matches("https://");
    // The pipe stays open for as long as the stand-in lives.
    let mut user = forwarding(&format!("exec 3>alive; echo 'Forwarding from {address} -> 8080'; exec sleep 600"));
    user.command("mkfifo", "alive").status().unwrap();
    let run = |user: &User, flags: &str| {
        let mut reader = user.command("cat", "alive").spawn().unwrap();
        user.run_as("argocd-rollout-why", &format!("{GREEN} {flags}")).expect(0, "HEALTHY");
        reader.wait().unwrap();
    };
    run(&user, "--port-forward-namespace cd --context hub");
    user.environment.push(("ARGOCD_OPTS", "--port-forward --port-forward-namespace cd".into()));
    run(&user, "");
}

#[test]
fn port_that_cannot_be_forwarded_is_explained() {
    let user = forwarding("echo 'error: error upgrading connection: pods \"ready\" is forbidden' >&2; exit 1");
    user.run(&format!("{GREEN} --port-forward")).expect(4, "namespace default has no pod labelled");
    user.run(&format!("{GREEN} --port-forward-namespace cd --wait")).expect(4, "is forbidden");
}
