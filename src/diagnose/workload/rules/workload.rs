//! A Deployment, StatefulSet or DaemonSet holds back its own update, or has run out of time.

use serde_json::Value;

use crate::diagnose::finding::{Need, Symptom, from_condition, from_event, from_fields};
use crate::diagnose::workload::tree::WorkloadTree;
use crate::model::{Kind, Pod, Typed, Workload};
use crate::report::words::listed;
use crate::report::{Code, NextStep, Verdict};

pub(super) fn paused(tree: &WorkloadTree<'_>) -> Option<Symptom> {
    let deployment = tree.of_kind(&Kind::DEPLOYMENT).filter(|deployment| deployment.spec.paused)?;
    let condition = deployment.condition("Progressing").filter(|condition| condition.reason == "DeploymentPaused");
    let (cluster, name) = (&tree.cluster, format!("deployment/{}", deployment.meta().name));
    let symptom = Symptom::waiting(Code::Paused, format!("{} is paused", deployment.object.title()))
        .evidence(condition.map(from_condition))
        .evidence(from_fields("spec", [("paused", true.into())]))
        .since(condition.map(|condition| condition.last_transition_time).unwrap_or_default())
        .step(format!(
            "It is held until someone resumes it. If paused is set {}, change it there.",
            cluster.in_source()
        ))
        .run(
            "Otherwise this resumes it (it writes):",
            cluster.kubectl(tree.namespace(), &["rollout", "resume", &name]),
        );
    Some(tree.place(symptom, None))
}

pub(super) fn update_held(tree: &WorkloadTree<'_>) -> Option<Symptom> {
    let workload = tree
        .of_kind(&Kind::STATEFUL_SET)
        .or(tree.of_kind(&Kind::DAEMON_SET))
        .filter(|workload| workload.is_observed())?;
    let old: Vec<_> = tree.old().collect();
    let behind = workload.status.replicas.saturating_sub(workload.status.updated_replicas);
    if behind == 0 || old.is_empty() && tree.pods_were_read {
        return None;
    }
    let partition = workload.spec.update_strategy.rolling_update.partition;
    // A parallel StatefulSet that is waiting for a new pod is not held up by an old one.
    let awaits_new = workload.spec.pod_management_policy == "Parallel" && tree.current().any(|pod| !pod.is_ready());
    let broken = old.iter().copied().find(|pod| !awaits_new && is_broken(tree, pod));
    let names = if old.is_empty() { behind.to_string() } else { listed(old.iter().map(|pod| &pod.meta().name), 5) };
    let pods = ("pods of an old revision", names.into());
    let mut symptom = match broken.filter(|pod| workload.object.kind == Kind::STATEFUL_SET && ordinal(pod) >= partition)
    {
        _ if workload.updates_on_delete() => on_delete(tree, broken.or(old.last().copied()), pods),
        Some(pod) => stuck_on(tree, pod).evidence(from_fields("status", [pods])),
        None if behind <= partition => at_partition(tree, workload, pods)?,
        None => return None,
    };
    if let Some(pod) = broken.filter(|_| symptom.finding.verdict == Verdict::Waiting) {
        symptom.finding.verdict = Verdict::Retrying;
        symptom.needs.push(Need::Health(tree.cluster.reference(pod.object)));
        symptom = symptom.evidence(from_fields(&pod.object.title(), [("status", pod.status_column().into())]));
    }
    Some(tree.place(symptom.since(tree.revised), None))
}

fn on_delete(tree: &WorkloadTree<'_>, first: Option<Typed<'_, Pod>>, pods: (&str, Value)) -> Symptom {
    let summary = format!("{} replaces a pod only once someone deletes it", tree.object().title());
    Symptom::waiting(Code::UpdateHeld, summary)
        .evidence(from_fields("spec and status", [("updateStrategy.type", "OnDelete".into()), pods]))
        .step("Delete the old pods, one at a time.")
        .run("This deletes one (it writes):", first.and_then(|pod| delete(tree, pod)))
}

/// The first old pod that fails, of a workload that replaces none by itself.
pub(super) fn broken_under_on_delete<'a>(tree: &WorkloadTree<'a>) -> Option<Typed<'a, Pod>> {
    tree.workload.filter(|workload| workload.updates_on_delete() && workload.is_observed())?;
    tree.old().find(|pod| is_broken(tree, pod))
}

