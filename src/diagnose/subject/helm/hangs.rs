//! What keeps Helm's own wait or its hooks from ending, although Kubernetes sees nothing wrong.

use super::record::{Release, error_of};
use crate::diagnose::finding::{Assessment, Need, Symptom, from_fields};
use crate::diagnose::messages::{Refused, helm};
use crate::diagnose::read::STALL_SECONDS;
use crate::diagnose::subject::found::Member;
use crate::model::helm::{Entry, Hook, HookRules, Revision, Status};
use crate::model::{Kind, Object, Stamp};
use crate::report::words::{instant, listed};
use crate::report::{Code, Verdict};

/// The clock of the machine that ran helm may be ahead of the cluster's by this many seconds.
const SKEW: i64 = 10;

pub fn has_completed(object: &Object) -> bool {
    object.pod().is_some_and(|pod| pod.status.phase == "Succeeded")
        || object.kind == Kind::JOB && object.workload().is_some_and(|job| job.is_complete())
}

/// Helm 3, and Helm 4 with `--wait=legacy`, count a pod only while it has the condition Ready.
/// <https://github.com/helm/helm/blob/v3.19.0/pkg/kube/ready.go>
pub fn is_finished_bare_pod(object: &Object) -> bool {
    object.kind == Kind::POD && has_completed(object) && HookRules::of(object).is_none()
}

fn never_ready(pod: &Object) -> String {
    format!("{} has completed, and the --wait of Helm 3 never counts a completed bare pod as ready", pod.title())
}

pub fn finished_pod(release: &Release<'_, '_>, pod: &Object, verdict: Verdict) -> Symptom {
    Symptom::new(Code::ReleaseFailed, verdict, never_ready(pod))
        .evidence(from_fields(&format!("status of {}", pod.title()), [("phase", pod.at("/status/phase").clone())]))
        .step(format!("Make it a Job or a hook {}.", release.cluster.in_source()))
        .step("Helm 4's --wait accepts such a pod, unless it is --wait=legacy.")
        .at(release.cluster, &[pod])
}

/// Helm 3 cannot create a hook that exists. Helm 4 applies it over the old one, which a Job refuses if it has changed, and
/// which does not run a failed Job again.
pub fn hook_left_over(
    release: &Release<'_, '_>,
    failed: &Revision,
    hook: &Hook,
    live: Option<&Object>,
    below: &mut Assessment,
) -> Option<Symptom> {
    let error = error_of(failed);
    let is_in_the_way = [Refused::AlreadyExists, Refused::Immutable].contains(&Refused::classify(error));
    let is_older = live.is_some_and(|it| it.meta.creation_timestamp.is_before(failed.began().plus(-SKEW)));
    if hook.rules.is_made_anew() || !(is_in_the_way || is_older && helm::is_wait_failure(error)) {
        return None;
    }
    let reference = release.reference_to(&hook.object);
    below.symptoms.retain(|symptom| symptom.finding.resource != reference);
    let summary = format!(
        "Hook {} is left from an earlier run, so Helm could not run it for revision {}",
        hook.object.title(),
        failed.number
    );
    Some(left_over(release, &hook.object, &hook.rules, Symptom::blocked(Code::ReleaseFailed, summary)))
}

fn left_over(release: &Release<'_, '_>, hook: &Entry, rules: &HookRules, symptom: Symptom) -> Symptom {
    let (policy, place) = (rules.delete_policies.join(","), release.cluster.in_source());
    let symptom = symptom
        .evidence(from_fields(
            &format!("annotations of {}", hook.title()),
            [("helm.sh/hook-delete-policy", policy.into())],
        ))
        .on(release.reference_to(hook));
    if !hook.runs_once() && ![Kind::CONFIG_MAP, Kind::SERVICE_ACCOUNT].contains(&hook.kind) {
        return symptom.step(format!(
            "Deleting it, or a policy of before-hook-creation, would lose any data that it holds. To keep that, run it \
             only at install: take the upgrade events out of its helm.sh/hook annotation {place}."
        ));
    }
    let delete = release.cluster.kubectl(&hook.namespace, &["delete", &hook.kind.for_kubectl(), &hook.name]);
    symptom
        .step(format!("Add before-hook-creation to its delete policy {place}."))
        .run("Or delete it (this writes), and upgrade again:", delete)
}

