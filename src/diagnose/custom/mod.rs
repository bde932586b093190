//! Judges custom resources: most by the conventions of their status, and those of common operators by their own rules.

use std::collections::BTreeSet;

use self::conditions::Conditions;
use self::operators::first_answer;
use self::reading::Reading;
use super::finding::{Assessment, Need, Symptom, from_event};
use super::read::{ClusterView, STALL_SECONDS};
use crate::model::{Kind, Object, Stamp};
use crate::report::{Cause, Code, MergeScope};

mod conditions;
mod convention;
mod fields;
mod operators;
mod reading;
mod vocabulary;

/// How far references from one resource to the next are followed in search of a cause. The verdict does not depend on it.
const LONGEST_CHAIN: usize = 8;

/// How long the API server keeps an event, unless it is configured otherwise.
const EVENT_SECONDS: i64 = 60 * 60;

/// Adds what the resource's own status and events say. Returns whether it says outright that it is well.
pub fn assess<'a>(cluster: &ClusterView<'a>, object: &'a Object, assessment: &mut Assessment) -> bool {
    let title = object.title();
    let reading = read(cluster, object);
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
        Reading::Held(evidence) if vocabulary::awaits_person(&format!("{} {}", evidence.from, evidence.text)) => Some(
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
        reading => failure(cluster, vec![object], reading),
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
            .unwrap_or_else(|| object.has_status_of_earlier_spec() || Conditions::of(object).outdated.is_some())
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

fn read(cluster: &ClusterView<'_>, object: &Object) -> Reading {
    first_answer(|operator| operator.read(cluster, object)).unwrap_or_else(|| convention::read(cluster, object))
}

/// Whether the events about a resource that is not well are worth a request.
fn needs_events(cluster: &ClusterView<'_>, object: &Object, reading: &Reading) -> bool {
    let reader = cluster.reader;
    // In a crowded namespace each look scans all events. A kind such as ServiceMonitor holds no rollout up, so it gets one
    // only just after a change.
    let seconds = if object.is_only_configuration() { STALL_SECONDS } else { EVENT_SECONDS };
    match reading {
        Reading::Failing(..) => true,
        // A file of one object has no events, and that is not worth reporting for a resource that shows nothing wrong.
        _ if reader.is_file() => reader.list(&cluster.scope(Kind::EVENT, "")).found().is_some(),
        // A warning about the last change to a resource with no status has expired by now.
        Reading::Silent if cluster.has_lasted(object.meta.last_written(), seconds) => {
            !cluster.events_need_a_request(&object.meta.namespace)
        }
        _ => true,
    }
}

/// The deepest failure among the resources that the last object of the chain waits for, or else its own.
fn failure<'a>(cluster: &ClusterView<'a>, chain: Vec<&'a Object>, reading: Reading) -> Option<Symptom> {
    let object = *chain.last()?;
    let (said, since, is_failing) = match &reading {
        Reading::Well | Reading::Held(_) => return None,
        // A status that shows nothing wrong is believed. Without any status, only events can show a failure.
        Reading::Silent if object.has_status() => return None,
        Reading::Silent => (Vec::new(), Stamp(None), false),
        Reading::UnderWay(evidence) => (vec![evidence.clone()], Stamp(None), false),
        Reading::Failing(said, since) => (said.clone(), *since, true),
    };
    let related =
        if chain.len() < LONGEST_CHAIN { first_answer(|operator| operator.related(cluster, object)) } else { None };
    let related =
        related.map(|all| all.into_iter().filter(|next| !chain.iter().any(|object| std::ptr::eq(*object, *next))));
    if let Some(deeper) = related
        .into_iter()
        .flatten()
        .find_map(|next| failure(cluster, [&chain[..], &[next]].concat(), read(cluster, next)))
    {
        return Some(deeper.evidences(said.into_iter().take(usize::from(chain.len() == 1))));
    }
    let events = if needs_events(cluster, object, &reading) { cluster.events(object) } else { Vec::new() };
    // A warning counts if it is the latest event, and is either recent or about the object as it still is.
    let warning = events.last().filter(|event| {
        let version = &event.involved_object.resource_version;
        let is_unchanged =
            *version == object.meta.resource_version || !event.last().is_before(object.meta.last_written());
        event.is_warning() && (is_unchanged || cluster.is_within(event.last(), STALL_SECONDS))
    });
    let warning =
        warning.or(events.iter().rfind(|event| is_failing && event.is_warning() && !event.last().is_before(since)));
    if !is_failing && warning.is_none() {
        return None;
    }
    let (root, title) = (chain[0].title(), object.title());
    let summary = if chain.len() == 1 {
        format!("{title} reports a failure")
    } else {
        format!("{root} waits for {title}, which reports a failure")
    };
    let symptom = Symptom::retrying(Code::ResourceFailing, summary)
        .cause(MergeScope::Everywhere, Cause::Object(cluster.place(&title, &object.meta.namespace)))
        .evidences(said)
        .evidence(warning.map(|event| from_event(event)))
        .since(since.or(warning.map(|event| event.first()).unwrap_or_default()))
        .needs([Need::Health(cluster.reference(chain[0]))])
        .step(first_answer(|operator| operator.advice(object)).map_or_else(
            || format!("Correct it {}, or look at its controller's log.", cluster.in_source()),
            str::to_owned,
        ));
    Some(symptom.run("To see it:", cluster.describe(object)).at(cluster, &chain))
}
