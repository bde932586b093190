//! Why the scheduler, or a node autoscaler that simulates it, finds no node for a pod.

use std::collections::BTreeSet;

use super::markers::first_match;

/// What rules a node out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    NoNodes,
    Cordoned,
    /// A taint that Kubernetes or an autoscaler puts on a node that is starting, leaving, unreachable or under pressure.
    NodeState,
    Taint,
    Selector,
    HostPort,
    Requests,
    PodCount,
    VolumeInUse,
    VolumeCount,
    VolumeZone,
    NoVolume,
    Spread,
    Affinity,
    AntiAffinity,
    /// A device of dynamic resource allocation, which the pod asks for with a ResourceClaim.
    Device,
    Other,
}

impl Obstacle {
    /// The scheduler runs its filters in a fixed order, and gives for each node the first that failed. So the filter that
    /// comes latest has ruled out the nodes that came closest to fitting. The rows below are in the reverse of that order.
    /// <https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/scheduler/apis/config/v1/default_plugins.go>
    pub fn classify(message: &str) -> Self {
        const ROWS: &[(&[&str], Obstacle)] = &[
            (&["cannot allocate all claims", "resourceclaim not available"], Obstacle::Device),
            (&["pod anti-affinity", "pods anti-affinity", "pod affinity/anti-affinity"], Obstacle::AntiAffinity),
            (&["pod affinity rules"], Obstacle::Affinity),
            (&["topology spread"], Obstacle::Spread),
            (&["volume node affinity", "PersistentVolume's node affinity", "volume zone"], Obstacle::VolumeZone),
            (&["available persistent volumes", "enough free storage"], Obstacle::NoVolume),
            (&["max volume count"], Obstacle::VolumeCount),
            (&["ReadWriteOncePod access mode", "no available disk"], Obstacle::VolumeInUse),
            (&["Insufficient pods"], Obstacle::PodCount),
            (&["Insufficient "], Obstacle::Requests),
            (&["Too many pods"], Obstacle::PodCount),
            (&["free ports"], Obstacle::HostPort),
            (&["node affinity", "node selector"], Obstacle::Selector),
            (&["untolerated taint", "had taint"], Obstacle::Taint),
            (&["were unschedulable"], Obstacle::Cordoned),
            (&["no nodes available"], Obstacle::NoNodes),
        ];
        let reasons = Self::reasons(message);
        match first_match(reasons, ROWS) {
            Some(Self::Taint) => Self::of_taints(Self::taints(reasons), reasons.contains("were unschedulable")),
            found => found.unwrap_or(Self::Other),
        }
    }

    /// The scheduler's message without its second half, which is about preemption.
    pub fn reasons(message: &str) -> &str {
        message.split(" preemption: ").next().unwrap_or_default()
    }

    /// The resources of which the nodes have too little, such as `cpu` or `nvidia.com/gpu`.
    pub fn insufficient(message: &str) -> BTreeSet<&str> {
        let words = Self::reasons(message).split("Insufficient ").skip(1).filter_map(|rest| rest.split(' ').next());
        words.map(|word| word.trim_end_matches([',', '.'])).collect()
    }

    /// The taints that a message names, each as `key: value`. Recent schedulers name none.
    pub fn taints(message: &str) -> impl Iterator<Item = &str> + Clone {
        message.split("taint {").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0.trim_end_matches([':', ' '])))
    }

    /// For nodes that only these taints keep the pod from. Nearly every pod is meant to stay off the control plane, so that
    /// taint is blamed only if there is no other.
    pub fn of_taints<'t>(taints: impl Iterator<Item = &'t str> + Clone, is_any_cordoned: bool) -> Self {
        let mut others = taints.filter(|taint| !is_control_plane_taint(taint));
        if others.clone().any(|taint| !is_passing_taint(taint)) {
            Self::Taint
        } else if others.clone().any(|taint| !taint.starts_with("node.kubernetes.io/unschedulable")) {
            Self::NodeState
        } else if is_any_cordoned || others.next().is_some() {
            Self::Cordoned
        } else {
            Self::Taint
        }
    }
}

pub fn is_control_plane_taint(taint: &str) -> bool {
    ["control-plane", "master", "controlplane", "etcd"]
        .iter()
        .any(|role| taint.strip_prefix("node-role.kubernetes.io/").is_some_and(|rest| rest.starts_with(role)))
}

/// Whether a taint tells of a node's state, so that tolerating it would be the wrong remedy.
pub fn is_passing_taint(taint: &str) -> bool {
    const PREFIXES: [&str; 7] = [
        "node.kubernetes.io/",
        "node.cloudprovider.kubernetes.io/",
        "ToBeDeletedByClusterAutoscaler",
        "karpenter.sh/",
        "cloud.google.com/impending-node-termination",
        "aws-node-termination-handler/",
        "cni.istio.io/",
    ];
    PREFIXES.iter().any(|prefix| taint.starts_with(prefix)) || taint.contains("/agent-not-ready")
}

/// Whether the scheduler waits for a claim to be bound.
pub fn awaits_volume(message: &str) -> bool {
    ["unbound immediate", "\"VolumeBinding\"", "waiting for ephemeral volume"]
        .iter()
        .any(|marker| message.contains(marker))
}

/// Whether the scheduler passes over a node that is short of memory, disk or process ids.
pub fn names_pressure(message: &str) -> bool {
    ["memory", "disk", "pid"].iter().any(|text| message.contains(&format!("node.kubernetes.io/{text}-pressure")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn obstacle_is_that_of_the_nodes_that_came_closest() {
        const CONTROL_PLANE: &str = "1 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: }";
        for (reason, expected) in [
            ("3 node(s) didn't match Pod's node affinity/selector", Obstacle::Selector),
            ("2 node(s) didn't match node selector, 1 Insufficient nvidia.com/gpu", Obstacle::Requests),
            ("3 node(s) had taint {team: data}, that the pod didn't tolerate", Obstacle::Taint),
            ("2 node(s) had untolerated taint {node.kubernetes.io/unreachable: }", Obstacle::NodeState),
            ("2 node(s) had untolerated taint {back-pressure: true}", Obstacle::Taint),
            ("2 node(s) were unschedulable", Obstacle::Cordoned),
            ("1 Insufficient cpu, 2 cannot allocate all claims", Obstacle::Device),
            ("3 Too many pods", Obstacle::PodCount),
            ("1 Insufficient cpu, 2 node(s) didn't match PersistentVolume's node affinity", Obstacle::VolumeZone),
            ("3 node(s) didn't match pod anti-affinity rules", Obstacle::AntiAffinity),
        ] {
            let message =
                format!("0/4 nodes are available: {CONTROL_PLANE}, {reason}. preemption: 1 Insufficient cpu.");
            assert_eq!(Obstacle::classify(&message), expected, "{reason}");
        }
    }
}
