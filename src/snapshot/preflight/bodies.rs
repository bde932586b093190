//! Builds what a dry run sends: a manifest, or an object that its controller would create from it.
//!
//! A policy may tell a controller's pod from a bare one, so each object gets the owner reference and the labels that its
//! controller would give it. `blockOwnerDeletion` is left out, since setting it can take a right that we do not have.

use serde_json::{Map, Value, json};

use crate::model::json::{items, text};
use crate::model::{Kind, PodTemplate};
use crate::snapshot::query::{DryRun, PodReference, Trial};
use crate::snapshot::redact::LAST_APPLIED;

/// Stands for the hash of a template. It has the length that most real ones have.
const MADE_UP_HASH: &str = "7d4b9c5f68";
const MADE_UP_UID: &str = "00000000-0000-4000-8000-000000000000";
/// A CronJob names each Job after the minute of its run.
const MADE_UP_MINUTE: &str = "30000000";
/// What a manifest that was saved from `kubectl get` holds, and a write must not.
const SET_BY_SERVER: [&str; 6] =
    ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"];

/// `source` is the manifest. For what a controller creates, it is the object as the API server would store it, if that is
/// known. `None` if the source lacks what the trial needs.
pub fn body(source: &Value, dry_run: &DryRun) -> Option<Value> {
    let mut body = writable(match dry_run.trial {
        Trial::Apply | Trial::Patch | Trial::Replace | Trial::Overwrite | Trial::Create => source.clone(),
        Trial::Child => child(source)?,
        Trial::Pod { ordinal } => pod(&child(source).unwrap_or_else(|| source.clone()), ordinal)?,
        Trial::Claim { template, ordinal } => claim(source, template, ordinal)?,
    });
    fields(&mut body, "metadata").insert("namespace".into(), dry_run.namespace.as_str().into());
    for (field, marks) in
        dry_run.sender.iter().flat_map(|it| [("labels", &it.labels), ("annotations", &it.annotations)])
    {
        if !marks.is_empty() {
            add_metadata(&mut body, field, marks.iter().map(|(key, value)| (key.as_str(), value.as_str())));
        }
    }
    for reference in &dry_run.without {
        let names: &[&str] = match reference {
            PodReference::ServiceAccount => &["serviceAccountName", "serviceAccount"],
            PodReference::PriorityClass => &["priorityClassName", "priority"],
            PodReference::RuntimeClass => &["runtimeClassName"],
        };
        fields(&mut body, "spec").retain(|key, _| !names.contains(&key.as_str()));
    }
    Some(body)
}

/// The object without what only the API server, a controller or `kubectl apply` writes.
pub fn writable(mut object: Value) -> Value {
    let metadata = fields(&mut object, "metadata");
    metadata.retain(|key, _| !SET_BY_SERVER.contains(&key.as_str()));
    if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
        annotations.remove(LAST_APPLIED);
    }
    object.as_object_mut().map(|fields| fields.remove("status"));
    object
}

/// <https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/deployment/sync.go>
fn child(parent: &Value) -> Option<Value> {
    let (kind, spec, name) = (Kind::of(parent), &parent["spec"], name_of(parent));
    if kind == Kind::CRON_JOB {
        let mut job = from_template("batch/v1", "Job", &spec["jobTemplate"], parent);
        job["metadata"]["name"] = format!("{name}-{MADE_UP_MINUTE}").into();
        return Some(job);
    }
    let hash_label = match kind {
        _ if kind == Kind::DEPLOYMENT => "pod-template-hash",
        _ if kind.is("argoproj.io", "Rollout") => "rollouts-pod-template-hash",
        _ => return None,
    };
    let (mut template, mut selector) = (PodTemplate::of(parent)?.0.clone(), spec["selector"].clone());
    add_labels(&mut template, [(hash_label, MADE_UP_HASH)]);
    fields(&mut selector, "matchLabels").insert(hash_label.into(), MADE_UP_HASH.into());
    let set = json!({
        "metadata": {"labels": template["metadata"]["labels"], "annotations": parent["metadata"]["annotations"]},
        "spec": {"replicas": spec["replicas"], "selector": selector, "template": template},
    });
    let mut set = from_template("apps/v1", "ReplicaSet", &set, parent);
    set["metadata"]["name"] = format!("{name}-{MADE_UP_HASH}").into();
    Some(set)
}

