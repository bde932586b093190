//! Finds markers in a message.

pub fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

/// The value of the first row that has a marker which is in the message.
pub fn first_match<T: Copy>(message: &str, rows: &[(&[&str], T)]) -> Option<T> {
    rows.iter().find(|(markers, _)| markers.iter().any(|marker| message.contains(marker))).map(|(_, value)| *value)
}

/// Whether the message, in lower case, holds one of the markers.
pub fn says(message: &str, markers: &[&str]) -> bool {
    let lower = message.to_lowercase();
    markers.iter().any(|marker| lower.contains(marker))
}

/// The patterns are constants of this crate.
pub fn any_of(patterns: &[&str]) -> regex_lite::Regex {
    regex_lite::Regex::new(&patterns.join("|")).expect("the patterns are valid")
}
