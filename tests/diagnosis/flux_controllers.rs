//! Look-alikes of the cases in `tests/cases/flux`, each of which differs in the one fact that decides.

use rollout_why::testing::Kind;
use serde_json::{Value, json};

use crate::case::Case;

const COMMIT: &str = "e9d71f5ee7c92d6dc9e92ffdad17b8bd49418f98";
const OTHER: &str = "86f7e437faa5a7fce15d1ddcb9eaeaea377667b8";
const READY: &str = "/status/conditions/1";

/// A case, with one of its objects as the target.
fn case(name: &str, kind: &str, target: &str) -> Case {
    let case = crate::case::case(&format!("flux/{name}"));
    let object = case.objects.iter().find(|it| it["kind"] == kind && it["metadata"]["name"] == target).unwrap();
    let question =
        json!({"targets": [{"named": {"prefix": kind, "name": target}}], "namespace": object["metadata"]["namespace"]});
    Case { question, ..case }
}

fn later(mut case: Case, seconds: i64) -> Case {
    case.time += chrono::TimeDelta::seconds(seconds);
    case
}

fn is_said(case: &Case, words: &str) -> bool {
    json!(case.report()).to_string().contains(words)
}

#[test]
fn new_digest_behind_the_same_tag_is_not_released_yet() {
    let moved = format!("latest@sha256:{COMMIT}{}", &OTHER[..24]);
    let case = case("release-from-latest-tag", "HelmRelease", "api");
    let case = case.set("OCIRepository", "/status/artifact/revision", moved);
    case.set_ago("OCIRepository", "/status/artifact/lastUpdateTime", 2).check(&["progressing"]);
}

#[test]
fn chart_of_an_external_artifact_is_known_by_its_commit() {
    let at = |commit: &str| {
        case("release-from-latest-tag", "HelmRelease", "api")
            .set("OCIRepository", "/status/artifact/revision", format!("main@sha1:{commit}"))
            .set_ago("OCIRepository", "/status/artifact/lastUpdateTime", 2)
            .set("OCIRepository", "/kind", "ExternalArtifact")
            .set("HelmRelease", "/spec/chartRef/kind", "ExternalArtifact")
            .set("HelmRelease", "/status/lastAttemptedRevision", format!("1.5.0+{}", &COMMIT[..12]))
            .set("HelmRelease", "/status/lastAttemptedRevisionDigest", format!("main@sha1:{COMMIT}"))
    };
    at(COMMIT).check(&["healthy"]);
    at(OTHER).check(&["progressing"]);
}

#[test]
fn chart_that_was_built_from_the_commit_gets_no_note() {
    let case = case("chart-version-not-raised", "HelmRelease", "api").asking("revisions", &[COMMIT]);
    assert!(is_said(&case, "ChartVersion"));
    assert!(!is_said(&case.set_ago("HelmChart", "/status/artifact/lastUpdateTime", 100), "ChartVersion"));
}

#[test]
fn chart_that_fails_at_the_latest_commit_is_blocked() {
    let case = case("chart-fix-not-built-yet", "HelmRelease", "api");
    let case = case.set("HelmChart", "/status/observedSourceArtifactRevision", format!("main@sha1:{COMMIT}"));
    case.check(&["blocked", "blocked manifest-error HelmChart/shop-api"]);
}

#[test]
fn stalled_release_is_not_blocked_while_a_newer_chart_is_to_be_built() {
    let case = case("helm4-chart-is-not-yaml", "HelmRelease", "api");
    let case = case.set("HelmChart", "/status/observedSourceArtifactRevision", "sha256:0");
    let case = case.set_ago("HelmRepository", "/status/artifact/lastUpdateTime", 2);
    case.check(&["retrying", "retrying manifest-error HelmRelease/api"]);
}

#[test]
fn chart_that_is_never_built_or_made_is_a_finding_in_the_end() {
    let case = case("chart-version-not-raised", "HelmRelease", "api");
    let behind = case.clone().set("HelmChart", "/status/observedSourceArtifactRevision", format!("main@sha1:{OTHER}"));
    behind.check(&["progressing"]);
    later(behind, 300).check(&["retrying", "retrying not-reconciled HelmChart/shop-api"]);
    let written = json!([{"manager": "flux", "time": case.ago(600)}]);
    let gone = case.set("HelmChart", "/metadata/name", "other").set("HelmRelease", "/metadata/managedFields", written);
    gone.cluster().diagnose().check(&["retrying", "retrying not-reconciled HelmRelease/api"]);
}

