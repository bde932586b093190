//! What a status says outside its conditions: phases, states, flags, errors and counts.

use serde_json::Value;

use super::convention::Sign;
use super::vocabulary::{Sense, sense, words};
use crate::diagnose::finding::from_fields;
use crate::model::object::items;
use crate::model::{Kind, Object, Stamp};

const STATES: [&str; 5] = ["phase", "state", "status", "health", "compliant"];
const ERRORS: [&str; 6] = ["error", "errors", "errorMessage", "errorDescription", "failureMessage", "failureReason"];
const DETAILS: [&str; 6] = ["message", "reason", "errorMessage", "errorDescription", "description", "statusMessage"];

pub fn signs(object: &Object) -> Vec<Sign> {
    let status = object.at("/status");
    let mut signs = of_holder(status, "");
    for (key, part) in parts(status).filter(|(key, _)| *key != "conditions") {
        // `applicationState.state` and `ceph.health` speak for the whole; `members[0].state` does not.
        let is_whole = |sign: &Sign| {
            status[key].is_object() && (is_state(key) || sign.evidence.text.starts_with(&format!("{key}.health:")))
        };
        for mut sign in of_holder(part, &format!("{key}.")) {
            sign.is_partial = !is_whole(&sign);
            signs.extend((!sign.is_partial || sign.sense == Sense::Bad).then_some(sign));
        }
    }
    // A budget may ask for more pods than there will ever be, and that holds up no rollout.
    signs.extend(shortfall(object).filter(|_| object.kind != Kind::DISRUPTION_BUDGET));
    signs
}

/// The objects one level down in a status, each with its field, less those that tell of the past.
pub fn parts(status: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let fields = status.as_object().into_iter().flatten().filter(|(key, _)| is_of_now(key));
    let parts = fields.flat_map(|(key, value)| {
        let values = if value.is_array() { items(value) } else { std::slice::from_ref(value) };
        values.iter().map(|value| (key.as_str(), value))
    });
    parts.filter(|(_, part)| part.is_object())
}

fn is_of_now(key: &str) -> bool {
    !words(key)
        .iter()
        .any(|word| ["desired", "history", "previous", "recent", "spec", "target"].contains(&word.as_str()))
}

fn is_state(key: &str) -> bool {
    is_of_now(key) && words(key).last().is_some_and(|last| STATES.contains(&last.as_str()))
}

fn of_holder(holder: &Value, prefix: &str) -> Vec<Sign> {
    let of_field = |(key, value): (&String, &Value)| {
        let is_error = ERRORS.contains(&key.as_str());
        let (sense, value) = match (key.as_str(), value) {
            (_, Value::String(text)) if is_state(key) => (sense(text), value),
            (_, Value::String(text)) if is_error && !text.is_empty() => (Sense::Bad, value),
            (_, Value::Array(errors)) if is_error => (Sense::Bad, errors.first()?),
            (_, Value::Object(error)) if is_error => (Sense::Bad, error.get("message")?),
            ("healthy" | "ready" | "readyToUse", Value::Bool(true)) => (Sense::Good, value),
            ("healthy", Value::Bool(false)) => (Sense::Bad, value),
            ("ready" | "readyToUse", Value::Bool(false)) => (Sense::Busy, value),
            _ => return None,
        };
        let field = format!("{prefix}{key}");
        let details = DETAILS.into_iter().filter(|detail| detail != key).map(|detail| (detail, holder[detail].clone()));
        let evidence = from_fields("status", [(field.as_str(), value.clone())].into_iter().chain(details));
        Some(Sign { sense, evidence, since: Stamp(None), is_partial: false })
    };
    holder.as_object().into_iter().flatten().filter_map(of_field).collect()
}

/// Fewer of something are ready than are wanted.
fn shortfall(object: &Object) -> Option<Sign> {
    let count = |marks: &[&str]| {
        let fields = object.at("/status").as_object()?.iter();
        let mut marked = fields.filter(|(key, _)| words(key).iter().any(|word| marks.contains(&word.as_str())));
        marked.find_map(|(key, value)| Some((key, value.as_i64()?)))
    };
    let (field, ready) = count(&["ready"]).or_else(|| count(&["available", "healthy"]))?;
    let of_spec = object.at("/spec/replicas").as_i64().filter(|_| field.ends_with("Replicas"));
    let wanted = of_spec.or_else(|| Some(count(&["desired", "expected"])?.1)).filter(|wanted| ready < *wanted)?;
    let evidence = from_fields("status", [(field.as_str(), format!("{ready}, of {wanted}").into())]);
    Some(Sign { sense: Sense::Busy, evidence, since: Stamp(None), is_partial: of_spec.is_none() })
}
