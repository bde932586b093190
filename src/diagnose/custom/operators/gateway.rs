//! The Gateway API: Gateways, their classes and their routes.

use super::{Operator, awaits_status};
use crate::diagnose::custom::Reading;
use crate::model::Object;

const GROUP: &str = "gateway.networking.k8s.io";

pub struct GatewayApi;

impl Operator for GatewayApi {
    fn read(&self, object: &Object) -> Option<Reading> {
        let kind = &object.kind;
        let has_status = kind.group == GROUP && (kind.name.starts_with("Gateway") || kind.name.ends_with("Route"));
        has_status.then(|| awaits_status(object))?
    }

    fn advice(&self, object: &Object) -> Option<&'static str> {
        (object.kind.group == GROUP).then(|| match &*object.kind.name {
            "Gateway" | "GatewayClass" => "Check the class, and each listener's port and certificate.",
            _ => "Check that the Gateway allows the route, that its backends exist, and any ReferenceGrant.",
        })
    }
}
