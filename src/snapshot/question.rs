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
    /// `--image`, as it was written.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<String>,
    /// `--resource`, each as `[!]GROUP:KIND:NAME`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<String>,
    /// `--ignore`, each as `KIND/NAME`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<String>,
    /// The states that count as success in the place of, or beside, a healthy one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub awaited: Vec<Awaited>,
}

/// Something that must be rolled out before the verdict can be green.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Goal {
    /// A commit, a chart version or a digest. With `any_later`, a descendant of the commit will do.
    Revision { id: String, any_later: bool },
}

/// The flags of `argocd app wait` that wait for another state than Synced and Healthy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Awaited {
    Deleted,
    Suspended,
    Degraded,
    Hydrated,
    /// `--health` was given beside `--suspended` or `--degraded`, so a healthy target will do too.
    Healthy,
    /// `--sync` was given beside one of the others.
    Synced,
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
        for (recorded, now) in
            [(&mut self.images, &now.images), (&mut self.resources, &now.resources), (&mut self.ignored, &now.ignored)]
        {
            if !now.is_empty() {
                recorded.clone_from(now);
            }
        }
        if !now.awaited.is_empty() {
            self.awaited.clone_from(&now.awaited);
        }
        self.no_logs |= now.no_logs;
        self.only = now.only.or(self.only);
    }
}
