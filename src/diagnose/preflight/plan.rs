//! How many pods a change starts, and how many of the old ones must run meanwhile.

use serde_json::Value;

use super::change::{ChangeSet, Manifest};
use crate::model::json::{items, text};
use crate::model::{Kind, Object, PodTemplate};

#[derive(Clone, Copy, Debug, Default)]
pub struct Plan {
    /// Whether the workload is new, or its pod template changes.
    pub is_changed: bool,
    /// Whether the rollout waits for a pod that has yet to be created or to start.
    pub starts_pods: bool,
    pub wanted: u64,
    /// The pods that exist now.
    pub existing: u64,
    /// Those of them that stay: they have the new template, or the strategy leaves them alone.
    pub updated: u64,
    /// How far the available pods may fall below `wanted`.
    pub unavailable: u64,
    pub surge: u64,
    /// Whether every old pod runs until all new ones do.
    pub keeps_old: bool,
    /// Whether the pods end, and give their room back.
    pub is_passing: bool,
    pub first_ordinal: u64,
    /// For a StatefulSet, an ordinal whose pod does not exist.
    pub unused_ordinal: u64,
}

impl Plan {
    /// `stored` is the workload as the API server would store it.
    pub fn new(change: &ChangeSet<'_>, manifest: &Manifest<'_>, stored: &Value, live: Option<&Object>) -> Self {
        let (kind, spec) = (manifest.kind(), &stored["spec"]);
        let live = live.map(Object::to_value);
        let is_changed = live.as_ref().is_none_or(|live| has_other_template(live, stored));
        let status = live.as_ref().map_or(&Value::Null, |live| &live["status"]);
        if [Kind::POD, Kind::JOB, Kind::CRON_JOB].contains(kind) {
            return Self::of_batch(kind, spec, status, is_changed);
        }
        let count = |field: &str| status[field].as_u64().unwrap_or_default();
        let (wanted, [existing, updated, ready]) = match *kind == Kind::DAEMON_SET {
            // The nodes are not read, so a new DaemonSet is taken to have one pod.
            true => (
                if live.is_some() { count("desiredNumberScheduled") } else { 1 },
                ["currentNumberScheduled", "updatedNumberScheduled", "numberReady"].map(count),
            ),
            false => (
                replicas(change, manifest, spec, is_changed),
                ["replicas", "updatedReplicas", "readyReplicas"].map(count),
            ),
        };
        let updated = if is_changed { 0 } else { updated };
        let first_ordinal = spec["ordinals"]["start"].as_u64().unwrap_or_default();
        let unused_ordinal = if *kind == Kind::STATEFUL_SET { first_ordinal.saturating_add(existing) } else { 0 };
        let mut plan = Self { is_changed, wanted, existing, updated, first_ordinal, unused_ordinal, ..Self::default() };
        plan.follow_strategy(kind, spec);
        plan.updated = plan.updated.min(existing);
        plan.starts_pods = plan.updated.min(ready) < plan.wanted;
        plan
    }

    /// A Job gets through with room for one pod at a time.
    fn of_batch(kind: &Kind, spec: &Value, status: &Value, is_changed: bool) -> Self {
        let ends =
            |value: &Value| value["status"] == "True" && (value["type"] == "Complete" || value["type"] == "Failed");
        let active = status["active"].as_u64().unwrap_or_default().min(1);
        let is_due = match kind {
            _ if spec["suspend"] == true || spec["parallelism"] == 0 => false,
            _ if *kind == Kind::JOB => !items(&status["conditions"]).iter().any(ends),
            _ if *kind == Kind::POD => status.is_null(),
            _ => is_changed,
        };
        let is_passing = *kind != Kind::POD;
        let (wanted, existing, updated) = (u64::from(is_due), active, active);
        Self { is_changed, starts_pods: is_due, wanted, existing, updated, is_passing, ..Self::default() }
    }

