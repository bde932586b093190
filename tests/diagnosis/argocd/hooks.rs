//! A sync that waits for a hook, or for a wave.

use serde_json::{Value, json};

use super::{APP, case};

const RESULT: &str = "/status/operationState/syncResult/resources";

#[test]
fn hook_that_has_only_just_ended_is_progress() {
    let ended = case("hooks/hook-finished");
    ended.check(&["retrying", "retrying sync-failed Job/smoke-test"]).says("terminate-op");
    ended.set_ago("Job", "/status/conditions/1/lastTransitionTime", 100).check(&["progressing"]);
}

#[test]
fn hook_that_has_only_just_gone_is_progress() {
    let mut gone = case("hooks/hook-vanished");
    gone.clone().set_ago("Event", "/lastTimestamp", 20).check(&["progressing"]);
    gone.objects.retain(|object| object["kind"] != "Event");
    gone.check(&["retrying", "retrying sync-failed Job/gateway-certgen"]);
}

#[test]
fn hook_that_argo_cd_still_lists_is_not_taken_for_gone() {
    let listed =
        json!({"group": "batch", "kind": "Job", "name": "gateway-certgen", "namespace": "gateway", "hook": true});
    case("hooks/hook-vanished").set(APP, "/status/resources/1", listed).check(&["unknown"]);
}

#[test]
fn pod_and_workflow_hooks_end_too() {
    for (version, group, kind) in [("v1", "", "Pod"), ("argoproj.io/v1alpha1", "argoproj.io", "Workflow")] {
        let mut sync = case("hooks/hook-finished");
        for entry in [format!("{RESULT}/1"), "/status/resources/1".into()] {
            sync = sync.set(APP, &format!("{entry}/group"), group).set(APP, &format!("{entry}/kind"), kind);
        }
        let metadata = json!({"name": "smoke-test", "namespace": "shop", "creationTimestamp": "2026-09-14T09:13:00Z"});
        sync.objects
            .push(json!({"apiVersion": version, "kind": kind, "metadata": metadata, "status": {"phase": "Succeeded"}}));
        sync.check(&["retrying", &format!("retrying sync-failed {kind}/smoke-test")]);
    }
}

#[test]
fn sync_is_not_stalled_while_something_else_in_it_is_at_work() {
    let sync = case("hooks/hook-finished").set(APP, &format!("{RESULT}/0/hookPhase"), "Running");
    sync.set(APP, "/status/resources/0/health/status", "Progressing")
        .set("Deployment", "/metadata/generation", 8)
        .set_ago("Deployment", "/metadata/lastWritten", 1)
        .check(&["progressing"]);
}

#[test]
fn failing_resource_names_the_later_wave_that_it_holds_back() {
    let waves = case("hooks/wave-never-healthy");
    waves.says("It is in wave -1, and holds back Service/wiki and Deployment/wiki");
    let together = waves.set(APP, "/status/resources/0/syncWave", Value::Null);
    assert!(!json!(together.report()).to_string().contains("holds back"));
}
