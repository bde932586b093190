//! The operators that have rules of their own. Each test starts from a saved case, and changes what the rule rests on.

use rollout_why::testing::{Report, diagnose};
use serde_json::{Value, json};

use crate::case::case_as_recorded as case;
use crate::recorded::{Recorded, load, outline, plain_text, report_of};

fn report(mut case: Recorded) -> Report {
    report_of(&json!({"kind": "List", "items": case.objects()}).to_string(), case.time())
}

#[track_caller]
fn check(case: Recorded, verdict: &str, words: &str) {
    let report = report(case);
    let text = plain_text(&report).split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(outline(&report)[0] == verdict && text.contains(words), "{}", plain_text(&report));
}

#[test]
fn replica_set_of_a_rollout_counts_only_if_the_observed_spec_names_it() {
    let broken = || case("rollouts/rollout-canary-image-invalid");
    check(broken(), "blocked", "image-invalid");
    check(broken().set("Rollout", "/metadata/generation", 99), "progressing", "");
    check(broken().set("Rollout", "/status/currentPodHash", "not7listed"), "progressing", "");
}

#[test]
fn job_of_an_analysis_counts_only_for_the_present_revision() {
    let stuck = || case("rollouts/current-analysis-job-stuck");
    check(stuck(), "retrying", "image-not-found");
    check(stuck().set("AnalysisRun", "/metadata/labels/rollouts-pod-template-hash", "earlier"), "progressing", "");
    check(case("rollouts/old-analysis-job-failed"), "progressing", "");
}

#[test]
fn rollout_is_not_green_until_it_has_seen_the_template_that_it_refers_to() {
    let observed = || case("rollouts/workload-ref-observed");
    let annotation = "/metadata/annotations/rollout.argoproj.io~1workload-generation";
    check(observed(), "healthy", "");
    check(observed().set("Rollout", annotation, "99"), "progressing", "not yet seen");
}

#[test]
fn promotion_is_promised_only_where_a_timer_ends_the_pause() {
    let manual = || case("rollouts/blue-green-manual-promotion");
    check(manual(), "waiting", "until someone promotes it");
    check(manual().set("Rollout", "/spec/strategy/blueGreen/autoPromotionEnabled", true), "waiting", "by itself");
}

#[test]
fn gateway_without_an_address_fails_only_in_time_or_beside_another_fault() {
    let new = || case("operators/gateway-awaits-address");
    let refused = json!([{"name": "https", "conditions": [{"type": "ResolvedRefs", "status": "False", "reason": "InvalidCertificateRef"}]}]);
    check(new(), "progressing", "");
    check(new().at_age("Gateway", 3600), "retrying", "AddressNotAssigned");
    check(new().set("Gateway", "/status/listeners", refused), "retrying", "InvalidCertificateRef");
}

#[test]
fn each_gateway_of_a_route_must_answer_for_its_present_spec() {
    let entry = |name, generation| json!({"parentRef": {"name": name}, "conditions": [{"type": "Accepted", "status": "True", "observedGeneration": generation}]});
    let route = |parents: Value| {
        case("operators/route-parent-missing")
            .set("HTTPRoute", "/metadata/generation", 2)
            .set("HTTPRoute", "/spec/parentRefs", json!([{"name": "inner"}, {"name": "outer"}]))
            .set("HTTPRoute", "/status/parents", parents)
    };
    check(route(json!([entry("inner", 2)])), "retrying", "Gateway/outer");
    check(route(json!([entry("inner", 2), entry("outer", 1)])), "progressing", "");
    check(route(json!([entry("inner", 2), entry("outer", 2), entry("removed", 1)])), "healthy", "");
}

#[test]
fn reason_for_a_reissue_is_no_failure_while_the_certificate_is_being_issued() {
    check(case("operators/certificate-reissued"), "progressing", "");
    check(case("operators/certificate-reissue-failed"), "retrying", "Certificate/shop-tls");
}

#[test]
fn missing_issuer_is_a_failure_until_it_exists() {
    let missing = || case("operators/certificate-issuer-missing");
    check(missing(), "retrying", "letsencrypt-prod");
    check(
        missing().set("ClusterIssuer", "/metadata/name", "letsencrypt-prod").at_age("CertificateRequest", 90),
        "progressing",
        "",
    );
}

#[test]
fn self_check_of_a_challenge_gets_its_time_and_an_error_gets_none() {
    let young = || case("operators/challenge-propagating");
    check(young(), "progressing", "");
    check(young().at_age("Challenge", 900), "retrying", "not yet propagated");
    check(
        young().set("Challenge", "/status/reason", "no hosted zone for shop.example.com"),
        "retrying",
        "no hosted zone",
    );
}

