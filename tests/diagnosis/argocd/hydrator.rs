//! A dry commit on its way through the source hydrator.

use serde_json::{Value, json};

use super::{APP, Case, case};

const OLD_DRY: &str = "ee17560c8b77385b5bb8d8687820f9b82f3fdcdf";
const NEW_DRY: &str = "ce9ed66d82df7ce028a8623498350e2fb4412132";
const HYDRATED: &str = "78c37ed1a914e7d544d18bafbe533ffbc710a286";
const RUN: &str = "/status/sourceHydrator/currentOperation";
const PENDING: [&str; 2] = ["progressing", "progressing revision-pending Application/checkout"];
const UNPROMOTED: [&str; 2] = ["waiting", "waiting revision-pending Application/checkout"];

fn at_rest() -> Case {
    case("argocd/hydrator-branch-moved-on")
}

fn just_written(case: Case) -> Case {
    let time = case.ago(2);
    case.set(APP, "/metadata/managedFields", json!([{"subresource": "status", "time": time}]))
}

#[test]
fn run_that_is_due_withholds_green_and_becomes_a_finding() {
    at_rest().check(&["healthy"]);
    for (pointer, value) in [
        ("/metadata/annotations/argocd.argoproj.io~1hydrate", json!("hard")),
        ("/spec/sourceHydrator/drySource/targetRevision", json!("v2")),
        ("/spec/sourceHydrator/hydrateTo/targetBranch", json!("next")),
        ("/status/sourceHydrator/lastComparedDryRevision", json!(NEW_DRY)),
        ("/status/sourceHydrator", Value::Null),
    ] {
        let due = at_rest().set(APP, pointer, value);
        just_written(due.clone()).check(&["progressing"]).says("hydrate");
        due.set_ago(APP, "/status/reconciledAt", 90)
            .check(&["retrying", "retrying not-reconciled Application/checkout"]);
    }
}

#[test]
fn what_a_hydrator_left_behind_means_nothing_without_one() {
    let plain = case("argocd/ignore-differences-multiline");
    let plain = plain.set(APP, "/metadata/annotations/argocd.argoproj.io~1hydrate", "normal");
    plain.set(APP, RUN, json!({"phase": "Failed", "message": "no right to push"})).check(&["healthy"]);
}

#[test]
fn failure_of_an_earlier_spec_does_not_count() {
    let failed = case("argocd/hydrator-failed-revision");
    failed.check(&["retrying", "retrying manifest-error Application/checkout"]);
    just_written(failed.set(APP, "/spec/sourceHydrator/drySource/path", "mended")).check(&["progressing"]);
}

#[test]
fn failure_is_of_another_revision_only_if_the_run_names_another() {
    let outdated = |asked| {
        let report = case("argocd/hydrator-failed-revision").asking("revisions", &[asked]).report();
        json!(report).to_string().contains("another revision")
    };
    assert!(outdated("0123456") && !outdated(NEW_DRY));
}

#[test]
fn comparison_must_follow_the_push_and_be_of_the_sync_source() {
    let pushed = case("argocd/hydrator-not-compared");
    pushed.clone().asking("revisions", &[NEW_DRY]).check(&PENDING).says("is hydrated");
    pushed.clone().set(APP, "/status/sync/revision", HYDRATED).check(&["healthy"]);
    pushed.set_ago(APP, "/status/reconciledAt", 1).asking("revisions", &[NEW_DRY]).check(&["healthy"]);
    just_written(at_rest().set(APP, "/status/sync/comparedTo/source/path", "before")).check(&["progressing"]);
}

#[test]
fn dry_commit_holds_when_the_branch_moves_on_and_during_a_new_run() {
    at_rest().asking("revisions", &[OLD_DRY]).check(&["healthy"]);
    at_rest().asking("revisions", &[NEW_DRY]).check(&PENDING).says("is at ee17560");
    let running = at_rest().set(APP, RUN, json!({"phase": "Hydrating"}));
    running.clone().asking("revisions", &[OLD_DRY]).check(&["progressing"]);
    running.clone().asking("revisions", &[NEW_DRY]).check(&PENDING);
    running
        .set_ago(APP, &format!("{RUN}/startedAt"), 900)
        .check(&["retrying", "retrying not-reconciled Application/checkout"]);
}

#[test]
fn dry_commit_counts_as_skipped_only_once_no_run_has_followed() {
    let skipped = case("argocd/hydrator-dry-revision-holds").asking("revisions", &[NEW_DRY]);
    skipped.check(&["healthy"]);
    just_written(skipped.clone()).check(&PENDING);
    just_written(skipped.set(APP, "/metadata/annotations", Value::Null)).check(&PENDING);
}

#[test]
fn staged_commit_counts_once_it_is_on_the_sync_branch() {
    for asked in ["v1.9.0", NEW_DRY] {
        let staged = case("argocd/hydrator-not-promoted").asking("revisions", &[asked]);
        staged.check(&UNPROMOTED).says("env/prod-next");
        staged.set(APP, "/status/sync/revision", HYDRATED).check(&["healthy"]);
    }
    case("argocd/hydrator-not-promoted").check(&["healthy"]).says("nothing has been synced from env/prod since");
    // Only git can tell what a merge commit holds.
    case("argocd/hydrator-promoted-by-merge").asking("revisions", &[NEW_DRY]).check(&UNPROMOTED);
}

#[test]
fn missing_folder_or_branch_is_an_error_only_after_the_first_push() {
    let first = case("argocd/hydrator-first-run");
    let no_branch = "failed to generate manifest: unable to resolve 'env/prod' to a commit SHA";
    first.clone().set(APP, "/status/conditions/0/message", no_branch).check(&["progressing"]);
    let pushed = first.set(APP, RUN, json!({"phase": "Hydrated", "drySHA": NEW_DRY, "hydratedSHA": HYDRATED}));
    pushed.clone().set_ago(APP, &format!("{RUN}/finishedAt"), 1).check(&["progressing"]);
    let compared = pushed.set_ago(APP, &format!("{RUN}/finishedAt"), 30);
    compared.check(&["blocked", "blocked manifest-error Application/returns"]);
    let staged = compared.set(APP, "/spec/sourceHydrator/hydrateTo/targetBranch", "env/next");
    staged.check(&["waiting", "waiting revision-pending Application/returns"]);
}

#[test]
fn hydrated_asks_for_the_run_and_not_for_the_sync() {
    let hydrated = |name: &str| case(name).asking("awaited", &["hydrated"]);
    hydrated("argocd/hydrator-not-promoted").asking("revisions", &[NEW_DRY]).check(&["healthy"]).says("is hydrated");
    hydrated("argocd/hydrator-not-compared").check(&["healthy"]);
    hydrated("argocd/hydrator-not-compared").asking("awaited", &["hydrated", "synced"]).check(&["progressing"]);
    hydrated("argocd/hydrator-branch-moved-on").asking("revisions", &[NEW_DRY]).check(&PENDING);
    hydrated("argocd/hydrator-first-run").check(&["progressing"]);
    just_written(hydrated("argocd/hydrator-not-started")).check(&["progressing"]);
    hydrated("argocd/hydrator-failed-revision").check(&["retrying", "retrying manifest-error Application/checkout"]);
    hydrated("argocd/ignore-differences-multiline").check(&["unknown"]).says("no source hydrator");
}
