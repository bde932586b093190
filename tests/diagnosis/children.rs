//! A child Application that follows its parent's branch, and polls on its own.

use rollout_why::testing::diagnose;
use serde_json::{Value, json};

use crate::recorded::{Recorded, load};

const PARENT: &str = "app-of-apps-child-broken";
const CHILD: &str = "app-of-apps-child-broken-child";
const PUSHED: &str = "abcdef0123456789";
const FAILING: [&str; 2] = ["retrying", "retrying missing-reference Deployment/api"];

/// The parent saw a commit 10 s ago. The child last looked 100 s ago, and is at another.
fn behind(change: impl Fn(&mut Value)) -> Recorded {
    let recorded = load(PARENT);
    let (earlier, later) = (recorded.ago(100), recorded.ago(10));
    recorded.edit("Application", |app| {
        let is_child = app["metadata"]["name"] == CHILD;
        app["status"]["sync"]["revision"] = if is_child { "fedcba9876543210" } else { PUSHED }.into();
        app["status"]["reconciledAt"] = if is_child { &earlier } else { &later }.clone();
        if is_child {
            change(app);
            app["status"]["sync"]["comparedTo"]["source"] = app["spec"]["source"].clone();
        }
    })
}

fn make_well(child: &mut Value) {
    (child["status"]["resources"], child["status"]["health"]) = (json!([]), json!({"status": "Healthy"}));
}

#[test]
fn green_of_an_earlier_commit_does_not_count_however_the_branch_is_spelt() {
    for (suffix, branch, verdict) in
        [("", "main", "progressing"), (".git", "HEAD", "progressing"), ("", "dev", "healthy")]
    {
        let recorded = behind(|child| {
            make_well(child);
            let source = &mut child["spec"]["source"];
            source["repoURL"] = format!("{}{suffix}", source["repoURL"].as_str().unwrap()).into();
            source["targetRevision"] = branch.into();
        });
        recorded.check(&["healthy"]);
        recorded.asking_for(PUSHED).check(&[verdict]);
    }
}

#[test]
fn failure_of_an_earlier_commit_is_a_note() {
    let recorded = behind(|_| ()).asking_for(PUSHED);
    recorded.check(&["progressing"]);
    assert!(recorded.json()["targets"][0]["notes"].to_string().contains("missing-reference"));
    behind(|child| child["status"]["sync"]["revision"] = PUSHED.into()).asking_for(PUSHED).check(&FAILING);
}

#[test]
fn child_that_has_looked_since_the_revision_was_synced_is_not_behind() {
    let recorded = behind(|_| ()).asking_for(PUSHED);
    let history = json!([{"revision": PUSHED, "deployedAt": recorded.ago(200)}]);
    recorded.set("Application", "/status/history", history).check(&FAILING);
}

#[test]
fn refresh_reaches_only_a_child_that_is_behind() {
    let refreshed = json!({"refreshed": {"namespace": "argocd", "name": PARENT}});
    let wants = |recorded: Recorded| {
        let snapshot = recorded.answer(refreshed.clone(), json!({"holds": true})).snapshot();
        let diagnosis = diagnose(&snapshot);
        assert!(!json!(diagnosis.wants).to_string().contains("Application"), "{:?}", diagnosis.wants);
        Vec::from_iter(diagnosis.refreshes.into_iter().map(|refresh| refresh.name))
    };
    assert_eq!(wants(behind(|_| ())), [CHILD]);
    assert_eq!(wants(behind(|child| child["status"]["sync"]["revision"] = PUSHED.into())), [""; 0]);
}
