//! The requests of `--publish`, which keep our annotations and one Event on an Application or a Flux object.

use std::io::Write;

use http::Method;
use serde_json::{Value, json};

use super::api_server::ApiServer;
use super::response::{JSON, parse, segment};
use super::transport::Transport;
use super::{Fetcher, Route};
use crate::model::event::PUBLISHED;
use crate::model::json::drop_nulls;
use crate::model::{Kind, Object, Stamp, Time};
use crate::report::Target;
use crate::report::publication::{Annotations, CAUSE, ID, Policy, Publication, no_annotations};
use crate::report::words::instant;
use crate::snapshot::{Cluster, Failure, FailureKind, Scope};

const MANAGER: &str = "rollout-why";
/// By default the API server deletes an Event an hour after its last write.
const RENEWAL_SECONDS: i64 = 45 * 60;

/// Writes the annotations of one object, and its Event.
struct Publisher<'a> {
    server: &'a ApiServer,
    object: &'a Object,
    event_name: String,
}

/// What is done to an object.
#[derive(Clone, Copy)]
enum Change<'a> {
    Create(&'a Value),
    Patch(&'a Value),
    Delete,
}

impl Fetcher {
    /// Makes what is published on `object` agree with `target`, which is its diagnosis. Returns each write that failed.
    pub async fn publish(&self, object: &Object, target: &Target, policy: Policy, now: Time) -> Vec<String> {
        let Some(Route::Cluster(server)) = self.open_route(&Cluster::Home) else {
            return vec!["it takes a kubeconfig, since Argo CD's API cannot create an Event".into()];
        };
        let publisher = Publisher { server: &server, object, event_name: format!("{MANAGER}.{}", object.meta.uid) };
        let outcomes = publisher.update(target, policy, now).await;
        let failed = |(what, outcome): (_, Result<_, Failure>)| Some(format!("{what}: {}", outcome.err()?.why));
        ["its annotations", "its Event"].into_iter().zip(outcomes).filter_map(failed).collect()
    }
}

impl Publisher<'_> {
    /// Returns how the writes of the annotations and of the Event went.
    async fn update(&self, target: &Target, policy: Policy, now: Time) -> [Result<(), Failure>; 2] {
        let meta = &self.object.meta;
        let event = if target.verdict.is_failure() { self.read_event().await } else { Ok(Value::Null) };
        // The Event keeps a copy of the annotations that were last written. The object's own have been redacted, and an
        // ApplicationSet removes those that it is not told to preserve. Writing those again would only repeat that.
        let written = |key: &str| event.as_ref().ok()?["metadata"]["annotations"][key].as_str();
        let is_of_set = meta.owner_references.iter().any(|owner| owner.kind() == Kind::APPLICATION_SET);
        let is_annotated = meta.annotation(CAUSE).is_some();
        match policy.decide(target, meta.annotation(ID).or(written(ID).filter(|_| is_of_set)), now) {
            Publication::Set(wanted) => {
                let is_same = [CAUSE, ID].iter().all(|key| written(key) == wanted[key].as_deref());
                let is_fresh =
                    |event: &Value| Stamp::from(now) < Stamp::of(&event["lastTimestamp"]).plus(RENEWAL_SECONDS);
                if is_same && (is_annotated || is_of_set) && event.as_ref().is_ok_and(is_fresh) {
                    return [Ok(()), Ok(())];
                }
                let annotated = self.annotate(&wanted).await;
                let copy = if annotated.is_ok() { wanted.clone() } else { no_annotations() };
                match event {
                    Ok(earlier) => [annotated, self.write_event(&earlier, &wanted[CAUSE], copy, now).await],
                    Err(failure) => [annotated, Err(failure)],
                }
            }
            Publication::Clear if is_annotated => {
                [self.annotate(&no_annotations()).await, self.send(Kind::EVENT, &self.event_name, Change::Delete).await]
            }
            Publication::Clear | Publication::Leave => [Ok(()), Ok(())],
        }
    }

    /// Null if there is none.
    async fn read_event(&self) -> Result<Value, Failure> {
        let path = format!("{}/{}", self.collection_path(&Kind::EVENT).await?, segment(&self.event_name));
        self.server.transport.get(&path, JSON).await?.found()?.map_or(Ok(Value::Null), |body| parse(&body))
    }

    async fn annotate(&self, annotations: &Annotations) -> Result<(), Failure> {
        let patch = json!({"metadata": {"annotations": annotations}});
        self.send(self.object.kind.clone(), &self.object.meta.name, Change::Patch(&patch)).await
    }

    /// Argo CD lists the core Events whose `involvedObject` has the Application's name, namespace and UID.
    async fn write_event(
        &self,
        earlier: &Value,
        cause: &Option<String>,
        copy: Annotations,
        now: Time,
    ) -> Result<(), Failure> {
        let (Object { kind, meta, .. }, is_repeat) = (self.object, earlier["message"] == json!(cause));
        let mut event = json!({
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"name": self.event_name, "namespace": meta.namespace, "annotations": copy},
            "involvedObject": {
                "apiVersion": self.object.at("/apiVersion"),
                "kind": kind.name,
                "namespace": meta.namespace,
                "name": meta.name,
                "uid": meta.uid,
            },
            "type": "Warning",
            "reason": PUBLISHED,
            "message": cause,
            "source": {"component": MANAGER},
            "count": earlier["count"].as_u64().filter(|_| is_repeat).unwrap_or(0).saturating_add(1),
            "firstTimestamp": if is_repeat { earlier["firstTimestamp"].clone() } else { instant(now).into() },
            "lastTimestamp": instant(now),
        });
        if !earlier.is_null() {
            return self.send(Kind::EVENT, &self.event_name, Change::Patch(&event)).await;
        }
        drop_nulls(&mut event);
        self.send(Kind::EVENT, &self.event_name, Change::Create(&event)).await
    }

    async fn collection_path(&self, kind: &Kind) -> Result<String, Failure> {
        let scope = Scope::new(&Cluster::Home, kind.clone(), &self.object.meta.namespace);
        let collection = self.server.collection(&scope).await?;
        collection
            .map(|it| it.path)
            .ok_or_else(|| Failure::new(FailureKind::Other, "the cluster does not serve the kind"))
    }

    /// An object that has been deleted since it was read is no failure.
    async fn send(&self, kind: Kind, name: &str, change: Change<'_>) -> Result<(), Failure> {
        let collection = self.collection_path(&kind).await?;
        let own = format!("{collection}/{}", segment(name));
        let (method, path, content_type, body) = match change {
            Change::Create(body) => (Method::POST, collection, JSON, body.to_string()),
            Change::Patch(body) => (Method::PATCH, own, "application/merge-patch+json", body.to_string()),
            Change::Delete => (Method::DELETE, own, JSON, String::new()),
        };
        let response = match &self.server.transport {
            Transport::Direct(http) => {
                http.send_body(method, &format!("{path}?fieldManager={MANAGER}"), content_type, &body).await?.0
            }
            Transport::Kubectl(kubectl) => {
                let no_file = |error| Failure::new(FailureKind::Other, format!("no file for kubectl: {error}"));
                let mut file = tempfile::NamedTempFile::new().map_err(no_file)?;
                file.write_all(body.as_bytes()).map_err(no_file)?;
                let (file, object) = (file.path().to_string_lossy(), format!("{}/{name}", kind.for_kubectl()));
                let command: &[&str] = match change {
                    Change::Create(_) => &["create", "--filename", &file, "--field-manager", MANAGER],
                    Change::Patch(_) => {
                        &["patch", &object, "--type=merge", "--patch-file", &file, "--field-manager", MANAGER]
                    }
                    Change::Delete => &["delete", &object, "--wait=false"],
                };
                let arguments = [command, &["--namespace", &self.object.meta.namespace]].concat();
                kubectl.request(method.as_str(), &path, &arguments).await?
            }
        };
        // `Response::failure` shortens every denial to "forbidden", but that of a write may come from a policy.
        let message = response.message();
        response
            .found()
            .map(drop)
            .map_err(|failure| if message.is_empty() { failure } else { Failure::new(failure.cause, message) })
    }
}
