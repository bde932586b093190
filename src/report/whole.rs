//! The report of one run. Its JSON form is a contract with the programs that read it.

use std::borrow::Cow;

use serde::Serialize;

use super::next_step::NextStep;
use super::target::Target;
use super::verdict::{Ended, Verdict};
use super::{cut, impact};
use crate::model::Time;

#[derive(Debug, Serialize)]
pub struct Report {
    schema: u32,
    pub verdict: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended: Option<Ended>,
    pub targets: Vec<Target>,
    /// When the diagnosis was made. JSON leaves it out, so that the same state gives the same JSON at any time.
    #[serde(skip)]
    pub time: Time,
    #[serde(skip)]
    pub context: String,
}

impl Report {
    pub fn new(mut targets: Vec<Target>, time: Time, context: String) -> Self {
        targets.iter_mut().for_each(shorten_texts);
        targets.iter_mut().for_each(impact::put_outages_first);
        targets.sort_by_cached_key(|target| (std::cmp::Reverse(target.verdict), target.title()));
        let verdict = targets.first().map(|target| target.verdict).unwrap_or_default();
        Self { schema: 1, verdict, ended: None, targets, time, context }
    }
}

/// The most characters that any format gives to one piece of evidence.
const LONGEST_EVIDENCE: usize = 8000;

/// The most characters that any format gives to a summary, a note, a step or a value.
const LONGEST_SENTENCE: usize = 2000;

/// Shortens every text of the target that may hold the cluster's words. Commands stay whole, so that they still work.
fn shorten_texts(target: &mut Target) {
    let shorten = |text: &mut String, most| {
        if let Cow::Owned(shorter) = cut::characters(text, most) {
            *text = shorter;
        }
    };
    let mut sentences: Vec<_> = target.summary.iter_mut().chain(&mut target.notes).collect();
    let mut steps: Vec<_> = target.next.iter_mut().collect();
    sentences.extend(target.unread.iter_mut().flat_map(|unread| [&mut unread.what, &mut unread.why]));
    target.logs.iter_mut().for_each(|log| shorten(&mut log.tail.text, LONGEST_EVIDENCE));
    for finding in &mut target.findings {
        for evidence in &mut finding.evidence {
            shorten(&mut evidence.text, LONGEST_EVIDENCE);
            sentences.push(&mut evidence.from);
        }
        sentences.push(&mut finding.summary);
        sentences.extend(
            finding.changed.iter_mut().flat_map(|change| [&mut change.field, &mut change.from, &mut change.to]),
        );
        steps.extend(&mut finding.next);
    }
    sentences.extend(steps.into_iter().filter_map(|step| match step {
        NextStep::Text(text) | NextStep::GeneralAdvice(text) => Some(text),
        NextStep::Command(_) => None,
    }));
    sentences.into_iter().for_each(|text| shorten(text, LONGEST_SENTENCE));
}
