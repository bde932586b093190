//! A rollout is under way by its status, no rule finds a fault, and nothing has changed for too long. The status itself is then
//! the finding.

use crate::diagnose::finding::{Symptom, from_fields};
use crate::diagnose::workload::tree::WorkloadTree;
use crate::model::pod::Container;
use crate::model::{Pod, Stamp, Typed, Workload};
use crate::report::words::span;
use crate::report::{Cause, Code, MergeScope};

/// A controller answers within seconds, unless it is restarting or far behind.
const ANSWER_SECONDS: i64 = 300;
/// As long as a Deployment's default progress deadline, and longer than a Job's longest pause between two pods.
const STANDSTILL_SECONDS: i64 = 600;

/// `awaited` says what is under way. This never blocks, since a controller or a kubelet may yet catch up.
pub fn find(tree: &WorkloadTree<'_>, awaited: &str) -> Option<Symptom> {
    match tree.workload.filter(|workload| tree.serves() && !workload.is_observed()) {
        Some(workload) => unanswered(tree, workload),
        None if tree.pods_were_read => stands_still(tree, awaited),
        None => None,
    }
}

/// Only `managedFields` say when the spec was written.
fn unanswered(tree: &WorkloadTree<'_>, workload: Typed<'_, Workload>) -> Option<Symptom> {
    let (meta, since) = (workload.meta(), workload.meta().last_written());
    if meta.spec_written.0.is_none() || !tree.cluster.has_lasted(since, ANSWER_SECONDS) {
        return None;
    }
    let fields =
        [("generation", meta.generation.into()), ("observedGeneration", workload.status.observed_generation.into())];
    let symptom = stale(tree, format!("No controller has seen the new spec of {}", workload.object.title()));
    Some(tree.place(symptom.evidence(from_fields("metadata and status", fields)).since(since), None))
}

fn stands_still(tree: &WorkloadTree<'_>, awaited: &str) -> Option<Symptom> {
    let (cluster, title) = (&tree.cluster, tree.object().title());
    let pods = || tree.pods.iter().map(|member| member.pod);
    let of_workload = tree.workload.map(|workload| workload.last_changed()).unwrap_or_default();
    let changed = pods().map(last_change).fold(of_workload.max(tree.revised), Stamp::max);
    let unready = tree.current().find(|pod| pod.is_active() && !(pod.is_ready() && tree.serves()));
    let since = if tree.serves() { changed.plus(allowed_seconds(tree, unready)) } else { due_to_end(tree, changed) };
    let quiet = span(changed.seconds_until(cluster.now()).filter(|_| cluster.has_lasted(since, STANDSTILL_SECONDS))?);
    let Some(pod) = unready else {
        let workload = tree.workload?;
        let ready = pods().filter(Typed::is_ready).count();
        let fields = [
            ("pods wanted", workload.wanted().into()),
            ("updated, by its status", tree.serves().then_some(workload.status.updated_replicas).into()),
            ("ready, by its status", workload.status.ready_replicas.into()),
            ("ready, by their own", ready.into()),
        ];
        let summary = format!("The status of {title} has not moved for {quiet}, although none of its pods is at fault");
        return Some(tree.place(stale(tree, summary).evidence(from_fields("status", fields)).since(since), None));
    };
    let fields = [("status", pod.status_column().into()), ("ready", pod.ready_column().into())];
    let symptom = Symptom::retrying(Code::DeadlineExceeded, format!("{awaited}, and nothing has changed for {quiet}"))
        .evidence(from_fields(&format!("status of {}", pod.object.title()), fields))
        .since(since)
        .step("Nothing says why. The pod's status may be old, so check the kubelet on its node.")
        .run("To see the pod:", cluster.describe(pod.object));
    Some(tree.place_at_pod(symptom, pod))
}

fn stale(tree: &WorkloadTree<'_>, summary: String) -> Symptom {
    let cluster = &tree.cluster;
    Symptom::retrying(Code::NotReconciled, summary)
        .cause(MergeScope::Everywhere, Cause::Component(cluster.place("kube-controller-manager", "")))
        .step("Check that kube-controller-manager runs, and that no webhook refuses its writes.")
        .run("To see the last attempts:", cluster.describe(tree.object()))
}

/// The time of a deletion already includes its grace period, so it can lie ahead.
fn last_change(pod: Typed<'_, Pod>) -> Stamp {
    let runs = pod.containers().flat_map(|it| it.status.state.running.iter().chain(it.last_run()));
    let conditions = pod.status.conditions.iter().map(|condition| condition.last_transition_time);
    let times = runs.flat_map(|run| [run.started_at, run.finished_at]).chain(conditions);
    times.fold(pod.meta().creation_timestamp.max(pod.meta().deletion_timestamp), Stamp::max)
}

/// How long the spec lets a pod take to count as available.
fn allowed_seconds(tree: &WorkloadTree<'_>, unready: Option<Typed<'_, Pod>>) -> i64 {
    let of_container = |Container { spec, .. }: Container<'_>| {
        spec.startup_probe
            .as_ref()
            .map_or(0, |probe| probe.seconds_for(probe.failure_threshold))
            .saturating_add(spec.readiness_probe.as_ref().map_or(0, |probe| probe.seconds_for(probe.success_threshold)))
    };
    let to_start = unready.and_then(|pod| pod.containers().map(of_container).max()).unwrap_or(0);
    to_start.saturating_add(tree.workload.map_or(0, |workload| workload.spec.min_ready_seconds).into())
}

/// A Job or a task may run for any time. It should have ended once none of its containers runs, or at its own deadline.
fn due_to_end(tree: &WorkloadTree<'_>, changed: Stamp) -> Stamp {
    let runs = |pod: Typed<'_, Pod>| pod.is_active() && pod.containers().any(|it| it.status.state.running.is_some());
    match tree.workload {
        Some(job) if !["", "kubernetes.io/job-controller"].contains(&job.spec.managed_by.as_str()) => Stamp(None),
        Some(job) if job.wanted() == 0 => Stamp(None),
        _ if !tree.current().any(runs) => changed,
        job => {
            job.and_then(|job| Some(job.status.start_time.plus(job.spec.active_deadline_seconds?))).unwrap_or_default()
        }
    }
}