#[test]
fn generator_leads_to_the_sources_that_it_copies() {
    let failing = case("generator-fails", "Kustomization", "api");
    failing.cluster().forbid(Kind::ARTIFACT_GENERATOR).diagnose().check(&["unknown"]);
    let well = failing.set("ArtifactGenerator", "/status/conditions/0/status", "True");
    well.cluster().diagnose().check(&["healthy"]);
    well.clone().set_ago("GitRepository", "/status/artifact/lastUpdateTime", 2).check(&["progressing"]);
    let disabled = "/metadata/annotations/source.extensions.fluxcd.io~1reconcile";
    let suspended = well.clone().set("ArtifactGenerator", disabled, "disabled");
    suspended.check(&["waiting", "waiting resource-suspended ArtifactGenerator/split"]);
    let cut_off = well.set("GitRepository", "/status/conditions/0/status", "False");
    cut_off.cluster().diagnose().check(&["retrying", "retrying repo-error GitRepository/fleet"]);
    cut_off.set("ArtifactGenerator", "/spec/artifacts/0/copy/0/from", "@other/**").check(&["healthy"]);
}

#[test]
fn workload_that_something_else_manages_is_only_a_note() {
    let marked = |annotations: Value| {
        case("workload-opted-out", "Kustomization", "apps").set("Deployment", "/metadata/annotations", annotations)
    };
    marked(json!({"kustomize.toolkit.fluxcd.io/ssa": "Ignore"})).check(&["healthy"]).says("Flux skips Deployment/api");
    assert!(!is_said(marked(json!({"kustomize.toolkit.fluxcd.io/reconcile": "enabled"})).check(&["healthy"]), "skips"));
    assert!(!is_said(
        &case("workload-opted-out", "Kustomization", "apps").asking("ignored", &["deployment/api"]),
        "skips"
    ));
}

#[test]
fn object_that_a_fresh_run_has_not_made_is_skipped() {
    let mut case = case("workload-opted-out", "Kustomization", "apps").set("Deployment", "/metadata/name", "other");
    let missing = ["retrying", "retrying resource-missing Deployment/api"];
    case.cluster().diagnose().check(&missing);
    case.question["waitingSince"] = case.ago(30);
    case.cluster().diagnose().check(&missing);
    let mut case = case.set_ago("Kustomization", "/status/conditions/0/lastTransitionTime", 10);
    assert!(case.cluster().diagnose().check(&["healthy"]).says("Flux skips Deployment/api"));
    case.objects.push(json!({
        "apiVersion": "v1", "kind": "Event", "metadata": {"name": "apps.1", "namespace": "flux-system"},
        "involvedObject": {"kind": "Kustomization", "name": "apps"}, "message": "Deployment/shop/api created",
    }));
    case.cluster().diagnose().check(&missing);
}

#[test]
fn dependency_with_an_expression_counts_only_where_flux_names_it() {
    let edited = |change: fn(&mut Value)| {
        let only_apps = |it: &mut Value| {
            if it["metadata"]["name"] == "apps" {
                change(it);
            }
        };
        case("ready-expr-is-met", "Kustomization", "apps").edit("Kustomization", only_apps)
    };
    edited(|it| it["spec"]["dependsOn"][0]["readyExpr"] = Value::Null)
        .check(&["blocked", "blocked manifest-error Kustomization/monitoring"]);
    edited(|it| {
        it["status"]["conditions"][0]["message"] =
            "dependency 'flux-system/monitoring' is not ready according to readyExpr eval".into();
    })
    .check(&["retrying", "retrying manifest-error Kustomization/monitoring"]);
}

