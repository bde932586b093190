//! Whether a Service gets endpoints. It is judged by pods and templates, as the EndpointSlice controller does it, so no
//! EndpointSlice has to be read.
//! <https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/endpointslice/endpointslice_controller.go>

use super::namespace::Namespace;
use super::service::Service;
use super::{ports, selector};
use crate::diagnose::finding::Assessment;
use crate::diagnose::read::Lookup;
use crate::model::Kind;
use crate::model::json::items;

pub(super) fn check<'a>(namespace: Namespace<'a, '_>, service: &Service<'a>, found: &mut Assessment) {
    let known = if namespace.is_named_target() { Vec::new() } else { namespace.known_workloads(service) };
    let templates = || known.iter().map(|workload| workload.view.template());
    if templates().any(|template| ports::unknown_to(service, template).is_empty()) {
        return found.notes.extend(ports::undeclared(service, templates()));
    }
    match namespace.pods(&service.selector) {
        Lookup::Found(pods) if !pods.is_empty() => ports::check(namespace, service, &pods, found),
        Lookup::Pending => {}
        pods => match listed_endpoints(namespace, service) {
            Some(0) => selector::check(namespace, service, true, found),
            Some(_) if !namespace.is_named_target() => {}
            None if pods.failure().is_none() => selector::check(namespace, service, !namespace.is_partly_seen(), found),
            _ if namespace.is_named_target() => {
                found.unverified.push(format!("The pods behind {} could not be read", service.object.title()));
            }
            _ => selector::check_unseen(namespace, service, found),
        },
    }
}

/// How many endpoints the Service's EndpointSlices list. They are looked at only in a file and through Argo CD's API,
/// where some pods may be out of sight.
fn listed_endpoints(namespace: Namespace<'_, '_>, service: &Service<'_>) -> Option<usize> {
    let reader = namespace.cluster.reader;
    let may_lack_pods = reader.is_file() || namespace.is_partly_seen();
    let all = may_lack_pods.then(|| namespace.list(Kind::ENDPOINT_SLICE).found()).flatten()?;
    let slices = reader.labelled_in(all, "kubernetes.io/service-name", &service.object.meta.name);
    let endpoints = slices.iter().flat_map(|slice| items(slice.at("/endpoints")));
    (!slices.is_empty()).then(|| endpoints.filter(|value| value["conditions"]["terminating"] != true).count())
}
