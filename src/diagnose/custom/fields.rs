//! Reads what a status says outside its conditions: phases, states, flags, errors and counts.

use serde_json::{Value, json};

use super::reading::Sign;
use super::vocabulary::{
    Sense, is_off, is_opposite, mentions, names_activity, sense, tells_of_failure, without_names, words,
};
use crate::diagnose::finding::from_fields;
use crate::model::json::{items, plain};
use crate::model::{Kind, Object, Stamp};

const STATES: [&str; 5] = ["phase", "state", "status", "health", "compliant"];
const ERRORS: [&str; 5] = ["err", "error", "errors", "failure", "problems"];
const DETAILS: [&str; 7] =
    ["message", "reason", "phaseReason", "errorMessage", "errorDescription", "description", "statusMessage"];

/// Words that can come before `phase` or `state` in the name of a field that describes the whole resource.
const WHOLE: [&str; 7] = ["cluster", "current", "lifecycle", "overall", "printable", "provisioning", "resource"];

/// Phases that say that a resource is well. In a condition's type or reason, these words say nothing.
const AT_REST: [&str; 6] = ["active", "enabled", "online", "operational", "serving", "stable"];

/// Words that are a failure as a resource's phase, and that can be harmless elsewhere.
const ILL: [&str; 7] = ["blocked", "canceled", "cancelled", "duplicate", "inconsistent", "orphaned", "warning"];

/// Phases that say that a resource is not as it should be, and not whether that will pass.
const UNWELL: [&str; 6] = ["disrupted", "inoperable", "outdated", "retrying", "stale", "unusable"];

pub fn signs(object: &Object) -> Vec<Sign> {
    let status = object.at("/status");
    let mut signs = match status {
        Value::String(_) => of_holder(&json!({"status": status}), ""),
        _ => of_holder(status, ""),
    };
    for (key, part) in parts(status).filter(|(key, _)| *key != "conditions") {
        // `applicationState.state` and `ceph.health` describe the whole resource, and `members[0].state` one part.
        let is_whole = |sign: &Sign| {
            status[key].is_object()
                && !key.starts_with("last")
                && (is_state(key) || sign.evidence.text.starts_with(&format!("{key}.health:")))
        };
        for mut sign in of_holder(part, &format!("{key}.")) {
            let is_of_part = !is_whole(&sign);
            sign.is_partial |= is_of_part;
            signs.extend((!is_of_part || [Sense::Bad, Sense::Unready].contains(&sign.sense)).then_some(sign));
        }
    }
    // Some operators keep a map with the state of each component, or of each namespace.
    for (key, map) in parts(status).filter(|(key, _)| mentions(key, &["components", "statuses"])) {
        let of_entries = parts(map).flat_map(|(name, entry)| of_holder(entry, &format!("{key}.{name}.")));
        signs.extend(of_entries.filter(|sign| sign.sense == Sense::Bad).map(|sign| Sign { is_partial: true, ..sign }));
    }
    // A PodDisruptionBudget may ask for more pods than there will ever be, and that holds up no rollout.
    signs.extend(shortfall(object).filter(|_| object.kind != Kind::DISRUPTION_BUDGET));
    signs
}

/// The objects one level down in a status, each with the name of its field. Those that describe the past or a goal,
/// such as `history` and `desiredState`, are left out.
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

/// Whether a field is the resource's own state, such as `phase`, and not that of a feature, such as `backupStatus`.
fn is_main_state(key: &str) -> bool {
    is_state(key) && words(key).iter().rev().skip(1).all(|word| WHOLE.contains(&word.as_str()))
}

/// Whether the resource's own phase names an activity.
pub fn suggest_work(object: &Object) -> bool {
    let fields = object.at("/status").as_object().into_iter().flatten();
    fields.filter(|(key, _)| is_main_state(key)).filter_map(|(_, value)| value.as_str()).any(names_activity)
}

/// The sense of a state field, and whether it counts only if nothing says that the resource is well.
fn of_state(key: &str, text: &str) -> (Sense, bool) {
    let words = words(&without_names(text));
    let is_one_of = |choice: &[&str]| matches!(&words[..], [word] if choice.contains(&word.as_str()));
    let is_rolled_back =
        words.ends_with(&["rolled".into(), "back".into()]) || words.ends_with(&["rollback".into(), "complete".into()]);
    let is_denial = words.iter().any(|word| word == "not") && (words.len() > 2 || !is_off(text))
        || matches!(&words[..], [word] if is_opposite(word, &AT_REST) || UNWELL.contains(&word.as_str()));
    match sense(text) {
        Sense::Neutral if is_main_state(key) && is_one_of(&["new", "rollout", "unknown", "upgrade"]) => {
            (Sense::Busy, true)
        }
        Sense::Neutral | Sense::Good if is_main_state(key) && (is_one_of(&ILL) || is_rolled_back) => (Sense::Bad, true),
        // `Inactive`, `NotServing`, or a sentence such as `Credentials are not set`.
        Sense::Neutral if is_main_state(key) && is_denial => (Sense::Unready, true),
        // A feature can be off or stopped, and the last backup can have failed, in a resource that is well.
        Sense::Unready if !is_main_state(key) && is_off(text) => (Sense::Neutral, true),
        Sense::Neutral if is_main_state(key) && is_one_of(&AT_REST) => (Sense::Good, false),
        sense @ (Sense::Held | Sense::Unready) => (sense, !is_main_state(key)),
        sense => (sense, key.starts_with("last") || key.starts_with("backup")),
    }
}

