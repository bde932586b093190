//! The codes of findings. They may be added, never renamed or removed.

use serde::{Serialize, Serializer};

macro_rules! codes {
    ($($variant:ident $name:literal,)*) => {
        /// In the order in which a rollout meets them, which is also the order of findings with one verdict.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Code {
            $($variant,)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

codes! {
    RepoError "repo-error",
    ManifestError "manifest-error",
    RevisionPending "revision-pending",
    ImagePending "image-pending",
    NotApplied "not-applied",
    DependencyNotReady "dependency-not-ready",
    SpecInvalid "spec-invalid",
    ClusterUnreachable "cluster-unreachable",
    NotReconciled "not-reconciled",
    AppsetError "appset-error",
    AppsetStep "appset-step",
    SyncFailed "sync-failed",
    ReleaseFailed "release-failed",
    ResourceMissing "resource-missing",
    AdmissionDenied "admission-denied",
    WebhookUnavailable "webhook-unavailable",
    QuotaExceeded "quota-exceeded",
    CreateFailed "create-failed",
    Unschedulable "unschedulable",
    SchedulingGated "scheduling-gated",
    VolumeUnbound "volume-unbound",
    NodeNotReady "node-not-ready",
    SandboxFailed "sandbox-failed",
    ImageNotFound "image-not-found",
    ImageUnauthorized "image-unauthorized",
    ImageInvalid "image-invalid",
    RegistryUnreachable "registry-unreachable",
    MissingReference "missing-reference",
    CannotStart "cannot-start",
    OomKilled "oom-killed",
    CrashLoop "crash-loop",
    Evicted "evicted",
    ProbeFailing "probe-failing",
    ReadinessGate "readiness-gate",
    InitStuck "init-stuck",
    SidecarHoldsJob "sidecar-holds-job",
    JobFailed "job-failed",
    Paused "paused",
    UpdateHeld "update-held",
    DeadlineExceeded "deadline-exceeded",
    DeletionStuck "deletion-stuck",
    NoEndpoints "no-endpoints",
    IngressFailing "ingress-failing",
    AddressPending "address-pending",
    ResourceFailing "resource-failing",
    ResourceSuspended "resource-suspended",
    SyncWindow "sync-window",
    ManualSync "manual-sync",
    PrunePending "prune-pending",
    SharedResource "shared-resource",
    Drift "drift",
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
