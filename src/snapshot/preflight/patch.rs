//! The patch of a client-side apply: it sets what the manifest has otherwise than the live object, and removes what the
//! deployer has set before and the manifest lacks.
//! <https://github.com/kubernetes/apimachinery/blob/v0.34.0/pkg/util/strategicpatch/patch.go>

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use crate::model::json::{items, text};

/// Marks a map of `before` that also holds another manager's keys, so that it is not removed whole.
const SHARED: &str = "$shared";

/// A strategic merge patch, which only Kubernetes' own kinds take, or else a JSON merge patch.
pub fn three_way(before: &Value, wanted: &Value, live: &Value, is_strategic: bool) -> Map<String, Value> {
    of_map("", [before, wanted, live], is_strategic)
}

/// The field by which a strategic merge pairs the items of a list. Any other list is replaced whole. These are the
/// `patchMergeKey` tags of <https://github.com/kubernetes/api/blob/v0.34.0/core/v1/types.go>.
fn merge_key(parent: &str, list: &str) -> Option<&'static str> {
    Some(match (parent, list) {
        (_, "containers" | "initContainers" | "env" | "volumes" | "resourceClaims" | "schedulingGates") => "name",
        ("spec", "imagePullSecrets" | "matchConditions" | "variables") | ("", "secrets" | "webhooks") => "name",
        ("webhooks", "matchConditions") => "name",
        ("containers" | "initContainers", "ports") => "containerPort",
        ("spec", "ports") => "port",
        (_, "volumeMounts") => "mountPath",
        (_, "volumeDevices") => "devicePath",
        (_, "hostAliases") => "ip",
        (_, "topologySpreadConstraints") => "topologyKey",
        (_, "ownerReferences") => "uid",
        _ => return None,
    })
}

/// `name` is the field that holds the map, or the list of which it is an item.
fn of_map(name: &str, [before, wanted, live]: [&Value; 3], is_strategic: bool) -> Map<String, Value> {
    let mut patch = Map::new();
    let emptied = json!({});
    let keys: BTreeSet<_> = [before, wanted].into_iter().filter_map(Value::as_object).flat_map(Map::keys).collect();
    for key in keys {
        let (before, live) = (&before[key], &live[key]);
        let wanted = wanted.get(key).unwrap_or(if before[SHARED] == true { &emptied } else { &Value::Null });
        match (wanted, live, merge_key(name, key).filter(|_| is_strategic)) {
            (Value::Object(_), Value::Object(_), _) => {
                let inner = of_map(key, [before, wanted, live], is_strategic);
                patch.extend((!inner.is_empty()).then(|| (key.clone(), inner.into())));
            }
            (Value::Array(wanted), Value::Array(live), Some(by)) => {
                patch.extend(of_list(key, by, [items(before), wanted, live]));
            }
            _ => patch.extend((wanted != live).then(|| (key.clone(), wanted.clone()))),
        }
    }
    // These hold one of several alternatives, so the fields that the manifest lacks go, whoever has set them.
    if let (true, "strategy" | "volumes" | "resourceClaims", Some(fields)) = (is_strategic, name, wanted.as_object()) {
        let kept: Vec<_> = fields.keys().filter(|key| !fields[*key].is_null()).collect();
        let has_others = live.as_object().is_some_and(|live| live.keys().any(|key| !fields.contains_key(key)));
        if !kept.is_empty() && (has_others || !patch.is_empty()) {
            patch.insert("$retainKeys".into(), json!(kept));
        }
    }
    patch
}

fn of_list(name: &str, by: &str, lists: [&[Value]; 3]) -> Vec<(String, Value)> {
    // A key may be repeated, as for a port that takes both TCP and UDP. Its items are then paired in their order.
    let [before, wanted, live] = lists.map(|list| {
        let mut by_key = BTreeMap::<_, Vec<_>>::new();
        list.iter().for_each(|item| by_key.entry(item[by].to_string()).or_default().push(item));
        by_key
    });
    let (mut patch, mut seen) = (Vec::new(), BTreeMap::<_, usize>::new());
    for item in lists[1] {
        let key = item[by].to_string();
        let nth = *seen.entry(key.clone()).and_modify(|count| *count += 1).or_default();
        let [before, live] = [&before, &live].map(|list| list.get(&key).and_then(|same| same.get(nth)).copied());
        match live.map(|live| of_map(name, [before.unwrap_or(&Value::Null), item, live], true)) {
            None => patch.push(item.clone()),
            Some(inner) if inner.is_empty() => {}
            Some(inner) => patch.push(inner.into_iter().chain([(by.to_owned(), item[by].clone())]).collect()),
        }
    }
    let removed = before.iter().filter(|(key, _)| !wanted.contains_key(*key) && live.contains_key(*key));
    patch.extend(removed.map(|(_, same)| json!({"$patch": "delete", by: same[0][by]})));
    let order = |list: &[Value]| -> Value {
        list.iter()
            .filter(|item| wanted.contains_key(&item[by].to_string()))
            .map(|item| json!({by: item[by]}))
            .collect()
    };
    let is_changed = !patch.is_empty() || order(lists[1]) != order(lists[2]);
    let ordered = (is_changed && !wanted.is_empty()).then(|| (format!("$setElementOrder/{name}"), order(lists[1])));
    ordered.into_iter().chain((!patch.is_empty()).then(|| (name.to_owned(), patch.into()))).collect()
}

