//! What the kubelet and the container runtimes say of a pod that does not start, fails a probe or is evicted. Their errors in
//! pulling an image are in `pull.rs`.

use super::markers::first_match;

/// Why the runtime could not start a container.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StartError {
    WrongPlatform,
    DiskFull,
    RunsAsRoot,
    BadMount,
    MemoryTooLow,
    NoExecutable,
}

impl StartError {
    /// `None` for a message that is not recognised.
    pub fn classify(message: &str) -> Option<Self> {
        const ROWS: &[(&[&str], StartError)] = &[
            (&["exec format error"], StartError::WrongPlatform),
            (&["no space left on device"], StartError::DiskFull),
            (&["runAsNonRoot"], StartError::RunsAsRoot),
            (&["error mounting", "subPath"], StartError::BadMount),
            (&["memory limit too low"], StartError::MemoryTooLow),
            (&["exec: \"", "executable file", "no command specified"], StartError::NoExecutable),
        ];
        first_match(message, ROWS)
    }
}

/// Whether the kernel says that an executable was built for another architecture.
pub fn is_wrong_platform(message: &str) -> bool {
    StartError::classify(message) == Some(StartError::WrongPlatform)
}

/// Why a pod gets no mounts or no sandbox on its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SandboxError {
    VolumeInUse,
    AttachedElsewhere,
    NoCsiDriver,
    BadHostPath,
    NoRuntime,
    NoAddress,
    MeshCni,
    Cni,
    DiskFull,
}

impl SandboxError {
    /// `None` for a message that is not recognised.
    pub fn classify(message: &str) -> Option<Self> {
        const ROWS: &[(&[&str], SandboxError)] = &[
            (&["already used by pod"], SandboxError::VolumeInUse),
            (&["Multi-Attach error"], SandboxError::AttachedElsewhere),
            (&["list of registered CSI drivers", "does not contain driver"], SandboxError::NoCsiDriver),
            (&["hostPath type check failed"], SandboxError::BadHostPath),
            (&["no runtime for", "failed to find runtime handler"], SandboxError::NoRuntime),
            (
                &[
                    "assign an IP address",
                    "IP addresses available",
                    "no IPs available",
                    "No available addresses",
                    "range is full",
                ],
                SandboxError::NoAddress,
            ),
            (&["istio-cni", "linkerd-cni"], SandboxError::MeshCni),
            (
                &["cni plugin", "network is not ready", "setup network for sandbox", "pod network sandbox"],
                SandboxError::Cni,
            ),
            (&["no space left on device"], SandboxError::DiskFull),
        ];
        first_match(message, ROWS)
    }
}

/// Whether the kubelet says only that it is still waiting for a volume, and not why.
pub fn is_vague_mount_error(message: &str) -> bool {
    message.contains("timed out waiting for the condition") || message.contains("unmounted volumes=")
}

/// How a probe failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProbeFailure {
    NotFound,
    NeedsLogin,
    ServerError,
    WrongScheme,
    NoExecutable,
    Refused,
    TimedOut,
}

impl ProbeFailure {
    /// `None` for a message that is not recognised.
    pub fn classify(message: &str) -> Option<Self> {
        const ROWS: &[(&[&str], ProbeFailure)] = &[
            (&["statuscode: 404"], ProbeFailure::NotFound),
            (&["statuscode: 401", "statuscode: 403"], ProbeFailure::NeedsLogin),
            (&["statuscode: 5"], ProbeFailure::ServerError),
            (&["HTTP response to HTTPS", "malformed HTTP response"], ProbeFailure::WrongScheme),
            (&["executable file not found"], ProbeFailure::NoExecutable),
            (&["connection refused"], ProbeFailure::Refused),
            (&["deadline exceeded", "i/o timeout", "timed out", "Client.Timeout"], ProbeFailure::TimedOut),
        ];
        first_match(message, ROWS)
    }
}

/// What the kubelet evicted a pod for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Eviction {
    OwnDiskLimit,
    NodeDisk,
    NodeMemory,
}

impl Eviction {
    /// `None` for a message that is not recognised.
    pub fn classify(message: &str) -> Option<Self> {
        const ROWS: &[(&[&str], Eviction)] = &[
            (&["exceeds the total limit", "exceeded its local ephemeral", "Usage of EmptyDir"], Eviction::OwnDiskLimit),
            (&["ephemeral-storage", "DiskPressure", "inodes"], Eviction::NodeDisk),
            (&["resource: memory", "MemoryPressure"], Eviction::NodeMemory),
        ];
        first_match(message, ROWS)
    }
}

/// Whether the kubelet refused to admit a pod that was scheduled to its node.
pub fn is_rejection(message: &str) -> bool {
    message.starts_with("Pod was rejected")
}
