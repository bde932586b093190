//! Answers many narrow queries about one kind with one list, of which only what they ask for is kept.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::api_server::{ApiServer, Listed};
use super::response::{JSON, parse};
use crate::model::selector::Selector;
use crate::model::{Kind, Labels, Object};
use crate::snapshot::{Answer, Cause, Failure, Query, Redactor, Scope};

/// From this many namespaces on, one list of the whole cluster is tried.
const NAMESPACES: usize = 25;
/// From this many queries on, one list of their namespace is tried.
const QUERIES: usize = 8;
/// For each filtered list of events the server scans them all, which takes a third as long as sending them.
const EVENT_QUERIES: usize = 4;
/// A list is given up if it has more objects than this for each query that it would answer.
const WORTHWHILE: usize = 50;

/// Queries that one list of `scope` would answer.
pub struct Batch<'q> {
    pub scope: Scope,
    pub queries: Vec<&'q Query>,
}

/// The fields of a list item that decide whether a query asks for it. Other items are not parsed any further.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Head {
    pub metadata: Identity,
    involved_object: Identity,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Identity {
    pub name: String,
    pub namespace: String,
    pub resource_version: String,
    pub labels: Option<Labels>,
}

/// The batches that are worth a list, and the queries that are left.
pub fn batches<'q>(queries: &'q BTreeSet<Query>, _: &crate::snapshot::Snapshot) -> (Vec<Batch<'q>>, Vec<&'q Query>) {
    let (mut by_kind, mut batches, mut single) =
        (BTreeMap::<Scope, BTreeMap<_, Vec<_>>>::new(), Vec::new(), Vec::new());
    for query in queries {
        let is_narrow =
            matches!(query, Query::Get { .. } | Query::List { .. } | Query::Under { .. } | Query::EventsAbout { .. });
        // Kinds that only hold configuration, such as ConfigMaps, are never listed, so that unrelated ones are not
        // read.
        let may_be_listed = |it: &&Scope| !it.namespace.is_empty() && (it.kind == Kind::EVENT || !it.kind.is_inert());
        match query.scope().filter(|_| is_narrow).filter(may_be_listed) {
            Some(scope) => {
                let everywhere = Scope { namespace: String::new(), ..scope.clone() };
                by_kind.entry(everywhere).or_default().entry(scope).or_default().push(query);
            }
            None => single.push(query),
        }
    }
    for (everywhere, by_namespace) in by_kind {
        if by_namespace.len() >= NAMESPACES {
            batches.push(Batch { scope: everywhere, queries: by_namespace.into_values().flatten().collect() });
            continue;
        }
        for (scope, queries) in by_namespace {
            if queries.len() >= if scope.kind == Kind::EVENT { EVENT_QUERIES } else { QUERIES } {
                batches.push(Batch { scope: scope.clone(), queries });
            } else {
                single.extend(queries);
            }
        }
    }
    (batches, single)
}

impl Batch<'_> {
    /// An answer for each query, in order. `None` if they are better asked one by one.
    pub async fn answer(&self, server: &ApiServer, redactor: &Redactor) -> Result<Option<Vec<Answer>>, Failure> {
        let Some(collection) = server.collection(&self.scope).await? else { return Ok(None) };
        let mut by_namespace = BTreeMap::<_, Vec<_>>::new();
        for (index, query) in self.queries.iter().enumerate() {
            let namespace = query.scope().map_or("", |scope| &scope.namespace);
            by_namespace.entry(namespace).or_default().push((index, query, query.selector().and_then(Selector::parse)));
        }
        let keep = |item: &RawValue, kept: &mut Vec<(usize, Object)>| {
            let Head { metadata, involved_object } = parse(item.get().as_bytes())?;
            let labels = metadata.labels.unwrap_or_default();
            for (index, query, selector) in by_namespace.get(&*metadata.namespace).into_iter().flatten() {
                let is_asked_for = match query {
                    Query::Get { name, .. } => *name == metadata.name,
                    Query::EventsAbout { name, .. } => *name == involved_object.name,
                    _ => selector.as_ref().is_none_or(|selector| selector.matches(&labels)),
                };
                if is_asked_for {
                    kept.push((*index, collection.object(item.get().as_bytes(), redactor)?));
                }
            }
            Ok(())
        };
        let is_scanned_anyway = self.scope.kind == Kind::EVENT && !self.scope.namespace.is_empty();
        let most = if is_scanned_anyway { usize::MAX } else { WORTHWHILE * self.queries.len() };
        let kept = match server.list(&collection, &[], JSON, most, keep).await {
            Ok((Listed::Whole, kept)) => kept,
            // A server that is in trouble is not helped by hundreds of requests in the place of one.
            Err(failure) if failure.cause != Cause::Forbidden => return Err(failure),
            _ => return Ok(None),
        };
        let mut found: Vec<Vec<Object>> = self.queries.iter().map(|_| Vec::new()).collect();
        kept.into_iter().for_each(|(index, object)| found[index].push(object));
        let answer = |(query, objects): (&&Query, Vec<Object>)| match query {
            Query::Get { .. } if objects.is_empty() => Answer::Absent,
            _ => Answer::Objects(objects),
        };
        Ok(Some(self.queries.iter().zip(found).map(answer).collect()))
    }
}
