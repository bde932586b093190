//! What the messages of the API server, the scheduler and the kubelet mean. A message that is not recognised is still
//! quoted, and never proves `blocked`.

mod missing;
mod pull;
mod refused;
mod scheduler;

pub use missing::Missing;
pub use pull::PullError;
pub use refused::Refused;
pub use scheduler::{Obstacle, awaits_volume, is_passing_taint, names_pressure};

/// The value of the first row that has a marker which is in the message.
pub fn first_match<T: Copy>(message: &str, rows: &[(&[&str], T)]) -> Option<T> {
    rows.iter().find(|(markers, _)| markers.iter().any(|marker| message.contains(marker))).map(|(_, value)| *value)
}
