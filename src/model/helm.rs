//! What is kept of Helm's record of a release: no values, and of each manifest only what identifies its object.
//!
//! These types are part of the recording format.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::json::text;
use super::{Kind, Object, Stamp, Time};

const HOOK: &str = "helm.sh/hook";

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Revision {
    pub number: u32,
    pub status: Status,
    /// The chart's name and version, as in `shop-1.4.2`.
    pub chart: String,
    /// By the clock of the machine that ran helm.
    pub began: Option<Time>,
    pub description: String,
    /// This and the rest are empty in a release's history.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub objects: Vec<Entry>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hooks: Vec<Hook>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<String>,
    /// The templates whose output could not be parsed, so that their objects are not listed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unparsed: Vec<String>,
}

/// <https://github.com/helm/helm/blob/v4.2.4/pkg/release/common/status.go>
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Deployed,
    Failed,
    PendingInstall,
    PendingUpgrade,
    PendingRollback,
    Superseded,
    Uninstalling,
    Uninstalled,
    #[default]
    #[serde(other)]
    Unknown,
}

/// One object of a revision's manifest.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Entry {
    pub kind: Kind,
    /// The release's, if the manifest names none.
    pub namespace: String,
    /// Empty if the manifest has only `generateName`.
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub generate_name: String,
    /// Whether `helm.sh/resource-policy` keeps Helm from deleting it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_kept: bool,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Hook {
    pub object: Entry,
    pub rules: HookRules,
    /// `None` unless Helm has started it for this revision.
    pub phase: Option<HookPhase>,
}

/// When Helm runs a hook and when it deletes it, as the hook's annotations say.
/// <https://github.com/helm/helm/blob/v4.2.4/pkg/action/hooks.go>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HookRules {
    pub events: Vec<String>,
    pub delete_policies: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub enum HookPhase {
    /// Helm writes the record before each hook and at the end, so a hook that has ended can still have this phase.
    Running,
    Succeeded,
    Failed,
    #[serde(other)]
    Unknown,
}

impl Revision {
    pub fn began(&self) -> Stamp {
        Stamp(self.began)
    }

    /// The claims that Helm deletes once they are no longer part of the release.
    pub fn deletable_claims(&self) -> impl Iterator<Item = &Entry> {
        self.objects.iter().filter(|entry| entry.kind == Kind::CLAIM && !entry.is_kept)
    }
}

impl Status {
    /// Helm refuses to upgrade a release in such a state.
    pub fn is_pending(self) -> bool {
        matches!(self, Self::PendingInstall | Self::PendingUpgrade | Self::PendingRollback)
    }
}

impl Entry {
    pub fn of(manifest: &Value, release_namespace: &str) -> Self {
        let metadata = &manifest["metadata"];
        let namespace = Some(text(&metadata["namespace"])).filter(|name| !name.is_empty());
        Self {
            kind: Kind::of(manifest),
            namespace: namespace.unwrap_or(release_namespace).into(),
            name: text(&metadata["name"]).into(),
            generate_name: text(&metadata["generateName"]).into(),
            is_kept: metadata["annotations"]["helm.sh/resource-policy"] == "keep",
        }
    }

    pub fn title(&self) -> String {
        format!("{}/{}", self.kind.name, if self.name.is_empty() { &self.generate_name } else { &self.name })
    }

    /// Whether an object of the kind ends, and may then be deleted.
    pub fn runs_once(&self) -> bool {
        self.kind == Kind::JOB || self.kind == Kind::POD
    }
}

impl HookRules {
    /// `None` for an object that is no hook.
    pub fn of(object: &Object) -> Option<Self> {
        object.meta.annotation(HOOK).map(|_| Self::from_annotations(object.at("/metadata/annotations")))
    }

    pub fn from_annotations(annotations: &Value) -> Self {
        let words = |key: &str| {
            let words = text(&annotations[key]).split(',').map(|word| word.trim().to_lowercase());
            words.filter(|word| !word.is_empty()).collect()
        };
        Self { events: words(HOOK), delete_policies: words("helm.sh/hook-delete-policy") }
    }

    /// Tests and the hooks of an uninstall say nothing about an install, an upgrade or a rollback.
    pub fn is_part_of_deploy(&self) -> bool {
        self.events.iter().any(|event| ["-install", "-upgrade", "-rollback"].iter().any(|end| event.ends_with(end)))
    }

    pub fn runs_at(&self, event: &str) -> bool {
        self.events.iter().any(|own| own == event)
    }

    pub fn runs_at_upgrade(&self) -> bool {
        self.runs_at("pre-upgrade") || self.runs_at("post-upgrade")
    }

    /// Whether Helm deletes the object of an earlier run before it runs the hook, as it does by default.
    pub fn is_made_anew(&self) -> bool {
        self.delete_policies.is_empty() || self.is_deleted("before-hook-creation")
    }

    pub fn is_deleted(&self, policy: &str) -> bool {
        self.delete_policies.iter().any(|own| own == policy)
    }
}
