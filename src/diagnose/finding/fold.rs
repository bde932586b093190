//! Folds symptoms into findings: one for each root cause, worst first. Folding never lowers a verdict.

use std::cmp::Reverse;

use super::{MergeScope, Symptom};
use crate::diagnose::read::ClusterView;
use crate::report::Reference;

/// The root causes, each with its log.
pub fn fold(cluster: &ClusterView<'_>, symptoms: Vec<Symptom>) -> Vec<Symptom> {
    let mut symptoms = explain(merge(symptoms));
    symptoms.sort_by_key(|symptom| (Reverse(symptom.finding.verdict), symptom.finding.code));
    let with_log = |mut symptom: Symptom| match symptom.log.take() {
        Some(log) => log.attach(cluster, symptom),
        None => symptom,
    };
    symptoms.into_iter().map(with_log).collect()
}

fn merge(mut symptoms: Vec<Symptom>) -> Vec<Symptom> {
    // The first of a kind stands for it: the worst, and then the nearest to the cause.
    symptoms.sort_by_key(|it| (it.finding.code, Reverse(it.finding.verdict), it.finding.path.len()));
    let mut merged = Vec::<Symptom>::new();
    for symptom in symptoms {
        match merged.iter_mut().find(|first| has_same_cause(first, &symptom)) {
            Some(first) => {
                if first.finding.path.last().map(Reference::title) != symptom.finding.path.last().map(Reference::title)
                {
                    first.finding.count = first.finding.count.saturating_add(symptom.finding.count);
                }
                first.finding.since = first.finding.since.into_iter().chain(symptom.finding.since).min();
                first.needs.retain(|need| symptom.needs.contains(need));
                take_over(first, &symptom);
            }
            None => merged.push(symptom),
        }
    }
    merged
}

fn has_same_cause(one: &Symptom, other: &Symptom) -> bool {
    let (here, there) = (&one.finding.resource, &other.finding.resource);
    let is_alike = one.finding.cause == other.finding.cause;
    let in_namespace = (&here.cluster, &here.namespace) == (&there.cluster, &there.namespace);
    one.finding.code == other.finding.code
        && match one.scope {
            MergeScope::Resource => is_alike && here == there,
            MergeScope::Namespace => is_alike && in_namespace,
            MergeScope::Everywhere => is_alike,
            MergeScope::NamespaceOrSameResource => {
                is_alike && in_namespace || here == there || one.finding.also.contains(there)
            }
        }
}

/// Later codes go first, so that of two symptoms that explain each other the earlier one is left.
fn explain(mut symptoms: Vec<Symptom>) -> Vec<Symptom> {
    for index in (0..symptoms.len()).rev() {
        let effect = symptoms.remove(index);
        let mut is_explained = false;
        for cause in symptoms.iter_mut().filter(|cause| effect.needs.iter().any(|need| cause.withholds.contains(need)))
        {
            is_explained = true;
            take_over(cause, &effect);
            let steps: Vec<_> = effect.outlook.iter().filter(|step| !cause.outlook.contains(step)).cloned().collect();
            cause.outlook.splice(0..0, steps);
            cause.add_evidence(effect.finding.evidence.first().cloned());
        }
        if !is_explained {
            symptoms.insert(index, effect);
        }
    }
    symptoms
}

fn take_over(cause: &mut Symptom, other: &Symptom) {
    let (finding, theirs) = (&mut cause.finding, &other.finding);
    finding.verdict = finding.verdict.max(theirs.verdict);
    finding.serving = finding.serving.or(theirs.serving);
    for resource in theirs.also.iter().chain([&theirs.resource]) {
        if *resource != finding.resource && !resource.is_deployer && !finding.also.contains(resource) {
            finding.also.push(resource.clone());
        }
    }
    let new: Vec<_> = other.withholds.iter().filter(|need| !cause.withholds.contains(need)).cloned().collect();
    cause.withholds.extend(new);
}
