//! Finding the cluster and logging in.

use serde_json::json;

use crate::server::{Reply, Server, objects_of};
use crate::user::{Run, User};

const APP: &str = "policy-denies-deployment";

#[track_caller]
fn assert_always_sent(server: &Server, header: &str) {
    let requests = server.requests();
    assert!(
        !requests.is_empty() && requests.iter().all(|it| it.headers.iter().any(|sent| sent == header)),
        "{requests:#?}"
    );
}

#[test]
fn each_request_is_a_get_that_names_the_plugin() {
    let server = Server::of(APP);
    User::of(&server).run(APP).expect(1, "no approved execution matches this pod");
    assert_always_sent(&server, concat!("user-agent: rollout-why/", env!("CARGO_PKG_VERSION")));
    assert!(server.requests().iter().all(|request| request.method == "GET"));
}

#[test]
fn flags_beat_the_kubeconfig() {
    let (hub, other) = (Server::of(APP), Server::over_tls(APP));
    let user = User::of(&hub);
    user.run(&format!("{APP} --server {} --token from-flag --as jo --as-group a --as-group b", other.address))
        .expect(1, "BLOCKED");
    for header in
        ["authorization: Bearer from-flag", "impersonate-user: jo", "impersonate-group: a", "impersonate-group: b"]
    {
        assert_always_sent(&other, header);
    }
    assert!(hub.requests().is_empty());
}

#[test]
fn server_flag_needs_no_kubeconfig() {
    let server = Server::of(APP);
    User::new().run(&format!("{APP} -s {}", server.address)).expect(1, "BLOCKED");
}

#[test]
fn missing_file_in_the_list_and_newline_in_a_token_file_do_no_harm() {
    let server = Server::over_tls(APP);
    let mut user = User::with(&[("hub", &server.address)], json!({"tokenFile": "token"}));
    user.write(".kube/token", "from-token-file\n");
    user.environment
        .push(("KUBECONFIG", format!("{}:{}", user.path("gone").display(), user.path(".kube/config").display())));
    user.run(APP).expect(1, "BLOCKED");
    assert_always_sent(&server, "authorization: Bearer from-token-file");
}

