//! A HorizontalPodAutoscaler cannot do its job.

use crate::diagnose::finding::{Need, Symptom, from_condition, from_fields};
use crate::diagnose::read::{ClusterView, STALL_SECONDS};
use crate::model::{Condition, Kind, Object};
use crate::report::Code;

/// `ScalingDisabled` only says that the target was scaled to zero.
pub fn fault(autoscaler: &Object) -> Option<Condition> {
    let is_fault = |it: &Condition| {
        ["AbleToScale", "ScalingActive"].contains(&it.r#type.as_str())
            && it.is_false()
            && it.reason != "ScalingDisabled"
    };
    autoscaler.conditions().into_iter().find(is_fault)
}

pub fn failing(cluster: &ClusterView<'_>, autoscaler: &Object) -> Option<Symptom> {
    let fault = fault(autoscaler)?;
    let lacks_metrics = fault.reason.ends_with("Metric");
    // New pods have no metrics at first.
    if lacks_metrics && cluster.is_within(fault.last_transition_time, STALL_SECONDS) {
        return None;
    }
    let field = |name| autoscaler.text_at(&format!("/spec/scaleTargetRef/{name}"));
    let target = cluster.reference_to(
        &Kind::from_api_version(field("apiVersion"), field("kind")),
        &autoscaler.meta.namespace,
        field("name"),
    );
    let (problem, fix) = if lacks_metrics {
        ("gets no metrics for", "Check the metrics server, and that the containers have requests.".into())
    } else {
        ("cannot scale", format!("Correct the autoscaler {}.", cluster.in_source()))
    };
    let symptom =
        Symptom::retrying(Code::ResourceFailing, format!("{} {problem} {}", autoscaler.title(), target.title()))
            .evidence(from_condition(&fault))
            .evidence(from_fields("spec", [("scaleTargetRef", target.title().into())]))
            .since(fault.last_transition_time)
            .needs([Need::Health(target.clone()), Need::Existence(target)]);
    Some(symptom.step(fix).run("To see its attempts:", cluster.describe(autoscaler)))
}
