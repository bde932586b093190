//! The one type through which a preflight writes. Its fields are private, and both ways of sending it ask for a dry run
//! whatever those fields hold.

use std::io::Write;

use http::header::WARNING;
use http::{Method, StatusCode};
use serde_json::{Map, Value};

use super::message;
use crate::cluster::kubectl::{self, Kubectl};
use crate::cluster::response::{JSON, Response, parse, segment, with_query};
use crate::cluster::trace;
use crate::cluster::transport::Transport;
use crate::model::json::text;
use crate::model::kind::Api;
use crate::snapshot::preflight::{Sender, is_secret};
use crate::snapshot::{Failure, FailureKind};

/// For what a controller would create.
const FIELD_MANAGER: &str = "rollout-why";

#[derive(Clone)]
pub enum Verb {
    Apply { object: Value, forces_conflicts: bool },
    Patch { patch: Map<String, Value>, is_strategic: bool },
    Create(Value),
}

pub struct Request {
    verb: Verb,
    api: Api,
    namespace: String,
    name: String,
    manager: String,
    is_strict: bool,
}

#[derive(PartialEq, Eq)]
pub enum Outcome {
    /// With the warnings of the API server and of admission.
    Accepted(Value, Vec<String>),
    /// With the API server's message, which may quote the object.
    Refused(String),
    NotServed,
}

impl Request {
    /// `object` is the one that the verb applies, patches or creates.
    pub fn new(verb: Verb, api: Api, object: &Value, sender: Option<&Sender>) -> Result<Self, Failure> {
        if is_secret(object) {
            return Err(Failure::new(FailureKind::LeftOut, "this plugin never sends a Secret"));
        }
        let [namespace, name] = ["namespace", "name"].map(|field| text(&object["metadata"][field]).to_owned());
        let manager = sender.map_or(FIELD_MANAGER, |sender| &sender.manager).to_owned();
        Ok(Self { verb, api, namespace, name, manager, is_strict: sender.is_some_and(|sender| sender.is_strict) })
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
            Verb::Apply { .. } => (Method::PATCH, "application/apply-patch+yaml"),
            Verb::Patch { is_strategic: true, .. } => (Method::PATCH, "application/strategic-merge-patch+json"),
            Verb::Patch { is_strategic: false, .. } => (Method::PATCH, "application/merge-patch+json"),
            Verb::Create(_) => (Method::POST, JSON),
        }
    }

    fn path(&self) -> String {
        let name = Some(&*self.name).filter(|_| !matches!(self.verb, Verb::Create(_)));
        let parameters = [
            ("dryRun", "All"),
            ("fieldManager", &self.manager),
            ("fieldValidation", if self.is_strict { "Strict" } else { "Warn" }),
            ("force", if matches!(self.verb, Verb::Apply { forces_conflicts: true, .. }) { "true" } else { "" }),
        ];
        with_query(&path_of(&self.api, &self.namespace, name), &parameters)
    }

    fn body(&self) -> String {
        match &self.verb {
            Verb::Patch { patch, .. } => Value::from(patch.clone()).to_string(),
            Verb::Apply { object, .. } | Verb::Create(object) => object.to_string(),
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
        // kubectl words a conflict as an error of its own, and adds advice.
        let conflict =
            output.stderr.find("Apply failed with ").and_then(|at| output.stderr[at..].split("\nPlease ").next());
        let refused = conflict.map(str::to_owned).or_else(|| message::of_kubectl(&output.stderr, &path));
        if let Some(message) = refused.filter(|_| output.code != Some(0)) {
            return Ok(refusal(message));
        }
        let warnings = output.stderr.lines().filter_map(|line| line.strip_prefix("Warning: "));
        let warnings: Vec<_> = warnings.map(str::to_owned).collect();
        // `kubectl patch` cannot ask for strict validation.
        match warnings.iter().find(|warning| self.is_strict && warning.starts_with("unknown field ")) {
            Some(warning) => Ok(Outcome::Refused(format!("strict decoding error: {warning}"))),
            None => outcome(kubectl::response(output)?, warnings),
        }
    }

    fn kubectl_arguments(&self, file: &str) -> Vec<String> {
        let api = &self.api;
        let object = format!("{}.{}.{}/{}", api.plural, api.version, api.kind.group, self.name);
        let validate = if self.is_strict { "--validate=strict" } else { "--validate=warn" };
        let own: &[&str] = match self.verb {
            Verb::Apply { forces_conflicts: true, .. } => &["apply", "--server-side", "--force-conflicts", "-f", file],
            Verb::Apply { forces_conflicts: false, .. } => &["apply", "--server-side", "-f", file],
            Verb::Patch { is_strategic: true, .. } => &["patch", &object, "--type=strategic", "--patch-file", file],
            Verb::Patch { is_strategic: false, .. } => &["patch", &object, "--type=merge", "--patch-file", file],
            Verb::Create(_) => &["create", validate, "-f", file],
        };
        let shared = ["--dry-run=server", "--output=json", &format!("--field-manager={}", self.manager)];
        let namespace = api.namespaced.then(|| format!("--namespace={}", self.namespace));
        own.iter().chain(&shared).map(|word| (*word).to_owned()).chain(namespace).collect()
    }
}

