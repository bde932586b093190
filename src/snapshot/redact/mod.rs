//! Hides env values, arguments, Helm values and credentials as objects are read, so that a live run and the replay of
//! its recording see the same data.

mod declared;
pub mod hosts;
mod known;
mod last_applied;
mod logs;
mod names;
mod repeats;
mod writers;

use std::cell::RefCell;

pub use declared::UNAPPLIED;
pub use last_applied::LAST_APPLIED;
pub use names::HIDDEN;
use ring::hmac;
use serde_json::{Map, Value, json};

use self::declared::Manifests;
use self::names::{ends_with_any, is_message, names_credential};
use self::repeats::Repeats;
use self::writers::Writers;
use super::credentials::scrub;
use super::{Snapshot, yaml};
use crate::model::Object;
use crate::model::json::drop_nulls;

/// A field that we add: how an object differs from its last applied configuration.
pub const DRIFT: &str = "differsFromLastApplied";
/// A field that we add: the one setting of `argocd-cm` that a rule reads. Read through Argo CD's API, an AppProject has
/// it too, with the global projects that apply to it.
pub const GLOBAL_PROJECTS: &str = "globalProjects";
/// `autoscaling/v1` has no field for an autoscaler's conditions, so the API server puts them here, as JSON.
const AUTOSCALER_CONDITIONS: &str = "autoscaling.alpha.kubernetes.io/conditions";
/// GKE's ingress controller writes the health of each backend here, as JSON. It holds only names and states.
const INGRESS_BACKENDS: &str = "ingress.kubernetes.io/backends";
/// A longer annotation with spaces or `=` in it is hidden, since it tends to be a copy of a spec or a configuration
/// file.
const LONGEST_ANNOTATION: usize = 200;

pub struct Redactor {
    salt: hmac::Key,
    repeats: RefCell<Repeats>,
    manifests: Manifests,
}

impl Redactor {
    pub fn new() -> Result<Self, String> {
        let salt = hmac::Key::generate(hmac::HMAC_SHA256, &ring::rand::SystemRandom::new());
        Ok(Self {
            salt: salt.map_err(|_| "the system gives no random numbers")?,
            repeats: RefCell::default(),
            manifests: Manifests::default(),
        })
    }

    /// Has each live object that is read from now on compared with its manifest.
    pub fn compare_with(&mut self, manifests: Vec<Value>) {
        self.manifests = Manifests::new(manifests);
    }

    /// Redacts one object by itself. Call [`Self::finish`] once it is in a snapshot.
    pub fn object(&self, mut value: Value) -> Object {
        let applied = last_applied::take(&mut value);
        let writers = Writers::take(&mut value);
        let unapplied = self.manifests.unapplied(&value, applied.as_ref(), &writers);
        // Most objects are as they were applied, which is quicker to check than to compare field by field.
        let drift = applied
            .filter(|applied| !last_applied::is_contained(applied, &value))
            .map(|applied| last_applied::drift(&applied, &value))
            .unwrap_or_default();
        drop_bulk(&mut value);
        let (global_projects, hosts) = (global_projects(&value), hosts::fields(&value, |text| self.hash(text)));
        self.hide_in_object(&mut value);
        if let Some(fields) = value.as_object_mut() {
            for (name, differences) in [(DRIFT, drift), (UNAPPLIED, unapplied)] {
                fields.extend(last_applied::kept(differences, &writers).map(|kept| (name.into(), kept)));
            }
            fields.extend(global_projects.map(|projects| (GLOBAL_PROJECTS.into(), projects)));
            fields.extend(hosts);
        }
        Object::new(value)
    }

    pub fn log(&self, text: &str) -> Vec<String> {
        self.repeats.borrow_mut().mask_text(text).lines().map(|line| scrub(line).into_owned()).collect()
    }

    /// Does what takes more than one object: masks the hidden values that other objects repeat, and applies
    /// `--no-logs`.
    pub fn finish(&self, snapshot: &mut Snapshot) {
        let mut repeats = self.repeats.borrow_mut();
        if snapshot.question.no_logs {
            logs::withhold(snapshot, &mut repeats.known);
        }
        repeats.mask_snapshot(snapshot);
    }

    fn hide_in_object(&self, object: &mut Value) {
        let holds_data = object["kind"] == "ConfigMap" || object["kind"] == "Secret";
        for (key, value) in object.as_object_mut().into_iter().flatten() {
            match key.as_str() {
                "data" | "binaryData" | "stringData" if holds_data => self.hide_each(key, value),
                _ => self.walk(key, value, key == "status"),
            }
        }
    }

