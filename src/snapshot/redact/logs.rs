//! Takes container logs out of a snapshot for `--no-logs`, also those that have reached it through a pod's status.

use serde_json::Value;

use super::known::{Known, Masked};
use super::repeats::{rewrite, rewrite_answer};
use crate::model::json::items;
use crate::model::{Kind, Object};
use crate::snapshot::{Origin, Query, Snapshot};

/// Under this `terminationMessagePolicy` the kubelet copies the end of a failed container's log into its status:
/// <https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/kubelet/kuberuntime/kuberuntime_container.go>
const FROM_LOG: &str = "FallbackToLogsOnError";
/// With these reasons the program never ran, so the message is the runtime's or the kubelet's own.
const NEVER_RAN: [&str; 3] = ["StartError", "ContainerCannotRun", "ContainerStatusUnknown"];
/// A shorter message, such as `failed`, is also part of messages that do not come from it.
const SHORTEST_COPY: usize = 12;

/// The dropped messages become `known`, since Argo CD copies a pod's termination message into the Application.
pub fn withhold(snapshot: &mut Snapshot, known: &mut Known) {
    snapshot.answers.retain(|query, _| !matches!(query, Query::Log { .. }));
    if let Origin::Dump(objects) = &mut snapshot.origin {
        rewrite(objects, |object| without_log(object, known));
    }
    for answer in snapshot.answers.values_mut() {
        rewrite_answer(answer, |object| without_log(object, known));
    }
}

/// The pod without the termination messages that may be log lines. `None` if it has none.
fn without_log(object: &Object, known: &mut Known) -> Option<Value> {
    let may_have_one =
        object.kind == Kind::POD && [FROM_LOG, "\"terminated\""].iter().all(|marker| object.json().contains(marker));
    let (mut pod, mut has_changed) = (may_have_one.then(|| object.to_value())?, false);
    let lists = ["containers", "initContainers", "ephemeralContainers"].map(|list| items(&pod["spec"][list]));
    let copying = lists.into_iter().flatten().filter(|container| container["terminationMessagePolicy"] == FROM_LOG);
    let names: Vec<_> = copying.map(|container| container["name"].clone()).collect();
    let lists = pod.get_mut("status")?.as_object_mut()?.values_mut().filter_map(Value::as_array_mut);
    for status in lists.flatten().filter(|status| names.contains(&status["name"])) {
        for pointer in ["/state/terminated", "/lastState/terminated"] {
            let has_failed =
                |run: &&mut Value| run["exitCode"] != 0 && !NEVER_RAN.iter().any(|text| run["reason"] == *text);
            let run = status.pointer_mut(pointer).filter(has_failed).and_then(Value::as_object_mut);
            if let Some(Value::String(message)) = run.and_then(|run| run.remove("message")) {
                has_changed = true;
                if message.trim().len() >= SHORTEST_COPY {
                    known.add(message.trim(), Masked::InProse, &object.meta.uid);
                }
            }
        }
    }
    has_changed.then_some(pod)
}
