//! Every kind that a cluster serves, in two requests or one run of kubectl.

use std::collections::BTreeSet;

use serde_json::Value;

use super::http::Http;
use super::kubectl::{self, Kubectl};
use super::response::parse;
use super::transport::Transport;
use crate::model::Kind;
use crate::model::json::items;
use crate::model::kind::Api;
use crate::snapshot::{Failure, FailureKind};

const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
                          application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

#[derive(Default)]
pub struct Discovery {
    /// In the server's order of preference.
    apis: Vec<Api>,
    /// The kinds that can be listed and watched. The others, such as metrics and reviews, are computed for each request.
    stored: BTreeSet<Kind>,
    /// Groups whose own server does not answer. Their kinds are unknown, not absent.
    stale: Vec<String>,
}

impl Discovery {
    pub async fn read(transport: &Transport) -> Result<Self, Failure> {
        match transport {
            Transport::Direct(http) => Self::aggregated(http).await,
            Transport::Kubectl(kubectl) => Self::tabulated(kubectl).await,
        }
    }

    /// `kubectl get --raw` gets only the old form, which takes a request for each group.
    async fn tabulated(kubectl: &Kubectl) -> Result<Self, Failure> {
        let output = kubectl.run(&["api-resources", "--no-headers", "--output=wide"]).await?;
        let mut stored = BTreeSet::new();
        let row = |line: &str| {
            let words: Vec<_> = line.split_whitespace().collect();
            let (names, rest) = words.split_at(words.iter().position(|word| ["true", "false"].contains(word))?);
            let ([plural, short_names @ .., api_version], [namespaced, kind, verbs @ ..]) = (names, rest) else {
                return None;
            };
            let kind = Kind::from_api_version(api_version, kind);
            stored.extend(verbs.iter().any(|verbs| verbs.contains("watch")).then(|| kind.clone()));
            Some(Api {
                kind,
                version: api_version.rsplit('/').next()?.to_owned(),
                plural: (*plural).to_owned(),
                short_names: short_names.iter().flat_map(|names| names.split(',')).map(str::to_owned).collect(),
                namespaced: *namespaced == "true",
            })
        };
        let apis: Vec<_> = String::from_utf8_lossy(&output.stdout).lines().filter_map(row).collect();
        if apis.is_empty() {
            return Err(kubectl::response(output)?.failure());
        }
        // "unable to retrieve the complete list of server APIs: metrics.k8s.io/v1beta1: ..."
        let stale = output.stderr.split_whitespace().filter_map(|word| Some(word.split_once('/')?.0.to_owned()));
        Ok(Self { apis, stored, stale: stale.collect() })
    }

    async fn aggregated(http: &Http) -> Result<Self, Failure> {
        let (core, named) = tokio::join!(http.get("/api", AGGREGATED), http.get("/apis", AGGREGATED));
        let mut discovery = Self::default();
        for response in [core?, named?] {
            let list: Value = parse(&response.found()?.unwrap_or_default())?;
            let groups = list["items"].as_array().ok_or_else(|| {
                Failure::new(
                    FailureKind::LeftOut,
                    "the server has no aggregated discovery, which came with Kubernetes 1.27: use --via kubectl",
                )
            })?;
            groups.iter().for_each(|group| discovery.add(group));
        }
        Ok(discovery)
    }

    fn add(&mut self, group: &Value) {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let name = text(&group["metadata"]["name"]);
        for version in items(&group["versions"]) {
            self.stale.extend((version["freshness"] == "Stale").then(|| name.clone()));
            let (resources, kind) = (items(&version["resources"]), |resource: &Value| {
                Kind::new(&name, &text(&resource["responseKind"]["kind"]))
            });
            let is_stored = |resource: &&Value| items(&resource["verbs"]).iter().any(|verb| verb == "watch");
            self.stored.extend(resources.iter().filter(is_stored).map(kind));
            self.apis.extend(resources.iter().map(|resource| Api {
                kind: kind(resource),
                version: text(&version["version"]),
                plural: text(&resource["resource"]),
                short_names: items(&resource["shortNames"]).iter().map(text).collect(),
                namespaced: resource["scope"] == "Namespaced",
            }));
        }
    }

    /// Each as `Kind.group`. No CRD is in a group that is unavailable, since the API server itself serves them.
    pub fn custom_kinds(&self, only_namespaced: bool) -> Vec<String> {
        let in_reach = self.apis.iter().filter(|api| api.namespaced || !only_namespaced).map(|api| &api.kind);
        let custom: BTreeSet<_> = in_reach.filter(|kind| !kind.is_built_in() && self.stored.contains(kind)).collect();
        custom.into_iter().map(Kind::to_string).collect()
    }

    /// In `version` if that is served.
    pub fn of_kind(&self, kind: &Kind, version: &str) -> Result<Option<&Api>, Failure> {
        match self.apis.iter().filter(|api| api.kind == *kind).min_by_key(|api| api.version != version) {
            None if self.stale.iter().any(|group| *group == kind.group) => Err(unavailable(&kind.group)),
            api => Ok(api),
        }
    }

    /// While a group is unavailable, a word that is not found may be one of its kinds.
    pub fn of_word(&self, word: &str) -> Result<Option<&Api>, Failure> {
        match (self.apis.iter().find(|api| api.answers_to(word)), self.stale.first()) {
            (None, Some(group)) => Err(unavailable(group)),
            (api, _) => Ok(api),
        }
    }
}

fn unavailable(group: &str) -> Failure {
    Failure::new(FailureKind::Other, format!("the API {group} is unavailable"))
}
