//! Works out what will apply a change: from the target and the flags, or else from the marks on the live objects.

use serde::Deserialize;

use crate::diagnose::deployer::argocd::tracking;
use crate::diagnose::read::{ClusterView, Lookup};
use crate::diagnose::subject::{RELEASE_NAME, helm_release};
use crate::model::flux::{Flux, Id};
use crate::model::{Kind, Object};
use crate::snapshot::preflight::{Applying, FIELD_MANAGERS, FieldManager, Tool};
use crate::snapshot::redact::LAST_APPLIED;

pub const MANAGED_BY: &str = "app.kubernetes.io/managed-by";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Kubectl,
    Helm,
    ArgoCd,
    KustomizeController,
    HelmController,
}

/// How it is known which program applies the change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    Guess,
    Marks,
    Stated,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Release {
    pub namespace: String,
    pub name: String,
}

#[derive(Clone)]
pub struct Deployer<'a> {
    pub program: Program,
    pub basis: Basis,
    /// `None` until a flag or an object that the program has applied shows it.
    pub is_server_side: Option<bool>,
    /// Its name in `managedFields`, if an object shows it. Helm goes by the name of its executable.
    pub manager: Option<String>,
    /// The Application, Kustomization or HelmRelease, if it could be read.
    pub object: Option<&'a Object>,
    pub release: Option<Release>,
    /// Whether it has applied some object of the change before.
    pub has_applied: bool,
}

/// What the command line says.
pub struct Stated<'a> {
    pub flags: Applying,
    pub object: Option<&'a Object>,
    pub release: Option<Release>,
}

pub fn field_managers(live: &Object) -> Vec<FieldManager> {
    Vec::deserialize(live.at(&format!("/{FIELD_MANAGERS}"))).unwrap_or_default()
}

/// Whether the object is annotated with one of Argo CD's sync options.
pub fn has_own_option(object: &Object, option: &str) -> bool {
    object
        .meta
        .annotation("argocd.argoproj.io/sync-options")
        .is_some_and(|list| list.split(',').any(|it| it.trim() == option))
}

/// Whether kustomize-controller is told to leave the object as it is.
pub fn is_skipped_by_flux(manifest: &Object, live: Option<&Object>) -> bool {
    let is_exempt = |object| has_flux_mark(object, "reconcile", "disabled") || has_flux_mark(object, "ssa", "ignore");
    is_exempt(manifest) || live.is_some_and(|live| is_exempt(live) || has_flux_mark(manifest, "ssa", "ifnotpresent"))
}

/// Flux takes a label and an annotation alike.
pub fn has_flux_mark(object: &Object, key: &str, value: &str) -> bool {
    let key = format!("{}/{key}", Kind::KUSTOMIZATION.group);
    [object.meta.label(&key), object.meta.annotation(&key)]
        .into_iter()
        .flatten()
        .any(|it| it.eq_ignore_ascii_case(value))
}

impl Release {
    pub fn of(live: &Object) -> Option<Self> {
        helm_release(live).map(|release| Self { namespace: release.namespace, name: release.name })
    }
}

impl<'a> Deployer<'a> {
    pub fn new(program: Program, basis: Basis) -> Self {
        Self { program, basis, is_server_side: None, manager: None, object: None, release: None, has_applied: false }
    }

