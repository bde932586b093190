//! What the HorizontalPodAutoscaler, cluster-autoscaler and Karpenter say.

use super::markers::first_match;
use super::scheduler::Obstacle;

/// Why a HorizontalPodAutoscaler gets no metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetricsError {
    NoRequest,
    ApiDown,
}

impl MetricsError {
    /// `None` for a message that is not recognised.
    pub fn classify(message: &str) -> Option<Self> {
        const ROWS: &[(&[&str], MetricsError)] = &[
            (&["missing request for"], MetricsError::NoRequest),
            (
                &[
                    "unable to handle the request",
                    "could not find the requested resource",
                    "no known available metric versions",
                    "API is not registered",
                ],
                MetricsError::ApiDown,
            ),
        ];
        first_match(message, ROWS)
    }
}

/// What a node autoscaler has done about a pod that fits no node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScaleUpResult {
    Coming,
    CloudQuota,
    CloudCapacity,
    Failed,
    GroupAtMaximum,
    PoolAtLimit,
    /// A NodePool's limits leave less than the pod requests.
    PoolTooSmall,
    PoolNotReady,
    /// A node group or a NodePool is full, and nothing shows that the pod would fit its nodes.
    SomeGroupFull,
    ClusterAtLimit,
    /// A node was promised, and the pod is still waiting long after it should have come.
    Overdue,
    /// No node that the autoscaler can make would take the pod.
    NoneWouldFit(Obstacle),
}

impl ScaleUpResult {
    /// For a failure that the cloud reported.
    pub fn of_cloud(message: &str) -> Self {
        const ROWS: &[(&[&str], ScaleUpResult)] = &[
            (&["quota", "limitexceeded", "maxspotinstancecountexceeded"], ScaleUpResult::CloudQuota),
            (
                &[
                    "out of resources",
                    "capacity",
                    "resource_pool_exhausted",
                    "stockout",
                    "allocationfailed",
                    "skunotavailable",
                ],
                ScaleUpResult::CloudCapacity,
            ),
        ];
        first_match(&message.to_lowercase(), ROWS).unwrap_or(Self::Failed)
    }

    /// For the message of a `NotTriggerScaleUp` event.
    pub fn of_cluster_autoscaler(message: &str) -> Self {
        const ROWS: &[(&[&str], ScaleUpResult)] = &[
            (&["in backoff after failed", "not ready for scale-up"], ScaleUpResult::Failed),
            (&["max node group size reached", "max limit reached"], ScaleUpResult::GroupAtMaximum),
            (&["max cluster ", "max total nodes", "exceeded quota"], ScaleUpResult::ClusterAtLimit),
        ];
        first_match(message, ROWS).unwrap_or(Self::NoneWouldFit(Obstacle::classify(message)))
    }

    /// For the message of Karpenter's `FailedScheduling` event, going by the NodePools that are not full. `None` if it gives
    /// no known reason for any of those.
    pub fn of_karpenter(message: &str) -> Option<Self> {
        // The message has one part for each NodePool. The first row is of the pool that came closest to fitting.
        const ROWS: &[(&[&str], ScaleUpResult)] = &[
            (
                &["had enough resources", "has enough resources", "satisfied resources"],
                ScaleUpResult::NoneWouldFit(Obstacle::Requests),
            ),
            (&["unsatisfiable topology"], ScaleUpResult::NoneWouldFit(Obstacle::Spread)),
            (&["incompatible requirements", "no instance type"], ScaleUpResult::NoneWouldFit(Obstacle::Selector)),
            (&["did not tolerate"], ScaleUpResult::NoneWouldFit(Obstacle::Taint)),
        ];
        // Karpenter lists the requested resources even when only the requirements have ruled out every instance type.
        let is_requirement =
            message.contains("met all requirements") || message.contains("met the scheduling requirements or");
        first_match(message, ROWS).map(|outcome| match outcome {
            Self::NoneWouldFit(Obstacle::Requests) if is_requirement => Self::NoneWouldFit(Obstacle::Selector),
            outcome => outcome,
        })
    }
}

/// The NodePools that Karpenter's `FailedScheduling` event calls full. The part about each ends with its name.
pub fn full_node_pools(message: &str) -> Vec<&str> {
    const MARKERS: [&str; 3] = ["exceed limits", "exceed provisioner limits", "limits have been exhausted"];
    let parts = message.split("; ").filter(|part| MARKERS.iter().any(|marker| part.contains(marker)));
    parts.filter_map(|part| part.trim_end_matches([')', '"']).rsplit([' ', '=', '"']).next()).collect()
}
