//! Cuts a text into its JSON and YAML documents, also where outputs were appended with no `---` between them.

use std::collections::BTreeSet;

use serde::de::{DeserializeSeed, IgnoredAny};
use serde_json::error::Category;

use super::objects::Collector;
use crate::snapshot::yaml::{self, TOO_DEEP};

/// Hands every document to `collector`.
pub fn read(text: &str, collector: &mut Collector<'_>) -> Result<(), String> {
    let (mut rest, mut lines_before) = (text, 0);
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

/// Reads the YAML document that `text` starts with, and returns its length. A top-level key that comes a second time
/// starts the next document, since a parser would let the second output overwrite the first.
fn read_yaml(text: &str, lines_before: usize, collector: &mut Collector<'_>) -> Result<usize, String> {
    let (mut keys, mut length) = (BTreeSet::new(), 0);
    for line in text.split_inclusive('\n') {
        let key = line.split_once(':').map(|(key, _)| key).filter(|key| key.starts_with(char::is_alphabetic));
        let starts_next = key.is_some_and(|key| !keys.insert(key)) || is_separator(line) || line.starts_with('{');
        if starts_next && length > 0 {
            break;
        }
        length += line.len();
    }
    let rest = yaml::document(&text[..length], lines_before, collector.seed());
    collector.end_document(rest).map(|()| length)
}

fn is_separator(line: &str) -> bool {
    let rest = line.strip_prefix("---").or(line.strip_prefix("..."));
    rest.is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace))
}

fn is_table_header(line: &str) -> bool {
    line.split_whitespace().take(3).any(|word| ["NAME", "SEEN", "Name:"].contains(&word))
}