fn pod(owner: &Value, ordinal: u64) -> Option<Value> {
    let (kind, name) = (Kind::of(owner), name_of(owner));
    let mut pod = from_template("v1", "Pod", PodTemplate::of(owner)?.0, owner);
    pod["metadata"]["generateName"] = format!("{name}-").into();
    if kind == Kind::STATEFUL_SET {
        give_identity(&mut pod, owner, ordinal);
    } else if kind == Kind::DAEMON_SET {
        add_labels(&mut pod, [("controller-revision-hash", MADE_UP_HASH), ("pod-template-generation", "1")]);
    } else if kind == Kind::JOB && owner["spec"]["manualSelector"] != true {
        add_labels(&mut pod, ["job-name", "batch.kubernetes.io/job-name"].map(|key| (key, &*name)));
        add_labels(&mut pod, ["controller-uid", "batch.kubernetes.io/controller-uid"].map(|key| (key, MADE_UP_UID)));
    }
    Some(pod)
}

/// A StatefulSet's pod has a fixed name and host name, and a volume for each of the set's claim templates.
/// <https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/statefulset/stateful_set_utils.go>
fn give_identity(pod: &mut Value, set: &Value, ordinal: u64) {
    let name = format!("{}-{ordinal}", name_of(set));
    let (revision, index) = (format!("{}-{MADE_UP_HASH}", name_of(set)), ordinal.to_string());
    add_labels(
        pod,
        [
            ("controller-revision-hash", &*revision),
            ("statefulset.kubernetes.io/pod-name", &name),
            ("apps.kubernetes.io/pod-index", &index),
        ],
    );
    let claims: Vec<_> = items(&set["spec"]["volumeClaimTemplates"]).iter().map(name_of).collect();
    let of_claims = claims
        .iter()
        .map(|text| json!({"name": text, "persistentVolumeClaim": {"claimName": format!("{text}-{name}")}}));
    let others =
        items(&pod["spec"]["volumes"]).iter().filter(|volume| !claims.iter().any(|claim| volume["name"] == *claim));
    pod["spec"]["volumes"] = of_claims.chain(others.cloned()).collect();
    pod["spec"]["subdomain"] = set["spec"]["serviceName"].clone();
    pod["spec"]["hostname"] = name.as_str().into();
    pod["metadata"]["name"] = name.into();
}

fn claim(set: &Value, template: usize, ordinal: u64) -> Option<Value> {
    let template = set["spec"]["volumeClaimTemplates"].get(template)?;
    let mut claim = from_template("v1", "PersistentVolumeClaim", template, set);
    fields(&mut claim, "metadata").remove("ownerReferences");
    let selected = set["spec"]["selector"]["matchLabels"].as_object().into_iter().flatten();
    add_labels(&mut claim, selected.map(|(key, value)| (key.as_str(), text(value))));
    claim["metadata"]["name"] = format!("{}-{}-{ordinal}", name_of(template), name_of(set)).into();
    Some(claim)
}

fn from_template(api_version: &str, kind: &str, template: &Value, owner: &Value) -> Value {
    let reference = json!({
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "name": name_of(owner),
        "uid": owner["metadata"]["uid"].as_str().unwrap_or(MADE_UP_UID),
        "controller": true,
    });
    let mut object = json!({"apiVersion": api_version, "kind": kind, "spec": template["spec"]});
    let copied = ["labels", "annotations", "finalizers"].map(|key| (key.to_owned(), template["metadata"][key].clone()));
    fields(&mut object, "metadata").extend(copied.into_iter().filter(|(_, value)| !value.is_null()));
    object["metadata"]["ownerReferences"] = json!([reference]);
    object
}

/// The API server adds five characters to a `generateName`, which it first cuts to 58.
fn name_of(object: &Value) -> String {
    let generated = || text(&object["metadata"]["generateName"]).chars().take(58).chain("x7k2p".chars()).collect();
    object["metadata"]["name"].as_str().map_or_else(generated, str::to_owned)
}

fn add_labels<'l>(object: &mut Value, labels: impl IntoIterator<Item = (&'l str, &'l str)>) {
    add_metadata(object, "labels", labels);
}

/// `field` is `labels` or `annotations`.
pub fn add_metadata<'l>(object: &mut Value, field: &str, entries: impl IntoIterator<Item = (&'l str, &'l str)>) {
    fields(object, "metadata");
    fields(&mut object["metadata"], field).extend(entries.into_iter().map(|(key, it)| (key.into(), it.into())));
}

/// The map under a key. A manifest can hold anything, so whatever is no map is replaced by an empty one.
fn fields<'v>(parent: &'v mut Value, key: &str) -> &'v mut Map<String, Value> {
    fn as_map(value: &mut Value) -> &mut Map<String, Value> {
        match value {
            Value::Object(fields) => fields,
            other => {
                *other = Map::new().into();
                as_map(other)
            }
        }
    }
    as_map(as_map(parent).entry(key).or_insert(Value::Null))
}
