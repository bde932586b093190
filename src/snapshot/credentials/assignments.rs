//! Finds a credential's name followed by its value, as logfmt, JSON, YAML, a URL and most languages print the two.

use std::ops::Range;

use super::names::{ends_with_any, names_credential};

/// These stand for a value that is missing or already masked. They are often the only clue to a failure.
const PLACEHOLDERS: [&str; 16] = [
    "empty",
    "false",
    "invalid",
    "masked",
    "missing",
    "nil",
    "no",
    "no value",
    "none",
    "not set",
    "null",
    "redacted",
    "required",
    "true",
    "undefined",
    "unset",
];
/// In prose, a shorter word after a colon is no credential.
const SHORTEST_IN_PROSE: usize = 6;
/// A longer value is always masked. That also keeps the search from reading it again for each name inside it.
const LONGEST_HARMLESS: usize = 256;

struct Assignment<'t> {
    /// The text before the name.
    before: &'t str,
    name: &'t str,
    is_name_quoted: bool,
    has_colon: bool,
    /// Whether there is a space between the colon or the equals sign and the value.
    has_space: bool,
    value: &'t str,
    is_value_quoted: bool,
    /// The text after the value.
    after: &'t str,
}

/// Each credential's name, and the place of its value, in the order of the text.
pub fn assignments(text: &str) -> Vec<(&str, Range<usize>)> {
    let mut found: Vec<(&str, Range<usize>)> = Vec::new();
    for (at, _) in text.match_indices([':', '=']) {
        if found.last().is_none_or(|(_, last)| last.end <= at)
            && let Some(assignment) = Assignment::at(text, at).filter(Assignment::holds_credential)
        {
            let end = text.len() - assignment.after.len();
            found.push((assignment.name, end - assignment.value.len()..end));
        }
    }
    found
}

impl<'t> Assignment<'t> {
    /// `at` is the position of a colon or an equals sign.
    fn at(text: &'t str, at: usize) -> Option<Self> {
        let left = text[..at].trim_end_matches(' ');
        let unquoted = left.trim_end_matches(['"', '\'', '\\', ']']);
        let before = unquoted.trim_end_matches(is_of_name);
        let (name, has_colon) = (&unquoted[before.len()..], text[at..].starts_with(':'));
        if !(names_credential(name) || !has_colon && ["sig", "signature"].iter().any(|word| is_last_word(name, word))) {
            return None;
        }
        // Ruby and PHP write `=>`.
        let right = text[at + 1..].strip_prefix('>').unwrap_or(&text[at + 1..]);
        let start = right.trim_start_matches(' ');
        let (is_name_quoted, has_space) = (unquoted.len() < left.len(), start.len() < right.len());
        // In logfmt, what follows `token= ` is the next field.
        if has_space && !has_colon && !is_name_quoted && left.len() == at {
            return None;
        }
        let in_quotes = quoted(start);
        let (value, after) = in_quotes.unwrap_or_else(|| bare(start));
        Some(Self {
            before,
            name,
            is_name_quoted,
            has_colon,
            has_space,
            value,
            is_value_quoted: in_quotes.is_some(),
            after,
        })
    }

    fn holds_credential(&self) -> bool {
        let Self { name, value, .. } = *self;
        if value.len() > LONGEST_HARMLESS {
            return true;
        }
        let is_other_word = ends_with_any(name, &["bypass", "compass"]);
        if is_other_word
            || is_placeholder(value)
            || self.after.trim_start_matches(['\\', '"']).starts_with(" not found")
        {
            return false;
        }
        match (self.has_colon, self.is_value_quoted) {
            (false, _) => !value.starts_with('='),
            // Only a password has spaces in it. After `token:` they belong to an error that is quoted.
            (true, true) => self.is_name_quoted || self.is_password() || !value.contains(' '),
            // A path or a resource may end in such a name, as in `Deployment/auth-token: ...`. Go's tests print `PASS: NAME`.
            (true, false) if self.before.ends_with('/') || name == "PASS" => false,
            (true, false) if self.is_name_quoted && value.bytes().all(|byte| byte.is_ascii_digit()) => true,
            (true, false) if self.has_space => self.is_credential_in_prose(),
            // Go prints a struct as `{Token:VALUE}`. A host with its port and an image with its tag are in lower case.
            (true, false) => {
                name.contains(|character: char| character.is_uppercase() || character == '_')
                    || self.is_password() && !name.contains(['-', '.']) && !value.starts_with(char::is_numeric)
            }
        }
    }