    /// Goes by the names of fields, at any depth, since a pod template can sit anywhere in a custom resource.
    fn walk(&self, key: &str, value: &mut Value, in_status: bool) {
        match value {
            Value::String(_) if names_credential(key) => self.hide(key, value),
            // Outside a status, a string of several lines is a script or a configuration file.
            Value::String(text) if text.contains('\n') && !in_status && !is_message(key) => self.hide(key, value),
            Value::String(text) if text.contains([':', '=', ' ']) => *text = scrub(text).into_owned(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.walk(key, item, in_status)),
            Value::Object(fields) => self.walk_fields(key, fields, in_status),
            _ => {}
        }
    }

    fn walk_fields(&self, parent: &str, fields: &mut Map<String, Value>, in_status: bool) {
        let name = fields.get("name").and_then(Value::as_str).map(str::to_owned);
        let is_selector = fields.contains_key("operator");
        for (key, value) in fields {
            let is_env = ends_with_any(key, &["env", "envs", "envvars", "environment", "parameters"]);
            match (key.as_str(), &name) {
                // Env vars, headers, and the parameters of Helm, Jsonnet and plugins.
                ("value" | "string" | "array" | "map", Some(name)) => self.hide(name, value),
                _ if parent == "labels" || parent == "matchLabels" || parent == "nodeSelector" => {}
                (INGRESS_BACKENDS, _) if parent == "annotations" => {}
                (AUTOSCALER_CONDITIONS, _) if let Ok(mut list) = serde_json::from_str(value.as_str().unwrap_or("")) => {
                    self.walk(key, &mut list, true);
                    *value = list.to_string().into();
                }
                // An Application's status holds copies of its spec, which must be redacted as the spec is to equal it.
                ("comparedTo" | "source" | "sources" | "sourceHydrator", _) if !value.is_string() => {
                    self.walk(key, value, false)
                }
                _ if parent == "annotations" && value.as_str().is_some_and(is_document) => self.hide(key, value),
                ("values", _) if is_selector => {}
                ("values" | "valuesObject" | "generators" | "manifests" | "patch" | "encryptedData", _) => {
                    self.hide(key, value)
                }
                ("stringData", _) => self.hide_each(key, value),
                _ if ends_with_any(key, &["args", "arguments", "command"]) => self.hide(key, value),
                _ if is_env && (value.is_object() || value[0].is_string()) => self.hide_each(key, value),
                _ => self.walk(key, value, in_status),
            }
        }
    }

    /// Hides each value of a map and keeps its keys.
    fn hide_each(&self, name: &str, value: &mut Value) {
        match value {
            Value::Object(fields) => fields.iter_mut().for_each(|(key, value)| self.hide(key, value)),
            _ => self.hide(name, value),
        }
    }

    /// Replaces the value with its hash. An empty value stays, since Go may drop it from one copy of a spec and not
    /// from another, and the two copies must still compare as equal.
    fn hide(&self, name: &str, value: &mut Value) {
        self.repeats.borrow_mut().known.learn(name, value);
        // Argo CD writes its status by merge patch, which drops the nulls that a `valuesObject` in the spec keeps.
        drop_nulls(value);
        let text = value.to_string();
        if !["null", "\"\"", "[]", "{}"].contains(&text.as_str()) {
            *value = self.hash(&text).into();
        }
    }

    fn hash(&self, text: &str) -> String {
        let hash = hmac::sign(&self.salt, text.as_bytes());
        let start = hash.as_ref().iter().take(6).fold(0, |start: u64, byte| start << 8 | u64::from(*byte));
        format!("{HIDDEN}{start:012x}")
    }
}

fn is_document(annotation: &str) -> bool {
    annotation.starts_with(['{', '[']) || annotation.len() > LONGEST_ANNOTATION && annotation.contains([' ', '='])
}

/// Drops the large parts of a Node and of a CRD that no rule reads: the list of images, and the schema.
fn drop_bulk(object: &mut Value) {
    if object["kind"] == "Node" && object["apiVersion"] == "v1" {
        object["status"] = json!({
            "conditions": object["status"]["conditions"],
            "allocatable": object["status"]["allocatable"],
            "capacity": object["status"]["capacity"],
            "nodeInfo": {"architecture": object["status"]["nodeInfo"]["architecture"]},
        });
    } else if object["kind"] == "CustomResourceDefinition" {
        object["spec"] = Value::Null;
    }
}

