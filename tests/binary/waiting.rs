//! `--wait` against a server that changes, breaks and hangs.

mod jobs;

use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use serde_json::{Value, json};

use crate::server::{Reply, Request, Server, objects_of};
use crate::user::User;

const GREEN: &str = "sync-one-of-two";
const MISSING: &str = "image-tag-missing";

/// An Application that is Progressing until `is_done` has said so of a request.
fn rolling_out(is_done: impl Fn(&Request) -> bool + Send + Sync + 'static, on_watch: Reply) -> Server {
    let (mut under_way, done) = (objects_of(GREEN).remove(0), AtomicBool::new(false));
    under_way["operation"] = json!({"sync": {}});
    Server::start(objects_of(GREEN), move |request| {
        let is_done = done.fetch_or(is_done(request), SeqCst);
        match &request.path {
            path if path.contains("watch=true") => on_watch.clone(),
            path if path.ends_with(&format!("/argocd/applications/{GREEN}")) && !is_done => {
                Reply::Json(under_way.clone())
            }
            _ => Reply::Usual,
        }
    })
}

fn nth(count: usize, part: &'static str) -> impl Fn(&Request) -> bool {
    let seen = AtomicUsize::new(1);
    move |request| request.path.contains(part) && seen.fetch_add(1, SeqCst) >= count
}

/// Opening a watch makes the wait read again by itself. So the Application changes only after that read, and only the
/// watch can tell of it before the timeout, which is shorter than the minute after which an idle wait reads everything.
#[test]
fn watch_that_tells_of_a_change_ends_the_wait() {
    let metadata = json!({"name": GREEN, "namespace": "argocd", "resourceVersion": "8"});
    let change = format!("{}\n", json!({"type": "MODIFIED", "object": {"metadata": metadata}}));
    let (mut under_way, (sender, changes)) = (objects_of(GREEN).remove(0), mpsc::channel());
    under_way["operation"] = json!({"sync": {}});
    let (changes, is_done) = (Arc::new(Mutex::new(changes)), Arc::new(AtomicBool::new(false)));
    let (has_changed, (read, reads)) = (is_done.clone(), mpsc::channel());
    let server = Server::start(objects_of(GREEN), move |request| match &request.path {
        path if path.contains("/argocd/applications?") && path.contains("watch=true") => Reply::Later(changes.clone()),
        path if path.contains("watch=true") => Reply::Stream(String::new()),
        path if path.ends_with(&format!("/argocd/applications/{GREEN}")) && !has_changed.load(SeqCst) => {
            let _ = read.send(());
            Reply::Json(under_way.clone())
        }
        _ => Reply::Usual,
    });
    std::thread::spawn(move || {
        reads.iter().nth(1);
        // A wait polls until its watches are open. Two quiet seconds show that it has stopped.
        while reads.recv_timeout(Duration::from_secs(2)).is_ok() {}
        is_done.store(true, SeqCst);
        sender.send(change)
    });
    let run = User::of(&server).run(&format!("app/{GREEN} -n argocd --wait --timeout 40s"));
    run.expect(0, "a sync is asked for").expect(0, "exit 0");
    assert!(server.was_asked_for("watch=true&resourceVersion=7"));
}

