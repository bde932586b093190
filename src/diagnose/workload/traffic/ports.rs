//! A Service targets a port that its pods do not have.

use std::collections::BTreeSet;

use serde_json::Value;

use super::namespace::Namespace;
use super::service::{APPLY_SECONDS, Service, is_target, protocol};
use crate::diagnose::finding::{Assessment, Symptom, from_fields};
use crate::model::json::plain;
use crate::model::{Object, PodTemplate};
use crate::report::words::listed;
use crate::report::{Cause, Code, MergeScope};

const PROBES: [&str; 3] = ["startupProbe", "readinessProbe", "livenessProbe"];
const HANDLERS: [&str; 3] = ["httpGet", "tcpSocket", "grpc"];
/// The pods behind one Service are much alike, so only this many are looked at for a note.
const SAMPLE: usize = 10;

/// The Service's ports that get no endpoint from such a pod. A number always does, but a name has to be declared, with
/// the same protocol. See `FindPort` in
/// <https://github.com/kubernetes/kubernetes/blob/v1.34.0/staging/src/k8s.io/endpointslice/utils.go>.
pub(super) fn unknown_to<'a>(service: &Service<'a>, template: PodTemplate<'_>) -> Vec<&'a Value> {
    let named = service.ports().iter().filter(|port| port["targetPort"].as_str().is_some_and(|name| !name.is_empty()));
    named.filter(|port| !template.ports().any(|own| is_target(own, port))).collect()
}

/// A note on a port whose number, or whose protocol, the pods neither declare nor probe. A container may listen on a port that
/// it does not declare, so this proves no fault. Clients of a headless Service dial the pod itself.
pub(super) fn undeclared<'t>(
    service: &Service<'_>,
    templates: impl Iterator<Item = PodTemplate<'t>>,
) -> Option<String> {
    let mut known = BTreeSet::new();
    for template in templates {
        let declared = template.ports().filter_map(|own| Some((own["containerPort"].as_u64()?, protocol(own))));
        let probes = template.running_containers().flat_map(|container| PROBES.map(|probe| &container[probe]));
        let probed = probes.flat_map(|probe| HANDLERS.map(|handler| probe[handler]["port"].as_u64())).flatten();
        known.extend(declared.chain(probed.map(|number| (number, "TCP"))));
    }
    let target = |port: &'_ Value| port.get("targetPort").unwrap_or(&port["port"]).as_u64();
    let targets = service.ports().iter().filter_map(|port| Some((target(port)?, protocol(port))));
    let write = |(number, protocol): (u64, &str)| format!("{number}/{protocol}");
    let unknown = listed(targets.filter(|target| !known.contains(target)).map(write), 3);
    (!unknown.is_empty() && !known.is_empty() && service.object.at("/spec/clusterIP") != "None").then(|| {
        let known = listed(known.into_iter().map(write), 6);
        format!("{} targets port {unknown}, but its pods declare and probe only {known}", service.object.title())
    })
}

/// The pods decide, and not their template, since a webhook may add the container that has the port.
pub(super) fn check<'a>(
    namespace: Namespace<'a, '_>,
    service: &Service<'a>,
    pods: &[&'a Object],
    found: &mut Assessment,
) {
    let (cluster, object) = (namespace.cluster, service.object);
    let sample: Vec<_> = pods.iter().take(SAMPLE).map(|pod| pod.to_value()).collect();
    found.notes.extend(undeclared(service, sample.iter().map(PodTemplate)));
    let mut unknown = unknown_to(service, PodTemplate::default());
    let mut last = Value::Null;
    for pod in pods {
        if unknown.is_empty() {
            return;
        }
        last = pod.to_value();
        unknown.retain(|port| !PodTemplate(&last).ports().any(|own| is_target(own, port)));
    }
    let (Some(first), Some(pod)) = (unknown.first(), pods.last()) else { return };
    let routes = namespace.routes_to(object);
    let is_routed =
        |port: &Value| routes.iter().any(|(_, backend)| [&port["port"], &port["name"]].contains(&backend.port));
    // Charts list ports for features that are off, after the main one. Clients of a headless Service dial the pod itself.
    let is_main = |port: &Value| {
        std::ptr::eq(port, &service.ports()[0])
            || PodTemplate(&last).ports().any(|own| own["containerPort"] == port["port"])
    };
    let is_for_target = object.at("/spec/clusterIP") != "None" && is_for_own_workload(namespace, service, pod);
    let counts = |port: &Value| namespace.is_named_target() || is_routed(port) || is_for_target && is_main(port);
    let port = unknown.iter().find(|port| counts(port));
    let name = plain(&port.unwrap_or(first)["targetPort"]);
    let summary = format!("{} targets a port named {name}, which its pods do not have", object.title());
    let Some(port) = port else { return found.notes.push(summary) };
    if cluster.is_within(object.meta.last_written(), APPLY_SECONDS) {
        return found.under_way.push(summary);
    }
    let describe = |own: &Value| {
        format!("{} {}/{}", own["name"].as_str().unwrap_or("(no name)"), own["containerPort"], protocol(own))
    };
    let own = Some(listed(PodTemplate(&last).ports().map(describe), 6)).filter(|text| !text.is_empty());
    let fields = [
        (format!("targetPort of port {}", port["port"]), format!("{name}/{}", protocol(port))),
        (format!("ports of {}", pod.title()), own.unwrap_or("none".into())),
    ];
    let symptom = Symptom::retrying(Code::NoEndpoints, summary)
        .cause(MergeScope::Resource, Cause::Object(format!("port {name}")))
        .evidence(from_fields("spec", fields.iter().map(|(name, value)| (name.as_str(), value.as_str().into()))))
        .step(format!("Set targetPort to the container's port, or name that port {name}, {}.", cluster.in_source()))
        .run("To see its endpoints:", cluster.describe(object));
    found.symptoms.push(symptom);
}

/// A pod of another's workload does not make its Service a fault of the target.
fn is_for_own_workload<'a>(namespace: Namespace<'a, '_>, service: &Service<'a>, pod: &'a Object) -> bool {
    let owner = |object: &'a Object| {
        let reference = object.meta.owner_references.iter().find(|owner| owner.kind().is_workload())?;
        namespace
            .cluster
            .reader
            .get(&namespace.cluster.scope(reference.kind(), namespace.name), &reference.name)
            .found()
    };
    namespace.is_own(pod)
        || namespace.known_workloads(service).iter().any(|workload| namespace.is_own(workload.object))
        || owner(pod).is_some_and(|workload| namespace.is_own(workload))
}