#[test]
fn credential_plugin_runs_once_even_if_its_token_is_about_to_expire() {
    let server = Server::over_tls(APP);
    let credential = json!({"status": {"token": "from-plugin", "expirationTimestamp": "2000-01-01T00:00:00Z"}});
    let script = format!("echo \"$KUBERNETES_EXEC_INFO\" >>runs; echo '{credential}'");
    let user = User::with(&[("hub", &server.address)], json!({"exec": {"command": "sh", "args": ["-c", script]}}));
    user.run(APP).expect(1, "BLOCKED");
    assert_always_sent(&server, "authorization: Bearer from-plugin");
    let runs = user.read("runs");
    assert!(runs.lines().count() == 1 && runs.contains(r#""interactive":false"#), "{runs}");
}

#[test]
fn credential_plugin_that_fails_or_hangs_is_named() {
    let server = Server::over_tls(APP);
    for (script, words) in [("exit 7", "exit status: 7"), ("exec sleep 600", "no answer in 1s")] {
        let user = User::with(&[("hub", &server.address)], json!({"exec": {"command": "sh", "args": ["-c", script]}}));
        user.run(&format!("{APP} --request-timeout 1")).expect(4, "credential plugin sh").expect(4, words);
    }
}

#[test]
fn each_way_of_having_no_answer_says_what_to_do() {
    User::new().run(APP).expect(4, "No cluster is configured");
    User::new().run(&format!("{APP} --kubeconfig gone")).expect(4, "gone");
    User::of(&Server::of(APP)).run(&format!("{APP} --context prod")).expect(4, "no context prod");
    User::of(&Server::of(APP)).run(&format!("{APP} --destination-context prod")).expect(4, "no context prod");
    User::of(&Server::of(APP)).run("policy-denies-deploymnt").expect(4, "Near names: argocd/policy-denies-deployment");
    for (status, words) in
        [(401, "Log in again"), (403, "can-i"), (404, "Argo CD is not installed"), (500, "Try again")]
    {
        User::of(&Server::start(Vec::new(), move |_| Reply::Status(status))).run(APP).expect(4, words);
    }
}

#[test]
fn mute_server_costs_only_the_time_limit() {
    let server = Server::start(Vec::new(), |_| Reply::Silence);
    User::of(&server).run(&format!("{APP} --request-timeout 200ms")).expect(4, "no answer in 200ms");
}

#[test]
fn broken_kubeconfig_is_not_quoted() {
    let user = User::new();
    user.write(".kube/config", "users:\n- name: me\n  user:\n    token: hunter2\n   oops: [\n");
    let run = user.run(APP);
    assert!(!run.expect(4, ".kube/config").stdout.contains("hunter2"));
}

#[test]
fn destination_is_the_context_with_its_address_and_gets_no_token_from_a_flag() {
    const APP: &str = "spoke-named-context";
    let spoke = Server::over_tls(APP);
    let mut objects = objects_of(APP);
    objects.retain(|object| object["kind"] == "Application");
    objects[0]["spec"]["destination"]["server"] = spoke.address.clone().into();
    objects[0]["status"]["sync"]["comparedTo"]["destination"]["server"] = spoke.address.clone().into();
    let hub = Server::start(objects, |_| Reply::Usual);
    let user =
        User::with(&[("hub", &hub.address), ("far", &format!("{}/", spoke.address))], json!({"token": "from-file"}));
    user.run(&format!("{APP} --token for-hub")).expect(3, "no nodes available").expect(3, "kubectl --context far");
    assert_always_sent(&spoke, "authorization: Bearer from-file");
    assert!(!hub.was_asked_for("deployments"));
}

#[test]
fn argo_cd_login_reaches_the_destination_only_for_the_same_application() {
    const APP: &str = "spoke-named-context";
    let hub = Server::of(APP);
    for (uid, code, words) in [(None, 3, "no nodes available"), (Some("another"), 4, "serves another Application")] {
        let mut objects = objects_of(APP);
        objects
            .iter_mut()
            .filter(|it| it["kind"] == "Application")
            .zip(uid)
            .for_each(|(it, uid)| it["metadata"]["uid"] = uid.into());
        let argocd = Server::start(Vec::new(), move |request| {
            let of_kind = |kind: &str| objects.iter().find(|it| it["kind"] == kind).unwrap();
            let node = |kind, group| {
                let meta = &of_kind(kind)["metadata"];
                json!({"kind": kind, "group": group, "name": meta["name"], "namespace": meta["namespace"], "uid": meta["uid"]})
            };
            let kind = request.path.split(['?', '&']).find_map(|part| part.strip_prefix("kind="));
            Reply::Json(match kind {
                Some(kind) => json!({"manifest": of_kind(kind).to_string()}),
                None if request.path.contains("/resource-tree") => {
                    json!({"nodes": [node("Deployment", "apps"), node("ReplicaSet", "apps"), node("Pod", "")]})
                }
                None if request.path.contains("/applications?") => json!({"items": [of_kind("Application")]}),
                None => json!({}),
            })
        });
        let user = User::of(&hub);
        let server = argocd.address.trim_start_matches("http://");
        let login = json!({
            "current-context": "c", "contexts": [{"name": "c", "server": server, "user": "u"}],
            "servers": [{"server": server, "plain-text": true}], "users": [{"name": "u", "auth-token": "from-argocd"}],
        });
        user.write(".config/argocd/config", login.to_string());
        user.run(APP).expect(code, words);
        assert_always_sent(&argocd, "authorization: Bearer from-argocd");
        user.run(&format!("{APP} --via direct")).expect(4, "no kubeconfig context");
    }
}

#[test]
fn credentials_are_not_sent_without_tls() {
    let server = Server::of(APP);
    User::of(&server).run(&format!("{APP} --token from-flag --as jo")).expect(1, "BLOCKED");
    assert_always_sent(&server, "impersonate-user: jo");
    assert!(!format!("{:?}", server.requests()).contains("authorization"));
}

#[test]
fn credential_plugin_is_not_run_for_a_user_who_has_other_credentials() {
    let made = rcgen::generate_simple_self_signed(["me".to_owned()]).unwrap();
    for mut login in
        [json!({"username": "me", "password": "pw"}), json!({"client-certificate": "crt", "client-key": "key"})]
    {
        login["exec"] = json!({"command": "false"});
        let user = User::with(&[("hub", &Server::over_tls(APP).address)], login);
        user.write(".kube/crt", made.cert.pem());
        user.write(".kube/key", made.signing_key.serialize_pem());
        user.run(APP).expect(1, "BLOCKED");
    }
}

#[test]
fn pod_namespace_is_the_default_only_in_a_pod() {
    let server = Server::of(APP);
    let variables = [("KUBERNETES_SERVICE_HOST", "127.0.0.1".to_owned()), ("POD_NAMESPACE", APP.to_owned())];
    for (mut user, set, code) in [(User::new(), 0, 1), (User::new(), 1, 4), (User::of(&server), 1, 4)] {
        user.environment.extend_from_slice(&variables[set..]);
        user.run(&format!("deploy/api --server {}", server.address)).expect(code, "api");
    }
}

#[test]
fn credential_plugin_runs_only_if_the_kuberc_allows_it() {
    let server = Server::over_tls(APP);
    let exec = json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "log-me-in"}});
    for (policy, list, variable, may_run) in [
        ("DenyAll", "", "", false),
        ("DenyAll", "", "off", true),
        ("AllowAll", "", "", true),
        ("Allowlist", "{name: other}", "", false),
        ("Allowlist", "{name: /elsewhere/log-me-in}", "", false),
        ("Allowlist", "{name: log-me-in}", "", true),
        ("Allowlist", "{command: HOME/bin/log-me-in}", "", true),
    ] {
        let mut user = User::with(&[("hub", &server.address)], exec.clone());
        user.install("log-me-in", r#"touch ran; echo '{"status": {"token": "a"}}'"#);
        user.environment.push(("KUBERC", variable.into()));
        let list = list.replace("HOME/", user.path("").to_str().unwrap());
        user.write(".kube/kuberc", format!("credentialPluginPolicy: {policy}\ncredentialPluginAllowlist: [{list}]\n"));
        let (code, words) = if may_run { (1, "BLOCKED") } else { (4, "credentialPluginPolicy") };
        user.run(APP).expect(code, words);
        assert_eq!(user.path("ran").exists(), may_run, "{policy} {list}");
    }
}

