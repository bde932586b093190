//! A Service selects no pod. That is a finding if the Service is the target, or if something shows that it is meant to
//! be used. Otherwise it is a spare one, and a note.

use std::cmp::Reverse;

use super::backends::is_route;
use super::namespace::{Namespace, SERVING};
use super::resemblance::{Candidate, Resemblance};
use super::service::{APPLY_SECONDS, Service};
use crate::diagnose::finding::{Assessment, Need, Symptom, from_fields};
use crate::diagnose::read::{Lookup, STALL_SECONDS};
use crate::model::{Kind, Labels, Object, Typed, Workload};
use crate::report::words::listed;
use crate::report::{Cause, Code, Evidence, MergeScope};

/// `is_certain` is false where pods of other Applications are out of sight, and may be what the Service selects.
pub(super) fn check<'a>(namespace: Namespace<'a, '_>, service: &Service<'a>, is_certain: bool, found: &mut Assessment) {
    let (cluster, object, is_target) = (namespace.cluster, service.object, namespace.is_named_target());
    // All of these are asked for before any is looked at, so that they cost one round trip.
    let lists = workload_lists(namespace);
    let services = namespace.list(Kind::SERVICE).found().unwrap_or_default();
    let routes = if is_target { Vec::new() } else { namespace.routes_to(object) };
    let fitting: Vec<_> = lists.iter().flat_map(|list| namespace.fitting_in(list, service)).collect();
    // A Deployment keeps ReplicaSets of its earlier templates.
    if let Some(workload) =
        fitting.iter().filter(|workload| !is_of_deployment(workload.object)).max_by_key(|workload| workload.wanted())
    {
        return found.symptoms.extend(is_target.then(|| idle(namespace, service, *workload)).flatten());
    }
    let candidates = candidates(namespace, service, &lists);
    let meant = candidates.iter().find(|candidate| is_meant(namespace, candidate, services));
    let route = routes.first().filter(|_| is_certain);
    let summary = format!("{} selects no pod", object.title());
    if meant.is_none() && route.is_none() && !is_target {
        let why = if is_certain { ", and nothing shows that it is used" } else { " of this Application" };
        return found.notes.push(format!("{summary}{why} (selector {})", written(&service.selector)));
    }
    let to_come = namespace.members().find(|(kind, name)| {
        SERVING.contains(kind)
            && !lists.iter().any(|list| cluster.reader.named_in(list, name).is_some_and(|object| object.kind == **kind))
    });
    let allowed = if meant.is_some() { APPLY_SECONDS } else { STALL_SECONDS };
    let is_awaited = to_come.is_some() && meant.is_none_or(|candidate| candidate.resemblance == Resemblance::OneLabel);
    if is_awaited || cluster.is_within(object.meta.last_written(), allowed) {
        return found.under_way.push(format!("{summary} yet"));
    }
    let nearest = meant.or(candidates
        .first()
        .filter(|candidate| candidate.missed.len() < service.selector.len() || candidates.len() == 1));
    let mut symptom = unselected(namespace, service, nearest.filter(|candidate| !candidate.missed.is_empty()));
    if let Some((route, backend)) = route {
        symptom.add_evidence(Some(Evidence::new(
            route.title(),
            format!("{} leads to {}", backend.requests, object.title()),
        )));
    }
    // An operator that is failing may be why the pods are not there.
    let operators = namespace
        .members()
        .filter(|(kind, _)| meant.is_none() && kind.api().is_none() && !kind.is_plain_config() && !is_route(kind));
    found.symptoms.push(
        symptom.needs(operators.map(|(kind, name)| Need::Health(cluster.reference_to(kind, namespace.name, name)))),
    );
}

/// For a Service whose pods could not be read. Its selector can still be compared with the target's templates.
pub(super) fn check_unseen<'a>(namespace: Namespace<'a, '_>, service: &Service<'a>, found: &mut Assessment) {
    if namespace.known_workload(service, |_| true) {
        return;
    }
    let candidates = candidates(namespace, service, &workload_lists(namespace));
    if let Some(meant) = candidates
        .first()
        .filter(|candidate| candidate.resemblance >= Resemblance::TypingError && !candidate.missed.is_empty())
    {
        let (service, workload) = (service.object.title(), meant.title());
        found
            .unverified
            .push(format!("The selector of {service} misses the template of {workload}, and pods could not be read"));
    }
}

fn workload_lists<'a>(namespace: Namespace<'a, '_>) -> Vec<&'a [Object]> {
    let kinds = SERVING.into_iter().chain([Kind::REPLICA_SET, Kind::CRON_JOB]);
    kinds.map(|kind| namespace.list(kind)).filter_map(Lookup::found).collect()
}

