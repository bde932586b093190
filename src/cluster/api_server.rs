//! A cluster's own API server, reached directly or through kubectl.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;
use std::rc::Rc;
use std::time::Duration;

use http::StatusCode;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::OnceCell;

use super::discovery::Discovery;
use super::feed::Feed;
use super::log::{LOG_BYTES, LOG_LINES, log_answer};
use super::response::{JSON, parse, segment, with_query};
use super::transport::{Lines, Transport};
use crate::model::kind::Api;
use crate::model::{Kind, Object};
use crate::snapshot::lean::Lean;
use crate::snapshot::{Answer, Failure, FailureKind, Query, Redactor, Scope};

const METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
const METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
/// How many items are parsed before other requests get a turn.
const ITEMS_AT_A_TIME: usize = 16;
/// A list with more pages than this is unreadable. This also stops a server whose pages never end.
const MOST_PAGES: usize = 400;

pub struct ApiServer {
    pub(super) transport: Transport,
    pub(super) timeout: Duration,
    discovery: RefCell<Rc<OnceCell<Result<Discovery, Failure>>>>,
    /// Whether discovery failed, or lacked a kind that may yet be installed.
    is_discovery_wanting: Cell<bool>,
}

/// The API path that lists the objects of a scope.
pub struct Collection {
    pub(super) api: Api,
    pub(super) path: String,
}

#[derive(Deserialize)]
pub struct Page<'a> {
    #[serde(default)]
    metadata: Value,
    #[serde(borrow, deserialize_with = "Option::deserialize")]
    items: Option<Vec<&'a RawValue>>,
}

/// Whether a list was read to its end.
#[derive(PartialEq, Eq)]
pub enum Listed {
    Whole,
    GivenUp,
    NotServed,
}

impl ApiServer {
    pub fn new(transport: Transport, timeout: Duration) -> Self {
        Self { transport, timeout, discovery: RefCell::default(), is_discovery_wanting: Cell::new(false) }
    }

    pub fn is_direct(&self) -> bool {
        matches!(self.transport, Transport::Direct(_))
    }

    pub fn forget(&self) {
        if self.is_discovery_wanting.take() {
            self.discovery.take();
        }
    }

    pub async fn answer(&self, query: &Query, redactor: &Redactor) -> Result<Answer, Failure> {
        match query {
            Query::Kind { word } => {
                let api = self.discover(|discovery| discovery.of_word(word)).await?;
                Ok(api.map_or(Answer::Absent, |api| Answer::Kind { kind: api.kind, namespaced: api.namespaced }))
            }
            Query::CustomKinds { only_namespaced } => {
                self.discover_with(|discovery| Ok(Answer::Lines(discovery.custom_kinds(*only_namespaced)))).await
            }
            Query::Log { namespace, pod, container, previous, .. } => {
                let path = format!("/api/v1/namespaces/{}/pods/{}/log", segment(namespace), segment(pod));
                let (bytes, previous) = (LOG_BYTES.to_string(), previous.to_string());
                let parameters = [
                    ("container", &**container),
                    ("tailLines", LOG_LINES),
                    ("limitBytes", &bytes),
                    ("previous", &previous),
                ];
                let log = self.transport.get(&with_query(&path, &parameters), "*/*").await?.found()?;
                log.map_or(Ok(Answer::Absent), |log| log_answer(&String::from_utf8_lossy(&log), redactor))
            }
            _ => match query.scope() {
                Some(scope) => self.objects(query, scope, redactor).await,
                None => Ok(Answer::Absent),
            },
        }
    }

