//! Shortens text that is too long to read, such as an Event of a megabyte. A cause is usually at the start or at the end
//! of a message, so both ends are kept.

use std::borrow::Cow;

use super::{NextStep, Target};

/// Stands where something was left out.
pub const GAP: &str = "[...]";
/// The most characters that any format gives to one piece of evidence.
const LONGEST_EVIDENCE: usize = 8000;
/// The most characters that any format gives to a summary, a note, a step or a value.
const LONGEST_SENTENCE: usize = 2000;

/// The text, or its two ends in `most` characters.
pub fn characters(text: &str, most: usize) -> Cow<'_, str> {
    if text.chars().nth(most).is_none() {
        return text.into();
    }
    let kept = most.saturating_sub(GAP.len() + 2) / 2;
    let head = text.char_indices().nth(kept).map_or(0, |(at, _)| at);
    let tail = text.char_indices().rev().take(kept).last().map_or(text.len(), |(at, _)| at);
    format!("{} {GAP} {}", &text[..head], &text[tail..]).into()
}

/// The lines, or the first and last of them in `most` lines.
pub fn lines<'l, L: From<&'l str>>(mut lines: Vec<L>, most: usize) -> Vec<L> {
    if lines.len() > most {
        let kept = most.saturating_sub(1);
        lines.splice(kept / 2..lines.len() - kept.div_ceil(2), [GAP.into()]);
    }
    lines
}

/// Shortens every text of the target that may hold the cluster's words. Commands stay whole, so that they still work.
pub(super) fn target(target: &mut Target) {
    let shorten = |text: &mut String, most| {
        if let Cow::Owned(shorter) = characters(text, most) {
            *text = shorter;
        }
    };
    let mut sentences: Vec<_> = target.summary.iter_mut().chain(&mut target.notes).collect();
    let mut steps: Vec<_> = target.next.iter_mut().collect();
    sentences.extend(target.unread.iter_mut().flat_map(|it| [&mut it.what, &mut it.why]));
    for finding in &mut target.findings {
        for evidence in &mut finding.evidence {
            shorten(&mut evidence.text, LONGEST_EVIDENCE);
            sentences.push(&mut evidence.from);
        }
        sentences.push(&mut finding.summary);
        sentences.extend(finding.changed.iter_mut().flat_map(|it| [&mut it.field, &mut it.from, &mut it.to]));
        steps.extend(&mut finding.next);
    }
    sentences.extend(steps.into_iter().filter_map(|step| match step {
        NextStep::Text(text) => Some(text),
        NextStep::Command(_) => None,
    }));
    sentences.into_iter().for_each(|text| shorten(text, LONGEST_SENTENCE));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ends_are_kept_and_cutting_again_changes_nothing() {
        let once = characters("äbcdefghijklmnopqrstuvwxyß", 15);
        assert_eq!(once, "äbcd [...] wxyß");
        assert_eq!(characters(&once, 15), once);
        assert_eq!(lines(vec!["a", "b", "c", "d", "e"], 4), ["a", GAP, "d", "e"]);
    }
}
