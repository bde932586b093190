//! What is read, what is not, and the one write.

mod git;

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::server::{Reply, Server, objects_of};
use crate::user::{Run, User};

const GREEN: &str = "sync-one-of-two";
const CRASH: &str = "crash-cause-in-log";

fn edited(fixture: &str, change: impl Fn(&mut Value)) -> Vec<Value> {
    let mut objects = objects_of(fixture);
    objects.iter_mut().filter(|object| object["kind"] == "Application").for_each(change);
    objects
}

#[test]
fn workload_is_diagnosed_without_argo_cd() {
    let server = Server::start(objects_of(CRASH), |it| {
        if it.path.contains("argoproj.io") { Reply::Status(404) } else { Reply::Usual }
    });
    User::of(&server).run(&format!("deploy/api -n {CRASH}")).expect(3, "FATAL: no database");
}

#[test]
fn forbidden_read_is_named_and_the_diagnosis_goes_on() {
    let server = Server::start(objects_of(CRASH), |it| {
        if it.path.contains("/events") || it.path.contains("/log?") { Reply::Status(403) } else { Reply::Usual }
    });
    User::of(&server)
        .run(CRASH)
        .expect(3, "[crash-loop]")
        .expect(3, &format!("events in {CRASH}: forbidden"))
        .expect(3, "log of worker");
}

#[test]
fn only_the_failing_containers_log_is_read_and_none_on_request() {
    let server = Server::of(CRASH);
    User::of(&server).run(&format!("{CRASH} --no-logs")).expect(3, "[crash-loop]");
    assert!(!server.was_asked_for("/log?"));
    User::of(&server).run(CRASH).expect(3, "FATAL");
    assert!(server.was_asked_for("container=worker") && !server.was_asked_for("container=main"));
}

#[test]
fn secret_is_never_read() {
    let secret = json!({"kind": "Secret", "version": "v1", "namespace": GREEN, "name": "login", "status": "OutOfSync"});
    let objects = edited(GREEN, |app| {
        app["status"]["sync"]["status"] = "OutOfSync".into();
        app["status"]["resources"].as_array_mut().unwrap().push(secret.clone());
    });
    let server = Server::start(objects, |_| Reply::Usual);
    User::of(&server).run(GREEN).expect(3, "Secret/login");
    User::of(&server).run("secret/login").expect(4, "never reads a Secret");
    assert!(!server.was_asked_for("/secrets"));
}

#[test]
fn discovery_is_read_only_for_a_kind_that_needs_it() {
    for (fixture, count) in [(CRASH, 0), ("app-resource-not-ready", 1)] {
        let server = Server::of(fixture);
        User::of(&server).run(fixture).expect(3, "RETRYING");
        assert_eq!(server.requests().iter().filter(|request| request.path == "/apis").count(), count);
    }
}

#[test]
fn list_goes_on_through_pages_throttling_and_expiry() {
    let was_throttled = AtomicBool::new(false);
    let server = Server::start(objects_of(CRASH), move |request| match &request.path {
        path if !path.contains("/pods?") => Reply::Usual,
        _ if !was_throttled.swap(true, Ordering::SeqCst) => Reply::RetryAfter(0),
        path if path.contains("continue=") => Reply::Status(410),
        _ => Reply::Json(json!({"metadata": {"continue": "next"}, "items": []})),
    });
    User::of(&server).run(CRASH).expect(3, "[crash-loop]");
    assert!(server.was_asked_for("continue=next"));
}

#[test]
fn name_in_several_namespaces_is_a_usage_error() {
    let in_namespace = |namespace: &'static str| edited(GREEN, |app| app["metadata"]["namespace"] = namespace.into());
    let server = Server::start([in_namespace("team-a"), in_namespace("service")].concat(), |_| Reply::Usual);
    let user = User::of(&server);
    user.run(GREEN).expect(2, "service and team-a");
    user.run(&format!("team-a/{GREEN}")).expect(0, "HEALTHY");
    user.run(&format!("service/{GREEN}")).expect(2, &format!("app/{GREEN} -n service"));
    user.run(&format!("app/{GREEN} -n service")).expect(0, "HEALTHY");
}

#[test]
fn fleet_is_chosen_by_label_and_a_selector_without_matches_is_unknown() {
    let label = |fixture, value: &'static str| edited(fixture, |app| app["metadata"]["labels"] = json!({"env": value}));
    let user = User::of(&Server::start([label(GREEN, "prod"), label(CRASH, "dev")].concat(), |_| Reply::Usual));
    user.run("--all").expect(3, "1 of 2 Applications is not rolled out");
    user.run("-l env=prod").expect(0, "HEALTHY");
    user.run("-l env=test").expect(4, "No Application matches");
}

#[test]
fn refresh_is_one_patch_and_the_report_is_of_what_follows() {
    let (was_patched, after) =
        (AtomicBool::new(false), edited(GREEN, |app| app["status"]["sync"]["revision"] = "abcdef0123".into()));
    let server = Server::start(objects_of(GREEN), move |request| {
        let is_after = was_patched.fetch_or(request.method == "PATCH", Ordering::SeqCst);
        if is_after && request.path.contains("/argocd/applications/") {
            Reply::Json(after[0].clone())
        } else {
            Reply::Usual
        }
    });
    User::of(&server).run(&format!("{GREEN} --revision abcdef0")).expect(3, "[revision-pending]");
    User::of(&server).run(&format!("{GREEN} --revision abcdef0 --refresh")).expect(0, "HEALTHY");
    let writes: Vec<_> =
        server.requests().into_iter().filter(|request| request.method != "GET").map(|request| request.body).collect();
    assert_eq!(writes, [r#"{"metadata":{"annotations":{"argocd.argoproj.io/refresh":"normal"}}}"#]);
}

#[test]
fn refresh_that_is_forbidden_withholds_green() {
    let server =
        Server::start(
            objects_of(GREEN),
            |request| if request.method == "PATCH" { Reply::Status(403) } else { Reply::Usual },
        );
    User::of(&server).run(&format!("{GREEN} --refresh")).expect(4, "right to patch");
}

#[test]
fn or_later_accepts_a_descendant_and_nothing_else() {
    let user = User::new();
    let git = |arguments: &str| {
        Run::from(user.command("git", arguments).output().unwrap()).expect(0, "").stdout.trim().to_owned()
    };
    git("init -q");
    let [earlier, deployed, later] = ["a", "b", "c"].map(|message| {
        git(&format!("-c user.name=test -c user.email=test@example.invalid commit -q --allow-empty -m {message}"));
        git("rev-parse HEAD")
    });
    let objects = edited(GREEN, |app| app["status"]["sync"]["revision"] = deployed.clone().into());
    let ask = format!("{GREEN} -s {} --revision", Server::start(objects, |_| Reply::Usual).address);
    user.run(&format!("{ask} {earlier}")).expect(3, "[revision-pending]");
    user.run(&format!("{ask} {earlier} --or-later --record saved.json")).expect(0, "HEALTHY");
    user.run(&format!("{ask} {later} --or-later")).expect(3, "[revision-pending]");
    user.run(&format!("{ask} 1234567 --or-later")).expect(3, "git fetch");
    User::new().run(&format!("--from {}", user.path("saved.json").display())).expect(0, "HEALTHY");
}
