//! What a preflight asks. A query names a manifest by its position and never holds it, so that the values in a manifest
//! stay with the fetcher and reach no recording.

mod bodies;
pub mod patch;
mod sender;

pub use bodies::{add_metadata, body, writable};
pub use sender::{Applying, FieldManager, Sender, Tool};
use serde_json::{Map, Value, json};

use super::Redactor;
use crate::model::json::{items, text};
use crate::model::{Kind, Object};

/// A field that we add to what a dry run returns: the warnings that came with it.
pub const WARNINGS: &str = "admissionWarnings";
/// A field that we add to a manifest's live object: its `FieldManager`s, with the latest to write last.
pub const FIELD_MANAGERS: &str = "fieldManagers";

/// A live object as the diagnosis may see it. Redaction drops `managedFields`, so what tells of its deployer is put back.
pub fn redacted_live(mut live: Value, redactor: &Redactor) -> Object {
    let mut entries: Vec<_> =
        items(&live["metadata"]["managedFields"]).iter().filter(|entry| entry["subresource"].is_null()).collect();
    entries.sort_by_key(|entry| text(&entry["time"]));
    let summary = |entry: &Value| {
        let keys = entry["fieldsV1"]["f:metadata"]["f:annotations"].as_object().into_iter().flat_map(Map::keys);
        FieldManager {
            name: text(&entry["manager"]).into(),
            is_server_side: entry["operation"] == "Apply",
            annotations: keys.filter_map(|key| key.strip_prefix("f:")).map(str::to_owned).collect(),
        }
    };
    live[FIELD_MANAGERS] = json!(entries.into_iter().map(summary).collect::<Vec<_>>());
    redactor.object(live)
}

/// Whether a manifest is a Secret, or a misspelling of one. The group of a custom resource always has a dot in it.
pub fn is_secret(manifest: &Value) -> bool {
    let kind = Kind::of(manifest);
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
    let versions: Vec<_> = items(&spec["versions"]).iter().map(|item| &item["name"]).collect();
    value["spec"] = json!({"group": spec["group"], "names": {"kind": spec["names"]["kind"]}, "versions": versions});
    Object::new(value)
}
