//! Compares an object with its last applied configuration, which holds a copy of the whole spec and is then dropped.

use serde_json::{Value, json};

use super::HIDDEN;
use super::writers::Writers;
use crate::model::diff::{Difference, lacking};

pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub fn take(object: &mut Value) -> Option<Value> {
    let annotation = object.pointer_mut("/metadata/annotations")?.as_object_mut()?.remove(LAST_APPLIED)?;
    serde_json::from_str(annotation.as_str()?).ok()
}

/// The applied fields that the live object lacks or has otherwise.
pub fn drift(applied: &Value, live: &Value) -> Vec<Difference> {
    if applied["apiVersion"] != live["apiVersion"] || live["kind"] == "Secret" {
        return Vec::new();
    }
    lacking(applied, live)
}

/// Differences as they are kept in an object: each with its writer, and with its values only if they are numbers, flags or images.
pub fn kept(differences: Vec<Difference>, writers: &Writers) -> Option<Value> {
    let shown = |field: &str, value: Value| match value {
        Value::Null | Value::Bool(_) | Value::Number(_) if !field.ends_with(".value") => value,
        Value::Null => value,
        Value::String(_) if field.ends_with(".image") => value,
        _ => HIDDEN.into(),
    };
    let keep = |Difference { field, from, to, .. }| Difference {
        from: shown(&field, from),
        to: shown(&field, to),
        writer: writers.of(&field).map(str::to_owned),
        field,
    };
    (!differences.is_empty()).then(|| json!(differences.into_iter().map(keep).collect::<Vec<_>>()))
}

/// Whether `whole` has every field of `part`, with the same value.
pub fn is_contained(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Object(fields), Value::Object(_)) => fields.iter().all(|(key, value)| is_contained(value, &whole[key])),
        (Value::Array(items), Value::Array(others)) => {
            items.len() == others.len() && items.iter().zip(others).all(|(item, other)| is_contained(item, other))
        }
        _ => part == whole,
    }
}
