//! The Services that an Ingress or a Gateway API route sends traffic to.

use serde_json::Value;

use crate::model::object::items;
use crate::model::{Kind, Object};

pub(super) const GATEWAY_API: &str = "gateway.networking.k8s.io";

pub(super) struct Backend<'a> {
    pub namespace: &'a str,
    pub service: &'a str,
    /// The number or the name of one of the Service's ports.
    pub port: &'a Value,
    /// Which requests go there, such as `shop.example.com/search`.
    pub requests: String,
}

pub(super) fn is_route(kind: &Kind) -> bool {
    *kind == Kind::INGRESS || kind.group == GATEWAY_API && kind.name.ends_with("Route")
}

pub(super) fn backends(object: &Object) -> Vec<Backend<'_>> {
    match &object.kind {
        kind if *kind == Kind::INGRESS => of_ingress(object),
        kind if is_route(kind) => of_route(object),
        _ => Vec::new(),
    }
}

/// With the port name `use-annotation`, a backend is an action of an AWS load balancer, and no Service.
/// <https://github.com/kubernetes-sigs/aws-load-balancer-controller/blob/v2.13.0/pkg/ingress/enhanced_backend_builder.go>
fn of_ingress(ingress: &Object) -> Vec<Backend<'_>> {
    let paths = items(ingress.at("/spec/rules")).iter().flat_map(|rule| {
        items(&rule["http"]["paths"]).iter().map(move |path| {
            let requests = [rule["host"].as_str().unwrap_or("*"), path["path"].as_str().unwrap_or("/")].concat();
            (&path["backend"], requests)
        })
    });
    let all = paths.chain([(ingress.at("/spec/defaultBackend"), "its default backend".to_owned())]);
    let found = all.filter_map(|(backend, requests)| {
        let (service, port) = (backend["service"]["name"].as_str()?, &backend["service"]["port"]);
        let port = port.get("name").filter(|name| *name != "").unwrap_or(&port["number"]);
        Some(Backend { namespace: &ingress.meta.namespace, service, port, requests })
    });
    found.filter(|backend| backend.port != "use-annotation").collect()
}

/// A backend with a weight of 0 gets no traffic.
/// <https://github.com/kubernetes-sigs/gateway-api/blob/v1.3.0/apis/v1/shared_types.go>
fn of_route(route: &Object) -> Vec<Backend<'_>> {
    let references = items(route.at("/spec/rules")).iter().flat_map(|rule| items(&rule["backendRefs"]));
    let services =
        references.filter(|it| it["kind"].as_str().is_none_or(|kind| kind == "Service") && it["weight"] != 0);
    let found = services.filter_map(|it| {
        let namespace = it["namespace"].as_str().unwrap_or(&route.meta.namespace);
        let requests = route.at("/spec/hostnames/0").as_str().unwrap_or("*").to_owned();
        Some(Backend { namespace, service: it["name"].as_str()?, port: &it["port"], requests })
    });
    found.collect()
}
