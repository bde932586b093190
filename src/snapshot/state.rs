//! What was asked, what was read, and when.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::query::{Answer, Failure, Query};
use super::question::Question;
use super::refresh::Refresh;
use crate::model::{Object, Time};

#[derive(Clone, Debug)]
pub struct Snapshot {
    pub time: Time,
    pub question: Question,
    pub origin: Origin,
    /// Shared, so that a wait keeps what has not changed from one snapshot to the next.
    pub answers: BTreeMap<Query, Rc<Answer>>,
    /// How each refresh that was asked for went.
    pub refreshes: BTreeMap<Refresh, Result<(), Failure>>,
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
            sort(objects);
            // Lists that overlap hold an object twice.
            objects.dedup_by(|a, b| {
                !a.meta.name.is_empty()
                    && (&a.kind, &a.meta.namespace, &a.meta.name) == (&b.kind, &b.meta.namespace, &b.meta.name)
            });
        }
        Self { time, question, origin, answers: BTreeMap::new(), refreshes: BTreeMap::new() }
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
