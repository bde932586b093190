//! The symptom for a node that is not ready, or is gone.

use crate::diagnose::finding::{MergeScope, Symptom, from_condition};
use crate::diagnose::read::{ClusterView, Lookup};
use crate::model::{Condition, Kind, Pod};
use crate::report::{Code, Evidence};

/// What is wrong with a pod's node. Absent if nothing is.
pub fn node_fault(cluster: &ClusterView<'_>, pod: &Pod, holding: &str) -> Lookup<Symptom> {
    let name = &pod.spec.node_name;
    if name.is_empty() {
        return Lookup::Absent;
    }
    let node = cluster.get(Kind::NODE, "", name);
    if matches!(node, Lookup::Absent) {
        return Lookup::Found(
            node_symptom(cluster, name, holding, "does not exist").evidence(Evidence::new("spec.nodeName", name)),
        );
    }
    node.and_then(|node| {
        let ready = Condition::find(&node.conditions(), "Ready").cloned();
        let ready =
            ready.unwrap_or(Condition { r#type: "Ready".into(), status: "Unknown".into(), ..Condition::default() });
        let said = from_condition(&ready);
        let symptom = node_symptom(cluster, name, holding, "is not ready")
            .evidence(Evidence { from: format!("Node/{name}, {}", said.from), ..said });
        (!ready.is_true()).then(|| symptom.since(ready.last_transition_time)).into()
    })
}

pub fn node_symptom(cluster: &ClusterView<'_>, node: &str, holding: &str, state: &str) -> Symptom {
    Symptom::retrying(Code::NodeNotReady, format!("Node {node}, which holds {holding}, {state}"))
        .cause(MergeScope::Everywhere, node)
        .step("Bring the node back, or remove it so that its pods are replaced.")
        .run("To see the node:", cluster.kubectl("", &["describe", "node", node]))
}