fn global_projects(object: &Value) -> Option<Value> {
    let setting = object["data"][GLOBAL_PROJECTS].as_str().filter(|_| object["metadata"]["name"] == "argocd-cm")?;
    yaml::documents(setting).ok()?.pop()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redacted(value: Value) -> Value {
        Redactor::new().unwrap().object(value).to_value()
    }

    #[test]
    fn values_are_hidden_wherever_a_spec_holds_them() {
        let container = json!({
            "command": ["LEAK"], "args": ["LEAK"], "env": [{"name": "A", "value": "LEAK"}],
            "readinessProbe": {"httpGet": {"httpHeaders": [{"name": "X", "value": "LEAK"}]}},
        });
        let spec = json!({
            "deep": {"template": {"containers": [container]}},
            "source": {"repoURL": "https://me:LEAK@example.com/r", "helm": {"valuesObject": {"a": "LEAK"}, "values": "a: LEAK"}},
            "adminPassword": "LEAK", "extraEnv": {"A": "LEAK"}, "config": "a\nLEAK",
        });
        let applied = json!({"apiVersion": "example.com/v1", "kind": "Thing", "spec": {"pasword": "LEAK"}}).to_string();
        let metadata = json!({"annotations": {LAST_APPLIED: applied, "copy": "{\"a\": \"LEAK\"}"}});
        let object =
            redacted(json!({"apiVersion": "example.com/v1", "kind": "Thing", "metadata": metadata, "spec": spec}));
        assert!(!object.to_string().contains("LEAK"), "{object:#}");
        assert_eq!(object[DRIFT][0]["field"], "spec.pasword");
        for kind in ["ConfigMap", "Secret"] {
            assert!(!redacted(json!({"kind": kind, "data": {"a": "LEAK"}})).to_string().contains("LEAK"));
        }
    }

    #[test]
    fn equal_values_stay_equal_within_a_run_only() {
        let object = || json!({"a": {"args": ["x"]}, "b": {"args": ["x"]}, "c": {"args": ["y"]}});
        let (one, other) = (redacted(object()), redacted(object()));
        assert_eq!(one["a"], one["b"]);
        assert_ne!(one["a"], one["c"]);
        assert_ne!(one["a"], other["a"]);
    }

    #[test]
    fn node_keeps_what_scheduling_depends_on_and_loses_its_images() {
        let status =
            json!({"allocatable": {"cpu": "2"}, "capacity": {"cpu": "4"}, "nodeInfo": {"architecture": "arm64"}});
        let node = json!({"apiVersion": "v1", "kind": "Node", "spec": {"unschedulable": true}, "status": status});
        let mut full = node.clone();
        full["status"]["images"] = json!([{"names": ["app:1"]}]);
        assert_eq!(redacted(full), node);
    }

    #[test]
    fn conditions_of_an_old_autoscaler_stay_readable() {
        let conditions =
            |password: &str| json!([{"message": format!("GET /?token={password}"), "type": "ScalingActive"}]);
        let object =
            |password| json!({"metadata": {"annotations": {AUTOSCALER_CONDITIONS: conditions(password).to_string()}}});
        assert_eq!(redacted(object("hunter2")), object("[redacted]"));
    }

    #[test]
    fn copy_of_a_spec_in_a_status_equals_the_spec_unless_it_was_edited() {
        let spec = |values: Value, expression: &str| json!({"source": {"helm": {"valuesObject": values}}, "ignoreDifferences": [{"jqPathExpressions": [expression]}]});
        let is_equal = |compared: Value| {
            let status = json!({"sync": {"comparedTo": compared}});
            let application =
                redacted(json!({"spec": spec(json!({"a": {"b": null, "c": 1}}), ".a\n| .b"), "status": status}));
            application["spec"] == application["status"]["sync"]["comparedTo"]
        };
        assert!(is_equal(spec(json!({"a": {"c": 1}}), ".a\n| .b")));
        assert!(!is_equal(spec(json!({"a": {"c": 2}}), ".a\n| .b")));
        assert!(!is_equal(spec(json!({"a": {"c": 1}}), ".a\n| .c")));
    }

    #[test]
    fn selectors_are_kept() {
        let object = json!({"spec": {"matchExpressions": [{"key": "pool", "operator": "In", "values": ["gpu"]}]}});
        assert_eq!(redacted(object.clone()), object);
    }

    #[test]
    fn log_that_repeats_a_password_from_a_spec_is_masked() {
        let redactor = Redactor::new().unwrap();
        redactor.object(json!({"spec": {"env": [{"name": "DB_PASSWORD", "value": "hunter2"}, {"name": "DB", "value": "orders_v2"}]}}));
        assert_eq!(redactor.log("no login to orders_v2 with hunter2"), ["no login to orders_v2 with [redacted]"]);
    }
}
