//! The kubectl route, for kubeconfigs that only kubectl can use.

use std::ffi::OsString;
use std::io::Write;
use std::time::Duration;

use duct::Expression;
use http::{StatusCode, Uri};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::sync::Semaphore;

use super::child::{self, Child, Output, cannot_run_kubectl};
use super::kubeconfig::{self, Choice};
use super::response::{Response, parse};
use super::trace;
use crate::snapshot::{Failure, FailureKind};

/// How many kubectl processes run at once. Each takes some 50 MiB.
const AT_ONCE: usize = 6;

/// The name of the user and the cluster in the temporary kubeconfig that carries `--token`, `--password` and
/// `--server`.
const OURS: &str = "rollout-why-flags";

pub struct Kubectl {
    arguments: Vec<OsString>,
    /// The `KUBECONFIG` list for kubectl, and the temporary kubeconfig that comes first in it.
    overlay: Option<(OsString, NamedTempFile)>,
    /// The path in the server's address, where `--raw` would drop it.
    prefix: String,
    pub(super) server: Uri,
    timeout: Duration,
    slots: Semaphore,
}

impl Kubectl {
    /// `choice` has a server, so kubectl never falls back on its default address.
    pub async fn new(choice: &Choice) -> Result<Self, Failure> {
        let (flags, address) = (&choice.flags, choice.server.server.as_deref().unwrap_or_default());
        let mut named = flags.for_kubectl();
        named.extend((!choice.context.is_empty()).then(|| ("context", choice.context.clone())));
        // Arguments show in the list of processes, so what may hold a credential goes into a file.
        let mut ours = json!({"apiVersion": "v1", "kind": "Config"});
        if flags.token.is_some() || flags.password.is_some() || choice.is_in_pod {
            ours["users"] = json!([{"name": OURS, "user": choice.user}]);
            named.retain(|(name, _)| *name != "user");
            named.push(("user", OURS.into()));
        }
        if flags.server.is_some() || choice.is_in_pod {
            ours["clusters"] = json!([{"name": OURS, "cluster": choice.server}]);
            named.retain(|(name, _)| *name != "cluster");
            named.push(("cluster", OURS.into()));
        }
        let overlay = named.iter().any(|(_, value)| value == OURS).then(|| overlay(&ours, choice)).transpose()?;
        let mut arguments: Vec<OsString> =
            named.iter().map(|(name, value)| format!("--{name}={value}").into()).collect();
        if let (None, Some(path)) = (&overlay, &flags.kubeconfig) {
            arguments.extend(["--kubeconfig".into(), path.into()]);
        }
        let server = address.parse::<Uri>().unwrap_or_default();
        let prefix = server.path().trim_end_matches('/').to_owned();
        let mut kubectl =
            Self { arguments, overlay, prefix, server, timeout: flags.timeout(), slots: Semaphore::new(AT_ONCE) };
        if !kubectl.prefix.is_empty() && kubectl.keeps_prefix().await? {
            kubectl.prefix.clear();
        }
        Ok(kubectl)
    }

    /// Whether `kubectl get --raw` keeps the path of the server's address, as it does from 1.34:
    /// <https://github.com/kubernetes/kubernetes/pull/131165>
    async fn keeps_prefix(&self) -> Result<bool, Failure> {
        let version: Value = parse(&self.run(&["version", "--client", "-o", "json"]).await?.stdout)?;
        let minor = version["clientVersion"]["minor"].as_str().unwrap_or_default().trim_end_matches('+');
        Ok(minor.parse::<u32>().map_err(|_| cannot_run_kubectl("it does not tell its version"))? >= 34)
    }

    pub async fn get(&self, path: &str) -> Result<Response, Failure> {
        self.request("GET", path, &["get", "--raw", &format!("{}{path}", self.prefix)]).await
    }

    /// kubectl does not say when the server has accepted a watch, so `-v` logs only its start.
    pub fn stream(&self, path: &str) -> Result<Child, Failure> {
        trace::Request::start("GET", &self.server, path).end("handed to kubectl");
        self.start(&["get", "--raw", &format!("{}{path}", self.prefix)])
    }

    /// Starts a command that runs until it is dropped.
    pub fn start(&self, arguments: &[&str]) -> Result<Child, Failure> {
        Child::start(&self.command(arguments).stderr_capture()).map_err(cannot_run_kubectl)
    }

