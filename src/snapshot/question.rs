//! What the user asked.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Question {
    pub targets: Vec<Target>,
    pub namespace: Option<String>,
    pub revisions: Vec<String>,
    pub or_later: bool,
    pub no_logs: bool,
    pub destination_context: Option<String>,
    pub via: Option<Via>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only: Option<Aspect>,
}

/// Something that must be rolled out before the verdict can be green.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Goal {
    /// A commit, a chart version or a digest. With `any_later`, a descendant of the commit will do.
    Revision { id: String, any_later: bool },
}

/// Green means both synced and healthy. `--sync-only` and `--health-only` ask about one of the two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Aspect {
    Sync,
    Health,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Target {
    /// `NAME`, `KIND/NAME` or `NAMESPACE/NAME`. Only the cluster can tell the last two apart.
    Named {
        prefix: Option<String>,
        name: String,
    },
    /// Applications by label.
    Selector(String),
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Via {
    Direct,
    Kubectl,
    Argocd,
}

impl Question {
    pub fn goals(&self) -> Vec<Goal> {
        self.revisions.iter().map(|id| Goal::Revision { id: id.clone(), any_later: self.or_later }).collect()
    }

    /// Lays what is asked now over what a recording was made for.
    pub fn amend(&mut self, now: &Self) {
        if !now.targets.is_empty() {
            (self.targets, self.namespace) = (now.targets.clone(), now.namespace.clone());
        }
        if !now.revisions.is_empty() {
            (self.revisions, self.or_later) = (now.revisions.clone(), now.or_later);
        }
        self.no_logs |= now.no_logs;
        self.only = now.only.or(self.only);
    }
}
