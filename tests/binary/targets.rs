//! The command line's forms of targets, against a fake API server.

use crate::server::{Reply, Server, objects_of};
use crate::user::User;

const CRASH: &str = "crash-cause-in-log";
const MANIFEST: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: api}\n";
const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {password: swordfish-42}\n";

/// Serves a crashing Deployment, and answers 403 to whatever is outside its namespace.
fn one_namespace() -> Server {
    let is_inside = |path: &str| path.contains(&format!("/namespaces/{CRASH}/"));
    Server::start(objects_of(CRASH), move |it| if is_inside(&it.path) { Reply::Usual } else { Reply::Status(403) })
}

#[test]
fn sweep_needs_rights_to_only_its_namespace() {
    let server = one_namespace();
    for arguments in [format!("-n {CRASH}"), format!("ns/{CRASH}"), format!("namespace {CRASH}")] {
        User::of(&server).run(&arguments).expect(3, "[crash-loop]").expect(3, "FATAL: no database");
    }
    User::of(&server).run("-A").expect(4, "forbidden");
    assert!(!server.was_asked_for("/secrets"));
}

#[test]
fn sweep_comes_in_every_format() {
    let server = one_namespace();
    for format in ["json", "yaml", "markdown", "wide", "tree=detailed"] {
        User::of(&server).run(&format!("-n {CRASH} -o {format}")).expect(3, "FATAL: no database");
    }
}

#[test]
fn no_argument_sweeps_the_namespace_of_the_context() {
    let server = one_namespace();
    let user = User::of(&server);
    let config = user.read(".kube/config").replace(r#""user":"me""#, &format!(r#""user":"me","namespace":"{CRASH}""#));
    user.write(".kube/config", config);
    user.run("").expect(3, "[crash-loop]");
}

#[test]
fn kind_may_stand_apart_from_its_name() {
    User::of(&Server::of(CRASH)).run(&format!("deployment api -n {CRASH}")).expect(3, "[crash-loop]");
}

#[test]
fn secret_of_a_manifest_is_neither_read_nor_recorded() {
    let server = Server::of(CRASH);
    let user = User::of(&server);
    user.write("all.yaml", format!("{SECRET}---\n{MANIFEST}"));
    let run = user.run(&format!("-f all.yaml -n {CRASH} --record saved.json"));
    run.expect(3, "[crash-loop]").expect(3, "Secret/login was skipped");
    assert!(!server.was_asked_for("/secrets") && !user.read("saved.json").contains("swordfish"));
    user.run("--from saved.json").expect(3, "[crash-loop]");
}

#[test]
fn subfolders_are_read_only_with_recursive() {
    let server = Server::of(CRASH);
    let user = User::of(&server);
    user.write("k8s/api.yaml", MANIFEST);
    user.write("k8s/more/worker.yaml", MANIFEST.replace("api}", "worker}"));
    assert!(!user.run(&format!("-f k8s -n {CRASH}")).expect(3, "[crash-loop]").stdout.contains("resource-missing"));
    user.run(&format!("-f k8s -R -n {CRASH}")).expect(3, "Deployment/worker is declared, but is not in the cluster");
}

#[test]
fn bad_values_are_usage_errors_that_show_the_form() {
    for (arguments, words) in [
        ("shop --resource Deployment/api", "GROUP:KIND:NAME"),
        ("shop --ignore api", "KIND/NAME"),
        ("shop --image example.com/app", "REPOSITORY:TAG"),
        ("shop --wait --fail-on image-not-fond", "image-not-found"),
        ("shop -f all.yaml", "name the targets themselves"),
    ] {
        User::new().run(arguments).expect(2, words);
    }
}

#[test]
fn empty_destination_context_is_not_given() {
    User::of(&Server::of(CRASH)).run(&format!("{CRASH} --destination-context=")).expect(3, "[crash-loop]");
}