    /// After a colon and a space, the next clause of an error is far more likely than a credential.
    fn is_credential_in_prose(&self) -> bool {
        let value = self.value;
        let is_clause = value.ends_with(':') || value.contains("://") || value.contains(":\\n");
        let is_of_object = |character: char| matches!(character, 'a'..='z' | '0'..='9' | '-' | '.' | '/');
        let names_secret =
            ends_with_any(self.name, &["secret"]) && value.contains(['-', '/']) && value.chars().all(is_of_object);
        if value.len() < SHORTEST_IN_PROSE || is_clause || names_secret {
            return false;
        }
        let is_whole_line = self.before.trim_end_matches(' ').chars().next_back().is_none_or(|last| last == '\n')
            && self.after.chars().next().is_none_or(|next| next == '\n');
        let is_word = value.chars().skip(1).all(char::is_lowercase);
        let is_mixed = value.contains(char::is_numeric) && value.contains(char::is_alphabetic);
        is_whole_line || is_mixed || self.is_password() && !is_word
    }

    fn is_password(&self) -> bool {
        ends_with_any(self.name, &["password", "passwd", "passphrase"])
    }
}

fn is_of_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_-.".contains(character)
}

fn is_last_word(name: &str, word: &str) -> bool {
    name.rsplit(['-', '_']).next().is_some_and(|last| last.eq_ignore_ascii_case(word))
}

fn is_placeholder(value: &str) -> bool {
    let word = value.trim_matches(['<', '>', '[', ']', '(', ')', '{', '}', '*', ' ']);
    let is_unexpanded = ["${", "$(", "{{", "%!"].iter().any(|start| value.starts_with(start));
    word.is_empty() || is_unexpanded || PLACEHOLDERS.iter().any(|known| word.eq_ignore_ascii_case(known))
}

/// The text inside the quotes that `text` starts with, and what follows it. In a string within a string, each level of
/// quoting doubles the backslashes and adds one before a quote.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let opening = text.trim_start_matches('\\');
    let (backslashes, quote) = (text.len() - opening.len(), opening.chars().next().filter(|it| "\"'".contains(*it))?);
    let inside = &opening[1..];
    let end = inside.match_indices([quote, '\n']).find_map(|(at, found)| {
        let escapes = at - inside[..at].trim_end_matches('\\').len();
        if found == "\n" {
            Some(at)
        } else {
            (escapes % (2 * backslashes + 2) == backslashes).then(|| at - backslashes)
        }
    });
    let (value, after) = inside.split_at(end.unwrap_or(inside.len()));
    // The quote closes a text that ends in the name, as in `"msg":"no password=","user":"jo"`.
    Some(if [",", ", "].contains(&value) || value.starts_with([' ', '}']) { ("", inside) } else { (value, after) })
}

/// The value without quotes that `text` starts with, and what follows it.
fn bare(text: &str) -> (&str, &str) {
    if let Some(placeholder) = ["<no value>", "<not set>"].into_iter().find(|it| text.starts_with(it)) {
        return text.split_at(placeholder.len());
    }
    let ends_at = |(at, character): &(usize, char)| match character {
        '&' | ',' => text[at + 1..].trim_start_matches(is_of_name).starts_with(['=', ':']),
        _ => character.is_whitespace() || "\"';".contains(*character),
    };
    let end = text.char_indices().find(ends_at).map_or(text.len(), |(at, _)| at);
    text.split_at(text[..end].trim_end_matches([',', '.', ')', ']', '}', '\\']).len())
}
