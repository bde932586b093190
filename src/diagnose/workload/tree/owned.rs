//! Ownership, which only `ownerReferences` show: labels and annotations are copied around.

use crate::diagnose::read::ClusterView;
use crate::model::{Kind, Object};

/// Owners may form a cycle, and real chains are short.
const LONGEST_CHAIN: usize = 6;

/// Also true for a Deployment and its pod, for when the ReplicaSet between them could not be read.
pub fn owns(owner: &Object, object: &Object) -> bool {
    let through_replica_set = || {
        let name = format!("{}-{}", owner.meta.name, object.meta.label("pod-template-hash").unwrap_or_default());
        object.meta.owner_references.iter().any(|it| it.kind == "ReplicaSet" && it.name == name)
    };
    let in_reach = owner.meta.namespace.is_empty() || owner.meta.namespace == object.meta.namespace;
    in_reach
        && (object.meta.is_owned_by(owner)
            || owner.kind == Kind::DEPLOYMENT && object.kind == Kind::POD && through_replica_set())
}

/// The workloads and pods under a custom resource, each as the chain that leads to it.
///
/// The search runs upward from the namespace's workloads, since nothing says which kinds a resource owns.
pub fn descendants<'a>(cluster: &ClusterView<'a>, root: &'a Object, namespace: &str) -> Vec<Vec<&'a Object>> {
    let kinds = [
        Kind::DEPLOYMENT,
        Kind::STATEFUL_SET,
        Kind::DAEMON_SET,
        Kind::REPLICA_SET,
        Kind::CRON_JOB,
        Kind::JOB,
        Kind::POD,
    ];
    let candidates = kinds.into_iter().flat_map(|kind| cluster.search(kind, namespace));
    candidates.filter_map(|object| chain_to(cluster, root, object)).collect()
}

fn chain_to<'a>(cluster: &ClusterView<'a>, root: &'a Object, object: &'a Object) -> Option<Vec<&'a Object>> {
    let mut chain = vec![object];
    while !chain[0].meta.is_owned_by(root) {
        // What a workload owns is found from that workload.
        let is_custom = |kind: &Kind| kind.api().is_none() && !kind.is_inert();
        let reference = chain[0].meta.owner_references.iter().find(|it| is_custom(&it.kind()))?;
        let lookup = cluster.reader.get(&cluster.scope(reference.kind(), &object.meta.namespace), &reference.name);
        chain.insert(0, lookup.found().filter(|owner| reference.is(owner) && chain.len() < LONGEST_CHAIN)?);
    }
    chain.insert(0, root);
    Some(chain)
}