    /// Runs a command that makes one request. `method` and `path` say which, for `-v`.
    pub async fn request(&self, method: &str, path: &str, arguments: &[&str]) -> Result<Response, Failure> {
        let mut traced = trace::Request::start(method, &self.server, path);
        let answer = self.run(arguments).await.and_then(response);
        answer
            .inspect(|it| traced.end(it.status))
            .inspect_err(|failure| traced.end(format!("failed ({})", failure.why)))
    }

    pub async fn patch_application(&self, namespace: &str, name: &str, patch: &Value) -> Result<Response, Failure> {
        let path = format!("/apis/argoproj.io/v1alpha1/namespaces/{namespace}/applications/{name}");
        let (namespace, patch) = (format!("--namespace={namespace}"), format!("--patch={patch}"));
        let object = format!("applications.argoproj.io/{name}");
        self.request("PATCH", &path, &["patch", &object, &namespace, "--type=merge", &patch, "--output=json"]).await
    }

    pub async fn run(&self, arguments: &[&str]) -> Result<Output, Failure> {
        let _slot = self.slots.acquire().await;
        match tokio::time::timeout(self.timeout, child::run(&self.command(arguments))).await {
            Ok(output) => output.map_err(cannot_run_kubectl),
            Err(_) => Err(Failure::new(FailureKind::Unreachable, format!("kubectl: no answer in {:?}", self.timeout))),
        }
    }

    fn command(&self, arguments: &[&str]) -> Expression {
        let command = duct::cmd("kubectl", arguments.iter().map(OsString::from).chain(self.arguments.clone()));
        self.overlay.iter().fold(command, |command, (list, _)| command.env("KUBECONFIG", list))
    }
}

fn overlay(ours: &Value, choice: &Choice) -> Result<(OsString, NamedTempFile), Failure> {
    let mut file = NamedTempFile::new().map_err(cannot_run_kubectl)?;
    file.write_all(ours.to_string().as_bytes()).map_err(cannot_run_kubectl)?;
    let list = std::env::join_paths([file.path().to_owned()].iter().chain(&kubeconfig::files(&choice.flags)))
        .map_err(cannot_run_kubectl)?;
    Ok((list, file))
}

/// Turns kubectl's output back into an HTTP response. It reports errors only as text; the wording is that of 1.34.
pub fn response(output: Output) -> Result<Response, Failure> {
    const REASONS: [(&str, StatusCode); 9] = [
        ("NotFound", StatusCode::NOT_FOUND),
        ("Forbidden", StatusCode::FORBIDDEN),
        ("BadRequest", StatusCode::BAD_REQUEST),
        ("Expired", StatusCode::GONE),
        ("Gone", StatusCode::GONE),
        ("MethodNotAllowed", StatusCode::METHOD_NOT_ALLOWED),
        ("TooManyRequests", StatusCode::TOO_MANY_REQUESTS),
        ("ServiceUnavailable", StatusCode::SERVICE_UNAVAILABLE),
        ("Timeout", StatusCode::GATEWAY_TIMEOUT),
    ];
    if output.code == Some(0) {
        return Ok(Response { status: StatusCode::OK, body: output.stdout.into() });
    }
    let said = output.stderr.trim();
    if let Some((_, rest)) = said.split_once("Error from server") {
        let (reason, message) = rest.split_once(": ").unwrap_or_default();
        let known = REASONS.iter().find(|(name, _)| reason.trim_matches([' ', '(', ')']) == *name);
        let status = known.map_or(StatusCode::INTERNAL_SERVER_ERROR, |(_, status)| *status);
        return Ok(Response { status, body: message.to_owned().into() });
    }
    let has = |words: &[&str]| words.iter().any(|words| said.contains(words));
    let cause = match () {
        () if has(&["You must be logged in"]) => {
            return Ok(Response { status: StatusCode::UNAUTHORIZED, body: bytes::Bytes::new() });
        }
        () if has(&["getting credentials", "Please enter Username"]) => FailureKind::Login,
        () if has(&[
            "onfiguration",
            "error loading config",
            "tls: failed to find",
            "unable to load root",
            "unable to read",
        ]) =>
        {
            FailureKind::Kubeconfig
        }
        () => FailureKind::Unreachable,
    };
    let last = said.lines().last().unwrap_or("it failed, and said nothing");
    Err(Failure::new(cause, format!("kubectl: {}", last.chars().take(300).collect::<String>())))
}
