//! A newer revision may be about to replace a failing one. This module says so, and how to let that revision in.

use std::collections::BTreeMap;

use super::context::AppContext;
use super::managed::ManagedResource;
use crate::diagnose::finding::{Assessment, Need, Situation, Symptom};
use crate::model::Health;
use crate::report::Code;
use crate::report::words::{listed, short_revisions};

/// Lowers the failures that may be outdated, and says how to let a fix in. Each of `holds` becomes a symptom of its own
/// unless that advice has already told of it.
pub fn downgrade_if_superseded(context: &AppContext<'_>, assessment: &mut Assessment, mut holds: Vec<Symptom>) {
    let app = context.app;
    let state = context.deploy_state();
    assessment.apply(Situation::Deploying { state: &state, now: context.home.now() });
    let newer_is_waiting = state.newer_waits;
    let newer = short_revisions(app.compared());
    let mut is_hold_told = false;
    let of_failures = if assessment.has_failure() { context.resources.as_slice() } else { &[] }.iter();
    let resources: BTreeMap<_, _> = of_failures.map(|managed| (context.reference(managed.id), managed)).collect();
    for symptom in assessment.symptoms.iter_mut().filter(|symptom| symptom.finding.verdict.is_failure()) {
        let managed = resources.get(&symptom.finding.resource).copied();
        if let Some(step) = not_yet_applied(context, managed, symptom) {
            symptom.finding.next = vec![step.into()];
        } else if let Some(step) = managed.and_then(|managed| holds_later_waves(context, managed)) {
            symptom.finding.next.push(step.into());
        }
        let advice = if symptom.is_inherited && !newer_is_waiting || symptom.finding.next.contains(&context.terminate())
        {
            Vec::new()
        } else if app.running_sync().is_some() {
            let words = if newer_is_waiting {
                format!(
                    "{newer} cannot be synced while the present sync runs. If it holds the fix, end that sync (this writes):"
                )
            } else {
                "A pushed fix has to wait for the sync that is running. To let it in, end that sync (this writes):"
                    .into()
            };
            vec![words.into(), context.terminate()]
        } else if !newer_is_waiting {
            Vec::new()
        } else if let Some(hold) = holds.iter().find(|hold| hold.finding.code != Code::PrunePending) {
            if would_be_replaced(context, managed, symptom) {
                is_hold_told = true;
                symptom.finding.evidence.extend(hold.finding.evidence.iter().cloned());
            }
            [format!("A newer revision may hold the fix, but is held back. {}.", hold.finding.summary).into()]
                .into_iter()
                .chain(hold.finding.next.clone())
                .collect()
        } else {
            vec![format!("This is from before {newer}, which is about to be synced.").into()]
        };
        symptom.outlook.extend(advice);
    }
    holds.retain(|hold| !is_hold_told || hold.finding.code == Code::PrunePending);
    assessment.symptoms.extend(holds);
}

/// Gives the advice for a pod that lacks something which is in the source already. Making it by hand would be wrong.
fn not_yet_applied(context: &AppContext<'_>, user: Option<&ManagedResource<'_>>, symptom: &Symptom) -> Option<String> {
    let lacked = lacked(context, symptom).filter(|_| symptom.finding.code == Code::MissingReference)?;
    let (title, wave) =
        (lacked.id.title(), |managed: &ManagedResource<'_>| managed.resource.map_or(0, |resource| resource.sync_wave));
    let is_pre_sync =
        |managed: &ManagedResource<'_>| managed.outcome.is_some_and(|outcome| outcome.hook_type == "PreSync");
    Some(match user.filter(|user| is_pre_sync(user) || !user.is_hook() && wave(user) < wave(lacked)) {
        Some(user) => format!(
            "{title} is synced only after {} is healthy, so each waits for the other. Put it in an earlier wave or phase {}.",
            user.id.title(),
            context.destination.in_source()
        ),
        None => format!("{title} has a change in the source that is not applied yet."),
    })
}

/// A sync applies a wave only once the waves before it are healthy, so a resource that needs one of a later wave waits for
/// ever: <https://github.com/argoproj/argo-cd/blob/v3.4.0/docs/user-guide/sync-waves.md>
fn holds_later_waves(context: &AppContext<'_>, managed: &ManagedResource<'_>) -> Option<String> {
    let is_awaited = context.app.running_sync().is_some() && managed.outcome?.hook_phase == "Running";
    let wave = managed.resource.filter(|_| is_awaited && !managed.is_hook())?.sync_wave;
    let is_later = |managed: &&ManagedResource<'_>| managed.resource.is_some_and(|resource| resource.sync_wave > wave);
    let is_new = |managed: &&ManagedResource<'_>| {
        managed.health() == Some(Health::Missing) || managed.live.is_some() && managed.object().is_none()
    };
    let later = listed(context.differing().filter(is_later).filter(is_new).map(|managed| managed.id.title()), 3);
    (!later.is_empty()).then(|| {
        format!("It is in wave {wave}, and holds back {later}. If it needs what it holds back, put both in one wave.")
    })
}

fn lacked<'d, 'a>(context: &'d AppContext<'a>, symptom: &Symptom) -> Option<&'d ManagedResource<'a>> {
    let mut wanted = context.differing().filter(|managed| !managed.is_extraneous());
    wanted.find(|managed| symptom.needs.contains(&Need::Existence(context.reference(managed.id))))
}

/// Whether the waiting revision changes the failing resource, or adds something that it lacks.
fn would_be_replaced(context: &AppContext<'_>, managed: Option<&ManagedResource<'_>>, symptom: &Symptom) -> bool {
    symptom.finding.code == Code::SyncFailed
        || managed.is_some_and(|managed| managed.is_out_of_sync() || managed.is_hook())
        || lacked(context, symptom).is_some()
}
