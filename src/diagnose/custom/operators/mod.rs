//! What convention cannot tell about the operators that most clusters have. Each is one file, and one line in `OPERATORS`.

mod argo_rollouts;
mod cert_manager;
mod crossplane;
mod external_secrets;
mod gateway;
mod sealed_secrets;

use serde_json::Value;

use super::{Reading, convention};
use crate::diagnose::finding::Symptom;
use crate::diagnose::read::ClusterView;
use crate::model::{Kind, Object};
use crate::report::Evidence;

/// Crossplane's kinds are recognised by their fields and not by their group, so Crossplane is asked last.
const OPERATORS: &[&dyn Operator] = &[
    &argo_rollouts::ArgoRollouts,
    &crossplane::PauseAnnotation,
    &cert_manager::CertManager,
    &external_secrets::ExternalSecrets,
    &sealed_secrets::SealedSecrets,
    &gateway::GatewayApi,
    &crossplane::Crossplane,
];

/// Each method returns `None` for an object that is not the operator's, or where convention is right.
pub(super) trait Operator {
    /// What the object's status says.
    fn read(&self, _object: &Object) -> Option<Reading> {
        None
    }

    /// A symptom in the operator's own terms, for an object that is not well.
    fn symptom(&self, _cluster: &ClusterView<'_>, _object: &Object) -> Option<Symptom> {
        None
    }

    /// The name of the Secret that the object is there to make.
    fn provides<'a>(&self, _object: &'a Object) -> Option<&'a str> {
        None
    }

    /// The objects that this one waits for, where the cause of its failure may be.
    fn related<'a>(&self, _cluster: &ClusterView<'a>, _object: &Object) -> Option<Vec<&'a Object>> {
        None
    }

    /// What to do when the object fails.
    fn advice(&self, _object: &Object) -> Option<&'static str> {
        None
    }
}

pub(super) fn first_answer<T>(ask: impl Fn(&dyn Operator) -> Option<T>) -> Option<T> {
    OPERATORS.iter().find_map(|operator| ask(*operator))
}

fn not_reported() -> Reading {
    Reading::UnderWay(Evidence::new("status", "its controller has not reported it ready"))
}

/// For a kind that always gets a status: if it says nothing, its controller has not got to the object yet.
fn awaits_status(object: &Object) -> Option<Reading> {
    matches!(convention::read(object), Reading::Silent).then(not_reported)
}

/// The custom resource that a reference in `from` names. `default` is its kind where the reference leaves that out.
fn referred<'a>(cluster: &ClusterView<'a>, from: &Object, reference: &Value, default: &Kind) -> Option<&'a Object> {
    let name = reference["kind"].as_str().unwrap_or(&default.name);
    let kind = match (reference["group"].as_str(), reference["apiVersion"].as_str()) {
        (None, Some(api_version)) => Kind::from_api_version(api_version, name),
        (group, _) => Kind::new(group.unwrap_or(&default.group), name),
    };
    let namespace =
        if name.starts_with("Cluster") { "" } else { reference["namespace"].as_str().unwrap_or(&from.meta.namespace) };
    let kind = Some(kind).filter(|kind| !kind.name.is_empty() && kind.api().is_none() && !kind.is_inert())?;
    cluster.get(kind, namespace, reference["name"].as_str()?).found()
}
