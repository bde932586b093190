//! `--suspended`, `--degraded` and `--delete` on an Application.

use super::{APP, asking, says};
use crate::recorded::Recorded;

const GREEN: &str = "sidecar-healthy";

fn awaiting(states: &[&str], name: &str) -> Recorded {
    asking(name, "awaited", states)
}

#[test]
fn awaited_health_is_green_and_says_so() {
    for (state, name, words) in [
        ("suspended", "deployment-paused", "is Suspended"),
        ("suspended", "rollout-paused-at-step", "is Suspended"),
        ("degraded", "deadline-with-deeper-cause", "is Degraded"),
        ("degraded", "wave-degraded-fails-sync", "is Degraded"),
    ] {
        awaiting(&[state], name).check(&["healthy"]);
        says(&awaiting(&[state], name).json(), words);
    }
}

#[test]
fn healthy_will_do_only_beside_health() {
    awaiting(&["suspended"], GREEN).check(&["progressing"]);
    awaiting(&["degraded"], GREEN).check(&["progressing"]);
    awaiting(&["suspended", "healthy"], GREEN).check(&["healthy"]);
}

#[test]
fn failure_is_the_way_to_degraded_but_not_to_suspended() {
    awaiting(&["degraded"], "image-tag-missing").check(&["progressing"]);
    awaiting(&["suspended"], "image-tag-missing").check(&["retrying", "retrying image-not-found Deployment/api"]);
}

#[test]
fn health_of_an_earlier_spec_or_revision_is_not_the_awaited_one() {
    let paused = || awaiting(&["suspended"], "deployment-paused");
    let out_of_sync =
        awaiting(&["suspended", "synced"], "deployment-paused").set(APP, "/status/sync/status", "OutOfSync");
    for recorded in [paused().set(APP, "/spec/source/path", "elsewhere"), paused().asking_for("0123456"), out_of_sync] {
        assert_ne!(recorded.json()["verdict"], "healthy", "{}", recorded.text());
    }
}

#[test]
fn application_that_exists_is_not_deleted() {
    awaiting(&["deleted"], GREEN).check(&["progressing"]);
    awaiting(&["deleted"], "policy-denies-deployment").check(&["progressing"]);
    awaiting(&["deleted"], "app-deletion-stuck").check(&["retrying", "retrying deletion-stuck ConfigMap/ledger"]);
}

#[test]
fn application_is_deleted_only_if_the_cluster_says_that_it_is_absent() {
    awaiting(&["deleted"], "app-name-mistyped").check(&["healthy"]);
    awaiting(&["deleted"], GREEN).forbid("Application.argoproj.io").check(&["unknown"]);
}