    async fn objects(&self, query: &Query, scope: &Scope, redactor: &Redactor) -> Result<Answer, Failure> {
        let Some(collection) = self.collection(scope).await? else { return Ok(Answer::Absent) };
        if let Query::Get { name, .. } = query {
            let body = self.transport.get(&format!("{}/{}", collection.path, segment(name)), JSON).await?.found()?;
            let Some(body) = body else { return Ok(Answer::Absent) };
            let object = collection.object(&body, redactor)?;
            return match &object.meta.name {
                found if found == name => Ok(Answer::Objects(vec![object])),
                _ => Err(Failure::new(FailureKind::Other, "the answer is not the object that was asked for")),
            };
        }
        let fields = match query {
            Query::ListNamed { name, .. } => format!("metadata.name={name}"),
            Query::EventsAbout { name, .. } => format!("involvedObject.name={name}"),
            _ => String::new(),
        };
        let filter = [("fieldSelector", &*fields), ("labelSelector", query.selector().unwrap_or_default())];
        let (listed, answer) = if let Query::Names { .. } = query {
            let name_of = |item: &RawValue, names: &mut Vec<String>| {
                let item: Value = parse(item.get().as_bytes())?;
                names.push(
                    ["namespace", "name"].map(|text| item["metadata"][text].as_str().unwrap_or_default()).join("/"),
                );
                Ok(())
            };
            let (listed, names) = self.list(&collection, &filter, METADATA_LIST, usize::MAX, name_of).await?;
            (listed, Answer::Lines(names))
        } else {
            let most = if let Query::ListIfFew { .. } = query { collection.page() } else { usize::MAX };
            let object = |item: &RawValue, objects: &mut Vec<Object>| {
                objects.push(collection.object(item.get().as_bytes(), redactor)?);
                Ok(())
            };
            let (listed, objects) = self.list(&collection, &filter, JSON, most, object).await?;
            (listed, Answer::Objects(objects))
        };
        Ok(match listed {
            Listed::Whole => answer,
            Listed::GivenUp => Answer::Holds(false),
            Listed::NotServed => Answer::Absent,
        })
    }

    /// `None` if the cluster does not serve the kind.
    pub async fn collection(&self, scope: &Scope) -> Result<Option<Collection>, Failure> {
        if scope.kind == Kind::SECRET {
            return Err(Failure::new(FailureKind::LeftOut, "this plugin never reads a Secret"));
        }
        let api = match scope.kind.api() {
            Some(api) => Some(api.clone()),
            None => self.discover(|discovery| discovery.of_kind(&scope.kind, &scope.version)).await?,
        };
        Ok(api.map(|api| Collection::new(api, &scope.namespace)))
    }

    /// Hands each item to `keep`, page by page. Gives up as soon as there are seen to be more than `most`.
    pub async fn list<T>(
        &self,
        collection: &Collection,
        filter: &[(&str, &str)],
        accept: &str,
        most: usize,
        keep: impl Fn(&RawValue, &mut Vec<T>) -> Result<(), Failure>,
    ) -> Result<(Listed, Vec<T>), Failure> {
        let get = async |limit: &str, token: &str| {
            // A continue token holds the resource version, and the server refuses to be given both.
            let filter = filter.iter().copied().filter(|(name, _)| token.is_empty() || *name != "resourceVersion");
            let parameters: Vec<_> = filter.chain([("limit", limit), ("continue", token)]).collect();
            self.transport.get(&with_query(&collection.path, &parameters), accept).await
        };
        let (mut kept, mut count, mut token, mut limit) = (Vec::new(), 0, String::new(), collection.page().to_string());
        let mut response = get(&limit, "").await?;
        for _ in 0..MOST_PAGES {
            // The continue token has expired. Read the list again without pages, as client-go does:
            // <https://github.com/kubernetes/client-go/blob/v0.34.0/tools/pager/pager.go>
            if response.status == StatusCode::GONE && !token.is_empty() && !limit.is_empty() {
                (kept, count, token, limit) = Default::default();
                response = get("", "").await?;
            }
            let body = match response.found()? {
                Some(body) => body,
                None if token.is_empty() => return Ok((Listed::NotServed, kept)),
                None => return Err(Failure::new(FailureKind::Other, "a later page of the list is missing")),
            };
            let page: Page<'_> = parse(&body)?;
            let parsing = async {
                for items in page.items.as_deref().unwrap_or_default().chunks(ITEMS_AT_A_TIME) {
                    tokio::task::yield_now().await;
                    items.iter().try_for_each(|item| keep(item, &mut kept))?;
                }
                Ok(())
            };
            token = match page.goes_on(&mut count, most) {
                ControlFlow::Break(Listed::Whole) => return parsing.await.map(|()| (Listed::Whole, kept)),
                ControlFlow::Break(listed) => return Ok((listed, Vec::new())),
                ControlFlow::Continue(next) => next,
            };
            // Ask for the next page first, so that the server prepares it while this one is parsed.
            (response, ()) = tokio::try_join!(get(&limit, &token), parsing)?;
        }
        Err(Failure::new(FailureKind::Other, format!("the list does not end within the limit of {MOST_PAGES} pages")))
    }

