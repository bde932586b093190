//! A HorizontalPodAutoscaler cannot find its target, or gets no metrics.

use super::wording;
use crate::diagnose::finding::{Need, Symptom, from_condition, from_fields};
use crate::diagnose::messages::autoscalers::MetricsError;
use crate::diagnose::read::{ClusterView, STALL_SECONDS};
use crate::diagnose::workload::traffic::{Outage, api_service};
use crate::model::{Condition, Kind, Object};
use crate::report::Code;

/// `autoscaling/v1` has no field for conditions, so the API server puts them into this annotation as JSON.
const V1_CONDITIONS: &str = "autoscaling.alpha.kubernetes.io/conditions";
const CUSTOM_METRICS: &str = "v1beta1.custom.metrics.k8s.io";

/// The condition that tells of a fault. `ScalingDisabled` is none: it says that the target was scaled to zero.
/// <https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/podautoscaler/horizontal.go>
pub fn fault(autoscaler: &Object) -> Option<Condition> {
    let is_fault = |condition: &Condition| {
        ["AbleToScale", "ScalingActive"].contains(&condition.r#type.as_str())
            && condition.is_false()
            && condition.reason != "ScalingDisabled"
    };
    let annotated =
        autoscaler.meta.annotation(V1_CONDITIONS).and_then(|text| serde_json::from_str::<Vec<Condition>>(text).ok());
    autoscaler.conditions().into_iter().chain(annotated.into_iter().flatten()).find(is_fault)
}

/// The autoscaler that KEDA has made for a ScaledObject. KEDA calls the ScaledObject Ready when its own operator can read
/// the metric, whether or not the autoscaler can.
pub fn behind<'a>(cluster: &ClusterView<'a>, scaled: &Object) -> Option<&'a Object> {
    let has = |name| Condition::find(&scaled.conditions(), name).is_some_and(Condition::is_true);
    if !scaled.kind.is("keda.sh", "ScaledObject") || !has("Ready") || has("Paused") {
        return None;
    }
    let name =
        scaled.at("/status/hpaName").as_str().map_or_else(|| format!("keda-hpa-{}", scaled.meta.name), Into::into);
    cluster.if_readable(Kind::AUTOSCALER, &scaled.meta.namespace, &name)
}

pub fn failing(cluster: &ClusterView<'_>, autoscaler: &Object) -> Option<Symptom> {
    let fault = fault(autoscaler)?;
    let lacks_metrics = fault.reason.contains("Metric") && fault.reason.starts_with("Failed");
    // New pods have no metrics at first.
    let is_early = lacks_metrics && cluster.is_within(fault.last_transition_time, STALL_SECONDS);
    let observed = autoscaler.at("/status/observedGeneration").as_i64();
    if is_early || observed.is_some_and(|observed| observed < autoscaler.meta.generation) {
        return None;
    }
    let field = |name| autoscaler.text_at(&format!("/spec/scaleTargetRef/{name}"));
    let target = cluster.reference_to(
        &Kind::from_api_version(field("apiVersion"), field("kind")),
        &autoscaler.meta.namespace,
        field("name"),
    );
    let (problem, fix) = if lacks_metrics {
        ("gets no metrics for", metrics_remedy(&fault, &cluster.in_source()))
    } else {
        ("cannot scale", format!("Correct the autoscaler {}.", cluster.in_source()))
    };
    let mut symptom =
        Symptom::retrying(Code::ResourceFailing, format!("{} {problem} {}", autoscaler.title(), target.title()));
    let is_api_down = lacks_metrics && MetricsError::classify(&fault.message) == Some(MetricsError::ApiDown);
    let api = is_api_down.then(|| metrics_api(&fault));
    symptom = match api.and_then(|name| Outage::of_api_service(cluster, name)) {
        Some(outage) => outage.explain(symptom),
        None => symptom.step(fix),
    };
    // An adapter for custom metrics may serve another version.
    if let Some(name) =
        api.filter(|name| *name != CUSTOM_METRICS && wording::is_absent(cluster, &api_service(), "", name))
    {
        symptom.finding.summary.push_str(&format!(": APIService/{name} does not exist"));
    }
    let symptom = symptom
        .evidence(from_condition(&fault))
        .evidence(from_fields("spec", [("scaleTargetRef", target.title().into())]))
        .since(fault.last_transition_time)
        .needs([Need::Health(target.clone()), Need::Existence(target)]);
    Some(symptom.run("To see its attempts:", cluster.describe(autoscaler)))
}

/// The APIService that serves the type of metric which the condition's reason names.
fn metrics_api(fault: &Condition) -> &'static str {
    match &fault.reason {
        reason if reason.contains("Resource") => "v1beta1.metrics.k8s.io",
        reason if reason.contains("External") => "v1beta1.external.metrics.k8s.io",
        _ => CUSTOM_METRICS,
    }
}

fn metrics_remedy(fault: &Condition, place: &str) -> String {
    let adapter =
        if fault.reason.contains("Resource") { "the metrics server" } else { "the metrics adapter, such as KEDA's," };
    let known = MetricsError::classify(&fault.message).map(|found| match found {
        MetricsError::NoRequest => format!("Give every container of the pods a request for that resource {place}."),
        MetricsError::ApiDown => format!("Check that {adapter} runs, and that its APIService is available."),
    });
    known.unwrap_or_else(|| format!("Check that {adapter} has this metric for the target."))
}
