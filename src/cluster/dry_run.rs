//! Answers a preflight's queries. The manifests are kept here as they were written, and only redacted copies leave.

pub(super) mod manifests;
mod message;
mod request;

use serde_json::{Value, json};

use self::request::{Outcome, Request, Verb};
use super::api_server::ApiServer;
use super::{Fetcher, Route};
use crate::model::json::{items, text};
use crate::model::kind::Api;
use crate::model::{Kind, PodTemplate};
use crate::snapshot::{Answer, Cluster, DryRun, Failure, FailureKind, Scope, Trial, preflight};

/// The names under which deployers appear in `managedFields`.
const DEPLOYERS: [&str; 7] = [
    "argocd-application-controller",
    "argocd-controller",
    "helm",
    "helm-controller",
    "kubectl",
    "kubectl-client-side-apply",
    "kustomize-controller",
];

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

    pub(super) async fn dry_run(&self, dry_run: &DryRun) -> Result<Answer, Failure> {
        let server = self.server_for_dry_run(&dry_run.cluster)?;
        let (verb, body) = self.manifests.verb_and_body(dry_run)?;
        let scope = Scope::new(&dry_run.cluster, Kind::of(&body), &dry_run.namespace);
        let Some(collection) = server.collection(&scope).await? else { return Ok(Answer::Absent) };
        // The manifest's version is tried even where the cluster prefers another, or no longer serves it.
        let version = text(&body["apiVersion"]).rsplit('/').next().unwrap_or_default().to_owned();
        let request = Request::new(verb, Api { version, ..collection.api }, body.clone())?;
        Ok(match request.send(&server.transport).await? {
            Outcome::Accepted(mut object, warnings) => {
                let is_the_manifest = matches!(dry_run.trial, Trial::Apply | Trial::Overwrite | Trial::Create);
                if is_the_manifest && PodTemplate::of(&object).is_some() {
                    self.manifests.admitted.borrow_mut().insert(dry_run.manifest, object.clone());
                }
                if dry_run.trial == Trial::Apply && Kind::of(&body) == Kind::CONFIG_MAP {
                    drop_removed_keys(&mut object, &body);
                }
                let warnings =
                    warnings.iter().map(|text| message::redacted(text, &body, &self.redactor).replace('\n', " "));
                object[preflight::WARNINGS] = Some(warnings.collect::<Vec<_>>()).filter(|it| !it.is_empty()).into();
                Answer::Objects(vec![self.redactor.object(object)])
            }
            Outcome::Refused(message) => Answer::Lines(vec![message::redacted(&message, &body, &self.redactor)]),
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
        Ok(match Request::new(Verb::Create, api, review)?.send(&server.transport).await? {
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

/// Our apply keeps every key of a ConfigMap. The deployer's own would remove those that it has set before and that the
/// manifest no longer has, and would keep those of other programs.
fn drop_removed_keys(merged: &mut Value, manifest: &Value) {
    let managers = merged["metadata"]["managedFields"].clone();
    let deployers: Vec<_> =
        items(&managers).iter().filter(|item| DEPLOYERS.contains(&text(&item["manager"]))).collect();
    for field in ["data", "binaryData"] {
        let was_deployed = |key: &str| {
            deployers.iter().any(|value| value["fieldsV1"][format!("f:{field}")][format!("f:{key}")].is_object())
        };
        if let Some(keys) = merged.get_mut(field).and_then(Value::as_object_mut) {
            keys.retain(|key, _| manifest[field].get(key).is_some() || !was_deployed(key));
        }
    }
}
