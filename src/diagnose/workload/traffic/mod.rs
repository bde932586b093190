//! Whether traffic reaches the pods: the rules for Services and Ingresses, and what lies behind one of them.

mod backends;
mod balancer;
mod candidates;
mod endpoints;
mod ingress;
mod namespace;
mod outage;
mod ports;
mod resemblance;
mod selector;
mod service;

pub use outage::{Outage, api_service, explain_api_service};

use self::backends::backends;
use self::namespace::Namespace;
use self::service::Service;
use crate::diagnose::finding::Assessment;
use crate::diagnose::read::ClusterView;
use crate::model::{Kind, Object};

/// Adds what keeps traffic from passing a Service or an Ingress.
pub(super) fn assess<'a>(cluster: &ClusterView<'a>, object: &'a Object, assessment: &mut Assessment) {
    let namespace = Namespace::of(cluster, object);
    let mut found = Assessment::default();
    if object.kind == Kind::INGRESS {
        ingress::check_backends(namespace, object, &mut found);
        ingress::fold_into_missing_class(cluster, object, &mut found, assessment);
    } else if object.kind != Kind::SERVICE {
        return;
    } else if let Some(service) = Service::of(object) {
        endpoints::check(namespace, &service, &mut found);
    } else if namespace.is_named_target() {
        found.notes.push(format!("{} has no selector, so no workload is behind it", object.title()));
    }
    balancer::check(cluster, object, &mut found);
    found.symptoms = found.symptoms.into_iter().map(|symptom| symptom.at(cluster, &[object])).collect();
    assessment.absorb(found);
}

/// The Services that an Ingress or a route leads to.
pub fn services_behind<'a>(cluster: &ClusterView<'a>, object: &'a Object) -> Vec<&'a Object> {
    let find = |backend: backends::Backend<'_>| {
        Namespace { cluster, name: backend.namespace }.service(backend.service).found()
    };
    backends(object).into_iter().filter_map(find).collect()
}

/// The pods that a Service selects, and the workloads whose pods it would select.
pub fn selected_by<'a>(cluster: &ClusterView<'a>, object: &'a Object) -> Vec<&'a Object> {
    let Some(service) = Service::of(object) else { return Vec::new() };
    let namespace = Namespace::of(cluster, object);
    let workloads = namespace.workloads_behind(&service).into_iter().map(|workload| workload.object);
    workloads.chain(namespace.pods(&service.selector).found().unwrap_or_default()).collect()
}
