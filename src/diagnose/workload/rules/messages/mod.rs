//! What the messages of the API server, the scheduler and the kubelet mean. A message that is not recognised is still
//! quoted, and never proves `blocked`.

mod missing;
mod pull;
mod refused;

pub use missing::Missing;
pub use pull::PullError;
pub use refused::Refused;

/// Whether the kubelet says only that something else is late.
pub fn is_vague(message: &str) -> bool {
    message.contains("timed out waiting for the condition") || message.contains("unmounted volumes=")
}

/// Whether the scheduler waits for a claim to be bound.
pub fn awaits_volume(message: &str) -> bool {
    ["unbound immediate", "\"VolumeBinding\"", "waiting for ephemeral volume"].iter().any(|it| message.contains(it))
}

/// Whether the scheduler passes over a node that is short of memory, disk or process ids.
pub fn names_pressure(message: &str) -> bool {
    message.contains("-pressure")
}
