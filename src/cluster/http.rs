//! An HTTP client with a time limit on every request.
//!
//! kube's own stack speaks only HTTP/1.1 and leaves Nagle's algorithm on, so it is used only behind a proxy.

use std::cell::{Cell, OnceCell, RefCell};
use std::error::Error;
use std::rc::Rc;
use std::time::Duration;

use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, USER_AGENT};
use http::{HeaderMap, HeaderValue, Method, Request, StatusCode};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::{CaptureConnection, Connect, HttpConnector, capture_connection};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube_client::client::{Body, ConfigExt};
use kube_client::{Client, Config};
use secrecy::ExposeSecret;
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio::time::Instant;
use tower::{BoxError, ServiceBuilder};
use tower_http::decompression::DecompressionLayer;

use super::flags::usable_token;
use super::response::{JSON, LARGEST_ANSWER, Response, too_large};
use super::trace;
use crate::snapshot::{Failure, FailureKind};

const AT_ONCE: usize = 32;
/// How often a request is sent again when the server asks for that.
const RETRIES: usize = 3;
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(600);
/// HTTP/2 pings detect a dead connection under an idle watch, and the server does not count them as requests.
const PING_EVERY: Duration = Duration::from_secs(5);
const PING_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Http {
    config: Config,
    protocol: Protocol,
    timeout: Duration,
    slots: Semaphore,
    last_answer: Cell<Instant>,
    /// Dropped when a request fails, since its other connections may be just as dead.
    pool: RefCell<Option<Rc<Pool>>>,
    /// Until when the server has asked to be left alone, and with which status.
    retry_after: Cell<Option<(Instant, StatusCode)>>,
}

/// The content type and the text of a request's body, if it has one.
type Content<'c> = Option<(&'c str, &'c str)>;

struct Pool {
    client: Client,
    first_connection: OnceCell<CaptureConnection>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Http1,
    Http2,
}

impl Http {
    pub fn new(mut config: Config, protocol: Protocol, timeout: Duration) -> Result<Self, Failure> {
        config.headers.push((USER_AGENT, HeaderValue::from_static(concat!("rollout-why/", env!("CARGO_PKG_VERSION")))));
        config.default_retry = false;
        // kube panics on a token that no header can hold.
        if let Some(token) = config.auth_info.token.take() {
            let usable = usable_token(token.expose_secret())
                .map_err(|why| Failure::new(FailureKind::Login, format!("the token {why}")))?;
            config.auth_info.token = Some(usable).filter(|token| !token.is_empty()).map(Into::into);
        }
        if config.accept_invalid_certs {
            // kube would load the system's roots, and fail where there are none.
            config.root_cert.get_or_insert_default();
        }
        let http = Self {
            config,
            protocol,
            timeout,
            slots: Semaphore::new(AT_ONCE),
            last_answer: Cell::new(Instant::now()),
            pool: RefCell::default(),
            retry_after: Cell::default(),
        };
        http.pool().map_err(|error| Failure::new(FailureKind::Kubeconfig, root_cause(&*error)))?;
        Ok(http)
    }

    pub async fn get(&self, path: &str, accept: &str) -> Result<Response, Failure> {
        Ok(self.exchange(Method::GET, path, accept, None).await?.0)
    }

    pub async fn merge_patch(&self, path: &str, patch: &Value) -> Result<Response, Failure> {
        Ok(self.send_body(Method::PATCH, path, "application/merge-patch+json", &patch.to_string()).await?.0)
    }

    pub async fn send_body(
        &self,
        method: Method,
        path: &str,
        content_type: &str,
        body: &str,
    ) -> Result<(Response, HeaderMap), Failure> {
        self.exchange(method, path, JSON, Some((content_type, body))).await
    }

    /// Opens a streamed response, such as a watch. It has no time limit.
    pub async fn stream(&self, path: &str, accept: &str) -> Result<Body, Failure> {
        match self.send(Method::GET, path, accept, None).await.map_err(|error| self.broken(&*error))? {
            (status, _, body) if status.is_success() => Ok(body),
            (status, _, body) => Err(collect(status, body).await.map_err(|error| self.broken(&*error))?.failure()),
        }
    }

    async fn exchange(
        &self,
        method: Method,
        path: &str,
        accept: &str,
        body: Content<'_>,
    ) -> Result<(Response, HeaderMap), Failure> {
        let queued = Instant::now();
        let _slot = self.slots.acquire().await;
        // Time in the queue does not count while other requests are being answered. If none was for a whole timeout,
        // fail at once: otherwise a server that never answers would cost one timeout for every `AT_ONCE` requests.
        let is_mute = queued.max(self.last_answer.get()).elapsed() >= self.timeout;
        let exchange = async {
            let (status, headers, body) = self.send(method, path, accept, body).await?;
            collect(status, body).await.map(|response| (response, headers))
        };
        let limited = tokio::time::timeout(if is_mute { Duration::ZERO } else { self.timeout }, exchange).await;
        let response = limited.unwrap_or_else(|_| Err(format!("no answer in {:?}", self.timeout).into()));
        response.inspect(|_| self.last_answer.set(Instant::now())).map_err(|error| self.broken(&*error))
    }

