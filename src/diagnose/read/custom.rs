//! Decides which lists are read to find the pods under a custom resource.
//!
//! Nothing in the API says which kinds a resource owns, so a small namespace is searched whole. For a large target or in
//! a crowded namespace that would cost more than all the other reads together, so the resource's own fields decide.

use serde_json::Value;

use crate::diagnose::read::{ClusterView, Lookup, STALL_SECONDS};
use crate::model::selector::Selector;
use crate::model::{Kind, Object, Stamp};
use crate::snapshot::Query;

/// The kinds that a namespace has few of. Its ReplicaSets and pods are many more.
const CONTROLLERS: [Kind; 5] = [Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET, Kind::CRON_JOB, Kind::JOB];

/// A field whose name ends in one of these, at any depth of the spec or status, suggests that the resource runs pods.
const POD_FIELDS: [&str; 9] =
    ["containers", "image", "imagename", "instances", "pods", "podtemplate", "replicas", "size", "version"];

/// Lists that together hold the workloads and pods that `root` may own.
pub fn lists_under_custom<'a>(cluster: &ClusterView<'a>, root: &Object, namespace: &str) -> Vec<&'a [Object]> {
    let search = |kind| cluster.search(kind, namespace);
    let everything = || CONTROLLERS.into_iter().chain([Kind::REPLICA_SET, Kind::POD]).map(search).collect();
    let controllers = || CONTROLLERS.map(search).to_vec();
    if root.never_runs_pods() {
        return Vec::new();
    }
    match cluster.whole(&cluster.scope(Kind::POD, namespace)) {
        // It is not yet known whether the namespace is crowded. The other lists are asked for now, to save a round trip.
        Some(Lookup::Pending) => {
            cluster.whole(&cluster.scope(Kind::REPLICA_SET, namespace));
            controllers()
        }
        Some(_) => everything(),
        None if is_complete_and_at_rest(cluster, root) => Vec::new(),
        None if let Some(selector) = pod_selector(root) => {
            let selected = |kind| selected(cluster, root, kind, &selector);
            [controllers(), vec![selected(Kind::REPLICA_SET), selected(Kind::POD)]].concat()
        }
        None if mentions_pods(root.at("/spec")) || mentions_pods(root.at("/status")) || is_unready(root) => [
            controllers(),
            [Kind::REPLICA_SET, Kind::POD].map(|kind| of_no_deployment(cluster, kind, namespace)).to_vec(),
        ]
        .concat(),
        None if root.has_status() => controllers(),
        None => Vec::new(),
    }
}

fn is_unready(root: &Object) -> bool {
    root.conditions().iter().any(|condition| {
        ["Ready", "Available", "Succeeded"].contains(&condition.r#type.as_str()) && !condition.is_true()
    })
}

/// The ReplicaSets or pods that no Deployment made. In a crowded namespace those are few.
fn of_no_deployment<'a>(cluster: &ClusterView<'a>, kind: Kind, namespace: &str) -> &'a [Object] {
    let what = cluster.place(&format!("the {}s of custom resources", kind.name), namespace);
    let scope = cluster.scope(kind, namespace);
    noted(cluster, what, Query::ListLabelled { scope, selector: "!pod-template-hash".into() })
}

/// Whether the status counts every wanted pod as ready and updated, and has not changed for a while. A container that
/// is ready only between crashes keeps such a status changing, as it does a Deployment's.
fn is_complete_and_at_rest(cluster: &ClusterView<'_>, root: &Object) -> bool {
    let (status, wanted) = (root.at("/status"), root.at("/spec/replicas"));
    let is_complete = wanted.is_u64()
        && ["replicas", "updatedReplicas"].iter().all(|field| status[field] == *wanted)
        && ["readyReplicas", "availableReplicas"].iter().any(|field| status[field] == *wanted)
        && root.is_rollout_observed()
        && (!root.is_argo_rollout() || status["phase"] == "Healthy");
    let times = root
        .conditions()
        .into_iter()
        .flat_map(|condition| [condition.last_update_time, condition.last_transition_time]);
    is_complete
        && !root.meta.is_deleting()
        && cluster.has_lasted(times.fold(root.meta.last_written(), Stamp::max), STALL_SECONDS)
}

/// The selector of a resource that makes its pods from one template, as a Deployment does.
fn pod_selector(root: &Object) -> Option<String> {
    let has_template = root.at("/spec/template/spec/containers").is_array() || root.at("/spec/workloadRef").is_object();
    let selector = Selector::of(root.at("/spec/selector")).to_string();
    (has_template && !selector.is_empty()).then_some(selector)
}

fn selected<'a>(cluster: &ClusterView<'a>, root: &Object, kind: Kind, selector: &str) -> &'a [Object] {
    let what = cluster.place(&format!("the {}s of {}", kind.name, root.title()), &root.meta.namespace);
    let scope = cluster.scope(kind, &root.meta.namespace);
    noted(cluster, what, Query::Under { scope, owner: root.meta.uid.clone(), selector: selector.into() })
}

fn noted<'a>(cluster: &ClusterView<'a>, what: String, query: Query) -> &'a [Object] {
    let lookup = cluster.reader.objects(query);
    if let Some(failure) = lookup.failure() {
        cluster.note_unread(what, failure.why);
    }
    lookup.found().unwrap_or_default()
}

fn mentions_pods(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.iter().any(|(key, value)| {
            let key = key.to_lowercase();
            let is_about_others =
                ["apiversion", "resourceversion", "labels", "selector"].iter().any(|marker| key.ends_with(marker));
            !is_about_others && (POD_FIELDS.iter().any(|ending| key.ends_with(ending)) || mentions_pods(value))
        }),
        Value::Array(items) => items.iter().any(mentions_pods),
        _ => false,
    }
}