#[test]
fn claim_leads_to_the_error_of_its_composite() {
    let mut claim = case("operators/claim-without-composition");
    check(claim.clone(), "retrying", "no compatible Compositions");
    let composite = claim.first("Database")["spec"]["resourceRef"]["kind"].as_str().unwrap().to_owned();
    let creating = json!([{"type": "Ready", "status": "False", "reason": "Creating"}]);
    check(claim.without(|it| it["kind"] == "Event").set(&composite, "/status/conditions", creating), "progressing", "");
}

#[test]
fn background_operation_of_a_managed_resource_counts_beside_ready() {
    let ongoing = json!({"type": "AsyncOperation", "status": "False", "reason": "Ongoing"});
    let well = || case("operators/async-update-succeeded");
    check(case("operators/async-update-failed"), "retrying", "InvalidParameterCombination");
    check(well(), "healthy", "");
    let updating = well().edit("Instance", |it| {
        let conditions = it["status"]["conditions"].as_array_mut().unwrap();
        conditions.retain(|it| it["type"] != "AsyncOperation");
        conditions.push(ongoing.clone());
    });
    check(updating, "progressing", "");
}

#[test]
fn edit_of_an_external_secret_is_awaited_only_if_it_will_be_synced() {
    let edited = || case("operators/external-secret-edited");
    check(edited(), "progressing", "");
    check(edited().set("ExternalSecret", "/spec/refreshInterval", "0"), "healthy", "");
    check(edited().set("ExternalSecret", "/kind", "PushSecret"), "progressing", "");
    let on_change = edited().set("ExternalSecret", "/spec/refreshPolicy", "OnChange");
    check(on_change.set("ExternalSecret", "/spec/refreshInterval", "0s"), "progressing", "");
}

#[test]
fn maker_of_a_secret_is_asked_for_only_when_one_is_missing() {
    let asks = |fixture| {
        let diagnosis = diagnose(&load(fixture).snapshot());
        json!([diagnosis.wants, diagnosis.used]).to_string().contains("SealedSecret")
    };
    assert!(asks("volume-secret-missing"));
    assert!(!asks("configmap-missing"));
}

#[test]
fn rollout_whose_replica_set_is_refused_is_failing() {
    let rollout = |status, reason| {
        let condition = json!({"type": "Progressing", "status": status, "reason": reason, "message": "exceeded quota"});
        case("rollouts/old-analysis-job-failed").set("Rollout", "/status/conditions", json!([condition]))
    };
    check(rollout("False", "ReplicaSetCreateError"), "retrying", "exceeded quota");
    check(rollout("True", "ReplicaSetUpdated"), "progressing", "");
}

#[test]
fn route_is_led_to_its_gateway_only_if_no_listener_of_it_works() {
    let mut broken = crate::case::case("operators/route-listener-has-no-port");
    broken.question = json!({"targets": [{"named": {"prefix": "httproute", "name": "shop"}}]});
    let working = json!({"name": "other", "conditions": [{"type": "Accepted", "status": "True"}]});
    let beside =
        broken.clone().edit("Gateway", |it| it["status"]["listeners"].as_array_mut().unwrap().push(working.clone()));
    broken.says("waits for Gateway/edge");
    beside.says("HTTPRoute/shop reports a failure");
}

#[test]
fn gateway_whose_class_does_not_exist_fails_sooner_than_one_whose_class_does() {
    let mistyped = || crate::case::case("operators/gateway-class-mistyped");
    let run = mistyped().cluster().diagnose();
    assert!(
        run.check(&["retrying", "retrying resource-failing Gateway/edge"]).says("GatewayClass/traefk does not exist")
    );
    let named = mistyped().set("GatewayClass", "/metadata/name", "traefk");
    assert_eq!(outline(&named.cluster().diagnose().report)[0], "progressing");
}

#[test]
fn inconclusive_analysis_shows_what_it_measured() {
    let inconclusive = case("rollouts/analysis-metric-fails")
        .edit("Rollout", |it| {
            let status = &mut it["status"];
            (status["abort"], status["phase"]) = (false.into(), "Paused".into());
            status["pauseConditions"] = json!([{"reason": "InconclusiveAnalysisRun"}]);
        })
        .edit("AnalysisRun", |it| {
            *it = serde_json::from_str(&it.to_string().replace("\"Failed\"", "\"Inconclusive\"")).unwrap()
        });
    check(inconclusive, "waiting", "0.71");
}

#[test]
fn image_of_a_deployment_at_zero_replicas_holds_only_if_the_rollout_that_runs_it_is_well() {
    let asked = || {
        let mut case = crate::case::case("rollouts/workload-ref-deployment-asked");
        let namespace = case.first("Rollout")["metadata"]["namespace"].take();
        case.question = json!({"targets": [{"named": {"prefix": "deploy", "name": "web"}}], "namespace": namespace});
        case.asking("images", &["registry.lab/app:9"])
    };
    asked().cluster().diagnose().check(&["retrying", "retrying image-not-found Rollout/web"]);
    asked().set("Rollout", "/spec/workloadRef/name", "another").cluster().diagnose().check(&["healthy"]);
}
