//! The API server refuses to create something.

use super::messages::{Missing, Refused, between};
use super::reference;
use crate::diagnose::site::Site;
use crate::diagnose::symptom::{Need, Reach, Symptom, from_event, from_fields};
use crate::diagnose::tree::Rollout;
use crate::model::Kind;
use crate::report::Code;

pub(super) fn refused(rollout: &Rollout<'_>) -> Option<Symptom> {
    let refusal = rollout.refusal()?;
    let (site, namespace, owner) = (&rollout.site, rollout.namespace(), rollout.root().title());
    let made = if refusal.message.starts_with("Failed to create new replica set") { "ReplicaSet" } else { "pods" };
    let what = format!("the new {made} of {owner}");
    let other = || match (Refused::classify(refusal.message), Missing::find(refusal.message)) {
        (Refused::Invalid, _) => Symptom::blocked(Code::CreateFailed, format!("The API server finds {what} invalid"))
            .step(format!("Correct the pod template {}.", site.in_source())),
        (_, Some(missing)) => reference::missing(site, namespace, &owner, &missing),
        _ => Symptom::retrying(Code::CreateFailed, format!("The API server refuses {what}"))
            .run("The controller keeps trying. To see its attempts:", site.describe(refusal.by)),
    };
    let mut symptom = at_admission(site, namespace, &what, refusal.message).unwrap_or_else(other);
    if !refusal.is_latest_attempt {
        symptom.unblock();
    }
    let symptom = symptom.evidence(refusal.evidence).since(refusal.since).proven(refusal.last);
    Some(rollout.place(symptom, [refusal.by]))
}

/// Events expire and are rate-limited, and only a ReplicaSet has a condition for a refusal.
pub(super) fn never_created(rollout: &Rollout<'_>) -> Option<Symptom> {
    let creator =
        rollout.creator.filter(|_| rollout.lacks_pods() && rollout.pods_were_read && rollout.refusal().is_none())?;
    // A controller may wait for the pods that it has, and a Job backs off after a failure.
    let is_at_rest =
        creator.status.failed == 0 && rollout.pods.iter().all(|member| member.pod.is_ready() || member.pod.has_ended());
    let pods_changed = rollout
        .pods
        .iter()
        .flat_map(|member| &member.pod.view.status.conditions)
        .map(|it| it.last_transition_time)
        .max();
    let since = rollout.revised.max(creator.meta().last_written()).max(pods_changed.unwrap_or_default());
    if !is_at_rest || !rollout.is_overdue(since, creator.spec.min_ready_seconds.into()) {
        return None;
    }
    let events = rollout.site.try_events(creator.object)?;
    let counts = [("pods wanted", creator.wanted().into()), ("pods that exist", creator.status.replicas.into())];
    let symptom = Symptom::retrying(
        Code::CreateFailed,
        format!("Pods of {} are not being created, and nothing recent says why", rollout.root().title()),
    )
    .evidence(from_fields(&format!("status of {}", creator.object.title()), counts))
    .evidence(events.iter().rfind(|event| event.is_warning()).map(|event| from_event(event)))
    .since(since)
    .run(
        "A refusal may have expired, or the controller manager may be down. To watch for the next attempt:",
        rollout.site.kubectl(rollout.namespace(), &["get", "events", "--watch"]),
    );
    Some(rollout.place(symptom, [creator.object]))
}

/// The symptom for a refusal by admission control, whether of a pod or of something that Argo CD applies.
pub fn at_admission(site: &Site<'_>, namespace: &str, what: &str, message: &str) -> Option<Symptom> {
    let refused = Refused::classify(message);
    let get = |namespace, words: &[&str]| site.kubectl(namespace, &[&["get"], words].concat());
    let webhooks = || get("", &["validatingwebhookconfigurations,mutatingwebhookconfigurations"]);
    let webhook = between(message, "webhook \"", "\"").unwrap_or("for this kind");
    let quota = message.split_once("quota: ").and_then(|(_, rest)| rest.split([',', ':']).next());
    let describe_quota = || site.kubectl(namespace, &[&["describe", "resourcequota"], quota.as_slice()].concat());
    let (judge, command) = match refused {
        Refused::Policy => {
            let policy = between(message, "ValidatingAdmissionPolicy '", "'");
            (
                "An admission policy".into(),
                get("", &[&["validatingadmissionpolicy"], policy.as_slice(), &["-o", "yaml"]].concat()),
            )
        }
        Refused::Webhook => (format!("Admission webhook {webhook}"), webhooks()),
        Refused::PodSecurity => {
            ("The namespace's pod security rule".into(), get("", &["namespace", namespace, "--show-labels"]))
        }
        Refused::LimitRange => ("A LimitRange".into(), site.kubectl(namespace, &["describe", "limitrange"])),
        Refused::QuotaDemandsLimit => ("A quota that demands requests or limits".into(), describe_quota()),
        Refused::QuotaFull => {
            let quota = quota.map_or("A quota".into(), |name| format!("ResourceQuota/{name}"));
            let symptom = Symptom::retrying(Code::QuotaExceeded, format!("{quota} has no room for {what}"));
            return Some(
                symptom
                    .cause(Reach::Namespace, quota)
                    .step("Free room in the quota, or raise it.")
                    .run("To see its use:", describe_quota()),
            );
        }
        Refused::WebhookDown => {
            let symptom = Symptom::retrying(
                Code::WebhookUnavailable,
                format!("Webhook {webhook} does not answer, which keeps out {what}"),
            );
            // The Service in the address is often named as the Deployment behind it.
            let service = between(message, "https://", ".svc").and_then(|host| host.split_once('.'));
            let backend =
                service.map(|(name, namespace)| Need::Health(site.reference_to(&Kind::DEPLOYMENT, namespace, name)));
            return Some(
                symptom
                    .cause(Reach::Everywhere, webhook)
                    .needs(backend)
                    .step("Bring the webhook's service back.")
                    .run("To find its configuration:", webhooks()),
            );
        }
        Refused::Invalid | Refused::Other => return None,
    };
    // The refused object's name comes before the reason.
    let reason = message
        .split_once(" is forbidden: ")
        .or(message.split_once("admission webhook "))
        .map_or(message, |(_, reason)| reason);
    let symptom =
        Symptom::blocked(Code::AdmissionDenied, format!("{judge} denies {what}")).cause(Reach::Everywhere, reason);
    Some(
        symptom
            .step(format!("Meet the rule {}, or have it changed.", site.in_source()))
            .run("To see the rule:", command),
    )
}
