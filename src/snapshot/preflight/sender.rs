//! Who applies a change: as the user says it, and as one dry run imitates it.

use serde::{Deserialize, Serialize};

use crate::model::Labels;

/// What the flags say of how the change will be applied.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Applying {
    pub with: Option<Tool>,
    pub forces_conflicts: bool,
    pub takes_ownership: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, clap::ValueEnum)]
#[serde(rename_all = "camelCase")]
pub enum Tool {
    Kubectl,
    KubectlServerSide,
    Helm3,
    Helm4,
    Argocd,
    Flux,
}

/// How a deployer's request for a manifest differs from another deployer's.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Sender {
    /// Its field manager. A server-side apply removes the fields that this manager has set and the manifest lacks.
    pub manager: String,
    pub forces_conflicts: bool,
    /// Whether it has the API server refuse an unknown field, which is otherwise dropped with a warning.
    pub is_strict: bool,
    /// Whether it keeps a copy of the manifest in the last-applied annotation. A patch then removes what that copy has and
    /// the manifest lacks. Without a copy, it removes what `manager` and `predecessors` have set.
    pub keeps_copy: bool,
    /// The field managers whose fields it takes over.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub predecessors: Vec<String>,
    /// What it adds to the manifest, to mark the object as its own.
    #[serde(skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    #[serde(skip_serializing_if = "Labels::is_empty")]
    pub annotations: Labels,
}

/// What is kept of one entry of a live object's `managedFields`.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FieldManager {
    pub name: String,
    pub is_server_side: bool,
    /// The keys of the annotations that it has set.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub annotations: Vec<String>,
}
