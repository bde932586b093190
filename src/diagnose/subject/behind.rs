//! Walks down from a Service, an Ingress or a route that is the target, to the workloads behind it.

use std::collections::BTreeSet;

use super::owners;
use crate::diagnose::deployer;
use crate::diagnose::finding::{Assessment, fold};
use crate::diagnose::read::{ClusterView, Extent};
use crate::diagnose::workload::traffic;
use crate::model::{Kind, Object};
use crate::report;

/// Adds the Services and workloads behind `object` to its target, and folds their symptoms with its own.
pub(super) fn assess<'a>(
    cluster: &ClusterView<'a>,
    object: &'a Object,
    target: &mut report::Target,
    all: &mut Assessment,
) {
    if !matches!(cluster.extent, Extent::Named) || object.meta.is_deleting() {
        return;
    }
    let services = traffic::services_behind(cluster, object);
    let selected = services.iter().chain([&object]).flat_map(|service| traffic::selected_by(cluster, service));
    let workloads: Vec<_> = selected.map(|object| workload_of(cluster, object)).collect();
    let (descent, mut seen) = (deployer::descent_of_group(cluster, false), BTreeSet::new());
    for behind in services.into_iter().chain(workloads).filter(|object| seen.insert(cluster.reference(object))) {
        cluster.prefetch(&behind.kind, &behind.meta.namespace, false);
        let (mut assessment, row) = descent.assess(cluster, behind, &behind.meta.namespace);
        assessment.symptoms.iter_mut().for_each(|symptom| symptom.finding.path.insert(0, cluster.reference(object)));
        all.absorb(assessment);
        target.resources.push(row);
    }
    if !seen.is_empty() {
        all.symptoms = fold(cluster, std::mem::take(&mut all.symptoms));
    }
}

/// The nearest owner that can be judged by itself. An operator above a Deployment runs more than this Service selects.
pub(super) fn workload_of<'a>(cluster: &ClusterView<'a>, object: &'a Object) -> &'a Object {
    let stands_alone = |object: &Object| object.kind.is_workload() && object.kind != Kind::REPLICA_SET;
    let above =
        |object: &&'a Object| (!stands_alone(object)).then(|| owners::owner(cluster, object)?.object.found()).flatten();
    std::iter::successors(Some(object), above).take(owners::LONGEST_CHAIN).last().unwrap_or(object)
}
