//! A Service that has a selector. It is judged by pods and templates, as the EndpointSlice controller does it, so no
//! EndpointSlice has to be read.
//! <https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/endpointslice/endpointslice_controller.go>

use serde_json::Value;

use super::namespace::Namespace;
use super::{ports, selector};
use crate::diagnose::finding::{Assessment, plain};
use crate::diagnose::read::Lookup;
use crate::model::object::items;
use crate::model::{Kind, Labels, Object, Typed, Workload};

/// The StatefulSet controller puts these on each pod, and they are in no template.
const LABELS_OF_ONE_POD: [&str; 2] = ["statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"];

/// A Service and its workload are applied one after the other, so they may disagree for this many seconds.
pub(super) const APPLY_SECONDS: i64 = 10;

pub(super) struct Service<'a> {
    pub object: &'a Object,
    pub selector: Labels,
}

impl<'a> Service<'a> {
    /// `None` for a DNS alias, and for a Service whose endpoints someone else writes.
    pub fn of(object: &'a Object) -> Option<Self> {
        let selector = labels_in(object.at("/spec/selector"));
        let selects = object.kind == Kind::SERVICE && object.at("/spec/type") != "ExternalName" && !selector.is_empty();
        selects.then_some(Self { object, selector })
    }

    pub fn ports(&self) -> &'a [Value] {
        items(self.object.at("/spec/ports"))
    }

    /// The part of the selector that a pod template has to meet.
    pub fn template_labels(&self) -> impl Iterator<Item = (&String, &String)> {
        self.selector.iter().filter(|(key, _)| !LABELS_OF_ONE_POD.contains(&key.as_str()))
    }

    pub fn would_select(&self, workload: Typed<'_, Workload>) -> bool {
        let labels = &template_of(workload)["metadata"]["labels"];
        self.template_labels().next().is_some() && self.template_labels().all(|(key, value)| labels[key] == **value)
    }
}

pub(super) fn labels_in(map: &Value) -> Labels {
    let entries = map.as_object().into_iter().flatten();
    entries.map(|(key, value)| (key.clone(), plain(value))).collect()
}

pub(super) fn template_of(workload: Typed<'_, Workload>) -> &Value {
    let spec = &workload.view.spec;
    if workload.object.kind == Kind::CRON_JOB { &spec.job_template["spec"]["template"] } else { &spec.template }
}

pub(super) fn check<'a>(namespace: Namespace<'a, '_>, service: &Service<'a>, found: &mut Assessment) {
    let has_ports =
        |workload: Typed<'_, Workload>| ports::unknown_to(service, &template_of(workload)["spec"]).is_empty();
    if !namespace.is_named_target() && namespace.known_workload(service, has_ports) {
        return;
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
    let may_lack_pods = reader.dump().is_some() || namespace.is_partly_seen();
    let all = may_lack_pods.then(|| namespace.list(Kind::ENDPOINT_SLICE).found()).flatten()?;
    let slices = reader.labelled_in(all, "kubernetes.io/service-name", &service.object.meta.name);
    let endpoints = slices.iter().flat_map(|slice| items(slice.at("/endpoints")));
    (!slices.is_empty()).then(|| endpoints.filter(|it| it["conditions"]["terminating"] != true).count())
}
