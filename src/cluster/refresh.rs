//! `--refresh`, which is the only request that changes anything.

use std::time::Duration;

use serde_json::{Value, json};

use super::api_server::ApiServer;
use super::response::{JSON, parse, segment};
use super::transport::Transport;
use super::{Fetcher, Route};
use crate::model::application::REFRESH;
use crate::snapshot::{Cluster, Failure, Refresh};

const LONGEST_POLL: Duration = Duration::from_secs(1);

impl Fetcher {
    /// Asks Argo CD to look at an Application's source now, and waits until it has.
    pub async fn refresh(&self, Refresh { namespace, name, .. }: &Refresh) -> Result<(), Failure> {
        match self.route(&Cluster::Home)? {
            Some(Route::Cluster(server)) => server.refresh(namespace, name).await,
            Some(Route::ArgoCd(argocd)) => argocd.refresh(namespace, name).await,
            None => Ok(()),
        }
    }
}

impl ApiServer {
    /// If Argo CD does not answer in time, the annotation stays, and the diagnosis says so.
    async fn refresh(&self, namespace: &str, name: &str) -> Result<(), Failure> {
        let path =
            format!("/apis/argoproj.io/v1alpha1/namespaces/{}/applications/{}", segment(namespace), segment(name));
        let patch = json!({"metadata": {"annotations": {REFRESH: "normal"}}});
        let mut response = match &self.transport {
            Transport::Direct(http) => http.merge_patch(&path, &patch).await?,
            Transport::Kubectl(kubectl) => kubectl.patch_application(namespace, name, &patch).await?,
        };
        let (deadline, mut pause) = (tokio::time::Instant::now() + self.timeout, Duration::from_millis(50));
        while let Some(body) = response.found()? {
            if parse::<Value>(&body)?["metadata"]["annotations"][REFRESH].is_null()
                || tokio::time::Instant::now() > deadline
            {
                break;
            }
            tokio::time::sleep(pause).await;
            pause = LONGEST_POLL.min(pause * 3 / 2);
            response = self.transport.get(&path, JSON).await?;
        }
        Ok(())
    }
}
