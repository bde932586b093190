//! Answers many narrow queries about one kind with few lists, of which only what they ask for is kept.

mod selectors;
pub(super) mod watch_cache;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::value::RawValue;

use self::selectors::Joined;
use self::watch_cache::Cacheable;
use super::api_server::{ApiServer, Listed};
use super::feed::Identity;
use super::response::{JSON, parse};
use crate::model::selector::Selector;
use crate::model::{Kind, Object};
use crate::snapshot::{Answer, Failure, FailureKind, Query, Redactor, Scope, Snapshot};

/// From this many namespaces on, one list of the whole cluster is tried.
const NAMESPACES: usize = 25;
/// The same for the pods, ReplicaSets and events of single workloads, which are a small part of a cluster's. Through
/// kubectl, where each request is a process, `NAMESPACES` holds for them too.
const NAMESPACES_FOR_PARTS: usize = 250;
/// From this many requests on, one list of their namespace is tried.
const REQUESTS: usize = 8;
/// For each filtered list of events the server scans them all, which takes a third as long as sending them.
const EVENT_REQUESTS: usize = 4;
/// To find one name in all namespaces the server decodes every object, which takes most of the time of sending them.
const SEARCHES: usize = 3;
/// A list is given up if it has more objects than this for each query that it would answer.
const WORTHWHILE: usize = 50;

type Answers<'q> = Vec<(&'q Query, Answer)>;

/// The narrow queries about one kind in one cluster.
pub struct Batch<'q> {
    /// It has no namespace.
    pub scope: Scope,
    pub queries: Vec<&'q Query>,
    cacheable: Rc<Cacheable<'q>>,
}

/// Answers a batch from one server.
struct Lister<'r> {
    server: &'r ApiServer,
    redactor: &'r Redactor,
    cacheable: &'r Cacheable<'r>,
}

/// The fields of a list item that decide whether a query asks for it. Other items are not parsed any further.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Head {
    pub metadata: Identity,
    involved_object: Identity,
}

/// The queries that may share lists, by kind, and the queries that are left.
pub fn batches<'q>(queries: &'q BTreeSet<Query>, snapshot: &Snapshot) -> (Vec<Batch<'q>>, Vec<&'q Query>) {
    let (mut by_kind, mut single) = (BTreeMap::<Scope, Vec<_>>::new(), Vec::new());
    for query in queries {
        let is_narrow =
            matches!(query, Query::Get { .. } | Query::List { .. } | Query::Under { .. } | Query::EventsAbout { .. });
        // Kinds that only hold configuration, such as ConfigMaps, are never listed, so that unrelated ones are not
        // read.
        let may_be_listed = |scope: &&Scope| {
            !scope.namespace.is_empty() && (scope.kind == Kind::EVENT || !scope.kind.is_plain_config())
        };
        let is_search = |scope: &&Scope| {
            matches!(query, Query::ListNamed { .. }) && scope.namespace.is_empty() && scope.kind.is_deployer()
        };
        match query.scope().filter(|scope| is_narrow && may_be_listed(scope) || is_search(scope)) {
            Some(scope) => by_kind.entry(Scope { namespace: String::new(), ..scope.clone() }).or_default().push(query),
            None => single.push(query),
        }
    }
    let cacheable = Rc::new(Cacheable::among(queries, snapshot));
    let batch = |(scope, queries)| Batch { scope, queries, cacheable: cacheable.clone() };
    (by_kind.into_iter().map(batch).collect(), single)
}

impl Batch<'_> {
    /// An answer for each query, in order. `None` if they are better asked one by one.
    pub async fn answer(&self, server: &ApiServer, redactor: &Redactor) -> Result<Option<Vec<Answer>>, Failure> {
        if server.collection(&self.scope).await?.is_none() {
            return Ok(None);
        }
        let lister = Lister { server, redactor, cacheable: &self.cacheable };
        let answers: BTreeMap<_, _> = lister.in_cluster(&self.scope, &self.queries).await.into_iter().collect();
        // The queries came from a sorted set, so the map has their order.
        Ok(Some(answers.into_values().collect()))
    }
}

