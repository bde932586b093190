//! Tries what a workload's controller would create, and checks what its pods need.

use serde_json::Value;

use super::change::{ChangeSet, Manifest};
use super::obstacles::Obstacles;
use super::plan::Plan;
use super::quota::Demand;
use super::trial::{self, Attempt, Sent};
use super::{claims, images, references, refusal};
use crate::diagnose::read::Lookup;
use crate::model::{Kind, Object, PodTemplate};
use crate::snapshot::Trial;

/// Returns what the workload asks of the namespace's quotas.
pub fn check<'c>(
    change: &'c ChangeSet<'_>,
    manifest: &'c Manifest<'c>,
    sent: &Sent<'c>,
    obstacles: &mut Obstacles,
) -> Vec<Demand<'c>> {
    let is_new =
        sent.trial == Trial::Create || sent.object().is_some_and(|object| object.meta.resource_version.is_empty());
    let lookup = if is_new { Lookup::Absent } else { change.live(manifest) };
    let Some(live) = obstacles.read(manifest.title(), lookup) else { return Vec::new() };
    let stored = sent.object().map_or_else(|| manifest.value.clone(), Object::to_value);
    let plan = Plan::new(change, manifest, &stored, live);
    if plan.starts_pods {
        return check_pods(change, manifest, sent, &stored, plan, obstacles);
    }
    // A Job that has ended and a bare pod that exists have no next pod.
    if live.is_none() || ![Kind::JOB, Kind::POD].contains(manifest.kind()) {
        let mut later = Obstacles::default();
        check_pods(change, manifest, sent, &stored, Plan { is_changed: false, ..plan }, &mut later);
        obstacles.note_for_later(later);
    }
    Vec::from_iter(plan.shrinks().then(|| Demand::of_pods(manifest, &stored, plan, None)))
}

fn check_pods<'c>(
    change: &'c ChangeSet<'_>,
    manifest: &'c Manifest<'c>,
    own: &Sent<'c>,
    stored: &Value,
    plan: Plan,
    obstacles: &mut Obstacles,
) -> Vec<Demand<'c>> {
    let (kind, title) = (manifest.kind(), manifest.title());
    let template = PodTemplate::of(stored).unwrap_or_default();
    // Whatever kept the workload from being tried is reported already, and its pods would most likely meet it too.
    let sent = (own.has_passed() && *kind != Kind::POD).then(|| {
        try_child(change, manifest, plan, obstacles);
        trial::send(change, manifest, Trial::Pod { ordinal: plan.unused_ordinal })
    });
    // A quota that is full now may have room once old pods are gone. That is for the quota check to say.
    if let Some(sent) = &sent {
        let is_quota_full = sent.refusal().and_then(refusal::full_quota).is_some();
        let attempt = if is_quota_full { Attempt::Exists } else { sent.attempt.clone() };
        let judged = Sent { attempt, ..sent.clone() };
        // Pods that exist and are only not ready have passed admission already.
        let (mut later, all_exist) = (Obstacles::default(), plan.starts_pods && plan.updated >= plan.wanted);
        let what = format!("the new pods of {title}");
        refusal::judge(change, manifest, &what, &judged, if all_exist { &mut later } else { obstacles });
        obstacles.note_for_later(later);
    }
    let pod = sent.as_ref().or(Some(own).filter(|_| *kind == Kind::POD));
    let admitted = pod.and_then(Sent::object).map(Object::to_value);
    images::check(change, manifest, admitted.as_ref().map_or(template, PodTemplate), obstacles);
    references::check(change, manifest, stored, !own.has_passed(), obstacles);
    if !plan.starts_pods {
        return Vec::new();
    }
    let mut demands = claims::check_templates(change, manifest, stored, plan, own.has_passed(), obstacles);
    demands.push(Demand::of_pods(manifest, stored, plan, pod.cloned()));
    demands
}

/// Tries the ReplicaSet or the Job that stands between the workload and its pods.
fn try_child(change: &ChangeSet<'_>, manifest: &Manifest<'_>, plan: Plan, obstacles: &mut Obstacles) {
    let child = match manifest.kind() {
        kind if *kind == Kind::CRON_JOB => "Job",
        kind if *kind == Kind::DEPLOYMENT || kind.is("argoproj.io", "Rollout") => "ReplicaSet",
        _ => return,
    };
    // An unchanged template has its ReplicaSet, unless that was refused.
    if plan.is_changed || plan.starts_pods && plan.updated == 0 {
        let sent = trial::send(change, manifest, Trial::Child);
        if plan.is_changed || sent.refusal().and_then(refusal::full_quota).is_none() {
            refusal::judge(change, manifest, &format!("the new {child} of {}", manifest.title()), &sent, obstacles);
        }
    }
}
