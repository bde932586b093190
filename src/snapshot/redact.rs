//! Redacts on the way in, so that a live run and its replay see the same data.

use std::cell::RefCell;
use std::collections::BTreeSet;

use ring::hmac;
use serde_json::{Map, Value, json};

use super::credentials::{MASK, scrub};
use super::yaml;
use crate::model::diff::{Difference, differences};
use crate::model::object::items;
use crate::model::{Object, Stamp};

/// What a hidden value starts with. The rest is a hash, equal for equal values within one run.
pub const HIDDEN: &str = "redacted:";
/// Our field for how an object differs from its last applied configuration, which is dropped.
pub const DRIFT: &str = "differsFromLastApplied";
/// Our field for the one setting of `argocd-cm` that a rule reads.
pub const GLOBAL_PROJECTS: &str = "globalProjects";
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// `autoscaling/v1` has no field for an autoscaler's conditions, so the API server puts them here, as JSON.
const AUTOSCALER_CONDITIONS: &str = "autoscaling.alpha.kubernetes.io/conditions";
/// Longer annotations tend to be copies of a whole spec.
const LONGEST_ANNOTATION: usize = 200;

pub struct Redactor {
    salt: hmac::Key,
    /// The credentials met in specs so far, to be masked wherever a log repeats them.
    known: RefCell<BTreeSet<String>>,
}

impl Redactor {
    pub fn new() -> Result<Self, String> {
        let salt = hmac::Key::generate(hmac::HMAC_SHA256, &ring::rand::SystemRandom::new());
        Ok(Self { salt: salt.map_err(|_| "the system gives no random numbers")?, known: RefCell::default() })
    }

    pub fn object(&self, mut value: Value) -> Object {
        let mut credentials = BTreeSet::new();
        let last_applied = take_last_applied(&mut value);
        summarize_managed_fields(&mut value);
        drop_bulk(&mut value);
        let global_projects = global_projects(&value);
        // Most objects are as they were applied, which saves redacting them twice.
        let last_applied = last_applied.filter(|applied| !is_contained(applied, &value));
        self.hide_in_object(&mut value, &mut credentials);
        let drift = last_applied.map(|mut applied| {
            drop_bulk(&mut applied);
            self.hide_in_object(&mut applied, &mut credentials);
            drift(&applied, &value)
        });
        if let Some(status) = value.get_mut("status").filter(|_| !credentials.is_empty()) {
            mask_in_messages(status, &credentials);
        }
        self.known.borrow_mut().extend(credentials);
        if let Some(fields) = value.as_object_mut() {
            fields.extend(drift.filter(|drift| !drift.is_empty()).map(|drift| (DRIFT.into(), json!(drift))));
            fields.extend(global_projects.map(|projects| (GLOBAL_PROJECTS.into(), projects)));
        }
        Object::new(value)
    }

    pub fn log(&self, text: &str) -> Vec<String> {
        mask(text, &self.known.borrow()).lines().map(|line| scrub(line).into_owned()).collect()
    }

    fn hide_in_object(&self, object: &mut Value, credentials: &mut BTreeSet<String>) {
        let holds_data = object["kind"] == "ConfigMap" || object["kind"] == "Secret";
        for (key, value) in object.as_object_mut().into_iter().flatten() {
            match key.as_str() {
                "data" | "binaryData" | "stringData" if holds_data => self.hide_each(value),
                _ => self.walk(key, value, key == "status", credentials),
            }
        }
    }

    /// Goes by the names of fields, at any depth, since a pod template can sit anywhere in a custom resource.
    fn walk(&self, key: &str, value: &mut Value, in_status: bool, credentials: &mut BTreeSet<String>) {
        match value {
            Value::String(text) if names_credential(key) => {
                credentials.extend(as_credential(text));
                self.hide(value);
            }
            // Outside a status, several lines are a script or a configuration file.
            Value::String(text) if text.contains('\n') && !in_status && !is_message(key) => self.hide(value),
            Value::String(text) if text.contains([':', '=', ' ']) => *text = scrub(text).into_owned(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.walk(key, item, in_status, credentials)),
            Value::Object(fields) => self.walk_fields(key, fields, in_status, credentials),
            _ => {}
        }
    }

    fn walk_fields(
        &self,
        parent: &str,
        fields: &mut Map<String, Value>,
        in_status: bool,
        credentials: &mut BTreeSet<String>,
    ) {
        let name = fields.get("name").and_then(Value::as_str).map(str::to_owned);
        let is_selector = fields.contains_key("operator");
        for (key, value) in fields {
            let is_env = ends_with_any(key, &["env", "envs", "envvars", "environment", "parameters"]);
            match (key.as_str(), &name) {
                // Env vars, headers, and the parameters of Helm, Jsonnet and plugins.
                ("value" | "string" | "array" | "map", Some(name)) => {
                    credentials.extend(value.as_str().filter(|_| names_credential(name)).and_then(as_credential));
                    self.hide(value);
                }
                _ if parent == "labels" || parent == "matchLabels" || parent == "nodeSelector" => {}
                (AUTOSCALER_CONDITIONS, _) if let Ok(mut list) = serde_json::from_str(value.as_str().unwrap_or("")) => {
                    self.walk(key, &mut list, true, credentials);
                    *value = list.to_string().into();
                }
                // An Application's status holds copies of its spec, which must be redacted as the spec is to equal it.
                ("comparedTo" | "source" | "sources" | "sourceHydrator", _) if !value.is_string() => {
                    self.walk(key, value, false, credentials)
                }
                _ if parent == "annotations" && value.as_str().is_some_and(is_document) => self.hide(value),
                ("values", _) if is_selector => {}
                ("values" | "valuesObject" | "generators" | "manifests" | "patch" | "encryptedData", _) => {
                    self.hide(value)
                }
                ("stringData", _) => self.hide_each(value),
                _ if ends_with_any(key, &["args", "arguments", "command"]) => {
                    let flags = items(value).iter().filter_map(|argument| argument.as_str()?.split_once('='));
                    credentials.extend(
                        flags.filter(|(flag, _)| names_credential(flag)).filter_map(|(_, it)| as_credential(it)),
                    );
                    self.hide(value);
                }
                _ if is_env && (value.is_object() || value[0].is_string()) => self.hide_each(value),
                _ => self.walk(key, value, in_status, credentials),
            }
        }
    }

