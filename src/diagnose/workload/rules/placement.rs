//! A pod gets no node.

use serde_json::Value;

use super::messages::{Missing, awaits_volume, names_pressure};
use super::wording;
use crate::diagnose::finding::{MergeScope, Need, Symptom, from_condition, from_event, from_fields};
use crate::diagnose::workload::tree::PodContext;
use crate::model::{Condition, Kind, Pod};
use crate::report::{Code, Evidence};

pub(super) fn gated(context: PodContext<'_, '_>) -> Option<Symptom> {
    let gates: Vec<_> = context.pod.spec.scheduling_gates.iter().map(|gate| gate.name.as_str()).collect();
    let gates = Some(gates.join(", ")).filter(|gates| !gates.is_empty())?;
    let symptom = Symptom::waiting(
        Code::SchedulingGated,
        format!("Pods of {} wait behind scheduling gate {gates}", context.owner()),
    )
    .cause(MergeScope::Everywhere, &gates)
    .evidence(Evidence::new("spec.schedulingGates", &gates))
    .evidence(context.pod.condition("PodScheduled").map(from_condition))
    .since(context.created())
    .step("The hold ends when the controller that owns the gate removes it.");
    Some(symptom.run("To see the pod:", context.cluster().describe(context.pod.object)))
}

/// A scheduler that waits for a volume to be provisioned writes no condition either.
pub(super) fn not_taken(context: PodContext<'_, '_>) -> Option<Symptom> {
    let (pod, cluster, scheduler) = (context.pod, context.cluster(), context.pod.spec.scheduler_name.as_str());
    if pod.is_scheduled() || pod.condition("PodScheduled").is_some() || !context.tree.is_overdue(context.created(), 0) {
        return None;
    }
    let symptom =
        Symptom::retrying(Code::Unschedulable, format!("No scheduler has taken the pods of {}", context.owner()))
            .cause(MergeScope::Everywhere, scheduler)
            .evidence(from_fields("spec", [("schedulerName", scheduler.into()), ("nodeName", "(none)".into())]))
            .since(context.created())
            .needs(claims(context))
            .needs([Need::Node(cluster.reference(context.tree.root()))])
            .step(format!("Check that this scheduler runs, or correct its name {}.", cluster.in_source()));
    Some(symptom.run("To see the pod:", cluster.describe(pod.object)))
}

pub(super) fn unschedulable(context: PodContext<'_, '_>) -> Option<Symptom> {
    let (cluster, condition) =
        (context.cluster(), context.pod.condition("PodScheduled").filter(|_| !context.pod.is_scheduled())?);
    let symptom =
        match Missing::find(&condition.message) {
            Some(missing) => wording::missing(cluster, context.namespace(), &context.owner(), &missing)
                .evidence(from_condition(condition)),
            None if !awaits_volume(&condition.message) => no_node_fits(context, condition),
            None if !context.tree.is_overdue(context.created(), 0) => return None,
            None => Symptom::retrying(
                Code::VolumeUnbound,
                format!("Pods of {} wait for a claim to be bound", context.owner()),
            )
            .evidence(from_condition(condition))
            .needs(claims(context))
            .run("To see the claims:", cluster.kubectl(context.namespace(), &["describe", "persistentvolumeclaims"])),
        };
    Some(symptom.since(condition.last_transition_time))
}

fn no_node_fits(context: PodContext<'_, '_>, condition: &Condition) -> Symptom {
    let (cluster, message) = (context.cluster(), &condition.message);
    let autoscaler =
        context.last_event(|it| ["TriggeredScaleUp", "NotTriggerScaleUp", "Nominated"].contains(&it.reason.as_str()));
    let asked = constraints(&context.pod, message);
    Symptom::retrying(Code::Unschedulable, format!("No node fits the pods of {}", context.owner()))
        .cause(
            MergeScope::NamespaceOrSameResource,
            format!("{} {}", message.split(". ").next().unwrap_or_default(), asked.text),
        )
        .evidence(from_condition(condition))
        .evidence(asked)
        .evidence(autoscaler.map(|event| from_event(&event)))
        .needs(names_pressure(message).then(|| Need::Node(cluster.reference(context.tree.root()))))
        .step(format!("Add a node that fits, or ask for less {}.", cluster.in_source()))
        .run("To see the nodes:", cluster.kubectl("", &["describe", "nodes"]))
}

fn claims(context: PodContext<'_, '_>) -> Vec<Need> {
    let need = |name: &String| Need::Health(context.cluster().reference_to(&Kind::CLAIM, context.namespace(), name));
    context.pod.claims().iter().map(need).collect()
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
