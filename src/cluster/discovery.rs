//! Aggregated discovery: every kind that a cluster serves, in two requests.

use serde_json::Value;

use super::http::{Http, parse};
use crate::model::Kind;
use crate::model::kind::Api;
use crate::model::object::items;
use crate::snapshot::{Cause, Failure};

const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
                          application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

#[derive(Default)]
pub struct Discovery {
    /// In the server's order of preference.
    apis: Vec<Api>,
    /// Groups whose own server does not answer. Their kinds are unknown, not absent.
    stale: Vec<String>,
}

impl Discovery {
    pub async fn read(http: &Http) -> Result<Self, Failure> {
        let (core, named) = tokio::join!(http.get("/api", AGGREGATED), http.get("/apis", AGGREGATED));
        let mut discovery = Self::default();
        for response in [core?, named?] {
            let list: Value = parse(&response.found()?.unwrap_or_default())?;
            let groups = list["items"].as_array().ok_or_else(|| {
                Failure::new(Cause::Other, "the server has no aggregated discovery, which came with Kubernetes 1.27")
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
            self.apis.extend(items(&version["resources"]).iter().map(|resource| Api {
                kind: Kind::new(&name, &text(&resource["responseKind"]["kind"])),
                version: text(&version["version"]),
                plural: text(&resource["resource"]),
                short_names: items(&resource["shortNames"]).iter().map(text).collect(),
                namespaced: resource["scope"] == "Namespaced",
            }));
        }
    }

    /// In `version` if that is served.
    pub fn of_kind(&self, kind: &Kind, version: &str) -> Result<Option<&Api>, Failure> {
        match self.apis.iter().filter(|api| api.kind == *kind).min_by_key(|api| api.version != version) {
            None if self.stale.iter().any(|group| *group == kind.group) => {
                Err(Failure::new(Cause::Other, format!("the API {} is unavailable", kind.group)))
            }
            api => Ok(api),
        }
    }

    pub fn of_word(&self, word: &str) -> Option<&Api> {
        self.apis.iter().find(|api| api.answers_to(word))
    }
}
