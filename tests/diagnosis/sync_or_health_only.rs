//! `--sync-only` and `--health-only`.

use crate::recorded::{Recorded, load};

fn only(half: &str, name: &str) -> Recorded {
    let mut recorded = load(name);
    recorded.0["question"]["only"] = half.into();
    recorded
}

#[test]
fn fault_in_the_other_half_is_a_note() {
    for (half, name, code) in [
        ("sync", "image-tag-missing", "[image-not-found]"),
        ("sync", "app-of-apps-child-broken", "Not asked about"),
        ("health", "scaled-by-hand", "[drift]"),
        ("health", "hook-postsync-failed", "[job-failed]"),
    ] {
        let recorded = only(half, name);
        recorded.check(&["healthy"]);
        assert!(recorded.text().contains(code), "{}", recorded.text());
    }
}

#[test]
fn fault_in_the_half_asked_about_counts() {
    only("health", "image-tag-missing").check(&["retrying", "retrying image-not-found Deployment/api"]);
    only("sync", "sync-immutable-field").check(&["blocked", "blocked sync-failed Deployment/api"]);
    only("sync", "hook-presync-failed").check(&["blocked", "blocked job-failed Job/migrate"]);
}

#[test]
fn health_of_the_commit_before_is_no_green_for_a_revision() {
    let recorded = only("health", "sync-one-of-two").asking_for("abcdef0");
    recorded.check(&["progressing", "progressing revision-pending Application/sync-one-of-two"]);
    let compared = recorded.set("Application", "/status/sync/revision", "abcdef0");
    let unsynced = compared.set("Application", "/status/sync/status", "OutOfSync");
    assert_ne!(unsynced.json()["verdict"], "healthy");
}