    /// <https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/deployment/rolling.go>
    fn follow_strategy(&mut self, kind: &Kind, spec: &Value) {
        let (strategy, update, wanted) = (&spec["strategy"], &spec["updateStrategy"], self.wanted);
        let is_rollout = kind.is("argoproj.io", "Rollout");
        let never_replaces = *kind == Kind::REPLICA_SET || kind.is("", "ReplicationController");
        if spec["paused"] == true {
            (self.updated, self.wanted) = (self.existing, wanted.min(self.existing));
        } else if update["type"] == "OnDelete" || never_replaces {
            self.updated = self.existing;
        } else if *kind == Kind::STATEFUL_SET {
            self.unavailable = 1;
            let partition = update["rollingUpdate"]["partition"].as_u64().unwrap_or_default();
            self.updated = self.updated.saturating_add(partition);
        } else if *kind == Kind::DAEMON_SET {
            self.surge = share(&update["rollingUpdate"]["maxSurge"], "0", wanted, true);
            self.unavailable = u64::from(self.surge == 0);
        } else if strategy["type"] == "Recreate" {
            self.unavailable = wanted;
        } else {
            let bounds = &strategy[if is_rollout { "canary" } else { "rollingUpdate" }];
            let routes_traffic = bounds["trafficRouting"].is_object() && bounds["dynamicStableScale"] != true;
            self.keeps_old = is_rollout && (strategy["blueGreen"].is_object() || routes_traffic);
            self.surge = share(&bounds["maxSurge"], "25%", wanted, true);
            self.unavailable = share(&bounds["maxUnavailable"], "25%", wanted, false).max(u64::from(self.surge == 0));
        }
    }

    pub fn shrinks(&self) -> bool {
        !self.is_passing && self.existing > self.wanted
    }

    /// How many old pods must still run when the new pod of this number is created. The first has the number 1.
    pub fn old_beside(&self, number: u64) -> u64 {
        match self.keeps_old {
            true => u64::MAX,
            false => self.wanted.saturating_sub(self.unavailable).saturating_sub(number.saturating_sub(1)),
        }
    }
}

fn has_other_template(live: &Value, stored: &Value) -> bool {
    fn part<'v>(object: &'v Value, pointer: &str) -> Option<&'v Value> {
        PodTemplate::of(object)?.0.pointer(pointer)
    }
    ["/spec", "/metadata/labels", "/metadata/annotations"].iter().any(|it| part(live, it) != part(stored, it))
}

/// The dry run shows what becomes of the number if the manifest has none. An autoscaler then holds it in bounds.
fn replicas(change: &ChangeSet<'_>, manifest: &Manifest<'_>, spec: &Value, is_changed: bool) -> u64 {
    let naming = |kind: &Kind, field: &str| {
        let names_it = |it: &&Manifest<'_>| {
            let target = &it.value["spec"][field];
            it.namespace == manifest.namespace
                && target["kind"] == *manifest.kind().name
                && target["name"] == manifest.name()
        };
        change.of_kind(kind).find(names_it).map(|manifest| &manifest.value["spec"])
    };
    match (spec["replicas"].as_u64().unwrap_or(1), naming(&Kind::AUTOSCALER, "scaleTargetRef")) {
        // An Argo Rollout can take its template from a Deployment, which then has no pods of its own.
        (0, _) => naming(&Kind::new("argoproj.io", "Rollout"), "workloadRef").filter(|_| is_changed).map_or(0, |_| 1),
        (replicas, Some(bounds)) => {
            let (least, most) = (bounds["minReplicas"].as_u64(), bounds["maxReplicas"].as_u64());
            replicas.min(most.unwrap_or(replicas)).max(least.unwrap_or(1))
        }
        (replicas, None) => replicas,
    }
}

/// A number of pods, or a percentage of `wanted`.
fn share(value: &Value, default: &str, wanted: u64, rounds_up: bool) -> u64 {
    let written = if value.is_null() { default } else { text(value) };
    let percent = written.strip_suffix('%').and_then(|text| text.parse::<u64>().ok()).unwrap_or_default();
    let hundredths = percent.saturating_mul(wanted);
    value.as_u64().unwrap_or(if rounds_up { hundredths.div_ceil(100) } else { hundredths / 100 })
}
