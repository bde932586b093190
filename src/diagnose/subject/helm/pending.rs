//! The latest revision is neither deployed nor failed. Nothing in the cluster says whether a helm command still runs: one
//! that is killed leaves the status as it is, and Helm then refuses every upgrade.

use super::record::{Release, from_description};
use super::{hangs, way_back};
use crate::diagnose::finding::{Assessment, Need, Symptom};
use crate::diagnose::read::STALL_SECONDS;
use crate::diagnose::subject::found::Member;
use crate::model::helm::{HookRules, Revision, Status};
use crate::model::{Kind, Object, Stamp};
use crate::report::words::{name_of, span};
use crate::report::{Code, NextStep, Verdict};

/// The default of helm's `--timeout`, which holds for each thing that it waits for.
const HELM_TIMEOUT: i64 = 300;

pub fn assess(release: &Release<'_, '_>, latest: &Revision, members: &[Member<'_>], below: &Assessment) -> Assessment {
    let (cluster, status) = (release.cluster, name_of(latest.status));
    let state = format!("Revision {} of Helm release {} is {status}", latest.number, release.name);
    let mut own =
        Assessment { under_way: vec![format!("{state}, with chart {}", latest.chart)], ..Assessment::default() };
    let age = span(latest.began().seconds_until(cluster.now()).unwrap_or_default());
    // A hook that has failed keeps no helm command busy. A rollback that it fails stays pending.
    let hooks = members.iter().filter(|member| HookRules::of(member.object).is_some());
    let hooks: Vec<_> = hooks.map(|hook| cluster.reference(hook.object)).collect();
    let is_over = |it: &Symptom| it.finding.verdict == Verdict::Blocked && hooks.contains(&it.finding.resource);
    let is_idle = below.symptoms.iter().all(is_over) && (below.under_way.is_empty() || below.has_failure());
    if !is_idle || !below.unverified.is_empty() {
        if latest.status.is_pending() && cluster.has_lasted(latest.began(), HELM_TIMEOUT + STALL_SECONDS) {
            own.notes.push(format!(
                "{state}, and has been for {age}. If its helm command has ended, Helm refuses upgrades until a rollback or an uninstall"
            ));
        }
        return own;
    }
    if !cluster.has_lasted(latest.began(), STALL_SECONDS) {
        return own;
    }
    if !cluster.has_lasted(last_activity(release, latest, members), STALL_SECONDS) {
        return own;
    }
    let finished_pod = members.iter().map(|member| member.object).find(|object| hangs::is_finished_bare_pod(object));
    let mut symptom = match finished_pod {
        Some(pod) => hangs::finished_pod(release, pod, Verdict::Retrying),
        None => {
            // Until its timeout, a helm command may still be waiting for something that is not judged here.
            let is_ended =
                cluster.unread().is_empty() && cluster.has_lasted(latest.began(), HELM_TIMEOUT + STALL_SECONDS);
            let verdict = if is_ended { Verdict::Blocked } else { Verdict::Retrying };
            Symptom::new(
                Code::ReleaseFailed,
                verdict,
                format!("{state}, with nothing at work: helm has probably been killed"),
            )
            .needs(hooks.into_iter().map(Need::Health))
            .on(release.reference())
        }
    };
    symptom.outlook = way_out(release, latest);
    own.symptoms.push(symptom.evidence(from_description(latest)).since(latest.began()));
    own
}

/// When the revision began, or one of its objects last moved. Of a hook that has been deleted, only its events tell.
fn last_activity(release: &Release<'_, '_>, latest: &Revision, members: &[Member<'_>]) -> Stamp {
    let of_object = |object: &Object| {
        let rolling = object.workload().filter(|_| object.kind != Kind::CRON_JOB).map(|it| it.last_changed());
        let conditions = object.conditions().into_iter().map(|condition| condition.last_transition_time);
        conditions.chain(rolling).chain([object.meta.spec_written, object.meta.creation_timestamp]).max()
    };
    let started = latest.hooks.iter().filter(|hook| hook.phase.is_some() && hook.object.runs_once());
    let events: Vec<_> = started
        .map(|hook| &hook.object)
        .map(|hook| release.cluster.events_named(&hook.namespace, &hook.kind.name, &hook.name))
        .collect();
    let times = members.iter().filter_map(|member| of_object(member.object));
    let times = times.chain(events.iter().flatten().flatten().map(|event| event.last()));
    times.fold(latest.began(), Stamp::max)
}

fn way_out(release: &Release<'_, '_>, latest: &Revision) -> Vec<NextStep> {
    let start = "Helm refuses upgrades while it is so.";
    let has_none_to_return_to =
        || way_back::last_deployed_before(release, latest).is_none() && !release.history().is_empty();
    if latest.status != Status::Uninstalling && latest.number > 1 && !has_none_to_return_to() {
        return vec![format!("{start} The way out is helm rollback, to a revision that was deployed.").into()];
    }
    let words = "Once no helm command is running, uninstall it (this writes, and deletes its objects):";
    let loss = way_back::loss_of_data("Uninstalling", latest.deletable_claims());
    [start.into()].into_iter().chain(loss).chain([words.into(), release.helm(&["uninstall", release.name])]).collect()
}
