//! Deployers are the objects that apply other objects, such as Argo CD's Application. This module picks the deployer by
//! the kind, and is the only way into a deployer's children.

pub mod argocd;
pub mod awaited;
mod descent;
pub mod flux;
mod older;
mod refresh;
pub mod revision;
pub mod selection;
pub mod way_back;

pub use descent::Descent;

use super::finding::{Assessment, Need, fold};
use super::read::{ClusterView, Reader};
use super::resource;
use crate::model::flux::{Flux, bare_revision};
use crate::model::{Kind, Object};
use crate::report;

/// The program that reconciles objects of a kind, if they deploy other objects.
pub fn of_kind(kind: &Kind) -> Option<report::Deployer> {
    let deployer = if kind.is_flux() { report::Deployer::Flux } else { report::Deployer::ArgoCd };
    kind.is_deployer().then_some(deployer)
}

/// Assesses a target, and fills in its resources and what its deployer says of it. The symptoms come back folded.
pub fn assess_target<'a>(cluster: &ClusterView<'a>, object: &'a Object, target: &mut report::Target) -> Assessment {
    let mut assessment = assess_target_by_kind(cluster, object, target);
    if object.kind.has_revisions() {
        way_back::add(cluster, object, &mut assessment);
    }
    awaited::apply(cluster.reader.question(), Some(object), &mut assessment, target);
    selection::apply_to_target(cluster.reader, object, &mut assessment, target);
    assessment
}

fn assess_target_by_kind<'a>(cluster: &ClusterView<'a>, object: &'a Object, target: &mut report::Target) -> Assessment {
    let descent = Descent::new(cluster, Some(object), assess_by_kind);
    if let Some(app) = object.application() {
        return argocd::assess_target(cluster, &descent, app, target);
    }
    if flux::is_reconciled(object) {
        return flux::assess_target(cluster, &descent, object, target);
    }
    let (mut assessment, row) = descent.assess(cluster, object, &object.meta.namespace);
    assessment.symptoms = fold(cluster, assessment.symptoms);
    target.resources = vec![row];
    assessment
}

/// The top of a target that is a group of objects: a sweep, a file of manifests or a Helm release.
pub fn descent_of_group<'a>(cluster: &ClusterView<'a>, is_sweep: bool) -> Descent<'a> {
    Descent::new(cluster, None, if is_sweep { assess_in_sweep } else { assess_by_kind })
}

/// A sweep judges the workloads by themselves, so a deployer whose own status shows nothing wrong is not looked into.
fn assess_in_sweep<'a>(
    cluster: &ClusterView<'a>,
    descent: &Descent<'a>,
    object: &'a Object,
    namespace: &str,
) -> (Assessment, report::Resource) {
    let is_well = match object.application() {
        Some(app) => argocd::says_all_is_well(app),
        None => flux::is_reconciled(object) && flux::says_all_is_well(cluster, descent, object),
    };
    if is_well {
        (Assessment::proved(), resource::row(object, &[], &Assessment::proved()))
    } else {
        assess_by_kind(cluster, descent, object, namespace)
    }
}

/// A deployer, with the revision that it has last applied.
pub fn as_manager(deployer: &Object) -> report::Manager {
    let revision = match deployer.application() {
        Some(app) => Some(app.synced().join(", ")).filter(|revisions| !revisions.is_empty()),
        None => Flux(deployer).applied().map(|revision| bare_revision(revision).to_owned()),
    };
    report::Manager {
        kind: deployer.kind.name.to_string(),
        namespace: deployer.meta.namespace.clone(),
        name: deployer.meta.name.clone(),
        revision,
    }
}

fn assess_by_kind<'a>(
    cluster: &ClusterView<'a>,
    descent: &Descent<'a>,
    object: &'a Object,
    namespace: &str,
) -> (Assessment, report::Resource) {
    let is_live_set =
        object.kind == Kind::APPLICATION_SET && object.malformed().is_none() && !object.meta.is_deleting();
    let assessment = match object.application() {
        Some(app) => assess_child(cluster, descent, object, |below| argocd::assess_child(cluster, below, app)),
        None if is_live_set => argocd::assess_set(cluster, descent, object),
        None if flux::is_reconciled(object) => {
            assess_child(cluster, descent, object, |below| flux::assess_child(cluster, below, object))
        }
        None => return resource::assess(cluster, object, namespace),
    };
    let row = resource::row(object, &[], &assessment);
    (assessment, row)
}

/// Runs `assess` for a deployer that another one has applied. Each child counts once, however many parents lead to it.
fn assess_child<'a>(
    cluster: &ClusterView<'a>,
    descent: &Descent<'a>,
    child: &Object,
    assess: impl FnOnce(&Descent<'a>) -> Assessment,
) -> Assessment {
    if !descent.visit(cluster, child) {
        return Assessment::default();
    }
    let Some(below) = descent.deeper() else {
        let why = format!("{}s are followed only {} deep", child.kind.name, Descent::DEEPEST);
        cluster.note_unread(format!("what is under {}", child.title()), &why);
        return Assessment { unverified: vec![why], ..Assessment::default() };
    };
    let mut assessment = assess(&below);
    way_back::add(cluster, child, &mut assessment);
    for symptom in &mut assessment.symptoms {
        // A rule's sentence about a deployer's own failure does not name the deployer.
        let is_of_child = symptom.finding.resource == cluster.reference(child) && descent.root.is_some();
        if is_of_child && !symptom.finding.summary.contains(&child.title()) {
            symptom.finding.summary.insert_str(0, &format!("{}: ", child.title()));
        }
        symptom.needs.clear();
        symptom.is_inherited = true;
        symptom.withholds.push(Need::Health(cluster.reference(child)));
    }
    for line in [&mut assessment.under_way, &mut assessment.unverified, &mut assessment.notes].into_iter().flatten() {
        *line = format!("{}: {line}", child.title());
    }
    assessment
}

/// Asks for what `--refresh` means for a target. An object that is no deployer has nothing to refresh.
pub fn want_refreshes<'a>(reader: &'a Reader<'a>, object: &'a Object) {
    if let Some(app) = object.application() {
        if !reader.question().refreshes_by_default() || !app.is_pinned() && !app.skips_reconcile() {
            reader.want_refresh(object);
        }
    } else if flux::is_reconciled(object) {
        let home = ClusterView::home(reader);
        flux::want_refreshes(&home, &Descent::new(&home, Some(object), assess_by_kind), object);
    }
}
