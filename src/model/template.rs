//! A pod template, wherever a kind keeps it.

use serde_json::Value;

use super::json::{items, text};
use super::kind::Kind;

/// A pod template, or a pod itself, which has the same `metadata` and `spec`.
#[derive(Clone, Copy)]
pub struct PodTemplate<'a>(pub &'a Value);

impl<'a> PodTemplate<'a> {
    /// `None` for a kind that is not known to create pods from a template of its own.
    pub fn of(object: &'a Value) -> Option<Self> {
        let template = match Kind::of(object) {
            kind if kind == Kind::POD => object,
            kind if kind == Kind::CRON_JOB => &object["spec"]["jobTemplate"]["spec"]["template"],
            kind if kind.is_workload() || kind.is("", "ReplicationController") || kind.is("argoproj.io", "Rollout") => {
                &object["spec"]["template"]
            }
            _ => return None,
        };
        template["spec"].is_object().then_some(Self(template))
    }

    pub fn spec(self) -> &'a Value {
        &self.0["spec"]
    }

    pub fn labels(self) -> &'a Value {
        &self.0["metadata"]["labels"]
    }

    /// The init containers, and then the others.
    pub fn containers(self) -> impl Iterator<Item = &'a Value> {
        items(&self.spec()["initContainers"]).iter().chain(items(&self.spec()["containers"]))
    }

    /// The containers that keep running: the main ones, and then the native sidecars.
    pub fn running_containers(self) -> impl Iterator<Item = &'a Value> {
        let sidecars = items(&self.spec()["initContainers"]).iter().filter(|init| init["restartPolicy"] == "Always");
        items(&self.spec()["containers"]).iter().chain(sidecars)
    }

    pub fn images(self) -> impl Iterator<Item = &'a str> {
        self.containers().map(|container| text(&container["image"])).filter(|image| !image.is_empty())
    }

    pub fn ports(self) -> impl Iterator<Item = &'a Value> {
        self.running_containers().flat_map(|container| items(&container["ports"]))
    }

    pub fn volumes(self) -> &'a [Value] {
        items(&self.spec()["volumes"])
    }
}

impl Default for PodTemplate<'_> {
    fn default() -> Self {
        Self(&Value::Null)
    }
}
