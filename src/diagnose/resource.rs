//! Assesses one live resource that deploys nothing, together with the workloads and pods under it.

use super::finding::{Assessment, Situation, Symptom};
use super::read::ClusterView;
use super::workload::rules::deletion;
use super::workload::tree::{self, WorkloadTree};
use super::workload::{images, of_tree, stuck_pods};
use super::{custom, workload};
use crate::model::{Health, Kind, Object};
use crate::report::{self, Code, ReadyPods, Serving, Verdict};

/// `namespace` is where to look for what a cluster-scoped resource owns.
pub fn assess<'a>(cluster: &ClusterView<'a>, object: &'a Object, namespace: &str) -> (Assessment, report::Resource) {
    let trees = tree::trees(cluster, object, namespace);
    let mut assessment = Assessment::default();
    if let Some(why) = object.malformed() {
        cluster.note_unread(cluster.place(&object.title(), &object.meta.namespace), format!("does not parse: {why}"));
        assessment.unverified.push(format!("{} could not be understood", object.title()));
    } else if object.meta.is_deleting() {
        assessment.under_way.push(format!("{} is being deleted", object.title()));
        assessment.symptoms.extend(deletion::stuck(cluster, object).map(|symptom| symptom.at(cluster, &[object])));
        assessment.symptoms.extend(trees.iter().flat_map(stuck_pods));
    } else {
        let is_well = match workload::of_object(cluster, object, &trees) {
            Some(own) => {
                assessment = own;
                assessment.is_proved = true;
                false
            }
            None => custom::assess(cluster, object, &mut assessment),
        };
        assessment.is_proved |=
            is_well || object.is_only_configuration() || trees.iter().any(|tree| tree.serves() && tree.is_complete());
        let serving = if let [only] = trees.as_slice() { only.serving() } else { None };
        assessment
            .symptoms
            .iter_mut()
            .filter(|symptom| !symptom.is_inherited)
            .for_each(|symptom| symptom.finding.serving = serving);
        for tree in &trees {
            let mut below = of_tree(tree);
            // A resource that is well may have Jobs that run or fail, such as a scheduled backup or a workflow's retry.
            if tree.chain.len() > 1 && !tree.serves() {
                below.under_way.retain(|_| !is_well && object.kind != Kind::CRON_JOB);
                below.apply(Situation::RunOf { owner: &object.title(), is_well });
            }
            assessment.absorb(below);
        }
        assessment.unverified.extend(cluster.hidden_under(object, namespace));
        workload::traffic::explain_api_service(cluster, object, &mut assessment);
        custom::allow_for_new_spec(cluster, object, &mut assessment);
        custom::explain_missing_secrets(cluster, &mut assessment);
    }
    if !assessment.is_proved && assessment.verdict() == Verdict::Healthy {
        assessment.not_judged.push(custom::title_with_phase(object));
    }
    assessment.templates = images::templates(cluster, object, &trees);
    let row = row(object, &trees, &assessment);
    for rollout in cluster.rollouts_that_refer_to(object) {
        assessment.notes.push(format!("{} runs the pod template of {}", rollout.title(), object.title()));
        assessment.absorb(assess(cluster, rollout, namespace).0);
    }
    (assessment, row)
}

/// The resource's line in the report's list of resources.
pub fn row(object: &Object, trees: &[WorkloadTree<'_>], assessment: &Assessment) -> report::Resource {
    let has = |fits: &dyn Fn(&Symptom) -> bool| assessment.symptoms.iter().any(fits);
    // In Argo CD's words, by which a workload with failing pods is only Progressing.
    let health = match assessment.verdict() {
        Verdict::Healthy
            if object.kind.is_plain_config() || !assessment.is_proved && !assessment.not_judged.is_empty() =>
        {
            None
        }
        Verdict::Healthy => Some(Health::Healthy),
        Verdict::Waiting => Some(Health::Suspended),
        Verdict::Unknown => Some(Health::Unknown),
        _ if has(&|symptom| {
            [Code::DeadlineExceeded, Code::ResourceFailing, Code::AppsetError].contains(&symptom.finding.code)
        }) =>
        {
            Some(Health::Degraded)
        }
        _ if has(&|symptom| symptom.finding.code == Code::JobFailed && symptom.needs.is_empty()) => {
            Some(Health::Degraded)
        }
        _ if object.kind == Kind::POD && assessment.has_failure() => Some(Health::Degraded),
        _ => Some(Health::Progressing),
    };
    let ready = |tree: &WorkloadTree<'_>| match (tree.serving(), tree.workload.filter(|_| tree.serves())) {
        (Some(serving), _) => Some((serving.old.saturating_add(serving.new), serving.wanted)),
        (None, workload) => workload.map(|workload| (workload.status.ready_replicas, workload.wanted())),
    };
    let ready =
        trees.iter().filter_map(ready).reduce(|sum, next| (sum.0.saturating_add(next.0), sum.1.saturating_add(next.1)));
    let pods = trees.iter().flat_map(|tree| &tree.pods).map(|member| member.pod);
    report::Resource {
        group: object.kind.group.to_string(),
        kind: object.kind.name.to_string(),
        namespace: object.meta.namespace.clone(),
        name: object.meta.name.clone(),
        health,
        ready: ready.map(|(ready, wanted)| ReadyPods { ready, wanted }),
        images: images::running(trees),
        serving: serving(trees),
        pods: pods
            .map(|pod| report::Pod {
                name: pod.meta().name.clone(),
                ready: pod.ready_column(),
                status: pod.status_column(),
                restarts: pod.restarts_column(),
            })
            .collect(),
        ..report::Resource::default()
    }
}

/// The ready pods of all the workloads together. `None` unless the pods of each were read.
fn serving(trees: &[WorkloadTree<'_>]) -> Option<Serving> {
    let each: Option<Vec<_>> = trees.iter().filter(|tree| tree.serves()).map(WorkloadTree::serving).collect();
    each?.into_iter().reduce(|sum, next| Serving {
        old: sum.old.saturating_add(next.old),
        new: sum.new.saturating_add(next.new),
        wanted: sum.wanted.saturating_add(next.wanted),
    })
}
