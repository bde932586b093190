//! Compares an object with its last applied configuration, which holds a copy of the whole spec and is then dropped.

use serde_json::Value;

use super::HIDDEN;
use crate::model::diff::{Difference, differences};

pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub fn take(object: &mut Value) -> Option<Value> {
    let annotation = object.pointer_mut("/metadata/annotations")?.as_object_mut()?.remove(LAST_APPLIED)?;
    serde_json::from_str(annotation.as_str()?).ok()
}

/// Whether `whole` has every field of `part`, with the same value.
pub fn is_contained(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Object(fields), Value::Object(_)) => fields.iter().all(|(key, it)| is_contained(it, &whole[key])),
        (Value::Array(items), Value::Array(others)) => {
            items.len() == others.len() && items.iter().zip(others).all(|(item, other)| is_contained(item, other))
        }
        _ => part == whole,
    }
}

/// The applied fields that the live object lacks or has otherwise. Only numbers, flags and images keep their values.
pub fn drift(applied: &Value, live: &Value) -> Vec<Difference> {
    if applied["apiVersion"] != live["apiVersion"] || live["kind"] == "Secret" {
        return Vec::new();
    }
    let counts = |it: &Difference| {
        // The server drops zero values, writes quantities its own way, and owns the status.
        let is_dropped_default = it.to.is_null() && (it.from == false || it.from == 0);
        let is_quantity = it.field.contains(".resources.") && it.from.is_number() && it.to.is_string();
        let is_servers = it.field.starts_with("status") || it.field == "metadata.namespace";
        !(it.from.is_null() || is_dropped_default || is_quantity || is_servers)
    };
    let shown = |field: &str, value: Value| match value {
        Value::Null | Value::Bool(_) | Value::Number(_) => value,
        Value::String(_) if field.ends_with(".image") => value,
        _ => HIDDEN.into(),
    };
    let differences = differences(applied, live).into_iter().filter(counts);
    differences
        .map(|difference| Difference {
            from: shown(&difference.field, difference.from),
            to: shown(&difference.field, difference.to),
            field: difference.field,
        })
        .collect()
}
