//! What an operator's own rule can say, and the reads that several operators share.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::diagnose::custom::convention;
use crate::diagnose::custom::reading::Reading;
use crate::diagnose::finding::Symptom;
use crate::diagnose::read::ClusterView;
use crate::model::{Kind, Object};
use crate::report::Evidence;

/// Each method returns `None` for an object that is not the operator's, or where convention is right.
pub trait Operator {
    /// What the object's status says.
    fn read(&self, _cluster: &ClusterView<'_>, _object: &Object) -> Option<Reading> {
        None
    }

    /// Whether the object's status describes an earlier spec.
    fn is_behind(&self, _cluster: &ClusterView<'_>, _object: &Object) -> Option<bool> {
        None
    }

    /// A symptom in the operator's own terms, for an object that is not well.
    fn symptom(&self, _cluster: &ClusterView<'_>, _object: &Object) -> Option<Symptom> {
        None
    }

    /// The name of the Secret that the object is there to make.
    fn provides<'a>(&self, _object: &'a Object) -> Option<&'a str> {
        None
    }

    /// The object that should make the Secret of this name.
    fn maker_of<'a>(&self, _cluster: &ClusterView<'a>, _namespace: &str, _secret: &str) -> Option<&'a Object> {
        None
    }

    /// The objects that this one waits for, where the cause of its failure may be.
    fn related<'a>(&self, _cluster: &ClusterView<'a>, _object: &Object) -> Option<Vec<&'a Object>> {
        None
    }

    /// What to quote beside the status of an object that fails.
    fn evidence(&self, _cluster: &ClusterView<'_>, _object: &Object) -> Option<Vec<Evidence>> {
        None
    }

    /// What to do when the object fails.
    fn advice(&self, _cluster: &ClusterView<'_>, _object: &Object) -> Option<String> {
        None
    }
}

pub fn not_reported() -> Reading {
    Reading::UnderWay(Evidence::new("status", "its controller has not reported it ready"))
}

/// For a kind that always gets a status: if it says nothing, its controller has not got to the object yet.
pub fn awaits_status(cluster: &ClusterView<'_>, object: &Object) -> Option<Reading> {
    matches!(convention::read(cluster, object), Reading::Silent).then(not_reported)
}

/// The object of a kind that should make a Secret. The spec names the Secret, so the kind has to be listed.
pub fn listed_maker<'a>(
    operator: &impl Operator,
    cluster: &ClusterView<'a>,
    kind: &Kind,
    namespace: &str,
    secret: &str,
) -> Option<&'a Object> {
    struct BySecret(BTreeMap<String, usize>);
    let scope = cluster.scope(kind.clone(), namespace);
    let list = cluster.optional(&scope, cluster.reader.list(&scope)).found()?;
    let entry = |(position, object)| Some((operator.provides(object)?.to_owned(), position));
    let index = cluster.reader.memo(list, || BySecret(list.iter().enumerate().filter_map(entry).collect()));
    list.get(*index.0.get(secret)?)
}

/// The custom resource that a reference names. `namespace` and `default` apply where it leaves out the namespace or kind.
pub fn referred<'a>(
    cluster: &ClusterView<'a>,
    namespace: &str,
    reference: &Value,
    default: &Kind,
) -> Option<&'a Object> {
    let name = reference["kind"].as_str().unwrap_or(&default.name);
    let kind = match (reference["group"].as_str(), reference["apiVersion"].as_str()) {
        (None, Some(api_version)) => Kind::from_api_version(api_version, name),
        (group, _) => Kind::new(group.unwrap_or(&default.group), name),
    };
    let namespace = if name.starts_with("Cluster") { "" } else { reference["namespace"].as_str().unwrap_or(namespace) };
    let kind = Some(kind).filter(|kind| !kind.name.is_empty() && kind.api().is_none() && !kind.is_plain_config())?;
    cluster.get(kind, namespace, reference["name"].as_str()?).found()
}
