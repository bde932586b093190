//! Whatever a server answers, the report names it, and nothing turns green.

use serde_json::json;

use crate::server::{Reply, Server, objects_of};
use crate::user::User;

const APP: &str = "image-tag-missing";
const PAGE: &str = "<html><head><title>Sign in</title></head><body>...</body></html>";

fn faults() -> Vec<(Reply, &'static str)> {
    vec![
        (Reply::Status(401), "401 Unauthorized"),
        (Reply::Status(403), "forbidden"),
        (Reply::Status(410), "410 Gone"),
        (Reply::Status(429), "429 Too Many Requests"),
        (Reply::RetryAfter(300), "Retry-After"),
        (Reply::Status(500), "500 Internal Server Error"),
        (Reply::Cut(r#"{"items": [{"#), "end of file before message length reached"),
        (Reply::Text(200, r#"{"items": [{"#.into()), "not the JSON expected"),
        (Reply::Text(200, "[".repeat(1000)), "not the JSON expected"),
        (Reply::Text(200, PAGE.into()), "an HTML page (Sign in)"),
        (Reply::Text(404, PAGE.into()), "an HTML page (Sign in)"),
        (Reply::Text(502, PAGE.into()), "502 Bad Gateway: an HTML page"),
        (Reply::Silence, "no answer in 2s"),
    ]
}

#[test]
fn fault_is_named_whichever_read_it_strikes() {
    std::thread::scope(|scope| {
        for ((reply, words), part) in
            faults().into_iter().flat_map(|it| ["/applications", "/pods"].map(|part| (it.clone(), part)))
        {
            scope.spawn(move || {
                let reply = move |it: &crate::server::Request| {
                    if it.path.contains(part) { reply.clone() } else { Reply::Usual }
                };
                let run = User::of(&Server::start(objects_of(APP), reply)).run(&format!("{APP} --request-timeout 2s"));
                run.expect(4, words).expect(4, "UNKNOWN");
            });
        }
    });
}

#[test]
fn missing_workload_and_an_answer_about_something_else_withhold_green() {
    const GREEN: &str = "sidecar-healthy";
    let serve = |part: &'static str, reply: Reply| {
        User::of(&Server::start(
            objects_of(GREEN),
            move |it| if it.path.contains(part) { reply.clone() } else { Reply::Usual },
        ))
    };
    serve("/deployments", Reply::Status(404)).run(GREEN).expect(3, "is gone");
    serve("/configmaps", Reply::Json(json!({}))).run("cm/settings").expect(4, "not the object that was asked for");
}

#[test]
fn list_that_never_ends_is_refused() {
    let server = Server::start(Vec::new(), |request| {
        Reply::Json(json!({"metadata": {"continue": if request.path.ends_with('a') { "b" } else { "a" }}, "items": []}))
    });
    User::of(&server).run("--all").expect(4, "does not end");
}

#[test]
fn log_past_the_limit_costs_only_itself() {
    const CRASH: &str = "crash-cause-in-log";
    let server = Server::start(objects_of(CRASH), |request| match request.path.contains("/log?") {
        true => Reply::Text(200, "x".repeat(4 << 20)),
        false => Reply::Usual,
    });
    User::of(&server).run(CRASH).expect(3, "[crash-loop]").expect(3, "limit of 4 MiB");
}

#[test]
fn applications_are_followed_only_so_deep() {
    let template = objects_of("sync-one-of-two").remove(0);
    let link = |index: usize| {
        let mut app = template.clone();
        app["metadata"]["name"] = format!("link-{index}").into();
        app["metadata"]["uid"] = index.to_string().into();
        let child = json!({
            "group": "argoproj.io", "kind": "Application", "namespace": "argocd", "name": format!("link-{}", index + 1),
            "status": "Synced",
        });
        app["status"]["resources"] = json!([child]);
        app
    };
    User::of(&Server::start((0..30).map(link).collect(), |_| Reply::Usual)).run("link-0").expect(4, "only 16 deep");
}

#[test]
fn log_line_cannot_pass_for_a_command_to_a_ci_runner_or_a_terminal() {
    const CRASH: &str = "crash-cause-in-log";
    const LOG: &str = "::add-mask::a\n  ::error::b\nc ##[error]d ##vso[task.complete]e\n\x1b]0;f\x07\x1b[2Jg";
    let server = Server::start(objects_of(CRASH), |request| match request.path.contains("/log?") {
        true => Reply::Text(200, LOG.into()),
        false => Reply::Usual,
    });
    for flags in ["-o text", "-o json", "-o yaml", "-o markdown", "--wait --patience 0"] {
        let run = User::of(&server).run(&format!("{CRASH} {flags}"));
        let is_live = |line: &str| {
            line.trim_start().starts_with("::") || ["##[", "##vso[", "\x1b"].iter().any(|it| line.contains(it))
        };
        assert!(run.stdout.contains("add-mask::a") && !run.stdout.lines().any(is_live), "{}", run.stdout);
    }
    let report: serde_json::Value =
        serde_json::from_str(&User::of(&server).run(&format!("{CRASH} -o json")).stdout).unwrap();
    assert!(report.to_string().contains("c ##[error]d"));
}
