//! Hides env values, arguments, Helm values and credentials as objects are read, so that a live run and the replay of
//! its recording see the same data.

mod declared;
pub mod hosts;
mod known;
mod last_applied;
mod learning;
mod logs;
mod names;
mod repeats;
mod search;
mod unread;
mod writers;

use std::cell::RefCell;

pub use declared::UNAPPLIED;
pub use last_applied::LAST_APPLIED;
pub use names::HIDDEN;
use ring::hmac;
use serde_json::{Map, Value, json};

use self::declared::Manifests;
use self::names::{holds_labels, is_message};
use self::repeats::Repeats;
pub use self::search::Search;
use self::writers::Writers;
use super::credentials::names::{ends_with_any, names_credential};
use super::credentials::{MASK, scrub, scrub_lines, without_colour};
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
/// The name of a variable, a header or a key ends before one of these.
const AFTER_A_NAME: [char; 2] = ['=', ' '];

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
        scrub_lines(&self.repeats.borrow_mut().mask_text(&without_colour(text)))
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

    /// The snapshot as it may be recorded: with the free-form values that its `outcome` does not depend on as hashes.
    pub fn hide_unread<T: PartialEq>(&self, snapshot: &Snapshot, outcome: impl Fn(&Snapshot) -> T) -> Snapshot {
        unread::hide(snapshot, &|text| self.hash(text), outcome)
    }

    fn hide_in_object(&self, object: &mut Value) {
        let holds_data = is_holder_of_data(&object["kind"]);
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
            // These are a map or a list of maps. As a string they are a mistake, which may hold what was meant to be in them.
            Value::String(_) if ["env", "valueFrom", "httpHeaders"].contains(&key) => self.hide(key, value),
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
        // A Secret may also be embedded in a custom resource.
        let holds_data = fields.get("kind").is_some_and(is_holder_of_data);
        let is_variable = ["env", "httpHeaders"].contains(&parent);
        for (key, value) in fields {
            let is_env = ends_with_any(
                key,
                &["env", "envs", "envvars", "environment", "parameters", "substitute", "httpHeaders"],
            );
            match (key.as_str(), &name) {
                _ if holds_labels(parent) && value.is_string() => {}
                // Env vars, headers, and the parameters of Helm, Jsonnet and plugins.
                ("value" | "string" | "array" | "map", Some(name)) => self.hide(name, value),
                ("value", None) if names_credential(parent) => self.hide(parent, value),
                ("name", Some(name)) if is_variable => *value = self.name_alone(name.clone()).into(),
                // Any other field of a variable is a misspelling of `value`, or the variable itself.
                _ if is_variable && !["name", "valueFrom"].contains(&key.as_str()) && !value.is_object() => {
                    self.hide(name.as_ref().unwrap_or(key), value)
                }
                ("data" | "binaryData", _) if holds_data => self.hide_each(key, value),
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
            Value::Object(fields) => {
                fields.iter_mut().for_each(|(key, value)| self.hide(key, value));
                if fields.keys().any(|key| key.contains(AFTER_A_NAME)) {
                    *fields = std::mem::take(fields).into_iter().map(|(key, it)| (self.name_alone(key), it)).collect();
                }
            }
            _ => self.hide(name, value),
        }
    }

    /// Masks a value that was written into its name by mistake, as in `name: KEY=VALUE`.
    fn name_alone(&self, name: String) -> String {
        let Some((bare, text)) = name.split_once(AFTER_A_NAME) else { return name };
        self.hide(bare, &mut text.into());
        format!("{}{MASK}", &name[..=bare.len()])
    }

    /// Replaces the value with its hash. An empty value stays, since Go may drop it from one copy of a spec and not
    /// from another, and the two copies must still compare as equal.
    fn hide(&self, name: &str, value: &mut Value) {
        // Argo CD writes its status by merge patch, which drops the nulls that a `valuesObject` in the spec keeps.
        drop_nulls(value);
        let text = value.to_string();
        if !["null", "\"\"", "[]", "{}"].contains(&text.as_str()) {
            let hash = self.hash(&text);
            learning::learn(&mut self.repeats.borrow_mut().known, name, value, &hash);
            *value = hash.into();
        }
    }

    fn hash(&self, text: &str) -> String {
        let hash = hmac::sign(&self.salt, text.as_bytes());
        let start = hash.as_ref().iter().take(6).fold(0, |start: u64, byte| start << 8 | u64::from(*byte));
        format!("{HIDDEN}{start:012x}")
    }
}

fn is_holder_of_data(kind: &Value) -> bool {
    kind == "ConfigMap" || kind == "Secret"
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
        let labels = json!({"example.com/token": "issuer-2"});
        let service = json!({"metadata": {"labels": labels}, "spec": {"selector": labels}});
        assert_eq!(redacted(service.clone()), service);
    }

    #[test]
    fn credential_is_forgotten_once_no_object_holds_it_and_nothing_repeats_it() {
        use crate::snapshot::{Answer, Origin, Query, Question, Scope};

        let redactor = Redactor::new().unwrap();
        let pod = |password: &str| redactor.object(json!({"spec": {"env": [{"name": "PASSWORD", "value": password}]}}));
        let origin = Origin::Cluster { context: String::new(), namespace: String::new() };
        let mut snapshot = Snapshot::new(crate::model::Time::UNIX_EPOCH, Question::default(), origin);
        let get = |name: &str| Query::Get { scope: Scope::default(), name: name.into() };
        snapshot.insert(get("stays"), Answer::Objects(vec![pod("of-a-pod-that-stays-1")]));
        pod("only-in-a-log-by-now-1");
        for round in 0..20 {
            let pods = (0..50).map(|number| pod(&format!("passing-{round}-{number}-x")));
            snapshot.insert(get("others"), Answer::Objects(pods.collect()));
            redactor.finish(&mut snapshot);
            assert_eq!(redactor.log("only-in-a-log-by-now-1"), [MASK]);
        }
        assert!(redactor.repeats.borrow().known.credentials().count() < 400);
        assert_eq!(redactor.log("of-a-pod-that-stays-1\npassing-19-0-x\npassing-0-0-x"), [MASK, MASK, "passing-0-0-x"]);
    }

    #[test]
    fn log_that_repeats_a_password_from_a_spec_is_masked() {
        let redactor = Redactor::new().unwrap();
        redactor.object(json!({"spec": {"env": [{"name": "DB_PASSWORD", "value": "hunter2"}, {"name": "DB", "value": "orders_v2"}]}}));
        assert_eq!(redactor.log("no login to orders_v2 with hunter2"), ["no login to orders_v2 with [redacted]"]);
    }
}
