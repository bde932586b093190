//! Kubernetes' own kinds: which pods belong to a rollout, and the rules for what can go wrong with them.

mod assess;
pub mod images;
mod incident;
mod log_note;
pub mod rules;
pub mod traffic;
pub mod tree;

pub use assess::stuck_pods;

use self::tree::WorkloadTree;
use super::finding::Assessment;
use super::read::ClusterView;
use crate::model::Object;
use crate::report::Verdict;

/// Judges an object by its own status, and by whether traffic passes it. `None` for a kind that has no rule here.
pub fn of_object<'a>(cluster: &ClusterView<'a>, object: &'a Object, trees: &[WorkloadTree<'a>]) -> Option<Assessment> {
    let mut assessment = assess::of_object(cluster, object, trees)?;
    traffic::assess(cluster, object, &mut assessment);
    Some(assessment)
}

/// Judges a workload and its pods, and says of each symptom whether a deploy came before it.
pub fn of_tree(tree: &WorkloadTree<'_>) -> Assessment {
    let mut assessment = assess::of_tree(tree);
    assessment.symptoms.iter_mut().for_each(|symptom| incident::explain(tree, symptom));
    if assessment.verdict() == Verdict::Healthy {
        assessment.notes.extend(log_note::mostly_errors(tree));
    }
    assessment
}
