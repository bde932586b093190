//! What objects of every kind have: metadata, owner references and conditions.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::kind::Kind;
use super::time::Stamp;

pub type Labels = BTreeMap<String, String>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meta {
    pub name: String,
    pub generate_name: String,
    pub namespace: String,
    pub uid: String,
    pub resource_version: String,
    pub generation: i64,
    pub labels: Labels,
    pub annotations: Labels,
    pub owner_references: Vec<Owner>,
    pub finalizers: Vec<String>,
    pub creation_timestamp: Stamp,
    /// Already includes the grace period.
    pub deletion_timestamp: Stamp,
    /// Ours: the newest time in `managedFields`, which are dropped.
    pub(super) last_written: Stamp,
    /// Ours: when the spec was last written, other than through the scale subresource. It is unknown without `managedFields`.
    pub spec_written: Stamp,
    /// Ours: the same for the status.
    pub status_written: Stamp,
    /// Ours: who has written to it since Argo CD applied it.
    pub later_writer: Option<Box<Writer>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Writer {
    pub manager: String,
    pub fields: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Owner {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub uid: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    pub r#type: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    pub last_transition_time: Stamp,
    pub last_update_time: Stamp,
}

impl Meta {
    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key).map(String::as_str)
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.get(key).map(String::as_str)
    }

    pub fn is_deleting(&self) -> bool {
        self.deletion_timestamp.0.is_some()
    }

    /// When anyone last changed the object, as far as is known.
    pub fn last_written(&self) -> Stamp {
        self.last_written.max(self.creation_timestamp)
    }
}

impl Owner {
    pub fn kind(&self) -> Kind {
        Kind::from_api_version(&self.api_version, &self.kind)
    }
}

impl Condition {
    pub fn find<'a>(conditions: &'a [Self], r#type: &str) -> Option<&'a Self> {
        conditions.iter().find(|condition| condition.r#type == r#type)
    }

    pub fn is_true(&self) -> bool {
        self.status == "True"
    }

    pub fn is_false(&self) -> bool {
        self.status == "False"
    }
}
