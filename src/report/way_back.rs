//! How to return to what ran before a failing deploy. The commands are printed, and never run.

use serde::Serialize;

use super::next_step::NextStep;
use super::words::short_revision;
use crate::model::Stamp;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WayBack {
    /// A commit, a chart's version, or words such as `revision 3`.
    pub revision: String,
    /// Whether something that was read shows that it was healthy. If not, it is only the last one before the failure.
    pub was_healthy: bool,
    pub steps: Vec<NextStep>,
}

impl WayBack {
    pub fn headline(&self) -> String {
        let which = if self.was_healthy { "the last that was healthy" } else { "the last before this failure" };
        format!("to {}, {which}", short_revision(&self.revision))
    }
}

/// The revision of a workload's pod template that a failing one has replaced.
#[derive(Clone, Copy, Debug)]
pub struct LastGood {
    /// What `kubectl rollout history` calls it.
    pub number: Option<u64>,
    /// When the first later revision was made.
    pub replaced: Stamp,
    pub is_known_to_work: bool,
}
