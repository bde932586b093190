//! A pod has a node, but gets no mounts or sandbox on it.

use super::messages::{Missing, is_vague};
use super::wording;
use crate::diagnose::finding::{MergeScope, Symptom, from_event, from_fields};
use crate::diagnose::workload::tree::PodContext;
use crate::model::Stamp;
use crate::model::pod::{Container, Role, Waiting};
use crate::report::Code;

const FAILURES: [&str; 7] = [
    "FailedMount",
    "FailedAttachVolume",
    "FailedMapVolume",
    "FailedCreatePodSandBox",
    "NetworkNotReady",
    "FailedCreatePodContainer",
    "FailedPrepareDynamicResources",
];
/// These come after mounts and the sandbox, so each shows that they have been got past.
const STAGES: [&str; 4] = ["Pulling", "Pulled", "Created", "Started"];

pub(super) fn failed(context: PodContext<'_, '_>) -> Option<Symptom> {
    let (pod, cluster, (_, since)) = (context.pod, context.cluster(), awaited(context)?);
    let events = cluster.events(pod.object);
    let stage = events.iter().rposition(|event| STAGES.contains(&event.reason.as_str()));
    let failures = events[stage.unwrap_or(0)..]
        .iter()
        .filter(|event| FAILURES.contains(&event.reason.as_str()) && !pod.has("PodReadyToStartContainers"));
    let event = failures.max_by_key(|event| !is_vague(&event.message));
    let event = event.filter(|event| context.tree.is_overdue(since, 0) || !is_vague(&event.message))?;
    let is_mount = event.reason.contains("Mount") || event.reason.contains("Volume");
    let what = if is_mount { "mount a volume" } else { "set up the sandbox" };
    let symptom = match Missing::find(&event.message) {
        Some(missing) => wording::missing(cluster, context.namespace(), &context.owner(), &missing),
        None => Symptom::retrying(
            Code::SandboxFailed,
            format!("The node cannot {what} for the pods of {}", context.owner()),
        )
        .cause(MergeScope::NamespaceOrSameResource, event.message.rsplit("\" : ").next().unwrap_or_default())
        .run("The kubelet keeps trying. To see the pod's volumes, runtime and events:", cluster.describe(pod.object)),
    };
    let runtime = from_fields("spec", [("runtimeClassName", pod.spec.runtime_class_name.as_str().into())]);
    Some(symptom.evidence(from_event(event)).evidence(runtime).since(event.first()))
}

/// Nothing has failed, and the pod has been at one stage for too long.
pub(super) fn stalled(context: PodContext<'_, '_>) -> Option<Symptom> {
    let (next, since) = awaited(context).filter(|(_, since)| context.tree.is_overdue(*since, 0))?;
    let (pod, cluster, owner) = (context.pod, context.cluster(), context.owner());
    if let Some(symptom) = wording::node_fault(cluster, &pod, &format!("a pod of {owner}")).found() {
        return Some(symptom);
    }
    let last = cluster.events(pod.object).into_iter().rfind(|event| STAGES.contains(&event.reason.as_str()));
    let (code, summary) = match last.map(|event| event.view.reason.as_str()) {
        Some("Pulling") => {
            (Code::RegistryUnreachable, format!("Image {} of {owner} is still being pulled", next.spec.image))
        }
        Some("Started") => (
            Code::CannotStart,
            format!("A container of {owner} has started, and its postStart hook may not have ended"),
        ),
        _ => (Code::SandboxFailed, format!("Pods of {owner} have a node but do not start, and nothing says why")),
    };
    let state =
        from_fields("status", [("status", pod.status_column().into()), ("node", pod.spec.node_name.as_str().into())]);
    let symptom =
        Symptom::retrying(code, summary).evidence(last.map(|event| from_event(&event))).evidence(state).since(since);
    Some(symptom.run("To see the pod:", cluster.describe(pod.object)))
}

/// The container that is next on a pod's node, if it waits with no reason given, and since when.
fn awaited<'a>(context: PodContext<'_, 'a>) -> Option<(Container<'a>, Stamp)> {
    let pod = context.pod.view;
    let gives_reason = |it: &Waiting| !["", "ContainerCreating", "PodInitializing"].contains(&it.reason.as_str());
    let next = pod.containers().find(|it| it.holds_up_the_rest() || it.role == Role::Main && !it.has_run())?;
    let has_reason = pod.containers().any(|it| it.status.state.waiting.as_ref().is_some_and(gives_reason));
    let times = pod.status.conditions.iter().filter(|it| it.is_true()).map(|it| it.last_transition_time);
    let ends = pod.containers().filter_map(|it| it.last_run()).map(|run| run.finished_at);
    (context.pod.is_scheduled() && !next.has_run() && !has_reason)
        .then(|| (next, ends.chain(times).fold(context.created(), Stamp::max)))
}
