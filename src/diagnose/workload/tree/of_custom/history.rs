//! Tells the runs that a custom resource keeps as history from those of its present revision.

use std::collections::BTreeMap;

use crate::model::{Kind, Object, Stamp};

/// The label by which Argo Rollouts marks the ReplicaSet, AnalysisRuns and Experiments of one revision.
pub const HASH_LABEL: &str = "rollouts-pod-template-hash";

/// Drops the chains that lead through a finished run which no longer says anything about its owner.
pub fn drop_old_runs(chains: &mut Vec<Vec<&Object>>) {
    let mut newest = BTreeMap::<_, Stamp>::new();
    for (owner, run) in chains.iter().flat_map(|chain| links(chain)) {
        let created = newest.entry(series(owner, run)).or_default();
        *created = run.meta.creation_timestamp.max(*created);
    }
    let is_history = |(owner, run): (&Object, &Object), leaf: &Object| {
        if owner.is_argo_rollout() {
            return is_history_of_rollout(owner, run);
        }
        // An owner that failed may have done so because of any of its runs.
        let is_replaced = run.meta.creation_timestamp.is_before(newest[&series(owner, run)]);
        let leaf_ends = leaf.kind == Kind::JOB || leaf.pod().is_some_and(|pod| !pod.always_restarts());
        leaf_ends && has_ended(run) && is_replaced && !has_ended(owner)
    };
    chains.retain(|chain| !links(chain).any(|link| is_history(link, chain[chain.len() - 1])));
}

/// Each custom resource of a chain that another one owns, after that owner.
fn links<'a>(chain: &[&'a Object]) -> impl Iterator<Item = (&'a Object, &'a Object)> {
    chain[..chain.len() - 1].windows(2).map(|pair| (pair[0], pair[1]))
}

fn series(owner: &Object, run: &Object) -> (String, Kind) {
    (owner.title(), run.kind.clone())
}

/// Argo Rollouts keeps the runs of earlier revisions, and of earlier attempts at this one. A run of this attempt that
/// fails aborts the Rollout.
fn is_history_of_rollout(rollout: &Object, run: &Object) -> bool {
    let is_of_other_revision =
        run.meta.label(HASH_LABEL).is_some_and(|hash| hash != rollout.text_at("/status/currentPodHash"));
    !rollout.is_rollout_observed() || is_of_other_revision || has_ended(run) && rollout.at("/status/abort") != true
}

fn has_ended(run: &Object) -> bool {
    let phase = run.text_at("/status/phase");
    ["Completed", "Error", "Failed", "Succeeded", "Successful"].iter().any(|text| text.eq_ignore_ascii_case(phase))
}