/// The part of a live object that these field managers have set, to be the `before` of a patch.
pub fn set_by(live: &Value, is_ours: impl Fn(&str) -> bool) -> Value {
    let (mut ours, mut others) = (Vec::new(), Vec::new());
    for entry in items(&live["metadata"]["managedFields"]) {
        if is_ours(text(&entry["manager"])) { &mut ours } else { &mut others }.push(&entry["fieldsV1"]);
    }
    part(live, &ours, &others)
}

/// A field set has `f:NAME` for a field, and `k:{"KEY":VALUE}` for an item of a list.
/// <https://kubernetes.io/docs/reference/using-api/server-side-apply/#field-management>
fn part(value: &Value, ours: &[&Value], others: &[&Value]) -> Value {
    fn below<'v>(sets: &[&'v Value], key: &str) -> Vec<&'v Value> {
        sets.iter().filter_map(|set| set.get(key)).collect()
    }
    let keys: BTreeSet<_> = ours.iter().filter_map(|set| set.as_object()).flat_map(Map::keys).collect();
    let inner = |key: &str, value: &Value| part(value, &below(ours, key), &below(others, key));
    match value {
        Value::Object(fields) if !keys.is_empty() || !others.is_empty() => {
            let owned = keys.iter().filter_map(|key| {
                let (name, value) = fields.get_key_value(key.strip_prefix("f:")?)?;
                Some((name.clone(), inner(key, value)))
            });
            owned.chain((!others.is_empty()).then(|| (SHARED.to_owned(), true.into()))).collect()
        }
        Value::Array(list) => {
            let owned = keys.iter().filter_map(|key| {
                let id: Map<String, Value> = serde_json::from_str(key.strip_prefix("k:")?).ok()?;
                let item = list.iter().find(|item| id.iter().all(|(field, value)| item[field] == *value))?;
                let mut item = inner(key, item);
                item.as_object_mut()?.extend(id);
                Some(item)
            });
            owned.collect()
        }
        _ => value.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patch(before: &Value, wanted: &Value, live: &Value) -> Value {
        three_way(before, wanted, live, true).into()
    }

    #[test]
    fn only_what_the_deployer_has_set_is_removed() {
        let (before, wanted) = (json!({"data": {"a": "1", "b": "2"}}), json!({"data": {"a": "1", "c": "3"}}));
        let live = json!({"data": {"a": "1", "b": "2", "of-another": "4"}});
        assert_eq!(patch(&before, &wanted, &live), json!({"data": {"b": null, "c": "3"}}));
        assert_eq!(patch(&before, &before, &live), json!({}));
    }

    #[test]
    fn items_are_paired_by_their_key_only_in_a_strategic_patch() {
        let (before, wanted) = (json!({"env": [{"name": "A"}, {"name": "B"}]}), json!({"env": [{"name": "A"}]}));
        let live = json!({"env": [{"name": "A"}, {"name": "B"}, {"name": "INJECTED"}]});
        let expected = json!({"$setElementOrder/env": [{"name": "A"}], "env": [{"$patch": "delete", "name": "B"}]});
        assert_eq!(patch(&before, &wanted, &live), expected);
        assert_eq!(Value::from(three_way(&before, &wanted, &live, false)), wanted);
    }

    #[test]
    fn unchanged_list_with_a_repeated_key_is_left_out() {
        let ports = json!({"spec": {"ports": [{"port": 53, "protocol": "TCP"}, {"port": 53, "protocol": "UDP"}]}});
        assert_eq!(patch(&ports, &ports, &ports), json!({}));
    }

    #[test]
    fn new_strategy_drops_the_defaults_of_the_old_one() {
        let live = json!({"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%"}}});
        let patch = patch(&json!({}), &json!({"strategy": {"type": "Recreate"}}), &live);
        assert_eq!(patch, json!({"strategy": {"$retainKeys": ["type"], "type": "Recreate"}}));
    }

    #[test]
    fn managed_fields_stand_in_for_the_manifest_before() {
        let ours = json!({"f:labels": {"f:a": {}}, "f:selector": {}, "f:env": {"k:{\"name\":\"A\"}": {"f:value": {}}}});
        let theirs = json!({"f:labels": {"f:b": {}}, "f:env": {"k:{\"name\":\"B\"}": {}}});
        let managers = json!([{"manager": "helm", "fieldsV1": ours}, {"manager": "mesh", "fieldsV1": theirs}]);
        let live = json!({
            "metadata": {"managedFields": managers}, "labels": {"a": "1", "b": "2"}, "selector": {"app": "api"},
            "env": [{"name": "A", "value": "1"}, {"name": "B"}],
        });
        let patch = patch(&set_by(&live, |name| name == "helm"), &json!({"env": []}), &live);
        let expected = json!({"labels": {"a": null}, "selector": null, "env": [{"$patch": "delete", "name": "A"}]});
        assert_eq!(patch, expected);
    }
}