    fn broken(&self, error: &(dyn Error + 'static)) -> Failure {
        if error.is::<LengthLimitError>() {
            return too_large();
        }
        self.pool.take();
        let address = self.config.cluster_url.to_string();
        Failure::new(FailureKind::Unreachable, format!("{}: {}", address.trim_end_matches('/'), root_cause(error)))
    }

    /// Sends a request, and like client-go retries a 429 or 5xx only if it has `Retry-After`:
    /// <https://github.com/kubernetes/client-go/blob/v0.34.0/rest/with_retry.go>
    ///
    /// The pause holds for all requests to the server. A short one is waited out. During a long one, each request fails
    /// with the same status and is not sent.
    async fn send(
        &self,
        method: Method,
        path: &str,
        accept: &str,
        body: Content<'_>,
    ) -> Result<(StatusCode, HeaderMap, Body), BoxError> {
        let mut retries = 0..RETRIES;
        loop {
            if let Some((until, status)) = self.retry_after.get().filter(|(until, _)| *until > Instant::now()) {
                if until - Instant::now() > self.timeout / 2 {
                    return Ok((
                        status,
                        HeaderMap::new(),
                        b"the server asked for a pause (Retry-After)".to_vec().into(),
                    ));
                }
                tokio::time::sleep_until(until).await;
            }
            let request = Request::builder().method(&method).uri(path).header(ACCEPT, accept);
            let request =
                body.iter().fold(request, |request, (content_type, _)| request.header(CONTENT_TYPE, *content_type));
            let mut traced = trace::Request::start(&method, &self.config.cluster_url, path);
            let sent = self.pool()?.send(request.body(body.unwrap_or_default().1.as_bytes().to_vec().into())?).await;
            let (head, body) =
                sent.inspect_err(|error| traced.end(format!("failed ({})", root_cause(error))))?.into_parts();
            traced.end(head.status);
            let is_passing = head.status == StatusCode::TOO_MANY_REQUESTS || head.status.is_server_error();
            let seconds = head.headers.get(RETRY_AFTER).and_then(|seconds| seconds.to_str().ok()?.parse().ok());
            let pause =
                seconds.filter(|_| is_passing).map(|seconds| LONGEST_RETRY_AFTER.min(Duration::from_secs(seconds)));
            self.retry_after.set(self.retry_after.get().max(pause.map(|pause| (Instant::now() + pause, head.status))));
            if pause.is_none() || retries.next().is_none() {
                return Ok((head.status, head.headers, body));
            }
        }
    }

    fn pool(&self) -> Result<Rc<Pool>, BoxError> {
        if let Some(pool) = &*self.pool.borrow() {
            return Ok(pool.clone());
        }
        let client = match self.config.proxy_url {
            Some(_) => Client::try_from(self.config.clone())?,
            None => own_stack(&self.config, self.protocol)?,
        };
        Ok(self.pool.borrow_mut().insert(Rc::new(Pool { client, first_connection: OnceCell::new() })).clone())
    }
}

impl Pool {
    /// Until a handshake has shown that the server speaks HTTP/2, hyper opens a connection for each request.
    /// So the first request connects, and the others wait for that.
    async fn send(&self, mut request: Request<Body>) -> kube_client::Result<http::Response<Body>> {
        match self.first_connection.get().cloned() {
            Some(mut first) => drop(first.wait_for_connection_metadata().await),
            None => drop(self.first_connection.set(capture_connection(&mut request))),
        }
        self.client.send(request).await
    }
}

async fn collect(status: StatusCode, body: Body) -> Result<Response, BoxError> {
    let (mut body, mut whole) = (Limited::new(body, LARGEST_ANSWER), Vec::new());
    // Collecting the frames first would hold a large answer twice.
    while let Some(frame) = body.frame().await {
        whole.extend_from_slice(&frame?.into_data().unwrap_or_default());
    }
    Ok(Response { status, body: whole.into() })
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
    let client = hyper_util::client::legacy::Client::builder(TokioExecutor::new())
        .timer(TokioTimer::new())
        .http2_keep_alive_interval(PING_EVERY)
        .http2_keep_alive_timeout(PING_TIMEOUT)
        .build(connector);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .layer(DecompressionLayer::new().gzip(!config.disable_compression))
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(client);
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

/// Whether rustls could not agree with the server, where Go might. Go trusts no unknown issuer or expired certificate
/// either, but kubectl may be given the system's roots in ways that we are not.
pub fn is_tls_failure(failure: &Failure) -> bool {
    const WORDS: [&str; 4] =
        ["invalid peer certificate", "received fatal alert", "peer is incompatible", "peer misbehaved"];
    failure.cause == FailureKind::Unreachable && WORDS.iter().any(|words| failure.why.contains(words))
}
