//! Builds the trees under a custom resource, from the workloads and pods that it owns.

mod history;

use std::collections::BTreeMap;

use serde_json::Value;

use super::build::{Chain, adopt_replica_sets, age_order, of_pods, of_workload};
use super::changes::without_generated;
use super::{WorkloadTree, owned};
use crate::diagnose::read::{ClusterView, lists_under_custom};
use crate::model::{Kind, Object, Typed, Workload};

/// Under one owner, ReplicaSets with the same labels are revisions of one thing, Jobs are runs of one thing, and pods
/// are replicas of one thing. Each such group gives one tree.
pub(super) fn of_custom<'a>(cluster: &ClusterView<'a>, root: &'a Object, namespace: &str) -> Vec<WorkloadTree<'a>> {
    let lists = lists_under_custom(cluster, root, namespace);
    let mut chains = owned::descendants(cluster, root, &lists).chains;
    history::drop_old_runs(&mut chains);
    let mut groups = BTreeMap::<_, (Chain<'a>, Chain<'a>)>::new();
    for mut above in chains {
        let Some(object) = above.pop() else { continue };
        let is_of_rollout = above.last().is_some_and(|owner| owner.is_argo_rollout());
        let series = match object.workload() {
            // A Rollout adds labels of its own to the canary's template, and all its ReplicaSets are its revisions.
            Some(it) if object.kind == Kind::REPLICA_SET && !is_of_rollout => {
                without_generated(&it.spec.template)["metadata"]["labels"].clone()
            }
            Some(_) if ![Kind::JOB, Kind::REPLICA_SET].contains(&object.kind) => object.meta.name.as_str().into(),
            _ => Value::Null,
        };
        let key = (above.last().map(|owner| owner.title()), &object.kind, series.to_string());
        groups.entry(key).or_insert_with(|| (above, Vec::new())).1.push(object);
    }
    let pods = lists.iter().copied().find(|list| list.first().is_some_and(|object| object.kind == Kind::POD));
    groups.into_values().flat_map(|(above, siblings)| of_siblings(cluster, above, &siblings, pods)).collect()
}

impl<'a> ClusterView<'a> {
    /// Says why a pod or workload that is not ready may belong to the custom resource `root` without being in its trees.
    pub fn hidden_under(&self, root: &'a Object, namespace: &str) -> Option<String> {
        if !owned::is_custom(&root.kind) || namespace.is_empty() || root.never_runs_pods() {
            return None;
        }
        let hidden = owned::descendants(self, root, &lists_under_custom(self, root, namespace)).hidden?;
        self.note_unread(self.place(&hidden.what, namespace), &hidden.why);
        Some(hidden.summary)
    }
}

fn of_siblings<'a>(
    cluster: &ClusterView<'a>,
    above: Chain<'a>,
    siblings: &[&'a Object],
    pods: Option<&'a [Object]>,
) -> Vec<WorkloadTree<'a>> {
    let workloads: Vec<_> = siblings.iter().filter_map(|object| object.workload()).collect();
    if workloads.is_empty() {
        return vec![of_pods(cluster, above, siblings.iter().filter_map(|object| object.pod()).collect())];
    }
    let Some(current) = current(above[above.len() - 1], &workloads) else { return Vec::new() };
    let mut trees = of_workload(cluster, [above, vec![current.object]].concat(), current);
    if let ([tree], true) = (trees.as_mut_slice(), current.object.kind == Kind::REPLICA_SET) {
        adopt_replica_sets(tree, &workloads, Some(current), pods.unwrap_or_default());
    }
    trees
}

/// The sibling that was made from the owner's present spec, which is usually the newest.
///
/// An Argo Rollout names it by `currentPodHash`. That is the hash of the spec that the controller last saw, and the
/// ReplicaSet may be newer than our list, so there may be none. See `createDesiredReplicaSet` in
/// <https://github.com/argoproj/argo-rollouts/blob/v1.8.3/rollout/sync.go>.
fn current<'a>(owner: &Object, siblings: &[Typed<'a, Workload>]) -> Option<Typed<'a, Workload>> {
    let hash = owner.text_at("/status/currentPodHash");
    let may_be_current = |workload: &&Typed<'_, Workload>| {
        let has_hash = workload.meta().label(history::HASH_LABEL) == Some(hash) || workload.meta().name.ends_with(hash);
        !owner.is_argo_rollout() || owner.is_rollout_observed() && has_hash
    };
    siblings.iter().filter(may_be_current).max_by_key(|workload| age_order(workload.object)).copied()
}
