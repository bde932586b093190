//! Builds the tree of a workload, and decides for each kind which revision is the current one.

use super::changes::same_template;
use super::workload_tree::{Derived, Member};
use super::{Past, WorkloadTree, owned};
use crate::diagnose::read::ClusterView;
use crate::model::json::items;
use crate::model::{Kind, Object, Pod, Stamp, Typed, Workload};
use crate::report::LastGood;

/// A pod that appears within this many seconds of its ReplicaSet is one of its first, and no replacement.
const FIRST_POD_SECONDS: i64 = 10;

pub(super) type Chain<'a> = Vec<&'a Object>;

const REVISION_HASH: &str = "controller-revision-hash";

pub(super) fn of_workload<'a>(
    cluster: &ClusterView<'a>,
    chain: Chain<'a>,
    workload: Typed<'a, Workload>,
) -> Vec<WorkloadTree<'a>> {
    let kind = &workload.object.kind;
    if *kind == Kind::CRON_JOB {
        return of_cron_job(cluster, &chain, workload);
    }
    let trusts_status = cluster.trusts_status(workload);
    let pods = if trusts_status { None } else { cluster.under(Kind::POD, workload) };
    let all = pods.unwrap_or_default();
    let mut tree = WorkloadTree {
        cluster: cluster.clone(),
        chain,
        workload: Some(workload),
        creator: Some(workload),
        revised: workload.meta().creation_timestamp,
        pods: members(cluster, all, workload.object, true),
        pods_were_read: pods.is_some(),
        past: Past::Unknown,
        derived: Derived::default(),
    };
    if *kind == Kind::DEPLOYMENT && !trusts_status {
        deployment(&mut tree, workload, all);
    } else if *kind == Kind::STATEFUL_SET || *kind == Kind::DAEMON_SET {
        revisioned(&mut tree, workload);
    }
    // A file may hold some pods of the namespace and not these.
    let has_pods = workload.status.replicas > 0 || workload.has_active();
    tree.pods_were_read &= !(cluster.reader.is_file() && has_pods && tree.pods.is_empty());
    vec![tree]
}

fn members<'a>(cluster: &ClusterView<'a>, pods: &'a [Object], owner: &Object, is_current: bool) -> Vec<Member<'a>> {
    let owned = cluster.reader.owned_in(pods, owner).into_iter();
    owned.filter_map(Object::pod).map(|pod| Member { pod, is_current }).collect()
}

fn owned_workloads<'a>(cluster: &ClusterView<'a>, objects: &'a [Object], owner: &Object) -> Vec<Typed<'a, Workload>> {
    cluster.reader.owned_in(objects, owner).into_iter().filter_map(Object::workload).collect()
}

/// The current ReplicaSet is the oldest one whose template equals the Deployment's.
/// <https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/deployment/util/deployment_util.go>
fn deployment<'a>(tree: &mut WorkloadTree<'a>, deployment: Typed<'a, Workload>, pods: &'a [Object]) {
    let listed = tree.cluster.under(Kind::REPLICA_SET, deployment);
    let sets = owned_workloads(&tree.cluster, listed.unwrap_or_default(), deployment.object);
    let matching = sets.iter().filter(|set| same_template(&set.spec.template, &deployment.spec.template));
    // A webhook can change a ReplicaSet's template. The ReplicaSet then still has the Deployment's revision number.
    let numbered = || {
        let number =
            revision_number(deployment.object).filter(|_| deployment.is_observed() && !deployment.spec.paused)?;
        sets.iter().find(|set| revision_number(set.object) == Some(number))
    };
    let current = matching.min_by_key(|set| set.meta().creation_timestamp).or_else(numbered).copied();
    adopt_replica_sets(tree, &sets, current, pods);
    if sets.is_empty() {
        tree.past = Past::Unknown;
        // One label of the selector narrows the search, which would otherwise scan every pod for every Deployment.
        let label = deployment.spec.selector["matchLabels"].as_object().and_then(|labels| labels.iter().next());
        let candidates = match label.and_then(|(key, value)| Some((key, value.as_str()?))) {
            Some((key, value)) => tree.cluster.reader.labelled_in(pods, key, value),
            None => pods.iter().collect(),
        };
        let owned = candidates.into_iter().filter(|pod| owned::owns(deployment.object, pod)).filter_map(Object::pod);
        tree.pods = owned.map(|pod| Member { pod, is_current: seems_current(deployment, pod) }).collect();
    }
}

