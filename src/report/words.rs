//! Small pieces of wording that rules and renderers share.

use chrono::SecondsFormat;

use crate::model::Time;

/// One line of text that cannot move the cursor, colour the screen or turn the reading direction.
pub fn printable(text: &str) -> String {
    let spaced = text.replace(['\n', '\t'], " ");
    let is_invisible = |character: char| matches!(character, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    anstream::adapter::strip_str(&spaced)
        .to_string()
        .replace(|character: char| character.is_control() || is_invisible(character), "")
}

/// Printable, and no command to a CI runner. GitHub obeys `::name::` at the start of a line and `##[name]` anywhere in
/// it; Azure and TeamCity have `##vso[` and `##teamcity[`.
pub fn inert(text: &str) -> String {
    let text = ["[", "vso[", "teamcity["].iter().fold(printable(text), |text, start| {
        if text.contains("##") { text.replace(&format!("##{start}"), &format!("## {start}")) } else { text }
    });
    if text.trim_start().starts_with("::") { text.replacen("::", ": :", 1) } else { text }
}

/// `1 pod`, `2 pods`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(0) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

/// `a`, `a and b`, `a, b, c and 4 more`.
pub fn listed(items: impl IntoIterator<Item = impl Into<String>>, most: usize) -> String {
    let mut items: Vec<String> = items.into_iter().map(Into::into).collect();
    if items.len() > most + 1 {
        let more = items.len() - most;
        items.truncate(most);
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// `45s`, `5m`, `23h55m`, `3d`.
pub fn span(seconds: i64) -> String {
    let (minutes, hours) = (seconds / 60, seconds / 3600);
    match seconds {
        ..120 => format!("{}s", seconds.max(0)),
        120..3600 => format!("{minutes}m"),
        3600..172_800 if minutes % 60 == 0 => format!("{hours}h"),
        3600..172_800 => format!("{hours}h{}m", minutes % 60),
        _ => format!("{}d", hours / 24),
    }
}

pub fn instant(time: Time) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// `14:02:11Z`.
pub fn clock(time: Time) -> String {
    instant(time).split_once('T').map(|(_, clock)| clock.to_owned()).unwrap_or_default()
}

/// Shortens a commit or a digest, also after a branch or a tag, as in Flux's `main@sha1:COMMIT`. Anything else stays whole.
pub fn short_revision(revision: &str) -> &str {
    let hash = revision.rsplit(':').next().unwrap_or(revision);
    let start = revision.len() - hash.len();
    let kept = if revision[..start].ends_with("sha256:") { 12 } else { 7 };
    let is_hash = hash.len() >= 40 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_hash { &revision[..start + kept] } else { revision }
}

pub fn short_revisions<'a>(revisions: impl IntoIterator<Item = &'a String>) -> String {
    revisions.into_iter().map(|revision| short_revision(revision)).collect::<Vec<_>>().join("+")
}

/// The name that JSON gives a variant.
pub fn name_of(variant: impl serde::Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_and_direction_marks_are_removed() {
        assert_eq!(printable("\x1b[31mred\x1b[0m\r\x1b]0;title\x07 \u{202e}caf\u{e9}\u{9b}"), "red caf\u{e9}");
    }
}
