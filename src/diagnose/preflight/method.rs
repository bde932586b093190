//! The request that each deployer makes for a manifest.

use super::change::Manifest;
use super::deployer::{MANAGED_BY, Program, field_managers, has_flux_mark, has_own_option};
use crate::diagnose::deployer::argocd::tracking::{LABELS, TRACKING_ID};
use crate::diagnose::subject::{RELEASE_NAME, RELEASE_NAMESPACE};
use crate::model::{Kind, Labels, Object};
use crate::snapshot::Trial;
use crate::snapshot::preflight::{Applying, Sender};
use crate::snapshot::redact::LAST_APPLIED;

const CLIENT_SIDE_MANAGER: &str = "kubectl-client-side-apply";

pub struct Method {
    pub trial: Trial,
    pub sender: Sender,
    /// Whether it deletes the object and creates it again, if the API server finds the update invalid.
    pub recreates: bool,
}

/// `live` is `None` if there is no such object, or if the deployer deletes it first.
pub fn of(manifest: &Manifest<'_>, live: Option<&Object>, flags: Applying) -> Method {
    let mut method = match manifest.deployer.program {
        Program::Kubectl => of_kubectl(manifest, live, flags),
        Program::Helm | Program::HelmController => of_helm(manifest, live, flags),
        Program::ArgoCd => of_argocd(manifest, live),
        Program::KustomizeController => of_kustomize_controller(manifest, live),
    };
    // A hook's leftover would be deleted first, but is still there for the dry run, and an apply would meet it.
    if live.is_none() && (method.trial != Trial::Apply || manifest.is_hook || !manifest.has_name()) {
        method.trial = Trial::Create;
    }
    method
}

/// <https://github.com/kubernetes/kubectl/blob/v0.34.0/pkg/cmd/apply/apply.go>
fn of_kubectl(manifest: &Manifest<'_>, live: Option<&Object>, flags: Applying) -> Method {
    let deployer = &manifest.deployer;
    let usual = if deployer.applies_server_side() { "kubectl" } else { CLIENT_SIDE_MANAGER };
    let mut method = like_kubectl(deployer.applies_server_side(), deployer.manager.as_deref().unwrap_or(usual), live);
    (method.sender.is_strict, method.sender.forces_conflicts) = (true, flags.forces_conflicts);
    method
}

/// A server-side apply takes over the fields of the client-side applies before it.
fn like_kubectl(is_server_side: bool, manager: &str, live: Option<&Object>) -> Method {
    let earlier = live.into_iter().flat_map(field_managers).filter(|other| is_server_side && !other.is_server_side);
    let earlier =
        earlier.filter(|it| it.name == CLIENT_SIDE_MANAGER || it.annotations.iter().any(|key| key == LAST_APPLIED));
    let predecessors = earlier.map(|other| other.name).collect();
    let sender = Sender { manager: manager.into(), keeps_copy: !is_server_side, predecessors, ..Sender::default() };
    Method { trial: if is_server_side { Trial::Apply } else { Trial::Patch }, sender, recreates: false }
}

/// helm-controller always forces conflicts.
/// <https://github.com/helm/helm/blob/v4.2.4/pkg/kube/client.go>
fn of_helm(manifest: &Manifest<'_>, live: Option<&Object>, flags: Applying) -> Method {
    let deployer = &manifest.deployer;
    let is_flux = deployer.program == Program::HelmController;
    let mut sender = Sender {
        manager: deployer.manager.as_deref().unwrap_or(if is_flux { "helm-controller" } else { "helm" }).into(),
        forces_conflicts: is_flux || flags.forces_conflicts,
        labels: flux_labels(manifest, live, &Kind::HELM_RELEASE),
        ..Sender::default()
    };
    if !manifest.is_hook {
        sender.labels.insert(MANAGED_BY.into(), "Helm".into());
        let marks =
            deployer.release.iter().flat_map(|it| [(RELEASE_NAME, &it.name), (RELEASE_NAMESPACE, &it.namespace)]);
        sender.annotations = marks.map(|(key, value)| (key.into(), value.clone())).collect();
    }
    let trial = match deployer.applies_server_side() {
        true => Trial::Apply,
        false if manifest.setting("/spec/upgrade/force") == true => Trial::Replace,
        false => Trial::Patch,
    };
    Method { trial, sender, recreates: false }
}

