//! A Service selects no pod. That is a finding if the Service is the target, or if something shows that it is meant to
//! be used. Otherwise it is a spare one, and a note.

use super::candidates::{Candidates, is_of_deployment};
use super::namespace::Namespace;
use super::resemblance::{Candidate, Resemblance};
use super::service::{APPLY_SECONDS, Service};
use crate::diagnose::finding::{Assessment, Symptom, from_fields};
use crate::diagnose::read::STALL_SECONDS;
use crate::model::{Kind, Labels, Typed, Workload};
use crate::report::words::listed;
use crate::report::{Cause, Code, Evidence, EvidenceSource, MergeScope};

/// `is_certain` is false where pods of other Applications are out of sight, and may be what the Service selects.
pub(super) fn check<'a>(namespace: Namespace<'a, '_>, service: &Service<'a>, is_certain: bool, found: &mut Assessment) {
    let (cluster, object, is_target) = (namespace.cluster, service.object, namespace.is_named_target());
    // All of these are asked for before any is looked at, so that they cost one round trip.
    let around = Candidates::of(namespace);
    let routes = if is_target { Vec::new() } else { namespace.routes_to(object) };
    let fitting: Vec<_> = around.lists.iter().flat_map(|list| namespace.fitting_in(list, service)).collect();
    // A Deployment keeps ReplicaSets of its earlier templates.
    if let Some(workload) =
        fitting.iter().filter(|workload| !is_of_deployment(workload.object)).max_by_key(|workload| workload.wanted())
    {
        return found.symptoms.extend(is_target.then(|| idle(namespace, service, *workload)).flatten());
    }
    let candidates = around.like(service);
    let meant = candidates.iter().find(|candidate| is_meant(namespace, candidate));
    let route = routes.first().filter(|_| is_certain);
    let summary = format!("{} selects no pod", object.title());
    if meant.is_none() && route.is_none() && !is_target {
        let why = if is_certain { ", and nothing shows that it is used" } else { " of this Application" };
        return found.notes.push(format!("{summary}{why} (selector {})", written(&service.selector)));
    }
    let allowed = if meant.is_some() { APPLY_SECONDS } else { STALL_SECONDS };
    let is_awaited =
        around.index.awaits_workload && meant.is_none_or(|candidate| candidate.resemblance == Resemblance::OneLabel);
    if is_awaited || cluster.is_within(object.meta.last_written(), allowed) {
        return found.under_way.push(format!("{summary} yet"));
    }
    let nearest = meant.or(candidates
        .first()
        .filter(|candidate| candidate.missed.len() < service.selector.len() || candidates.len() == 1));
    let mut symptom = unselected(namespace, service, nearest.filter(|candidate| !candidate.missed.is_empty()));
    if let Some((route, backend)) = route {
        let rule = format!("{} leads to {}", backend.requests, object.title());
        symptom.add_evidence(Some(Evidence::new(route.title(), rule).of(EvidenceSource::Fields)));
    }
    found.symptoms.push(symptom.needs(around.index.operators.iter().filter(|_| meant.is_none()).cloned()));
}

/// For a Service whose pods could not be read. Its selector can still be compared with the target's templates.
pub(super) fn check_unseen<'a>(namespace: Namespace<'a, '_>, service: &Service<'a>, found: &mut Assessment) {
    if !namespace.known_workloads(service).is_empty() {
        return;
    }
    let candidates = Candidates::of(namespace).like(service);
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

fn is_meant(namespace: Namespace<'_, '_>, candidate: &Candidate<'_>) -> bool {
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
        Resemblance::OneLabel => !candidate.has_service && !is_about_role(),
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
            let lacking =
                if nearest.is_pod() { format!("{workload} lacks") } else { format!("the pods of {workload} lack") };
            Symptom::retrying(
                Code::NoEndpoints,
                format!("{title} selects no pod: it asks for {missed}, which {lacking}"),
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
