//! Watches for a wait. They say which answers of the snapshot must be read again.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio::time::Instant;

use super::feed::{Feed, Identity};
use super::response::parse;
use super::transport::Lines;
use super::{Backoff, Fetcher, Route};
use crate::model::{Kind, Object};
use crate::snapshot::{Cluster, Failure, FailureKind, Query, Scope, Snapshot};

/// A kind in more namespaces than this gets one watch of the whole cluster.
const NAMESPACES: usize = 3;
/// The server is asked to end a watch after this long. A watch that stays open longer has a dead connection.
const LIFETIME: Duration = Duration::from_secs(300);
/// A watch that ends sooner than this counts as failed even without an error, so that it is reopened with backoff.
const SHORTEST_LIFE: Duration = Duration::from_secs(10);
/// How long to wait before trying again to watch a kind that the cluster does not serve. Longer than [`SHORTEST_LIFE`].
const NOT_SERVED_PAUSE: Duration = Duration::from_secs(60);
/// Through kubectl each watch is a process. Answers that this many watches do not cover are polled.
const MOST_PROCESSES: usize = 8;
/// The API server allows 100 streams on one HTTP/2 connection, and the reads need some. Answers that this many watches do not cover
/// are polled.
const MOST_STREAMS: usize = 60;
/// Past this many changes, all that a watch covers is stale.
const MOST_CHANGES: usize = 500;

/// The running watches. They are local tasks, so this must be used inside a `LocalSet`.
#[derive(Default)]
pub struct Watches {
    running: BTreeMap<Feed, Watch>,
    bell: Rc<Notify>,
}

struct Watch {
    route: Route,
    news: Rc<News>,
    task: JoinHandle<()>,
}

/// What a watch's task has seen since the wait last asked.
#[derive(Default)]
struct News {
    bell: Rc<Notify>,
    is_open: Cell<bool>,
    changed: RefCell<Vec<Identity>>,
    /// The Jobs that have changed, whole and not yet redacted, oldest first.
    jobs: RefCell<Vec<Value>>,
    /// Whether changes may have been missed.
    has_gap: Cell<bool>,
    failure: RefCell<Option<Failure>>,
}

/// A line of a Kubernetes watch, or of Argo CD's stream.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Notice {
    r#type: String,
    #[serde(alias = "application")]
    object: Subject,
    result: Option<Box<Notice>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Subject {
    metadata: Identity,
    message: String,
}

impl Watches {
    /// Starts and stops watches, so that they cover what the snapshot could read.
    pub fn follow(&mut self, snapshot: &Snapshot, fetcher: &Fetcher) {
        let readable = snapshot.answers.iter().filter(|(_, answer)| answer.failure().is_none());
        let feeds = feeds(readable.filter_map(|(query, _)| feed_of(query, fetcher)));
        let mut feeds = Vec::from_iter(feeds);
        feeds.sort_by_key(|Feed { scope: Scope { kind, .. }, .. }| {
            (!kind.is_application(), *kind != Kind::POD, kind.is_custom())
        });
        let mut streams = BTreeMap::<Cluster, usize>::new();
        feeds.retain(|feed| {
            *streams.entry(feed.scope.cluster.clone()).and_modify(|count| *count += 1).or_default() < MOST_STREAMS
        });
        let (mut earlier, mut processes) = (std::mem::take(&mut self.running), 0..MOST_PROCESSES);
        for feed in feeds {
            let Some(route) = fetcher.open_route(&feed.scope.cluster) else { continue };
            if matches!(&route, Route::Cluster(server) if !server.is_direct()) && processes.next().is_none() {
                continue;
            }
            // A route is replaced when its login is renewed.
            let watch = earlier.remove(&feed).filter(|watch| watch.route.is(&route)).unwrap_or_else(|| {
                let news = Rc::new(News { bell: self.bell.clone(), ..News::default() });
                let task = tokio::task::spawn_local(keep_watching(route.clone(), feed.clone(), news.clone()));
                Watch { route, news, task }
            });
            self.running.insert(feed, watch);
        }
    }

    pub fn stop(&mut self) {
        self.running.clear();
    }

    pub async fn changed(&self) {
        self.bell.notified().await;
    }

    /// Whether an open watch would report a change to the answer. Argo CD's stream does not count, since it reports
    /// only changes to the Application itself.
    pub fn covers(&self, query: &Query, fetcher: &Fetcher) -> bool {
        let is_open = |watch: &Watch| watch.news.is_open.get() && matches!(watch.route, Route::Cluster(_));
        feed_of(query, fetcher)
            .is_some_and(|own| self.running.iter().any(|(feed, watch)| is_open(watch) && feed.includes(&own)))
    }

    /// The queries whose answers may have changed since the last call.
    pub fn take_stale(&self, snapshot: &Snapshot, fetcher: &Fetcher) -> BTreeSet<Query> {
        let mut stale = BTreeSet::new();
        for (feed, Watch { news, .. }) in &self.running {
            let (changed, has_gap) = (news.changed.take(), news.has_gap.take());
            for (query, answer) in snapshot.answers.iter().filter(|_| has_gap || !changed.is_empty()) {
                let Some(own) = feed_of(query, fetcher).filter(|own| feed.includes(own)) else { continue };
                if answer.failure().is_none_or(|failure| failure.cause != FailureKind::Forbidden)
                    && (has_gap || changed.iter().any(|object| own.is_about(object, query, answer)))
                {
                    stale.insert(query.clone());
                }
            }
        }
        stale
    }

