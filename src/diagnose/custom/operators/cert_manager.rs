//! cert-manager: from a Certificate to its issuer, request, order and challenge.

use super::{Operator, awaits_status, referred};
use crate::diagnose::custom::Reading;
use crate::diagnose::read::ClusterView;
use crate::model::{Kind, Object, Stamp};
use crate::report::Evidence;

const GROUP: &str = "cert-manager.io";
const ACME: &str = "acme.cert-manager.io";

pub struct CertManager;

impl Operator for CertManager {
    fn read(&self, object: &Object) -> Option<Reading> {
        if object.kind.is(ACME, "Challenge") && object.text_at("/status/state") == "pending" {
            // A challenge that cannot pass stays pending for ever, and says why only in its reason.
            let reason = object.text_at("/status/reason");
            let is_failing =
                ["wrong status", "failed to", "error", "Error"].iter().any(|marker| reason.contains(marker));
            return is_failing.then(|| Reading::Failing(vec![Evidence::new("status.reason", reason)], Stamp(None)));
        }
        (object.kind.group == GROUP).then(|| awaits_status(object))?
    }

    fn provides<'a>(&self, object: &'a Object) -> Option<&'a str> {
        object.at("/spec/secretName").as_str().filter(|_| object.kind.is(GROUP, "Certificate"))
    }

    fn related<'a>(&self, cluster: &ClusterView<'a>, object: &Object) -> Option<Vec<&'a Object>> {
        let owned = |group, name| {
            cluster
                .search(Kind::new(group, name), &object.meta.namespace)
                .iter()
                .filter(|it| it.meta.is_owned_by(object))
        };
        Some(match (&*object.kind.group, &*object.kind.name) {
            (GROUP, "Certificate") => {
                let request = owned(GROUP, "CertificateRequest").max_by_key(|it| it.meta.creation_timestamp);
                let issuer = referred(cluster, object, object.at("/spec/issuerRef"), &Kind::new(GROUP, "Issuer"));
                issuer.into_iter().chain(request).collect()
            }
            (GROUP, "CertificateRequest") => owned(ACME, "Order").collect(),
            (ACME, "Order") => owned(ACME, "Challenge").collect(),
            _ => return None,
        })
    }

    fn advice(&self, object: &Object) -> Option<&'static str> {
        Some(match (&*object.kind.group, &*object.kind.name) {
            (GROUP, "Issuer" | "ClusterIssuer") => {
                "Repair the issuer. No certificate that names it is issued until then."
            }
            (GROUP, _) => {
                "Check that its issuer exists and is ready. After a failed issuance cert-manager waits an hour or more."
            }
            (ACME, _) => "Check that the domain's DNS, or its HTTP route, leads to the solver.",
            _ => return None,
        })
    }
}
