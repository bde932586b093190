//! A Job, or a pod that is meant to end, has failed or is suspended.

use super::spec_fault::memory_limit;
use super::wording::at_admission;
use crate::diagnose::finding::{Need, Symptom, from_condition, from_event, from_fields};
use crate::diagnose::read::{ClusterView, STALL_SECONDS};
use crate::diagnose::workload::tree::{PodContext, WorkloadTree, same_template};

use crate::model::project::due_after;
use crate::model::{Kind, Object, Pod, Stamp, Typed, Workload};
use crate::report::words::{counted, instant};
use crate::report::{Cause, Code, Evidence, MergeScope};

/// Applies to a Job, to a bare pod, and to a pod that a custom resource runs.
pub(super) fn failed(tree: &WorkloadTree<'_>) -> Option<Symptom> {
    let job = tree.of_kind(&Kind::JOB);
    if tree.is_complete() || job.is_some_and(|job| job.has_succeeded()) || job.is_none() && tree.workload.is_some() {
        return None;
    }
    let (cluster, failure) = (&tree.cluster, job.and_then(|job| job.view.job_failure()));
    let has_exited = |pod: &Typed<'_, Pod>| pod.has_failed() && (failure.is_some() || !pod.was_evicted_or_rejected());
    let pod = tree.current().filter(has_exited).max_by_key(|pod| pod.meta().creation_timestamp);
    // An earlier failed pod stops counting once the Job's next pod has been ready for a while.
    let is_recovering =
        tree.current().any(|pod| pod.is_ready() && cluster.has_lasted(pod.meta().creation_timestamp, STALL_SECONDS));
    // The Job goes on with its other indexes, but without a `successPolicy` it can only end as Failed.
    let lost_indexes = job.filter(|job| failure.is_none() && job.spec.success_policy.is_null());
    let lost_indexes = lost_indexes.map(|job| job.view.status.failed_indexes.as_str()).filter(|it| !it.is_empty());
    if failure.is_none() && lost_indexes.is_none() && (pod.is_none() || is_recovering) {
        return None;
    }
    let mut symptom =
        failed_run(tree, failure.is_some() || lost_indexes.is_some()).evidence(failure.map(from_condition));
    if let Some(indexes) = lost_indexes {
        symptom.finding.summary.push_str(&format!(" at index {indexes}, which has no retries left"));
        symptom = symptom.evidence(from_fields("status", [("failedIndexes", indexes.into())]));
    }
    if let Some(pod) = pod.filter(|pod| pod.lost_its_node()) {
        let step = "The pod lost its node, and the Job counted that as a failure. A podFailurePolicy that ignores \
                    DisruptionTarget prevents this. To run it again, make the Job anew.";
        symptom = symptom.evidence(pod.condition("DisruptionTarget").map(from_condition));
        symptom.finding.next = vec![step.into()];
    }
    let container = pod.and_then(|pod| Some((PodContext { tree, pod }, pod.view.culprit()?)));
    if let Some((context, container)) = container {
        let was_killed = container.last_run().is_some_and(|run| run.reason == "OOMKilled");
        symptom = context
            .with_last_run(symptom, container)
            .evidence(memory_limit(context, container).filter(|_| was_killed))
            .cause(MergeScope::Resource, Cause::Unnamed);
    }
    let status = |pod: Typed<'_, Pod>| {
        Evidence::new(format!("status of {} ({})", pod.object.title(), pod.status.reason), &pod.status.message)
    };
    symptom = symptom
        .evidence(pod.map(status))
        .evidence(job.filter(|_| container.is_none()).and_then(|job| last_pod_warning(cluster, job)))
        .evidence(
            job.filter(|_| lost_indexes.is_none())
                .and_then(|job| limits(job, failure.map(|condition| condition.reason.as_str()))),
        );
    if let Some(failure) = failure {
        symptom = symptom.since(failure.last_transition_time);
    }
    Some(match pod {
        Some(pod) => tree.place_at_pod(symptom, pod),
        None => tree.place(symptom.step("Its pods are gone, and their logs with them."), None),
    })
}

/// The verdict is `blocked` only if the Job has no retries left, and has no owner that will start another.
fn failed_run(tree: &WorkloadTree<'_>, is_final: bool) -> Symptom {
    let (cluster, root, place) = (&tree.cluster, tree.root(), tree.cluster.in_source());
    let step = match root.workload().filter(|_| root.kind == Kind::CRON_JOB) {
        Some(it) => format!("Correct it {place}. The next run follows the schedule \"{}\".", it.spec.schedule),
        None => format!("Correct it {place}, unless the next try can be expected to pass."),
    };
    match (is_final || tree.object().kind == Kind::POD, tree.chain.len() > 1) {
        (true, false) => Symptom::blocked(Code::JobFailed, format!("{} has failed", root.title()))
            .step(format!("Correct it {place}. It runs again only when it is made anew.")),
        (true, true) => {
            Symptom::retrying(Code::JobFailed, format!("The last run of {} failed", root.title())).step(step)
        }
        // Whatever keeps the next try from starting matters more.
        (false, _) => Symptom::retrying(Code::JobFailed, format!("A pod of {} has failed", root.title()))
            .needs([Need::Health(cluster.reference(tree.object()))])
            .step(step),
    }
}

/// The last warning about a Job's pods. A Job that gives up deletes its running pods, but their events stay for a while.
/// <https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/job/job_controller.go>
fn last_pod_warning(cluster: &ClusterView<'_>, job: Typed<'_, Workload>) -> Option<Evidence> {
    let own = cluster.events(job.object);
    let pods = own.iter().filter_map(|event| event.view.message.strip_prefix("Created pod: "));
    let of_pods = pods.filter_map(|pod| cluster.events_named(&job.meta().namespace, "Pod", pod)).flatten();
    let refusals = own.iter().copied().filter(|event| event.reason == "FailedCreate");
    let events = of_pods.filter(|event| event.is_warning()).chain(refusals);
    // A short event such as "Error: ErrImagePull" comes after the longer one that says why.
    events.max_by_key(|event| (event.message.len() > 30, event.order())).map(|event| from_event(&event))
}

