//! Writes Markdown in which the cluster's text stays text.
//!
//! Whatever could be markup is set as code. Backslashes would not do, since they do not stop a forge from turning `@name`,
//! `#12` or an address into a mention or a link.

use crate::report::cut;
use crate::report::words::{counted, inert};

pub const MOST_ROWS: usize = 50;
const LONGEST_CELL: usize = 300;

/// A sentence, with its plain words as they are and everything else, such as a name or an address, as code.
pub fn prose(text: &str) -> String {
    let (text, mut written, mut pending) = (inert(text), Vec::new(), Vec::new());
    let flush = |pending: &mut Vec<&str>| code(&std::mem::take(pending).join(" "));
    for (index, word) in text.split_whitespace().enumerate() {
        let core = word.trim_end_matches([',', '.', ':', ';']);
        // A number and a full stop at the start of a paragraph would start a list.
        let is_number = (index > 0 || core == word)
            && (1..7).contains(&core.len())
            && core.bytes().all(|byte| byte.is_ascii_digit());
        let bare = core.trim_start_matches('(').trim_end_matches(')');
        if is_number || is_plain_word(bare) || is_duration(bare) {
            written.extend([flush(&mut pending), word.to_owned()]);
        } else if let Some(inner) = core.strip_prefix('(').and_then(|text| text.strip_suffix(')')) {
            written.extend([flush(&mut pending), format!("({}){}", code(inner), &word[core.len()..])]);
        } else if core.is_empty() || core == word {
            pending.push(word);
        } else {
            pending.push(core);
            written.push(flush(&mut pending) + &word[core.len()..]);
        }
    }
    written.push(flush(&mut pending));
    written.retain(|part| !part.is_empty());
    written.join(" ")
}

/// Letters that no forge gives a meaning to. Capitals inside a word mark an identifier, and seven hex digits a commit.
fn is_plain_word(word: &str) -> bool {
    let is_commit = word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let word = word.strip_suffix("'s").unwrap_or(word);
    let is_identifier = word.len() > 2 && word.bytes().skip(1).any(|byte| byte.is_ascii_uppercase());
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphabetic()) && !is_identifier && !is_commit
}

/// As `span` writes it: `45s`, `1h14m`. It is too short to be a commit.
fn is_duration(word: &str) -> bool {
    let is_part = |character: char| character.is_ascii_digit() || "dhms".contains(character);
    let has_ends =
        word.starts_with(|character: char| character.is_ascii_digit()) && word.ends_with(['d', 'h', 'm', 's']);
    has_ends && word.len() < 7 && word.chars().all(is_part)
}

/// More backticks than the text has in a row.
fn ticks(text: &str, at_least: usize) -> String {
    "`".repeat(text.split(|it| it != '`').map(str::len).max().unwrap_or(0).max(at_least - 1) + 1)
}

pub fn code(text: &str) -> String {
    let text = inert(text);
    let (ticks, space) = (ticks(&text, 1), if text.contains('`') { " " } else { "" });
    if text.trim().is_empty() { String::new() } else { format!("{ticks}{space}{text}{space}{ticks}") }
}

pub fn fenced(language: &str, text: &str) -> String {
    let text = text.lines().map(inert).collect::<Vec<_>>().join("\n");
    let fence = ticks(&text, 3);
    format!("{fence}{language}\n{text}\n{fence}")
}

/// A bullet for each item that has a value. The values must be Markdown already.
pub fn list<'l>(items: impl IntoIterator<Item = (&'l str, Option<String>)>) -> String {
    let items = items.into_iter().filter_map(|(label, text)| Some((label, text.filter(|text| !text.is_empty())?)));
    items.map(|(label, text)| format!("- **{label}:** {text}")).collect::<Vec<_>>().join("\n")
}

/// Each cell is written as `prose`. A column that is empty in every row is left out.
pub fn table<const N: usize>(header: [&str; N], rows: &[[String; N]]) -> String {
    let shown = &rows[..rows.len().min(MOST_ROWS)];
    let columns: Vec<_> = (0..N).filter(|column| shown.iter().any(|row| !row[*column].is_empty())).collect();
    if columns.is_empty() {
        return String::new();
    }
    let line = |cell: &dyn Fn(usize) -> String| {
        format!("| {} |", columns.iter().map(|column| cell(*column)).collect::<Vec<_>>().join(" | "))
    };
    let mut lines = vec![line(&|column| header[column].into()), line(&|_| "---".into())];
    // A bar ends a cell even inside code.
    let cell = |text: &str| prose(&cut::characters(text, LONGEST_CELL)).replace('|', "\\|");
    lines.extend(shown.iter().map(|row| line(&|column| cell(&row[column]))));
    format!("{}\n\n{}", lines.join("\n"), more(rows.len() - shown.len(), "row")).trim_end().to_owned()
}

pub fn more(count: usize, noun: &str) -> String {
    if count > 0 { format!("`-o yaml` has {}.", counted(count, &format!("more {noun}"))) } else { String::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_words_are_left_outside_code() {
        assert_eq!(
            prose("Pod/a needs 2 keys (now): ask @ops, see #12 www.x.io or deadbeef."),
            "`Pod/a` needs 2 keys (now): ask `@ops`, see `#12 www.x.io` or `deadbeef`."
        );
        assert_eq!(prose("for 1h14m (BackOff), not 1234567d"), "for 1h14m (`BackOff`), not `1234567d`");
        assert_eq!(prose("1. *a* :smile: <b>"), "`1`. `*a* :smile`: `<b>`");
    }
}
