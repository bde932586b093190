//! `--port-forward`: reaches Argo CD's API through `kubectl port-forward` to one of its server's pods.
//!
//! The pod and the port are chosen as argocd chooses them:
//! <https://github.com/argoproj/argo-cd/blob/v3.4.0/pkg/apiclient/apiclient.go>

use serde_json::Value;
use tokio::task::JoinHandle;

use super::Flags;
use super::kubeconfig::Contexts;
use super::kubectl::{self, Kubectl};
use super::response::{parse, segment, with_query};
use crate::model::json::items;
use crate::snapshot::{Cluster, Failure, FailureKind};

const SERVER_PORT: u16 = 8080;
/// What kubectl prints once it listens, followed by the port that it chose.
const LISTENING: &str = "Forwarding from 127.0.0.1:";

/// Which pods to forward to.
pub struct Forward {
    /// The namespace of the kubeconfig context, if none is given.
    pub namespace: Option<String>,
    /// The value of their `app.kubernetes.io/name` label.
    pub server_name: String,
    pub context: Option<String>,
}

/// Dropping it ends kubectl. Needs a `LocalSet`.
pub struct Tunnel {
    pub port: u16,
    reader: JoinHandle<()>,
}

impl Tunnel {
    pub async fn open(forward: &Forward, flags: &Flags) -> Result<Self, Failure> {
        let mut flags = flags.clone();
        flags.context = forward.context.clone().or(flags.context);
        let contexts = Contexts::load(&flags)?;
        let kubectl = Kubectl::new(&contexts.choose(&Cluster::Home, &flags)?).await?;
        let namespace = forward.namespace.clone().unwrap_or_else(|| contexts.namespace());
        let pod = find_pod(&kubectl, &namespace, &forward.server_name).await?;
        let (place, ports) = (format!("--namespace={namespace}"), format!(":{SERVER_PORT}"));
        let mut child =
            kubectl.start(&["port-forward", "--address=127.0.0.1", &place, &format!("pod/{pod}"), &ports])?;
        let listening = async {
            let mut said = String::new();
            while let Some(chunk) = child.chunk().await {
                said.push_str(&String::from_utf8_lossy(&chunk));
                if let Some(port) =
                    said.split_once(LISTENING).and_then(|(_, text)| text.split_once(' ')?.0.parse().ok())
                {
                    return Ok(port);
                }
            }
            let output = child.output().await.map_err(|error| Failure::new(FailureKind::Other, error.to_string()))?;
            // kubectl reports a refusal of the portforward subresource in words of its own.
            let cause = if output.stderr.contains("forbidden") { FailureKind::Login } else { FailureKind::Unreachable };
            let why = kubectl::response(output).map_or_else(|failure| failure.why, |response| response.message());
            Err(Failure::new(cause, format!("cannot forward a port to Pod/{pod}: {why}")))
        };
        let timeout = flags.timeout();
        let late =
            |_| Failure::new(FailureKind::Unreachable, format!("kubectl port-forward: no answer in {timeout:?}"));
        let port = tokio::time::timeout(timeout, listening).await.map_err(late)??;
        // kubectl prints a line for each connection, and would block if nobody read them.
        Ok(Self { port, reader: tokio::task::spawn_local(async move { while child.chunk().await.is_some() {} }) })
    }

    /// kubectl exits when the pod goes.
    pub fn has_closed(&self) -> bool {
        self.reader.is_finished()
    }
}

impl Drop for Tunnel {
    fn drop(&mut self) {
        self.reader.abort();
    }
}

/// The name of a server pod, a ready one if there is any.
async fn find_pod(kubectl: &Kubectl, namespace: &str, server_name: &str) -> Result<String, Failure> {
    let selector = format!("app.kubernetes.io/name={server_name}");
    let path = with_query(&format!("/api/v1/namespaces/{}/pods", segment(namespace)), &[("labelSelector", &selector)]);
    let body = kubectl.get(&path).await?.found().map_err(|failure| match failure.cause {
        FailureKind::Forbidden => {
            Failure::new(FailureKind::Login, format!("--port-forward may not list pods in namespace {namespace}"))
        }
        _ => failure,
    })?;
    let list: Value = parse(&body.unwrap_or_default())?;
    let is_ready = |pod: &&Value| {
        pod["metadata"]["deletionTimestamp"].is_null()
            && items(&pod["status"]["conditions"])
                .iter()
                .any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
    };
    let pod = items(&list["items"]).iter().max_by_key(is_ready).and_then(|pod| pod["metadata"]["name"].as_str());
    let why =
        format!("namespace {namespace} has no pod labelled {selector}; give --port-forward-namespace or --server-name");
    pod.map(str::to_owned).ok_or_else(|| Failure::new(FailureKind::Other, why))
}
