//! An ApplicationSet cannot make its Applications, or has not made them all yet.

use crate::diagnose::deployer::argocd::context::was_just_edited;
use crate::diagnose::finding::{Assessment, Symptom, from_condition, from_fields};
use crate::diagnose::messages::argocd::SourceError;
use crate::diagnose::read::{ClusterView, STALL_SECONDS};
use crate::model::json::items;
use crate::model::{Condition, Kind, Object};
use crate::report::{Code, Verdict};

pub fn members<'a>(cluster: &ClusterView<'a>, set: &Object) -> Vec<&'a Object> {
    cluster.owned_by(Kind::APPLICATION, &set.meta.namespace, set)
}

/// Assesses the set itself, and not its `members`. Its conditions are written in
/// <https://github.com/argoproj/argo-cd/blob/v3.4.0/applicationset/controllers/applicationset_controller.go>.
pub fn assess(cluster: &ClusterView<'_>, set: &Object, members: &[&Object]) -> Assessment {
    let mut assessment = Assessment::proved();
    let (title, conditions) = (set.title(), set.conditions());
    assessment.symptoms.extend(
        error(cluster, set, &conditions)
            .or_else(|| not_reconciled(cluster, set, &conditions))
            .map(|symptom| symptom.at(cluster, &[set])),
    );
    let is_dump = cluster.reader.is_file();
    let is_member = |value: &serde_json::Value| members.iter().any(|member| value["name"] == member.meta.name);
    if !is_dump && cluster.list(Kind::APPLICATION, &set.meta.namespace).is_none() {
        assessment.unverified.push(format!("The Applications of {title} could not be read"));
    } else if conditions.is_empty() || !is_dump && !items(set.at("/status/resources")).iter().all(is_member) {
        assessment.under_way.push(format!("{title} is making its Applications"));
    } else if let Some(step) =
        Condition::find(&conditions, "RolloutProgressing").filter(|condition| condition.is_true() && members.is_empty())
    {
        assessment.under_way.push(format!("{title}: {}", step.message));
    }
    assessment
}

fn error(cluster: &ClusterView<'_>, set: &Object, conditions: &[Condition]) -> Option<Symptom> {
    let is_error = |condition: &&Condition| {
        if condition.r#type == "ErrorOccurred" {
            condition.is_true()
        } else {
            condition.r#type == "ResourcesUpToDate" && condition.is_false()
        }
    };
    let error = conditions.iter().find(is_error)?;
    let is_invalid = match SourceError::classify(&error.message) {
        SourceError::Manifest | SourceError::NoPath => true,
        SourceError::Unrecognised => {
            ["ApplicationValidationError", "RenderTemplateParamsError"].contains(&error.reason.as_str())
        }
        _ => false,
    };
    let verdict =
        if is_invalid && !was_just_edited(cluster, &set.meta, error) { Verdict::Blocked } else { Verdict::Retrying };
    let symptom = Symptom::new(Code::AppsetError, verdict, format!("{} cannot make its Applications", set.title()))
        .evidence(from_condition(error))
        .since(error.last_transition_time)
        .step("Correct the generator's input or the template. Until then, its Applications stay as they are.");
    Some(symptom.run("To see its generators:", cluster.describe(set)))
}

fn not_reconciled(cluster: &ClusterView<'_>, set: &Object, conditions: &[Condition]) -> Option<Symptom> {
    let since = set.meta.creation_timestamp;
    let symptom = Symptom::retrying(Code::NotReconciled, format!("No controller has looked at {}", set.title()))
        .evidence(from_fields("status", [("conditions", "(none)".into())]))
        .step("Check that the ApplicationSet controller runs, and that it watches this namespace.");
    (conditions.is_empty() && cluster.has_lasted(since, STALL_SECONDS)).then(|| symptom.since(since))
}
