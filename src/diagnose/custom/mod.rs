//! Judges custom resources, and those of Kubernetes' own kinds that neither run pods nor lead traffic to them. `steps` has the order
//! of the evidence.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use self::conditions::Conditions;
use self::operators::first_answer;
use self::reading::Reading;
pub use self::steps::would_defer_to_deployer;
pub use self::unanswered::never_reconciled;
use super::finding::{Assessment, Need, Symptom, from_condition, from_fields};
use super::messages::operators::awaits_person;
use super::read::ClusterView;
use crate::model::{Kind, Object};
use crate::report::{Code, Evidence, EvidenceSource};

mod conditions;
mod convention;
mod failure;
mod fields;
mod operators;
mod reading;
mod steps;
mod unanswered;

/// Adds what the resource's own status and events say. Returns whether it says outright that it is well.
pub fn assess<'a>(cluster: &ClusterView<'a>, object: &'a Object, assessment: &mut Assessment) -> bool {
    let title = object.title();
    let reading = steps::read(cluster, object);
    let is_well = matches!(reading, Reading::Well);
    if let Reading::UnderWay(evidence) = &reading {
        assessment
            .under_way
            .push(format!("{title} is not ready yet ({})", evidence.text.lines().next().unwrap_or_default()));
    }
    let symptom = match reading {
        Reading::Well => None,
        _ if let Some(symptom) = first_answer(|operator| operator.symptom(cluster, object)) => {
            Some(symptom.at(cluster, &[object]))
        }
        Reading::Held(evidence) if awaits_person(&format!("{} {}", evidence.from, evidence.text)) => Some(
            Symptom::waiting(Code::ResourceSuspended, format!("{title} waits for a person"))
                .evidence(evidence)
                .step("It is held until someone does what its status asks for.")
                .run("To see it:", cluster.describe(object))
                .at(cluster, &[object]),
        ),
        Reading::Held(evidence) => Some(
            Symptom::waiting(Code::ResourceSuspended, format!("{title} is suspended"))
                .evidence(evidence)
                .step(format!(
                    "It is held until someone resumes it: {} if it was suspended there.",
                    cluster.in_source()
                ))
                .run("To see it:", cluster.describe(object))
                .at(cluster, &[object]),
        ),
        reading => failure::of_chain(cluster, vec![object], reading),
    };
    let provided = first_answer(|operator| operator.provides(object))
        .map(|name| Need::Existence(cluster.reference_to(&Kind::SECRET, &object.meta.namespace, name)));
    assessment.symptoms.extend(symptom.map(|symptom| symptom.withholds(provided)));
    is_well
}

/// Lowers `blocked` to `retrying` for what was found under a custom resource whose controller has not yet seen its
/// present spec. The new spec may be the fix.
pub fn allow_for_new_spec(cluster: &ClusterView<'_>, object: &Object, assessment: &mut Assessment) {
    let is_behind = || {
        first_answer(|operator| operator.is_behind(cluster, object))
            .unwrap_or_else(|| unanswered::is_behind(cluster, object))
    };
    if object.kind.api().is_none() && assessment.has_failure() && is_behind() {
        assessment.symptoms.iter_mut().for_each(Symptom::at_most_retrying);
    }
}

/// For each Secret that a symptom lacks, adds the failure of the custom resource that should make it. That resource need
/// not be a target. Folding then makes it the cause.
pub fn explain_missing_secrets(cluster: &ClusterView<'_>, assessment: &mut Assessment) {
    let needs = assessment.symptoms.iter().flat_map(|symptom| &symptom.needs);
    let secrets: BTreeSet<_> = needs
        .filter_map(|need| match need {
            Need::Existence(it) if it.group.is_empty() && it.kind == "Secret" => Some((&it.namespace, &it.name)),
            _ => None,
        })
        .collect();
    let mut found = Assessment::default();
    for (namespace, name) in secrets {
        if let Some(maker) = first_answer(|operator| operator.maker_of(cluster, namespace, name)) {
            assess(cluster, maker, &mut found);
        }
    }
    assessment.symptoms.extend(found.symptoms.into_iter().filter(|symptom| symptom.finding.verdict.is_failure()));
}

/// The resource's title, with its phase if it has one. A phase that no step understands may still tell a person enough.
pub fn title_with_phase(object: &Object) -> String {
    let phase = fields::phases(object).next().map(|(field, phase)| format!(" ({field}: {phase})"));
    format!("{}{}", object.title(), phase.unwrap_or_default())
}

/// The phase and the conditions, as they are. None of them is known to be the cause of anything.
pub fn quote_status(object: &Object) -> Vec<Evidence> {
    let phases = from_fields("status", fields::phases(object).map(|(field, phase)| (field, phase.into())));
    let quote = |condition| from_condition(condition).of(EvidenceSource::Fields);
    let mut conditions = Conditions::of(object).current;
    conditions.sort_by_key(|condition| Reverse(condition.last_transition_time));
    [phases].into_iter().chain(conditions.iter().take(3).map(quote)).collect()
}