fn limits(job: Typed<'_, Workload>, reason: Option<&str>) -> Option<Evidence> {
    let tries =
        [("failed so far", counted(job.status.failed, "pod").into()), ("backoffLimit", job.spec.backoff_limit.into())];
    match reason {
        Some("DeadlineExceeded") => {
            Some(from_fields("spec", [("activeDeadlineSeconds", job.spec.active_deadline_seconds.into())]))
        }
        Some(_) => None,
        None => Some(from_fields("spec and status", tries)),
    }
}

pub(super) fn suspended(tree: &WorkloadTree<'_>) -> Option<Symptom> {
    let job = tree
        .of_kind(&Kind::JOB)
        .filter(|job| job.spec.suspend && !tree.is_complete() && job.job_failure().is_none())?;
    let condition = job.true_condition("Suspended");
    let symptom = Symptom::waiting(Code::ResourceSuspended, format!("{} is suspended", job.object.title()))
        .evidence(condition.map(from_condition))
        .evidence(from_fields("spec", [("suspend", true.into())]))
        .since(condition.map(|condition| condition.last_transition_time).unwrap_or_default())
        .step(format!("It is held until a queue admits it, or suspend is set to false {}.", tree.cluster.in_source()));
    Some(tree.place(symptom, None))
}

/// When the runs of a CronJob began to fail. Unknown unless the last run that has ended failed.
pub fn failing_since(cluster: &ClusterView<'_>, cron_job: Typed<'_, Workload>) -> Stamp {
    let jobs = cluster.owned_by(Kind::JOB, &cron_job.meta().namespace, cron_job.object);
    let jobs: Vec<_> = jobs.into_iter().filter_map(Object::workload).collect();
    let successes = jobs.iter().filter(|job| job.has_succeeded()).map(|job| job.meta().creation_timestamp);
    let succeeded = successes.fold(cron_job.status.last_successful_time, Stamp::max);
    let is_of_series = |job: &&Typed<'_, Workload>| same_template(&job.spec.template, cron_job.template().0);
    let failures = jobs.iter().filter(is_of_series).filter_map(|job| {
        Some((job.job_failure()?.last_transition_time, job.meta().creation_timestamp)).filter(|(at, _)| *at > succeeded)
    });
    failures.min().map_or(Stamp(None), |(failed, created)| first_unsuccessful(cron_job, created).or(failed))
}

/// By default a CronJob keeps only its last failed Job. Its schedule shows whether runs were due between its last success and the
/// run that was `created`, provided that the schedule is known not to have changed.
fn first_unsuccessful(cron_job: Typed<'_, Workload>, created: Stamp) -> Stamp {
    let written = cron_job.meta().spec_written;
    let schedule = match cron_job.spec.schedule.as_str() {
        "@hourly" => "0 * * * *",
        "@daily" | "@midnight" => "0 0 * * *",
        "@weekly" => "0 0 * * 0",
        "@monthly" => "0 0 1 * *",
        fields => fields,
    };
    let due = |time: Stamp| Stamp(time.0.and_then(|time| due_after(schedule, &cron_job.spec.time_zone, time)));
    let first = due(written.max(cron_job.status.last_successful_time));
    let is_earlier_run = written.0.is_some() && due(first).is_before(created.plus(1));
    if is_earlier_run { first } else { Stamp(None) }
}

/// For a CronJob none of whose Jobs could be seen. Its own status shows that the last run did not succeed.
pub fn last_run_failed(cluster: &ClusterView<'_>, cron_job: Typed<'_, Workload>) -> Option<Symptom> {
    let status = &cron_job.status;
    if cron_job.has_active() || !status.last_successful_time.is_before(status.last_schedule_time) {
        return None;
    }
    let times = [("lastScheduleTime", status.last_schedule_time), ("lastSuccessfulTime", status.last_successful_time)];
    let symptom =
        Symptom::retrying(Code::JobFailed, format!("The last run of {} did not succeed", cron_job.object.title()))
            .evidence(from_fields("status", times.map(|(name, time)| (name, time.0.map(instant).into()))))
            .since(first_unsuccessful(cron_job, status.last_schedule_time).or(status.last_schedule_time))
            .step(format!("The next run follows the schedule \"{}\".", cron_job.spec.schedule));
    Some(symptom.run("To see its runs:", cluster.describe(cron_job.object)))
}

/// The API server refuses the Jobs that a CronJob creates.
pub fn refused_run(cluster: &ClusterView<'_>, cron_job: Typed<'_, Workload>) -> Option<Symptom> {
    let events = cluster.events(cron_job.object);
    let event = events.iter().rfind(|event| ["FailedCreate", "SuccessfulCreate"].contains(&event.reason.as_str()))?;
    if !event.is_warning() || event.last().is_before(cron_job.meta().last_written().plus(-1)) {
        return None;
    }
    let what = format!("the Jobs of {}", cron_job.object.title());
    let mut symptom = at_admission(cluster, &cron_job.meta().namespace, &what, &event.message).unwrap_or_else(|| {
        Symptom::retrying(Code::CreateFailed, format!("The API server refuses {what}"))
            .run("To see the attempts:", cluster.describe(cron_job.object))
    });
    symptom.at_most_retrying();
    Some(symptom.evidence(from_event(event)).since(event.first()))
}