    /// The resource version to start a watch from. Without one, a watch first sends every object. `None` if the cluster
    /// does not serve the kind, as one without Argo CD does not serve Applications.
    pub async fn present_version(&self, feed: &Feed) -> Result<Option<String>, Failure> {
        if self.collection(&feed.scope).await?.is_none() {
            return Ok(None);
        }
        let path = self.feed_path(feed, &[("limit", "1")]).await?;
        let Some(body) = self.transport.get(&path, METADATA_LIST).await?.found()? else { return Ok(None) };
        Ok(Some(parse::<Page<'_>>(&body)?.metadata["resourceVersion"].as_str().unwrap_or_default().to_owned()))
    }

    pub async fn watch(&self, feed: &Feed, version: &str, lifetime: Duration) -> Result<Lines, Failure> {
        let seconds = lifetime.as_secs().to_string();
        let parameters = [
            ("watch", "true"),
            ("resourceVersion", version),
            ("allowWatchBookmarks", "true"),
            ("timeoutSeconds", &seconds),
        ];
        let path = self.feed_path(feed, &parameters).await?;
        let format = if feed.is_of_jobs() { JSON } else { METADATA };
        let opened = tokio::time::timeout(self.timeout, self.transport.lines(&path, format)).await;
        opened
            .unwrap_or_else(|_| Err(Failure::new(FailureKind::Unreachable, format!("no answer in {:?}", self.timeout))))
    }

    async fn feed_path(&self, feed: &Feed, parameters: &[(&str, &str)]) -> Result<String, Failure> {
        let collection = self.collection(&feed.scope).await?;
        let collection =
            collection.ok_or_else(|| Failure::new(FailureKind::Other, "the cluster does not serve the kind"))?;
        let name = feed.name.as_ref().map(|name| format!("metadata.name={name}")).unwrap_or_default();
        let filter = [("fieldSelector", &*name), ("labelSelector", feed.selector.as_deref().unwrap_or_default())];
        Ok(with_query(&collection.path, &[&filter, parameters].concat()))
    }

    async fn discover(
        &self,
        find: impl Fn(&Discovery) -> Result<Option<&Api>, Failure>,
    ) -> Result<Option<Api>, Failure> {
        let api = self.discover_with(|discovery| find(discovery).map(|api| api.cloned())).await;
        self.is_discovery_wanting.update(|is_wanting| is_wanting || !matches!(api, Ok(Some(_))));
        api
    }

    async fn discover_with<T>(&self, read: impl Fn(&Discovery) -> Result<T, Failure>) -> Result<T, Failure> {
        let cell = self.discovery.borrow().clone();
        let discovery = cell.get_or_init(|| Discovery::read(&self.transport)).await.as_ref().map_err(Failure::clone);
        self.is_discovery_wanting.update(|is_wanting| is_wanting || discovery.is_err());
        discovery.and_then(read)
    }
}

impl Page<'_> {
    /// Adds the page's items to `count`, and gives the token of the next page if that is to be read.
    fn goes_on(&self, count: &mut usize, most: usize) -> ControlFlow<Listed, String> {
        *count += self.items.as_ref().map_or(0, Vec::len);
        let Some(token) = self.metadata["continue"].as_str().filter(|token| !token.is_empty()) else {
            return ControlFlow::Break(Listed::Whole);
        };
        let left = self.metadata["remainingItemCount"].as_u64().and_then(|left| left.try_into().ok()).unwrap_or(1);
        if count.saturating_add(left) > most {
            ControlFlow::Break(Listed::GivenUp)
        } else {
            ControlFlow::Continue(token.to_owned())
        }
    }
}

impl Collection {
    fn new(api: Api, namespace: &str) -> Self {
        let root = if api.kind.group.is_empty() { "api" } else { "apis" };
        let is_in_namespace = api.namespaced && !namespace.is_empty();
        let namespace = if is_in_namespace { format!("/namespaces/{}", segment(namespace)) } else { String::new() };
        Self { path: format!("/{root}/{}{namespace}/{}", api.api_version(), api.plural), api }
    }

    /// How many objects a page holds: a few megabytes' worth.
    fn page(&self) -> usize {
        match &self.api.kind {
            kind if *kind == Kind::EVENT => 2000,
            // Each Deployment keeps ten old ones.
            kind if *kind == Kind::REPLICA_SET => 500,
            _ => 250,
        }
    }

    /// Parses and redacts an object, and adds the `kind` and `apiVersion` that the items of a list lack.
    pub fn object(&self, json: &[u8], redactor: &Redactor) -> Result<Object, Failure> {
        let Lean(mut item) = parse(json)?;
        if let Some(fields) = item.as_object_mut() {
            fields.insert("kind".into(), self.api.kind.name.as_ref().into());
            fields.insert("apiVersion".into(), self.api.api_version().into());
        }
        Ok(redactor.object(item))
    }
}
