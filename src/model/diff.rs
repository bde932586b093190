//! Field-by-field differences between two JSON values.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::quantity::quantity;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Difference {
    /// Such as `containers[main].image`.
    pub field: String,
    /// Null where the field is absent.
    pub from: Value,
    pub to: Value,
    /// The field manager that set the live value, where that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub writer: Option<String>,
}

/// Maps whose keys are the user's own, and may hold dots.
const KEYED: [&str; 5] = ["labels", "annotations", "nodeSelector", "matchLabels", "data"];

/// An empty value equals an absent one, as it does once Go has serialised it.
pub fn differences(from: &Value, to: &Value) -> Vec<Difference> {
    let mut found = Vec::new();
    walk("", from, to, &mut found);
    found
}

/// What a manifest declares and a live object does not hold. The live object may have more, such as defaults.
pub fn lacking(manifest: &Value, live: &Value) -> Vec<Difference> {
    let is_declared = |field: &str| {
        !field.starts_with("status")
            && (!field.starts_with("metadata")
                || field.starts_with("metadata.labels")
                || field.starts_with("metadata.annotations"))
    };
    // The API server fills an empty `caBundle` or `clusterIP` in, and so may any controller.
    let counts = |found: &Difference| {
        is_declared(&found.field) && !found.field.ends_with("caBundle") && !holds(&found.field, &found.from, &found.to)
    };
    differences(manifest, live).into_iter().filter(counts).collect()
}

fn holds(field: &str, declared: &Value, live: &Value) -> bool {
    match (declared, live) {
        _ if is_empty(declared) || same_but_for_defaults(declared, live) => true,
        (Value::Object(fields), Value::Object(_)) => {
            fields.iter().all(|(key, value)| holds(&format!("{field}.{key}"), value, &live[key]))
        }
        // Admission appends to lists such as `tolerations`. A list of plain values, such as `args`, has to be equal.
        (Value::Array(items), Value::Array(others)) if items.iter().all(Value::is_object) => {
            items.iter().all(|item| others.iter().any(|other| holds(field, item, other)))
        }
        // The API server writes a quantity in its own way: `0.5` as `500m`.
        _ if ["resources.", "hard.", "limits[", "capacity.", "sizeLimit", "Value"]
            .iter()
            .any(|part| field.contains(part)) =>
        {
            quantity(declared).is_some_and(|amount| quantity(live) == Some(amount))
        }
        _ => false,
    }
}

/// Like equality, but `false`, `0` and empty values equal absent ones.
pub fn same_but_for_defaults(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| same_but_for_defaults(one, other))
        }
        (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) => {
            keys(one, other).into_iter().all(|key| same_but_for_defaults(&one[key], &other[key]))
        }
        _ => one == other || [one, other].iter().all(|value| is_empty(value) || **value == false || **value == 0),
    }
}

fn walk(field: &str, from: &Value, to: &Value, found: &mut Vec<Difference>) {
    if from == to || (is_empty(from) && is_empty(to)) {
        return;
    }
    let is_keyed = KEYED.contains(&field.rsplit('.').next().unwrap_or(field));
    let is_map = |value: &Value| value.is_object() || value.is_null();
    if is_map(from) && is_map(to) && !(field.ends_with(']') && (from.is_null() || to.is_null())) {
        for key in keys(from, to) {
            let field = match field {
                "" => key.to_owned(),
                _ if is_keyed => format!("{field}[{key}]"),
                _ => format!("{field}.{key}"),
            };
            walk(&field, &from[key], &to[key], found);
        }
    } else if let (Some(from), Some(to)) = (by_name(from), by_name(to)) {
        for name in from.keys().chain(to.keys()).collect::<BTreeSet<_>>() {
            let [from, to] = [&from, &to].map(|items| items.get(name).copied().unwrap_or(&Value::Null));
            walk(&format!("{field}[{name}]"), from, to, found);
        }
    } else if let (Value::Array(from), Value::Array(to)) = (from, to)
        && from.len() == to.len()
        && from.iter().all(Value::is_object)
    {
        for (index, (from, to)) in from.iter().zip(to).enumerate() {
            walk(&format!("{field}[{index}]"), from, to, found);
        }
    } else {
        found.push(Difference { field: field.to_owned(), from: from.clone(), to: to.clone(), writer: None });
    }
}

fn keys<'a>(one: &'a Value, other: &'a Value) -> BTreeSet<&'a str> {
    [one, other].into_iter().filter_map(Value::as_object).flat_map(|fields| fields.keys()).map(String::as_str).collect()
}

/// The items of a list in which each has a name of its own.
fn by_name(list: &Value) -> Option<BTreeMap<&str, &Value>> {
    if list.is_null() {
        return Some(BTreeMap::new());
    }
    let items = list.as_array()?;
    let named: BTreeMap<_, _> = items.iter().filter_map(|item| Some((item["name"].as_str()?, item))).collect();
    (named.len() == items.len()).then_some(named)
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_empty),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn list_items_are_paired_by_name_not_position() {
        let from = json!({"containers": [{"name": "a", "image": "1"}], "labels": {"x.io/y": "1"}});
        let to = json!({"containers": [{"name": "b"}, {"name": "a", "image": "2"}]});
        let fields: Vec<_> = differences(&from, &to).into_iter().map(|it| it.field).collect();
        assert_eq!(fields, ["containers[a].image", "containers[b]", "labels[x.io/y]"]);
    }

    #[test]
    fn what_go_omits_is_no_difference() {
        let spec = json!({"path": "a", "directory": {"recurse": false, "jsonnet": {}}, "ref": ""});
        assert!(same_but_for_defaults(&spec, &json!({"path": "a"})));
        assert!(!same_but_for_defaults(&spec, &json!({"path": "a", "directory": {"recurse": true}})));
    }
}
