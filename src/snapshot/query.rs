//! Everything that a diagnosis can ask of the world, and the answers that it can get.
//!
//! These types are the recording format. Add variants and optional fields; never rename or remove one.

use serde::{Deserialize, Serialize};

use super::preflight::Sender;
use crate::model::helm::Revision;
use crate::model::{Kind, Object};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Cluster {
    /// The one that the connection flags lead to.
    #[default]
    Home,
    Context(String),
    /// What Argo CD's API shows of one Application and its tree.
    ArgoCd {
        namespace: String,
        application: String,
    },
}

/// The objects of one kind in one namespace, or in all if that is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(default)]
pub struct Scope {
    pub cluster: Cluster,
    pub kind: Kind,
    /// Empty for the server's preferred version.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub version: String,
    pub namespace: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Query {
    Get {
        scope: Scope,
        name: String,
    },
    List {
        scope: Scope,
    },
    /// Answered under `List` if there are few objects, and with `Holds(false)` if there are many.
    ListIfFew {
        scope: Scope,
    },
    /// At least what a workload owns, directly or not. The API server goes by the selector, and Argo CD by the UID.
    Under {
        scope: Scope,
        owner: String,
        selector: String,
    },
    /// The events about objects of this name.
    EventsAbout {
        scope: Scope,
        name: String,
    },
    ListNamed {
        scope: Scope,
        name: String,
    },
    ListLabelled {
        scope: Scope,
        selector: String,
    },
    /// `namespace/name` of each object, as lines.
    Names {
        scope: Scope,
    },
    /// The end of a container's log, as lines.
    Log {
        cluster: Cluster,
        namespace: String,
        pod: String,
        container: String,
        previous: bool,
    },
    /// The kind that kubectl would take a word for.
    Kind {
        word: String,
    },
    /// The kinds that the cluster serves beside Kubernetes' own, and whose objects it stores. Each line is `Kind.group`.
    #[serde(rename_all = "camelCase")]
    CustomKinds {
        only_namespaced: bool,
    },
    /// Asked of Argo CD's API: what its health checks say of an Application's resources. Each line is `UID HEALTH MESSAGE`.
    ResourceHealth {
        cluster: Cluster,
    },
    /// The name of a kubeconfig context that has this address, as one line.
    ContextAt {
        server: String,
    },
    /// The same, for a context that has this name.
    ContextNamed {
        name: String,
    },
    /// Asked of git in the working directory.
    IsAncestor {
        ancestor: String,
        descendant: String,
    },
    /// Asked of git in the working directory. One line, in RFC 3339.
    CommitTime {
        commit: String,
    },
    /// Asked of git in the working directory: the files under these paths that differ between two commits, other than in comments.
    /// Each line is a path, after `hook ` if the file holds a hook.
    ChangedFiles {
        from: String,
        to: String,
        paths: Vec<String>,
    },
    /// Asked of Argo CD's API: `Kind/name` of each hook that is new or different in the second revision, as lines.
    ChangedHooks {
        cluster: Cluster,
        from: String,
        to: String,
    },
    /// One of a preflight's manifests, redacted. The fetcher holds them, and no cluster is asked.
    Manifest {
        index: usize,
    },
    /// The live object of a manifest, with a summary of its `managedFields`. The fetcher keeps it whole, to build a patch from.
    LiveObject {
        cluster: Cluster,
        manifest: usize,
        namespace: String,
    },
    /// A write that the API server judges and does not store. If it accepts, the answer is the object as it would be
    /// stored. If it refuses, the answer is one line that holds its message. `Absent` says that it does not serve the
    /// kind in the manifest's version.
    DryRun(DryRun),
    /// The user name that the cluster knows us by, as one line.
    UserName {
        cluster: Cluster,
    },
    /// Whether the Argo CD login may see every Application.
    SeesAllApplications,
    /// Asked of the helm command, and answered with `Revisions`.
    Helm(HelmQuery),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct HelmQuery {
    pub namespace: String,
    pub name: String,
    pub part: HelmPart,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum HelmPart {
    Latest,
    Revision(u32),
    /// Each revision, oldest first, without its objects.
    History,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Answer {
    Objects(Vec<Object>),
    Lines(Vec<String>),
    Kind {
        kind: Kind,
        namespaced: bool,
    },
    Holds(bool),
    Revisions(Vec<Revision>),
    /// There is no such thing. For a list: the cluster does not serve the kind.
    Absent,
    Unreadable(Failure),
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Failure {
    pub cause: FailureKind,
    pub why: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum FailureKind {
    Kubeconfig,
    Login,
    Forbidden,
    Unreachable,
    /// The file, the recording or the route does not hold it.
    LeftOut,
    Other,
}

impl Answer {
    pub fn failure(&self) -> Option<&Failure> {
        if let Self::Unreadable(failure) = self { Some(failure) } else { None }
    }

    pub fn objects(&self) -> &[Object] {
        if let Self::Objects(objects) = self { objects } else { &[] }
    }
}

impl Failure {
    pub fn new(cause: FailureKind, why: impl AsRef<str>) -> Self {
        Self { cause, why: super::credentials::scrub(why.as_ref()).into_owned() }
    }
}

impl Scope {
    pub fn new(cluster: &Cluster, kind: Kind, namespace: &str) -> Self {
        let namespace = if kind.api().is_some_and(|api| !api.namespaced) { "" } else { namespace };
        Self { cluster: cluster.clone(), kind, version: String::new(), namespace: namespace.to_owned() }
    }

    /// Well-known kinds are always read in the version that their views are written for.
    pub fn in_version(self, version: &str) -> Self {
        if self.kind.api().is_some() { self } else { Self { version: version.to_owned(), ..self } }
    }
}

impl Query {
    /// The cluster that has the answer, if it is a cluster that has it.
    pub fn cluster(&self) -> Option<&Cluster> {
        match self {
            Self::Log { cluster, .. }
            | Self::DryRun(DryRun { cluster, .. })
            | Self::LiveObject { cluster, .. }
            | Self::UserName { cluster }
            | Self::ResourceHealth { cluster }
            | Self::ChangedHooks { cluster, .. } => Some(cluster),
            Self::Kind { .. } | Self::CustomKinds { .. } | Self::SeesAllApplications | Self::Helm(_) => {
                Some(&Cluster::Home)
            }
            _ => self.scope().map(|scope| &scope.cluster),
        }
    }

    pub fn scope(&self) -> Option<&Scope> {
        match self {
            Self::Get { scope, .. }
            | Self::List { scope }
            | Self::ListIfFew { scope }
            | Self::Under { scope, .. }
            | Self::EventsAbout { scope, .. }
            | Self::ListNamed { scope, .. }
            | Self::ListLabelled { scope, .. }
            | Self::Names { scope } => Some(scope),
            _ => None,
        }
    }

    /// The one name that the objects asked for have.
    pub fn name(&self) -> Option<&str> {
        if let Self::Get { name, .. } | Self::ListNamed { name, .. } = self { Some(name) } else { None }
    }

    /// The labels that the objects asked for have.
    pub fn selector(&self) -> Option<&str> {
        if let Self::ListLabelled { selector, .. } | Self::Under { selector, .. } = self {
            Some(selector)
        } else {
            None
        }
    }

    /// Whether this failure of the query may be over at the next try, and hides something that could change a verdict. A log is only
    /// evidence, and git is no part of the cluster. A login to another cluster that has failed is like a forbidden read.
    pub fn is_passing_fault(&self, failure: &Failure) -> bool {
        match failure.cause {
            _ if self.is_for_git() || matches!(self, Self::Log { .. } | Self::ResourceHealth { .. }) => false,
            FailureKind::Unreachable | FailureKind::Other => true,
            FailureKind::Login | FailureKind::Kubeconfig => {
                self.cluster().is_none_or(|cluster| *cluster == Cluster::Home)
            }
            FailureKind::Forbidden | FailureKind::LeftOut => false,
        }
    }

    pub fn is_for_git(&self) -> bool {
        matches!(self, Self::IsAncestor { .. } | Self::CommitTime { .. } | Self::ChangedFiles { .. })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DryRun {
    pub cluster: Cluster,
    /// The position of the manifest.
    pub manifest: usize,
    /// Where it is tried, unless its kind has no namespace.
    pub namespace: String,
    pub trial: Trial,
    /// The deployer that is imitated. `None` for what a controller creates.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sender: Option<Sender>,
    /// The references that are taken out of a pod, because what they name does not exist yet.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub without: Vec<PodReference>,
}

/// What is sent for a manifest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Trial {
    /// The manifest, as a server-side apply.
    Apply,
    /// The manifest, as the patch of a client-side apply.
    Patch,
    /// The manifest, in the place of the live object.
    Replace,
    /// Only in recordings of format 3: a patch that overwrote the labels, and each field of the spec that the manifest has.
    Overwrite,
    /// The manifest, as a new object.
    Create,
    /// The ReplicaSet that a Deployment would create, or the Job that a CronJob would.
    Child,
    /// The pod that the controller would create. The ordinal matters only for a StatefulSet.
    Pod { ordinal: u64 },
    /// The claim that a StatefulSet would create from one of its `volumeClaimTemplates`.
    Claim { template: usize, ordinal: u64 },
}

impl Trial {
    /// Whether the deployer sends it, and not a controller.
    pub fn is_of_manifest(self) -> bool {
        !matches!(self, Self::Child | Self::Pod { .. } | Self::Claim { .. })
    }
}

/// The objects that must exist before admission lets a pod in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum PodReference {
    ServiceAccount,
    PriorityClass,
    RuntimeClass,
}
