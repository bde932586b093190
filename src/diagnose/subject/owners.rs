//! Walks up from an object: to the workload that owns it, and to the deployer or Helm release that put it there.

use crate::diagnose::deployer::{argocd, flux};
use crate::diagnose::read::{ClusterView, Lookup};
use crate::model::{Kind, Object};
use crate::report::Manager;

/// Owners may form a cycle. Real chains are far shorter than this.
pub(super) const LONGEST_CHAIN: usize = 16;

/// What owns an object directly. A pod of a Deployment skips its ReplicaSet, which saves a round trip.
pub(super) struct Owner<'a> {
    pub kind: Kind,
    pub name: &'a str,
    pub object: Lookup<&'a Object>,
}

/// `None` if nothing that controls pods owns the object. A static pod is owned by its Node, and some tools make a
/// ConfigMap or a Secret the owner only to have the object deleted along with it.
pub(super) fn owner<'a>(cluster: &ClusterView<'a>, object: &'a Object) -> Option<Owner<'a>> {
    let reference = object
        .meta
        .owner_references
        .iter()
        .find(|owner| !owner.kind().is_plain_config() && owner.kind() != Kind::POD)?;
    let get =
        |kind: &Kind, name: &str| cluster.get_scoped_or_not(&cluster.scope(kind.clone(), &object.meta.namespace), name);
    let hash = object.meta.label("pod-template-hash").filter(|_| reference.kind() == Kind::REPLICA_SET);
    if let Some(name) = hash.and_then(|hash| reference.name.strip_suffix(hash)?.strip_suffix('-')) {
        let deployment = get(&Kind::DEPLOYMENT, name);
        if !matches!(deployment, Lookup::Absent) {
            return Some(Owner { kind: Kind::DEPLOYMENT, name, object: deployment });
        }
    }
    let found =
        get(&reference.kind(), &reference.name).and_then(|object| reference.is(object).then_some(object).into());
    Some(Owner { kind: reference.kind(), name: &reference.name, object: found })
}

/// The object, and then each of its owners that could be read.
pub(super) fn chain<'a>(cluster: &ClusterView<'a>, object: &'a Object) -> Vec<&'a Object> {
    std::iter::successors(Some(object), |below| owner(cluster, below)?.object.found()).take(LONGEST_CHAIN).collect()
}

/// The object's owners, nearest first, and then whatever deployed the last of them.
pub(super) fn managers<'a>(cluster: &ClusterView<'a>, object: &'a Object) -> Vec<Manager> {
    let chain = chain(cluster, object);
    let named = |kind: &Kind, namespace: &str, name: &str| Manager {
        kind: kind.name.to_string(),
        namespace: namespace.to_owned(),
        name: name.to_owned(),
        revision: None,
    };
    let top = chain[chain.len() - 1];
    let owners = chain[1..].iter().map(|object| named(&object.kind, &object.meta.namespace, &object.meta.name));
    let unread = owner(cluster, top).filter(|owner| owner.object.failure().is_some());
    let unread = unread.map(|owner| named(&owner.kind, &top.meta.namespace, owner.name));
    let deployer = unread.is_none().then(|| deployer(cluster, top)).flatten();
    owners.chain(unread).chain(deployer).collect()
}

/// Flux installs a chart through Helm, so its labels come before Helm's annotations. Argo CD only renders a chart, and
/// leaves none.
pub(super) fn deployer(cluster: &ClusterView<'_>, object: &Object) -> Option<Manager> {
    flux::manager(cluster, object)
        .or_else(|| helm_release(object))
        .or_else(|| argocd::tracking::manager(cluster, object))
}

pub const RELEASE_NAME: &str = "meta.helm.sh/release-name";

pub const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";

pub fn helm_release(object: &Object) -> Option<Manager> {
    let meta = &object.meta;
    Some(Manager {
        kind: Manager::HELM_RELEASE.into(),
        namespace: meta.annotation(RELEASE_NAMESPACE).unwrap_or(&meta.namespace).to_owned(),
        name: meta.annotation(RELEASE_NAME)?.to_owned(),
        revision: meta.label("helm.sh/chart").or(meta.label("chart")).map(str::to_owned),
    })
}

/// The object through which a workload's template is changed: its Application, or the workload itself if nothing deploys it.
/// `None` for other deployers, which would undo a change to the workload.
pub(super) fn source_of_template<'a>(cluster: &ClusterView<'a>, object: &'a Object) -> Option<&'a Object> {
    let top = chain(cluster, object).pop()?;
    match deployer(cluster, top) {
        Some(_) => argocd::tracking::application(cluster, top).map(|app| app.object),
        None => Some(top),
    }
}
