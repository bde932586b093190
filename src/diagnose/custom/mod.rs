//! Custom resources: by convention, and with knowledge of the few kinds that most clusters have.

mod convention;
mod fields;
mod operators;
mod rollouts;
mod vocabulary;

use super::assessment::Assessment;
use super::site::{SILENCE, Site};
use super::symptom::{Need, Reach, Symptom, from_event};
use crate::model::{Kind, Object, Stamp};
use crate::report::{Code, Evidence};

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
pub fn assess<'a>(site: &Site<'a>, object: &'a Object, assessment: &mut Assessment) -> bool {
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
        _ if let Some(symptom) = rollouts::symptom(site, object) => Some(symptom.at(site, &[object])),
        Reading::Held(evidence) => Some(
            Symptom::waiting(Code::ResourceSuspended, format!("{title} is suspended"))
                .evidence(evidence)
                .step(format!("It is held until someone resumes it: {} if it was suspended there.", site.in_source()))
                .run("To see it:", site.describe(object))
                .at(site, &[object]),
        ),
        reading => failure(site, vec![object], reading),
    };
    let provided = operators::provides(object)
        .map(|name| Need::Existence(site.reference_to(&Kind::SECRET, &object.meta.namespace, name)));
    assessment.symptoms.extend(symptom.map(|symptom| symptom.withholds(provided)));
    is_well
}

fn read(object: &Object) -> Reading {
    rollouts::read(object).or_else(|| operators::read(object)).unwrap_or_else(|| convention::read(object))
}

/// The deepest failure behind the last object of the chain, or else its own.
fn failure<'a>(site: &Site<'a>, chain: Vec<&'a Object>, reading: Reading) -> Option<Symptom> {
    let object = *chain.last()?;
    let (said, since, is_failing) = match reading {
        Reading::Well | Reading::Held(_) => return None,
        // A status that shows nothing wrong is believed. With no status at all, only events can speak.
        Reading::Silent if object.at("/status").as_object().is_some_and(|status| !status.is_empty()) => return None,
        Reading::Silent => (Vec::new(), Stamp(None), false),
        Reading::UnderWay(evidence) => (vec![evidence], Stamp(None), false),
        Reading::Failing(said, since) => (said, since, true),
    };
    let related = if chain.len() < LONGEST_CHAIN { operators::related(site, object) } else { Vec::new() };
    if let Some(deeper) = related.into_iter().find_map(|next| failure(site, [&chain[..], &[next]].concat(), read(next)))
    {
        return Some(deeper.evidences(said.into_iter().take(usize::from(chain.len() == 1))));
    }
    // A file of one object has no events, and that is not worth saying of a resource that shows nothing wrong.
    let has_events =
        is_failing || site.reader.dump().is_none_or(|objects| objects.iter().any(|it| it.event().is_some()));
    let events = if has_events { site.events(object) } else { Vec::new() };
    // A warning counts while it is the controller's last word, and is either fresh or about the object as it still is.
    let warning = events.last().filter(|event| {
        let version = &event.involved_object.resource_version;
        let is_unchanged =
            *version == object.meta.resource_version || !event.last().is_before(object.meta.last_written());
        event.is_warning() && (is_unchanged || site.is_within(event.last(), SILENCE))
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
        .cause(Reach::Everywhere, site.place(&title, &object.meta.namespace))
        .evidences(said)
        .evidence(warning.map(|event| from_event(event)))
        .since(since.or(warning.map(|event| event.first()).unwrap_or_default()))
        .needs([Need::Health(site.reference(chain[0]))])
        .step(operators::advice(object).map_or_else(
            || format!("Correct it {}, or look at its controller's log.", site.in_source()),
            str::to_owned,
        ));
    Some(symptom.run("To see it:", site.describe(object)).at(site, &chain))
}
