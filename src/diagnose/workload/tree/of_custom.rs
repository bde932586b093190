//! Builds the trees under a custom resource, from the workloads and pods that it owns.

use std::collections::BTreeMap;

use serde_json::Value;

use super::build::{Chain, adopt_replica_sets, age_order, of_pods, of_workload};
use super::changes::without_generated;
use super::{WorkloadTree, owned};
use crate::diagnose::read::ClusterView;
use crate::model::{Kind, Object, Typed, Workload};

/// Siblings of one kind under one owner are revisions or runs of one thing, if they have the same labels.
pub(super) fn of_custom<'a>(cluster: &ClusterView<'a>, root: &'a Object, namespace: &str) -> Vec<WorkloadTree<'a>> {
    let mut groups = BTreeMap::<_, (Chain<'a>, Chain<'a>)>::new();
    for mut above in owned::descendants(cluster, root, namespace) {
        let Some(object) = above.pop() else { continue };
        let series = match object.workload() {
            Some(it) if object.kind == Kind::REPLICA_SET => {
                without_generated(&it.spec.template)["metadata"]["labels"].clone()
            }
            Some(_) if object.kind != Kind::JOB => object.meta.name.as_str().into(),
            _ => Value::Null,
        };
        let key = (above.last().map(|owner| owner.title()), &object.kind, series.to_string());
        groups.entry(key).or_insert_with(|| (above, Vec::new())).1.push(object);
    }
    groups.into_values().flat_map(|(above, siblings)| of_siblings(cluster, above, &siblings)).collect()
}

fn of_siblings<'a>(cluster: &ClusterView<'a>, above: Chain<'a>, siblings: &[&'a Object]) -> Vec<WorkloadTree<'a>> {
    let workloads: Vec<_> = siblings.iter().filter_map(|object| object.workload()).collect();
    // Argo Rollouts names its current ReplicaSet.
    let hash = above.last().map_or("", |owner| owner.text_at("/status/currentPodHash"));
    let is_named = |it: &Typed<'_, Workload>| !hash.is_empty() && it.meta().name.ends_with(hash);
    let Some(current) = workloads.iter().max_by_key(|it| (is_named(it), age_order(it.object))).copied() else {
        return vec![of_pods(cluster, above, siblings.iter().filter_map(|object| object.pod()).collect())];
    };
    let mut trees = of_workload(cluster, [above, vec![current.object]].concat(), current);
    if let ([tree], true) = (trees.as_mut_slice(), current.object.kind == Kind::REPLICA_SET) {
        adopt_replica_sets(tree, &workloads, Some(current), cluster.search(Kind::POD, &current.meta().namespace));
    }
    trees
}
