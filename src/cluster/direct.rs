//! The direct route: a cluster's own API server.

use std::time::Duration;

use http::StatusCode;
use kube_client::Config;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::discovery::Discovery;
use super::http::{Http, JSON, Protocol, parse, segment, with_query};
use super::{Flags, LOG_LINES, plugin};
use crate::model::Kind;
use crate::model::application::REFRESH;
use crate::model::kind::Api;
use crate::snapshot::{Answer, Cause, Failure, Query, Redactor, Scope};

/// Large, since each page costs a round trip.
const PAGE: &str = "5000";
const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
const LONGEST_POLL: Duration = Duration::from_secs(1);

pub struct Direct {
    http: Http,
    timeout: Duration,
    discovery: OnceCell<Result<Discovery, Failure>>,
}

#[derive(Deserialize)]
struct Page<'a> {
    #[serde(default)]
    metadata: Value,
    #[serde(borrow, deserialize_with = "Option::deserialize")]
    items: Option<Vec<&'a RawValue>>,
}

impl Direct {
    pub fn connect(mut config: Config, flags: &Flags) -> Result<Self, Failure> {
        let timeout = flags.timeout();
        plugin::log_in(&mut config.auth_info, timeout)?;
        Ok(Self { http: Http::new(config, Protocol::Http2, timeout)?, timeout, discovery: OnceCell::new() })
    }

    pub async fn answer(&self, query: &Query, redactor: &Redactor) -> Result<Answer, Failure> {
        match query {
            Query::Kind { word } => {
                let api = self.discovery().await?.of_word(word);
                Ok(api
                    .map_or(Answer::Absent, |api| Answer::Kind { kind: api.kind.clone(), namespaced: api.namespaced }))
            }
            Query::Log { namespace, pod, container, previous, .. } => {
                let path = format!("/api/v1/namespaces/{}/pods/{}/log", segment(namespace), segment(pod));
                let path = with_query(
                    &path,
                    &[("container", container), ("tailLines", LOG_LINES), ("previous", &previous.to_string())],
                );
                let log = self.http.get(&path, "*/*").await?.found()?;
                Ok(log.map_or(Answer::Absent, |log| Answer::Lines(redactor.log(&String::from_utf8_lossy(&log)))))
            }
            _ => match query.scope() {
                Some(scope) => self.objects(query, scope, redactor).await,
                None => Ok(Answer::Absent),
            },
        }
    }

    async fn objects(&self, query: &Query, scope: &Scope, redactor: &Redactor) -> Result<Answer, Failure> {
        if scope.kind == Kind::SECRET {
            return Err(Failure::new(Cause::LeftOut, "this plugin never reads a Secret"));
        }
        let api = match scope.kind.api() {
            Some(api) => Some(api),
            None => self.discovery().await?.of_kind(&scope.kind, &scope.version)?,
        };
        let Some(api) = api else { return Ok(Answer::Absent) };
        let path = collection(api, &scope.namespace);
        // The items of a list do not say what they are.
        let redact = |mut item: Value| {
            if let Some(fields) = item.as_object_mut() {
                fields.insert("kind".into(), api.kind.name.as_ref().into());
                fields.insert("apiVersion".into(), api_version(api).into());
            }
            redactor.object(item)
        };
        let name_of = |item: Value| {
            ["namespace", "name"].map(|field| item["metadata"][field].as_str().unwrap_or_default()).join("/")
        };
        let answer = match query {
            Query::Get { name, .. } => {
                let body = self.http.get(&format!("{path}/{}", segment(name)), JSON).await?.found()?;
                body.map(|body| parse(&body)).transpose()?.map(|object| Answer::Objects(vec![redact(object)]))
            }
            Query::Names { .. } => self.list(&path, ("", ""), METADATA_ONLY, name_of).await?.map(Answer::Lines),
            Query::ListNamed { name, .. } => self
                .list(&path, ("fieldSelector", &format!("metadata.name={name}")), JSON, redact)
                .await?
                .map(Answer::Objects),
            Query::ListLabelled { selector, .. } => {
                self.list(&path, ("labelSelector", selector), JSON, redact).await?.map(Answer::Objects)
            }
            _ => self.list(&path, ("", ""), JSON, redact).await?.map(Answer::Objects),
        };
        Ok(answer.unwrap_or(Answer::Absent))
    }

    async fn list<T>(
        &self,
        path: &str,
        filter: (&str, &str),
        accept: &str,
        each: impl Fn(Value) -> T,
    ) -> Result<Option<Vec<T>>, Failure> {
        let (mut all, mut next, mut limit) = (Vec::new(), String::new(), PAGE);
        loop {
            let response =
                self.http.get(&with_query(path, &[filter, ("limit", limit), ("continue", &next)]), accept).await?;
            // The list has changed too much to go on with. Read it again in one piece.
            if response.status == StatusCode::GONE && !next.is_empty() && !limit.is_empty() {
                (all, next, limit) = (Vec::new(), String::new(), "");
                continue;
            }
            let Some(body) = response.found()? else { return Ok(None) };
            let page: Page<'_> = parse(&body)?;
            for item in page.items.unwrap_or_default() {
                all.push(each(parse(item.get().as_bytes())?));
            }
            match page.metadata["continue"].as_str() {
                Some(token) if !token.is_empty() && token != next => next = token.to_owned(),
                _ => return Ok(Some(all)),
            }
        }
    }

    async fn discovery(&self) -> Result<&Discovery, Failure> {
        self.discovery.get_or_init(|| Discovery::read(&self.http)).await.as_ref().map_err(Failure::clone)
    }

    /// If Argo CD does not answer in time, the annotation stays, and the diagnosis says so.
    pub async fn refresh(&self, namespace: &str, name: &str) -> Result<(), Failure> {
        let path =
            format!("/apis/argoproj.io/v1alpha1/namespaces/{}/applications/{}", segment(namespace), segment(name));
        let mut response =
            self.http.merge_patch(&path, &json!({"metadata": {"annotations": {REFRESH: "normal"}}})).await?;
        let (deadline, mut pause) = (tokio::time::Instant::now() + self.timeout, Duration::from_millis(50));
        while let Some(body) = response.found()? {
            if parse::<Value>(&body)?["metadata"]["annotations"][REFRESH].is_null()
                || tokio::time::Instant::now() > deadline
            {
                break;
            }
            tokio::time::sleep(pause).await;
            pause = LONGEST_POLL.min(pause * 3 / 2);
            response = self.http.get(&path, JSON).await?;
        }
        Ok(())
    }
}

fn api_version(api: &Api) -> String {
    format!("{}/{}", api.kind.group, api.version).trim_start_matches('/').to_owned()
}

fn collection(api: &Api, namespace: &str) -> String {
    let root = if api.kind.group.is_empty() { "api" } else { "apis" };
    let namespace = if api.namespaced && !namespace.is_empty() {
        format!("/namespaces/{}", segment(namespace))
    } else {
        String::new()
    };
    format!("/{root}/{}{namespace}/{}", api_version(api), api.plural)
}
