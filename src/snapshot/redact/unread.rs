//! Hides, for a recording, the free-form values that its diagnosis does not read.
//!
//! An annotation, the spec of a custom resource and a manifest that the API server has not accepted can hold a secret under
//! any name. So each of their values becomes a hash, unless it is a reference or a setting of a known name. The diagnosis is
//! then run again, and a field without which it comes out differently is kept. A rule that reads a new field therefore needs
//! no entry here.

use std::collections::BTreeSet;
use std::rc::Rc;

use serde_json::Value;

use super::names::{HIDDEN, holds_labels};
use crate::model::time::parse_duration;
use crate::model::{Kind, Object};
use crate::snapshot::credentials::names::ends_with_any;
use crate::snapshot::{Answer, Origin, Query, Snapshot};

/// Shorter values are switches, counts and quantities.
const SHORTEST: usize = 6;

// The fields below are kept even where this diagnosis does not need them, so that a recording can be asked other questions.
const REFERENCES: [&str; 8] = ["apiGroup", "apiVersion", "group", "image", "kind", "name", "namespace", "type"];
const REFERENCE_ENDINGS: [&str; 3] = ["Name", "Namespace", "Policy"];
/// Of Argo CD's and Flux's objects: where they deploy from, where to, and when.
#[rustfmt::skip]
const SETTINGS_OF_DEPLOYERS: [&str; 31] = [
    "applications", "branch", "chart", "clusters", "commit", "digest", "jqPathExpressions", "jsonPointers", "key",
    "managedFieldsManagers", "mode", "namespaces", "path", "project", "reconcileStrategy", "ref", "repoURL", "revision",
    "revisions", "schedule", "semver", "server", "sourceNamespaces", "sourceRepos", "syncOptions", "tag", "targetBranch",
    "targetRevision", "timeZone", "url", "version",
];
/// The annotations by which deployers and Kubernetes' own controllers mark and steer an object.
const ANNOTATION_DOMAINS: [&str; 6] = [
    "argocd.argoproj.io",
    "rollout.argoproj.io",
    "fluxcd.io",
    "helm.sh",
    "deployment.kubernetes.io",
    "volume.kubernetes.io",
];

/// Where a status holds a copy of a spec, or what was made from one: these fields, and those with these endings.
const COPIES_OF_A_SPEC: [&str; 6] = ["atProvider", "comparedTo", "outputs", "source", "sourceHydrator", "sources"];
const ENDINGS_OF_COPIES: [&str; 4] = ["applied", "config", "configuration", "spec"];
/// Where a built-in kind passes settings on to a driver.
const SETTINGS_OF_DRIVERS: [&str; 4] = ["mountOptions", "options", "parameters", "volumeAttributes"];

/// The name of a field, after that of the field that holds it. Fields of the same names are kept or hidden together, so that a
/// spec still equals its copies.
type Field = (String, String);

/// `outcome` gives what must not change.
pub fn hide<T: PartialEq>(
    snapshot: &Snapshot,
    hash: &dyn Fn(&str) -> String,
    outcome: impl Fn(&Snapshot) -> T,
) -> Snapshot {
    let without = |is_hidden: &mut dyn FnMut(Field) -> bool| {
        with_free_values(snapshot, &mut |field, value| is_hidden(field).then(|| hash(&value.to_string())))
    };
    let mut fields = BTreeSet::new();
    let mut accepted = without(&mut |field| {
        fields.insert(field);
        true
    });
    let (fields, expected) = (Vec::from_iter(fields), outcome(snapshot));
    if outcome(&accepted) == expected {
        return accepted;
    }
    // A search by halves finds the few fields that are needed.
    let (mut hidden, mut untried) = (BTreeSet::new(), halves(&fields));
    accepted = snapshot.clone();
    while let Some(some) = untried.pop() {
        let trial = without(&mut |field| hidden.contains(&field) || some.binary_search(&field).is_ok());
        if outcome(&trial) == expected {
            hidden.extend(some);
            accepted = trial;
        } else {
            untried.extend(halves(some));
        }
    }
    accepted
}

fn halves(fields: &[Field]) -> Vec<&[Field]> {
    if fields.len() > 1 { fields.chunks(fields.len().div_ceil(2)).collect() } else { Vec::new() }
}

