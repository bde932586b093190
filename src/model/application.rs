//! Argo CD's Application.

mod hydrator;
mod operation;

use serde::Deserialize;
use serde_json::Value;

pub use self::hydrator::{HYDRATE, Hydration, Hydrator};
pub use self::operation::{Operation, OperationState, ResourceResult};
use super::diff::same_but_for_defaults;
use super::health::Health;
use super::json::text;
use super::{Condition, Kind, Stamp};

/// This annotation is present from a request to look at the source until the controller has done so.
pub const REFRESH: &str = "argocd.argoproj.io/refresh";
pub const GENERATE_PATHS: &str = "argocd.argoproj.io/manifest-generate-paths";
pub const SKIP_RECONCILE: &str = "argocd.argoproj.io/skip-reconcile";
/// What Argo CD calls the cluster that it runs in.
pub const IN_CLUSTER: &str = "in-cluster";

/// Whether a revision is a hash, perhaps shortened, and not a name.
pub fn is_commit(revision: &str) -> bool {
    revision.len() >= 7 && revision.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Application {
    pub spec: Spec,
    /// A sync that is asked for or running.
    pub operation: Option<Operation>,
    pub status: Status,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub project: String,
    pub destination: Destination,
    #[serde(flatten)]
    pub from: Sources,
    source_hydrator: Value,
    ignore_differences: Value,
    sync_policy: SyncPolicy,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Destination {
    pub server: String,
    pub name: String,
    pub namespace: String,
}

/// The singular and plural fields that Argo CD keeps side by side. The plural ones count where present.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Sources {
    source: Option<Value>,
    sources: Vec<Value>,
    revision: Option<String>,
    revisions: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SyncPolicy {
    automated: Option<Automated>,
    sync_options: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Automated {
    enabled: Option<bool>,
    pub prune: bool,
    pub self_heal: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    pub sync: Sync,
    pub health: HealthStatus,
    pub conditions: Vec<Condition>,
    pub resources: Vec<Resource>,
    pub operation_state: Option<OperationState>,
    /// Only whole syncs that succeeded, oldest first.
    pub history: Vec<Deployed>,
    pub reconciled_at: Stamp,
    pub controller_namespace: String,
    source_hydrator: hydrator::HydratorStatus,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Deployed {
    /// What `argocd app rollback` takes.
    pub id: u64,
    #[serde(flatten)]
    pub at: Sources,
    pub deployed_at: Stamp,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Sync {
    pub status: String,
    #[serde(flatten)]
    pub at: Sources,
    compared_to: Option<Spec>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HealthStatus {
    status: String,
    pub message: String,
    pub last_transition_time: Stamp,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(default)]
pub struct Id {
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Resource {
    #[serde(flatten)]
    pub id: Id,
    pub version: String,
    pub status: String,
    /// Argo CD 2 keeps each resource's health here. Argo CD 3 does so only if it is configured to.
    pub health: Option<HealthStatus>,
    pub hook: bool,
    requires_pruning: bool,
    pub requires_deletion_confirmation: bool,
    pub sync_wave: i64,
}

impl Application {
    pub fn hydrator(&self) -> Option<Hydrator<'_>> {
        Hydrator::new(&self.spec.source_hydrator, &self.status.source_hydrator)
    }

    /// The policy, if automatic sync is on.
    pub fn automated(&self) -> Option<&Automated> {
        self.spec.sync_policy.automated.as_ref().filter(|automated| automated.enabled != Some(false))
    }

    /// The value of a sync option of the whole Application, such as `confirm` for `Prune`.
    pub fn sync_option(&self, key: &str) -> Option<&str> {
        self.spec.sync_policy.sync_options.iter().find_map(|option| option.strip_prefix(key)?.strip_prefix('='))
    }

    pub fn health(&self) -> Option<Health> {
        self.status.health.status()
    }

    pub fn is_synced(&self) -> bool {
        self.status.sync.status == "Synced"
    }

    pub fn is_out_of_sync(&self) -> bool {
        self.status.sync.status == "OutOfSync"
    }

    /// The latest sync, unless it was a dry run.
    pub fn last_sync(&self) -> Option<&OperationState> {
        self.status.operation_state.as_ref().filter(|state| !state.operation.sync.dry_run)
    }

    /// A dry run takes the place of the last sync in the status, so what that did is no longer known.
    pub fn is_after_dry_run(&self) -> bool {
        self.status.operation_state.is_some() && self.last_sync().is_none()
    }

    pub fn running_sync(&self) -> Option<&OperationState> {
        self.last_sync().filter(|state| state.is_running())
    }

    pub fn has_operation(&self) -> bool {
        self.operation.is_some() || self.running_sync().is_some()
    }

    /// The sources that people edit.
    pub fn sources(&self) -> &[Value] {
        self.spec.source_hydrator.get("drySource").map_or(self.spec.from.sources(), std::slice::from_ref)
    }

    /// Whether every source names one commit, digest or chart version, so that looking at it again can show nothing new.
    pub fn is_pinned(&self) -> bool {
        let is_fixed = |source: &Value| {
            let revision = text(&source["targetRevision"]);
            let is_version = revision.split('.').count() >= 3
                && !revision.contains(['*', ' ', '^', '~', '<', '>', '|'])
                && !revision.to_lowercase().ends_with(".x");
            is_commit(revision.trim_start_matches("sha256:")) || source["chart"].is_string() && is_version
        };
        self.sources().iter().all(is_fixed)
    }

    pub fn compared(&self) -> &[String] {
        self.status.sync.at.revisions()
    }

    /// The revisions of the last sync that succeeded.
    pub fn synced(&self) -> &[String] {
        let whole = self.status.history.last().map_or(&[][..], |deployed| deployed.at.revisions());
        match self.last_sync() {
            // Self-healing repeats part of a sync, and changes no version.
            Some(state) if state.has_succeeded() && (whole.is_empty() || !state.is_self_heal()) => state.revisions(),
            _ => whole,
        }
    }

    pub fn synced_at(&self) -> Stamp {
        let succeeded = self.last_sync().filter(|state| state.has_succeeded()).map(|state| state.finished_at);
        succeeded.or(self.status.history.last().map(|deployed| deployed.deployed_at)).unwrap_or_default()
    }

    /// Whether the latest sync was of the revisions and sources that are wanted now.
    pub fn last_sync_is_current(&self) -> bool {
        self.last_sync().is_some_and(|state| {
            let result = &state.sync_result.at;
            state.revisions() == self.compared() && (result.sources().is_empty() || self.has_sources_of(result))
        })
    }

    /// Whether the status came from comparing the present spec. `generation` proves nothing here, as it rises with
    /// every write of the status.
    pub fn status_is_of_spec(&self) -> bool {
        let Some(compared) = &self.status.sync.compared_to else { return !self.status.sync.status.is_empty() };
        let (wanted, seen) = (&self.spec.destination, &compared.destination);
        // Argo CD 2 adds the address that it inferred from a name.
        let same_cluster = if wanted.name.is_empty() { wanted.server == seen.server } else { wanted.name == seen.name };
        same_cluster
            && wanted.namespace == seen.namespace
            && self.has_sources_of(&compared.from)
            && same_but_for_defaults(&self.spec.ignore_differences, &compared.ignore_differences)
    }

    pub fn has_sources_of(&self, other: &Sources) -> bool {
        let (ours, theirs) = (self.spec.from.sources(), other.sources());
        match self.hydrator() {
            Some(hydrator) => theirs.iter().all(|source| hydrator.syncs_from(source)),
            None => ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| same_but_for_defaults(a, b)),
        }
    }
}

impl Destination {
    pub fn is_own_cluster(&self) -> bool {
        self.name == IN_CLUSTER || self.server.trim_end_matches('/') == "https://kubernetes.default.svc"
    }

    /// What Argo CD calls the cluster.
    pub fn cluster(&self) -> &str {
        match self {
            _ if self.is_own_cluster() => IN_CLUSTER,
            _ if self.name.is_empty() => &self.server,
            _ => &self.name,
        }
    }
}

impl Sources {
    pub fn sources(&self) -> &[Value] {
        if self.sources.is_empty() { self.source.as_slice() } else { &self.sources }
    }

    pub fn revisions(&self) -> &[String] {
        if self.revisions.is_empty() { self.revision.as_slice() } else { &self.revisions }
    }
}

impl Id {
    pub fn kind(&self) -> Kind {
        Kind::new(&self.group, &self.kind)
    }

    pub fn title(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }
}

impl HealthStatus {
    pub fn status(&self) -> Option<Health> {
        Health::parse(&self.status)
    }
}

impl Resource {
    pub fn is_out_of_sync(&self) -> bool {
        self.status == "OutOfSync"
    }

    /// Whether it is in the cluster but no longer in the source. `requiresPruning` alone does not tell, since hooks, and all
    /// resources under a comparison error, have it too.
    pub fn is_extraneous(&self) -> bool {
        self.requires_pruning && self.is_out_of_sync() && !self.hook
    }
}