pub(super) fn with_replacement(tree: &WorkloadTree<'_>, pod: Typed<'_, Pod>, symptom: Symptom) -> Symptom {
    let step = "The pod is of an old revision. Deleting it gives it the new template (this writes):";
    symptom.run(step, delete(tree, pod))
}

/// A StatefulSet that updates in order waits for every pod to be ready, even one that the new template would mend.
/// <https://kubernetes.io/docs/concepts/workloads/controllers/statefulset/#forced-rollback>
fn stuck_on(tree: &WorkloadTree<'_>, pod: Typed<'_, Pod>) -> Symptom {
    let (title, name) = (tree.object().title(), &pod.meta().name);
    let state = pod
        .containers()
        .find_map(|container| container.status.state.waiting.as_ref().map(|waiting| waiting.message.as_str()));
    let fields = [("status", pod.status_column().into()), ("message", state.into())];
    Symptom::retrying(
        Code::UpdateHeld,
        format!("{title} waits for its broken old pod {name} before it will update anything"),
    )
    .evidence(from_fields(&format!("status of Pod/{name}"), fields))
    .step("Delete that pod, and it comes back with the new template.")
    .run("This deletes it (it writes):", delete(tree, pod))
}

/// The partition holds the update only once all the pods above it are ready. Until then the rollout is under way.
fn at_partition(tree: &WorkloadTree<'_>, workload: Typed<'_, Workload>, pods: (&str, Value)) -> Option<Symptom> {
    let (title, partition) = (workload.object.title(), workload.spec.update_strategy.rolling_update.partition);
    let is_at_rest = tree.current().all(|pod| pod.is_ready()) && workload.status.replicas >= workload.wanted();
    is_at_rest.then(|| {
        Symptom::waiting(Code::UpdateHeld, format!("{title} updates no pod below its partition of {partition}"))
            .evidence(from_fields(
                "spec and status",
                [("updateStrategy.rollingUpdate.partition", partition.into()), pods],
            ))
            .step(format!("It is held until the partition is lowered {}.", tree.cluster.in_source()))
    })
}

fn delete(tree: &WorkloadTree<'_>, pod: Typed<'_, Pod>) -> Option<NextStep> {
    tree.cluster.kubectl(tree.namespace(), &["delete", "pod", &pod.meta().name])
}

/// Whether an old pod has failed, or has been unready for too long.
fn is_broken(tree: &WorkloadTree<'_>, pod: &Typed<'_, Pod>) -> bool {
    let unready_since =
        pod.condition("Ready").map_or(pod.meta().creation_timestamp, |ready| ready.last_transition_time);
    let has_failed = pod.status_column().contains("BackOff") || pod.status_column().contains("Err");
    let is_stuck =
        has_failed && tree.cluster.has_lasted(tree.revised, 5) || tree.is_overdue(unready_since.max(tree.revised), 0);
    !pod.has("Ready") && is_stuck
}

fn ordinal(pod: &Typed<'_, Pod>) -> u32 {
    pod.meta().name.rsplit('-').next().and_then(|digits| digits.parse().ok()).unwrap_or(0)
}

/// This symptom is a finding of its own only if no pod has one. Otherwise it is folded into the pod's, and makes that `blocked`.
pub(super) fn deadline(tree: &WorkloadTree<'_>) -> Option<Symptom> {
    let (condition, deployment) = (tree.passed_deadline()?, tree.workload?);
    let cluster = &tree.cluster;
    let limits = [("progressDeadlineSeconds", deployment.spec.progress_deadline_seconds.into())];
    let starting = tree.current().find(|pod| pod.is_active() && !pod.is_ready());
    let warning = starting.and_then(|pod| cluster.events(pod.object).into_iter().rfind(|event| event.is_warning()));
    let symptom =
        Symptom::blocked(Code::DeadlineExceeded, format!("{} passed its progress deadline", deployment.object.title()))
            .evidence(from_condition(condition))
            .evidence(from_fields("spec", limits))
            .evidence(warning.map(|event| from_event(&event)))
            .since(condition.last_update_time)
            .proven(condition.last_update_time)
            .needs([Need::Health(cluster.reference(deployment.object))])
            .step(format!(
                "It still finishes if its pods turn ready. If they are only slow, raise the deadline {}.",
                cluster.in_source()
            ))
            .run("To see where it stands:", cluster.describe(starting.map_or(deployment.object, |pod| pod.object)));
    Some(tree.place(symptom, None))
}
