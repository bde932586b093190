//! Flux's objects and what they apply. The messages are worded as the controllers word them.

use rollout_why::testing::diagnose;
use serde_json::{Value, json};

use crate::recorded::{Recorded, load};
use crate::samples::{self, check_each};
use crate::simulated_cluster::SimulatedCluster;

const HEALTHY: &str = "flux-healthy";
const OLD: &str = "3f1c9d27b04e6a85c7d2e19f60ab48735de0c912";
const NEW: &str = "b86e04a1d95c3f7208e4b6a90c1d7f35e2a84c60";

/// Replaces the conditions of a kind's objects. Each is a type, a status, a reason and a message.
fn saying(recorded: Recorded, kind: &str, conditions: &[[&str; 4]]) -> Recorded {
    let since = recorded.ago(70);
    recorded.edit(kind, |object| {
        let generation = object["metadata"]["generation"].clone();
        let condition = |[r#type, status, reason, message]: &[&str; 4]| {
            json!({"type": r#type, "status": status, "reason": reason, "message": message,
                   "observedGeneration": generation, "lastTransitionTime": since})
        };
        object["status"]["conditions"] = conditions.iter().map(condition).collect();
    })
}

fn failing(reason: &str, message: &str) -> Recorded {
    saying(load(HEALTHY), "Kustomization", &[["Ready", "False", reason, message]])
}

fn with_newer_commit(recorded: Recorded) -> Recorded {
    let now = recorded.ago(0);
    let recorded = recorded.set("GitRepository", "/status/artifact/lastUpdateTime", now);
    recorded.set("GitRepository", "/status/artifact/revision", format!("main@sha1:{NEW}"))
}

#[test]
fn only_a_fault_in_the_revision_blocks_a_build() {
    let missing = |file| {
        format!(
            "kustomize build failed: accumulating resources: accumulation err='accumulating resources from '{file}': open /tmp/kustomization-1/apps/{file}: no such file or directory'"
        )
    };
    let remote = "kustomize build failed: accumulating resources from 'https://git.example/base?ref=v1': hit 27s timeout running '/usr/bin/git fetch --depth=1'";
    for (message, verdict, code) in [
        (&*missing("pdb.yaml"), "blocked", "manifest-error"),
        (&missing("httproute.yaml"), "blocked", "manifest-error"),
        (&missing("timeout.yaml"), "blocked", "manifest-error"),
        (remote, "retrying", "repo-error"),
        ("decryption failed for 'db': cannot get sops data key", "retrying", "manifest-error"),
        (
            "post build failed for 'api': substitute from 'ConfigMap/vars' error: configmaps \"vars\" not found",
            "retrying",
            "missing-reference",
        ),
        ("words that no version has used", "retrying", "manifest-error"),
        ("kustomize build failed: words that no version has used", "retrying", "manifest-error"),
        (
            "kustomize build failed: may not add resource with an already registered id: Service.v1",
            "blocked",
            "manifest-error",
        ),
        (
            "post build failed for 'api': variable substitution failed: missing closing brace",
            "blocked",
            "manifest-error",
        ),
    ] {
        failing("BuildFailed", message).check(&[verdict, &format!("{verdict} {code} Kustomization/apps")]);
    }
}

#[test]
fn refused_object_is_named_and_blocks_only_if_no_retry_can_pass() {
    for (error, verdict, code) in [
        (
            "Deployment.apps \"web\" is invalid: spec.selector: Invalid value: {}: field is immutable",
            "blocked",
            "sync-failed",
        ),
        ("admission webhook \"policy.example\" denied the request: no latest tags", "blocked", "admission-denied"),
        ("failed calling webhook \"policy.example\": context deadline exceeded", "retrying", "webhook-unavailable"),
        ("etcdserver: request timed out", "retrying", "sync-failed"),
    ] {
        let recorded = failing("ReconciliationFailed", &format!("Deployment/{HEALTHY}/web dry-run failed: {error}"));
        recorded.check(&[verdict, &format!("{verdict} {code} Deployment/web")]);
    }
}

#[test]
fn newer_commit_withholds_green_and_may_cure_a_build() {
    with_newer_commit(load(HEALTHY)).check(&["progressing"]);
    let broken = failing("BuildFailed", "kustomize build failed: yaml: line 3: did not find expected key");
    with_newer_commit(broken).check(&["retrying", "retrying manifest-error Kustomization/apps"]);
}

#[test]
fn stalled_release_is_not_blocked_until_its_kustomization_has_applied_the_commit() {
    let at_stage = |stage: &str| {
        let stage = format!("{stage} for revision main@sha1:{NEW} with a timeout of 9m30s");
        let conditions = [["Reconciling", "True", "Progressing", &stage], ["Ready", "Unknown", "Progressing", ""]];
        saying(load("flux-release-under-kustomization"), "Kustomization", &conditions).json()["verdict"].clone()
    };
    assert_eq!([at_stage("Building manifests"), at_stage("Running health checks")], ["retrying", "blocked"]);
}

#[test]
fn release_without_an_inventory_is_found_by_its_labels() {
    let recorded = load(HEALTHY).set("HelmRelease", "/status/inventory", Value::Null);
    let recorded = recorded.edit("Deployment", |it| it["spec"]["paused"] = (it["metadata"]["name"] == "api").into());
    let recorded =
        recorded.set("Deployment", "/status/updatedReplicas", 0).without(|it| it["metadata"]["name"] == "web");
    assert!(SimulatedCluster::of(recorded.snapshot()).diagnose().says("Deployment/api is paused"));
}

