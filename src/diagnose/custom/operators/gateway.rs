//! The Gateway API: Gateways, their classes and their routes.

use serde_json::Value;

use super::operator::{Operator, awaits_status};
use crate::diagnose::custom::conditions::Conditions;
use crate::diagnose::custom::convention;
use crate::diagnose::custom::reading::Reading;
use crate::diagnose::finding::{from_condition, from_fields};
use crate::diagnose::read::{ClusterView, Lookup, STALL_SECONDS};
use crate::model::custom::generation;
use crate::model::json::{items, text};
use crate::model::{Condition, Kind, Object, Stamp};
use crate::report::{Evidence, EvidenceSource};

const GROUP: &str = "gateway.networking.k8s.io";

/// How long a cloud may take to make a Gateway's load balancer.
const PROVISIONING_SECONDS: i64 = 10 * 60;

pub struct GatewayApi;

impl Operator for GatewayApi {
    fn read(&self, cluster: &ClusterView<'_>, object: &Object) -> Option<Reading> {
        let own = match (object.kind.group == GROUP).then_some(&*object.kind.name)? {
            "Gateway" | "GatewayClass" => {
                being_provisioned(cluster, object).or_else(|| invalid_listeners(cluster, object))
            }
            _ if is_route(object) => unanswered_parent(cluster, object),
            _ => return None,
        };
        let is_in_mesh = is_route(object) && gateway_references(object).next().is_none();
        own.or_else(|| (!is_in_mesh).then(|| awaits_status(cluster, object))?)
    }

    fn related<'a>(&self, cluster: &ClusterView<'a>, object: &Object) -> Option<Vec<&'a Object>> {
        if object.kind.is(GROUP, "Gateway") {
            let is_accepted = Conditions::of(object).find("Accepted").is_some_and(Condition::is_true);
            return Some(Vec::from_iter((!is_accepted).then(|| class(cluster, object).found()).flatten()));
        }
        // A Gateway's failure explains a route's only if the route is left without a listener that works.
        let lacks_listener = |(gateway, reference): &(&Object, &Value)| {
            let is_broken = |listener: &Value| {
                let is_false = |condition: &Value| condition["status"] == "False" && condition["type"] != "Conflicted";
                items(&listener["conditions"]).iter().any(is_false)
            };
            listeners(gateway.at("/status/listeners"), reference).all(is_broken)
        };
        is_route(object)
            .then(|| refusing(cluster, object).into_iter().filter(lacks_listener).map(|(gateway, _)| gateway).collect())
    }

    /// Some controllers refuse a route with a reason and no message, so both sides of the match are shown.
    fn evidence(&self, cluster: &ClusterView<'_>, object: &Object) -> Option<Vec<Evidence>> {
        let of_gateway = |(gateway, reference): (&Object, &Value)| {
            let describe = |listener: &Value| {
                let hostname = listener["hostname"].as_str().unwrap_or("any hostname");
                let from = listener["allowedRoutes"]["namespaces"]["from"].as_str().unwrap_or("Same");
                let (name, protocol, port) = (text(&listener["name"]), text(&listener["protocol"]), &listener["port"]);
                format!("{name}: {protocol} {port}, {hostname}, routes from namespaces: {from}")
            };
            let lines: Vec<_> = listeners(gateway.at("/spec/listeners"), reference).take(4).map(describe).collect();
            let asked = [("hostnames", object.at("/spec/hostnames")), ("sectionName", &reference["sectionName"])];
            [
                from_fields("spec", asked.map(|(field, value)| (field, value.clone()))),
                Evidence::new(format!("listeners of {}", gateway.title()), lines.join("\n")).of(EvidenceSource::Fields),
            ]
        };
        is_route(object).then(|| refusing(cluster, object).into_iter().take(1).flat_map(of_gateway).collect())
    }

    fn advice(&self, _cluster: &ClusterView<'_>, object: &Object) -> Option<String> {
        let advice = match (object.kind.group == GROUP).then_some(&*object.kind.name)? {
            "GatewayClass" => "Check that the controller of its controllerName runs, and accepts its parameters.",
            "Gateway" => "Check the class, and each listener's port and certificate.",
            _ => "Check that the Gateway exists and allows the route, that its backends exist, and any ReferenceGrant.",
        };
        Some(advice.into())
    }
}

