//! The one type through which a preflight writes. Its fields are private, and both ways of sending it ask for a dry run
//! whatever those fields hold.

use std::io::Write;

use http::header::WARNING;
use http::{Method, StatusCode};
use serde_json::{Value, json};

use super::message;
use crate::cluster::kubectl::{self, Kubectl};
use crate::cluster::response::{JSON, Response, parse, segment, with_query};
use crate::cluster::trace;
use crate::cluster::transport::Transport;
use crate::model::Kind;
use crate::model::json::text;
use crate::model::kind::Api;
use crate::snapshot::preflight::is_secret;
use crate::snapshot::{Failure, FailureKind};

const FIELD_MANAGER: &str = "rollout-why";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    Apply,
    /// The annotations are added one by one, unless the object holds all that it is to have.
    Overwrite {
        has_all_annotations: bool,
    },
    Create,
}

pub struct Request {
    verb: Verb,
    api: Api,
    object: Value,
}

pub enum Outcome {
    /// With the warnings of the API server and of admission.
    Accepted(Value, Vec<String>),
    /// With the API server's message, which may quote the object.
    Refused(String),
    NotServed,
}

impl Request {
    pub fn new(verb: Verb, api: Api, mut object: Value) -> Result<Self, Failure> {
        if is_secret(&object) {
            return Err(Failure::new(FailureKind::LeftOut, "this plugin never sends a Secret"));
        }
        if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut).filter(|_| !api.namespaced) {
            metadata.remove("namespace");
        }
        Ok(Self { verb, api, object })
    }

    pub async fn send(&self, transport: &Transport) -> Result<Outcome, Failure> {
        match transport {
            Transport::Direct(http) => {
                let (method, content_type) = self.method();
                let (response, headers) = http.send_body(method, &self.path(), content_type, &self.body()).await?;
                let warnings = headers.get_all(WARNING).iter().map(|it| String::from_utf8_lossy(it.as_bytes()));
                outcome(response, warnings.filter_map(|it| message::of_warning(&it)).collect())
            }
            Transport::Kubectl(kubectl) => self.send_through(kubectl).await,
        }
    }

    fn method(&self) -> (Method, &'static str) {
        match self.verb {
            Verb::Apply => (Method::PATCH, "application/apply-patch+yaml"),
            Verb::Overwrite { .. } => (Method::PATCH, "application/json-patch+json"),
            Verb::Create => (Method::POST, JSON),
        }
    }

    /// Every part that comes from the manifest is escaped, so that none can end the path and drop the query.
    fn path(&self) -> String {
        let (api, [namespace, name]) = (&self.api, self.namespace_and_name().map(segment));
        let group = if api.kind.group.is_empty() { "api".into() } else { format!("apis/{}", segment(&api.kind.group)) };
        let namespace = if api.namespaced { format!("/namespaces/{namespace}") } else { String::new() };
        let name = if self.verb == Verb::Create { String::new() } else { format!("/{name}") };
        let parameters = [
            ("dryRun", "All"),
            ("fieldManager", FIELD_MANAGER),
            ("fieldValidation", "Strict"),
            ("force", if self.verb == Verb::Apply { "true" } else { "" }),
        ];
        with_query(
            &format!("/{group}/{}{namespace}/{}{name}", segment(&api.version), segment(&api.plural)),
            &parameters,
        )
    }

    fn namespace_and_name(&self) -> [&str; 2] {
        ["namespace", "name"].map(|field| text(&self.object["metadata"][field]))
    }

    fn body(&self) -> String {
        match self.verb {
            Verb::Overwrite { has_all_annotations } => overwriting_patch(&self.object, has_all_annotations).to_string(),
            Verb::Apply | Verb::Create => self.object.to_string(),
        }
    }

    /// `kubectl --raw` cannot send a patch. The body goes in a file that only its owner can read, since arguments show
    /// in the list of processes.
    async fn send_through(&self, kubectl: &Kubectl) -> Result<Outcome, Failure> {
        let cannot_write =
            |error: std::io::Error| Failure::new(FailureKind::Other, format!("no file for kubectl: {error}"));
        let mut file = tempfile::NamedTempFile::new().map_err(cannot_write)?;
        file.write_all(self.body().as_bytes()).map_err(cannot_write)?;
        let path = file.path().to_string_lossy();
        let arguments = self.kubectl_arguments(&path);
        let mut traced = trace::Request::start(self.method().0, &kubectl.server, &self.path());
        let output = kubectl.run(&arguments.iter().map(String::as_str).collect::<Vec<_>>()).await?;
        traced.end(if output.code == Some(0) { "accepted" } else { "not accepted" });
        match message::of_kubectl(&output.stderr, &path).filter(|_| output.code != Some(0)) {
            Some(message) => Ok(refusal(message)),
            None => {
                let warnings = output.stderr.lines().filter_map(|line| line.strip_prefix("Warning: "));
                let warnings = warnings.map(str::to_owned).collect();
                outcome(kubectl::response(output)?, warnings)
            }
        }
    }

    fn kubectl_arguments(&self, file: &str) -> Vec<String> {
        let (api, [namespace, name]) = (&self.api, self.namespace_and_name());
        let object = format!("{}.{}.{}/{name}", api.plural, api.version, api.kind.group);
        let own: &[&str] = match self.verb {
            Verb::Apply => &["apply", "--server-side", "--force-conflicts", "--filename", file],
            Verb::Overwrite { .. } => &["patch", &object, "--type=json", "--patch-file", file],
            Verb::Create => &["create", "--filename", file],
        };
        let shared = ["--dry-run=server", "--output=json", "--show-managed-fields", "--field-manager", FIELD_MANAGER];
        let namespace = api.namespaced.then(|| format!("--namespace={namespace}"));
        own.iter().chain(&shared).map(|word| (*word).to_owned()).chain(namespace).collect()
    }
}

