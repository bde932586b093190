//! Reads the status of a kind that we know nothing about, by the conventions that most operators follow.

use serde::Deserialize;
use serde_json::Value;

use super::Reading;
use super::vocabulary::{Sense, sense, words};
use crate::diagnose::symptom::{from_condition, from_fields, plain};
use crate::model::object::items;
use crate::model::{Condition, Object, Stamp};
use crate::report::Evidence;

/// Conditions that speak for the whole resource. Others, such as `BackupReady`, speak for a part.
const SUMMARIES: [&str; 14] = [
    "Ready",
    "Available",
    "Healthy",
    "Succeeded",
    "Synced",
    "Reconciled",
    "Accepted",
    "Admitted",
    "Programmed",
    "ResolvedRefs",
    "Established",
    "Installed",
    "Deployed",
    "Valid",
];

/// One thing that a status says.
struct Sign {
    sense: Sense,
    evidence: Evidence,
    since: Stamp,
}

pub fn read(object: &Object) -> Reading {
    if let Some(held) = suspension(object) {
        return Reading::Held(held);
    }
    let (status, generation) = (object.at("/status"), object.meta.generation);
    let is_behind = |observed: &Value| number(observed).is_some_and(|observed| observed < generation);
    let status_is_old = is_behind(&status["observedGeneration"]);
    let (mut fresh, mut old) = (Vec::new(), status_is_old.then_some(&status["observedGeneration"]));
    for value in conditions(status) {
        // A condition's own generation beats the status's, which some controllers move only on success.
        let observed = &value["observedGeneration"];
        match Condition::deserialize(value) {
            Ok(it) if is_behind(observed) => old = old.or(SUMMARIES.contains(&it.r#type.as_str()).then_some(observed)),
            Ok(it) if !status_is_old || !observed.is_null() => fresh.push(it),
            _ => {}
        }
    }
    let is_summary = |it: &&Condition| SUMMARIES.contains(&it.r#type.as_str());
    let is_ready = fresh.iter().any(|it| it.r#type == "Ready" && it.is_true());
    let is_busy =
        fresh.iter().any(|it| it.is_true() && sense(&it.r#type) == Sense::Busy && sense(&it.reason) != Sense::Good);
    let mut signs: Vec<_> = fresh.iter().map(|condition| of_condition(condition, is_ready, is_busy)).collect();
    if !status_is_old {
        // An operator that has a Ready condition keeps it truer than a phase, which may be of something else.
        signs.extend(of_fields(object).into_iter().filter(|sign| !is_ready || sign.sense != Sense::Busy));
    }
    if let Some(observed) = old.filter(|_| status_is_old || !fresh.iter().any(|it| is_summary(&it))) {
        let evidence = from_fields(
            "status",
            [("observedGeneration", format!("{}, of generation {generation}", plain(observed)).into())],
        );
        signs.push(Sign { sense: Sense::Busy, evidence, since: Stamp(None) });
    }
    let worst = signs.iter().map(|sign| sign.sense).max().unwrap_or(Sense::Neutral);
    let since = Stamp(signs.iter().filter(|sign| sign.sense == worst).filter_map(|sign| sign.since.0).min());
    let mut said = signs.into_iter().filter(|sign| sign.sense == worst).map(|sign| sign.evidence);
    match (worst, said.next()) {
        (Sense::Bad, Some(first)) => Reading::Failing([first].into_iter().chain(said).take(3).collect(), since),
        (Sense::Held, Some(evidence)) => Reading::Held(evidence),
        (Sense::Busy, Some(evidence)) => Reading::UnderWay(evidence),
        (Sense::Good, _) => Reading::Well,
        _ => Reading::Silent,
    }
}

fn suspension(object: &Object) -> Option<Evidence> {
    let field =
        ["suspend", "suspended", "paused", "pause"].into_iter().find(|field| object.at("/spec")[field] == true)?;
    Some(from_fields("spec", [(field, true.into())]))
}

/// Some controllers write it as a string, and a few as a hash.
pub fn number(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}

/// The resource's own, and those one level down: one list for each listener, parent or ingress.
fn conditions(status: &Value) -> Vec<&Value> {
    let fields = status.as_object().into_iter().flatten().filter(|(key, _)| !key.to_lowercase().contains("history"));
    let holders =
        fields.flat_map(|(_, value)| if value.is_array() { items(value) } else { std::slice::from_ref(value) });
    let lists = [status].into_iter().chain(holders).map(|holder| items(&holder["conditions"]));
    // Where conditions are appended and never removed, a Ready at the end outdates all before it.
    lists
        .flat_map(|list| match list {
            [earlier @ .., last]
                if last["type"] == "Ready"
                    && last["status"] == "True"
                    && earlier.iter().all(|it| it["status"] == "True") =>
            {
                let is_log = |it: &Value| {
                    sense(it["type"].as_str().unwrap_or_default()) != Sense::Good
                        && !Stamp::of(&last["lastTransitionTime"]).is_before(Stamp::of(&it["lastTransitionTime"]))
                };
                if earlier.iter().all(is_log) { std::slice::from_ref(last) } else { list }
            }
            _ => list,
        })
        .collect()
}

fn of_condition(condition: &Condition, is_ready: bool, is_busy: bool) -> Sign {
    let (kind, reason) = (sense(&condition.r#type), sense(&condition.reason));
    let is_summary = SUMMARIES.contains(&condition.r#type.as_str());
    let sense = match (condition.status.as_str(), kind) {
        ("True", Sense::Bad) => Sense::Bad,
        ("True", Sense::Held) if words(&condition.r#type).len() == 1 => Sense::Held,
        // As in a Deployment, Progressing stays true after success.
        ("True", Sense::Busy) if !is_ready && reason != Sense::Good => Sense::Busy,
        ("True", Sense::Good) if reason == Sense::Bad && condition.r#type.starts_with("Complete") => Sense::Bad,
        ("True", _) if condition.r#type.starts_with("Partially") || condition.r#type == "Fallback" => Sense::Bad,
        ("True", Sense::Good) if is_summary || condition.r#type.starts_with("Complete") => Sense::Good,
        ("True", _) | (_, Sense::Bad | Sense::Held) => Sense::Neutral,
        // A part that is off, or not wanted, does not count against a resource that is Ready.
        _ if is_ready && !is_summary => Sense::Neutral,
        _ if reason == Sense::Bad
            && (kind != Sense::Neutral
                || words(&condition.reason).iter().any(|it| ["failed", "error"].contains(&it.as_str()))) =>
        {
            Sense::Bad
        }
        (_, Sense::Good) if reason == Sense::Held => Sense::Held,
        ("False", Sense::Good) if is_summary && reason != Sense::Busy && !is_busy => Sense::Bad,
        (_, Sense::Good) if is_summary || reason == Sense::Busy || condition.r#type.starts_with("Complete") => {
            Sense::Busy
        }
        _ => Sense::Neutral,
    };
    Sign { sense, evidence: from_condition(condition), since: condition.last_transition_time }
}

/// Phases, states, flags, errors and counts.
fn of_fields(object: &Object) -> Vec<Sign> {
    let status = object.at("/status");
    let details = ["message", "reason", "errorMessage", "errorDescription", "description", "statusMessage"];
    let sign = |sense, holder: &Value, field: &str, value: &Value| {
        let details = details.iter().filter(|detail| **detail != field).map(|detail| (*detail, holder[detail].clone()));
        Sign {
            sense,
            evidence: from_fields("status", [(field, value.clone())].into_iter().chain(details)),
            since: Stamp(None),
        }
    };
    let mut signs = Vec::new();
    for (key, value) in status.as_object().into_iter().flatten() {
        let name = words(key);
        let is_state = name.last().is_some_and(|last| ["phase", "state", "status", "health"].contains(&last.as_str()));
        // These tell of what is wanted, or of what is over.
        let is_of_now = !name.iter().any(|word| ["desired", "previous", "target"].contains(&word.as_str()));
        match value {
            Value::String(text) if is_state && is_of_now => signs.push(sign(sense(text), status, key, value)),
            Value::String(text)
                if ["error", "errorMessage", "errorDescription", "failureMessage", "failureReason"]
                    .contains(&key.as_str())
                    && !text.is_empty() =>
            {
                signs.push(sign(Sense::Bad, status, key, value));
            }
            Value::Bool(flag) if ["healthy", "ready", "readyToUse"].contains(&key.as_str()) => {
                let otherwise = if key == "healthy" { Sense::Bad } else { Sense::Busy };
                signs.push(sign(if *flag { Sense::Good } else { otherwise }, status, key, value));
            }
            Value::Object(_) if key == "error" && value["message"].is_string() => {
                signs.push(sign(Sense::Bad, status, "error.message", &value["message"]))
            }
            Value::Object(_) if is_of_now => {
                let inner = if is_state { &["health", "state", "status", "phase"][..] } else { &["health"] };
                let texts = inner.iter().filter_map(|field| Some((field, value[field].as_str()?)));
                signs.extend(
                    texts.map(|(field, text)| sign(sense(text), value, &format!("{key}.{field}"), &value[field])),
                );
            }
            _ => {}
        }
    }
    let ready = ["readyReplicas", "availableReplicas"].iter().find_map(|field| status[field].as_i64());
    if let Some((ready, wanted)) =
        ready.zip(object.at("/spec/replicas").as_i64()).filter(|(ready, wanted)| ready < wanted)
    {
        signs.push(sign(Sense::Busy, &Value::Null, "ready replicas", &format!("{ready} of {wanted}").into()));
    }
    signs
}
