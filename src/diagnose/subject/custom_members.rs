//! Chooses the custom resources that a sweep or a Helm release judges.

use std::collections::{BTreeMap, BTreeSet};

use super::owners;
use crate::diagnose::custom;
use crate::diagnose::finding::Assessment;
use crate::diagnose::read::{ClusterView, Extent, Lookup};
use crate::model::{Event, Kind, Object, Typed};
use crate::report::Verdict;

/// For how long after its end a run that nothing owns, such as a backup, still counts.
const RECENT_RUN_SECONDS: i64 = 60 * 60;

pub(super) struct CustomMembers<'a> {
    pub members: Vec<&'a Object>,
    /// The UIDs of the custom resources whose workloads are judged under a member.
    pub owners_of_workloads: BTreeSet<&'a str>,
}

/// `running` holds the workloads and pods. An empty `namespace` stands for all.
pub(super) fn find<'a>(cluster: &ClusterView<'a>, namespace: &str, running: &[&'a Object]) -> CustomMembers<'a> {
    let mut cluster = cluster.clone();
    cluster.extent = Extent::Everything;
    let cluster = &cluster;
    let mut all = cluster.custom_resources(namespace);
    all.extend(warned_about(cluster, namespace));
    let with_uid = all.iter().filter(|object| !object.meta.uid.is_empty());
    let by_uid: BTreeMap<_, _> = with_uid.map(|object| (object.meta.uid.as_str(), *object)).collect();
    let owners = |object: &'a Object| {
        object.meta.owner_references.iter().filter_map(|owner| by_uid.get(owner.uid.as_str()).copied())
    };
    let (mut above_pods, mut pending) = (BTreeSet::new(), running.to_vec());
    while let Some(object) = pending.pop() {
        pending.extend(owners(object).filter(|owner| above_pods.insert(owner.meta.uid.as_str())));
    }
    let is_member = |object: &&'a Object| {
        let has_pods = above_pods.contains(object.meta.uid.as_str());
        let is_of_pod =
            object.meta.owner_references.iter().any(|owner| [Kind::POD, Kind::NODE].contains(&owner.kind()));
        // Only an owner can tell which of its runs are current, and the pods under a resource are found from its topmost owner.
        let has_owner = owners(object).any(|owner| owner.meta.namespace == object.meta.namespace);
        let is_judged_by_owner = has_owner && (has_pods || object.kind.is_kept_as_history());
        let is_over = object.kind.is_kept_as_history() && cluster.has_lasted(object.ended(), RECENT_RUN_SECONDS);
        !is_of_pod && !is_judged_by_owner && (has_pods || !is_over && has_something_to_say(cluster, object))
    };
    let members: Vec<_> = all.iter().copied().filter(is_member).collect();
    let looks_for_pods = |object: &&&Object| !object.meta.namespace.is_empty() && !object.never_runs_pods();
    let mut covered: BTreeSet<_> = members.iter().filter(looks_for_pods).map(|object| &*object.meta.uid).collect();
    let between = || all.iter().filter(|object| above_pods.contains(&*object.meta.uid));
    for object in (0..owners::LONGEST_CHAIN).flat_map(|_| between()) {
        if owners(object).any(|owner| covered.contains(&*owner.meta.uid)) {
            covered.insert(&object.meta.uid);
        }
    }
    CustomMembers { members, owners_of_workloads: covered }
}

/// Most resources without a status are only configuration, and would crowd the report as not judged.
fn has_something_to_say<'a>(cluster: &ClusterView<'a>, object: &'a Object) -> bool {
    let mut assessment = Assessment::default();
    object.has_status() || object.meta.is_deleting() || {
        custom::assess(cluster, object, &mut assessment);
        assessment.verdict() != Verdict::Healthy
    }
}

/// A user who may get a kind but not list it still finds the resources that have a Warning event, where the namespace's events are
/// read whole.
fn warned_about<'a>(cluster: &ClusterView<'a>, namespace: &str) -> Vec<&'a Object> {
    let events = cluster.whole(&cluster.scope(Kind::EVENT, namespace)).and_then(Lookup::found).unwrap_or_default();
    let warnings = events
        .iter()
        .filter_map(Object::event)
        .filter(|event| event.is_warning() && event.involved_object.kind != "Pod");
    let about = |event: Typed<'_, Event>| {
        let about = &event.object.to_value()["involvedObject"];
        let kind = Kind::from_api_version(about["apiVersion"].as_str()?, about["kind"].as_str()?);
        let is_wanted = kind.is_custom() && !kind.is_only_record() && about["namespace"] == namespace;
        is_wanted.then(|| (kind, event.involved_object.name.clone()))
    };
    let named: BTreeSet<_> = warnings.filter(|_| !cluster.reader.is_file()).filter_map(about).collect();
    named.into_iter().filter_map(|(kind, name)| cluster.get(kind, namespace, &name).found()).collect()
}
