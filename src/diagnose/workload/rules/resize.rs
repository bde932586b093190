//! A pod's resources were changed in place, and its containers do not have them yet.

use crate::diagnose::finding::{Assessment, Symptom, from_condition};
use crate::diagnose::workload::tree::WorkloadTree;
use crate::report::{Code, Verdict};

/// A workload's pods are resized by an autoscaler, and not by a deploy. So under a workload this is only a note.
/// <https://kubernetes.io/docs/tasks/configure-pod-container/resize-container-resources/#pod-resize-status>
pub fn assess(tree: &WorkloadTree<'_>, assessment: &mut Assessment) {
    let found = tree.current().filter(|pod| pod.is_active()).find_map(|pod| {
        let conditions =
            ["PodResizePending", "PodResizeInProgress"].into_iter().filter_map(|it| pod.view.condition(it));
        Some((pod, conditions.into_iter().find(|condition| condition.is_true())?))
    });
    let Some((pod, condition)) = found else { return };
    let is_stuck = condition.reason == "Infeasible" || tree.is_overdue(condition.last_transition_time, 0);
    let state = if is_stuck { "its node has not applied its resize" } else { "it is being resized" };
    let summary = format!("{} still runs with its old resources: {state}", pod.object.title());
    if tree.workload.is_some() {
        assessment.notes.extend(is_stuck.then(|| format!("{summary}. {}", condition.message).trim_end().to_owned()));
        return;
    }
    let symptom =
        Symptom::new(Code::Unschedulable, if is_stuck { Verdict::Retrying } else { Verdict::Progressing }, summary)
            .evidence(from_condition(condition))
            .since(condition.last_transition_time)
            .step("Make room on its node, ask for less, or create the pod again so that it can go to another node.");
    assessment.symptoms.push(tree.place_at_pod(symptom, pod));
}
