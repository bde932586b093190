//! What a custom resource's status says.

use super::vocabulary::Sense;
use crate::diagnose::read::ClusterView;
use crate::model::Stamp;
use crate::report::Evidence;

/// What a status says.
#[derive(Debug)]
pub enum Reading {
    /// The status says neither that the resource is well nor that it is not.
    Silent,
    Well,
    UnderWay(Evidence),
    Held(Evidence),
    /// The evidence, and when the failure began.
    Failing(Vec<Evidence>, Stamp),
}

impl Reading {
    /// For a state that is normal for `seconds`, and a failure if it lasts longer.
    pub fn normal_for(cluster: &ClusterView<'_>, seconds: i64, since: Stamp, evidence: Evidence) -> Self {
        if cluster.has_lasted(since, seconds) { Self::Failing(vec![evidence], since) } else { Self::UnderWay(evidence) }
    }
}

/// One thing that a status says.
pub struct Sign {
    pub sense: Sense,
    pub evidence: Evidence,
    pub since: Stamp,
    /// Whether it describes only a part. It then counts unless the resource as a whole says that it is well.
    pub is_partial: bool,
    /// Whether it says only that nothing serves, as a health of `red` does. That is true of every new resource.
    pub is_true_at_start: bool,
}
