//! Why a Service that the API server calls does not answer. Such a Service is behind a webhook or an APIService, and is
//! seldom part of the target. So its workload is only described, and has no say in the verdict.

use super::namespace::Namespace;
use super::service::Service;
use crate::diagnose::finding::{Assessment, Log, Need, Symptom, about, from_condition};
use crate::diagnose::read::{ClusterView, Lookup};
use crate::model::{Condition, Kind, Object, Pod, Typed};
use crate::report::{Evidence, EvidenceSource, NextStep};

pub fn api_service() -> Kind {
    Kind::new("apiregistration.k8s.io", "APIService")
}

#[derive(Default)]
pub struct Outage {
    /// A clause for the summary, such as "Deployment/policy in security is scaled to 0". It is empty if the pods are ready.
    words: String,
    evidence: Vec<Evidence>,
    needs: Vec<Need>,
    log: Option<Log>,
    steps: Vec<NextStep>,
    /// Whether the Service, or all that it selects, no longer exists.
    is_gone: bool,
}

impl Outage {
    /// `None` if too little could be read.
    pub fn of_service(cluster: &ClusterView<'_>, namespace: &str, name: &str) -> Option<Self> {
        let namespace = Namespace { cluster, name: namespace };
        (cluster.is_reachable && !namespace.is_partly_seen()).then(|| behind(namespace, name)).flatten()
    }

    /// `None` if the APIService is available, or could not be read.
    pub fn of_api_service(cluster: &ClusterView<'_>, name: &str) -> Option<Self> {
        let api = cluster.is_reachable.then(|| cluster.if_readable(api_service(), "", name)).flatten()?;
        let conditions = api.conditions();
        let available = Condition::find(&conditions, "Available").filter(|condition| !condition.is_true())?;
        let mut outage = Self::behind_api(cluster, api).unwrap_or_default();
        let since = if outage.has_cause() { ", since " } else { "" };
        outage.words = format!("{} is not available{since}{}", api.title(), outage.words);
        outage.evidence.push(about(&api.title(), from_condition(available)));
        let may_be_removed = outage.is_gone || outage.steps.is_empty();
        outage.needs.push(Need::Health(cluster.reference(api)));
        if outage.steps.is_empty() {
            outage.steps.push(format!("Bring back the server behind {}.", api.title()).into());
        }
        if let Some(command) = cluster.kubectl("", &["delete", "apiservice", name]).filter(|_| may_be_removed) {
            outage
                .steps
                .extend(["If that server was removed for good, remove its API too (this writes):".into(), command]);
        }
        Some(outage)
    }

    fn behind_api(cluster: &ClusterView<'_>, api: &Object) -> Option<Self> {
        let field = |name| api.at("/spec/service")[name].as_str();
        Self::of_service(cluster, field("namespace")?, field("name")?)
    }

    pub fn has_cause(&self) -> bool {
        !self.words.is_empty()
    }

    /// Ends the symptom's summary with the cause, and adds the evidence and the steps.
    pub fn explain(self, mut symptom: Symptom) -> Symptom {
        if self.has_cause() {
            symptom.finding.summary.push_str(&format!(": {}", self.words));
        }
        symptom.log = self.log;
        symptom.finding.next.extend(self.steps);
        symptom.evidences(self.evidence).needs(self.needs)
    }
}

/// For an APIService that is judged itself, and has been found to fail.
pub fn explain_api_service(cluster: &ClusterView<'_>, object: &Object, assessment: &mut Assessment) {
    if object.kind == api_service()
        && !assessment.symptoms.is_empty()
        && let Some(outage) = Outage::behind_api(cluster, object)
    {
        let mut symptom = assessment.symptoms.remove(0);
        symptom.finding.next.clear();
        assessment.symptoms.insert(0, outage.explain(symptom));
    }
}

fn behind(namespace: Namespace<'_, '_>, name: &str) -> Option<Outage> {
    let cluster = namespace.cluster;
    let title = cluster.place(&format!("Service/{name}"), namespace.name);
    let without_workload = |state: &str| Outage {
        words: format!("{title} {state}"),
        steps: vec![format!("Install the server behind {title} again.").into()],
        is_gone: true,
        ..Outage::default()
    };
    let service = match namespace.service(name) {
        Lookup::Absent => return Some(without_workload("does not exist")),
        lookup => Service::of(lookup.found()?)?,
    };
    let (workloads, pods) = (namespace.workloads_behind(&service), namespace.pods(&service.selector).found()?);
    let pods: Vec<_> = pods.into_iter().filter_map(Object::pod).collect();
    if pods.iter().any(Typed::<Pod>::is_ready) {
        let step = format!(
            "A pod behind {title} is ready, so the next attempt may pass. If not, check its certificate, its port, and that \
             the API server can reach it."
        );
        return Some(Outage { steps: vec![step.into()], ..Outage::default() });
    }
    let workload = workloads.into_iter().max_by_key(|workload| workload.wanted());
    let Some(object) = workload.map(|workload| workload.object).or(pods.first().map(|pod| pod.object)) else {
        return Some(without_workload("selects no pod"));
    };
    let mut outage = Outage { needs: vec![Need::Health(cluster.reference(object))], ..Outage::default() };
    let state = match pods.first() {
        Some(pod) => {
            quote(*pod, &mut outage);
            "has no ready pod"
        }
        None if workload.is_some_and(|workload| workload.wanted() == 0) => "is scaled to 0",
        None => {
            let refusal = workload.and_then(|workload| workload.view.true_condition("ReplicaFailure"));
            outage.evidence.extend(refusal.map(|condition| about(&object.title(), from_condition(condition))));
            "has no pod"
        }
    };
    let place = cluster.place(&object.title(), namespace.name);
    outage.words = format!("{place} {state}");
    outage.steps.push(format!("Bring {place} back.").into());
    let target = format!("{}/{}", object.kind.for_kubectl(), object.meta.name);
    if let Some(command) = cluster.kubectl(namespace.name, &["rollout-why", &target]) {
        outage.steps.extend(["To diagnose it:".into(), command]);
    }
    Some(outage)
}

/// Adds what the status and the log of a pod say about why it is not ready.
fn quote(pod: Typed<'_, Pod>, outage: &mut Outage) {
    let unready = || pod.view.containers().filter(|container| !container.status.ready);
    if let Some(container) = unready().find(|container| container.has_run()) {
        let (state, log) = match container.last_run() {
            Some(run) => (
                format!("{} exits with code {}", container.name(), run.exit_code),
                Log::last_run(pod.object, &container),
            ),
            None => (format!("{} runs, and is not ready", container.name()), Log::current(pod.object, &container)),
        };
        outage.evidence.push(Evidence::new(pod.object.title(), state).of(EvidenceSource::FieldAtFault));
        outage.log = Some(log);
        return;
    }
    let waiting = unready().filter_map(|container| container.status.state.waiting.as_ref());
    let waiting = waiting.filter(|waiting| !waiting.message.is_empty());
    let mut said = waiting.map(|waiting| Evidence::new(format!("status ({})", waiting.reason), &waiting.message));
    let mut unmet = ["PodScheduled", "Ready"].into_iter().filter_map(|name| pod.view.condition(name));
    let evidence = said.next().or_else(|| unmet.find(|condition| !condition.is_true()).map(from_condition));
    outage.evidence.extend(evidence.map(|evidence| about(&pod.object.title(), evidence)));
}
