//! cert-manager: from a Certificate to its issuer, request, order and challenge.

use super::operator::{Operator, awaits_status, listed_maker, referred};
use crate::diagnose::custom::conditions::Conditions;
use crate::diagnose::custom::reading::Reading;
use crate::diagnose::finding::from_condition;
use crate::diagnose::read::{ClusterView, Lookup, STALL_SECONDS};
use crate::model::{Kind, Object, Stamp};
use crate::report::Evidence;

const GROUP: &str = "cert-manager.io";
const ACME: &str = "acme.cert-manager.io";

/// How long an issuance may take when nothing under the Certificate reports a failure.
const ISSUANCE_SECONDS: i64 = 60 * 60;

/// How long a DNS record may take to become visible to cert-manager's self check.
const PROPAGATION_SECONDS: i64 = 10 * 60;

/// How long the solver pod and its route may take to start answering.
const SOLVER_SECONDS: i64 = 60;

pub struct CertManager;

impl Operator for CertManager {
    fn read(&self, cluster: &ClusterView<'_>, object: &Object) -> Option<Reading> {
        match (&*object.kind.group, &*object.kind.name) {
            (ACME, "Challenge") => pending_challenge(cluster, object),
            (GROUP, "Certificate") if let Some(reading) = being_issued(cluster, object) => Some(reading),
            (GROUP, "CertificateRequest") if let Some(reading) = lacks_issuer(cluster, object) => Some(reading),
            (GROUP, _) => awaits_status(cluster, object),
            _ => None,
        }
    }

    fn provides<'a>(&self, object: &'a Object) -> Option<&'a str> {
        object.at("/spec/secretName").as_str().filter(|_| object.kind.is(GROUP, "Certificate"))
    }

    fn maker_of<'a>(&self, cluster: &ClusterView<'a>, namespace: &str, secret: &str) -> Option<&'a Object> {
        listed_maker(self, cluster, &Kind::new(GROUP, "Certificate"), namespace, secret)
    }

    fn related<'a>(&self, cluster: &ClusterView<'a>, object: &Object) -> Option<Vec<&'a Object>> {
        let namespace = &object.meta.namespace;
        let owned = |group, name| cluster.owned_by(Kind::new(group, name), namespace, object);
        Some(match (&*object.kind.group, &*object.kind.name) {
            (GROUP, "Certificate") => {
                let requests = owned(GROUP, "CertificateRequest").into_iter();
                let request =
                    requests.max_by_key(|object| object.meta.creation_timestamp).filter(|it| is_current(object, it));
                let issuer = referred(cluster, namespace, object.at("/spec/issuerRef"), &Kind::new(GROUP, "Issuer"));
                issuer.into_iter().chain(request).collect()
            }
            (GROUP, "CertificateRequest") => owned(ACME, "Order"),
            (ACME, "Order") => owned(ACME, "Challenge"),
            _ => return None,
        })
    }

    fn advice(&self, _cluster: &ClusterView<'_>, object: &Object) -> Option<String> {
        let advice = match (&*object.kind.group, &*object.kind.name) {
            (GROUP, "Issuer" | "ClusterIssuer") => {
                "Repair the issuer. No certificate that names it is issued until then."
            }
            (GROUP, _) => {
                "Check that its issuer exists and is ready. After a failed issuance cert-manager waits an hour or more."
            }
            (ACME, "Order") if object.at("/status/authorizations").is_null() => {
                "The ACME server has refused the order, before any challenge. Check the names, and the server's policy and limits."
            }
            (ACME, _) => "Check that the domain's DNS, or its HTTP route, leads to the solver.",
            _ => return None,
        };
        Some(advice.into())
    }
}

/// While Issuing is true, the reason of Ready, such as `IncorrectIssuer`, only says why a new certificate is being made:
/// <https://github.com/cert-manager/cert-manager/blob/v1.18.2/internal/controller/certificates/policies/checks.go>.
fn being_issued(cluster: &ClusterView<'_>, certificate: &Object) -> Option<Reading> {
    let conditions = Conditions::of(certificate);
    let issuing = conditions.find("Issuing").filter(|condition| condition.is_true())?;
    (!conditions.is_ready())
        .then(|| Reading::normal_for(cluster, ISSUANCE_SECONDS, issuing.last_transition_time, from_condition(issuing)))
}

/// Whether a request belongs to the issuance that is under way or has just failed, and not to an earlier one.
fn is_current(certificate: &Object, request: &Object) -> bool {
    let revision = request.meta.annotation("cert-manager.io/certificate-revision").and_then(|text| text.parse().ok());
    let is_of_issued_revision = revision.is_some_and(|it: i64| Some(it) <= certificate.at("/status/revision").as_i64());
    let issuing = Conditions::of(certificate)
        .find("Issuing")
        .filter(|condition| condition.is_true())
        .map(|condition| condition.last_transition_time);
    let failed = Stamp::of(request.at("/status/failureTime"));
    !is_of_issued_revision && !failed.is_before(issuing.unwrap_or_default())
}

/// A request whose issuer does not exist, or is not ready, stays Pending, with only a Normal event:
/// <https://github.com/cert-manager/cert-manager/blob/v1.18.2/pkg/controller/certificaterequests/sync.go>.
fn lacks_issuer(cluster: &ClusterView<'_>, request: &Object) -> Option<Reading> {
    let conditions = Conditions::of(request);
    let ready = conditions.find("Ready").filter(|condition| condition.is_false() && condition.reason == "Pending")?;
    let message = ready.message.to_lowercase();
    if message.starts_with("referenced issuer does not have a ready") {
        return Some(Reading::normal_for(cluster, STALL_SECONDS, ready.last_transition_time, from_condition(ready)));
    }
    if !(message.starts_with("referenced ") && message.contains(" not found")) {
        return None;
    }
    // The message stays for a moment after the issuer has been created.
    let kind = request.at("/spec/issuerRef/kind").as_str().unwrap_or("Issuer");
    let scope = cluster.scope(Kind::new(GROUP, kind), if kind == "Issuer" { &request.meta.namespace } else { "" });
    let exists = matches!(cluster.reader.get(&scope, request.text_at("/spec/issuerRef/name")), Lookup::Found(_));
    (!exists).then(|| Reading::Failing(vec![from_condition(ready)], ready.last_transition_time))
}

/// A challenge that cannot pass stays pending for ever, and says why only in its reason. That is the error from
/// presenting it, or the self check's latest result after "Waiting for ... challenge propagation":
/// <https://github.com/cert-manager/cert-manager/blob/v1.18.2/pkg/controller/acmechallenges/sync.go>.
fn pending_challenge(cluster: &ClusterView<'_>, challenge: &Object) -> Option<Reading> {
    let reason = challenge.text_at("/status/reason");
    if reason.is_empty() || !["", "pending"].contains(&challenge.text_at("/status/state")) {
        return None;
    }
    let seconds = match reason.strip_prefix("Waiting for ") {
        Some(check) if check.ends_with("not yet propagated") => PROPAGATION_SECONDS,
        Some(_) => SOLVER_SECONDS,
        None => 0,
    };
    let (since, evidence) = (challenge.meta.creation_timestamp, Evidence::new("status.reason", reason));
    Some(match cluster.is_within(since, seconds) {
        true => Reading::UnderWay(evidence),
        false => Reading::Failing(vec![evidence], since),
    })
}