/// The fields of the spec that the manifest leaves out are kept, since they may be an autoscaler's or the server's.
fn overwriting_patch(object: &Value, has_all_annotations: bool) -> Value {
    let escaped = |key: &str| key.replace('~', "~0").replace('/', "~1");
    let mut parts = vec![("/metadata/labels".to_owned(), &object["metadata"]["labels"])];
    for (key, value) in object.as_object().into_iter().flatten() {
        match (key.as_str(), value) {
            ("apiVersion" | "kind" | "metadata", _) => {}
            // The API server has put labels into a Job's template, and no update may remove them.
            ("spec", _) if Kind::of(object) == Kind::JOB => {
                parts.push(("/spec/template/spec".to_owned(), &value["template"]["spec"]));
                let others = value.as_object().into_iter().flatten().filter(|(key, _)| *key != "template");
                parts.extend(others.map(|(key, value)| (format!("/spec/{}", escaped(key)), value)));
            }
            ("spec", Value::Object(spec)) => {
                parts.extend(spec.iter().map(|(key, value)| (format!("/spec/{}", escaped(key)), value)));
            }
            _ => parts.push((format!("/{}", escaped(key)), value)),
        }
    }
    parts.extend(has_all_annotations.then(|| ("/metadata/annotations".to_owned(), &object["metadata"]["annotations"])));
    parts.retain(|(_, value)| !value.is_null());
    // Other programs keep their own annotations on an object, so those of the manifest are only added.
    let annotations = object["metadata"]["annotations"].as_object().into_iter().flatten();
    parts.extend(annotations.map(|(key, value)| (format!("/metadata/annotations/{}", escaped(key)), value)));
    parts.into_iter().map(|(path, value)| json!({"op": "add", "path": path, "value": value})).collect()
}

/// A webhook may deny with any status code, so it is the message that tells a refusal's kind.
fn outcome(response: Response, warnings: Vec<String>) -> Result<Outcome, Failure> {
    if response.status.is_success() {
        let object: Value = parse(&response.body)?;
        return match object["metadata"].is_object() && object["kind"] != "Status" {
            true => Ok(Outcome::Accepted(object, warnings)),
            false => Err(Failure::new(FailureKind::Other, "the answer is not the object that was sent")),
        };
    }
    let status: Value = serde_json::from_slice(&response.body).unwrap_or_default();
    match status["message"].as_str().filter(|_| status["kind"] == "Status") {
        Some(message) if response.status != StatusCode::UNAUTHORIZED => Ok(refusal(message.to_owned())),
        _ => response.found().map(|_| Outcome::NotServed),
    }
}

fn refusal(message: String) -> Outcome {
    let markers =
        ["the server could not find the requested resource", "resource mapping not found", "404 page not found"];
    if markers.iter().any(|marker| message.starts_with(marker)) {
        Outcome::NotServed
    } else {
        Outcome::Refused(message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(verb: Verb, kind: &Kind, name: &str) -> Result<Request, Failure> {
        let object = json!({"apiVersion": "v1", "kind": kind.name, "metadata": {"name": name, "namespace": name}});
        Request::new(verb, Api { version: name.into(), ..kind.api().unwrap().clone() }, object)
    }

    #[test]
    fn every_verb_is_a_dry_run_whatever_the_manifest_holds() {
        for verb in [Verb::Apply, Verb::Overwrite { has_all_annotations: true }, Verb::Create] {
            for name in ["api", "api?dryRun=#", "--dry-run=none", "--"] {
                let request = request(verb, &Kind::POD, name).unwrap();
                let uri: http::Uri = request.path().parse().unwrap();
                assert!(uri.query().unwrap().starts_with("dryRun=All&"), "{uri}");
                let arguments = request.kubectl_arguments("file");
                let flags: Vec<_> = arguments.iter().filter(|it| it.starts_with("--dry-run") || *it == "--").collect();
                assert_eq!(flags, ["--dry-run=server"]);
            }
        }
    }

    #[test]
    fn secret_cannot_be_made_into_a_request() {
        assert!(request(Verb::Apply, &Kind::SECRET, "login").is_err());
    }
}
