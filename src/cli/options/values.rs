//! Checks the value of each flag that has a syntax of its own.

use crate::model::ImageName;
use crate::model::application::is_commit;
use crate::model::selector::Selector;
use crate::report::Code;
use crate::snapshot::Target;

pub fn code(text: &str) -> Result<Code, String> {
    let distance = |code: &&Code| strsim::damerau_levenshtein(code.name(), &text.to_lowercase());
    match Code::ALL.iter().min_by_key(distance) {
        Some(code) if distance(&code) == 0 => Ok(*code),
        nearest => {
            Err(format!("no such code; the nearest is {}, and --explain lists all", nearest.map_or("", |it| it.name())))
        }
    }
}

pub fn name(text: &str) -> Result<String, &'static str> {
    let is_plain = text.chars().all(|character| character.is_ascii_alphanumeric() || "-._:@".contains(character));
    if is_plain && text.contains(char::is_alphanumeric) {
        Ok(text.to_owned())
    } else {
        Err("this is not a Kubernetes name")
    }
}

pub fn target(text: &str) -> Result<Target, &'static str> {
    let (prefix, last) = text.split_once('/').map_or((None, text), |(prefix, last)| (Some(prefix), last));
    let named = || Ok(Target::Named { prefix: prefix.map(name).transpose()?, name: name(last)? });
    named().map_err(|_: &str| "expected NAME, NAMESPACE/NAME or KIND/NAME")
}

pub fn selector(text: &str) -> Result<String, &'static str> {
    Selector::parse(text).map(|_| text.to_owned()).ok_or("expected a label selector such as env=prod")
}

/// A branch or a range of versions is refused: it would hold for whatever Argo CD last saw of it.
pub fn revision(text: &str) -> Result<String, &'static str> {
    let is_range = text.contains(['*', ' ', '^', '~', '<', '>', '=']) || text.to_lowercase().ends_with(".x");
    let is_version = text.contains('.') && text.contains(|character: char| character.is_ascii_digit()) && !is_range;
    if is_commit(text.strip_prefix("sha256:").unwrap_or(text)) || is_version || text.parse::<u32>().is_ok() {
        Ok(text.to_owned())
    } else {
        Err("expected a commit of seven digits or more, a version, a digest, or a workload's revision number")
    }
}

/// An empty value, as an unset variable gives, means that no namespace is given.
pub fn namespace(text: &str) -> Result<String, &'static str> {
    if text.is_empty() { Ok(String::new()) } else { name(text) }
}

/// A repository alone is refused: an unset variable would leave just that, and it would hold for the image before.
pub fn image(text: &str) -> Result<String, &'static str> {
    let image = ImageName::parse(text).filter(|image| image.tag.is_some() || image.digest.is_some());
    image.map(|_| text.to_owned()).ok_or("expected REPOSITORY:TAG or REPOSITORY@sha256:DIGEST")
}
