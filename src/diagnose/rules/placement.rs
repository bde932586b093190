//! A pod has no node, lost it, or gets no sandbox on it.

use serde_json::Value;

use super::messages::Missing;
use super::reference;
use crate::diagnose::reader::Seen;
use crate::diagnose::site::Site;
use crate::diagnose::symptom::{Need, Reach, Symptom, from_condition, from_event, from_fields};
use crate::diagnose::tree::{Case, Rollout};
use crate::model::pod::Role;
use crate::model::{Condition, Event, Kind, Pod, Stamp, Typed};
use crate::report::{Code, Evidence};

/// Failed pods older than this are litter, not a pattern.
const RECENT: i64 = 600;

pub(super) fn gated(case: Case<'_, '_>) -> Option<Symptom> {
    let gates: Vec<_> = case.pod.spec.scheduling_gates.iter().map(|gate| gate.name.as_str()).collect();
    let gates = Some(gates.join(", ")).filter(|gates| !gates.is_empty())?;
    let symptom = Symptom::waiting(
        Code::SchedulingGated,
        format!("Pods of {} wait behind scheduling gate {gates}", case.owner()),
    )
    .cause(Reach::Everywhere, &gates)
    .evidence(Evidence::new("spec.schedulingGates", &gates))
    .evidence(case.pod.condition("PodScheduled").map(from_condition))
    .since(case.created())
    .step("The hold ends when the controller that owns the gate removes it.");
    Some(symptom.run("To see the pod:", case.site().describe(case.pod.object)))
}

pub(super) fn unschedulable(case: Case<'_, '_>) -> Option<Symptom> {
    let (pod, site) = (case.pod, case.site());
    if pod.is_scheduled() {
        return None;
    }
    let is_overdue = case.rollout.is_overdue(case.created(), 0);
    let claims =
        pod.claims().into_iter().map(|name| Need::Health(site.reference_to(&Kind::CLAIM, case.namespace(), &name)));
    let Some(condition) = pod.condition("PodScheduled") else {
        // A scheduler that waits for a volume to be provisioned writes no condition either.
        let symptom =
            Symptom::retrying(Code::Unschedulable, format!("No scheduler has taken the pods of {}", case.owner()))
                .evidence(from_fields(
                    "spec",
                    [("schedulerName", pod.spec.scheduler_name.as_str().into()), ("nodeName", "(none)".into())],
                ))
                .step(format!("Check that this scheduler runs, or correct its name {}.", site.in_source()));
        return is_overdue.then(|| {
            symptom
                .since(case.created())
                .needs(claims)
                .needs([Need::Node(site.reference(case.rollout.root()))])
                .run("To see the pod:", site.describe(pod.object))
        });
    };
    let symptom = if let Some(missing) = Missing::find(&condition.message) {
        reference::missing(site, case.namespace(), &case.owner(), &missing).evidence(from_condition(condition))
    } else if ["unbound immediate", "\"VolumeBinding\"", "waiting for ephemeral volume"]
        .iter()
        .any(|it| condition.message.contains(it))
    {
        if !is_overdue {
            return None;
        }
        Symptom::retrying(Code::VolumeUnbound, format!("Pods of {} wait for a claim to be bound", case.owner()))
            .evidence(from_condition(condition))
            .needs(claims)
            .run("To see the claims:", site.kubectl(case.namespace(), &["describe", "persistentvolumeclaims"]))
    } else {
        let autoscaler = case.last_event(|event| {
            ["TriggeredScaleUp", "NotTriggerScaleUp", "Nominated"].contains(&event.reason.as_str())
        });
        let asked = constraints(&pod, &condition.message);
        Symptom::retrying(Code::Unschedulable, format!("No node fits the pods of {}", case.owner()))
            .cause(
                Reach::Namespace,
                format!("{} {}", condition.message.split(". ").next().unwrap_or_default(), asked.text),
            )
            .evidence(from_condition(condition))
            .evidence(asked)
            .evidence(autoscaler.map(|event| from_event(&event)))
            .needs(
                [Need::Node(site.reference(case.rollout.root()))]
                    .into_iter()
                    .filter(|_| condition.message.contains("-pressure")),
            )
            .step(format!("Add a node that fits, or ask for less {}.", site.in_source()))
            .run("To see the nodes:", site.kubectl("", &["describe", "nodes"]))
    };
    Some(symptom.since(condition.last_transition_time))
}

