//! Kubernetes' own kinds that run no pods of their own and yet have a status. The conventions of operators are never applied to them.

use super::operator::Operator;
use crate::diagnose::custom::reading::Reading;
use crate::diagnose::finding::{from_condition, from_fields};
use crate::diagnose::read::{ClusterView, STALL_SECONDS};
use crate::model::{Condition, Object, Stamp};
use crate::report::Evidence;

pub struct Kubernetes;

impl Operator for Kubernetes {
    fn read(&self, cluster: &ClusterView<'_>, object: &Object) -> Option<Reading> {
        object.kind.is_built_in().then(|| read(cluster, object))
    }

    fn advice(&self, _cluster: &ClusterView<'_>, object: &Object) -> Option<String> {
        let advice = match object.kind.is_built_in().then_some(&*object.kind.name)? {
            "APIService" => "Check the Service that it names, and the pods behind that.",
            "Node" => "Check the machine and its kubelet.",
            "PersistentVolume" | "VolumeAttachment" => "Look at the log of the volume's CSI driver.",
            "PodDisruptionBudget" => {
                "Select only pods whose controller can be scaled, or give minAvailable as a number."
            }
            _ => return None,
        };
        Some(advice.into())
    }
}

fn read(cluster: &ClusterView<'_>, object: &Object) -> Reading {
    let (status, conditions) = (object.at("/status"), object.conditions());
    let fault = |is_fault: &dyn Fn(&Condition) -> bool| {
        let found = conditions.iter().find(|condition| is_fault(condition))?;
        Some(Reading::Failing(vec![from_condition(found)], found.last_transition_time))
    };
    let is_true = |condition: &Condition, names: &[&str]| condition.is_true() && names.contains(&&*condition.r#type);
    let awaited = |name| match Condition::find(&conditions, name) {
        Some(condition) if condition.is_true() => Reading::Well,
        Some(other) => Reading::normal_for(cluster, STALL_SECONDS, other.last_transition_time, from_condition(other)),
        None => Reading::UnderWay(Evidence::new("status", format!("it has no {name} condition yet"))),
    };
    let quote = |fields: &[&str]| from_fields("status", fields.iter().map(|field| (*field, status[field].clone())));
    let well_if =
        |is_well, what: &str| if is_well { Reading::Well } else { Reading::UnderWay(Evidence::new("status", what)) };
    match &*object.kind.name {
        // A budget that allows no disruption holds up a drain, and never a rollout. `InsufficientPods` is also its reason when it is
        // exactly met: <https://github.com/kubernetes/component-helpers/blob/v0.34.0/apps/poddisruptionbudget/helpers.go>.
        "PodDisruptionBudget" => fault(&|condition| condition.reason == "SyncFailed").unwrap_or(Reading::Well),
        "Node" => {
            let troubles = ["DiskPressure", "MemoryPressure", "NetworkUnavailable", "PIDPressure"];
            fault(&|condition| is_true(condition, &troubles)).unwrap_or_else(|| awaited("Ready"))
        }
        "APIService" => awaited("Available"),
        "CustomResourceDefinition" => fault(&|condition| condition.r#type == "NamesAccepted" && condition.is_false())
            .unwrap_or_else(|| awaited("Established")),
        "PersistentVolume" if status["phase"] == "Failed" => {
            Reading::Failing(vec![quote(&["phase", "message"])], Stamp::of(&status["lastPhaseTransitionTime"]))
        }
        "PersistentVolume" => well_if(status["phase"] != "Pending", "phase: Pending"),
        "VolumeAttachment" if status["attached"] != true && status["attachError"].is_object() => {
            let said = Evidence::new("status.attachError", object.text_at("/status/attachError/message"));
            Reading::Failing(vec![said], Stamp::of(&status["attachError"]["time"]))
        }
        "VolumeAttachment" => well_if(status["attached"] == true, "attached: false"),
        "CertificateSigningRequest" => fault(&|condition| is_true(condition, &["Denied", "Failed"]))
            .unwrap_or_else(|| well_if(!status["certificate"].is_null(), "no certificate has been issued")),
        "ReplicationController" => fault(&|condition| is_true(condition, &["ReplicaFailure"])).unwrap_or_else(|| {
            let is_ready =
                status["readyReplicas"].as_i64().unwrap_or(0) >= object.at("/spec/replicas").as_i64().unwrap_or(1);
            well_if(is_ready && object.outdated_generation().is_none(), "not all of its pods are ready")
        }),
        _ => Reading::Silent,
    }
}
