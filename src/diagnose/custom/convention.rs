//! Reads the status of a kind that we know nothing about, by the conventions that most operators follow.

use serde::Deserialize;
use serde_json::Value;

use super::vocabulary::{Sense, sense, words};
use super::{Reading, fields};
use crate::diagnose::finding::{from_condition, from_fields, plain};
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
pub struct Sign {
    pub sense: Sense,
    pub evidence: Evidence,
    pub since: Stamp,
    /// Of a part only. It counts unless the resource as a whole says that it is well.
    pub is_partial: bool,
}

pub fn read(object: &Object) -> Reading {
    if let Some(held) = suspension(object) {
        return Reading::Held(held);
    }
    let mut signs = signs(object);
    if signs.iter().any(|sign| sign.sense == Sense::Good && !sign.is_partial) {
        signs.retain(|sign| !sign.is_partial);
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

/// What the status says about the present generation.
fn signs(object: &Object) -> Vec<Sign> {
    let (status, generation) = (object.at("/status"), object.meta.generation);
    let is_behind = |observed: &Value| number(observed).is_some_and(|observed| observed < generation);
    let status_is_old = is_behind(&status["observedGeneration"]);
    let (mut fresh, mut old) = (Vec::new(), status_is_old.then_some(&status["observedGeneration"]));
    for value in conditions(status) {
        // A condition's own generation beats the status's, which some controllers move only on success.
        let observed = &value["observedGeneration"];
        match Condition::deserialize(value) {
            Ok(it) if is_behind(observed) => old = old.or(is_summary(&it).then_some(observed)),
            Ok(it) if !status_is_old || !observed.is_null() => fresh.push(it),
            _ => {}
        }
    }
    // What is scaled to zero is not meant to be available.
    fresh.retain(|it| !(it.r#type == "Available" && object.at("/spec/replicas") == 0));
    let is_ready = fresh.iter().any(|it| it.r#type == "Ready" && it.is_true());
    let is_busy = fresh.iter().any(is_at_work);
    let mut signs: Vec<_> = fresh.iter().map(|condition| of_condition(condition, is_ready, is_busy)).collect();
    if !status_is_old {
        // An operator keeps a Ready condition truer than a phase, which may be that of something else.
        signs.extend(fields::signs(object).into_iter().filter(|sign| !is_ready || sign.sense != Sense::Busy));
    }
    if let Some(observed) = old.filter(|_| status_is_old || !fresh.iter().any(is_summary)) {
        let text = format!("{}, of generation {generation}", plain(observed));
        let evidence = from_fields("status", [("observedGeneration", text.into())]);
        signs.push(Sign { sense: Sense::Busy, evidence, since: Stamp(None), is_partial: false });
    }
    signs
}

fn suspension(object: &Object) -> Option<Evidence> {
    let fields = ["suspend", "suspended", "paused", "pause", "updateStrategy/paused"];
    let field = fields.into_iter().find(|field| object.at(&format!("/spec/{field}")) == true)?;
    Some(from_fields("spec", [(&*field.replace('/', "."), true.into())]))
}

/// Some controllers write it as a string, and a few as a hash.
pub fn number(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}

/// The resource's own, and those one level down: one list for each listener, parent or ingress.
fn conditions(status: &Value) -> impl Iterator<Item = &Value> {
    let holders = [status].into_iter().chain(fields::parts(status).map(|(_, part)| part));
    holders.flat_map(|holder| without_outdated(items(&holder["conditions"])))
}

/// Some operators append conditions and never turn one off. A Ready at the end then outdates those before it.
fn without_outdated(list: &[Value]) -> &[Value] {
    let [earlier @ .., last] = list else { return list };
    let time = |condition: &Value| Stamp::of(&condition["lastTransitionTime"]);
    let is_log =
        list.iter().all(|it| it["status"] == "True") && earlier.iter().all(|it| time(it).is_before(time(last)));
    if is_log && last["type"] == "Ready" { std::slice::from_ref(last) } else { list }
}

fn is_summary(condition: &Condition) -> bool {
    SUMMARIES.contains(&condition.r#type.as_str()) || condition.r#type.starts_with("Complete")
}

/// As in a Deployment, Progressing can stay true after success.
fn is_at_work(condition: &Condition) -> bool {
    condition.is_true() && sense(&condition.r#type) == Sense::Busy && sense(&condition.reason) != Sense::Good
}

fn of_condition(condition: &Condition, is_ready: bool, is_busy: bool) -> Sign {
    let (name, is_summary) = (condition.r#type.as_str(), is_summary(condition));
    let (kind, reason) = (sense(name), sense(&condition.reason));
    let says = |choice: &[&str]| words(&condition.reason).iter().any(|word| choice.contains(&word.as_str()));
    let whole = |sense| (sense, false);
    let (sense, is_partial) = match (condition.status.as_str(), kind) {
        ("True", Sense::Bad) => whole(Sense::Bad),
        ("True", Sense::Held) if words(name).len() == 1 => whole(Sense::Held),
        ("True", Sense::Busy) if !is_ready && is_at_work(condition) => whole(Sense::Busy),
        ("True", _) if name.starts_with("Partially") || name == "Fallback" => whole(Sense::Bad),
        ("True", _) if name.starts_with("Complete") && reason == Sense::Bad => whole(Sense::Bad),
        ("True", _) if is_summary => whole(Sense::Good),
        ("True", Sense::Neutral) if reason == Sense::Bad => (Sense::Bad, true),
        ("True", _) | (_, Sense::Bad | Sense::Held) => whole(Sense::Neutral),
        // A part that is off, or not wanted, does not count against a resource that is Ready.
        _ if !is_summary && (is_ready || says(&["disabled", "skipped", "required"])) => whole(Sense::Neutral),
        _ if reason == Sense::Bad && (kind != Sense::Neutral || says(&["failed", "error"])) => whole(Sense::Bad),
        (status, Sense::Good) if sense(status) == Sense::Bad => whole(Sense::Bad),
        (_, Sense::Good) if reason == Sense::Held => whole(Sense::Held),
        ("False", _) if SUMMARIES.contains(&name) && reason != Sense::Busy && !is_busy => whole(Sense::Bad),
        (_, Sense::Good) => (Sense::Busy, !is_summary && reason != Sense::Busy),
        _ => whole(Sense::Neutral),
    };
    Sign { sense, evidence: from_condition(condition), since: condition.last_transition_time, is_partial }
}