/// Argo CD reads `Force=true` only from the manifest and the live object, and not from the Application.
/// <https://github.com/argoproj/argo-cd/blob/v3.4.0/gitops-engine/pkg/sync/sync_context.go>
fn of_argocd(manifest: &Manifest<'_>, live: Option<&Object>) -> Method {
    let deployer = &manifest.deployer;
    let is_annotated =
        |option| [Some(manifest.object), live].into_iter().flatten().any(|it| has_own_option(it, option));
    // Without the Application, the way in which the live object was last written stands in for its options.
    let is_unread = deployer.object.is_none() && deployer.has_applied;
    let is_server_side = !has_own_option(manifest.object, "ServerSideApply=false")
        && (manifest.has_option("ServerSideApply=true") || is_unread && deployer.applies_server_side());
    let mut method = like_kubectl(is_server_side, "argocd-controller", live);
    let has_copy = |live| field_managers(live).iter().any(|it| it.annotations.iter().any(|key| key == LAST_APPLIED));
    let was_replaced = is_unread && !deployer.applies_server_side() && live.is_some_and(|live| !has_copy(live));
    let is_forced = is_annotated("Force=true");
    if manifest.has_option("Replace=true") || is_annotated("Replace=true") || was_replaced {
        let is_kept = *manifest.kind() == Kind::NAMESPACE || manifest.is_crd();
        method.trial = if is_forced && !is_kept { Trial::Create } else { Trial::Replace };
        method.sender = Sender { manager: method.sender.manager, ..Sender::default() };
    } else {
        // `kubectl auth reconcile` runs first, and makes a binding anew if its role is another.
        let is_binding =
            manifest.kind().group == "rbac.authorization.k8s.io" && manifest.kind().name.ends_with("Binding");
        method.recreates = is_forced && !is_server_side || is_binding;
    }
    method.sender.forces_conflicts = true;
    // An installation tracks objects by this annotation, or else by a label.
    method.sender.annotations = kept(live.map(|live| &live.meta.annotations), &[TRACKING_ID]);
    if method.sender.annotations.is_empty() {
        method.sender.labels = kept(live.map(|live| &live.meta.labels), &LABELS);
    }
    method
}

/// <https://github.com/fluxcd/kustomize-controller/blob/v1.9.4/internal/controller/kustomization_controller.go>
fn of_kustomize_controller(manifest: &Manifest<'_>, live: Option<&Object>) -> Method {
    let is_set =
        |key, value| [Some(manifest.object), live].into_iter().flatten().any(|it| has_flux_mark(it, key, value));
    let earlier = live.into_iter().flat_map(field_managers).map(|other| other.name).filter(|_| !is_set("ssa", "merge"));
    let sender = Sender {
        manager: "kustomize-controller".into(),
        forces_conflicts: true,
        predecessors: earlier.filter(|name| name.starts_with("kubectl") || name == "before-first-apply").collect(),
        labels: flux_labels(manifest, live, &Kind::KUSTOMIZATION),
        ..Sender::default()
    };
    Method {
        trial: Trial::Apply,
        sender,
        recreates: manifest.setting("/spec/force") == true || is_set("force", "enabled"),
    }
}

/// The labels by which a Flux object of this kind marks what it applies.
fn flux_labels(manifest: &Manifest<'_>, live: Option<&Object>, kind: &Kind) -> Labels {
    let [name, namespace] = ["name", "namespace"].map(|key| format!("{}/{key}", kind.group));
    match manifest.deployer.object.filter(|object| object.kind == *kind) {
        Some(object) => [(name, object.meta.name.clone()), (namespace, object.meta.namespace.clone())].into(),
        None if manifest.deployer.program == Program::Helm => Labels::new(),
        None => kept(live.map(|live| &live.meta.labels), &[&name, &namespace]),
    }
}

fn kept(entries: Option<&Labels>, keys: &[&str]) -> Labels {
    keys.iter().filter_map(|key| Some(((*key).to_owned(), entries?.get(*key)?.clone()))).collect()
}