/// Helm runs the hooks that follow an install or an upgrade only once its `--wait` is over, so pods that need one wait in
/// vain. Without `--wait`, the hook has started by the time that a pod fails.
pub fn hooks_that_pods_need(release: &Release<'_, '_>, latest: &Revision, all: &mut Assessment) {
    let timed_out = latest.status == Status::Failed && helm::is_wait_failure(error_of(latest));
    let is_held_by_hook =
        helm::is_about_hook(error_of(latest)) || all.symptoms.iter().any(|it| is_of_hook(release, latest, it));
    if is_held_by_hook || !timed_out && ![Status::PendingInstall, Status::PendingUpgrade].contains(&latest.status) {
        return;
    }
    let event = if latest.number == 1 { "post-install" } else { "post-upgrade" };
    let later: Vec<_> = latest.hooks.iter().filter(|hook| hook.rules.runs_at(event)).collect();
    if later.iter().any(|hook| hook.phase.is_some() && !hook.rules.runs_at(&event.replace("post", "pre"))) {
        return;
    }
    let later: Vec<_> = later.into_iter().filter(|hook| hook.phase.is_none()).map(|hook| &hook.object).collect();
    let jobs = listed(later.iter().filter(|hook| hook.runs_once()).map(|hook| hook.title()), 3);
    let remedy =
        format!("run helm without --wait, or make it a {} hook or a plain object", event.replace("post", "pre"));
    for symptom in &mut all.symptoms {
        let needed = later.iter().find(|hook| symptom.needs.contains(&Need::Existence(release.reference_to(hook))));
        if let Some(hook) = needed {
            symptom.finding.summary += &format!(": it is a {event} hook, which Helm creates only after its --wait");
            symptom.finding.next =
                vec![format!("Helm and the pods wait for each other. For {}, {remedy}.", hook.title()).into()];
        } else if !jobs.is_empty() && (symptom.is_of_program() || symptom.finding.code == Code::MissingReference) {
            let step = format!("Helm runs {event} hook {jobs} only after its --wait. If the pods need it, {remedy}.");
            symptom.finding.next.insert(0, step.into());
        }
    }
}

fn is_of_hook(release: &Release<'_, '_>, revision: &Revision, symptom: &Symptom) -> bool {
    revision.hooks.iter().any(|hook| release.reference_to(&hook.object) == symptom.finding.resource)
}

/// Helm deletes a hook before it makes it anew, and a claim does not go while a pod mounts it.
pub fn claims_that_are_hooks(release: &Release<'_, '_>, members: &[Member<'_>], all: &mut Assessment) {
    let (cluster, place) = (release.cluster, release.cluster.in_source());
    for claim in members.iter().map(|member| member.object).filter(|object| object.kind == Kind::CLAIM) {
        let Some(rules) = HookRules::of(claim) else { continue };
        let (title, meta) = (claim.title(), &claim.meta);
        let Some(deleted) = meta.deletion_timestamp.0 else {
            let note = || format!("{title} is a hook, so each upgrade deletes it, with its data, and makes it anew");
            all.notes.extend((rules.runs_at_upgrade() && rules.is_made_anew()).then(note));
            continue;
        };
        let pods = cluster.search(Kind::POD, &meta.namespace).iter().filter_map(Object::pod);
        let users = pods.filter(|pod| pod.is_active() && pod.always_restarts() && pod.claims().contains(&meta.name));
        let users = listed(users.map(|pod| pod.object.title()), 3);
        if users.is_empty() {
            continue;
        }
        let fields = [
            ("helm.sh/hook", rules.events.join(",").into()),
            ("deletionTimestamp", instant(deleted).into()),
            ("mounted by", users.into()),
        ];
        let retain = r#"{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}"#;
        let volume = Some(claim.text_at("/spec/volumeName")).filter(|name| !name.is_empty());
        let summary = format!("{title} is a hook, so Helm has deleted it. It stays only because a pod mounts it");
        let symptom = Symptom::blocked(Code::DeletionStuck, summary)
            .evidence(from_fields(&format!("metadata of {title}"), fields))
            .since(meta.deletion_timestamp)
            .withholds([Need::Existence(cluster.reference(claim))])
            .step(
                "Do not restart those pods or roll back yet: once they are gone, the claim goes, and its data is lost.",
            )
            .run(
                "To keep the data on the volume (this writes):",
                volume.and_then(|name| cluster.kubectl("", &["patch", "persistentvolume", name, "-p", retain])),
            )
            .step(format!(
                "Then remove the claim's helm.sh/hook annotations {place}, and bind the new claim to that volume."
            ))
            .at(cluster, &[claim]);
        all.symptoms.retain(|other| other.finding.resource != symptom.finding.resource);
        all.symptoms.push(symptom);
    }
}

/// Without the record, it is not known whether Helm waits, or whether it has failed.
pub fn without_record(release: &Release<'_, '_>, members: &[Member<'_>], all: &mut Assessment) {
    let objects = || members.iter().filter(|member| member.situation.is_none()).map(|member| member.object);
    all.notes.extend(objects().filter(|object| is_finished_bare_pod(object)).map(never_ready));
    // Helm deletes the hooks that have succeeded only when the last of them has.
    if all.verdict() > Verdict::Unknown || !all.under_way.is_empty() {
        return;
    }
    for job in objects().filter(|object| object.kind == Kind::JOB && has_completed(object)) {
        let Some(rules) = HookRules::of(job).filter(|rules| rules.runs_at_upgrade() && !rules.is_made_anew()) else {
            continue;
        };
        let completed = Stamp::of(job.at("/status/completionTime"));
        if rules.is_deleted("hook-succeeded") && release.cluster.has_lasted(completed, STALL_SECONDS) {
            let summary = format!(
                "Hook {} has succeeded and was not deleted, so Helm gave up on it, and it is in the way of later upgrades",
                job.title()
            );
            let symptom = Symptom::retrying(Code::ReleaseFailed, summary)
                .evidence(from_fields("status", [("completionTime", job.at("/status/completionTime").clone())]))
                .since(completed);
            all.symptoms.push(left_over(release, &Entry::of(&job.to_value(), release.namespace), &rules, symptom));
        }
    }
}
