//! Tells from a field's name what it holds.

use crate::snapshot::credentials::names::ends_with_any;

/// What a hidden value starts with. The rest is a hash, which is equal for equal values within one run.
pub const HIDDEN: &str = "redacted:";

pub fn is_message(key: &str) -> bool {
    key == "message" || key == "note"
}

/// Whether the field is a map of labels, or one that selects them. Rules compare the two, so both stay as they are.
pub fn holds_labels(key: &str) -> bool {
    ends_with_any(key, &["labels", "selector"])
}
