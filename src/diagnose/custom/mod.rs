//! Custom resources: by convention, and with knowledge of the few kinds that most clusters have.

use self::operators::first_answer;
use super::finding::{Assessment, MergeScope, Need, Symptom, from_event};
use super::read::{ClusterView, STALL_SECONDS};
use crate::model::{Kind, Object, Stamp};
use crate::report::{Code, Evidence};

mod convention;
mod fields;
mod operators;
mod vocabulary;

/// How far references from one resource to the next are followed.
const LONGEST_CHAIN: usize = 5;

/// What a status says.
#[derive(Debug)]
enum Reading {
    /// Nothing wrong, and nothing else either.
    Silent,
    Well,
    UnderWay(Evidence),
    Held(Evidence),
    Failing(Vec<Evidence>, Stamp),
}

/// Returns whether the resource says outright that it is well.
pub fn assess<'a>(cluster: &ClusterView<'a>, object: &'a Object, assessment: &mut Assessment) -> bool {
    let title = object.title();
    let reading = read(object);
    let is_well = matches!(reading, Reading::Well);
    if let Reading::UnderWay(evidence) = &reading {
        assessment
            .under_way
            .push(format!("{title} is not ready yet ({})", evidence.text.lines().next().unwrap_or_default()));
    }
    let symptom = match reading {
        Reading::Well => None,
        _ if let Some(symptom) = first_answer(|it| it.symptom(cluster, object)) => Some(symptom.at(cluster, &[object])),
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
    let provided = first_answer(|it| it.provides(object))
        .map(|name| Need::Existence(cluster.reference_to(&Kind::SECRET, &object.meta.namespace, name)));
    assessment.symptoms.extend(symptom.map(|symptom| symptom.withholds(provided)));
    is_well
}

fn read(object: &Object) -> Reading {
    first_answer(|it| it.read(object)).unwrap_or_else(|| convention::read(object))
}

/// The deepest failure behind the last object of the chain, or else its own.
fn failure<'a>(cluster: &ClusterView<'a>, chain: Vec<&'a Object>, reading: Reading) -> Option<Symptom> {
    let object = *chain.last()?;
    let (said, since, is_failing) = match reading {
        Reading::Well | Reading::Held(_) => return None,
        // A status that shows nothing wrong is believed. With no status at all, only events can speak.
        Reading::Silent if object.at("/status").as_object().is_some_and(|status| !status.is_empty()) => return None,
        Reading::Silent => (Vec::new(), Stamp(None), false),
        Reading::UnderWay(evidence) => (vec![evidence], Stamp(None), false),
        Reading::Failing(said, since) => (said, since, true),
    };
    let related = if chain.len() < LONGEST_CHAIN { first_answer(|it| it.related(cluster, object)) } else { None };
    if let Some(deeper) =
        related.into_iter().flatten().find_map(|next| failure(cluster, [&chain[..], &[next]].concat(), read(next)))
    {
        return Some(deeper.evidences(said.into_iter().take(usize::from(chain.len() == 1))));
    }
    // A file of one object has no events, and that is not worth saying of a resource that shows nothing wrong.
    let has_events =
        is_failing || cluster.reader.dump().is_none_or(|objects| objects.iter().any(|it| it.event().is_some()));
    let events = if has_events { cluster.events(object) } else { Vec::new() };
    // A warning counts while it is the controller's last word, and is either fresh or about the object as it still is.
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
        .cause(MergeScope::Everywhere, cluster.place(&title, &object.meta.namespace))
        .evidences(said)
        .evidence(warning.map(|event| from_event(event)))
        .since(since.or(warning.map(|event| event.first()).unwrap_or_default()))
        .needs([Need::Health(cluster.reference(chain[0]))])
        .step(first_answer(|it| it.advice(object)).map_or_else(
            || format!("Correct it {}, or look at its controller's log.", cluster.in_source()),
            str::to_owned,
        ));
    Some(symptom.run("To see it:", cluster.describe(object)).at(cluster, &chain))
}
