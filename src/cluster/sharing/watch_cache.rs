//! Decides which reads the API server may answer from its watch cache.
//!
//! To filter a list by labels, a server that reads etcd decodes every object of the namespace. With
//! `resourceVersion=0` it filters its cache, which is far quicker, but may be behind:
//! <https://kubernetes.io/docs/reference/using-api/api-concepts/#semantics-for-get-and-list>
//!
//! So the cache serves only the first read of the pods and ReplicaSets under a Deployment whose own status, read from
//! etcd, says that it is not rolled out. Nothing in them can make that Deployment green. The survey reads them again
//! before it reports `blocked`, and before a wait's second look.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::Kind;
use crate::snapshot::{Query, Snapshot};

/// The cache does not page its answers, so it is not asked for more pods than this at once.
const MOST_PODS: u64 = 1000;

/// The queries that the cache may answer, each with how many pods its Deployment has.
pub struct Cacheable<'q>(pub BTreeMap<&'q Query, u32>);

impl<'q> Cacheable<'q> {
    pub fn among(wants: &'q BTreeSet<Query>, snapshot: &Snapshot) -> Self {
        let first_reads: Vec<_> = wants
            .iter()
            .filter(|query| !snapshot.answers.contains_key(query))
            .filter_map(|query| if let Query::Under { owner, .. } = query { Some((query, owner)) } else { None })
            .collect();
        if first_reads.is_empty() {
            return Self(BTreeMap::new());
        }
        let of_deployments = |query: &Query| query.scope().is_some_and(|scope| scope.kind == Kind::DEPLOYMENT);
        let objects = snapshot.answers.iter().filter(|(query, _)| of_deployments(query)).flat_map(|it| it.1.objects());
        // Two answers may hold one Deployment. It counts as unfinished only if it is so in both.
        let mut pods = BTreeMap::<_, Option<u32>>::new();
        for deployment in objects.filter_map(|object| object.workload()) {
            let count = (!deployment.is_complete()).then(|| deployment.status.replicas.max(deployment.wanted()));
            pods.entry(&deployment.meta().uid).and_modify(|known| *known = known.and(count)).or_insert(count);
        }
        Self(first_reads.into_iter().filter_map(|(query, owner)| Some((query, (*pods.get(owner)?)?))).collect())
    }

    /// Whether one list from the cache may answer all these queries.
    pub fn covers(&self, queries: &[&Query]) -> bool {
        let pods = queries.iter().map(|query| self.0.get(query).copied().map(u64::from)).sum::<Option<u64>>();
        pods.is_some_and(|pods| pods <= MOST_PODS)
    }
}
