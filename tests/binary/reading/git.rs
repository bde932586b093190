//! `--or-later` in a clone that lacks the commit that Argo CD is at.

use serde_json::json;

use crate::server::{Reply, Server, objects_of};
use crate::user::{Run, User};

const APP: &str = "app-revision-current";

/// A repository `origin` with five commits, and `clone`, which has only the third, as a CI job's has.
fn repositories() -> (User, Vec<String>) {
    let user = User::new();
    let script = r#"set -e; git init -q -b main origin; cd origin
        commit() { git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m "$1"; git rev-parse HEAD; }
        commit 0; commit 1; commit 2; git clone -q --depth 1 "file://$PWD" ../clone; commit 3; commit 4; git tag v4"#;
    let commits = shell(&user, script).lines().map(str::to_owned).collect();
    (user, commits)
}

fn shell(user: &User, script: &str) -> String {
    Run::from(user.command("sh", "-c").arg(script).output().unwrap()).expect(0, "").stdout.clone()
}

/// Asks in the clone about an Application that is at `actual`.
fn ask(user: &User, actual: &str, flags: &str) -> Run {
    let objects = json!(objects_of(APP));
    let recorded = objects[0]["status"]["sync"]["revision"].as_str().unwrap();
    let objects = objects.to_string().replace(recorded, actual);
    let server = Server::start(serde_json::from_str(&objects).unwrap(), |_| Reply::Usual);
    let mut command = user.plugin(&format!("{APP} --server {} --or-later {flags}", server.address));
    command.current_dir(user.path("clone")).output().unwrap().into()
}

fn has(user: &User, commit: &str) -> bool {
    user.command("git", &format!("-C clone cat-file -e {commit}")).status().unwrap().success()
}

#[test]
fn later_commit_is_fetched_and_nothing_but_objects_changes() {
    let (user, commits) = repositories();
    let state = || shell(&user, "cd clone/.git; find . -path ./objects -prune -o -type f -exec cksum {} + | sort");
    let before = state();
    ask(&user, &commits[4], &format!("--revision {}", commits[2])).expect(0, "HEALTHY");
    assert_eq!(state(), before);
}

#[test]
fn earlier_commit_is_not_accepted_and_the_parent_needs_no_fetch() {
    let (user, commits) = repositories();
    ask(&user, &commits[1], &format!("--revision {}", commits[2])).expect(3, "[revision-pending]");
    assert!(!has(&user, &commits[1]));
    ask(&user, &commits[0], &format!("--revision {}", commits[2])).expect(3, "[revision-pending]");
}

#[test]
fn remote_that_wants_a_password_is_a_named_failure_and_nobody_is_asked() {
    let (mut user, commits) = repositories();
    let remote = Server::start(Vec::new(), |_| Reply::Status(401));
    shell(&user, &format!("git -C clone remote set-url origin {}/shop", remote.address));
    user.install("ask", r#"touch "$HOME/asked""#);
    user.environment.push(("GIT_ASKPASS", "ask".into()));
    let run = ask(&user, &commits[4], &format!("--revision {}", commits[2]));
    assert!(run.code != 0 && run.stdout.contains("git fetch origin failed"), "{}", run.stdout);
    assert!(remote.was_asked_for("/shop/info/refs") && !user.path("asked").exists());
}

#[test]
fn no_fetch_forbids_it() {
    let (user, commits) = repositories();
    let run = ask(&user, &commits[4], &format!("--revision {} --no-fetch", commits[2]));
    assert!(run.code != 0 && run.stdout.contains("after git fetch") && !has(&user, &commits[4]), "{}", run.stdout);
}
