//! Reads the conditions of a kind that has no rule of its own.

use std::collections::BTreeMap;

use serde_json::Value;

use super::fields;
use super::reading::Sign;
use super::vocabulary::{
    ENDED, Sense, is_off, mentions, names_activity, only_mentions_fault, sense, sense_of_type, tells_of_failure, words,
};
use crate::diagnose::finding::from_condition;
use crate::model::custom::generation;
use crate::model::json::{items, plain};
use crate::model::{Condition, Object, Stamp};

/// Conditions that describe the whole resource. Others, such as `BackupReady`, describe one part of it.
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

/// Words in the type of a condition that describes the controller's latest attempt to apply the spec.
const ATTEMPTS: [&str; 4] = ["progressing", "reconcile", "reconciled", "reconciliation"];

/// Words in the type of a condition that describes work before a resource is first ready. An upgrade is not among them,
/// since a resource can turn ready between its steps.
const FIRST_STEPS: [&str; 6] = ["creating", "initializing", "installing", "pending", "provisioning", "starting"];

/// A status's conditions, sorted by the spec that they describe.
pub struct Conditions {
    /// Those that describe the present spec.
    pub current: Vec<Condition>,
    /// The earlier generation that the conditions describe, if those that matter most are behind.
    pub outdated: Option<i64>,
}