#[test]
fn dependency_that_its_controller_never_gets_to_is_a_finding_in_the_end() {
    let case = case("ready-expr-is-met", "Kustomization", "apps").edit("Kustomization", |it| {
        if it["metadata"]["name"] == "db" {
            it["status"]["lastAttemptedRevision"] = it["status"]["lastAppliedRevision"].clone();
            it["status"]["conditions"] = json!([{"type": "Ready", "status": "True", "observedGeneration": 1}]);
        }
    });
    case.check(&["progressing"]);
    later(case, 300).check(&["retrying", "retrying not-reconciled Kustomization/db"]);
}

#[test]
fn invalid_object_blocks_only_if_its_kind_is_built_in_and_no_values_are_to_come() {
    let refused = |message: &str| {
        let case = case("custom-resource-awaits-newer-crd", "Kustomization", "apps");
        case.set("Kustomization", &format!("{READY}/message"), message)
    };
    let policy =
        "NetworkPolicy/shop/db dry-run failed (Invalid): NetworkPolicy.networking.k8s.io \"db\" is invalid: spec: bad";
    refused(policy).check(&["blocked", "blocked sync-failed NetworkPolicy/db"]);
    refused(&policy.replace("networking.k8s.io", "crd.projectcalico.org"))
        .check(&["retrying", "retrying sync-failed NetworkPolicy/db"]);
    let optional = json!([{"kind": "ConfigMap", "name": "vars", "optional": true}]);
    refused(policy)
        .set("Kustomization", "/spec/postBuild/substituteFrom", optional)
        .check(&["retrying", "retrying sync-failed NetworkPolicy/db"]);
    refused("Service/shop/web dry-run failed (Invalid): Service \"web\" is invalid: spec.ports[0].nodePort: Invalid value: 30080: provided port is already allocated")
        .check(&["retrying", "retrying sync-failed Service/web"]);
}

#[test]
fn health_expression_stands_only_until_the_resource_changes() {
    let case = case("health-expression-passes", "Kustomization", "apps");
    let held = ["waiting", "waiting resource-suspended Database/orders"];
    case.clone().set_ago("Database", "/status/conditions/0/lastTransitionTime", 300).check(&held);
    case.clone().set("Kustomization", "/spec/healthCheckExprs/0/kind", "Cache").check(&held);
    case.set("Kustomization", "/spec/wait", false).check(&held);
}

#[test]
fn values_that_are_all_there_cannot_mend_a_render_error() {
    let case =
        case("optional-values-late", "HelmRelease", "web").set("HelmRelease", "/spec/valuesFrom/1/optional", false);
    case.check(&["blocked", "blocked manifest-error HelmRelease/web"]);
}

#[test]
fn first_attempt_with_a_new_chart_does_not_inherit_the_old_failure() {
    case("helm-between-tries", "HelmRelease", "web").set("HelmRelease", "/status/failures", 0).check(&["progressing"]);
}

#[test]
fn failure_begins_after_the_last_success() {
    let mut case = case("failing-through-a-retry", "Kustomization", "apps");
    let since = |case: &Case| json!(case.cluster().diagnose().report)["targets"][0]["findings"][0]["since"].clone();
    assert_eq!(since(&case), "2026-12-29T16:42:30Z");
    let mut success = case.first("Event");
    success["metadata"]["name"] = "apps.2".into();
    (success["type"], success["reason"]) = ("Normal".into(), "ReconciliationSucceeded".into());
    success["lastTimestamp"] = "2026-12-29T16:42:45Z".into();
    case.objects.push(success);
    assert_eq!(since(&case), "2026-12-29T16:43:00Z");
    case.cluster().forbid(Kind::EVENT).diagnose().check(&["retrying", "retrying sync-failed Gadget/w"]);
}

#[test]
fn action_is_under_way_until_it_has_ended_or_timed_out() {
    let ended = case("installed-but-unknown", "HelmRelease", "web");
    let overdue = ["retrying", "retrying not-reconciled HelmRelease/web"];
    later(ended.clone(), 30 - 7200).check(&["progressing"]);
    later(ended.clone(), 400 - 7200).check(&overdue).says("still says that the action is running");
    let running = ended.edit("HelmRelease", |it| it["status"]["conditions"].as_array_mut().unwrap().truncate(2));
    later(running.clone(), 400 - 7200).check(&["progressing"]);
    running.check(&overdue).says("outlasted its timeout");
}