/// The parts of the spec that the scheduler's message is about. The message itself names no values.
fn constraints(pod: &Pod, message: &str) -> Evidence {
    let spec = &pod.spec;
    let mut fields: Vec<(String, Value)> = Vec::new();
    for container in pod.containers() {
        if message.contains("Insufficient") {
            fields.push((format!("requests of {}", container.name()), container.spec.resources.requests.clone()));
        }
        let ports =
            container.spec.ports.iter().filter_map(|port| port.host_port).filter(|_| message.contains("free ports"));
        fields.extend(ports.map(|port| (format!("hostPort of {}", container.name()), port.into())));
    }
    let by_marker = [
        ("node affinity/selector", "nodeSelector", &spec.node_selector),
        (
            "node affinity/selector",
            "nodeAffinity",
            &spec.affinity["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"],
        ),
        (
            "pod affinity",
            "podAffinity",
            &spec.affinity["podAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"],
        ),
        (
            "anti-affinity",
            "podAntiAffinity",
            &spec.affinity["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"],
        ),
        ("topology spread", "topologySpreadConstraints", &spec.topology_spread_constraints),
        ("taint", "tolerations", &spec.tolerations),
    ];
    let named = by_marker.into_iter().filter(|(marker, ..)| message.contains(marker));
    fields.extend(named.map(|(_, name, value)| (name.to_owned(), value.clone())));
    from_fields("spec", fields.iter().map(|(name, value)| (name.as_str(), value.clone())))
}

/// A node that is gone writes nothing: its pods keep their last status, and only Ready is turned off for them.
pub(super) fn node_lost(case: Case<'_, '_>) -> Option<Symptom> {
    let pod = case.pod;
    let is_marked = pod.has("ContainersReady") && !pod.has("Ready") && pod.spec.readiness_gates.is_empty();
    let was_never_seen = pod.containers().all(|it| !it.has_run() && it.status.state.waiting.is_none());
    let has_event =
        || !pod.has("Ready") && case.last_event(|_| true).is_some_and(|event| event.reason == "NodeNotReady");
    if !(is_marked
        || pod.status.phase == "Unknown"
        || was_never_seen && case.rollout.is_overdue(case.created(), 0)
        || has_event())
    {
        return None;
    }
    let unread = || {
        let event = case.last_event(|event| event.reason == "NodeNotReady")?;
        Some(
            node_symptom(case.site(), &pod.spec.node_name, &format!("a pod of {}", case.owner()), "is not ready")
                .evidence(from_event(&event)),
        )
    };
    broken_node(case.site(), &pod, &format!("a pod of {}", case.owner())).unwrap_or_else(unread)
}

/// The symptom of a pod's node, if it is not ready or is gone. The outer `None` is for a node that could not be read.
pub(super) fn broken_node(site: &Site<'_>, pod: &Pod, owner: &str) -> Option<Option<Symptom>> {
    let name = &pod.spec.node_name;
    if name.is_empty() {
        return Some(None);
    }
    let node = match site.get(Kind::NODE, "", name) {
        Seen::Found(node) => node,
        Seen::Absent => {
            return Some(Some(
                node_symptom(site, name, owner, "does not exist").evidence(Evidence::new("spec.nodeName", name)),
            ));
        }
        Seen::Unread(_) | Seen::Pending => return None,
    };
    let conditions = node.conditions();
    let symptom = node_symptom(site, name, owner, "is not ready");
    Some(match Condition::find(&conditions, "Ready") {
        Some(ready) if ready.is_true() => None,
        Some(ready) => {
            let evidence =
                Evidence { from: format!("Node/{name}, {}", from_condition(ready).from), ..from_condition(ready) };
            Some(symptom.evidence(evidence).since(ready.last_transition_time))
        }
        None => Some(symptom.evidence(Evidence::new(format!("Node/{name}, status.conditions"), "(none)"))),
    })
}