/// Whether a field holds an error, as `errors`, `syncError` and `failureMessage` do.
fn is_error(key: &str) -> bool {
    let mut words = words(key);
    words.pop_if(|last| ["description", "details", "message", "msg", "reason"].contains(&last.as_str()));
    // `onError` and `ignoreErrors` are settings.
    is_of_now(key)
        && !mentions(key, &["ignore", "on"])
        && words.last().is_some_and(|last| ERRORS.contains(&last.as_str()))
}

/// The text or first item of an error field, unless it says that there is no error.
fn error_in(value: &Value) -> Option<&Value> {
    match value {
        Value::String(text) => {
            let is_none = matches!(
                words(text).join(" ").as_str(),
                "" | "0" | "false" | "nil" | "none" | "null" | "ok" | "no error" | "no errors"
            );
            (!is_none).then_some(value)
        }
        Value::Array(errors) => errors.first(),
        Value::Object(error) => error_in(error.get("message")?),
        _ => None,
    }
}

/// The sense of a flag such as `ready: false`, and whether it counts only if nothing says that the resource is well.
fn of_flag(key: &str, value: &Value) -> Option<(Sense, bool)> {
    if let Some((ready, wanted)) = value.as_str().filter(|_| key == "ready").and_then(|text| text.split_once('/')) {
        return (ready.parse::<u32>().ok()? < wanted.parse().ok()?).then_some((Sense::Busy, true));
    }
    let is_set = value.as_bool().or_else(|| value.as_str()?.to_lowercase().parse().ok())?;
    Some(match (key, is_set) {
        ("healthy" | "ready" | "isReady" | "readyToUse", true) => (Sense::Good, false),
        ("healthy" | "valid", false) => (Sense::Bad, false),
        ("ready" | "isReady" | "readyToUse", false) => (Sense::Busy, false),
        ("available" | "provisioned" | "reconciled" | "synced", false) => (Sense::Busy, true),
        ("degraded" | "error" | "failed", true) | ("success", false) => (Sense::Bad, true),
        _ => return None,
    })
}

fn of_holder(holder: &Value, prefix: &str) -> Vec<Sign> {
    let of_field = |(key, value): (&String, &Value)| {
        let ((sense, is_partial), value) = match value.as_str() {
            _ if let Some(flag) = of_flag(key, value) => (flag, value),
            Some(text) if is_state(key) => (of_state(key, text), value),
            Some(text) if ["condition", "result", "stage"].contains(&key.as_str()) && sense(text) == Sense::Bad => {
                ((Sense::Bad, true), value)
            }
            // A field such as `lastError` may be kept after a later success.
            _ if is_error(key) => ((Sense::Bad, key.starts_with("last")), error_in(value)?),
            Some(text) if ["message", "reason"].contains(&key.as_str()) && tells_of_failure(text) => {
                ((Sense::Bad, true), value)
            }
            _ => return None,
        };
        let field = format!("{prefix}{key}");
        let details = DETAILS.into_iter().filter(|detail| detail != key).map(|detail| (detail, holder[detail].clone()));
        let evidence = from_fields("status", [(field.as_str(), value.clone())].into_iter().chain(details));
        let is_true_at_start = field == "health" && plain(value).eq_ignore_ascii_case("red");
        Some(Sign { sense, evidence, since: Stamp(None), is_partial, is_true_at_start })
    };
    holder.as_object().into_iter().flatten().filter_map(of_field).collect()
}

/// A count in the status, such as `readyReplicas`, that is below the number wanted.
fn shortfall(object: &Object) -> Option<Sign> {
    let count = |marks: &[&str]| {
        let fields = object.at("/status").as_object()?.iter();
        let mut marked = fields.filter(|(key, _)| mentions(key, marks) && !mentions(key, &["max", "min", "not"]));
        marked.find_map(|(key, value)| Some((key, value.as_i64()?)))
    };
    let (field, ready) = count(&["ready"]).or_else(|| count(&["available", "healthy"]))?;
    let replicas = |pointer| object.at(pointer).as_i64().filter(|_| field.ends_with("Replicas"));
    let of_spec = replicas("/spec/replicas");
    let wanted = of_spec.or_else(|| Some(count(&["desired", "expected"])?.1)).or(replicas("/status/replicas"))?;
    let short = |field: &str, count: i64, is_partial| {
        let evidence = from_fields("status", [(field, format!("{count}, of {wanted}").into())]);
        (count < wanted).then_some(Sign {
            sense: Sense::Busy,
            evidence,
            since: Stamp(None),
            is_partial,
            is_true_at_start: false,
        })
    };
    // An update that is held at a partition leaves old pods for good, so this counts only if nothing says otherwise.
    short(field, ready, of_spec.is_none())
        .or_else(|| short("updatedReplicas", replicas("/status/updatedReplicas")?, true))
}