fn is_route(object: &Object) -> bool {
    object.kind.group == GROUP && object.kind.name.ends_with("Route")
}

fn is_gateway(reference: &Value) -> bool {
    reference["kind"].is_null() || reference["kind"] == "Gateway"
}

/// A mesh need not write a status for a parent that is a Service.
fn gateway_references(route: &Object) -> impl Iterator<Item = &Value> {
    items(route.at("/spec/parentRefs")).iter().filter(|reference| is_gateway(reference))
}

/// The Gateways that do not accept a route, each with the route's reference to it.
fn refusing<'a, 'r>(cluster: &ClusterView<'a>, route: &'r Object) -> Vec<(&'a Object, &'r Value)> {
    let refuses = |condition: &Value| condition["type"] == "Accepted" && condition["status"] == "False";
    let entries =
        items(route.at("/status/parents")).iter().filter(|entry| items(&entry["conditions"]).iter().any(refuses));
    let with_gateway = |reference: &'r Value| {
        let namespace = reference["namespace"].as_str().unwrap_or(&route.meta.namespace);
        Some((cluster.if_readable(Kind::new(GROUP, "Gateway"), namespace, reference["name"].as_str()?)?, reference))
    };
    entries
        .map(|entry| &entry["parentRef"])
        .filter(|reference| is_gateway(reference))
        .filter_map(with_gateway)
        .collect()
}

/// The listeners that a reference can mean. If it names one that the Gateway lacks, these are all of them.
fn listeners<'v>(all: &'v Value, reference: &'v Value) -> impl Iterator<Item = &'v Value> {
    let is_named = |listener: &Value| listener["name"] == reference["sectionName"];
    let names_one = items(all).iter().any(is_named);
    items(all).iter().filter(move |listener| !names_one || is_named(listener))
}

fn class<'a>(cluster: &ClusterView<'a>, gateway: &Object) -> Lookup<&'a Object> {
    let (scope, name) =
        (cluster.scope(Kind::new(GROUP, "GatewayClass"), ""), gateway.text_at("/spec/gatewayClassName"));
    if name.is_empty() { Lookup::Pending } else { cluster.optional(&scope, cluster.reader.get(&scope, name)) }
}

/// `ListenersNotValid` only points to the listeners, whose own conditions say what is wrong.
fn invalid_listeners(cluster: &ClusterView<'_>, gateway: &Object) -> Option<Reading> {
    let reading = convention::read_without(cluster, gateway, |condition| condition.reason == "ListenersNotValid");
    matches!(reading, Reading::Failing(..)).then_some(reading)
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
    let name = gateway.text_at("/spec/gatewayClassName");
    let of_class = |said: &str| Evidence::new("spec.gatewayClassName", format!("GatewayClass/{name} {said}"));
    // The API server itself writes Accepted=Unknown into a new Gateway. The controller of its class replaces that.
    let is_untaken =
        !name.is_empty() && conditions.find("Accepted").is_some_and(|accepted| accepted.status == "Unknown");
    Some(match convention::read_without(cluster, gateway, is_awaited) {
        failing @ Reading::Failing(..) => failing,
        _ if is_untaken && matches!(class(cluster, gateway), Lookup::Absent) => {
            Reading::normal_for(cluster, STALL_SECONDS, since, of_class("does not exist"))
        }
        _ if is_untaken => {
            Reading::normal_for(cluster, PROVISIONING_SECONDS, since, of_class("has no controller that has taken it"))
        }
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
    let waiting = gateway_references(route).map(place).filter(|parent| !is_among(&current, parent));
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
