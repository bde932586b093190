//! A sync has failed, with or without a retry left.

use super::admission::at_admission;
use super::messages::between;
use crate::diagnose::application::{Delivery, Entry};
use crate::diagnose::symptom::{Need, Reach, Symptom};
use crate::model::Kind;
use crate::model::application::{OperationState, Outcome};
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
    let (site, id, message) = (&delivery.site, entry.id, &outcome.message);
    let (reference, title, (verdict, outlook)) = (delivery.reference(id), id.title(), verdict(state));
    let correct = format!("Correct it {}.", site.in_source());
    let symptom = if outcome.status != "SyncFailed" {
        // It was applied, and then a hook ended badly or a wave turned Degraded. What was read of it says why.
        let symptom = if outcome.is_hook() {
            let gone =
                entry.object().is_none().then_some(" If its delete policy has removed it, its log has gone too.");
            Symptom::new(Code::JobFailed, verdict, format!("{} hook {title} failed, and {outlook}", outcome.hook_type))
                .step(correct + gone.unwrap_or_default())
        } else {
            Symptom::new(Code::SyncFailed, verdict, format!("{title} turned Degraded during the sync, and {outlook}"))
                .step(correct)
        };
        symptom.cause(Reach::Resource, "the sync").needs([Need::Health(reference.clone())])
    } else {
        let namespace = between(message, "namespaces \"", "\" not found");
        let refused = || {
            let step = match namespace {
                Some(namespace) => {
                    format!("Create namespace {namespace}, or add the sync option CreateNamespace=true.")
                }
                None if message.contains("field is immutable") || message.contains("Forbidden: updates to") => {
                    format!(
                        "Undo the change {}. Or give the resource a new name, as that field can never be changed.",
                        site.in_source()
                    )
                }
                None if message.contains("is not permitted in project") => {
                    format!("Remove it {}, or have the project allow it.", site.in_source())
                }
                None if message.contains("because it is being terminated") => {
                    format!("Namespace {} is being deleted. Let that finish, or find what holds it.", id.namespace)
                }
                None if message.contains("is forbidden: User") => {
                    "Give Argo CD's account on that cluster the right to apply it.".into()
                }
                None if message.contains("CRD is installed") => {
                    "Install the CRD, or put it in an earlier sync wave.".into()
                }
                None => correct,
            };
            // Resources that are refused in the same words have one cause.
            let cause = message.replace(&format!("\"{}\"", id.name), "").replace(&format!("/{}", id.name), "");
            let symptom = Symptom::new(Code::SyncFailed, verdict, format!("{title} cannot be applied, and {outlook}"))
                .cause(Reach::Everywhere, cause);
            symptom.step(step).run("To see what Argo CD applies:", delivery.argocd("manifests", &[]))
        };
        let mut symptom = at_admission(site, &id.namespace, &title, message).unwrap_or_else(refused);
        symptom.finding.verdict = symptom.finding.verdict.max(verdict);
        let namespace = namespace.map(|name| Need::Existence(site.reference_to(&Kind::NAMESPACE, "", name)));
        symptom.needs(namespace).withholds([Need::Existence(reference.clone())])
    };
    let said = if message.is_empty() { &state.message } else { message };
    symptom.evidence(Evidence::new(format!("sync of {}", short_revisions(state.revisions())), said)).on(reference)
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
