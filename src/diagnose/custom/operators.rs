//! What convention cannot tell about cert-manager, External Secrets, Crossplane and the Gateway API.

use serde_json::Value;

use super::{Reading, convention};
use crate::diagnose::site::Site;
use crate::diagnose::symptom::{from_condition, from_fields};
use crate::model::object::items;
use crate::model::{Condition, Kind, Object, Stamp};
use crate::report::Evidence;

const CERT_MANAGER: &str = "cert-manager.io";
const ACME: &str = "acme.cert-manager.io";
const EXTERNAL_SECRETS: &str = "external-secrets.io";
const GATEWAY: &str = "gateway.networking.k8s.io";

/// `None` leaves it to convention.
pub(super) fn read(object: &Object) -> Option<Reading> {
    let kind = &object.kind;
    let conditions = object.conditions();
    if object.meta.annotation("crossplane.io/paused") == Some("true") {
        return Some(Reading::Held(from_fields("metadata.annotations", [("crossplane.io/paused", "true".into())])));
    }
    if kind.is(ACME, "Challenge") && object.text_at("/status/state") == "pending" {
        // A challenge that cannot pass stays pending for ever, and says why only in its reason.
        let reason = object.text_at("/status/reason");
        let is_failing = ["wrong status", "failed to", "error", "Error"].iter().any(|marker| reason.contains(marker));
        return is_failing.then(|| Reading::Failing(vec![Evidence::new("status.reason", reason)], Stamp(None)));
    }
    if kind.is(EXTERNAL_SECRETS, "ClusterExternalSecret") {
        // It keeps its old conditions, and the last is the true one.
        return conditions.last().filter(|it| it.r#type == "Ready" && it.is_true()).map(|_| Reading::Well);
    }
    let ready = Condition::find(&conditions, "Ready");
    if let Some(ready) =
        ready.filter(|it| is_crossplanes(object) && it.is_false() && it.message.starts_with("Unready resources"))
        && conditions.iter().all(|it| it.r#type != "Synced" || it.is_true())
    {
        return Some(Reading::UnderWay(from_condition(ready)));
    }
    // These kinds always get a status, so silence means that their controller has not got to them.
    let always_reports = match &*kind.group {
        CERT_MANAGER | EXTERNAL_SECRETS => true,
        GATEWAY => kind.name.starts_with("Gateway") || kind.name.ends_with("Route"),
        _ => is_crossplanes(object),
    };
    let is_unfinished = match always_reports.then(|| convention::read(object)) {
        Some(Reading::Silent) => true,
        Some(Reading::Well) => is_crossplanes(object) && ready.is_none(),
        _ => false,
    };
    is_unfinished.then(|| Reading::UnderWay(Evidence::new("status", "its controller has not reported it ready")))
}

/// Crossplane's kinds are in the providers' and users' own groups, so they are known by their fields.
fn is_crossplanes(object: &Object) -> bool {
    ["forProvider", "compositionRef", "resourceRefs", "crossplane"]
        .iter()
        .any(|field| !object.at("/spec")[field].is_null())
}

/// The Secret that the resource is there to make.
pub(super) fn provides(object: &Object) -> Option<&str> {
    let named = |pointer| object.at(pointer).as_str();
    match (&*object.kind.group, &*object.kind.name) {
        (CERT_MANAGER, "Certificate") => named("/spec/secretName"),
        (EXTERNAL_SECRETS, "ExternalSecret") => named("/spec/target/name").or(Some(&object.meta.name)),
        (_, "SealedSecret") => Some(&object.meta.name),
        _ => named("/spec/writeConnectionSecretToRef/name"),
    }
}

/// The objects that this one waits for, where the cause of its trouble may be.
pub(super) fn related<'a>(site: &Site<'a>, object: &Object) -> Vec<&'a Object> {
    let namespace = &object.meta.namespace;
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let referred = |reference: &Value, group: &str, default_kind: &str| {
        let name = reference["kind"].as_str().unwrap_or(default_kind);
        let group = text(&reference["group"])
            .or(text(&reference["apiVersion"]).map(|it| Kind::from_api_version(&it, name).group.into()))
            .unwrap_or(group.into());
        let namespace =
            if name.starts_with("Cluster") { "" } else { reference["namespace"].as_str().unwrap_or(namespace) };
        let kind = Some(Kind::new(&group, name))
            .filter(|kind| !kind.name.is_empty() && kind.api().is_none() && !kind.is_inert())?;
        site.get(kind, namespace, reference["name"].as_str()?).found()
    };
    let owned =
        |group, name| site.search(Kind::new(group, name), namespace).iter().filter(|it| it.meta.is_owned_by(object));
    let spec = object.at("/spec");
    match (&*object.kind.group, &*object.kind.name) {
        (CERT_MANAGER, "Certificate") => {
            let request = owned(CERT_MANAGER, "CertificateRequest").max_by_key(|it| it.meta.creation_timestamp);
            referred(&spec["issuerRef"], CERT_MANAGER, "Issuer").into_iter().chain(request).collect()
        }
        (CERT_MANAGER, "CertificateRequest") => owned(ACME, "Order").collect(),
        (ACME, "Order") => owned(ACME, "Challenge").collect(),
        (EXTERNAL_SECRETS, "ExternalSecret") => {
            referred(&spec["secretStoreRef"], EXTERNAL_SECRETS, "SecretStore").into_iter().collect()
        }
        _ if is_crossplanes(object) => {
            let composed = items(&spec["resourceRefs"]).iter().chain(items(&spec["crossplane"]["resourceRefs"]));
            composed.chain([&spec["resourceRef"]]).filter_map(|reference| referred(reference, "", "")).collect()
        }
        _ => Vec::new(),
    }
}

pub(super) fn advice(object: &Object) -> Option<&'static str> {
    Some(match (&*object.kind.group, &*object.kind.name) {
        (CERT_MANAGER, "Issuer" | "ClusterIssuer") => {
            "Repair the issuer. No certificate that names it is issued until then."
        }
        (CERT_MANAGER, _) => {
            "Check that its issuer exists and is ready. After a failed issuance cert-manager waits an hour or more."
        }
        (ACME, _) => "Check that the domain's DNS, or its HTTP route, leads to the solver.",
        (EXTERNAL_SECRETS, "SecretStore" | "ClusterSecretStore") => "Check the store's address and credentials.",
        (EXTERNAL_SECRETS, _) => "Check that the key exists at the provider, and that the store may read it.",
        (GATEWAY, "Gateway" | "GatewayClass") => "Check the class, and each listener's port and certificate.",
        (GATEWAY, _) => "Check that the Gateway allows the route, that its backends exist, and any ReferenceGrant.",
        _ if is_crossplanes(object) => "Check the parameters, and the credentials of its ProviderConfig.",
        _ => return None,
    })
}
