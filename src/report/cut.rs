//! Shortens text that is too long to read, such as an Event of a megabyte. A cause is usually at the start or at the end
//! of a message, so both ends are kept.

use std::borrow::Cow;

/// Stands where something was left out.
pub const GAP: &str = "[...]";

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
