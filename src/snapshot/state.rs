//! What was asked, what was read, and when.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::query::{Answer, Failure, Query};
use super::question::Question;
use super::refresh::Refresh;
use crate::model::{Kind, Object, Time};

#[derive(Clone, Debug)]
pub struct Snapshot {
    pub time: Time,
    pub question: Question,
    pub origin: Origin,
    /// Shared, so that a wait keeps what has not changed from one snapshot to the next.
    pub answers: BTreeMap<Query, Rc<Answer>>,
    /// How each refresh that was asked for went.
    pub refreshes: BTreeMap<Refresh, Result<(), Failure>>,
    pub omitted: Omitted,
}

/// What a dump holds beside the objects that could be read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Omitted {
    /// How many of its files and documents are not Kubernetes objects.
    pub skipped: usize,
    /// Each file or object that is damaged, and how.
    pub damaged: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Origin {
    /// A cluster, with the kubeconfig context's name and namespace. The name is empty without a kubeconfig.
    Cluster { context: String, namespace: String },
    /// The output of `kubectl get`. What it leaves out may well exist.
    Dump(Vec<Object>),
}

impl Snapshot {
    pub fn new(time: Time, question: Question, mut origin: Origin) -> Self {
        if let Origin::Dump(objects) = &mut origin {
            keep_newest(objects);
        }
        let (answers, refreshes, omitted) = Default::default();
        Self { time, question, origin, answers, refreshes, omitted }
    }

    /// Lists are sorted here, so that nothing later depends on the order in which objects arrived.
    pub fn insert(&mut self, query: Query, mut answer: Answer) {
        if let Answer::Objects(objects) = &mut answer {
            sort(objects);
        }
        let query = match query {
            Query::ListIfFew { scope } if !matches!(answer, Answer::Holds(_)) => Query::List { scope },
            query => query,
        };
        self.answers.insert(query, Rc::new(answer));
    }
}

fn sort(objects: &mut [Object]) {
    objects.sort_by(|a, b| a.sort_key().cmp(&b.sort_key()));
}

/// Sorts the objects. Lists that overlap, or that were saved at different times, hold an object more than once. Its newest copy
/// counts, or the last one if nothing shows which is newer.
fn keep_newest(objects: &mut Vec<Object>) {
    fn identity(object: &Object) -> (&Kind, &str, &str, &str) {
        let (kind, namespace, name, json) = object.sort_key();
        (kind, namespace, name, if name.is_empty() { json } else { "" })
    }
    let version = |Object { meta, .. }: &Object| {
        (meta.creation_timestamp, meta.generation, meta.resource_version.parse::<u64>().ok(), meta.last_written())
    };
    objects.reverse();
    objects.sort_by(|a, b| identity(a).cmp(&identity(b)).then_with(|| version(b).cmp(&version(a))));
    objects.dedup_by(|a, b| !a.meta.name.is_empty() && identity(a) == identity(b));
}