impl Lister<'_> {
    async fn in_cluster<'q>(&self, everywhere: &Scope, queries: &[&'q Query]) -> Answers<'q> {
        let mut by_namespace = BTreeMap::<_, Vec<_>>::new();
        queries.iter().for_each(|query| by_namespace.entry(query.scope()).or_default().push(*query));
        let is_for_part = |query: &&Query| matches!(query, Query::Under { .. } | Query::EventsAbout { .. });
        let for_wholes = by_namespace.values().filter(|queries| !queries.iter().all(is_for_part)).count();
        let enough = if self.server.is_direct() { NAMESPACES_FOR_PARTS } else { NAMESPACES };
        if (for_wholes >= NAMESPACES || by_namespace.len() >= enough)
            && let Some(answers) = self.if_worthwhile(everywhere, queries).await
        {
            return answers;
        }
        let each = by_namespace.iter().filter_map(|(scope, queries)| Some(self.in_namespace((*scope)?, queries)));
        join_all(each).await.into_iter().flatten().collect()
    }

    async fn in_namespace<'q>(&self, scope: &Scope, queries: &[&'q Query]) -> Answers<'q> {
        let (selecting, others): (Vec<_>, Vec<_>) =
            queries.iter().partition(|query| matches!(query, Query::Under { .. }));
        let joined = selectors::join(&selecting);
        let enough = match scope {
            _ if scope.namespace.is_empty() => SEARCHES,
            _ if scope.kind == Kind::EVENT => EVENT_REQUESTS,
            _ => REQUESTS,
        };
        if joined.len() + others.len() >= enough
            && let Some(answers) = self.if_worthwhile(scope, queries).await
        {
            return answers;
        }
        let (selected, others) = tokio::join!(
            join_all(joined.iter().map(|joined| self.selected(scope, joined))),
            join_all(others.into_iter().map(|query| self.alone(query))),
        );
        selected.into_iter().flatten().chain(others).collect()
    }

    async fn alone<'q>(&self, query: &'q Query) -> (&'q Query, Answer) {
        (query, self.server.answer(query, self.redactor).await.unwrap_or_else(Answer::Unreadable))
    }

    async fn selected<'q>(&self, scope: &Scope, joined: &Joined<'q>) -> Answers<'q> {
        let version = if self.cacheable.covers(&joined.queries) { "0" } else { "" };
        let filter = [("labelSelector", &*joined.selector), ("resourceVersion", version)];
        match self.list(scope, &filter, usize::MAX, &joined.queries).await {
            Ok(Some(answers)) => answers,
            Ok(None) => joined.queries.iter().map(|query| (*query, Answer::Absent)).collect(),
            Err(failure) => unreadable(&joined.queries, &failure),
        }
    }

    /// Lists the whole scope. `None` if that is forbidden, or if the list is too long for what is wanted of it.
    async fn if_worthwhile<'q>(&self, scope: &Scope, queries: &[&'q Query]) -> Option<Answers<'q>> {
        let is_scanned_anyway = scope.kind == Kind::EVENT && !scope.namespace.is_empty()
            || queries.iter().any(|query| matches!(query, Query::ListNamed { .. }));
        let most = if is_scanned_anyway { usize::MAX } else { WORTHWHILE * queries.len() };
        // The members of a fleet often deploy one chart, and then their objects have one name.
        let name = queries.first()?.name().filter(|name| queries.iter().all(|query| query.name() == Some(name)));
        let fields = name.map(|name| format!("metadata.name={name}")).unwrap_or_default();
        match self.list(scope, &[("fieldSelector", &fields)], most, queries).await {
            // A server that is in trouble is not helped by hundreds of requests in the place of one.
            Err(failure) if failure.cause != FailureKind::Forbidden => Some(unreadable(queries, &failure)),
            listed => listed.ok().flatten(),
        }
    }

    /// Answers the queries from one list. `None` if it is not served, or has more than `most` objects.
    async fn list<'q>(
        &self,
        scope: &Scope,
        filter: &[(&str, &str)],
        most: usize,
        queries: &[&'q Query],
    ) -> Result<Option<Answers<'q>>, Failure> {
        let Some(collection) = self.server.collection(scope).await? else { return Ok(None) };
        // A query is filed under the name that it asks for, if it has one, so that an item is not tried against all.
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for (index, query) in queries.iter().enumerate() {
            let namespace = query.scope().map_or("", |scope| &scope.namespace);
            let name = if let Query::EventsAbout { name, .. } = query { Some(&**name) } else { query.name() };
            by_name.entry((namespace, name)).or_default().push((
                index,
                query,
                query.selector().and_then(Selector::parse),
            ));
        }
        let keep = |item: &RawValue, kept: &mut Vec<(usize, Object)>| {
            let Head { metadata, involved_object } = parse(item.get().as_bytes())?;
            let labels = metadata.labels.unwrap_or_default();
            let subject = Some(&*involved_object.name).filter(|name| *name != metadata.name);
            let names = [None, Some(&*metadata.name)].into_iter().chain(subject.map(Some));
            let keys = names.map(|name| (&*metadata.namespace, name));
            let anywhere = (!metadata.namespace.is_empty()).then_some(("", Some(&*metadata.name)));
            for (index, query, selector) in keys.chain(anywhere).filter_map(|key| by_name.get(&key)).flatten() {
                let is_asked_for = match query {
                    Query::Get { name, .. } | Query::ListNamed { name, .. } => *name == metadata.name,
                    Query::EventsAbout { name, .. } => *name == involved_object.name,
                    _ => selector.as_ref().is_none_or(|selector| selector.matches(&labels)),
                };
                if is_asked_for {
                    kept.push((*index, collection.object(item.get().as_bytes(), self.redactor)?));
                }
            }
            Ok(())
        };
        let (Listed::Whole, kept) = self.server.list(&collection, filter, JSON, most, keep).await? else {
            return Ok(None);
        };
        let mut found: Vec<Vec<Object>> = queries.iter().map(|_| Vec::new()).collect();
        kept.into_iter().for_each(|(index, object)| found[index].push(object));
        let answer = |(query, objects): (&'q Query, Vec<Object>)| match query {
            Query::Get { .. } if objects.is_empty() => (query, Answer::Absent),
            _ => (query, Answer::Objects(objects)),
        };
        Ok(Some(queries.iter().copied().zip(found).map(answer).collect()))
    }
}

fn unreadable<'q>(queries: &[&'q Query], failure: &Failure) -> Answers<'q> {
    queries.iter().map(|query| (*query, Answer::Unreadable(failure.clone()))).collect()
}
