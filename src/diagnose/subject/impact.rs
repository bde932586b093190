//! A pod that is the target is one of its workload's, so what still serves is counted over that workload.

use super::behind::workload_of;
use super::owners;
use crate::diagnose::finding::Assessment;
use crate::diagnose::read::{ClusterView, Lookup};
use crate::diagnose::workload::tree::{self, WorkloadTree};
use crate::model::{Kind, Object};
use crate::report::{self, Serving};

/// Where the workload cannot be read, the findings say nothing of what serves.
pub(super) fn widen<'a>(
    cluster: &ClusterView<'a>,
    pod: &'a Object,
    target: &mut report::Target,
    assessment: &mut Assessment,
) {
    let has_owner = || owners::owner(cluster, pod).is_some_and(|owner| !matches!(owner.object, Lookup::Absent));
    if pod.kind != Kind::POD || assessment.symptoms.is_empty() || !has_owner() {
        return;
    }
    let workload = Some(workload_of(cluster, pod)).filter(|workload| workload.kind != Kind::POD);
    // The workload's status stands in for pods that cannot be read, so they are read through a view that reports nothing as unread.
    let trees = |workload| tree::trees(&ClusterView::home(cluster.reader), workload, &pod.meta.namespace);
    let trees = cluster.reader.for_information(|| workload.map(trees).unwrap_or_default());
    let holds_pod = |tree: &&WorkloadTree<'_>| tree.pods.iter().any(|member| member.pod.meta().name == pod.meta.name);
    let by_status = || {
        let workload = workload?.workload().filter(|it| ![Kind::JOB, Kind::CRON_JOB].contains(&it.object.kind))?;
        Some(Serving { old: 0, new: workload.status.ready_replicas, wanted: workload.wanted() })
    };
    let serving = trees.iter().find(holds_pod).and_then(WorkloadTree::serving).or_else(by_status);
    for finding in assessment.symptoms.iter_mut().map(|symptom| &mut symptom.finding) {
        finding.serving = serving;
        finding.path.splice(..0, workload.map(|workload| cluster.reference(workload)));
    }
    target.resources.iter_mut().for_each(|row| (row.ready, row.serving) = (None, None));
}
