//! An HTTP client with a time limit on every request.
//!
//! kube's own stack speaks only HTTP/1.1 and leaves Nagle's algorithm on, so it is used only behind a proxy.

use std::cell::{Cell, OnceCell};
use std::error::Error;
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, USER_AGENT};
use http::{HeaderValue, Method, Request, StatusCode};
use http_body_util::BodyExt;
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::{CaptureConnection, Connect, HttpConnector, capture_connection};
use hyper_util::rt::TokioExecutor;
use kube_client::client::{Body, ConfigExt};
use kube_client::{Client, Config};
use serde_json::Value;
use tokio::sync::Semaphore;
use tower::{BoxError, ServiceBuilder};
use tower_http::decompression::DecompressionLayer;

use crate::snapshot::{Cause, Failure};

pub const JSON: &str = "application/json";
const AT_ONCE: usize = 64;
/// How often a request is sent again when the server asks for that.
const RETRIES: usize = 3;

pub struct Http {
    client: Client,
    address: String,
    timeout: Duration,
    slots: Semaphore,
    last_answer: Cell<Instant>,
    first_connection: OnceCell<CaptureConnection>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Http1,
    Http2,
}

pub struct Response {
    pub status: StatusCode,
    pub body: Bytes,
}

impl Http {
    pub fn new(mut config: Config, protocol: Protocol, timeout: Duration) -> Result<Self, Failure> {
        let address = config.cluster_url.to_string().trim_end_matches('/').to_owned();
        config.headers.push((USER_AGENT, HeaderValue::from_static(concat!("rollout-why/", env!("CARGO_PKG_VERSION")))));
        config.default_retry = false;
        let client = if config.proxy_url.is_some() {
            Client::try_from(config).map_err(Into::into)
        } else {
            own_stack(&config, protocol)
        };
        let client = client.map_err(|error: BoxError| Failure::new(Cause::Kubeconfig, root_cause(&*error)))?;
        Ok(Self {
            client,
            address,
            timeout,
            slots: Semaphore::new(AT_ONCE),
            last_answer: Cell::new(Instant::now()),
            first_connection: OnceCell::new(),
        })
    }

    pub async fn get(&self, path: &str, accept: &str) -> Result<Response, Failure> {
        self.send(Method::GET, path, accept, "").await
    }

    pub async fn merge_patch(&self, path: &str, patch: &Value) -> Result<Response, Failure> {
        self.send(Method::PATCH, path, JSON, &patch.to_string()).await
    }

    /// Until a handshake has shown that the server speaks HTTP/2, hyper opens a connection for each request.
    /// So the first request connects, and the others wait for that.
    async fn share_connection(&self, request: &mut Request<Body>) {
        match self.first_connection.get().cloned() {
            Some(mut first) => drop(first.wait_for_connection_metadata().await),
            None => drop(self.first_connection.set(capture_connection(request))),
        }
    }

    async fn send(&self, method: Method, path: &str, accept: &str, patch: &str) -> Result<Response, Failure> {
        let exchange = async {
            let mut retries = 0..RETRIES;
            loop {
                let request = Request::builder().method(&method).uri(path).header(ACCEPT, accept);
                let request = if patch.is_empty() {
                    request
                } else {
                    request.header(CONTENT_TYPE, "application/merge-patch+json")
                };
                let mut request = request.body(Body::from(patch.as_bytes().to_vec()))?;
                self.share_connection(&mut request).await;
                let (head, body) = self.client.send(request).await?.into_parts();
                let pause = head
                    .headers
                    .get(RETRY_AFTER)
                    .and_then(|seconds| seconds.to_str().ok()?.parse().ok())
                    .map(Duration::from_secs);
                let is_passing = head.status == StatusCode::TOO_MANY_REQUESTS || head.status.is_server_error();
                match pause.filter(|pause| is_passing && *pause < self.timeout / 2).zip(retries.next()) {
                    Some((pause, _)) => tokio::time::sleep(pause).await,
                    None => {
                        return Ok::<_, BoxError>(Response {
                            status: head.status,
                            body: body.collect().await?.to_bytes(),
                        });
                    }
                }
            }
        };
        let queued = Instant::now();
        let _slot = self.slots.acquire().await;
        // A long queue is no fault while answers keep coming, but a mute server must not cost one limit for each batch.
        let is_mute = queued.max(self.last_answer.get()).elapsed() >= self.timeout;
        let limited = tokio::time::timeout(if is_mute { Duration::ZERO } else { self.timeout }, exchange);
        let why = match limited.await {
            Ok(Ok(response)) => {
                self.last_answer.set(Instant::now());
                return Ok(response);
            }
            Ok(Err(error)) => root_cause(&*error),
            Err(_) => format!("no answer in {:?}", self.timeout),
        };
        Err(Failure::new(Cause::Unreachable, format!("{}: {why}", self.address)))
    }
}

