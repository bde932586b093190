//! What `managedFields` says of who wrote an object, and when. They are dropped after that.

use serde_json::Value;

use crate::model::Stamp;

#[derive(Default)]
pub struct Writers(Vec<Value>);

impl Writers {
    /// Takes the `managedFields` out of an object, and leaves the times that `Meta` reads in their place.
    pub fn take(object: &mut Value) -> Self {
        let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) else { return Self::default() };
        let Some(Value::Array(entries)) = metadata.remove("managedFields") else { return Self::default() };
        let newest = |fits: fn(&Value) -> bool| {
            entries.iter().filter(|entry| fits(entry)).map(|entry| &entry["time"]).max_by_key(|time| Stamp::of(time))
        };
        let times = [
            ("lastWritten", newest(|_| true)),
            ("specWritten", newest(|entry| entry["subresource"].is_null() && has_top_field(entry, "f:spec"))),
            ("statusWritten", newest(|entry| entry["subresource"] == "status" || has_top_field(entry, "f:status"))),
        ];
        metadata.extend(times.into_iter().filter_map(|(field, time)| Some((field.to_owned(), time?.clone()))));
        Self(entries)
    }

    /// The manager that last set a field, which is given as in a `Difference`.
    pub fn of(&self, field: &str) -> Option<&str> {
        let owners = self.0.iter().filter(|entry| match &entry["fieldsV1"] {
            Value::String(json) => serde_json::from_str(json).is_ok_and(|set| owns(&set, field)),
            set => owns(set, field),
        });
        owners.max_by_key(|entry| Stamp::of(&entry["time"]))?["manager"].as_str()
    }
}

fn has_top_field(entry: &Value, key: &str) -> bool {
    entry["fieldsV1"]
        .as_str()
        .map_or(entry["fieldsV1"].get(key).is_some(), |json| json.contains(&format!("\"{key}\":")))
}

/// A field set has `f:NAME` for a field and `k:{"name":"NAME"}` for an item of a list. An empty set owns all that is below it.
/// <https://kubernetes.io/docs/reference/kubernetes-api/common-definitions/object-meta/#System>
fn owns(set: &Value, field: &str) -> bool {
    let Some(entries) = set.as_object().filter(|entries| !entries.is_empty() && !field.is_empty()) else {
        return set.is_object();
    };
    let (name, rest) = match field.strip_prefix('[') {
        Some(bracketed) => bracketed.split_once(']').unwrap_or_default(),
        None => field.split_at(field.find(['.', '[']).unwrap_or(field.len())),
    };
    let is_item = |key: &str| {
        key.starts_with("k:") && (name.parse::<usize>().is_ok() || key.contains(&format!("\"name\":\"{name}\"")))
    };
    entries.iter().any(|(key, below)| {
        (key.strip_prefix("f:") == Some(name) || is_item(key)) && owns(below, rest.trim_start_matches('.'))
    })
}
