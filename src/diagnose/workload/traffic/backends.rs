//! The Services that an Ingress or a route sends traffic to.

use serde_json::Value;

use crate::model::json::items;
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

/// The groups and names of the kinds, other than Ingress, that send traffic to Services.
pub(super) const ROUTES: [(&str, &str); 9] = [
    (GATEWAY_API, "HTTPRoute"),
    (GATEWAY_API, "GRPCRoute"),
    (GATEWAY_API, "TCPRoute"),
    (GATEWAY_API, "TLSRoute"),
    (GATEWAY_API, "UDPRoute"),
    ("networking.istio.io", "VirtualService"),
    ("projectcontour.io", "HTTPProxy"),
    ("route.openshift.io", "Route"),
    ("traefik.io", "IngressRoute"),
];

pub(super) fn is_route(kind: &Kind) -> bool {
    ROUTES.iter().any(|(group, name)| kind.is(group, name))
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
    let lists =
        [("rules", "backendRefs"), ("routes", "services"), ("http", "route"), ("tcp", "route"), ("tls", "route")];
    let spec = route.at("/spec");
    let references =
        lists.into_iter().flat_map(|(rules, to)| items(&spec[rules]).iter().flat_map(move |item| items(&item[to])));
    let references = references.chain([&spec["to"]]).chain(items(&spec["alternateBackends"]));
    let services =
        references.filter(|value| value["kind"].as_str().is_none_or(|kind| kind == "Service") && value["weight"] != 0);
    let hosts = ["/hostnames/0", "/hosts/0", "/host", "/virtualhost/fqdn"];
    let requests = hosts.iter().find_map(|pointer| spec.pointer(pointer)?.as_str()).unwrap_or("*");
    let found = services.filter_map(|it| {
        // Istio names a Service by its host.
        let mut labels = it["destination"]["host"].as_str().into_iter().flat_map(|host| host.split('.'));
        let service = labels.next().or(it["name"].as_str())?;
        let namespace = labels.next().or(it["namespace"].as_str()).unwrap_or(&route.meta.namespace);
        let port = it.pointer("/destination/port/number").unwrap_or(&it["port"]);
        Some(Backend { namespace, service, port, requests: requests.to_owned() })
    });
    found.collect()
}