    /// An object keeps the marks of earlier deployers, so they are looked for in the order in which teams move between them,
    /// latest first.
    pub fn of_marks(cluster: &ClusterView<'a>, live: &Object) -> Option<Self> {
        let managers = field_managers(live);
        let last = |fits: &dyn Fn(&FieldManager) -> bool| managers.iter().rev().find(|manager| fits(manager));
        let owner_of = |key: &str| last(&|manager| manager.annotations.iter().any(|owned| owned == key));
        let of_argocd = last(&|manager| manager.name.starts_with("argocd"));
        let (program, manager, object) = if let Some(Id { kind, namespace, name }) = Id::of_applier(live) {
            let object = cluster.reader.get(&cluster.scope(kind.clone(), &namespace), &name).found();
            match kind == Kind::HELM_RELEASE {
                true => (Program::HelmController, owner_of(RELEASE_NAME), object),
                false => (Program::KustomizeController, None, object),
            }
        } else if of_argocd.is_some() {
            (Program::ArgoCd, of_argocd, tracking::application(cluster, live).map(|app| app.object))
        } else if Release::of(live).is_some() {
            // After `helm upgrade` with another method, the annotation's owner has two entries, and the later one counts.
            let owner = owner_of(RELEASE_NAME).filter(|owner| !owner.name.starts_with("kubectl"));
            let name = owner.map_or("helm", |owner| &owner.name);
            (Program::Helm, last(&|manager| manager.name == name), None)
        } else {
            let client_side = owner_of(LAST_APPLIED).filter(|manager| !manager.is_server_side);
            let server_side = last(&|manager| manager.is_server_side && manager.name == "kubectl")
                .or_else(|| last(&|manager| manager.is_server_side && manager.annotations != [LAST_APPLIED]));
            (Program::Kubectl, Some(client_side.or(server_side)?), None)
        };
        Some(Self {
            is_server_side: manager.map(|manager| manager.is_server_side),
            manager: manager.map(|manager| manager.name.clone()),
            object,
            release: Release::of(live).filter(|_| matches!(program, Program::Helm | Program::HelmController)),
            has_applied: true,
            ..Self::new(program, Basis::Marks)
        })
    }

    /// The deployer of the change as a whole. `objects` has each manifest with its live object, and `marked` the deployer
    /// of each live object that shows one.
    pub fn of_change(stated: &Stated<'a>, objects: &[(&Object, Lookup<&Object>)], marked: &[&Self]) -> Self {
        if let Some(program) = stated.program(marked) {
            let fits = |other: &&Self| {
                other.program == program && (stated.release.is_none() || other.release == stated.release)
            };
            let seen = commonest(marked.iter().copied().filter(fits));
            return stated.amend(Self { basis: Basis::Stated, ..seen.unwrap_or(Self::new(program, Basis::Stated)) });
        }
        // An upgrade fails on any object that is not the release's, so one object of a release makes Helm the one to try.
        // Argo CD and Flux take over what kubectl has applied.
        let of = |program| marked.iter().copied().filter(move |other| other.program == program);
        let seen = commonest(of(Program::Helm))
            .or_else(|| commonest(marked.iter().copied().filter(|other| other.program != Program::Kubectl)))
            .or_else(|| commonest(of(Program::Kubectl)));
        let is_helms = |object: &Object| object.meta.label(MANAGED_BY) == Some("Helm");
        let annotates = |key: &str| objects.iter().any(|(manifest, _)| manifest.meta.annotation(key).is_some());
        // `helm template | kubectl apply` leaves the chart's label on the live objects.
        let is_new_chart = objects.iter().any(|(manifest, _)| is_helms(manifest))
            && !objects.iter().any(|(_, live)| live.clone().found().is_some_and(is_helms));
        match seen {
            Some(seen) if seen.program != Program::Kubectl || !is_new_chart => {
                let is_outnumbered = 2 * of(seen.program).count() < marked.len();
                let is_partly_read = objects.iter().any(|(_, live)| live.failure().is_some());
                Self { basis: if is_outnumbered || is_partly_read { Basis::Guess } else { Basis::Marks }, ..seen }
            }
            None if annotates("argocd.argoproj.io/hook") || annotates("argocd.argoproj.io/sync-options") => {
                Self::new(Program::ArgoCd, Basis::Guess)
            }
            _ if is_new_chart || annotates("helm.sh/hook") => Self::new(Program::Helm, Basis::Guess),
            _ => Self::new(Program::Kubectl, Basis::Guess),
        }
    }

