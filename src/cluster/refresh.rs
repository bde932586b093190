//! `--refresh`, which asks a deployer to look at its source now.

use std::time::Duration;

use chrono::{SecondsFormat, Utc};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::api_server::ApiServer;
use super::response::{JSON, Response, parse, segment};
use super::transport::Transport;
use super::{Fetcher, Route};
use crate::model::Kind;
use crate::model::application::{HYDRATE, REFRESH};
use crate::model::flux::REQUESTED_AT;
use crate::snapshot::{Cluster, Failure, FailureKind, Refresh, Scope};

const LONGEST_POLL: Duration = Duration::from_secs(1);
/// A Kustomization or HelmRelease answers only after its health checks. A run that takes longer than this is rolling
/// something out, and the diagnosis should be looking at that.
const ROUTINE_RUN: Duration = Duration::from_secs(5);

impl Fetcher {
    /// Asks Argo CD or Flux to look at an object's source now, and waits until it has.
    pub async fn refresh(&self, refresh: &Refresh) -> Result<(), Failure> {
        match self.route(&Cluster::Home)? {
            Some(Route::Cluster(server)) => server.refresh(refresh).await,
            Some(Route::ArgoCd(argocd)) if refresh.kind == Kind::APPLICATION => {
                argocd.refresh(&refresh.namespace, &refresh.name).await
            }
            Some(Route::ArgoCd(_)) => {
                Err(Failure::new(FailureKind::Forbidden, "Argo CD's API refreshes only Applications"))
            }
            None => Ok(()),
        }
    }
}

impl ApiServer {
    /// If the controller does not answer in time, the request stays on the object, and the diagnosis says so.
    async fn refresh(&self, refresh: &Refresh) -> Result<(), Failure> {
        let Refresh { kind, namespace, name } = refresh;
        let scope = Scope::new(&Cluster::Home, kind.clone(), namespace);
        let Some(collection) = self.collection(&scope).await? else { return Ok(()) };
        let path = format!("{}/{}", collection.path, segment(name));
        let request = match kind.is_flux() {
            true => json!({REQUESTED_AT: Utc::now().to_rfc3339_opts(SecondsFormat::Nanos, true)}),
            false => json!({REFRESH: "normal"}),
        };
        let mut body = self.annotate(refresh, &path, request).await?.found()?;
        // A refresh reads only the hydrated branch, so Argo CD's own `RefreshApp` asks for a hydration too. Without a
        // hydrator nothing would remove that annotation. https://github.com/argoproj/argo-cd/blob/v3.4.0/util/argo/argo.go
        if let Some(object) = &body
            && parse::<Value>(object)?["spec"]["sourceHydrator"].is_object()
        {
            body = self.annotate(refresh, &path, json!({HYDRATE: "normal"})).await?.found()?;
        }
        let patience = if kind.is_flux_deployer() { self.timeout.min(ROUTINE_RUN) } else { self.timeout };
        let (deadline, mut pause) = (Instant::now() + patience, Duration::from_millis(50));
        while let Some(object) = body {
            if is_answered(kind, &parse(&object)?) || Instant::now() > deadline {
                break;
            }
            tokio::time::sleep(pause).await;
            pause = LONGEST_POLL.min(pause * 3 / 2);
            body = self.transport.get(&path, JSON).await?.found()?;
        }
        Ok(())
    }

    /// Flux's `forceAt` and `resetAt` are never set, since they would deploy.
    async fn annotate(
        &self,
        Refresh { kind, namespace, name }: &Refresh,
        path: &str,
        annotation: Value,
    ) -> Result<Response, Failure> {
        let patch = json!({"metadata": {"annotations": annotation}});
        match &self.transport {
            Transport::Direct(http) => http.merge_patch(path, &patch).await,
            Transport::Kubectl(kubectl) if *kind == Kind::APPLICATION => {
                kubectl.patch_application(namespace, name, &patch).await
            }
            Transport::Kubectl(kubectl) => {
                let (object, namespace) =
                    (format!("{}/{name}", kind.for_kubectl()), format!("--namespace={namespace}"));
                // kustomize-controller takes back the fields of the manager `kubectl`, and leaves those of this one.
                let manager = "--field-manager=flux-client-side-apply";
                let patch = format!("--patch={patch}");
                let arguments = ["patch", &object, &namespace, "--type=merge", &patch, manager, "--output=json"];
                kubectl.request("PATCH", path, &arguments).await
            }
        }
    }
}

/// Argo CD removes its annotation, and Flux copies its own into the status.
fn is_answered(kind: &Kind, object: &Value) -> bool {
    let asked = &object["metadata"]["annotations"][if kind.is_flux() { REQUESTED_AT } else { REFRESH }];
    let awaits_hydrator =
        object["spec"]["sourceHydrator"].is_object() && object["metadata"]["annotations"][HYDRATE].is_string();
    asked.is_null() && !awaits_hydrator || kind.is_flux() && *asked == object["status"]["lastHandledReconcileAt"]
}