/// For when no ReplicaSet could be read. The Deployment's Progressing condition names the current one.
fn seems_current(deployment: Typed<'_, Workload>, pod: Typed<'_, Pod>) -> bool {
    let named = deployment.named_replica_set();
    let containers = items(&deployment.spec.template["spec"]["containers"]);
    let has_images =
        containers.iter().all(|wanted| pod.containers().any(|container| wanted["image"] == container.spec.image));
    deployment.is_observed()
        && named.map_or(has_images, |set| pod.meta().owner_references.iter().any(|owner| owner.name == set))
}

pub(super) fn adopt_replica_sets<'a>(
    tree: &mut WorkloadTree<'a>,
    sets: &[Typed<'a, Workload>],
    current: Option<Typed<'a, Workload>>,
    pods: &'a [Object],
) {
    let is_current =
        |set: &Typed<'_, Workload>| current.is_some_and(|workload| std::ptr::eq(workload.object, set.object));
    tree.creator = current;
    tree.revised = current.map(|set| set.meta().creation_timestamp).unwrap_or_default();
    tree.pods = sets.iter().flat_map(|set| members(&tree.cluster, pods, set.object, is_current(set))).collect();
    let earlier = || sets.iter().filter(|set| !is_current(set));
    // A ReplicaSet without a ready pod may have worked until a drain or an eviction replaced its pods.
    let never_worked = |set: &Typed<'_, Workload>| {
        let start = set.meta().creation_timestamp.plus(FIRST_POD_SECONDS);
        let pods: Vec<_> = tree.pods.iter().filter(|member| member.pod.meta().is_owned_by(set.object)).collect();
        let was_never_ready = |pod: Typed<'_, Pod>| {
            let changed = pod.condition("Ready").map(|ready| ready.last_transition_time);
            !pod.is_ready() && changed.unwrap_or(pod.meta().creation_timestamp).is_before(start)
        };
        !pods.is_empty() && pods.iter().all(|member| was_never_ready(member.pod))
    };
    // Of the ReplicaSets that a failing rollout leaves behind, the controller keeps replicas only for one that has served.
    let rank = |set: &&Typed<'_, Workload>| (set.status.ready_replicas > 0, set.wanted() > 0, age_order(set.object));
    tree.past = match earlier().filter(|set| !never_worked(set)).max_by_key(rank) {
        Some(set) => Past::Revision {
            object: set.object,
            template: &set.view.spec.template,
            good: LastGood {
                number: revision_number(set.object),
                replaced: first_after(set.object, sets.iter().map(|set| set.object)),
                is_known_to_work: set.status.ready_replicas > 0,
            },
        },
        None if earlier().next().is_some() => Past::NeverWorked,
        None if current.is_some_and(|set| revision_number(set.object).unwrap_or(1) == 1) => Past::Nothing,
        None => Past::Unknown,
    };
}

/// When the revision that followed `good` was made.
fn first_after<'a>(good: &Object, revisions: impl Iterator<Item = &'a Object>) -> Stamp {
    let made = revisions.map(|revision| revision.meta.creation_timestamp);
    made.filter(|made| good.meta.creation_timestamp.is_before(*made)).min().unwrap_or_default()
}

/// The annotation `deployment.kubernetes.io/revision`, or the same under another controller's prefix.
fn revision_number(object: &Object) -> Option<u64> {
    object.meta.annotations.iter().find_map(|(key, value)| key.ends_with("/revision").then(|| value.parse().ok())?)
}

pub(super) fn age_order(object: &Object) -> (Option<u64>, Stamp) {
    (revision_number(object), object.meta.creation_timestamp)
}

