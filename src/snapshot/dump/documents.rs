//! Cuts a text into its JSON and YAML documents, also where outputs were appended with no `---` between them.

use std::collections::BTreeSet;

use serde::de::{DeserializeSeed, IgnoredAny};
use serde_json::Value;
use serde_json::error::Category;

use super::noise::{Separated, quote};
use super::objects::Collector;
use crate::snapshot::yaml::{self, TOO_DEEP};

/// An object has fewer top-level keys than this.
const MOST_KEYS: usize = 32;

/// Hands `keep` each item of a list, and each document that is no list.
pub fn read(file: &Separated<'_>, keep: &mut dyn FnMut(Value) -> Result<(), String>) -> Result<(), String> {
    if let Some(message) = file.first_error.or(file.last_message).filter(|_| file.documents.trim().is_empty()) {
        return Err(format!("it holds no objects, only the message of a command: {}", quote(message)));
    }
    let (collector, mut rest, mut lines_before) = (&mut Collector::new(keep), &*file.documents, 0);
    while let Some(line) = rest.split_inclusive('\n').next() {
        let length = match line.trim_start().chars().next() {
            None | Some('#') => line.len(),
            _ if is_separator(line) => "---".len(),
            _ if line.starts_with("%YAML") => line.len(),
            Some('{' | '[') => read_json(rest, lines_before, collector)?,
            _ if is_table_header(line) => {
                return Err("it is a table or a description; get the objects again with -o json or -o yaml".into());
            }
            _ => read_yaml(rest, lines_before, collector)?,
        };
        lines_before += rest[..length].matches('\n').count();
        rest = &rest[length..];
    }
    Ok(())
}

/// Reads the JSON values that `text` starts with, and returns their length.
fn read_json(text: &str, lines_before: usize, collector: &mut Collector<'_>) -> Result<usize, String> {
    let describe = |error: &serde_json::Error| {
        let message = error.to_string();
        let fault = message.split(" at line ").next().unwrap_or_default();
        let fault = format!("{fault} at line {} column {}", error.line() + lines_before, error.column());
        match error.classify() {
            Category::Eof => format!("it is cut short: {fault}"),
            _ if fault.starts_with("recursion limit") => TOO_DEEP.into(),
            _ => format!("it is not valid JSON: {fault}"),
        }
    };
    let (mut values, mut start) = (serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>(), 0);
    while text[start..].trim_start().starts_with(['{', '[']) {
        match values.next() {
            Some(Ok(_)) => {}
            Some(Err(error))
                if error.is_eof() && text[start..].bytes().take(129).filter(|byte| *byte == b'[').count() > 128 =>
            {
                return Err(TOO_DEEP.into());
            }
            // YAML's flow style also starts with a brace.
            Some(Err(error)) if start == 0 && !error.is_eof() => {
                return read_yaml(text, lines_before, collector).map_err(|_| describe(&error));
            }
            Some(Err(error)) => return Err(describe(&error)),
            None => break,
        }
        let mut parser = serde_json::Deserializer::from_str(&text[start..values.byte_offset()]);
        let rest = collector.seed().deserialize(&mut parser).map_err(|error| describe(&error));
        collector.end_document(rest)?;
        start = values.byte_offset();
    }
    Ok(if start == 0 { text.len() } else { start })
}

/// Reads the YAML document that `text` starts with, and returns its length. A top-level key that comes a second time may
/// start the next document, where a parser would let the second output overwrite the first.
fn read_yaml(text: &str, lines_before: usize, collector: &mut Collector<'_>) -> Result<usize, String> {
    let (mut keys, mut length) = (BTreeSet::new(), 0);
    for line in text.split_inclusive('\n') {
        let is_repeated = top_level_key(line).is_some_and(|key| !keys.insert(key));
        let has_object = || keys.contains("metadata") || keys.contains("items");
        if length > 0 && (ends_yaml(line) || is_repeated && has_object() && starts_output(&text[length..])) {
            break;
        }
        length += line.len();
    }
    let rest = yaml::document(&text[..length], lines_before, collector.seed());
    collector.end_document(rest).map(|()| length)
}

/// Whether the keys that `text` starts with are those of a list, of an object, or of an Application as argocd prints it.
/// Otherwise a manifest has a key twice, and the last one counts, as it does for kubectl.
fn starts_output(text: &str) -> bool {
    let mut keys = BTreeSet::new();
    for key in text.lines().take_while(|line| !ends_yaml(line)).filter_map(top_level_key).take(MOST_KEYS) {
        if !keys.insert(key) {
            break;
        }
    }
    [&["items"][..], &["apiVersion", "kind", "metadata"], &["metadata", "spec", "status"]]
        .iter()
        .any(|needed| needed.iter().all(|key| keys.contains(key)))
}

fn top_level_key(line: &str) -> Option<&str> {
    line.starts_with(char::is_alphabetic).then(|| line.split_once(':'))?.map(|(key, _)| key)
}

fn ends_yaml(line: &str) -> bool {
    is_separator(line) || line.starts_with('{')
}

fn is_separator(line: &str) -> bool {
    let rest = line.strip_prefix("---").or(line.strip_prefix("..."));
    rest.is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace))
}

fn is_table_header(line: &str) -> bool {
    line.split_whitespace().take(3).any(|word| ["NAME", "SEEN", "Name:"].contains(&word))
}
