//! Builds the workload trees under a resource.

mod build;
mod changes;
mod nodes;
mod of_custom;
mod owned;
mod pod_context;
mod refusal;
mod restarts;
mod workload_tree;

pub use changes::{Past, same_template};
pub use pod_context::PodContext;
pub use workload_tree::{SelectedNodes, WorkloadTree};

use self::build::{of_pods, of_workload};
use self::of_custom::of_custom;
use crate::diagnose::read::ClusterView;
use crate::model::Object;

/// `namespace` is where to look for what a cluster-scoped resource owns.
pub fn trees<'a>(cluster: &ClusterView<'a>, root: &'a Object, namespace: &str) -> Vec<WorkloadTree<'a>> {
    match (root.workload(), root.pod()) {
        (Some(workload), _) => of_workload(cluster, vec![root], workload),
        (_, Some(pod)) => vec![of_pods(cluster, vec![root], vec![pod])],
        _ if root.kind.api().is_some() || root.kind.is_plain_config() || namespace.is_empty() => Vec::new(),
        _ => of_custom(cluster, root, namespace),
    }
}
