//! `--resource` and `--ignore` on an Application.

use serde_json::json;

use super::{APP, asking, says};
use crate::recorded::{Recorded, load};

/// The Deployment `api` is well, and `preview` lacks a Secret.
fn one_of_two_fails(key: &str, values: &[&str]) -> Recorded {
    let recorded = asking("quiet-ignored-resource", key, values).set(APP, "/status/health/status", "Progressing");
    recorded.set("Deployment", "/metadata/annotations/argocd.argoproj.io~1ignore-healthcheck", json!(null))
}

const FAILING: [&str; 2] = ["retrying", "retrying missing-reference Deployment/preview"];

#[test]
fn resource_that_is_left_out_is_named_and_has_no_say() {
    for (key, values) in [
        ("ignored", &["deploy/preview"][..]),
        ("ignored", &["deployments.apps/preview"]),
        ("resources", &["apps:Deployment:api"]),
        ("resources", &["*:*:quiet-ignored-resource/api"]),
        ("resources", &["!apps:Deployment:preview"]),
        ("resources", &["apps:Deployment:*", "!*:*:preview"]),
    ] {
        let recorded = one_of_two_fails(key, values);
        recorded.check(&["healthy"]);
        says(&recorded.json(), ": Deployment/preview");
        says(&recorded.json(), "[missing-reference]");
    }
}

#[test]
fn resource_that_is_left_in_counts() {
    one_of_two_fails("ignored", &["deploy/api"]).check(&FAILING);
    one_of_two_fails("ignored", &["service/preview"]).check(&FAILING);
    one_of_two_fails("resources", &["apps:Deployment:*"]).check(&FAILING);
    one_of_two_fails("resources", &["!apps:Deployment:elsewhere/preview"]).check(&FAILING);
}

#[test]
fn pattern_that_matches_nothing_is_never_green() {
    for pattern in [":Deployment:api", "apps:deployment:api", "apps:Deployment:ap*", "apps:Deployment:elsewhere/api"] {
        let recorded = one_of_two_fails("resources", &["apps:Deployment:api", pattern]);
        recorded.check(&["unknown"]);
        says(&recorded.json(), &format!("No resource matches --resource {pattern}"));
    }
    one_of_two_fails("resources", &["!*:*:*"]).check(&["unknown"]);
}

#[test]
fn argo_cds_health_stands_unless_what_is_left_out_accounts_for_it() {
    let degraded = one_of_two_fails("ignored", &["deploy/preview"]).set(APP, "/status/health/status", "Degraded");
    degraded.check(&["retrying", "retrying resource-failing Application/quiet-ignored-resource"]);
    one_of_two_fails("ignored", &["deploy/preview"]).forbid("Deployment.apps").check(&["unknown"]);
}

#[test]
fn difference_or_failed_sync_of_what_is_left_out_does_not_count() {
    asking("hook-postsync-failed", "ignored", &["job/smoke-test"]).check(&["healthy"]);
    asking("sync-prune-pending", "resources", &["!:ConfigMap:legacy-flags"]).check(&["healthy"]);
    assert_ne!(load("sync-prune-pending").json()["verdict"], "healthy");
}

#[test]
fn hook_that_is_left_out_counts_while_it_keeps_the_rest_from_being_applied() {
    asking("hook-presync-failed", "ignored", &["job/migrate"]).check(&["blocked", "blocked job-failed Job/migrate"]);
}

#[test]
fn sync_that_is_still_at_work_is_waited_for() {
    asking("postsync-hook-running", "resources", &["!batch:Job:*"]).check(&["progressing"]);
}

#[test]
fn flags_reach_into_a_child_application() {
    let child = "argoproj.io:Application:app-of-apps-child-broken-child";
    for pattern in [child, "apps:Deployment:api"] {
        let recorded = asking("app-of-apps-child-broken", "resources", &[pattern]);
        recorded.check(&["retrying", "retrying missing-reference Deployment/api"]);
    }
    asking("app-of-apps-child-broken", "ignored", &["deploy/api"]).check(&["healthy"]);
}
