//! The images that a resource's workloads name and run.

use std::collections::BTreeSet;

use super::tree::WorkloadTree;
use crate::diagnose::finding::Template;
use crate::diagnose::read::ClusterView;
use crate::model::json::{items, text};
use crate::model::{ImageName, Kind, Object, Pod, PodTemplate, Stamp, Typed};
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
        return vec![template(deciding(cron_job.template()), Vec::new(), false)];
    }
    let of_tree = |tree: &WorkloadTree<'_>| {
        let has_failed = tree
            .workload
            .map_or(tree.current().all(|pod| pod.has_ended()), |workload| workload.job_failure().is_some());
        let has_ended = !tree.serves() && (tree.is_complete() || has_failed);
        let active = || tree.current().filter(Typed::is_active);
        let of_workload = tree
            .workload
            .map(|workload| template(deciding(workload.template()), active().map(pulled).collect(), has_ended));
        // Nothing replaces the pods of a bare ReplicaSet when its template changes, so there each pod counts too.
        let is_replaced =
            tree.workload.is_some() && (tree.of_kind(&Kind::REPLICA_SET).is_none() || tree.chain.len() > 1);
        let pods = tree.current().filter(|pod| !is_replaced && (pod.is_active() || tree.workload.is_none()));
        of_workload
            .into_iter()
            .chain(pods.map(|pod| template(in_use(pod), vec![pulled(pod)], pod.has_ended())))
            .collect::<Vec<_>>()
    };
    trees.iter().flat_map(of_tree).collect()
}

/// An init container's image counts only if no container that keeps running uses its repository.
fn deciding(template: PodTemplate<'_>) -> Vec<String> {
    let repository = |image: &str| ImageName::parse(image).map(|name| name.repository);
    let running: Vec<_> = template.running_containers().map(|container| text(&container["image"])).collect();
    let is_outranked =
        |image: &str| !running.contains(&image) && running.iter().any(|other| repository(other) == repository(image));
    template.images().filter(|image| !is_outranked(image)).map(str::to_owned).collect()
}

/// A pod's image can be changed in place, and its container keeps the old one until the kubelet has restarted it. The status may
/// also name another tag of the same digest, so it is believed only for a container that started before the change.
fn in_use(pod: Typed<'_, Pod>) -> Vec<String> {
    let mut value = pod.object.to_value();
    let written = pod.meta().spec_written;
    for status in items(&value["status"]["containerStatuses"]).to_vec() {
        let started = Stamp::of(&status["state"]["running"]["startedAt"]);
        let is_from_before = started.is_before(written)
            || written.0.is_none() && pod.meta().generation > 1 && status["restartCount"] == 0;
        let containers = value["spec"]["containers"].as_array_mut().into_iter().flatten();
        containers
            .filter(|container| {
                is_from_before && container["name"] == status["name"] && !text(&status["image"]).starts_with("sha256:")
            })
            .for_each(|container| container["image"] = status["image"].clone());
    }
    deciding(PodTemplate(&value))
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
