//! A pod gets no node.

use serde_json::Value;

use super::messages::Missing;
use super::reference;
use crate::diagnose::symptom::{Need, Reach, Symptom, from_condition, from_event, from_fields};
use crate::diagnose::tree::Case;
use crate::model::{Kind, Pod};
use crate::report::{Code, Evidence};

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
                .cause(Reach::Everywhere, &pod.spec.scheduler_name)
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
                Reach::NamespaceOrSameResource,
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
