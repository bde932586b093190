//! The report. Its JSON form is a contract: fields may be added, never renamed or removed.

mod code;
mod cut;
mod details;
mod headline;
mod impact;
pub mod markdown;
mod next_step;
mod overview;
pub mod progress;
pub mod runbook;
mod screen;
pub mod text;
pub mod words;

use chrono::{DateTime, Utc};
pub use code::Code;
pub use next_step::NextStep;
use serde::{Serialize, Serializer};

type Time = DateTime<Utc>;

/// The name of the cluster that the connection flags lead to. Argo CD gives its own cluster the same name.
pub const HOME_CLUSTER: &str = "in-cluster";
const MOST_QUOTED_LINES: usize = 17;

/// From the best to the worst. The verdict of several findings or targets is the worst among them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Healthy,
    Progressing,
    Waiting,
    #[default]
    Unknown,
    Retrying,
    Blocked,
}

/// Why a wait ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ended {
    Healthy,
    Blocked,
    Patience,
    Timeout,
    Signal,
    Error,
}

#[derive(Debug, Serialize)]
pub struct Report {
    schema: u32,
    pub verdict: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended: Option<Ended>,
    pub targets: Vec<Target>,
    /// When the diagnosis was made. JSON leaves it out, so that the same state gives the same JSON at any time.
    #[serde(skip)]
    pub time: Time,
    #[serde(skip)]
    pub context: String,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub verdict: Verdict,
    /// Why the verdict is what it is, where no finding says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sync: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reconciled_at: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub synced_at: Option<Time>,
    /// What put the target there, from its workload up to its deployer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub managed_by: Vec<Manager>,
    pub sources: Vec<Source>,
    pub findings: Vec<Finding>,
    pub resources: Vec<Resource>,
    pub notes: Vec<String>,
    pub unread: Vec<Unread>,
    /// What to do about an `unknown` verdict.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub next: Vec<NextStep>,
    /// Whether the target could not be read for a reason that trying again will not change, such as a refused login.
    #[serde(skip)]
    pub is_fatal: bool,
    /// Set if the target applies other objects from a source.
    #[serde(skip)]
    pub deployer: Option<Deployer>,
    #[serde(skip)]
    pub form: Form,
    /// The words that follow the title in the first line, where the verdict's usual words would be wrong: "is deleted".
    #[serde(skip)]
    pub outcome: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deployer {
    ArgoCd,
    Flux,
}

/// What a target stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// One object, with all that is under it.
    #[default]
    Object,
    /// The objects of a file, a Helm release or a preflight. The target's name is the file's or the release's.
    Group,
    /// Everything in a namespace, or in the cluster if the target's kind is `Cluster`.
    Sweep,
}

/// A workload, an Application, a Flux object or a Helm release.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Manager {
    pub kind: String,
    pub namespace: String,
    pub name: String,
    /// The commit, chart version or chart that it deployed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Source {
    pub repo: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chart: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compared: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub synced: Option<String>,
    /// The revision of a sync that is running, or that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempted: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub code: Code,
    pub verdict: Verdict,
    pub resource: Reference,
    #[serde(serialize_with = "titles")]
    pub path: Vec<Reference>,
    /// Other resources that have the same cause.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<Reference>,
    /// In a sweep: whatever deployed `resource` and the resources in `also`.
    #[serde(rename = "managedBy", skip_serializing_if = "Vec::is_empty")]
    pub managed_by: Vec<Manager>,
    /// The failing workload that this one depends on. That workload's finding comes first.
    #[serde(rename = "followsFrom", skip_serializing_if = "Option::is_none")]
    pub follows_from: Option<Reference>,
    /// How many pods or resources show it.
    pub count: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub serving: Option<Serving>,
    pub summary: String,
    pub evidence: Vec<Evidence>,
    pub changed: Vec<Changed>,
    /// The revision that `changed` compares with, or why there is none to compare with.
    #[serde(rename = "changedSince", skip_serializing_if = "Option::is_none")]
    pub changed_since: Option<String>,
    pub next: Vec<NextStep>,
    /// Names the cause. Findings of different targets share a cause if their `code` and `cause` are equal.
    #[serde(skip)]
    pub cause: String,
    /// Names what fails, such as an image. A wait takes findings with equal `code`, `resource` and `subject` for the same
    /// failure, even if their words and counts change.
    #[serde(skip)]
    pub subject: String,
    /// Whether the finding may be about a commit before the one asked for. Only the deployer's next comparison can tell.
    #[serde(skip)]
    pub may_be_outdated: bool,
    /// Whether the deployer is about to replace what is failing, such as with a newer revision.
    #[serde(skip)]
    pub may_be_replaced: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Reference {
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub cluster: String,
    #[serde(skip)]
    pub is_deployer: bool,
}

