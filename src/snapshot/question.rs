//! What the user asked.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::preflight::Applying;
use crate::model::{Kind, Time};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Question {
    pub targets: Vec<Target>,
    pub namespace: Option<String>,
    pub revisions: Vec<String>,
    pub or_later: bool,
    /// `--no-fetch`. It is not recorded, since a recording holds git's answers.
    #[serde(skip)]
    pub no_fetch: bool,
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
    /// Set by `--preflight`. The targets are then at most the Application whose destination is meant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preflight: Option<Preflight>,
    /// When the wait began. A wait is a gate for one deploy, so it treats failures from before that deploy differently.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting_since: Option<Time>,
    /// When the wait will time out. It is far in the future for a wait without a timeout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting_until: Option<Time>,
    /// Whether the deployers are first asked to look at their sources.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refresh: Option<RefreshMode>,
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
    /// `--operation` was given beside one of the others, so no sync may be running.
    NoOperation,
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
    Named { prefix: Option<String>, name: String },
    /// Applications by label.
    Selector(String),
    /// All Applications.
    All,
    /// The workloads of the question's namespace, or else of the context's.
    Namespace,
    /// The workloads of every namespace.
    Cluster,
    /// What Helm has installed under this name.
    HelmRelease(String),
    /// The objects of `-f` or `-k`, under the name of their file or folder.
    Manifests { name: String, objects: Vec<Declared> },
}

/// All that is kept of an object in a file of manifests.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Declared {
    pub kind: Kind,
    pub version: String,
    /// Empty if the manifest names none.
    pub namespace: String,
    /// Empty if the manifest has only `generateName`.
    pub name: String,
    /// Whether it is a hook of Helm's or Argo CD's, which need not be in the cluster.
    pub is_hook: bool,
}

impl Declared {
    pub fn of(manifest: &Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let (metadata, api_version) = (&manifest["metadata"], text(&manifest["apiVersion"]));
        Self {
            kind: Kind::from_api_version(&api_version, &text(&manifest["kind"])),
            version: api_version.rsplit('/').next().unwrap_or_default().to_owned(),
            namespace: text(&metadata["namespace"]),
            name: text(&metadata["name"]),
            is_hook: ["helm.sh/hook", "argocd.argoproj.io/hook"]
                .iter()
                .any(|key| metadata["annotations"][key].is_string()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Via {
    Direct,
    Kubectl,
    Argocd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum RefreshMode {
    /// `--refresh`. If it is refused, the verdict is `unknown`.
    Asked,
    /// A wait without `--no-refresh`. If it is refused, the wait goes on until the deployer has looked by itself.
    ByDefault,
}

impl Question {
    /// Whether `--revision` or `--image` says which deploy is meant.
    pub fn names_the_deploy(&self) -> bool {
        !self.revisions.is_empty() || !self.images.is_empty()
    }

    pub fn refreshes_by_default(&self) -> bool {
        self.refresh == Some(RefreshMode::ByDefault)
    }

    /// Lays what is asked now over what a recording was made for.
    pub fn amend(&mut self, now: &Self) {
        // A preflight's answers hold only for the namespace and the Application that it was made for.
        if self.preflight.is_none() && (!now.targets.is_empty() || self.targets.is_empty()) {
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
        self.no_fetch = now.no_fetch;
        self.no_logs |= now.no_logs;
        self.only = now.only.or(self.only);
    }
}

/// The manifests of `--preflight`. Each is read with `Query::Manifest`.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Preflight {
    /// The name of their file or folder.
    pub name: String,
    pub count: usize,
    /// `None` in recordings of format 3, whose dry runs imitate no deployer.
    pub applying: Option<Applying>,
}
