//! Assesses one live resource with all that is under it.

use super::assessment::Assessment;
use super::rules::{address, appset, autoscaler, deletion, job, volume};
use super::site::{SILENCE, Site};
use super::symptom::Symptom;
use super::tree::{self, Case, Rollout};
use super::{application, custom, rules};
use crate::model::{Kind, Object, Pod, Typed};
use crate::report::{self, Code, Verdict};

/// `namespace` is where to look for what a cluster-scoped resource owns.
pub fn assess<'a>(site: &Site<'a>, object: &'a Object, namespace: &str) -> (Assessment, report::Resource) {
    let rollouts = tree::rollouts(site, object, namespace);
    let mut assessment = Assessment::default();
    if let Some(why) = object.malformed() {
        site.note_unread(site.place(&object.title(), &object.meta.namespace), format!("does not parse: {why}"));
        assessment.unseen.push(format!("{} could not be understood", object.title()));
    } else if let Some(child) = object.application() {
        assessment = application::assess_child(site, child);
    } else if object.meta.is_deleting() {
        assessment.under_way.push(format!("{} is being deleted", object.title()));
        assessment.symptoms.extend(deletion::stuck(site, object).map(|symptom| symptom.at(site, &[object])));
        assessment.symptoms.extend(rollouts.iter().flat_map(stuck_pods));
    } else {
        let is_affirmed = of_object(site, object, &rollouts, &mut assessment);
        let serving = if let [only] = rollouts.as_slice() { only.serving() } else { None };
        assessment.symptoms.iter_mut().filter(|it| !it.is_inherited).for_each(|it| it.finding.serving = serving);
        for rollout in &rollouts {
            let mut below = of_rollout(rollout);
            // Runs come and go under a resource that is well: a schedule's, a backup's, a workflow's retries.
            if rollout.chain.len() > 1 && !rollout.serves() {
                below.under_way.retain(|_| !is_affirmed && object.kind != Kind::CRON_JOB);
                below.unseen.clear();
                below.demote(&format!("{} says that it is well", object.title()), |it| {
                    !is_affirmed || it.finding.code != Code::JobFailed
                });
            }
            assessment.absorb(below);
        }
    }
    let row = row(object, &rollouts, &assessment);
    (assessment, row)
}

/// What the object's own status says. Returns whether it says outright that all is well.
fn of_object<'a>(site: &Site<'a>, object: &'a Object, rollouts: &[Rollout<'a>], assessment: &mut Assessment) -> bool {
    let title = object.title();
    let (symptom, under_way) = match &object.kind {
        kind if *kind == Kind::CLAIM => {
            (volume::unbound(site, object), (!volume::is_bound(object)).then_some("waits for a volume"))
        }
        kind if *kind == Kind::SERVICE || *kind == Kind::INGRESS => {
            (address::pending(site, object), address::lacks_address(object).then_some("waits for an address"))
        }
        kind if *kind == Kind::AUTOSCALER => {
            (autoscaler::failing(site, object), autoscaler::fault(object).map(|_| "waits for metrics"))
        }
        kind if *kind == Kind::CRON_JOB => {
            let cron_job = object.workload();
            assessment.notes.extend(cron_job.filter(|it| it.spec.suspend).map(|_| format!("{title} is suspended")));
            let has_runs = !rollouts.is_empty()
                || site.search(Kind::JOB, &object.meta.namespace).iter().any(|job| job.meta.is_owned_by(object));
            let unseen_run = cron_job.filter(|_| !has_runs).and_then(|it| job::last_run_failed(site, it));
            (cron_job.and_then(|it| job::refused_run(site, it)).or(unseen_run), None)
        }
        kind if *kind == Kind::APPLICATION_SET => {
            let members = appset::members(site, object);
            assessment.absorb(appset::assess(site, object, &members));
            // As a target of its own, a set is reported beside its members.
            let children = members.iter().filter_map(|member| member.application()).filter(|_| site.source.is_some());
            let site = site.clone().sized_for(members.len());
            for mut child in children.map(|child| application::assess_child(&site, child)) {
                child.symptoms.iter_mut().for_each(|symptom| symptom.finding.path.insert(0, title.clone()));
                assessment.absorb(child);
            }
            (None, None)
        }
        kind if kind.is_workload() || *kind == Kind::POD || kind.is_inert() && !kind.has_own_health() => (None, None),
        _ => return custom::assess(site, object, assessment),
    };
    assessment.symptoms.extend(symptom.map(|symptom| symptom.at(site, &[object])));
    assessment.under_way.extend(under_way.map(|what| format!("{title} {what}")));
    false
}