/// The path of an object, or without a name that of its collection. Every part that comes from a manifest is escaped, so
/// that none can end the path and drop the query.
pub fn path_of(api: &Api, namespace: &str, name: Option<&str>) -> String {
    let group = if api.kind.group.is_empty() { "api".into() } else { format!("apis/{}", segment(&api.kind.group)) };
    let namespace = if api.namespaced { format!("/namespaces/{}", segment(namespace)) } else { String::new() };
    let name = name.map(|name| format!("/{}", segment(name))).unwrap_or_default();
    format!("/{group}/{}{namespace}/{}{name}", segment(&api.version), segment(&api.plural))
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
        Outcome::Refused(without_patched_object(message))
    }
}

/// For a patch that gives no valid object, the API server quotes that object whole, as a Go string.
fn without_patched_object(message: String) -> String {
    let Some((_, quoted)) = message.split_once("patch: Invalid value: \"") else { return message };
    let mut is_escaped = false;
    let end = quoted.find(|character| {
        let is_end = character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        is_end
    });
    format!("error decoding the patched object{}", end.map_or("", |end| &quoted[end + 1..]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::Kind;

    fn request(verb: Verb, kind: &Kind, name: &str) -> Result<Request, Failure> {
        let object = json!({"apiVersion": "v1", "kind": kind.name, "metadata": {"name": name, "namespace": name}});
        let sender = Sender { manager: name.into(), ..Sender::default() };
        Request::new(verb, Api { version: name.into(), ..kind.api().unwrap().clone() }, &object, Some(&sender))
    }

    #[test]
    fn every_verb_is_a_dry_run_whatever_the_manifest_and_the_manager_hold() {
        let verbs = [true, false].into_iter().flat_map(|flag| {
            let apply = Verb::Apply { object: json!({}), forces_conflicts: flag };
            [apply, Verb::Patch { patch: Map::new(), is_strategic: flag }, Verb::Create(json!({}))]
        });
        for verb in verbs {
            for name in ["api", "api?dryRun=#", "a&dryRun=", "--dry-run=none", "--"] {
                let request = request(verb.clone(), &Kind::POD, name).unwrap();
                let uri: http::Uri = request.path().parse().unwrap();
                let parameters: Vec<_> =
                    uri.query().unwrap().split('&').filter(|it| it.starts_with("dryRun")).collect();
                assert_eq!(parameters, ["dryRun=All"]);
                let arguments = request.kubectl_arguments("file");
                let flags: Vec<_> = arguments.iter().filter(|it| it.starts_with("--dry-run") || *it == "--").collect();
                assert_eq!(flags, ["--dry-run=server"]);
            }
        }
    }

    #[test]
    fn patched_object_is_cut_out_of_a_refusal() {
        let said = r#" "" is invalid: patch: Invalid value: "{\"a\":\"x\\\": LEAK\"}": unknown field "spec.b""#;
        assert_eq!(without_patched_object(said.into()), r#"error decoding the patched object: unknown field "spec.b""#);
    }

    #[test]
    fn secret_cannot_be_made_into_a_request() {
        assert!(request(Verb::Create(json!({})), &Kind::SECRET, "login").is_err());
    }
}
