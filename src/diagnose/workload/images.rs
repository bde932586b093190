//! The images that a resource's workloads name and run.

use std::collections::BTreeSet;

use super::tree::WorkloadTree;
use crate::diagnose::finding::Template;
use crate::diagnose::read::ClusterView;
use crate::model::json::items;
use crate::model::{Kind, Object, Pod, Typed};
use crate::report::words::printable;

/// What `--image` is compared with: one entry for each workload at or under `object`.
pub fn templates(cluster: &ClusterView<'_>, object: &Object, trees: &[WorkloadTree<'_>]) -> Vec<Template> {
    if cluster.reader.question().images.is_empty() {
        return Vec::new();
    }
    let template =
        |images, pulled, has_ended| Template { resource: cluster.reference(object), images, pulled, has_ended };
    // A CronJob's runs are of earlier templates, and its next run may be a day away.
    if let Some(cron_job) = object.workload().filter(|_| object.kind == Kind::CRON_JOB) {
        return vec![template(cron_job.template().images().map(str::to_owned).collect(), Vec::new(), false)];
    }
    let of_tree = |tree: &WorkloadTree<'_>| {
        let has_failed = tree
            .workload
            .map_or(tree.current().all(|pod| pod.has_ended()), |workload| workload.job_failure().is_some());
        template(
            named(tree),
            tree.current().filter(Typed::is_active).map(pulled).collect(),
            !tree.serves() && (tree.is_complete() || has_failed),
        )
    };
    trees.iter().map(of_tree).collect()
}

/// The images of the pods that are active, old and new. A workload whose pods were not read gives its template's.
pub fn running(trees: &[WorkloadTree<'_>]) -> Vec<String> {
    let of_tree = |tree: &WorkloadTree<'_>| {
        let active: Vec<_> =
            tree.pods.iter().map(|member| member.pod).filter(Typed::is_active).flat_map(of_pod).collect();
        if active.is_empty() { named(tree) } else { active }
    };
    trees.iter().flat_map(of_tree).collect::<BTreeSet<_>>().iter().map(|image| printable(image)).collect()
}

fn named(tree: &WorkloadTree<'_>) -> Vec<String> {
    tree.workload.map_or_else(
        || tree.current().flat_map(of_pod).collect(),
        |workload| workload.template().images().map(str::to_owned).collect(),
    )
}

fn of_pod(pod: Typed<'_, Pod>) -> Vec<String> {
    pod.containers().map(|container| container.spec.image.clone()).collect()
}

/// The digests that the container runtime reports for the pod's images.
fn pulled(pod: Typed<'_, Pod>) -> Vec<String> {
    let status = &pod.object.to_value()["status"];
    let statuses = ["initContainerStatuses", "containerStatuses"].into_iter().flat_map(|field| items(&status[field]));
    statuses.filter_map(|status| Some(status["imageID"].as_str()?.split_once('@')?.1.to_owned())).collect()
}