    pub fn has_written(&self, live: &Object) -> bool {
        field_managers(live).iter().any(|other| Some(&other.name) == self.manager.as_ref())
    }

    pub fn is_helm(&self) -> bool {
        matches!(self.program, Program::Helm | Program::HelmController)
    }

    /// Helm 4 applies a new release server-side, and keeps to the method of a release that exists.
    pub fn applies_server_side(&self) -> bool {
        self.is_server_side.unwrap_or(self.is_helm()) || self.program == Program::KustomizeController
    }

    pub fn title(&self) -> String {
        let side = if self.applies_server_side() { "server-side" } else { "client-side" };
        match self.program {
            Program::Kubectl => format!("a {side} kubectl apply"),
            Program::Helm => format!("a {side} Helm {}", if self.has_applied { "upgrade" } else { "install" }),
            Program::ArgoCd if self.object.is_none() => "an Argo CD sync without the Application's options".into(),
            Program::ArgoCd => "an Argo CD sync".into(),
            Program::KustomizeController => "a Flux Kustomization".into(),
            Program::HelmController => "a Flux HelmRelease".into(),
        }
    }
}

impl<'a> Stated<'a> {
    fn program(&self, marked: &[&Deployer<'_>]) -> Option<Program> {
        let has = |program| marked.iter().any(|other| other.program == program);
        Some(match (self.object.map(|object| &object.kind), self.flags.with) {
            (_, Some(Tool::Kubectl | Tool::KubectlServerSide)) => Program::Kubectl,
            (_, Some(Tool::Helm3 | Tool::Helm4)) => Program::Helm,
            (_, Some(Tool::Argocd)) => Program::ArgoCd,
            (Some(kind), _) if *kind == Kind::HELM_RELEASE => Program::HelmController,
            (Some(kind), _) if *kind == Kind::KUSTOMIZATION => Program::KustomizeController,
            (_, Some(Tool::Flux)) if has(Program::HelmController) || self.release.is_some() => Program::HelmController,
            (_, Some(Tool::Flux)) => Program::KustomizeController,
            (Some(_), None) => Program::ArgoCd,
            (None, None) if self.release.is_some() || self.flags.takes_ownership => Program::Helm,
            (None, None) => return None,
        })
    }

    fn amend(&self, mut deployer: Deployer<'a>) -> Deployer<'a> {
        let is_server_side = match self.flags.with {
            Some(Tool::Kubectl | Tool::Helm3) => Some(false),
            Some(Tool::KubectlServerSide) => Some(true),
            Some(Tool::Helm4) => deployer.is_server_side.or(Some(true)),
            _ => deployer.is_server_side,
        };
        // kubectl has a manager's name for each method.
        if deployer.program == Program::Kubectl && is_server_side != deployer.is_server_side {
            deployer.manager = None;
        }
        let of_object = self.object.filter(|object| object.kind == Kind::HELM_RELEASE).map(Flux);
        let of_object =
            of_object.map(|it| Release { namespace: it.target_namespace().into(), name: it.release_name() });
        let release = self.release.clone().or(of_object).or(deployer.release);
        Deployer { is_server_side, object: self.object.or(deployer.object), release, ..deployer }
    }
}

/// Of equally common deployers, the one that comes first.
fn commonest<'d, 'a: 'd>(all: impl Iterator<Item = &'d Deployer<'a>>) -> Option<Deployer<'a>> {
    let mut counts: Vec<(&Deployer<'a>, usize)> = Vec::new();
    for deployer in all {
        let is_same = |other: &Deployer<'_>| {
            (other.program, &other.release, other.is_server_side)
                == (deployer.program, &deployer.release, deployer.is_server_side)
        };
        match counts.iter_mut().find(|(other, _)| is_same(other)) {
            Some((_, count)) => *count += 1,
            None => counts.push((deployer, 1)),
        }
    }
    counts.into_iter().rev().max_by_key(|(_, count)| *count).map(|(deployer, _)| deployer.clone())
}