    /// The states that Jobs have gone through since the last call, oldest first.
    pub fn take_jobs(&self, fetcher: &Fetcher) -> Vec<(Cluster, Object)> {
        let jobs = self.running.iter().map(|(feed, watch)| (&feed.scope.cluster, watch.news.jobs.take()));
        let jobs = jobs.flat_map(|(cluster, jobs)| jobs.into_iter().map(move |job| (cluster, job)));
        jobs.map(|(cluster, job)| (cluster.clone(), fetcher.redactor.object(job))).collect()
    }

    /// Why a watch has failed since the last call.
    pub fn take_failures(&self) -> Vec<Failure> {
        self.running.values().filter_map(|watch| watch.news.failure.take()).collect()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// A few feeds that include all that are needed: for each kind, one for each namespace or one for the cluster.
fn feeds(needed: impl Iterator<Item = Feed>) -> BTreeSet<Feed> {
    let mut by_kind = BTreeMap::<_, BTreeMap<_, Feed>>::new();
    for feed in needed {
        let of_kind = by_kind.entry(Feed::widened(&feed.scope, "")).or_default();
        let kept = of_kind.entry(feed.scope.namespace.clone()).or_insert_with(|| feed.clone());
        if *kept != feed {
            *kept = Feed::widened(&feed.scope, &feed.scope.namespace);
        }
    }
    let few = |(everywhere, by_namespace): (Feed, BTreeMap<String, Feed>)| {
        if by_namespace.len() > NAMESPACES { vec![everywhere] } else { by_namespace.into_values().collect() }
    };
    by_kind.into_iter().flat_map(few).collect()
}

async fn keep_watching(route: Route, feed: Feed, news: Rc<News>) {
    let (mut backoff, mut version) = (Backoff::new(Duration::from_millis(500), Duration::from_secs(60)), None);
    let mut is_first_failure = true;
    loop {
        let opened = Instant::now();
        let watched = tokio::time::timeout(LIFETIME + SHORTEST_LIFE, watch(&route, &feed, &mut version, &news)).await;
        let has_lived = opened.elapsed() >= SHORTEST_LIFE;
        let failure = match watched {
            Ok(Err(failure)) => failure,
            _ if has_lived => continue,
            _ => Failure::new(FailureKind::Other, "the server ended it"),
        };
        if has_lived {
            backoff.reset();
        }
        let pause = if failure.cause == FailureKind::Forbidden { LIFETIME } else { backoff.pause() };
        // A read shows at once whether the server is gone, and then one backoff takes the place of each watch's own.
        let may_be_outage = std::mem::take(&mut is_first_failure) && failure.cause == FailureKind::Unreachable;
        news.has_gap.update(|has_gap| news.is_open.take() || has_gap || may_be_outage);
        news.failure.replace(Some(failure));
        news.bell.notify_one();
        tokio::time::sleep(pause).await;
    }
}

async fn watch(route: &Route, feed: &Feed, version: &mut Option<String>, news: &News) -> Result<(), Failure> {
    let mut lines: Lines = match route {
        Route::ArgoCd(argocd) => argocd.watch(feed).await?,
        Route::Cluster(server) => {
            let from = match version {
                Some(version) => version,
                None => {
                    let Some(present) = server.present_version(feed).await? else {
                        // There is nothing to watch, which is no fault. Polling notices if the kind is installed.
                        tokio::time::sleep(NOT_SERVED_PAUSE).await;
                        return Ok(());
                    };
                    let present = version.insert(present);
                    news.has_gap.set(true);
                    news.bell.notify_one();
                    present
                }
            };
            server.watch(feed, from, LIFETIME).await.inspect_err(|failure| {
                version.take_if(|_| failure.cause == FailureKind::Other);
            })?
        }
    };
    news.is_open.set(true);
    while let Some(line) = lines.next().await? {
        let mut notice: Notice = parse(&line)?;
        let Notice { r#type, object, .. } = notice.result.take().map_or(notice, |result| *result);
        if !["ADDED", "MODIFIED", "DELETED", "BOOKMARK"].contains(&r#type.as_str()) {
            // This is an ERROR, usually a 410 for a resource version that has expired. Start again from the present
            // one.
            *version = None;
            let why = if object.message.is_empty() { "the answer is no watch" } else { &object.message };
            return Err(Failure::new(FailureKind::Other, why));
        }
        *version = Some(object.metadata.resource_version.clone());
        if r#type != "BOOKMARK" {
            if feed.is_of_jobs() && news.jobs.borrow().len() < MOST_CHANGES {
                news.jobs.borrow_mut().extend(parse::<Value>(&line)?.get_mut("object").map(Value::take));
            }
            let mut changed = news.changed.borrow_mut();
            if changed.len() < MOST_CHANGES {
                changed.push(object.metadata)
            } else {
                news.has_gap.set(true)
            }
            news.bell.notify_one();
        }
    }
    Ok(())
}

/// The narrowest feed that tells of changes to the query's answer.
fn feed_of(query: &Query, fetcher: &Fetcher) -> Option<Feed> {
    let named = |scope, name: &str| Some(Feed { scope, name: Some(name.to_owned()), selector: None });
    match (query, query.cluster()?) {
        (_, Cluster::ArgoCd { namespace, application }) => {
            named(Scope::new(&fetcher.argocd_cluster(), Kind::APPLICATION, namespace), application)
        }
        (Query::Log { namespace, pod, .. }, cluster) => named(Scope::new(cluster, Kind::POD, namespace), pod),
        (Query::ListIfFew { .. } | Query::Names { .. }, _) => None,
        (_, cluster) => {
            let scope =
                query.scope().filter(|scope| !fetcher.is_through_argocd(cluster) || scope.kind == Kind::APPLICATION)?;
            let (name, selector) = (query.name().map(str::to_owned), query.selector().map(str::to_owned));
            Some(Feed { scope: scope.clone(), name, selector })
        }
    }
}
