//! A pod's ResourceClaims do not exist. The scheduler keeps such a pod out of its queue, and writes no condition.
//! <https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/resourceclaim/controller.go>

use crate::diagnose::finding::{Symptom, from_event, from_fields};
use crate::diagnose::messages::Missing;
use crate::diagnose::workload::rules::wording;
use crate::diagnose::workload::tree::PodContext;
use crate::model::Kind;
use crate::model::json::items;
use crate::report::Code;

/// The fields of a pod's `resourceClaims`, each with the kind that it names.
const SOURCES: [(&str, &str); 2] =
    [("resourceClaimName", "ResourceClaim"), ("resourceClaimTemplateName", "ResourceClaimTemplate")];

pub(super) fn unclaimed(context: PodContext<'_, '_>) -> Option<Symptom> {
    let (cluster, namespace, owner) = (context.cluster(), context.namespace(), context.owner());
    let claims = items(context.pod.object.at("/spec/resourceClaims"));
    if claims.is_empty() {
        return None;
    }
    let mut named = claims.iter().flat_map(|claim| SOURCES.map(|(field, kind)| (field, kind, claim[field].as_str())));
    let absent = named.find_map(|(field, kind, name)| {
        let missing = Missing { kind: Kind::new("resource.k8s.io", kind), name: name?, key: None };
        wording::is_absent(cluster, &missing.kind, namespace, missing.name).then_some((field, missing))
    });
    let symptom = match (context.last_event(|event| event.reason == "FailedResourceClaimCreation"), absent) {
        (Some(event), _) => {
            let what = format!("the ResourceClaims of {owner}");
            let missing = Missing::find(&event.message).map(|it| wording::missing(cluster, namespace, &owner, &it));
            let refused = missing.or_else(|| wording::at_admission(cluster, namespace, &what, &event.message));
            let mut symptom = refused.unwrap_or_else(|| {
                Symptom::retrying(Code::CreateFailed, format!("The API server refuses {what}"))
                    .run("The controller keeps trying. To see its attempts:", cluster.describe(context.pod.object))
            });
            // Nothing shows that the event is of the controller's latest attempt.
            symptom.at_most_retrying();
            symptom.evidence(from_event(&event))
        }
        (None, Some((field, missing))) => wording::missing(cluster, namespace, &owner, &missing)
            .evidence(from_fields("spec.resourceClaims", [(field, missing.name.into())])),
        (None, None) => return None,
    };
    Some(symptom.since(context.created()))
}
