//! Field-by-field differences between two JSON values.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Difference {
    /// Such as `containers[main].image`.
    pub field: String,
    /// Null where the field is absent.
    pub from: Value,
    pub to: Value,
}

/// Maps whose keys are the user's own, and may hold dots.
const KEYED: [&str; 5] = ["labels", "annotations", "nodeSelector", "matchLabels", "data"];

/// An empty value equals an absent one, as it does once Go has serialised it.
pub fn differences(from: &Value, to: &Value) -> Vec<Difference> {
    let mut found = Vec::new();
    walk("", from, to, &mut found);
    found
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
        found.push(Difference { field: field.to_owned(), from: from.clone(), to: to.clone() });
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
