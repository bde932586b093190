//! What `managedFields` says of who wrote an object, and when. They are dropped after that.

use serde_json::{Value, json};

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
        metadata.extend(after_argocd(&entries).map(|writer| ("laterWriter".to_owned(), writer)));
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

/// The manager that has last written to an object since Argo CD applied it, with some of the fields that it owns. Under
/// server-side apply this is all that the object says about its drift.
fn after_argocd(entries: &[Value]) -> Option<Value> {
    const MOST_FIELDS: usize = 4;
    let (own, others): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| entry["manager"] == "argocd-controller");
    let time = |entry: &Value| Stamp::of(&entry["time"]);
    let applied = own.into_iter().map(time).max()?;
    // The API server gives no time to a write through the scale subresource.
    let is_later = |entry: &&Value| {
        entry["subresource"] == "scale" || applied.is_before(time(entry)) && !has_top_field(entry, "f:status")
    };
    let writer = others.into_iter().filter(is_later).max_by_key(|entry| time(entry))?;
    let set =
        writer["fieldsV1"].as_str().map_or(Some(writer["fieldsV1"].clone()), |json| serde_json::from_str(json).ok())?;
    Some(
        json!({"manager": writer["manager"], "fields": Vec::from_iter(leaves("", &set).into_iter().take(MOST_FIELDS))}),
    )
}

/// The fields of a field set, written as in a `Difference`. An item of a list is named only if its key is its name.
fn leaves(field: &str, set: &Value) -> Vec<String> {
    let below = set.as_object().into_iter().flatten().filter(|(key, _)| *key != ".").flat_map(|(key, set)| {
        let item = || serde_json::from_str::<Value>(key.get(2..)?).ok()?["name"].as_str().map(str::to_owned);
        let step = key
            .strip_prefix("f:")
            .map_or_else(|| format!("[{}]", item().unwrap_or_default()), |name| format!(".{name}"));
        leaves(&format!("{field}{step}"), set)
    });
    Some(below.collect::<Vec<_>>())
        .filter(|below| !below.is_empty())
        .unwrap_or_else(|| vec![field.trim_start_matches('.').into()])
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
