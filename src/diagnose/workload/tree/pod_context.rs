//! One pod of the current revision, as the rules see it.

use super::WorkloadTree;
use crate::diagnose::finding::Need;
use crate::diagnose::read::ClusterView;
use crate::model::object::items;
use crate::model::pod::{Container, Role};
use crate::model::{Event, Kind, Object, Pod, Stamp, Typed};
use crate::snapshot::Cause;

#[derive(Clone, Copy)]
pub struct PodContext<'a, 'r> {
    pub tree: &'r WorkloadTree<'a>,
    pub pod: Typed<'a, Pod>,
}

impl<'a> PodContext<'a, '_> {
    pub fn cluster(&self) -> &ClusterView<'a> {
        &self.tree.cluster
    }

    pub fn namespace(&self) -> &'a str {
        &self.pod.meta().namespace
    }

    /// `Deployment/api`: the resource that the user would edit.
    pub fn owner(&self) -> String {
        self.tree.root().title()
    }

    /// `Container worker of Deployment/api`.
    pub fn name_of(&self, container: Container<'_>) -> String {
        let role = match container.role {
            Role::Init => "Init container",
            Role::Sidecar => "Sidecar",
            Role::Main => "Container",
        };
        format!("{role} {} of {}", container.name(), self.owner())
    }

    /// What a symptom needs, or withholds, if it depends on the workload's containers running.
    pub fn containers(&self) -> Need {
        Need::Containers(self.cluster().reference(self.tree.object()))
    }

    pub fn created(&self) -> Stamp {
        self.pod.meta().creation_timestamp
    }

    /// The newest of the pod's events for which `fits` is true.
    pub fn last_event(&self, fits: impl Fn(&Event) -> bool) -> Option<Typed<'a, Event>> {
        self.cluster().events(self.pod.object).into_iter().rfind(|event| fits(event))
    }

    /// Whether the pod's events need a request of their own. The API server answers it by scanning all the events of the
    /// namespace, so rules avoid it where they can.
    pub fn are_events_dear(&self) -> bool {
        self.cluster().reads_narrowly(Kind::EVENT, self.namespace())
    }

    /// When the pod last stopped being ready, or else when it was made.
    pub fn unready_since(&self) -> Stamp {
        let condition = self.pod.condition("Ready").filter(|condition| !condition.is_true());
        condition.map_or(self.created(), |condition| condition.last_transition_time.max(self.created()))
    }

    pub fn if_readable(&self, kind: Kind, namespace: &str, name: &str) -> Option<&'a Object> {
        if_readable(self.cluster(), kind, namespace, name)
    }

    /// Whether a webhook added the container, which is then in the pod but not in the workload's template.
    pub fn is_injected(&self, container: Container<'_>) -> bool {
        self.tree.creator.is_some_and(|creator| {
            let spec = &creator.spec.template["spec"];
            let mut own = items(&spec["containers"]).iter().chain(items(&spec["initContainers"]));
            spec["containers"].is_array() && !own.any(|it| it["name"] == container.name())
        })
    }
}

/// Reads an object that a rule can do without. A file or recording that lacks it is not reported as unread, but a read that
/// is forbidden or fails is.
pub fn if_readable<'a>(cluster: &ClusterView<'a>, kind: Kind, namespace: &str, name: &str) -> Option<&'a Object> {
    let scope = cluster.scope(kind, namespace);
    let lookup = cluster.reader.get(&scope, name);
    let is_left_out = lookup.failure().is_some_and(|failure| failure.cause == Cause::LeftOut);
    if is_left_out { None } else { cluster.noted(&scope, name, lookup).found() }
}