#[test]
fn status_of_an_earlier_spec_proves_nothing() {
    for (fixture, kind) in
        [(HEALTHY, "Kustomization"), (HEALTHY, "HelmRelease"), ("flux-release-rolled-back", "HelmRelease")]
    {
        load(fixture).set(kind, "/metadata/generation", 9).at_age(kind, 120).check(&["progressing"]);
    }
}

#[test]
fn spec_that_gets_no_answer_is_a_finding_in_the_end() {
    let recorded = load(HEALTHY).set("Kustomization", "/metadata/generation", 9).at_age("Kustomization", 900);
    recorded.check(&["retrying", "retrying not-reconciled Kustomization/apps"]);
}

#[test]
fn ready_on_an_old_artifact_is_not_green() {
    let fetch = ["Ready", "False", "GitOperationFailed", "unable to list remote: authentication required"];
    saying(load(HEALTHY), "GitRepository", &[fetch]).check(&["retrying", "retrying repo-error GitRepository/fleet"]);
    let suspended = load(HEALTHY).set("GitRepository", "/spec/suspend", true);
    suspended.check(&["waiting", "waiting resource-suspended GitRepository/fleet"]);
}

#[test]
fn unreadable_source_is_unknown_unless_the_revision_is_named() {
    let recorded = load(HEALTHY).forbid("GitRepository.source.toolkit.fluxcd.io");
    recorded.check(&["unknown"]);
    recorded.asking_for(OLD).check(&["healthy"]);
}

#[test]
fn unreadable_workloads_are_unknown_unless_flux_waited_for_them() {
    let recorded = load(HEALTHY).forbid("Deployment.apps");
    recorded.check(&["unknown"]);
    recorded.set("Kustomization", "/spec/wait", true).check(&["healthy"]);
}

#[test]
fn revision_is_green_only_once_it_is_applied() {
    load(HEALTHY).asking_for(&OLD[..7]).check(&["healthy"]);
    for unseen in [NEW, "main"] {
        load(HEALTHY).asking_for(unseen).check(&["progressing", "progressing revision-pending Kustomization/apps"]);
    }
    with_newer_commit(load(HEALTHY)).asking_for(NEW).check(&["progressing"]);
}

#[test]
fn or_later_accepts_only_a_descendant() {
    let asking = |holds: bool| {
        let mut recorded = load(HEALTHY).asking_for(NEW);
        recorded.0["question"]["orLater"] = true.into();
        recorded.answer(json!({"isAncestor": {"ancestor": NEW, "descendant": OLD}}), json!({"holds": holds}))
    };
    asking(true).check(&["healthy"]);
    assert!(asking(true).text().contains("a later revision that has replaced"));
    asking(false).check(&["progressing", "progressing revision-pending Kustomization/apps"]);
}

#[test]
fn failure_of_another_chart_version_does_not_end_a_wait_for_the_fix() {
    let recorded = load("flux-release-rolled-back");
    recorded.clone().asking_for("1.5.0").check(&["blocked", "blocked release-failed HelmRelease/api"]);
    recorded.asking_for("1.5.1").check(&["progressing", "progressing revision-pending HelmRelease/api"]);
}

#[test]
fn release_with_retries_left_is_not_blocked() {
    let keep_trying = |release: &mut Value| {
        release["status"]["conditions"].as_array_mut().unwrap().retain(|it| it["type"] != "Stalled");
    };
    let recorded = load("flux-release-rolled-back").edit("HelmRelease", keep_trying);
    recorded.check(&["retrying", "retrying release-failed HelmRelease/api"]);
    let recorded = load("flux-release-pod-fails").edit("HelmRelease", keep_trying);
    recorded.check(&["retrying", "retrying missing-reference Deployment/api"]);
}

#[test]
fn dependency_cycle_is_blocked() {
    let recorded = load("flux-dependency-missing").edit("Kustomization", |it| {
        if it["metadata"]["name"] == "configs" {
            it["spec"]["dependsOn"] = json!([{"name": "apps"}]);
        }
    });
    recorded.check(&["blocked", "blocked dependency-not-ready Kustomization/apps"]);
}

#[test]
fn other_cluster_is_unread_and_its_namesakes_are_not_asked_for() {
    let mut recorded = load("flux-other-cluster");
    assert!(recorded.objects().iter().all(|object| object["kind"] != "Deployment"));
    assert!(diagnose(&recorded.snapshot()).wants.is_empty());
    assert!(recorded.json()["targets"][0]["unread"].to_string().contains("spec.kubeConfig"));
    recorded.set("Kustomization", "/spec/wait", true).check(&["healthy"]);
}

#[test]
fn nothing_of_flux_is_asked_for_where_no_object_leads_to_it() {
    // A sweep looks for Flux's objects, since it judges the deployers too.
    let has_no_flux = |sample: &&samples::Sample| {
        !sample.name.starts_with("fixtures/flux-") && !sample.report().targets.iter().any(|target| target.is_sweep())
    };
    check_each(samples::fixtures().iter().filter(has_no_flux), |sample| {
        let kinds = sample.diagnosis().used.iter().filter_map(|query| Some(&query.scope()?.kind));
        kinds.filter(|kind| kind.is_flux()).map(|kind| format!("it reads {kind}")).collect()
    });
}

#[test]
fn health_check_that_fails_on_what_was_left_out_does_not_count() {
    let asking = |field: &str, value: Value| {
        let mut recorded = load("flux-kustomization-pod-fails");
        recorded.0["question"][field] = value;
        recorded
    };
    asking("ignored", json!(["Deployment/api"])).check(&["healthy"]);
    asking("ignored", json!(["ConfigMap/settings"])).check(&["retrying", "retrying image-not-found Deployment/api"]);
    let applied = asking("only", json!("sync"));
    applied.check(&["healthy"]);
    assert_eq!(applied.json()["targets"][0]["sources"][0]["synced"], NEW);
}
