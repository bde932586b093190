//! A status that describes an earlier spec, revision or deletion, and a message that tells of a passing fault.

use serde_json::json;

use super::{APP, says};
use crate::recorded::{Recorded, load};

const OTHER: &str = "0123456789abcdef0123456789abcdef01234567";

fn verdict(recorded: &Recorded) -> String {
    recorded.json()["verdict"].as_str().unwrap().to_owned()
}

#[test]
fn invalid_spec_blocks_unless_it_was_just_edited_or_a_read_failed() {
    let invalid = load("app-unknown-cluster");
    let (now, earlier) = (invalid.ago(1), invalid.ago(30));
    let invalid = invalid.set(APP, "/status/conditions/0/lastTransitionTime", earlier);
    assert_eq!(verdict(&invalid), "blocked");
    assert_eq!(verdict(&invalid.clone().set(APP, "/metadata/lastWritten", now)), "retrying");
    let message = "error getting cluster: context deadline exceeded";
    assert_eq!(verdict(&invalid.set(APP, "/status/conditions/0/message", message)), "retrying");
}

#[test]
fn refusal_to_repeat_an_earlier_revision_does_not_block_a_newer_one() {
    let failed = load("sync-immutable-field");
    assert_eq!(verdict(&failed), "blocked");
    let newer = failed.set(APP, "/status/sync/revision", OTHER);
    assert_eq!(verdict(&newer), "retrying");
    assert_eq!(
        verdict(&newer.set(APP, "/metadata/annotations/argocd.argoproj.io~1manifest-generate-paths", ".")),
        "blocked"
    );
}

#[test]
fn deletion_waits_for_an_approval_that_is_no_older_than_itself() {
    let deleting = load("app-deletion-stuck").set("ConfigMap", "/metadata/deletionTimestamp", json!(null));
    let option = "/metadata/annotations/argocd.argoproj.io~1sync-options";
    let approval = "/metadata/annotations/argocd.argoproj.io~1deletion-approved";
    let is_held = |recorded: &Recorded| recorded.text().contains("confirm-deletion");
    assert!(!is_held(&deleting));
    let by_application = deleting.clone().set(APP, "/spec/syncPolicy/syncOptions", json!(["Delete=confirm"]));
    assert!(!is_held(&by_application.clone().set("ConfigMap", option, "Delete=false")));
    for held in [
        deleting.clone().set("ConfigMap", option, "Validate=false, Prune=confirm"),
        deleting.clone().set(APP, "/status/resources/0/requiresDeletionConfirmation", true),
        by_application,
    ] {
        held.check(&["waiting", "waiting deletion-stuck ConfigMap/ledger"]);
        assert!(is_held(&held.clone().set(APP, approval, "2020-01-01T00:00:00Z")));
        assert!(is_held(&held.clone().set(APP, approval, "true")));
        assert!(!is_held(&held.set(APP, approval, deleting.ago(0))));
    }
}

#[test]
fn green_at_another_revision_than_the_one_asked_for_says_so() {
    assert!(load("app-revision-overtaken").text().contains("still so at"));
    assert_eq!(load("app-revision-current").json()["targets"][0]["notes"], json!([]));
    let mut later = load("sync-one-of-two").asking_for(OTHER);
    later.0["question"]["orLater"] = true.into();
    let query =
        json!({"isAncestor": {"ancestor": OTHER, "descendant": later.first(APP)["status"]["sync"]["revision"]}});
    let later = later.answer(query, json!({"holds": true}));
    later.check(&["healthy"]);
    says(&later.json(), "a later revision that has replaced 0123456");
    let replaced = load("sync-one-of-two").asking_for(OTHER).set(APP, "/status/history/0/revision", OTHER);
    says(&replaced.json(), "0123456 was synced earlier and has been replaced");
}