/// StatefulSets and DaemonSets keep their templates in ControllerRevisions, and label each pod with one's hash.
fn revisioned<'a>(tree: &mut WorkloadTree<'a>, workload: Typed<'a, Workload>) {
    if tree.is_complete() && tree.current().all(|pod| pod.is_ready() && pod.restarts_column() == 0) {
        return;
    }
    let mut revisions = tree.cluster.owned_by(Kind::CONTROLLER_REVISION, tree.namespace(), workload.object);
    revisions.sort_by_key(|revision| revision.at("/revision").as_u64());
    let template = |revision: &'a Object| revision.at("/data/spec/template");
    let newest = revisions
        .last()
        .filter(|object| workload.is_observed() || same_template(template(object), &workload.spec.template));
    // A StatefulSet's pods carry the revision's whole name, and a DaemonSet's only its hash.
    let is_of =
        |pod: Typed<'_, Pod>, name: &str| pod.meta().label(REVISION_HASH).is_some_and(|hash| name.ends_with(hash));
    let named = Some(&workload.status.update_revision).filter(|name| !name.is_empty() && workload.is_observed());
    let name = named.or(newest.map(|revision| &revision.meta.name));
    let generation = workload.meta().annotation("deprecated.daemonset.template.generation");
    for member in &mut tree.pods {
        let has_generation = generation.is_some() && member.pod.meta().label("pod-template-generation") == generation;
        let cannot_tell = name.is_none() && generation.is_none() && workload.is_observed();
        member.is_current = has_generation || cannot_tell || name.is_some_and(|name| is_of(member.pod, name));
    }
    tree.creator = tree.creator.filter(|_| workload.is_observed() || newest.is_some());
    tree.revised = newest.map_or(tree.revised, |revision| revision.meta.creation_timestamp);
    let worked = |object: &Object| {
        object.meta.name == workload.status.current_revision
            || tree.old().any(|pod| pod.is_ready() && is_of(pod, &object.meta.name))
    };
    let earlier = revisions.iter().filter(|revision| Some(&revision.meta.name) != name);
    tree.past = match earlier.max_by_key(|revision| worked(revision)) {
        Some(object) => {
            let (number, replaced) = (object.at("/revision").as_u64(), first_after(object, revisions.iter().copied()));
            Past::Revision {
                object,
                template: template(object),
                good: LastGood { number, replaced, is_known_to_work: worked(object) },
            }
        }
        None if revisions.is_empty() => Past::Unknown,
        None => Past::Nothing,
    };
}

/// One tree for the CronJob's last Job that has ended, and one for each Job that has started since.
fn of_cron_job<'a>(
    cluster: &ClusterView<'a>,
    chain: &[&'a Object],
    cron_job: Typed<'a, Workload>,
) -> Vec<WorkloadTree<'a>> {
    let mut jobs = owned_workloads(cluster, cluster.search(Kind::JOB, &cron_job.meta().namespace), cron_job.object);
    jobs.sort_by_key(|job| job.meta().creation_timestamp);
    let has_succeeded = |job: &&Typed<'_, Workload>| job.true_condition("Complete").is_some();
    let past = jobs.iter().rfind(has_succeeded).map_or(Past::Unknown, |job| Past::Revision {
        object: job.object,
        template: &job.view.spec.template,
        good: LastGood { number: None, replaced: Stamp(None), is_known_to_work: true },
    });
    let template = cron_job.view.template().0;
    let last_ended = jobs.iter().rposition(|job| has_succeeded(&job) || job.job_failure().is_some());
    // Successful runs can be cleaned up while older failures stay.
    let is_overtaken = |job: &Typed<'_, Workload>| {
        job.job_failure()
            .is_some_and(|condition| condition.last_transition_time.is_before(cron_job.status.last_successful_time))
    };
    // A run of an old template counts while it runs, as it can keep the next from starting.
    let is_of_present =
        |job: &Typed<'_, Workload>| job.job_failure().is_none() || same_template(&job.spec.template, template);
    let telling = jobs[last_ended.unwrap_or(0)..].iter().filter(|job| !is_overtaken(job) && is_of_present(job));
    let trees = telling.flat_map(|job| of_workload(cluster, [chain, &[job.object]].concat(), *job));
    trees.map(|tree| WorkloadTree { past, ..tree }).collect()
}

pub(super) fn of_pods<'a>(cluster: &ClusterView<'a>, chain: Chain<'a>, pods: Vec<Typed<'a, Pod>>) -> WorkloadTree<'a> {
    let pods = pods.into_iter().map(|pod| Member { pod, is_current: true }).collect();
    let (cluster, revised) = (cluster.clone(), Stamp(None));
    WorkloadTree {
        cluster,
        chain,
        workload: None,
        creator: None,
        revised,
        pods,
        pods_were_read: true,
        past: Past::Unknown,
        derived: Derived::default(),
    }
}
