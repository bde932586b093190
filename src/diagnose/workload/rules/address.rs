//! A LoadBalancer Service or an Ingress has no address.

use crate::diagnose::finding::{Need, Symptom, from_event, from_fields};
use crate::diagnose::read::{ClusterView, STALL_SECONDS};
use crate::model::{Kind, Object};
use crate::report::Code;

pub fn needs_address(object: &Object) -> bool {
    object.kind == Kind::INGRESS || object.kind == Kind::SERVICE && object.at("/spec/type") == "LoadBalancer"
}

pub fn lacks_address(object: &Object) -> bool {
    needs_address(object) && object.at("/status/loadBalancer/ingress/0").is_null()
}

pub fn pending(cluster: &ClusterView<'_>, object: &Object) -> Option<Symptom> {
    if !lacks_address(object) {
        return None;
    }
    let warning = cluster.events(object).into_iter().rfind(|event| event.is_warning());
    let since = object.meta.last_written();
    // A warning from before the last change may be what that change has mended.
    if warning.is_none_or(|event| event.last().is_before(since)) && !cluster.has_lasted(since, STALL_SECONDS) {
        return None;
    }
    let fields = [
        ("type", object.at("/spec/type").clone()),
        ("loadBalancerClass", object.at("/spec/loadBalancerClass").clone()),
        ("ingressClassName", object.at("/spec/ingressClassName").clone()),
        ("kubernetes.io/ingress.class", object.meta.annotation("kubernetes.io/ingress.class").into()),
        ("status.loadBalancer", "{}".into()),
    ];
    let (controller, command) = if object.kind == Kind::INGRESS {
        ("an ingress controller", cluster.kubectl("", &["get", "ingressclasses"]))
    } else {
        ("a load balancer controller", cluster.describe(object))
    };
    let symptom = Symptom::retrying(Code::AddressPending, format!("{} has not been given an address", object.title()))
        .evidence(warning.map(|event| from_event(&event)))
        .evidence(from_fields("spec and status", fields))
        .step(format!("Check that {controller} serves its class, or correct the class {}.", cluster.in_source()));
    // Some controllers make no load balancer for an Ingress until all of its backends exist.
    let is_about_backend = warning.is_some_and(|event| event.message.to_lowercase().contains("service"));
    let backends = (object.kind == Kind::INGRESS && is_about_backend).then(|| Need::Health(cluster.reference(object)));
    Some(symptom.needs(backends).since(since).run("To look closer:", command))
}