fn titles<S: Serializer>(references: &[Reference], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(references.iter().map(Reference::title))
}

/// A workload's ready pods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Serving {
    pub old: u32,
    pub new: u32,
    pub wanted: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Evidence {
    pub from: String,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last: Option<Time>,
    #[serde(skip)]
    pub is_log: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Changed {
    pub field: String,
    pub from: String,
    pub to: String,
}

#[derive(Debug, Default, Serialize)]
pub struct Resource {
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sync: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ready: Option<String>,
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

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Unread {
    pub what: String,
    pub why: String,
}

impl Report {
    pub fn new(mut targets: Vec<Target>, time: Time, context: String) -> Self {
        targets.iter_mut().for_each(cut::target);
        targets.sort_by_cached_key(|it| (std::cmp::Reverse(it.verdict), it.title()));
        let verdict = targets.first().map(|target| target.verdict).unwrap_or_default();
        Self { schema: 1, verdict, ended: None, targets, time, context }
    }
}

impl Verdict {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Healthy => 0,
            Self::Blocked => 1,
            Self::Progressing | Self::Waiting | Self::Retrying => 3,
            Self::Unknown => 4,
        }
    }

    pub fn is_failure(self) -> bool {
        self >= Self::Retrying
    }
}

impl Target {
    /// The `outcome` of a target that `--delete` has found gone.
    pub const DELETED: &str = "is deleted";

    pub fn is_application(&self) -> bool {
        self.deployer == Some(Deployer::ArgoCd)
    }

    /// Whether at least the target's own object was found and read.
    pub fn was_read(&self) -> bool {
        self.verdict != Verdict::Unknown || self.sync.is_some() || !self.resources.is_empty()
    }

    /// Whether `--delete` was given, and the target is gone.
    pub fn is_deleted(&self) -> bool {
        self.outcome.as_deref() == Some(Self::DELETED)
    }

    /// `argocd/shop` for an Application, and `Deployment/api in shop` or `Helm release web in shop` for anything else.
    pub fn title(&self) -> String {
        let is_no_kind = self.kind.contains(' ') || self.kind == "Cluster" && self.form == Form::Sweep;
        let object = match (is_no_kind, self.name.as_str()) {
            (_, "") => self.kind.clone(),
            (true, "all namespaces") => "The cluster".into(),
            (_, name) if self.kind == "Manifests" => format!("{name} (manifests)"),
            (true, name) => format!("{} {name}", self.kind),
            (false, name) => format!("{}/{name}", self.kind),
        };
        match (self.is_application(), self.namespace.as_str()) {
            (true, "") => self.name.clone(),
            (true, namespace) => format!("{namespace}/{}", self.name),
            (false, "") => object,
            (false, namespace) => format!("{object} in {namespace}"),
        }
    }
}

impl Finding {
    /// The evidence that says most about the cause: the program's own log, or else the first.
    pub fn telling_evidence(&self) -> Option<&Evidence> {
        self.evidence.iter().find(|evidence| evidence.is_log).or(self.evidence.first())
    }
}

impl Resource {
    /// Whether it runs pods, itself or through what it owns.
    pub fn is_workload(&self) -> bool {
        self.ready.is_some() || !self.images.is_empty()
    }
}

impl Reference {
    pub fn title(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }
}

impl Evidence {
    pub fn new(from: impl Into<String>, text: impl AsRef<str>) -> Self {
        let lines = text.as_ref().lines().map(words::printable).filter(|line| !line.trim().is_empty()).collect();
        // A Helm error can hold a whole chart.
        let lines: Vec<String> = cut::lines(lines, MOST_QUOTED_LINES);
        Self { from: words::printable(&from.into()), text: lines.join("\n"), count: None, last: None, is_log: false }
    }
}
