//! The controller of an Ingress or a LoadBalancer Service cannot apply it. The address from before stays in the status,
//! so only events, or a Service's conditions, show this.

use crate::diagnose::finding::{Assessment, Symptom, from_condition, from_event};
use crate::diagnose::messages::load_balancers::{holds_until_success, is_fault, is_refusal, is_success};
use crate::diagnose::messages::tells_of_passing_fault;
use crate::diagnose::read::{ClusterView, STALL_SECONDS};
use crate::diagnose::workload::rules::address;
use crate::model::{Event, Kind, Object, Stamp, Typed};
use crate::report::{Cause, Code, MergeScope};
use crate::snapshot::FailureKind;

/// Where events cost a round trip, they are read only for an object that was written within this many seconds.
const LATELY: i64 = 3600;
/// How long a controller is given to say whether it could apply a change.
const ANSWER_SECONDS: i64 = 30;
/// A controller that keeps failing says so again within this many seconds. client-go's longest back-off is 1000.
/// <https://github.com/kubernetes/client-go/blob/v0.34.0/util/workqueue/default_rate_limiters.go>
const LONGEST_SILENCE: i64 = 1200;

pub(super) fn check(cluster: &ClusterView<'_>, object: &Object, found: &mut Assessment) {
    if !address::needs_address(object) || address::lacks_address(object) {
        return;
    }
    if let Some(fault) = object.conditions().into_iter().find(is_fault) {
        let summary = format!("The load balancer of {} is not as its spec asks", object.title());
        let symptom = Symptom::retrying(Code::IngressFailing, summary)
            .evidence(from_condition(&fault))
            .since(fault.last_transition_time)
            .step(format!("Correct what the condition names {}, or at the load balancer.", cluster.in_source()));
        return found.symptoms.push(symptom.run("To see it:", cluster.describe(object)));
    }
    let events = events(cluster, object, !found.symptoms.is_empty());
    let attempts = &events[events.iter().rposition(|event| is_success(event)).map_or(0, |position| position + 1)..];
    let (title, written) = (object.title(), object.meta.last_written());
    let Some(refusal) = attempts.iter().rfind(|event| is_refusal(event)) else {
        // A controller that has announced a success before will answer this change too.
        let is_behind =
            events.iter().rfind(|event| is_success(event)).is_some_and(|event| event.last().is_before(written));
        let is_awaited = is_behind && cluster.is_within(written, ANSWER_SECONDS);
        return found.under_way.extend(is_awaited.then(|| format!("The controller of {title} has not yet applied it")));
    };
    let since = Stamp(attempts.iter().filter(|event| is_refusal(event)).filter_map(|event| event.first().0).min());
    let is_passing = tells_of_passing_fault(&refusal.message);
    if refusal.last().is_before(written) {
        let is_unanswered = cluster.is_within(written, STALL_SECONDS);
        found.under_way.extend(is_unanswered.then(|| format!("{title} has changed since its controller last failed")));
    } else if has_lapsed(cluster, refusal, since, attempts) {
        found.notes.push(format!("The controller of {title} has stopped warning of this: {}", refusal.message));
    } else if is_passing && cluster.is_within(since, STALL_SECONDS) {
        found.under_way.push(format!("The controller of {title} is trying again"));
    } else if let Some(same) = found.symptoms.iter_mut().find(|symptom| names_backend(refusal, symptom)) {
        same.add_evidence(Some(from_event(refusal)));
        same.finding.since = since.0;
    } else {
        let step = match is_passing {
            true => {
                "The controller tries again by itself. If this lasts, check that it reaches its cloud's API.".into()
            }
            false => format!(
                "Correct what the message names: its annotations or spec {}, or the cloud's side.",
                cluster.in_source()
            ),
        };
        let summary = format!("The controller cannot apply {title}, so its load balancer is as it was before");
        let symptom = Symptom::retrying(Code::IngressFailing, summary)
            .cause(MergeScope::Resource, Cause::Component("its controller".into()));
        let symptom = symptom.evidence(from_event(refusal)).since(since).step(step);
        found.symptoms.push(symptom.run("To see its events:", cluster.describe(object)));
    }
}

/// Oldest first. The events of an Ingress's namespace are asked for in the same round as the Ingress.
fn events<'a>(cluster: &ClusterView<'a>, object: &Object, is_failing: bool) -> Vec<Typed<'a, Event>> {
    let scope = cluster.scope(Kind::EVENT, &object.meta.namespace);
    let is_cheap = cluster.has_events_at_hand(&object.kind, &object.meta.namespace);
    let is_wanted = is_cheap || is_failing || cluster.is_within(object.meta.last_written(), LATELY);
    let is_left_out = || {
        cluster
            .whole(&scope)
            .and_then(|lookup| lookup.failure())
            .is_some_and(|failure| failure.cause == FailureKind::LeftOut)
    };
    if is_wanted && !is_left_out() { cluster.events(object) } else { Vec::new() }
}

/// Google's controller announces each attempt with the reason `Sync`, and says nothing when one succeeds.
/// <https://github.com/kubernetes/ingress-gce/blob/v1.34.0/pkg/controller/controller.go>
fn has_lapsed(cluster: &ClusterView<'_>, refusal: &Event, since: Stamp, attempts: &[Typed<'_, Event>]) -> bool {
    let last = refusal.last();
    let passed_since = attempts.iter().filter(|event| !event.is_warning() && event.reason == "Sync").any(|notice| {
        last.plus(STALL_SECONDS / 2).is_before(notice.last()) && cluster.has_lasted(notice.last(), STALL_SECONDS)
    });
    // The pause between attempts doubles, so the next comes within about as long as the failure has lasted.
    let silence = match since.seconds_until(last).filter(|_| tells_of_passing_fault(&refusal.message)) {
        Some(lasted) => lasted.saturating_mul(2).clamp(2 * STALL_SECONDS, LONGEST_SILENCE),
        None => LONGEST_SILENCE,
    };
    !holds_until_success(refusal) && (passed_since || cluster.has_lasted(last, silence))
}

fn names_backend(refusal: &Event, symptom: &Symptom) -> bool {
    let mut words = refusal.message.split(|character: char| !character.is_ascii_alphanumeric() && character != '-');
    matches!(&symptom.finding.cause, Cause::Backend(service) if words.any(|word| word == service))
}