/// A copy of the snapshot, in which each free-form value is replaced if `replace` gives a text for it.
fn with_free_values(snapshot: &Snapshot, replace: &mut dyn FnMut(Field, &Value) -> Option<String>) -> Snapshot {
    let mut each = |objects: &[Object], is_manifest: bool| {
        objects
            .iter()
            .map(|object| {
                Object::new(
                    Walk { kind: &object.kind, is_manifest, is_in_custom_status: false, replace }.object(object),
                )
            })
            .collect()
    };
    let origin = match &snapshot.origin {
        Origin::Dump(objects) => Origin::Dump(each(objects, false)),
        cluster => cluster.clone(),
    };
    let answers = snapshot.answers.iter().map(|(query, answer)| match &**answer {
        Answer::Objects(objects) => {
            (query.clone(), Rc::new(Answer::Objects(each(objects, matches!(query, Query::Manifest { .. })))))
        }
        _ => (query.clone(), answer.clone()),
    });
    let (question, refreshes) = (snapshot.question.clone(), snapshot.refreshes.clone());
    Snapshot {
        time: snapshot.time,
        question,
        origin,
        answers: answers.collect(),
        refreshes,
        omitted: snapshot.omitted.clone(),
    }
}

struct Walk<'a> {
    kind: &'a Kind,
    is_manifest: bool,
    is_in_custom_status: bool,
    replace: &'a mut dyn FnMut(Field, &Value) -> Option<String>,
}

impl Walk<'_> {
    fn object(&mut self, object: &Object) -> Value {
        let (mut value, is_free) = (object.to_value(), self.is_manifest || !self.kind.is_built_in());
        for (key, field) in value.as_object_mut().into_iter().flatten() {
            // Redaction has added the fields that hold differences.
            let is_known = ["metadata", "status"].contains(&key.as_str()) || key.starts_with("differsFrom");
            self.is_in_custom_status = key == "status" && !self.kind.is_built_in();
            self.field("", key, field, is_free && !is_known);
        }
        value
    }

    fn field(&mut self, parent: &str, key: &str, value: &mut Value, is_free: bool) {
        let is_copy = || COPIES_OF_A_SPEC.contains(&key) || ends_with_any(key, &ENDINGS_OF_COPIES);
        let is_free = is_free || self.is_in_custom_status && is_copy();
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.field(parent, key, item, is_free)),
            Value::Object(fields) => {
                // A custom resource's pod template has the same schema as a Deployment's.
                let is_pod_spec = !self.is_manifest && fields.get("containers").is_some_and(Value::is_array);
                let is_free = is_free && !is_pod_spec;
                for (inner, value) in fields {
                    let is_open =
                        key == "annotations" || [key, inner].iter().any(|it| SETTINGS_OF_DRIVERS.contains(it));
                    self.field(key, inner, value, is_free || is_open);
                }
            }
            _ if is_free && !self.is_kept(parent, key, value) => {
                if let Some(hash) = (self.replace)((parent.to_owned(), key.to_owned()), value) {
                    *value = hash.into();
                }
            }
            _ => {}
        }
    }

    fn is_kept(&self, parent: &str, key: &str, value: &Value) -> bool {
        let is_harmless = match value {
            Value::String(text) => {
                text.len() < SHORTEST
                    || text.starts_with(HIDDEN)
                    || text.ends_with(['h', 'm', 's']) && parse_duration(text).is_some()
            }
            _ => value.to_string().len() < SHORTEST,
        };
        let is_of_deployer = || self.kind.has_revisions() || *self.kind == Kind::APP_PROJECT;
        is_harmless
            || match parent {
                "annotations" => key
                    .split_once('/')
                    .is_some_and(|(domain, _)| ANNOTATION_DOMAINS.iter().any(|known| domain.ends_with(known))),
                _ => {
                    holds_labels(parent)
                        || REFERENCES.contains(&key)
                        || REFERENCE_ENDINGS.iter().any(|ending| key.ends_with(ending))
                        || is_of_deployer() && SETTINGS_OF_DEPLOYERS.contains(&key)
                }
            }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::Time;
    use crate::snapshot::Question;

    #[test]
    fn field_that_no_list_names_is_kept_only_if_it_is_read() {
        let spec =
            json!({"limits": {"zone": "europe-1", "login": "hunter2"}, "pin": 482913, "store": {"name": "archive"}});
        let widget = Object::new(json!({"apiVersion": "example.com/v1", "kind": "Widget", "spec": spec}));
        let snapshot = Snapshot::new(Time::UNIX_EPOCH, Question::default(), Origin::Dump(vec![widget]));
        let at = |snapshot: &Snapshot, pointer: &str| match &snapshot.origin {
            Origin::Dump(objects) => objects[0].at(pointer).clone(),
            Origin::Cluster { .. } => Value::Null,
        };
        for (read, zone) in [("/kind", HIDDEN), ("/spec/limits/zone", "europe-1")] {
            let recorded = hide(&snapshot, &|_| HIDDEN.into(), |snapshot| at(snapshot, read));
            let expected =
                json!({"limits": {"zone": zone, "login": HIDDEN}, "pin": HIDDEN, "store": {"name": "archive"}});
            assert_eq!(at(&recorded, "/spec"), expected);
        }
    }
}
