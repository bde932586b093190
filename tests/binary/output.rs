//! Formats, colour, recordings and usage errors.

mod dumps;
mod leaks;
mod planted;

use std::os::unix::fs::PermissionsExt;

use rollout_why::testing::yaml;
use serde_json::{Value, json};

use crate::server::{Reply, Server, objects_of};
use crate::user::{Run, User};

const APP: &str = "image-tag-missing";

#[test]
fn demo_needs_no_cluster_and_says_what_it_is() {
    User::new().run("--demo").expect(0, "[admission-denied]").expect(0, "This is a demo");
}

#[test]
fn yaml_holds_what_json_holds() {
    let user = User::new();
    let json: Value = serde_json::from_str(&user.run("--demo -o json").stdout).unwrap();
    assert_eq!(json["verdict"], "blocked");
    assert_eq!(yaml::documents(&user.run("--demo -o yaml").stdout).unwrap(), [json]);
}

#[test]
fn colour_is_off_in_a_pipe_unless_asked_for() {
    let mut user = User::new();
    let is_coloured = |user: &User, flags: &str| user.run(&format!("--demo {flags}")).stdout.contains('\x1b');
    assert!(
        !is_coloured(&user, "")
            && is_coloured(&user, "--color always")
            && !is_coloured(&user, "--color always -o json")
    );
    user.environment.push(("CLICOLOR_FORCE", "1".into()));
    assert!(is_coloured(&user, "") && !is_coloured(&user, "--color never"));
    user.environment.push(("NO_COLOR", "1".into()));
    assert!(!is_coloured(&user, ""));
}

#[test]
fn recording_is_private_redacted_and_replays_the_same() {
    let mut objects = objects_of(APP);
    for deployment in objects.iter_mut().filter(|object| object["kind"] == "Deployment") {
        deployment["spec"]["template"]["spec"]["containers"][0]["env"] = json!([{"name": "DSN", "value": "hunter2"}]);
    }
    let user = User::of(&Server::start(objects, |_| Reply::Usual));
    user.write("saved.json", "an older file");
    let live = user.run(&format!("{APP} -o json --record saved.json"));
    let saved = user.read("saved.json");
    assert!(saved.contains("DSN") && !saved.contains("hunter2") && !saved.contains("from-file"));
    assert_eq!(user.path("saved.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    user.run("--from saved.json -o json").expect(3, &live.stdout);
}

#[test]
fn recording_that_cannot_be_saved_is_refused_before_anything_is_read() {
    let server = Server::of(APP);
    User::of(&server).run(&format!("{APP} --refresh --record no/such/folder.json")).expect(2, "cannot write");
    assert!(server.requests().is_empty());
}

#[test]
fn file_with_a_byte_order_mark_reads_like_stdin() {
    let user = User::new();
    let text = json!({"kind": "List", "items": objects_of(APP)}).to_string();
    user.write("plain", &text);
    user.write("utf-8", format!("\u{feff}{text}"));
    user.write("utf-16", format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let stdin = std::fs::File::open(user.path("plain")).unwrap();
    let piped = Run::from(user.plugin("--from - -o json").stdin(stdin).output().unwrap());
    for name in ["utf-8", "utf-16"] {
        user.run(&format!("--from {name} -o json")).expect(3, &piped.expect(3, "image-not-found").stdout);
    }
}

#[test]
fn closed_pipe_keeps_the_verdicts_exit_code() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let user = User::of(&Server::of("policy-denies-deployment"));
    assert_eq!(user.plugin("policy-denies-deployment").stdout(writer).status().unwrap().code(), Some(1));
}

#[test]
#[cfg(target_os = "linux")]
fn full_disk_is_never_exit_0() {
    let user = User::of(&Server::of("policy-denies-deployment"));
    for flags in ["", "--wait", "--wait -o json"] {
        let full = std::fs::File::create("/dev/full").unwrap();
        let run = user.plugin(&format!("policy-denies-deployment {flags}")).stdout(full).output().unwrap();
        Run::from(run).expect(2, "cannot write the report");
    }
    user.run("policy-denies-deployment --output-file /dev/full").expect(2, "BLOCKED");
}

#[test]
fn output_file_takes_the_format_and_stdout_keeps_the_text() {
    let user = User::of(&Server::of(APP));
    user.write("report", "an older file");
    user.run(&format!("{APP} -o markdown --output-file report")).expect(3, "RETRYING argocd/");
    assert!(user.read("report").starts_with("## RETRYING"));
    user.run(&format!("{APP} --color always --output-file report")).expect(3, "\x1b");
    assert!(user.read("report").starts_with("RETRYING argocd/"));
}

#[test]
fn explain_needs_no_cluster() {
    User::new().run("--explain").expect(0, "crash-loop ");
    User::new().run("--explain crash-loop").expect(0, "### How to fix");
    User::new().run("--explain crashloop").expect(2, "the nearest is crash-loop");
}

#[test]
fn flags_of_argocd_app_wait_work() {
    let user = User::of(&Server::of(APP));
    user.run(&format!("{APP} --wait --sync --timeout 300 --app-namespace argocd --grpc-web"))
        .expect(0, "Not asked about");
    user.run(&format!("{APP} --sync --health -N argocd")).expect(3, "RETRYING");
}

#[test]
fn bad_usage_exits_2_and_names_the_cause() {
    let user = User::of(&Server::of(APP));
    for (arguments, words) in [
        ("a/b/c", "KIND/NAME"),
        ("shop --revision main", "seven digits"),
        ("shop --revision abc12", "seven digits"),
        ("shop --revision=", "seven digits"),
        ("shop --or-later", "--revision"),
        ("shop --all", "cannot be used"),
        ("shop --timeout 5m", "--wait"),
        ("--demo --wait", "cannot be used"),
        ("shop --sync-only --health-only", "cannot be used"),
        ("deploy/api -n image-tag-missing --sync-only", "is for Applications"),
        ("-l =prod", "label selector"),
        ("shop --request-timeout soon", "duration"),
        ("--from gone.json", "cannot read gone.json"),
        ("deploy/api -n image-tag-missing --revision 123456a", "is for Applications"),
    ] {
        user.run(arguments).expect(2, words);
    }
}
