//! Reads YAML with serde-saphyr, within limits, and writes it with serde_yaml.

use std::borrow::Cow;

use serde::Serialize;
use serde::de::DeserializeSeed;
use serde_json::Value;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{DuplicateKeyPolicy, Error, NonFiniteFloatPolicy, Options};

/// The same as serde_json's limit, which cannot be changed.
const DEEPEST: usize = 128;
pub const TOO_DEEP: &str = "it is nested deeper than the limit of 128 levels";
/// Aliases may expand a text to this many values for each of its bytes. Without aliases it has about a tenth of one.
const VALUES_PER_BYTE: usize = 4;
/// Aliases may expand the strings of a text to this many times its size.
const GROWTH: usize = 50;

/// Every document in the text, less the empty ones.
pub fn documents(text: &str) -> Result<Vec<Value>, String> {
    serde_saphyr::from_multiple_with_options(text, options(text)).map_err(|error| describe(&error, 0))
}

/// Hands one document to `seed`. `lines_before` is how many lines of the file precede `text`, for error messages.
pub fn document<T>(
    text: &str,
    lines_before: usize,
    seed: impl for<'de> DeserializeSeed<'de, Value = T>,
) -> Result<T, String> {
    let text = &*quote_commits(text);
    serde_saphyr::with_deserializer_from_str_with_options(text, options(text), |parser| seed.deserialize(parser))
        .map_err(|error| describe(&error, lines_before))
}

pub fn to_string(value: &impl Serialize) -> Result<String, String> {
    serde_yaml::to_string(value).map_err(|error| error.to_string())
}

/// The same document as YAML, with its keys in the same order.
pub fn of_json(json: &str) -> Result<String, String> {
    to_string(&serde_json::from_str::<serde_yaml::Value>(json).map_err(|error| error.to_string())?)
}

/// kubectl writes a shortened commit such as `12e4567` without quotes, since it is too large to be a number. The parser
/// would read it as infinity.
fn quote_commits(text: &str) -> Cow<'_, str> {
    fn split(line: &str) -> Option<(&str, &str)> {
        let (start, word) = line.trim_end().rsplit_once(' ').filter(|(start, _)| start.ends_with([':', '-']))?;
        (word.starts_with(char::is_numeric) && word.parse().is_ok_and(f64::is_infinite)).then_some((start, word))
    }
    if text.lines().all(|line| split(line).is_none()) {
        return text.into();
    }
    let quote = |line: &str| split(line).map_or(line.to_owned(), |(start, word)| format!("{start} '{word}'\n"));
    text.split_inclusive('\n').map(quote).collect::<String>().into()
}

/// The limits grow with the text, so a large file passes and a small one cannot expand into a large one.
fn options(text: &str) -> Options {
    serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: DEEPEST,
            max_nodes: text.len().saturating_mul(VALUES_PER_BYTE),
            max_total_scalar_bytes: text.len().saturating_mul(GROWTH),
            max_events: usize::MAX,
            max_documents: usize::MAX,
            enforce_alias_anchor_ratio: false,
        },
        // Charts often write a label twice. kubectl takes the last one, and so does a map that is handed both.
        duplicate_keys: DuplicateKeyPolicy::PassThrough,
        // A name such as `no` or `0123` stays a string.
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        underscored_numbers_as_strings: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        null_as_string: true,
        ignore_binary_tag_for_string: true,
        with_snippet: false,
    }
}

/// Names the fault and its place, and never quotes a value, which may be a Secret's or a token.
fn describe(error: &Error, lines_before: usize) -> String {
    let fault = match error {
        Error::AliasError { error, .. } => return describe(error, lines_before),
        Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => return TOO_DEEP.into(),
        Error::ExternalMessage { msg, .. } if msg.contains("recursion limit") => return TOO_DEEP.into(),
        Error::Budget { .. }
        | Error::AliasReplayLimitExceeded { .. }
        | Error::AliasReplayStackDepthExceeded { .. }
        | Error::RecursiveReferencesRequireWeakTypes { .. } => {
            return "its YAML aliases expand to far more than the file holds".into();
        }
        Error::ExternalMessage { msg, .. } => msg,
        Error::UnknownAnchor { .. } => "an alias has no anchor",
        Error::Unexpected { expected, .. } => &format!("expected {expected}"),
        _ => "a value cannot be read",
    };
    let place =
        error.location().map(|at| format!(" at line {} column {}", at.line() + lines_before as u64, at.column()));
    format!("it is not valid YAML: {fault}{}", place.unwrap_or_default())
}
