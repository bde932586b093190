//! Proxies and other helpers beside an application.

use serde_json::{Value, json};

use super::{Judged, case};
use crate::recorded::{Recorded, load};

/// Edits the status of each container of that name.
fn with_status(recorded: Recorded, name: &str, change: impl Fn(&mut Value)) -> Recorded {
    recorded.edit("Pod", |pod| {
        let statuses = pod["status"]["containerStatuses"].as_array_mut().unwrap();
        statuses.iter_mut().filter(|status| status["name"] == name).for_each(&change);
    })
}

#[test]
fn proxy_of_any_mesh_is_blamed_before_the_application() {
    for proxy in ["kuma-sidecar", "consul-dataplane", "envoy"] {
        let twin = case("meshes/proxy-down-app-crashes").replaced("istio-proxy", proxy);
        twin.judged().is("retrying probe-failing").says(proxy).says("stock fails after it");
    }
}

#[test]
fn application_that_crashes_beside_a_ready_proxy_is_blamed_itself() {
    let twin = with_status(case("meshes/proxy-down-app-crashes"), "istio-proxy", |it| it["ready"] = true.into());
    twin.judged().is("retrying crash-loop").never_says("control plane");
}

#[test]
fn lack_of_network_does_not_explain_a_lack_of_memory() {
    let twin = case("meshes/proxy-down-app-crashes").replaced("\"reason\":\"Error\"", "\"reason\":\"OOMKilled\"");
    twin.judged().is("retrying oom-killed probe-failing");
}

#[test]
fn unknown_injected_container_is_not_sought_in_the_source() {
    let twin = case("meshes/mesh-init-fails").replaced("linkerd-network-validator", "vault-agent-init");
    twin.judged()
        .is("retrying crash-loop")
        .says("A webhook injects vault-agent-init")
        .never_says("Correct the program");
}

#[test]
fn any_injected_helper_can_hold_a_job() {
    case("meshes/proxy-holds-hook").replaced("istio-proxy", "daprd").judged().is("retrying sidecar-holds-job");
}

#[test]
fn second_container_of_a_job_holds_it_only_if_it_is_a_server() {
    let twin = load("sidecar-holds-job").replaced("istio-proxy", "second");
    Judged(twin.report()).is("progressing");
    let server = twin.edit("Pod", |pod| {
        let containers = pod["spec"]["containers"].as_array_mut().unwrap();
        containers.sort_by_key(|container| container["name"] == "second");
        containers[1]["ports"] = json!([{"containerPort": 5432}]);
    });
    Judged(server.report()).is("retrying sidecar-holds-job");
}

#[test]
fn proxy_has_a_minute_to_end_after_the_work() {
    Judged(load("sidecar-holds-job").at_age("Pod", 50).report()).is("progressing");
}

#[test]
fn image_called_auto_is_a_placeholder_only_for_the_proxy() {
    let twin = case("meshes/gateway-not-injected").replaced("istio-proxy", "showroom");
    twin.judged().is("retrying image-unauthorized").never_says("inject");
}

#[test]
fn log_shipper_in_a_jobs_own_template_holds_it() {
    let twin = load("sidecar-holds-job").replaced("istio-proxy", "second").edit("Pod", |pod| {
        let containers = pod["spec"]["containers"].as_array_mut().unwrap();
        containers
            .iter_mut()
            .filter(|it| it["name"] == "second")
            .for_each(|it| it["image"] = json!("fluent/fluentd:v1"));
    });
    Judged(twin.report()).is("retrying sidecar-holds-job");
}

#[test]
fn proxy_blocks_a_job_only_once_it_has_had_time_to_drain() {
    let held = || case("meshes/proxy-holds-hook");
    held().judged().is("blocked sidecar-holds-job");
    held().after(-300).judged().is("retrying sidecar-holds-job");
    held().set("Pod", "/spec/terminationGracePeriodSeconds", 3600).judged().is("retrying sidecar-holds-job");
}
