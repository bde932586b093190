//! The Applications and Flux objects that a sweep judges: those that live in its namespace, and those that deploy to it.

use std::collections::BTreeSet;

use crate::diagnose::deployer::{argocd, flux};
use crate::diagnose::finding::Assessment;
use crate::diagnose::read::{ClusterView, Lookup};
use crate::model::flux::Flux;
use crate::model::{Kind, Object};
use crate::report::Reference;
use crate::snapshot::FailureKind;

const SOURCES: [Kind; 4] = [Kind::GIT_REPOSITORY, Kind::OCI_REPOSITORY, Kind::HELM_REPOSITORY, Kind::BUCKET];

/// An empty `namespace` stands for all.
pub(super) fn of_namespace<'a>(cluster: &ClusterView<'a>, namespace: &str) -> Vec<&'a Object> {
    let kinds = [
        (Kind::APPLICATION_SET, ""),
        (Kind::APPLICATION, argocd::access::USUAL_NAMESPACE),
        (Kind::KUSTOMIZATION, flux::USUAL_NAMESPACE),
        (Kind::HELM_RELEASE, flux::USUAL_NAMESPACE),
    ];
    let kinds = kinds.into_iter().chain(SOURCES.map(|kind| (kind, "")));
    let found = kinds.flat_map(|(kind, usual)| list(cluster, &kind, namespace, usual));
    found.filter(|object| ["", &object.meta.namespace].contains(&namespace) || deploys_to(object, namespace)).collect()
}

/// A kind with a `usual` namespace can deploy anywhere, so it is listed everywhere, or else where the user is likely to be
/// allowed to. A user who may list none of them still gets an answer about the workloads.
fn list<'a>(cluster: &ClusterView<'a>, kind: &Kind, namespace: &str, usual: &str) -> Vec<&'a Object> {
    let list = |namespace| cluster.reader.list(&cluster.scope(kind.clone(), namespace));
    let lists = match list(if usual.is_empty() { namespace } else { "" }) {
        Lookup::Unread(failure) if failure.cause == FailureKind::Forbidden && !usual.is_empty() => {
            let lists: Vec<_> =
                BTreeSet::from([usual, namespace]).into_iter().filter(|place| !place.is_empty()).map(list).collect();
            if lists.iter().all(|list| matches!(list, Lookup::Unread(_))) {
                cluster.note_unread(kind.plural(), failure.why);
            }
            lists
        }
        lookup => vec![lookup],
    };
    lists.into_iter().filter_map(Lookup::found).flatten().collect()
}

fn deploys_to(object: &Object, namespace: &str) -> bool {
    match object.application() {
        Some(app) => {
            let has_resource = || app.status.resources.iter().any(|resource| resource.id.namespace == namespace);
            app.spec.destination.is_own_cluster() && (app.spec.destination.namespace == namespace || has_resource())
        }
        None => {
            let flux = Flux(object);
            let has_entry = || flux.inventory().unwrap_or_default().iter().any(|(id, _)| id.namespace == namespace);
            object.kind.is_flux_deployer() && !flux.is_remote() && (flux.target_namespace() == namespace || has_entry())
        }
    }
}

/// A deployer that lives elsewhere may also deploy to other namespaces, and what fails there is no part of this sweep.
pub(super) fn keep_to(namespace: &str, deployer: &Object, assessment: &mut Assessment) {
    if ["", &deployer.meta.namespace].contains(&namespace) {
        return;
    }
    let is_elsewhere = |resource: &Reference| {
        !["", namespace].contains(&&*resource.namespace) && !Kind::new(&resource.group, &resource.kind).has_revisions()
    };
    if assessment.symptoms.extract_if(.., |symptom| symptom.finding.resources().all(is_elsewhere)).count() > 0 {
        assessment.under_way.clear();
    }
}
