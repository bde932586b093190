//! The nodes that a pod's selector and node affinity allow, for a pod that the scheduler cannot place.

use std::collections::BTreeSet;
use std::rc::Rc;

use serde_json::{Value, json};

use super::PodContext;
use super::workload_tree::SelectedNodes;
use crate::model::json::{items, text};
use crate::model::selector::Selector;
use crate::model::{Kind, Object, Pod};

impl<'a> PodContext<'a, '_> {
    /// `None` if the nodes cannot be read or are too many to list, since they only add to what the scheduler says.
    pub fn selected_nodes(&self) -> Option<Rc<SelectedNodes<'a>>> {
        if let Some(name) = self.pod.pinned_node() {
            return select(&self.pod, std::slice::from_ref(self.cluster().if_readable(Kind::NODE, "", name)?));
        }
        let of_all = || {
            let cluster = self.cluster();
            let scope = cluster.scope(Kind::NODE, "");
            select(&self.pod, cluster.optional(&scope, cluster.reader.list_if_few(&scope)?).found()?)
        };
        // The pods of a workload have one template, but those that a custom resource owns may differ.
        if self.tree.workload.is_some() { self.tree.derived.nodes.get_or_init(of_all).clone() } else { of_all() }
    }

    pub fn tolerates(&self, taint: &Value) -> bool {
        !keeps_out(taint, &self.pod.spec.tolerations)
    }
}

/// `None` for an affinity that compares numbers, which a label selector cannot express.
fn select<'a>(pod: &Pod, nodes: &'a [Object]) -> Option<Rc<SelectedNodes<'a>>> {
    let terms = items(&pod.required_node_affinity()["nodeSelectorTerms"]);
    let expressions = || terms.iter().flat_map(|term| items(&term["matchExpressions"]));
    if expressions().any(|item| item["operator"] == "Gt" || item["operator"] == "Lt") {
        return None;
    }
    let required = Selector::of(&json!({"matchLabels": pod.spec.node_selector}));
    let alternatives: Vec<_> = terms.iter().map(Selector::of).collect();
    let is_selected = |node: &&Object| {
        let labels = &node.meta.labels;
        required.matches(labels) && (terms.is_empty() || alternatives.iter().any(|term| term.matches(labels)))
    };
    let selected: Vec<_> = nodes.iter().filter(is_selected).collect();
    let taints = selected.iter().flat_map(|node| items(node.at("/spec/taints")));
    let keys = pod.spec.node_selector.as_object().into_iter().flatten().map(|(key, _)| key.as_str());
    let keys: BTreeSet<_> = keys.chain(expressions().filter_map(|value| value["key"].as_str())).collect();
    let values = |key| nodes.iter().filter_map(|node| node.meta.label(key)).collect();
    Some(Rc::new(SelectedNodes {
        taints: taints.filter(|taint| keeps_out(taint, &pod.spec.tolerations)).map(describe).collect(),
        all: selected,
        labels: keys.into_iter().map(|key| (key.to_owned(), values(key))).collect(),
    }))
}

/// Only `NoSchedule` and `NoExecute` taints filter nodes. A toleration's empty key or effect matches every one.
/// <https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/scheduler/framework/plugins/tainttoleration/taint_toleration.go>
fn keeps_out(taint: &Value, tolerations: &Value) -> bool {
    let tolerates = |toleration: &Value| {
        let matches = |field| text(&toleration[field]).is_empty() || text(&toleration[field]) == text(&taint[field]);
        let has_value = toleration["operator"] == "Exists" || text(&toleration["value"]) == text(&taint["value"]);
        matches("key") && matches("effect") && has_value
    };
    taint["effect"] != "PreferNoSchedule" && !items(tolerations).iter().any(tolerates)
}

fn describe(taint: &Value) -> String {
    let name = format!("{}={}", text(&taint["key"]), text(&taint["value"]));
    format!("{}:{}", name.trim_end_matches('='), text(&taint["effect"]))
}