fn node_symptom(site: &Site<'_>, node: &str, owner: &str, state: &str) -> Symptom {
    Symptom::retrying(Code::NodeNotReady, format!("Node {node}, which holds {owner}, {state}"))
        .cause(Reach::Everywhere, node)
        .step("Bring the node back, or remove it so that its pods are replaced.")
        .run("To see the node:", site.kubectl("", &["describe", "node", node]))
}

/// The pod has a node, and its next container waits with no reason given. Only events can say why.
pub(super) fn sandbox(case: Case<'_, '_>) -> Option<Symptom> {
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
    let gives_reason =
        |it: &crate::model::pod::Waiting| !["", "ContainerCreating", "PodInitializing"].contains(&it.reason.as_str());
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
    if let Some(Some(symptom)) = broken_node(site, &pod, &format!("a pod of {}", case.owner())) {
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

/// A pod that the kubelet evicted or would not admit stays behind as Failed. It counts only while the same is
/// happening to its successors.
pub(super) fn thrown_off_node(rollout: &Rollout<'_>) -> Option<Symptom> {
    let site = &rollout.site;
    let is_thrown =
        |pod: &Typed<'_, Pod>| pod.has_failed() && !["", "DeadlineExceeded"].contains(&pod.status.reason.as_str());
    let thrown: Vec<_> = rollout.current().filter(is_thrown).collect();
    let pod = *thrown.iter().max_by_key(|pod| pod.meta().creation_timestamp).filter(|_| !rollout.is_complete())?;
    let created = pod.meta().creation_timestamp;
    let successors: Vec<_> =
        rollout.current().filter(|it| it.is_active() && !it.meta().creation_timestamp.is_before(created)).collect();
    let keeps_happening = thrown.iter().filter(|it| site.is_within(it.meta().creation_timestamp, RECENT)).count() > 1;
    let is_shut_out = |it: &Typed<'_, Pod>| match it.condition("PodScheduled") {
        Some(condition) => condition.message.contains("-pressure"),
        None => !it.is_scheduled() && rollout.is_overdue(it.meta().creation_timestamp, 0),
    };
    let has_other_cause = rollout.refusal().is_some() || rollout.workload.is_some_and(|it| it.job_failure().is_some());
    if has_other_cause || !(successors.is_empty() || keeps_happening || successors.iter().all(is_shut_out)) {
        return None;
    }
    let owner = rollout.root().title();
    let symptom = if pod.status.message.starts_with("Pod was rejected") && pod.status.reason != "Evicted" {
        Symptom::retrying(Code::Unschedulable, format!("Node {} rejects the pods of {owner}", pod.spec.node_name))
            .evidence(Evidence::new(format!("status ({})", pod.status.reason), &pod.status.message))
            .step(format!("Ask only for what the node has {}.", site.in_source()))
    } else {
        Symptom::retrying(Code::Evicted, format!("Pods of {owner} are evicted from their node"))
            .evidence(from_fields("status", [(pod.status.reason.as_str(), pod.status.message.as_str().into())]))
            .evidence(Evidence::new("status.reason", &pod.status.reason))
            .step(format!("Request what the pod really uses {}, or relieve the node.", site.in_source()))
    };
    let mut symptom = symptom.since(created).withholds([Need::Node(site.reference(rollout.root()))]);
    symptom.finding.count = thrown.len().try_into().unwrap_or(u32::MAX);
    Some(rollout.place_at_pod(symptom.run("To see the pod:", site.describe(pod.object)), pod))
}
