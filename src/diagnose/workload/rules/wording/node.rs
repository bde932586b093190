//! The symptom for a node that is not ready, or is gone.

use crate::diagnose::finding::{Need, Symptom, about, from_condition};
use crate::diagnose::read::{ClusterView, Lookup};
use crate::model::{Condition, Kind, Pod};
use crate::report::{Cause, Code, Evidence, EvidenceSource, MergeScope};

/// The symptom for a pod whose node is gone or not ready. `Absent` if the node is ready, or the pod has none.
pub fn node_fault(cluster: &ClusterView<'_>, pod: &Pod, holding: &str) -> Lookup<Symptom> {
    let name = &pod.spec.node_name;
    if name.is_empty() {
        return Lookup::Absent;
    }
    let node = cluster.get(Kind::NODE, "", name);
    if matches!(node, Lookup::Absent) {
        return Lookup::Found(
            node_symptom(cluster, name, holding, "does not exist")
                .evidence(Evidence::new("spec.nodeName", name).of(EvidenceSource::Fields)),
        );
    }
    node.and_then(|node| {
        let ready = Condition::find(&node.conditions(), "Ready").cloned();
        let ready =
            ready.unwrap_or(Condition { r#type: "Ready".into(), status: "Unknown".into(), ..Condition::default() });
        let symptom =
            node_symptom(cluster, name, holding, "is not ready").evidence(about(&node.title(), from_condition(&ready)));
        (!ready.is_true()).then(|| symptom.since(ready.last_transition_time)).into()
    })
}

/// All the pods on one node fold into one finding, whatever their workload or namespace.
pub fn node_symptom(cluster: &ClusterView<'_>, node: &str, holding: &str, state: &str) -> Symptom {
    Symptom::retrying(Code::NodeNotReady, format!("Node {node}, which holds {holding}, {state}"))
        .cause(MergeScope::Everywhere, Cause::Object(cluster.place(node, "")))
        .withholds([Need::Health(cluster.reference_to(&Kind::NODE, "", node))])
        .step("Bring the node back, or remove it so that its pods are replaced.")
        .run("To see the node:", cluster.kubectl("", &["describe", "node", node]))
}
