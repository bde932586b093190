//! A sync has failed, with or without a retry left.

use super::messages::NotApplied;
use super::wording::at_admission;
use crate::diagnose::application::{Delivery, Entry};
use crate::diagnose::symptom::{Need, Reach, Symptom};
use crate::model::Kind;
use crate::model::application::{Id, OperationState, Outcome};
use crate::report::words::{instant, short_revisions};
use crate::report::{Code, Evidence, Verdict};

pub fn failures(delivery: &Delivery<'_>) -> Vec<Symptom> {
    let Some(state) = delivery.failed_sync() else { return Vec::new() };
    let failed = delivery
        .entries
        .iter()
        .filter_map(|entry| Some((entry, entry.outcome.filter(|it| it.has_failed() && it.hook_type != "SyncFail")?)));
    let failed: Vec<_> = failed.collect();
    // Ending a sync marks its running hooks as failed, through no fault of theirs.
    let was_ended = state.message.starts_with("Operation terminat");
    let symptoms = if failed.is_empty() || was_ended {
        vec![whole(delivery, state)]
    } else {
        // What a newer revision no longer asks for has stopped being a failure.
        let is_over = |entry: &Entry<'_>| {
            state.has_failed() && delivery.newer_is_waiting() && !entry.is_hook() && !entry.is_out_of_sync()
        };
        failed
            .into_iter()
            .filter(|(entry, _)| !is_over(entry))
            .map(|(entry, outcome)| of_resource(delivery, state, entry, outcome))
            .collect()
    };
    symptoms.into_iter().map(|symptom| with_outlook(delivery, state, symptom)).collect()
}

fn verdict(state: &OperationState) -> (Verdict, &'static str) {
    if state.is_running() {
        (Verdict::Retrying, "the sync will be tried again")
    } else {
        (Verdict::Blocked, "no retry is left")
    }
}

fn of_resource(delivery: &Delivery<'_>, state: &OperationState, entry: &Entry<'_>, outcome: &Outcome) -> Symptom {
    let symptom = match outcome.status.as_str() {
        "SyncFailed" => not_applied(delivery, state, entry.id, &outcome.message),
        _ => ended_badly(delivery, state, entry, outcome),
    };
    let said = if outcome.message.is_empty() { &state.message } else { &outcome.message };
    let evidence = Evidence::new(format!("sync of {}", short_revisions(state.revisions())), said);
    symptom.evidence(evidence).on(delivery.reference(entry.id))
}

/// It was applied, and then a hook failed or a wave turned Degraded. What was read of it says why.
fn ended_badly(delivery: &Delivery<'_>, state: &OperationState, entry: &Entry<'_>, outcome: &Outcome) -> Symptom {
    let (title, (verdict, outlook)) = (entry.id.title(), verdict(state));
    let correct = format!("Correct it {}.", delivery.site.in_source());
    let symptom = if outcome.is_hook() {
        let gone = entry.object().is_none().then_some(" If its delete policy has removed it, its log has gone too.");
        Symptom::new(Code::JobFailed, verdict, format!("{} hook {title} failed, and {outlook}", outcome.hook_type))
            .step(correct + gone.unwrap_or_default())
    } else {
        Symptom::new(Code::SyncFailed, verdict, format!("{title} turned Degraded during the sync, and {outlook}"))
            .step(correct)
    };
    symptom.cause(Reach::Resource, "the sync").needs([Need::Health(delivery.reference(entry.id))])
}

fn not_applied(delivery: &Delivery<'_>, state: &OperationState, id: &Id, message: &str) -> Symptom {
    let (site, title, (verdict, outlook)) = (&delivery.site, id.title(), verdict(state));
    let why = NotApplied::classify(message);
    let mut symptom = at_admission(site, &id.namespace, &title, message).unwrap_or_else(|| {
        // Resources that are refused in the same words have one cause.
        let cause = message.replace(&format!("\"{}\"", id.name), "").replace(&format!("/{}", id.name), "");
        Symptom::new(Code::SyncFailed, verdict, format!("{title} cannot be applied, and {outlook}"))
            .cause(Reach::Everywhere, cause)
            .step(remedy(why, &id.namespace, &site.in_source()))
            .run("To see what Argo CD applies:", delivery.argocd("manifests", &[]))
    });
    symptom.finding.verdict = symptom.finding.verdict.max(verdict);
    if let NotApplied::NoNamespace(name) = why {
        symptom = symptom.needs([Need::Existence(site.reference_to(&Kind::NAMESPACE, "", name))]);
    }
    symptom.withholds([Need::Existence(delivery.reference(id))])
}

fn remedy(why: NotApplied<'_>, namespace: &str, place: &str) -> String {
    match why {
        NotApplied::NoNamespace(name) => {
            format!("Create namespace {name}, or add the sync option CreateNamespace=true.")
        }
        NotApplied::Immutable => {
            format!("Undo the change {place}. Or give the resource a new name, as that field can never be changed.")
        }
        NotApplied::OutsideProject => format!("Remove it {place}, or have the project allow it."),
        NotApplied::NamespaceTerminating => {
            format!("Namespace {namespace} is being deleted. Let that finish, or find what holds it.")
        }
        NotApplied::NoRight => "Give Argo CD's account on that cluster the right to apply it.".into(),
        NotApplied::NoCrd => "Install the CRD, or put it in an earlier sync wave.".into(),
        NotApplied::Other => format!("Correct it {place}."),
    }
}

/// No resource is to blame: the sync was ended, timed out, or could not begin.
fn whole(delivery: &Delivery<'_>, state: &OperationState) -> Symptom {
    let (verdict, outlook) = verdict(state);
    let said = if state.message.is_empty() { &state.phase } else { &state.message };
    // If it was ended while something in it was failing, that is the cause.
    let awaited = delivery.entries.iter().filter(|entry| entry.outcome.is_some() && entry.is_failing);
    let symptom = Symptom::new(Code::SyncFailed, verdict, format!("The sync did not finish, and {outlook}"))
        .evidence(Evidence::new(format!("sync of {}", short_revisions(state.revisions())), said))
        .needs(awaited.map(|entry| Need::Health(delivery.reference(entry.id))))
        .needs([Need::Health(delivery.home.reference(delivery.app.object))]);
    delivery.own(symptom.run("To see the operation:", delivery.argocd("get", &["--show-operation"])))
}

fn with_outlook(delivery: &Delivery<'_>, state: &OperationState, symptom: Symptom) -> Symptom {
    let outlook = match state.next_try().0 {
        Some(time) if state.is_running() => {
            vec![format!("Argo CD tries again at {} (retry {}).", instant(time), state.retry_count)]
        }
        _ if state.is_running() || delivery.newer_is_waiting() => Vec::new(),
        _ => vec![
            "If the cause is mended outside the source, sync again (this writes):".into(),
            delivery.argocd("sync", &[]),
        ],
    };
    Symptom { outlook, ..symptom.since(state.started_at) }
}
