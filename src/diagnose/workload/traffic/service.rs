//! A Service that has a selector.

use serde_json::Value;

use crate::model::json::{items, plain};
use crate::model::{Kind, Labels, Object, Typed, Workload};

/// The StatefulSet controller puts these on each pod, and they are in no template.
const LABELS_OF_ONE_POD: [&str; 2] = ["statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"];

/// A Service and its workload are applied one after the other, so they may disagree for this many seconds.
pub(super) const APPLY_SECONDS: i64 = 10;

pub(super) struct Service<'a> {
    pub object: &'a Object,
    pub selector: Labels,
}

impl<'a> Service<'a> {
    /// `None` for a DNS alias, and for a Service whose endpoints someone else writes.
    pub fn of(object: &'a Object) -> Option<Self> {
        let selector = labels_in(object.at("/spec/selector"));
        let selects = object.kind == Kind::SERVICE && object.at("/spec/type") != "ExternalName" && !selector.is_empty();
        selects.then_some(Self { object, selector })
    }

    pub fn ports(&self) -> &'a [Value] {
        items(self.object.at("/spec/ports"))
    }

    /// The part of the selector that a pod template has to meet.
    pub fn template_labels(&self) -> impl Iterator<Item = (&String, &String)> {
        self.selector.iter().filter(|(key, _)| !LABELS_OF_ONE_POD.contains(&key.as_str()))
    }

    pub fn would_select(&self, workload: Typed<'_, Workload>) -> bool {
        let labels = workload.view.template().labels();
        self.template_labels().next().is_some() && self.template_labels().all(|(key, value)| labels[key] == **value)
    }
}

pub(super) fn labels_in(map: &Value) -> Labels {
    let entries = map.as_object().into_iter().flatten();
    entries.map(|(key, value)| (key.clone(), plain(value))).collect()
}

pub fn protocol(port: &Value) -> &str {
    port["protocol"].as_str().unwrap_or("TCP")
}

/// Whether a container's port is the one that a Service's port targets.
pub(super) fn is_target(own: &Value, port: &Value) -> bool {
    let target = port.get("targetPort").unwrap_or(&port["port"]);
    own[if target.is_string() { "name" } else { "containerPort" }] == *target && protocol(own) == protocol(port)
}
