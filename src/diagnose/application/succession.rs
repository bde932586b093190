//! `blocked` needs proof about this rollout. A failure that something newer may cure is only `retrying`.

use super::{Delivery, Entry};
use crate::diagnose::assessment::Assessment;
use crate::diagnose::site::SILENCE;
use crate::diagnose::symptom::{Need, Symptom};
use crate::report::Code;
use crate::report::words::short_revisions;

/// Lowers what may be outdated, says how to let a fix in, and adds the `holds` that are not thereby told.
pub fn allow_for_what_is_to_come(delivery: &Delivery<'_>, assessment: &mut Assessment, mut holds: Vec<Symptom>) {
    let app = delivery.app;
    let newer_is_waiting = delivery.newer_is_waiting();
    let newer = short_revisions(app.compared());
    let mut is_hold_told = false;
    for symptom in assessment.symptoms.iter_mut().filter(|symptom| symptom.finding.verdict.is_failure()) {
        let entry = delivery.entries.iter().find(|entry| delivery.reference(entry.id) == symptom.finding.resource);
        if newer_is_waiting
            || !delivery.is_fresh() && !app.skips_reconcile()
            || may_be_outdated(delivery, entry, symptom)
        {
            symptom.unblock();
        }
        if let Some(step) = not_yet_applied(delivery, entry, symptom) {
            symptom.finding.next = vec![step];
        }
        let advice = if symptom.is_inherited && !newer_is_waiting {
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
            vec![words, delivery.argocd("terminate-op", &[])]
        } else if !newer_is_waiting {
            Vec::new()
        } else if let Some(hold) = holds.iter().find(|hold| hold.finding.code != Code::PrunePending) {
            if would_be_replaced(delivery, entry, symptom) {
                is_hold_told = true;
                symptom.finding.evidence.extend(hold.finding.evidence.iter().cloned());
            }
            [format!("A newer revision may hold the fix, but is held back. {}.", hold.finding.summary)]
                .into_iter()
                .chain(hold.finding.next.clone())
                .collect()
        } else {
            vec![format!("This is from before {newer}, which is about to be synced.")]
        };
        symptom.outlook.extend(advice);
    }
    holds.retain(|hold| !is_hold_told || hold.finding.code == Code::PrunePending);
    assessment.symptoms.extend(holds);
}

/// What a pod lacks is in the source already, so making it by hand would be the wrong advice.
fn not_yet_applied(delivery: &Delivery<'_>, user: Option<&Entry<'_>>, symptom: &Symptom) -> Option<String> {
    let lacked = lacked(delivery, symptom).filter(|_| symptom.finding.code == Code::MissingReference)?;
    let (title, wave) =
        (lacked.id.title(), |entry: &Entry<'_>| entry.resource.map_or(0, |resource| resource.sync_wave));
    let is_pre_sync = |entry: &Entry<'_>| entry.outcome.is_some_and(|outcome| outcome.hook_type == "PreSync");
    Some(match user.filter(|user| is_pre_sync(user) || !user.is_hook() && wave(user) < wave(lacked)) {
        Some(user) => format!(
            "{title} is synced only after {} is healthy, so each waits for the other. Put it in an earlier wave or phase {}.",
            user.id.title(),
            delivery.site.in_source()
        ),
        None => format!("{title} has a change in the source that is not applied yet."),
    })
}

fn lacked<'d, 'a>(delivery: &'d Delivery<'a>, symptom: &Symptom) -> Option<&'d Entry<'a>> {
    let mut wanted = delivery.differing().filter(|entry| !entry.is_extraneous());
    wanted.find(|entry| symptom.needs.contains(&Need::Existence(delivery.reference(entry.id))))
}

/// The running sync has not reached the resource yet, or the last one ended too lately for a controller to react.
fn may_be_outdated(delivery: &Delivery<'_>, entry: Option<&Entry<'_>>, symptom: &Symptom) -> bool {
    let Some(state) = delivery.app.last_sync() else { return false };
    let is_older = symptom.proven.is_before(state.started_at);
    if state.is_running() {
        is_older || entry.is_some_and(|entry| entry.outcome.is_none())
    } else {
        is_older && delivery.home.is_within(state.finished_at, SILENCE)
    }
}

/// Whether the waiting revision changes the failing resource, or adds something that it lacks.
fn would_be_replaced(delivery: &Delivery<'_>, entry: Option<&Entry<'_>>, symptom: &Symptom) -> bool {
    symptom.finding.code == Code::SyncFailed
        || entry.is_some_and(|it| it.is_out_of_sync() || it.is_hook())
        || lacked(delivery, symptom).is_some()
}
