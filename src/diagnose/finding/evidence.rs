//! Quotes events, conditions and fields as the evidence of a finding.

use serde_json::Value;

use crate::model::diff::Difference;
use crate::model::json::{plain, text};
use crate::model::{Condition, Event};
use crate::report::words::printable;
use crate::report::{Evidence, EvidenceSource};
use crate::snapshot::redact::HIDDEN;

pub fn from_event(event: &Event) -> Evidence {
    let evidence = Evidence::new(format!("event {}", event.reason), &event.message);
    Evidence { count: Some(event.count()).filter(|count| *count > 1), last: event.last().0, ..evidence }
}

pub fn from_condition(condition: &Condition) -> Evidence {
    let state = [&condition.r#type, &condition.status].map(String::as_str).join("=");
    let state = state.trim_end_matches('=');
    match (condition.reason.as_str(), condition.message.as_str()) {
        ("", "") => Evidence::new("status.conditions", state),
        (reason, "") => Evidence::new(format!("condition {state}"), reason),
        ("", message) => Evidence::new(format!("condition {state}"), message),
        (reason, message) => Evidence::new(format!("condition {state} ({reason})"), message),
    }
}

/// Names the object that the evidence is from, where that is not the finding's own.
pub fn about(title: &str, evidence: Evidence) -> Evidence {
    Evidence { from: format!("{}, {}", printable(title), evidence.from), ..evidence }
}

/// Fields of a spec or status, one on each line. Those that are not set are left out.
pub fn from_fields<'f>(from: &str, fields: impl IntoIterator<Item = (&'f str, Value)>) -> Evidence {
    let set = fields.into_iter().filter(|(_, value)| !value.is_null() && *value != "");
    let lines: Vec<_> = set.map(|(name, value)| format!("{name}: {}", plain(&value))).collect();
    Evidence::new(from, lines.join("\n")).of(EvidenceSource::Fields)
}

/// How a live object differs from a manifest. `verb` says what was done with the manifest's value, such as "applied".
pub fn from_differences(origin: &str, verb: &str, differences: &[Difference]) -> Evidence {
    const MOST_FIELDS: usize = 6;
    let describe = |Difference { field, from, to, writer }: &Difference| {
        let how = match (from, to) {
            (_, Value::Null) => format!("{verb}, but not in the live object"),
            (Value::Null, _) => format!("no longer {verb}, but still in the live object"),
            _ if text(from).starts_with(HIDDEN) => format!("the live value is not the {verb} one"),
            _ => format!("{verb} {}, live {}", plain(from), plain(to)),
        };
        let writer = writer.as_ref().map(|writer| format!(", set by {writer}")).unwrap_or_default();
        format!("{field}: {how}{writer}")
    };
    let lines: Vec<_> = differences.iter().take(MOST_FIELDS).map(describe).collect();
    Evidence::new(origin, lines.join("\n")).of(EvidenceSource::FieldAtFault)
}