#[test]
fn empty_flags_mean_unset() {
    let server = Server::over_tls(APP);
    let flags = "--kubeconfig= --context= --cluster= --user= --server= --token= --username= --password= --as= --as-group= \
        --as-uid= --certificate-authority= --client-certificate= --client-key= --tls-server-name= --request-timeout= \
        --argocd-server= --argocd-context= --auth-token= --config= --port-forward-namespace=";
    User::of(&server).run(&format!("{APP} {flags}")).expect(1, "BLOCKED");
    assert_always_sent(&server, "authorization: Bearer from-file");
    assert!(!format!("{:?}", server.requests()).contains("impersonate"));
}

#[test]
fn token_loses_its_final_newline_and_one_that_no_header_can_hold_is_refused_unquoted() {
    let server = Server::over_tls(APP);
    let with_flag = |flag, token| Run::from(User::of(&server).plugin(APP).args([flag, token]).output().unwrap());
    let in_file = |token| User::with(&[("hub", &server.address)], json!({"token": token})).run(APP);
    with_flag("--token", "good\r\n").expect(1, "BLOCKED");
    in_file("good\n").expect(1, "BLOCKED");
    for (token, cause) in [("hunter2\nb", "line break"), ("hunter2\u{e9}", "ASCII"), ("hunter2\u{1}", "ASCII")] {
        for (run, code) in
            [(with_flag("--token", token), 2), (with_flag("--auth-token", token), 2), (in_file(token), 4)]
        {
            assert!(!run.expect(code, cause).stdout.contains("hunter2") && !run.stderr.contains("hunter2"));
        }
    }
    assert_always_sent(&server, "authorization: Bearer good");
}
