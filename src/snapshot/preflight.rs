//! What a preflight asks. A query names a manifest by its position and never holds it, so that the values in a manifest
//! stay with the fetcher and reach no recording.

mod bodies;

pub use bodies::{body, pod_template};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Cluster, Redactor};
use crate::model::object::items;
use crate::model::{Kind, Object};

/// A field that we add to what a dry run returns: the warnings that came with it.
pub const WARNINGS: &str = "admissionWarnings";

/// The manifests of `--preflight`. Each is read with `Query::Manifest`.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Preflight {
    /// The name of their file or folder.
    pub name: String,
    pub count: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DryRun {
    pub cluster: Cluster,
    /// The position of the manifest.
    pub manifest: usize,
    /// Where it is tried, unless its kind has no namespace.
    pub namespace: String,
    pub trial: Trial,
    /// The references that are taken out of a pod, because what they name does not exist yet.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub without: Vec<PodReference>,
}

/// What is sent for a manifest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Trial {
    /// The manifest, as a forced server-side apply.
    Apply,
    /// A patch that overwrites the live object's labels, and each field of its spec that the manifest has. An apply keeps
    /// the fields that another manager owns, so only this shows the object without what the change removes.
    Overwrite,
    /// The manifest, as a new object.
    Create,
    /// The ReplicaSet that a Deployment would create, or the Job that a CronJob would.
    Child,
    /// The pod that the controller would create. The ordinal matters only for a StatefulSet.
    Pod { ordinal: u64 },
    /// The claim that a StatefulSet would create from one of its `volumeClaimTemplates`.
    Claim { template: usize, ordinal: u64 },
}

/// The objects that must exist before admission lets a pod in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum PodReference {
    ServiceAccount,
    PriorityClass,
    RuntimeClass,
}

pub fn kind_of(manifest: &Value) -> Kind {
    Kind::from_api_version(text(&manifest["apiVersion"]), text(&manifest["kind"]))
}

/// A JSON string, or else nothing.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Whether a manifest is a Secret, or a misspelling of one. The group of a custom resource always has a dot in it.
pub fn is_secret(manifest: &Value) -> bool {
    let kind = kind_of(manifest);
    kind.name.eq_ignore_ascii_case("Secret") && !kind.group.contains('.')
}

/// All that is kept of a Secret: its name and its keys.
pub fn outline_of_secret(secret: &Value) -> Value {
    let keys = ["data", "stringData"].into_iter().filter_map(|field| secret[field].as_object()).flat_map(Map::keys);
    let keys: Map<_, _> = keys.map(|key| (key.clone(), "".into())).collect();
    let metadata = json!({"name": secret["metadata"]["name"], "namespace": secret["metadata"]["namespace"]});
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": keys})
}

/// A manifest as the diagnosis may see it. Redaction drops the spec of a CRD, so what it defines is put back.
pub fn redacted(manifest: &Value, redactor: &Redactor) -> Object {
    let object = redactor.object(manifest.clone());
    if !object.kind.is("apiextensions.k8s.io", "CustomResourceDefinition") {
        return object;
    }
    let (spec, mut value) = (&manifest["spec"], object.to_value());
    let versions: Vec<_> = items(&spec["versions"]).iter().map(|it| &it["name"]).collect();
    value["spec"] = json!({"group": spec["group"], "names": {"kind": spec["names"]["kind"]}, "versions": versions});
    Object::new(value)
}