#[test]
fn cluster_without_argo_cd_loses_no_watch() {
    let server = Server::start(objects_of(MISSING), |request| match &request.path {
        path if path.contains("argoproj.io") => Reply::Text(404, "404 page not found".into()),
        path if path.contains("watch=true") => Reply::Stream(String::new()),
        _ => Reply::Usual,
    });
    let user = User::with(&[("hub", &server.address)], json!({}));
    user.write(
        ".kube/config",
        user.read(".kube/config").replace(r#""user":"me""#, &format!(r#""namespace":"{MISSING}""#)),
    );
    let run = user.run("deploy/api --wait --timeout 3s");
    assert!(!run.expect(3, "[image-not-found]").stdout.contains("watch"), "{}", run.stdout);
}

#[test]
fn file_that_cannot_be_written_is_refused_before_the_wait_and_no_file_is_harmed() {
    let server = Server::of(MISSING);
    let user = User::of(&server);
    user.write("folder/old", "kept");
    for flags in [
        "--record gone/new --output-file folder/old",
        "--record folder/old --output-file gone/new",
        "--record new --output-file folder",
        "--record folder/old/new",
        "--record folder/old --output-file folder/old",
        "--record /dev/null",
    ] {
        user.run(&format!("{MISSING} --wait {flags}")).expect(2, "cannot write");
    }
    assert!(server.requests().is_empty() && user.read("folder/old") == "kept" && !user.path("new").exists());
    assert_eq!(user.path("folder").read_dir().unwrap().count(), 1);
}

#[test]
fn expired_watch_starts_again_from_a_new_version() {
    let expired = json!({"type": "ERROR", "object": {"code": 410, "message": "too old resource version"}});
    let server = rolling_out(nth(2, "limit=1"), Reply::Stream(format!("{expired}\n")));
    let run = User::of(&server).run(&format!("argocd/{GREEN} --wait"));
    assert_eq!(run.expect(0, "exit 0").stdout.matches("too old resource version").count(), 1);
}

#[test]
fn forbidden_watch_is_tried_once_and_polling_takes_its_place() {
    let server = rolling_out(nth(4, "/applications/"), Reply::Status(403));
    User::of(&server).run(&format!("app/{GREEN} -n argocd --wait")).expect(0, "watching is forbidden");
    let watches =
        server.requests().into_iter().filter(|it| it.path.contains("/argocd/") && it.path.contains("watch=true"));
    assert_eq!(watches.count(), 1);
}

#[test]
fn passing_faults_are_said_once_and_outlasted() {
    let faults = Mutex::new(vec![Reply::Status(500), Reply::Cut("{"), Reply::Status(429)]);
    let server = Server::start(objects_of(GREEN), move |request| match request.path.contains("/argocd/") {
        true => faults.lock().unwrap().pop().unwrap_or(Reply::Usual),
        false => Reply::Usual,
    });
    let run = User::of(&server).run(&format!("app/{GREEN} -n argocd --wait"));
    assert_eq!(run.expect(0, "reconnected").stdout.matches("cannot read").count(), 1);
}

#[test]
fn long_retry_after_is_honoured() {
    let server = Server::start(Vec::new(), |_| Reply::RetryAfter(300));
    User::of(&server).run("app/shop -n argocd --wait --timeout 2s").expect(4, "TIMED OUT");
    assert!(server.requests().len() <= 2, "{:#?}", server.requests());
}

#[test]
fn login_that_expires_is_renewed() {
    let has_expired = nth(2, "/applications/");
    let (mut under_way, token) = (objects_of(GREEN).remove(0), "authorization: Bearer 1".to_owned());
    under_way["operation"] = json!({"sync": {}});
    let (server, _) = Server::start_tls(objects_of(GREEN), move |request| match request.headers.contains(&token) {
        true if !request.path.contains("/argocd/applications/") => Reply::Usual,
        true if has_expired(request) => Reply::Status(401),
        true => Reply::Json(under_way.clone()),
        false => Reply::Usual,
    });
    let script = r#"echo >>runs; printf '{"status": {"token": "%d"}}' $(wc -l <runs)"#;
    let user = User::with(&[("hub", &server.address)], json!({"exec": {"command": "sh", "args": ["-c", script]}}));
    user.run(&format!("{GREEN} --wait")).expect(0, "exit 0");
    assert_eq!(user.read("runs").lines().count(), 2);
}

#[test]
fn refused_login_and_bad_kubeconfig_end_it_at_once() {
    User::of(&Server::start(Vec::new(), |_| Reply::Status(401)))
        .run("shop --wait -o json")
        .expect(4, r#""ended": "error""#);
    User::new().run("shop --wait").expect(4, "No cluster is configured");
}

/// The run ends only once all that hold its stderr have, so a process that is left behind would hang this test.
#[test]
fn credential_plugin_that_hangs_is_a_timeout_and_leaves_nothing_behind() {
    let login = json!({"exec": {"command": "sh", "args": ["-c", "sleep 600 & sleep 600"]}});
    User::with(&[("hub", &Server::over_tls(GREEN).address)], login)
        .run("shop --wait --timeout 1")
        .expect(4, "TIMED OUT");
}

#[test]
fn other_format_is_one_document_on_stdout_with_progress_on_stderr() {
    let user = User::of(&Server::of(MISSING));
    let run = user.run(&format!("{MISSING} --wait --patience 0 -o json --record saved.json"));
    let report: Value = serde_json::from_str(&run.expect(1, "GAVE UP").stdout).unwrap();
    assert_eq!([&report["ended"], &report["verdict"]], ["patience", "retrying"]);
    user.run("--from saved.json").expect(3, "[image-not-found]");
}

#[test]
fn signal_prints_the_diagnosis() {
    let user = User::of(&Server::of(MISSING));
    for (signal, code) in [("INT", 130), ("TERM", 143)] {
        let mut wait = user.plugin(&format!("{MISSING} --wait")).stdout(Stdio::piped()).spawn().unwrap();
        let (mut stdout, mut rest) = (BufReader::new(wait.stdout.take().unwrap()), String::new());
        stdout.by_ref().lines().find(|line| line.as_ref().unwrap().contains("[image-not-found]")).unwrap().unwrap();
        user.command("sh", "-c").arg(format!("kill -{signal} {}", wait.id())).status().unwrap();
        stdout.read_to_string(&mut rest).unwrap();
        assert!(wait.wait().unwrap().code() == Some(code) && rest.contains("Evidence"), "{rest}");
    }
}

#[test]
fn fail_on_takes_only_a_known_code() {
    let user = User::of(&Server::of(MISSING));
    user.run(&format!("{MISSING} --wait --fail-on image-not-found")).expect(1, "(--fail-on)");
    user.run(&format!("{MISSING} --wait --fail-on image-not-fund")).expect(2, "image-not-fund");
}