fn of_rollout(rollout: &Rollout<'_>) -> Assessment {
    let (site, title) = (&rollout.site, rollout.object().title());
    let mut assessment = Assessment { symptoms: rules::of_rollout(rollout), ..Assessment::default() };
    for claim in rollout.awaited_claims() {
        assessment.symptoms.extend(volume::unbound(site, claim).map(|symptom| rollout.place(symptom, [claim])));
    }
    assessment.symptoms.extend(stuck_pods(rollout));
    let cases = || rollout.current().filter(|pod| pod.is_active()).map(|pod| Case { rollout, pod });
    if !rollout.is_complete() {
        assessment.under_way.push(progress(rollout));
        let cannot_see_refusal = rollout.lacks_pods()
            && rollout.of_kind(&Kind::DEPLOYMENT).is_none()
            && site.try_events(rollout.object()).is_none();
        if (!rollout.pods_were_read || cannot_see_refusal) && assessment.symptoms.is_empty() {
            assessment.unseen.push(format!("{}, and what would say why could not be read", progress(rollout)));
        }
    } else if rollout.serves() {
        // The workload's status is written a moment after its pods'.
        let unready = cases()
            .find(|case| !case.pod.is_ready())
            .map(|case| format!("{} of {title} is not ready", case.pod.object.title()));
        let restarted = cases()
            .find_map(|case| case.pod.containers().find(|it| case.is_on_probation(*it)).map(|it| case.name_of(it)));
        assessment.under_way.extend(
            unready
                .or(restarted.map(|name| format!("{name} has restarted, and has not yet been ready for {SILENCE}s"))),
        );
        assessment.demote("Left from an earlier rollout", |symptom| symptom.finding.code != Code::DeletionStuck);
    }
    assessment.symptoms.iter_mut().for_each(|symptom| symptom.deadline = rollout.coming_deadline());
    if rollout.of_kind(&Kind::DAEMON_SET).is_some_and(|it| it.is_observed() && it.wanted() == 0) {
        assessment.notes.push(format!("{title} selects no node, so it runs no pod"));
    }
    assessment
}

/// Pods that do not go away hold up a rollout only if its controller waits for them.
fn stuck_pods(rollout: &Rollout<'_>) -> Vec<Symptom> {
    let is_awaited = rollout.root().meta.is_deleting()
        || rollout.is_complete()
        || rollout.lacks_pods()
        || rollout.creator.is_none()
        || rollout.of_kind(&Kind::DEPLOYMENT).is_none();
    let pods = rollout
        .pods
        .iter()
        .map(|member| member.pod)
        .filter(|pod| is_awaited && !std::ptr::eq(pod.object, rollout.root()));
    let stuck = pods.filter_map(|pod| Some(rollout.place_at_pod(deletion::stuck(&rollout.site, pod.object)?, pod)));
    stuck.filter(|symptom| !rollout.is_complete() || symptom.finding.code == Code::DeletionStuck).collect()
}

fn progress(rollout: &Rollout<'_>) -> String {
    let title = rollout.object().title();
    match (rollout.workload, rollout.serving()) {
        (Some(workload), _) if !rollout.serves() => {
            let has_ended = |pod: Typed<'_, Pod>| pod.is_active() && pod.status_column() == "Completed";
            let hint = if rollout.current().any(has_ended) {
                ": one container has ended, and another keeps its pod alive"
            } else {
                ""
            };
            format!("{} is running{hint}", workload.object.title())
        }
        (Some(workload), _) if !workload.is_observed() => {
            format!("{title} has a new spec that its controller has not yet seen")
        }
        (Some(workload), Some(serving)) if serving.new >= serving.wanted && workload.spec.min_ready_seconds > 0 => {
            format!("{title} waits out minReadySeconds ({})", workload.spec.min_ready_seconds)
        }
        (Some(_), Some(serving)) => {
            format!("{title} has {} of {} new pods ready", serving.new, serving.wanted)
        }
        _ => format!("{title} is not done"),
    }
}

fn row(object: &Object, rollouts: &[Rollout<'_>], assessment: &Assessment) -> report::Resource {
    let has = |fits: &dyn Fn(&Symptom) -> bool| assessment.symptoms.iter().any(fits);
    // In Argo CD's words, by which a workload with failing pods is only Progressing.
    let health = match assessment.verdict() {
        Verdict::Healthy if object.kind.is_inert() => None,
        Verdict::Healthy => Some("Healthy"),
        Verdict::Waiting => Some("Suspended"),
        Verdict::Unknown => Some("Unknown"),
        _ if has(&|it| {
            [Code::DeadlineExceeded, Code::ResourceFailing, Code::AppsetError].contains(&it.finding.code)
        }) =>
        {
            Some("Degraded")
        }
        _ if has(&|it| it.finding.code == Code::JobFailed && it.needs.is_empty()) => Some("Degraded"),
        _ if object.kind == Kind::POD && assessment.has_failure() => Some("Degraded"),
        _ => Some("Progressing"),
    };
    let ready = |rollout: &Rollout<'_>| match (rollout.serving(), rollout.workload.filter(|_| rollout.serves())) {
        (Some(serving), _) => Some((u64::from(serving.old) + u64::from(serving.new), u64::from(serving.wanted))),
        (None, workload) => workload.map(|it| (it.status.ready_replicas.into(), it.wanted().into())),
    };
    let ready = rollouts.iter().filter_map(ready).reduce(|sum, next| (sum.0 + next.0, sum.1 + next.1));
    let pods = rollouts.iter().flat_map(|rollout| &rollout.pods).map(|member| member.pod);
    report::Resource {
        group: object.kind.group.to_string(),
        kind: object.kind.name.to_string(),
        namespace: object.meta.namespace.clone(),
        name: object.meta.name.clone(),
        health: health.map(str::to_owned),
        ready: ready.map(|(ready, wanted)| format!("{ready}/{wanted}")),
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
