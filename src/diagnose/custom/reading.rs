//! What a custom resource's status says.

use crate::diagnose::messages::operators::State;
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
    pub state: State,
    pub weight: Weight,
    pub evidence: Evidence,
    pub since: Stamp,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Weight {
    /// It describes the resource itself.
    Whole,
    /// It describes a part or a side of the resource, and counts unless the resource itself says that it is well.
    Part,
}
