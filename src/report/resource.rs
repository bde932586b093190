//! One row of a target's list of resources.

use serde::{Serialize, Serializer};

use super::finding::Serving;
use crate::model::Health;

#[derive(Debug, Default, Serialize)]
pub struct Resource {
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sync: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health: Option<Health>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ready: Option<ReadyPods>,
    /// The same ready pods, told apart as old and new. `None` if the pods were not read.
    #[serde(skip)]
    pub serving: Option<Serving>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wave: Option<i64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hook: bool,
    #[serde(rename = "hookPhase", skip_serializing_if = "Option::is_none")]
    pub hook_phase: Option<String>,
    /// Whether the resource is only listed, and has no say in the verdict.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ignored: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pods: Vec<Pod>,
    /// The images that its pods run, or those of its template where no pod was read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<String>,
}

/// What the last sync did to a resource, in the order in which the text lists the changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Failed,
    Pending,
    Skipped,
    Created,
    Updated,
    Applied,
    Pruned,
    Unchanged,
}

#[derive(Debug, Serialize)]
pub struct Pod {
    pub name: String,
    pub ready: String,
    pub status: String,
    pub restarts: u32,
}

/// JSON writes it as kubectl does: `1/3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadyPods {
    pub ready: u32,
    pub wanted: u32,
}

impl Serialize for ReadyPods {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{}/{}", self.ready, self.wanted))
    }
}

impl Resource {
    pub fn title(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }

    /// Its ready pods. Where only the workload's status was read, they all count as new.
    pub fn ready_pods(&self) -> Option<Serving> {
        self.ready.map(|ReadyPods { ready, wanted }| self.serving.unwrap_or(Serving { old: 0, new: ready, wanted }))
    }

    /// Whether it is healthy, or is of a kind that has no health.
    pub fn is_well(&self) -> bool {
        self.health.is_none_or(|health| health == Health::Healthy)
    }

    /// Whether it runs pods, itself or through what it owns.
    pub fn is_workload(&self) -> bool {
        self.ready.is_some() || !self.images.is_empty()
    }
}
