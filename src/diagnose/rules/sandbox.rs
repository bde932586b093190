//! A pod has a node, but gets no mounts or sandbox on it.

use super::messages::Missing;
use super::{node, reference};
use crate::diagnose::symptom::{Reach, Symptom, from_event, from_fields};
use crate::diagnose::tree::Case;
use crate::model::pod::{Role, Waiting};
use crate::model::{Event, Stamp};
use crate::report::Code;

/// The pod has a node, and its next container waits with no reason given. Only events can say why.
pub(super) fn stalled(case: Case<'_, '_>) -> Option<Symptom> {
    const FAILURES: [&str; 7] = [
        "FailedMount",
        "FailedAttachVolume",
        "FailedMapVolume",
        "FailedCreatePodSandBox",
        "NetworkNotReady",
        "FailedCreatePodContainer",
        "FailedPrepareDynamicResources",
    ];
    let (pod, site) = (case.pod, case.site());
    let gives_reason = |it: &Waiting| !["", "ContainerCreating", "PodInitializing"].contains(&it.reason.as_str());
    let next = pod.containers().find(|it| it.holds_up_the_rest() || it.role == Role::Main && !it.has_run())?;
    if !pod.is_scheduled()
        || next.has_run()
        || pod.containers().any(|it| it.status.state.waiting.as_ref().is_some_and(gives_reason))
    {
        return None;
    }
    let times = pod.status.conditions.iter().filter(|it| it.is_true()).map(|it| it.last_transition_time);
    let since = pod
        .containers()
        .filter_map(|it| it.last_run())
        .map(|run| run.finished_at)
        .chain(times)
        .fold(case.created(), Stamp::max);
    let is_overdue = case.rollout.is_overdue(since, 0);
    let events = site.events(pod.object);
    // Pulling comes after mounts and the sandbox, so it shows that they have been got past.
    let stage =
        events.iter().rposition(|event| ["Pulling", "Pulled", "Created", "Started"].contains(&event.reason.as_str()));
    let failures = events[stage.unwrap_or(0)..]
        .iter()
        .filter(|event| FAILURES.contains(&event.reason.as_str()) && !pod.has("PodReadyToStartContainers"));
    // These say only that something else is late.
    let is_vague = |event: &Event| {
        event.message.contains("timed out waiting for the condition") || event.message.contains("unmounted volumes=")
    };
    let failure = failures.max_by_key(|event| !is_vague(event)).filter(|event| is_overdue || !is_vague(event));
    if let Some(event) = failure {
        let symptom = match Missing::find(&event.message) {
            Some(missing) => reference::missing(site, case.namespace(), &case.owner(), &missing),
            None => {
                let what = if event.reason.contains("Mount") || event.reason.contains("Volume") {
                    "mount a volume"
                } else {
                    "set up the sandbox"
                };
                Symptom::retrying(
                    Code::SandboxFailed,
                    format!("The node cannot {what} for the pods of {}", case.owner()),
                )
                .cause(Reach::NamespaceOrSameResource, event.message.rsplit("\" : ").next().unwrap_or_default())
                .run(
                    "The kubelet keeps trying. To see the pod's volumes, runtime and events:",
                    site.describe(pod.object),
                )
            }
        };
        let runtime = from_fields("spec", [("runtimeClassName", pod.spec.runtime_class_name.as_str().into())]);
        return Some(symptom.evidence(from_event(event)).evidence(runtime).since(event.first()));
    }
    if !is_overdue {
        return None;
    }
    if let Some(symptom) = node::fault(site, &pod, &format!("a pod of {}", case.owner())).found() {
        return Some(symptom);
    }
    let last = stage.map(|index| events[index]);
    let (code, summary) = match last.map(|event| event.view.reason.as_str()) {
        Some("Pulling") => {
            (Code::RegistryUnreachable, format!("Image {} of {} is still being pulled", next.spec.image, case.owner()))
        }
        Some("Started") => (
            Code::CannotStart,
            format!("A container of {} has started, and its postStart hook may not have ended", case.owner()),
        ),
        _ => (
            Code::SandboxFailed,
            format!("Pods of {} have a node but do not start, and nothing says why", case.owner()),
        ),
    };
    let state =
        from_fields("status", [("status", pod.status_column().into()), ("node", pod.spec.node_name.as_str().into())]);
    let symptom =
        Symptom::retrying(code, summary).evidence(last.map(|event| from_event(&event))).evidence(state).since(since);
    Some(symptom.run("To see the pod:", site.describe(pod.object)))
}