fn is_of_deployment(object: &Object) -> bool {
    object.meta.owner_references.iter().any(|owner| owner.kind() == Kind::DEPLOYMENT)
}

/// The target's workloads that should have pods, the most alike first.
fn candidates<'a>(namespace: Namespace<'a, '_>, service: &Service<'a>, lists: &[&'a [Object]]) -> Vec<Candidate<'a>> {
    let all =
        lists.iter().copied().flatten().filter(|object| object.kind != Kind::CRON_JOB && !is_of_deployment(object));
    let own: Vec<_> = all
        .filter(|object| namespace.is_own(object))
        .filter_map(Object::workload)
        .filter(|workload| workload.wanted() > 0)
        .collect();
    let mut candidates: Vec<_> =
        own.iter().map(|workload| Candidate::new(service, *workload, own.len() == 1)).collect();
    candidates.sort_by_key(|candidate| (Reverse(candidate.resemblance), candidate.missed.len()));
    candidates
}

fn is_meant(namespace: Namespace<'_, '_>, candidate: &Candidate<'_>, services: &[Object]) -> bool {
    let has_service = || {
        let with_address = services.iter().filter(|object| object.at("/spec/clusterIP") != "None");
        with_address.filter_map(Service::of).any(|service| service.would_select(candidate.workload))
    };
    // A database or its operator labels each pod with its role, once the pod runs. A role may have no pod, such as
    // the standby of a single replica.
    let is_about_role = || {
        candidate.missed.keys().any(|key| !candidate.labels.contains_key(key))
            && namespace.pods(&candidate.labels).found().is_none_or(|pods| {
                pods.iter().any(|pod| candidate.missed.keys().any(|key| pod.meta.label(key).is_some()))
                    || !pods.iter().filter_map(|object| object.pod()).any(|pod| pod.is_ready())
            })
    };
    match candidate.resemblance {
        Resemblance::None => false,
        Resemblance::OneLabel => !has_service() && !is_about_role(),
        Resemblance::TypingError | Resemblance::SameName => true,
    }
}

fn written(labels: &Labels) -> String {
    labels.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(",")
}

fn unselected(namespace: Namespace<'_, '_>, service: &Service<'_>, nearest: Option<&Candidate<'_>>) -> Symptom {
    let (cluster, title, selector) = (namespace.cluster, service.object.title(), written(&service.selector));
    let symptom = match nearest {
        Some(nearest) => {
            let (workload, missed) = (nearest.title(), written(&nearest.missed));
            let keys = listed(nearest.missed.keys().cloned(), 3);
            let fields = [("selector", selector.into()), ("pod labels", written(&nearest.labels).into())];
            Symptom::retrying(
                Code::NoEndpoints,
                format!("{title} selects no pod: it asks for {missed}, which the pods of {workload} lack"),
            )
            .evidence(from_fields(&format!("{title} and {workload}"), fields))
            .step(format!("Make the selector and the pods' labels agree on {keys}, {}.", cluster.in_source()))
        }
        None => Symptom::retrying(Code::NoEndpoints, format!("{title} selects no pod"))
            .evidence(from_fields("spec", [("selector", selector.into())]))
            .step(format!("Correct the selector {}, or deploy the workload that it is for.", cluster.in_source())),
    };
    let labels = cluster.kubectl(namespace.name, &["get", "pods", "--show-labels"]);
    symptom.cause(MergeScope::Resource, Cause::Object("selector".into())).run("To see the labels of the pods:", labels)
}

/// The selector is right, and no pod is there. A workload that is about to have pods is diagnosed by itself.
fn idle(namespace: Namespace<'_, '_>, service: &Service<'_>, workload: Typed<'_, Workload>) -> Option<Symptom> {
    let (title, behind) = (service.object.title(), workload.object.title());
    let is_for_one_pod = service.template_labels().count() < service.selector.len();
    let why = match workload.wanted() {
        _ if workload.object.kind == Kind::CRON_JOB => "has no run going on",
        0 => "is scaled to 0",
        _ if is_for_one_pod && workload.is_complete() => "has no pod of that name",
        _ => return None,
    };
    let symptom = Symptom::retrying(Code::NoEndpoints, format!("{title} selects no pod, since {behind} {why}"))
        .cause(MergeScope::Resource, Cause::Object("selector".into()))
        .evidence(from_fields("spec", [("selector", written(&service.selector).into())]))
        .step(format!("If it should serve, give {behind} the pods for it {}.", namespace.cluster.in_source()));
    Some(symptom)
}
