//! Answers a preflight's queries. The manifests are kept here as they were written, and only redacted copies leave.

pub(super) mod manifests;
mod message;
mod request;

use serde_json::{Value, json};

use self::request::{Outcome, Request, Verb, path_of};
use super::api_server::ApiServer;
use super::response::{JSON, parse};
use super::{Fetcher, Route};
use crate::model::json::text;
use crate::model::kind::Api;
use crate::model::{Kind, PodTemplate};
use crate::snapshot::preflight::{Sender, patch};
use crate::snapshot::{Answer, Cluster, DryRun, Failure, FailureKind, Scope, Trial, preflight};

impl Fetcher {
    /// Keeps the manifests that a preflight's queries refer to.
    pub fn hold_manifests(&mut self, manifests: Vec<Value>) {
        let outlined =
            |value: Value| if preflight::is_secret(&value) { preflight::outline_of_secret(&value) } else { value };
        self.manifests.written = manifests.into_iter().map(outlined).collect();
    }

    pub(super) fn manifest(&self, index: usize) -> Answer {
        let manifest = self.manifests.written.get(index);
        manifest.map_or(Answer::Absent, |value| Answer::Objects(vec![preflight::redacted(value, &self.redactor)]))
    }

    pub(super) async fn live_object(
        &self,
        cluster: &Cluster,
        index: usize,
        namespace: &str,
    ) -> Result<Answer, Failure> {
        let server = self.server_for_dry_run(cluster)?;
        let Some(manifest) = self.manifests.written.get(index) else { return Ok(Answer::Absent) };
        let Some(api) = api_of(&server, cluster, manifest).await? else { return Ok(Answer::Absent) };
        let name = text(&manifest["metadata"]["name"]);
        let response = server.transport.get(&path_of(&api, namespace, Some(name)), JSON).await?;
        let Some(body) = response.found()? else { return Ok(Answer::Absent) };
        let live: Value = parse(&body)?;
        if live["metadata"]["name"] != name {
            return Err(Failure::new(FailureKind::Other, "the answer is not the object that was asked for"));
        }
        self.manifests.live.borrow_mut().insert(index, live.clone());
        Ok(Answer::Objects(vec![preflight::redacted_live(live, &self.redactor)]))
    }

    pub(super) async fn dry_run(&self, dry_run: &DryRun) -> Result<Answer, Failure> {
        let server = self.server_for_dry_run(&dry_run.cluster)?;
        let mut body = self.manifests.body(dry_run)?;
        let Some(api) = api_of(&server, &dry_run.cluster, &body).await? else { return Ok(Answer::Absent) };
        if let Some(metadata) = body["metadata"].as_object_mut().filter(|_| !api.namespaced) {
            metadata.remove("namespace");
        }
        let live = self.manifests.live.borrow().get(&dry_run.manifest).cloned().unwrap_or_default();
        let outcome = send(&server, api, dry_run, &body, &live).await?;
        // A message may quote the object as it would be stored, which also has values of the live one.
        let live = preflight::writable(live);
        let redacted = |said: &str| {
            [&body, &live].iter().fold(said.to_owned(), |said, object| message::redacted(&said, object, &self.redactor))
        };
        Ok(match outcome {
            Outcome::Accepted(mut object, warnings) => {
                if dry_run.trial.is_of_manifest() && PodTemplate::of(&object).is_some() {
                    self.manifests.admitted.borrow_mut().insert(dry_run.manifest, object.clone());
                }
                let warnings = warnings.iter().map(|text| redacted(text).replace('\n', " "));
                object[preflight::WARNINGS] = Some(warnings.collect::<Vec<_>>()).filter(|it| !it.is_empty()).into();
                Answer::Objects(vec![self.redactor.object(object)])
            }
            Outcome::Refused(message) => Answer::Lines(vec![redacted(&message)]),
            Outcome::NotServed => Answer::Absent,
        })
    }

    /// A SelfSubjectReview stores nothing in any case. It is sent as a dry run so that every write of ours is one.
    pub(super) async fn user_name(&self, cluster: &Cluster) -> Result<Answer, Failure> {
        let server = self.server_for_dry_run(cluster)?;
        let api = Api {
            kind: Kind::new("authentication.k8s.io", "SelfSubjectReview"),
            version: "v1".into(),
            plural: "selfsubjectreviews".into(),
            short_names: Vec::new(),
            namespaced: false,
        };
        let review = json!({"apiVersion": api.api_version(), "kind": api.kind.name});
        Ok(match Request::new(Verb::Create(review.clone()), api, &review, None)?.send(&server.transport).await? {
            Outcome::Accepted(review, _) => Answer::Lines(vec![text(&review["status"]["userInfo"]["username"]).into()]),
            Outcome::Refused(_) | Outcome::NotServed => Answer::Absent,
        })
    }

    fn server_for_dry_run(&self, cluster: &Cluster) -> Result<std::rc::Rc<ApiServer>, Failure> {
        match self.route(cluster)? {
            Some(Route::Cluster(server)) => Ok(server),
            _ => Err(Failure::new(FailureKind::LeftOut, "Argo CD's API has no way to try an object in a dry run")),
        }
    }
}

/// In the manifest's version, even where the cluster prefers another or no longer serves it.
async fn api_of(server: &ApiServer, cluster: &Cluster, object: &Value) -> Result<Option<Api>, Failure> {
    let version = text(&object["apiVersion"]).rsplit('/').next().unwrap_or_default().to_owned();
    let collection = server.collection(&Scope::new(cluster, Kind::of(object), "")).await?;
    Ok(collection.map(|collection| Api { version, ..collection.api }))
}

async fn send(server: &ApiServer, api: Api, dry_run: &DryRun, body: &Value, live: &Value) -> Result<Outcome, Failure> {
    let sender = dry_run.sender.as_ref();
    let try_out = async |verb| Request::new(verb, api.clone(), body, sender)?.send(&server.transport).await;
    let verb = manifests::verb(dry_run.trial, sender.unwrap_or(&Sender::default()), body, live);
    let (Trial::Patch, Verb::Patch { patch, is_strategic }) = (dry_run.trial, &verb) else {
        return try_out(verb).await;
    };
    // Neither kubectl nor Helm sends an empty patch, so admission is not asked.
    if patch.is_empty() {
        return Ok(Outcome::Accepted(live.clone(), Vec::new()));
    }
    // `managedFields` credit a manager with the defaults too. So a patch that only removes may be one that Helm never sends.
    let is_strategic = *is_strategic;
    let may_be_empty = sender.is_some_and(|sender| !sender.keeps_copy)
        && patch::three_way(&Value::Null, body, live, is_strategic).is_empty();
    let outcome = try_out(verb).await?;
    if may_be_empty
        && matches!(outcome, Outcome::Refused(_))
        && try_out(Verb::Patch { patch: serde_json::Map::new(), is_strategic }).await? == outcome
    {
        let why =
            "admission refuses the object as it is now, and only Helm's record shows whether the change touches it";
        return Err(Failure::new(FailureKind::LeftOut, why));
    }
    Ok(outcome)
}