    fn hide_each(&self, value: &mut Value) {
        match value {
            Value::Object(fields) => fields.values_mut().for_each(|value| self.hide(value)),
            _ => self.hide(value),
        }
    }

    /// An empty value stays, since Go may drop it from one copy of a spec and not from another.
    fn hide(&self, value: &mut Value) {
        drop_nulls(value);
        let text = value.to_string();
        if !["null", "\"\"", "[]", "{}"].contains(&text.as_str()) {
            let hash = hmac::sign(&self.salt, text.as_bytes());
            let start = hash.as_ref().iter().take(6).fold(0, |start: u64, byte| start << 8 | u64::from(*byte));
            *value = format!("{HIDDEN}{start:012x}").into();
        }
    }
}

/// Argo CD writes its status by merge patch, which drops the nulls that a `valuesObject` in the spec keeps.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

fn ends_with_any(key: &str, endings: &[&str]) -> bool {
    let ends_with = |ending: &str| {
        key.get(key.len().saturating_sub(ending.len())..).is_some_and(|end| end.eq_ignore_ascii_case(ending))
    };
    endings.iter().any(|ending| ends_with(ending))
}

fn names_credential(name: &str) -> bool {
    const ENDINGS: [&str; 17] = [
        "pass",
        "secretkey",
        "secret_key",
        "secret-key",
        "private_key",
        "password",
        "passwd",
        "pwd",
        "passphrase",
        "secret",
        "token",
        "apikey",
        "api_key",
        "api-key",
        "accesskey",
        "access_key",
        "privatekey",
    ];
    ends_with_any(name, &ENDINGS) && !name.contains("existing")
}

/// A short or name-like value, such as `postgres`, would mask half of every log.
fn as_credential(value: &str) -> Option<String> {
    let is_name = value.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    (value.len() >= 6 && !is_name).then(|| value.to_owned())
}

fn is_message(key: &str) -> bool {
    key == "message" || key == "note"
}

fn is_document(annotation: &str) -> bool {
    annotation.starts_with(['{', '[']) || annotation.len() > LONGEST_ANNOTATION && annotation.contains([' ', '='])
}

fn mask(text: &str, credentials: &BTreeSet<String>) -> String {
    let mut longest_first: Vec<_> = credentials.iter().collect();
    longest_first.sort_by_key(|credential| std::cmp::Reverse(credential.len()));
    longest_first.into_iter().fold(text.to_owned(), |text, credential| text.replace(credential, MASK))
}

fn mask_in_messages(value: &mut Value, credentials: &BTreeSet<String>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| mask_in_messages(item, credentials)),
        Value::Object(fields) => {
            for (key, value) in fields {
                match value {
                    Value::String(text) if is_message(key) => *text = mask(text, credentials),
                    _ => mask_in_messages(value, credentials),
                }
            }
        }
        _ => {}
    }
}

fn take_last_applied(object: &mut Value) -> Option<Value> {
    let annotation = object.pointer_mut("/metadata/annotations")?.as_object_mut()?.remove(LAST_APPLIED)?;
    serde_json::from_str(annotation.as_str()?).ok()
}

fn summarize_managed_fields(object: &mut Value) {
    let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) else { return };
    let managers = metadata.remove("managedFields").unwrap_or_default();
    if let Some(time) = items(&managers).iter().map(|manager| &manager["time"]).max_by_key(|time| Stamp::of(time)) {
        metadata.insert("lastWritten".into(), time.clone());
    }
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

/// Whether `whole` has every field of `part`, with the same value.
fn is_contained(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Object(fields), Value::Object(_)) => fields.iter().all(|(key, it)| is_contained(it, &whole[key])),
        (Value::Array(items), Value::Array(others)) => {
            items.len() == others.len() && items.iter().zip(others).all(|(item, other)| is_contained(item, other))
        }
        _ => part == whole,
    }
}

/// The applied fields that the live object lacks or has otherwise. Only numbers, flags and images keep their values.
fn drift(applied: &Value, live: &Value) -> Vec<Difference> {
    if applied["apiVersion"] != live["apiVersion"] || live["kind"] == "Secret" {
        return Vec::new();
    }
    let counts = |it: &Difference| {
        // The server drops zero values, writes quantities its own way, and owns the status.
        let is_dropped_default = it.to.is_null() && (it.from == false || it.from == 0);
        let is_quantity = it.field.contains(".resources.") && it.from.is_number() && it.to.is_string();
        let is_servers = it.field.starts_with("status") || it.field == "metadata.namespace";
        !(it.from.is_null() || is_dropped_default || is_quantity || is_servers)
    };
    let shown = |field: &str, value: Value| match value {
        Value::Null | Value::Bool(_) | Value::Number(_) => value,
        Value::String(_) if field.ends_with(".image") => value,
        _ => HIDDEN.into(),
    };
    let differences = differences(applied, live).into_iter().filter(counts);
    differences
        .map(|it| Difference { from: shown(&it.field, it.from), to: shown(&it.field, it.to), field: it.field })
        .collect()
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
