//! Finds the hosts that a text names, and keeps a trace of those in a workload's environment before it is hidden. The
//! trace is a salted hash, so it shows only whether a host is the name of an object that was read too.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;

use serde_json::{Value, json};

use crate::model::json::items;
use crate::model::{Kind, PodTemplate};
use crate::snapshot::credentials::names::names_credential;

/// A field that we add to a workload: the hashes of the hosts that its environment and arguments name.
pub const HOSTS: &str = "hashesOfHosts";
/// A field that we add to a Service or a workload: the hash that its name has as a host.
pub const OWN_HOST: &str = "hashOfHost";

/// After one of these, a plain word is a host: `lookup db`, `getaddrinfo ENOTFOUND db`, `UnknownHostException: db`.
const BEFORE_A_HOST: [&str; 8] =
    ["lookup", "host", "hostname", "address", "enotfound", "eai_again", "unknownhostexception", "upstream"];
/// In an error, a plain word after one of these is a host too.
const BEFORE_A_PEER: [&str; 7] = ["to", "at", "for", "reach", "resolve", "server", "name"];
/// A variable with one of these in its name holds a host, even if that is one plain word.
const HOST_VARIABLES: [&str; 7] = ["HOST", "ADDR", "SERVER", "ENDPOINT", "URL", "BROKER", "UPSTREAM"];

/// A name in the cluster's DNS, or an IP address, which has no namespace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Host {
    pub namespace: String,
    pub name: String,
}

/// What a pod in `namespace` may mean by the hosts in a text. A plain word such as `api` counts only where a host stands.
pub fn hosts_in(text: &str, namespace: &str) -> BTreeSet<Host> {
    let text = text.to_ascii_lowercase();
    let is_of_host = |character: char| character.is_ascii_alphanumeric() || "-._".contains(character);
    let (mut hosts, mut previous, mut rest) = (BTreeSet::new(), "", text.as_str());
    while let Some(start) = rest.find(is_of_host) {
        let (before, word) = rest.split_at(start);
        let (word, after) = word.split_at(word.find(|it| !is_of_host(it)).unwrap_or(word.len()));
        let has_port =
            after.strip_prefix(':').is_some_and(|port| port.starts_with(|character: char| character.is_ascii_digit()));
        let is_in_url = before.ends_with('@') || before.ends_with("//");
        let follows = |words: &[&str]| words.contains(&previous.rsplit('.').next().unwrap_or_default());
        let is_introduced = !before.contains('\n') && (follows(&BEFORE_A_HOST) || follows(&BEFORE_A_PEER));
        let word = word.trim_matches('.');
        let is_distinct = word.contains('-') && !before.ends_with('/') || word.contains(".svc");
        if has_port || is_in_url || is_introduced || is_distinct || word.parse::<Ipv4Addr>().is_ok() {
            hosts.extend(meanings(word, namespace));
        }
        (previous, rest) = (word, after);
    }
    hosts
}

/// The forms are `SERVICE`, `SERVICE.NAMESPACE` and `POD.SERVICE`, and those with `.svc` and the cluster's domain.
/// <https://github.com/kubernetes/dns/blob/1.26.4/docs/specification.md>
fn meanings(word: &str, namespace: &str) -> Vec<Host> {
    let host = |name: &str, namespace: &str| Host { namespace: namespace.to_owned(), name: name.to_owned() };
    let labels: Vec<_> = word.split('.').collect();
    let before_svc = labels.iter().position(|label| *label == "svc").filter(|position| *position >= 2);
    match labels[..before_svc.unwrap_or(labels.len())] {
        _ if word.parse::<Ipv4Addr>().is_ok() => vec![host(word, "")],
        [.., name, namespace] if before_svc.is_some() => vec![host(name, namespace)],
        [name] => vec![host(name, namespace)],
        [first, second] => vec![host(first, second), host(second, namespace)],
        [pod, name, namespace] if pod.ends_with(|character: char| character.is_ascii_digit()) => {
            vec![host(name, namespace)]
        }
        _ => Vec::new(),
    }
}

/// The fields to add to an object whose values are not yet hidden.
pub(super) fn fields(object: &Value, hash: impl Fn(&str) -> String) -> Vec<(String, Value)> {
    let metadata = &object["metadata"];
    let template = match object["kind"].as_str().unwrap_or_default() {
        "Service" => PodTemplate::default(),
        "ReplicaSet" if metadata["ownerReferences"][0]["kind"] == "Deployment" => return Vec::new(),
        _ if Kind::of(object).is_workload() => PodTemplate::of(object).unwrap_or_default(),
        _ => return Vec::new(),
    };
    let [namespace, name] = ["namespace", "name"].map(|field| metadata[field].as_str().unwrap_or_default());
    let hash = |namespace: &str, name: &str| hash(&format!("host {name}.{namespace}"));
    let hosts: BTreeSet<_> =
        template.containers().flat_map(settings).flat_map(|text| hosts_in(&text, namespace)).collect();
    let hashes: Vec<_> = hosts.iter().map(|host| hash(&host.namespace, &host.name)).collect();
    let named = (!hashes.is_empty()).then(|| (HOSTS.to_owned(), json!(hashes)));
    named.into_iter().chain([(OWN_HOST.to_owned(), hash(namespace, name).into())]).collect()
}

/// A container's arguments, and the values of its variables other than credentials.
fn settings(container: &Value) -> impl Iterator<Item = String> {
    let variables = items(&container["env"]).iter().filter_map(|variable| {
        let name = variable["name"].as_str().filter(|name| !names_credential(name))?.to_ascii_uppercase();
        let value = variable["value"].as_str()?;
        let is_host = HOST_VARIABLES.iter().any(|part| name.contains(part)) && !value.contains("://");
        Some(if is_host { format!("host {value}") } else { value.to_owned() })
    });
    variables.chain(items(&container["args"]).iter().filter_map(Value::as_str).map(str::to_owned))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::Redactor;

    fn names_db(text: &str) -> bool {
        hosts_in(text, "shop").contains(&Host { namespace: "shop".into(), name: "db".into() })
    }

    #[test]
    fn host_is_found_in_the_forms_that_programs_print() {
        for text in [
            "dial tcp db:5432: connection refused",
            "postgres://me@db/orders",
            "lookup db on 10.0.0.10:53: no such host",
            "java.net.UnknownHostException: db",
            "connection to server at \"db\" failed",
            "GET http://db.shop.svc.cluster.local/ failed",
            "db-0.db:9092 is not available",
        ] {
            assert!(names_db(text), "{text}");
        }
    }

    #[test]
    fn word_or_host_of_another_place_is_not_taken_for_it() {
        for text in ["db migration failed", "db.go:41: panic", "db.staging:5432", "db.example.com:5432", "my-db:5432"] {
            assert!(!names_db(text), "{text}");
        }
    }

    #[test]
    fn environment_is_matched_with_a_name_and_stays_hidden() {
        let redactor = Redactor::new().unwrap();
        let client = |name: &str| {
            let spec = json!({"template": {"spec": {"containers": [{"env": [{"name": name, "value": "orders"}]}]}}});
            redactor
                .object(
                    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "api"}, "spec": spec}),
                )
                .to_value()
        };
        let service = redactor.object(json!({"kind": "Service", "metadata": {"name": "orders"}})).to_value();
        assert_eq!(client("DB_HOST")[HOSTS], json!([service[OWN_HOST]]));
        assert!(!client("DB_HOST").to_string().contains("orders"));
        assert!(client("DB_SERVER_PASSWORD")[HOSTS].is_null());
    }
}
