//! The Gateway API: Gateways, their classes and their routes.

use serde_json::Value;

use super::operator::{Operator, awaits_status};
use crate::diagnose::custom::conditions::Conditions;
use crate::diagnose::custom::convention;
use crate::diagnose::custom::reading::Reading;
use crate::diagnose::finding::from_condition;
use crate::diagnose::read::{ClusterView, Lookup, STALL_SECONDS};
use crate::model::custom::generation;
use crate::model::json::items;
use crate::model::{Condition, Kind, Object, Stamp};
use crate::report::Evidence;

const GROUP: &str = "gateway.networking.k8s.io";

/// How long a cloud may take to make a Gateway's load balancer.
const PROVISIONING_SECONDS: i64 = 10 * 60;

pub struct GatewayApi;

impl Operator for GatewayApi {
    fn read(&self, cluster: &ClusterView<'_>, object: &Object) -> Option<Reading> {
        let own = match (object.kind.group == GROUP).then_some(&*object.kind.name)? {
            "Gateway" | "GatewayClass" => being_provisioned(cluster, object),
            name if name.ends_with("Route") => unanswered_parent(cluster, object),
            _ => return None,
        };
        own.or_else(|| awaits_status(cluster, object))
    }

    fn advice(&self, object: &Object) -> Option<&'static str> {
        (object.kind.group == GROUP).then(|| match &*object.kind.name {
            "Gateway" | "GatewayClass" => "Check the class, and each listener's port and certificate.",
            _ => "Check that the Gateway exists and allows the route, that its backends exist, and any ReferenceGrant.",
        })
    }
}

/// Every new Gateway is `Pending` until a controller takes it, and `AddressNotAssigned` until its load balancer exists.
/// It also stays so if there is no such controller or no address is left, so only time tells the two apart:
/// <https://github.com/kubernetes-sigs/gateway-api/blob/v1.3.0/apis/v1/gateway_types.go>.
fn being_provisioned(cluster: &ClusterView<'_>, gateway: &Object) -> Option<Reading> {
    let is_awaited = |condition: &Condition| {
        !condition.is_true() && ["AddressNotAssigned", "NoResources", "Pending"].contains(&condition.reason.as_str())
    };
    let conditions = Conditions::of(gateway);
    let awaited = conditions.current.iter().find(|condition| is_awaited(condition))?;
    let since = awaited.last_transition_time.or(gateway.meta.creation_timestamp);
    Some(match convention::read_without(cluster, gateway, is_awaited) {
        failing @ Reading::Failing(..) => failing,
        _ => Reading::normal_for(cluster, PROVISIONING_SECONDS, since, from_condition(awaited)),
    })
}

/// Only the controller of a Gateway writes a route's status for it, so a parent that does not exist never gets an entry.
/// See `RouteStatus` in <https://github.com/kubernetes-sigs/gateway-api/blob/v1.3.0/apis/v1/shared_types.go>.
fn unanswered_parent(cluster: &ClusterView<'_>, route: &Object) -> Option<Reading> {
    let place = |reference: &Value| {
        let namespace = reference["namespace"].as_str().unwrap_or(&route.meta.namespace);
        (namespace.to_owned(), reference["name"].as_str().unwrap_or_default().to_owned())
    };
    let is_behind = |it: &Value| generation(&it["observedGeneration"]).is_some_and(|it| it < route.meta.generation);
    let entries = items(route.at("/status/parents")).iter();
    let (outdated, current): (Vec<_>, Vec<_>) =
        entries.partition(|entry| items(&entry["conditions"]).iter().any(is_behind));
    let is_among = |entries: &[&Value], parent: &_| entries.iter().any(|entry| place(&entry["parentRef"]) == *parent);
    // A mesh need not write a status for a parent that is a Service.
    let gateways =
        items(route.at("/spec/parentRefs")).iter().filter(|item| item["kind"].is_null() || item["kind"] == "Gateway");
    let waiting = gateways.map(place).filter(|parent| !is_among(&current, parent));
    let parent = waiting.min_by_key(|parent| is_among(&outdated, parent))?;
    if let failing @ Reading::Failing(..) = convention::read(cluster, route) {
        return Some(failing);
    }
    let (namespace, name) = &parent;
    if is_among(&outdated, &parent) {
        let said = format!("the controller of Gateway/{name} has not yet seen the new spec");
        return Some(Reading::UnderWay(Evidence::new("status.parents", said)));
    }
    let said = match cluster.reader.get(&cluster.scope(Kind::new(GROUP, "Gateway"), namespace), name) {
        Lookup::Absent => format!("Gateway/{name} does not exist in {namespace}"),
        _ => format!("no controller has written a status for Gateway/{name} in {namespace}"),
    };
    // A file does not say when a spec was edited. A status that is behind may then be so for only a moment.
    let is_edit_undated =
        route.meta.last_written() == route.meta.creation_timestamp && Conditions::of(route).outdated.is_some();
    let since = if is_edit_undated { Stamp(None) } else { route.meta.last_written() };
    Some(Reading::normal_for(cluster, STALL_SECONDS, since, Evidence::new("spec.parentRefs", said)))
}