impl Conditions {
    /// Takes the resource's own conditions, and those one level down, such as each listener's.
    pub fn of(object: &Object) -> Self {
        let status = object.at("/status");
        let holders = [status].into_iter().chain(fields::parts(status).map(|(_, part)| part));
        let (mut current, mut behind) = (Vec::new(), Vec::new());
        for value in holders.flat_map(|holder| latest(&holder["conditions"])) {
            let condition = parse(value);
            // The severity Info says that a condition is no fault:
            // <https://github.com/kubernetes-sigs/cluster-api/blob/v1.10.0/api/v1beta1/condition_types.go>.
            if value["severity"] == "Info" && !is_summary(&condition) && sense(&condition.reason) != Sense::Busy {
                continue;
            }
            // A condition's own generation comes before the status's, which some controllers move only on success.
            match generation(&value["observedGeneration"]) {
                Some(observed) if observed < object.meta.generation => behind.push((condition, observed)),
                None if object.has_status_of_earlier_spec() => {}
                _ => current.push(condition),
            }
        }
        // A condition about a step that happens once, such as `Installed`, may keep its old generation for good.
        let matters = |old: &Condition| match old.r#type.as_str() {
            name @ ("Ready" | "Programmed") => Condition::find(&current, name).is_none(),
            _ => current.is_empty() || is_summary(old) && !current.iter().any(is_summary),
        };
        let outdated = behind.iter().find(|(old, _)| matters(old)).map(|(_, observed)| *observed);
        Self { current, outdated }
    }

    pub fn find(&self, name: &str) -> Option<&Condition> {
        Condition::find(&self.current, name)
    }

    pub fn is_ready(&self) -> bool {
        self.current.iter().any(|condition| condition.r#type == "Ready" && condition.is_true())
    }

    /// Whether work has begun since the resource turned ready. Some operators then leave Ready true.
    pub fn has_work_after_ready(&self) -> bool {
        let ready = self.find("Ready").map(|condition| condition.last_transition_time).unwrap_or_default();
        let is_later = |condition: &Condition| ready.is_before(condition.last_transition_time);
        self.current
            .iter()
            .any(|condition| is_at_work(condition) && is_later(condition) && !mentions(&condition.r#type, &["backup"]))
    }

    /// Drops the conditions that an operator set on its way to success and never cleared. They were last written before
    /// the resource turned ready, and it has stayed ready since.
    pub fn drop_leftovers(&mut self, has_settled: impl Fn(Stamp) -> bool) {
        let summary = ["Ready", "Available", "Running"].into_iter().find_map(|name| self.find(name));
        let summary = summary.filter(|condition| condition.is_true());
        let Some(summary) = summary.cloned().filter(|condition| has_settled(condition.last_transition_time)) else {
            return;
        };
        self.current.retain(|it| {
            let may_be_left = match sense_of_type(&it.r#type) {
                // A resource can be available while an update fails, or makes slow progress.
                Sense::Bad => summary.r#type == "Ready" && !["Degraded", "Stalled"].contains(&it.r#type.as_str()),
                Sense::Busy => mentions(&it.r#type, &FIRST_STEPS),
                _ => false,
            };
            let written = it.last_transition_time.max(it.last_update_time);
            !(may_be_left && it.is_true() && written.is_before(summary.last_transition_time))
        });
    }

    /// Whether the conditions suggest that the resource is not ready because of work, such as a rolling restart.
    pub fn suggest_work(&self) -> bool {
        self.current.iter().any(|condition| match condition.r#type.as_str() {
            "Available" if condition.status == "Degraded" => true,
            "Degraded" => condition.is_true() && self.find("Available").is_some_and(Condition::is_true),
            _ if condition.is_false() && ["NotAll", "Some"].iter().any(|part| condition.reason.starts_with(part)) => {
                true
            }
            _ => is_summary(condition) && condition.is_false() && names_activity(&condition.reason),
        })
    }

    pub fn signs(&self) -> Vec<Sign> {
        let is_ready = self.is_ready();
        // A controller that is trying again after a failure is at work too, but that does not excuse the failure.
        let is_busy = self.current.iter().any(|condition| is_at_work(condition) && !condition.reason.contains("Retry"));
        let sign = |condition: &Condition| {
            let (sense, is_partial) = if condition.is_true() {
                when_true(condition, is_ready)
            } else {
                otherwise(condition, is_ready, is_busy)
            };
            Sign {
                sense,
                evidence: from_condition(condition),
                since: condition.last_transition_time,
                is_partial,
                is_true_at_start: false,
            }
        };
        self.current.iter().map(sign).collect()
    }
}

/// Some operators write a condition's status as a boolean, and some write its type or status in lower case.
fn parse(value: &Value) -> Condition {
    let text = |field: &str| value[field].as_str().unwrap_or_default().to_owned();
    let status = match plain(&value["status"]).to_lowercase().as_str() {
        "true" => "True".into(),
        "false" => "False".into(),
        _ => text("status"),
    };
    let mut name = text("type");
    if let Some(initial) = name.get_mut(..1).filter(|_| !text("type").contains('/')) {
        initial.make_ascii_uppercase();
    }
    Condition {
        r#type: name,
        status,
        reason: text("reason"),
        message: text("message"),
        last_transition_time: Stamp::of(&value["lastTransitionTime"]),
        last_update_time: ["lastUpdateTime", "lastProbeTime", "lastHeartbeatTime"]
            .map(|field| Stamp::of(&value[field]))
            .into_iter()
            .fold(Stamp(None), Stamp::max),
    }
}

/// Some operators append conditions as a log, and never turn one off. Only the newest of each type counts then, and a
/// success at the end outdates all before it.
fn latest(conditions: &Value) -> Vec<&Value> {
    // A few keep their conditions in a map, by type.
    if let Value::Object(by_type) = conditions {
        return by_type.values().filter(|condition| condition["type"].is_string()).collect();
    }
    let list = items(conditions);
    let time = |condition: &Value| Stamp::of(&condition["lastTransitionTime"]);
    if let [earlier @ .., last] = list
        && ["Ready", "Succeeded", "Complete", "Completed"].iter().any(|name| last["type"] == *name)
        && list.iter().all(|value| value["status"] == "True")
        && earlier.iter().all(|value| time(value).is_before(time(last)))
    {
        return vec![last];
    }
    let mut newest = BTreeMap::<_, Stamp>::new();
    for condition in list {
        let known = newest.entry(condition["type"].as_str()).or_default();
        *known = time(condition).max(*known);
    }
    list.iter().filter(|value| !time(value).is_before(newest[&value["type"].as_str()])).collect()
}

fn is_summary(condition: &Condition) -> bool {
    SUMMARIES.contains(&plain_type(condition)) || condition.r#type.starts_with("Complete")
}

/// The type without its vendor's prefix: `Synced` for `ACK.ResourceSynced`, and `Ready` for `example.com/Ready`.
fn plain_type(condition: &Condition) -> &str {
    let name = condition.r#type.rsplit(['.', '/']).next().unwrap_or_default();
    name.strip_prefix("Resource").filter(|rest| SUMMARIES.contains(rest)).unwrap_or(name)
}

/// Progressing can stay true after success, as in a Deployment. Its reason then says so.
fn is_at_work(condition: &Condition) -> bool {
    condition.is_true()
        && sense_of_type(&condition.r#type) == Sense::Busy
        && sense(&condition.reason) != Sense::Good
        && !mentions(&condition.reason, &["expected", "idle", "stable", "steady"])
}

/// Whether the reason says that something is missing, and the message only that it is being waited for.
fn is_awaited(condition: &Condition) -> bool {
    mentions(&condition.reason, &["missing"]) && sense(&condition.message) == Sense::Busy
}

const fn whole(sense: Sense) -> (Sense, bool) {
    (sense, false)
}

const fn partial(sense: Sense) -> (Sense, bool) {
    (sense, true)
}

/// `Reconciling` and `Stalled` count whatever Ready says, as in kstatus:
/// <https://github.com/kubernetes-sigs/cli-utils/blob/v0.37.2/pkg/kstatus/status/generic.go>. Unlike there, the worst
/// condition decides, so `Reconciling` does not hide a failure that Ready reports.
fn when_true(condition: &Condition, is_ready: bool) -> (Sense, bool) {
    let (name, reason) = (condition.r#type.as_str(), sense(&condition.reason));
    match sense_of_type(name) {
        // `Degraded` is also true while one pod of several restarts.
        Sense::Bad if name == "Degraded" && [Sense::Busy, Sense::Unready].contains(&reason) => whole(Sense::Unready),
        Sense::Bad => (Sense::Bad, only_mentions_fault(name) || mentions(name, &["backup", "warning"])),
        // `NotReady=True` means `Ready=False`.
        Sense::Unready => whole(not_ready(condition, false)),
        Sense::Held if words(name).len() == 1 || name.starts_with("Reconcil") => whole(Sense::Held),
        Sense::Busy if !is_ready && reason == Sense::Held => whole(Sense::Held),
        Sense::Busy if (!is_ready || name == "Reconciling") && is_at_work(condition) => whole(Sense::Busy),
        // The Ansible operator of the Operator SDK keeps Running true, and only the reason tells whether a run has ended:
        // <https://github.com/operator-framework/ansible-operator-plugins/blob/v1.38.1/internal/ansible/controller/status/utils.go>.
        _ if name == "Running"
            && condition.reason == "Running"
            && condition.message.to_lowercase().contains("reconcil") =>
        {
            partial(Sense::Busy)
        }
        _ if name.starts_with("Partially") || name == "Fallback" => whole(Sense::Bad),
        _ if name.starts_with("Complete") && reason == Sense::Bad => whole(Sense::Bad),
        _ if is_summary(condition) => whole(Sense::Good),
        Sense::Neutral if reason == Sense::Bad && !mentions(name, &["warning", "deprecated"]) => partial(Sense::Bad),
        _ => whole(Sense::Neutral),
    }
}

/// For a condition that is False or Unknown, or that has a word of the operator's own as its status.
fn otherwise(condition: &Condition, is_ready: bool, is_busy: bool) -> (Sense, bool) {
    let (name, is_summary) = (condition.r#type.as_str(), is_summary(condition));
    let (kind, reason) = (sense_of_type(name), sense(&condition.reason));
    let is_off = reason != Sense::Bad && is_off(&condition.reason);
    let has_fault = reason == Sense::Bad || tells_of_failure(&condition.message);
    let is_whole_and_false = condition.is_false() && SUMMARIES.contains(&plain_type(condition));
    match kind {
        Sense::Bad | Sense::Unready | Sense::Held => whole(Sense::Neutral),
        // Ready can still describe the version that runs, while the attempt to apply a new one fails.
        _ if condition.is_false() && reason == Sense::Bad && mentions(name, &ATTEMPTS) => whole(Sense::Bad),
        Sense::Good if is_ready && name.starts_with("Complete") && reason != Sense::Bad && reason != Sense::Busy => {
            whole(Sense::Neutral)
        }
        // A part that is off, or not wanted, does not count against a resource that is Ready.
        _ if !is_summary && (is_ready || is_off) => whole(Sense::Neutral),
        Sense::Neutral if mentions(&condition.reason, &["failed", "error"]) && reason == Sense::Bad => {
            whole(Sense::Bad)
        }
        Sense::Busy if reason == Sense::Bad => whole(Sense::Bad),
        // A type such as `Connected` or `SecretCreated` names a step that should have been taken.
        Sense::Neutral if condition.is_false() && (name.ends_with("ed") || name == "Active") && has_fault => {
            partial(Sense::Bad)
        }
        Sense::Busy
            if name == "Progressing" && condition.status == "Unknown" && sense(&condition.message) == Sense::Busy =>
        {
            whole(Sense::Busy)
        }
        Sense::Neutral | Sense::Busy => whole(Sense::Neutral),
        // Beside Unknown, a reason such as `RevisionMissing` can name something that is still being made.
        Sense::Good if condition.status == "Unknown" && is_awaited(condition) => whole(Sense::Busy),
        Sense::Good if [Sense::Bad, Sense::Held].contains(&reason) => whole(reason),
        // The Prometheus operator writes `Available=Degraded` while one pod of several is not ready.
        Sense::Good if sense(&condition.status) == Sense::Bad => {
            whole(if reason == Sense::Unready { Sense::Unready } else { Sense::Bad })
        }
        Sense::Good if is_whole_and_false => whole(not_ready(condition, is_busy)),
        Sense::Good if tells_of_failure(&condition.message) => (Sense::Bad, !is_summary),
        Sense::Good if condition.is_false() && reason == Sense::Unready => whole(Sense::Unready),
        Sense::Good if is_summary || reason == Sense::Busy => whole(Sense::Busy),
        Sense::Good if condition.is_false() && reason != Sense::Good => partial(Sense::Busy),
        Sense::Good => whole(Sense::Neutral),
    }
}

/// What it means that the resource is not ready. A reason such as `NoCapacity` names something that is lacking, and so is
/// a failure. One such as `ClusterIsNotReady` only repeats the condition.
fn not_ready(condition: &Condition, is_busy: bool) -> Sense {
    let is_about_readiness = mentions(&condition.r#type, &["ready", "available", "healthy", "unready", "unavailable"]);
    match sense(&condition.reason) {
        reason @ (Sense::Bad | Sense::Held) => reason,
        // The code that Kubebuilder scaffolds reports a failure with the reason `Reconciling`:
        // <https://github.com/kubernetes-sigs/kubebuilder/blob/v4.6.0/pkg/plugins/golang/deploy-image/v1alpha1/scaffolds/internal/templates/controllers/controller.go>.
        _ if tells_of_failure(&condition.message) => Sense::Bad,
        Sense::Busy => Sense::Busy,
        // What has run to its end is no longer ready, as with a pod.
        Sense::Good if condition.r#type == "Ready" && mentions(&condition.reason, ENDED) => Sense::Neutral,
        // AWS's controllers report errors in `ACK.Terminal` and `ACK.Recoverable`, and only progress in `ACK.ResourceSynced`:
        // <https://github.com/aws-controllers-k8s/runtime/blob/v0.50.0/apis/core/v1alpha1/conditions.go>.
        _ if is_busy || condition.r#type == "ACK.ResourceSynced" => Sense::Busy,
        _ if !is_about_readiness || sense(&condition.message) == Sense::Bad => Sense::Bad,
        Sense::Neutral if mentions(&condition.reason, &["no", "not"]) => Sense::Bad,
        _ => Sense::Unready,
    }
}
