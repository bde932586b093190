//! A pod can be ready while its program fails at all that it does. Whoever names a healthy pod or workload has a reason to ask,
//! so one of its logs is read.

use super::tree::WorkloadTree;
use crate::diagnose::finding::{Log, commonest_error};
use crate::diagnose::read::Extent;
use crate::model::Typed;
use crate::model::pod::Role;
use crate::snapshot::Target;

/// A wait reads no such log, since a note changes no verdict.
pub(super) fn mostly_errors(tree: &WorkloadTree<'_>) -> Option<String> {
    let (cluster, question) = (&tree.cluster, tree.cluster.reader.question());
    let is_named = matches!(&question.targets[..], [Target::Named { name, .. }] if *name == tree.root().meta.name)
        && matches!(cluster.extent, Extent::Named)
        && tree.chain.len() == 1;
    if !is_named || question.no_logs || question.waiting_since.is_some() || !tree.serves() {
        return None;
    }
    let pod = tree.current().find(Typed::is_ready)?;
    let default = pod.meta().annotation("kubectl.kubernetes.io/default-container");
    let mains = pod.view.containers().filter(|container| container.role == Role::Main);
    let container = mains.min_by_key(|container| Some(container.name()) != default)?;
    let (errors, lines, commonest) = commonest_error(cluster, &Log::current(pod.object, &container))?;
    let log = format!("the log of {} in {}", container.name(), pod.object.title());
    Some(format!("{errors} of the last {lines} lines of {log} are errors. The commonest: {commonest}"))
}