impl Response {
    /// The body, or `None` for a 404.
    pub fn found(self) -> Result<Option<Bytes>, Failure> {
        match self.status {
            status if status.is_success() => Ok(Some(self.body)),
            StatusCode::NOT_FOUND => Ok(None),
            StatusCode::UNAUTHORIZED => Err(Failure::new(Cause::Login, "401 Unauthorized")),
            // Who is refused the right to impersonate is refused everything, and should hear why.
            StatusCode::FORBIDDEN if self.message().contains("impersonate") => {
                Err(Failure::new(Cause::Forbidden, self.message()))
            }
            StatusCode::FORBIDDEN if self.message().contains("system:anonymous") => {
                Err(Failure::new(Cause::Login, self.message()))
            }
            StatusCode::FORBIDDEN => Err(Failure::new(Cause::Forbidden, "forbidden")),
            status => Err(Failure::new(Cause::Other, format!("{status}: {}", self.message()))),
        }
    }

    pub fn message(&self) -> String {
        let status: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        status["message"].as_str().unwrap_or(&String::from_utf8_lossy(&self.body)).trim().chars().take(300).collect()
    }
}

fn own_stack(config: &Config, protocol: Protocol) -> Result<Client, BoxError> {
    let mut tcp = HttpConnector::new();
    tcp.set_nodelay(true);
    if config.cluster_url.scheme_str() == Some("http") {
        return layered(config, tcp);
    }
    tcp.enforce_http(false);
    let mut tls = HttpsConnectorBuilder::new().with_tls_config(config.rustls_client_config()?).https_only();
    if let Some(name) = &config.tls_server_name {
        tls = tls.with_server_name_resolver(FixedServerNameResolver::new(name.clone().try_into()?));
    }
    let tls = tls.enable_http1();
    layered(
        config,
        if protocol == Protocol::Http2 { tls.enable_http2().wrap_connector(tcp) } else { tls.wrap_connector(tcp) },
    )
}

fn layered(config: &Config, connector: impl Connect + Clone + Send + Sync + 'static) -> Result<Client, BoxError> {
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .layer(DecompressionLayer::new().gzip(!config.disable_compression))
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(hyper_util::client::legacy::Client::builder(TokioExecutor::new()).build(connector));
    Ok(Client::new(service, ""))
}

/// The innermost cause of an error. The layers above it only repeat it, or name themselves.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    let causes: Vec<String> =
        std::iter::successors(Some(error), |error| (*error).source()).map(ToString::to_string).collect();
    let innermost = causes.last().cloned().unwrap_or_default();
    let fullest = causes.iter().find(|cause| cause.ends_with(&innermost) && cause.starts_with("failed"));
    fullest.cloned().unwrap_or(innermost)
}

/// `path?name=value&...`, less the parameters that are empty.
pub fn with_query(path: &str, parameters: &[(&str, &str)]) -> String {
    let given = parameters.iter().filter(|(_, value)| !value.is_empty());
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
    if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
}

/// One part of a path.
pub fn segment(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

pub fn parse<'de, T: serde::Deserialize<'de>>(body: &'de [u8]) -> Result<T, Failure> {
    serde_json::from_slice(body)
        .map_err(|error| Failure::new(Cause::Other, format!("the answer is not the JSON expected: {error}")))
}
