//! `--preflight`: says what would stand in the way of a change that has not been applied.

mod change;
mod claims;
mod deployer;
mod images;
mod judges;
mod method;
mod obstacles;
mod own_checks;
mod plan;
mod quota;
mod references;
mod refusal;
mod trial;
mod usage;
mod workload;

use std::collections::BTreeSet;

use self::change::{ChangeSet, Manifest};
use self::deployer::{Basis, Release, Stated};
use self::obstacles::Obstacles;
use self::quota::Demand;
use self::trial::Attempt;
use super::BadQuestion;
use super::read::FailedReads;
use super::subject::{Subject, named_target, resolve};
use crate::diagnose::deployer::argocd;
use crate::diagnose::finding::fold;
use crate::diagnose::read::{ClusterView, Reader};
use crate::model::flux::Flux;
use crate::model::{Kind, Object, PodTemplate};
use crate::report::words::{counted, listed};
use crate::report::{self, Form, Manager, Outcome, Verdict};
use crate::snapshot::{Preflight, Target};

const CANNOT_KNOW: &str = "A preflight cannot know whether Secrets exist, images can be pulled, pods find a node, \
                           volumes get provisioned or containers run";

pub(super) fn judge<'a>(reader: &'a Reader<'a>, preflight: &Preflight) -> Result<report::Target, BadQuestion> {
    let question = reader.question();
    let release = if let [Target::HelmRelease(name)] = &question.targets[..] { Some(name) } else { None };
    let mut subjects = if question.targets.is_empty() || release.is_some() { Vec::new() } else { resolve(reader)? };
    let object = match (subjects.pop(), subjects.is_empty()) {
        (None, _) => None,
        (Some(Subject::Unknown(target) | Subject::Absent(target)), true) => return Ok(*target),
        (Some(Subject::Object(object)), true) if object.kind.is_deployer() => Some(object),
        _ => {
            let takes = "beside its manifests, --preflight takes at most one Application, Flux object or Helm release";
            return Err(BadQuestion(takes.into()));
        }
    };
    let (application, flux) = (object.and_then(Object::application), object.filter(|it| it.kind.is_flux()).map(Flux));
    // Beside an Application or a Flux object, -n says where that is.
    let namespace = match (application, flux) {
        (Some(app), _) => app.view.spec.destination.namespace.as_str(),
        (_, Some(flux)) => flux.target_namespace(),
        _ => question.namespace.as_deref().unwrap_or(reader.default_namespace()),
    };
    let namespace = if namespace.is_empty() { "default" } else { namespace };
    let release = release.map(|name| Release { namespace: namespace.into(), name: name.clone() });
    let stated = Stated { flags: preflight.applying.unwrap_or_default(), object, release };
    let home = ClusterView::home(reader);
    let mut cluster = application.map_or_else(|| home.clone(), |app| argocd::destination_by_kubeconfig(&home, app));
    cluster.source = Some(preflight.name.clone()).filter(|name| name != "stdin");

    let mut target = named_target(&Kind::new("", "Manifests"), "", &preflight.name);
    target.form = Form::Manifests;
    target.managed_by.extend(object.map(manager));
    let mut obstacles = Obstacles::default();
    if flux.is_some_and(Flux::is_remote) {
        obstacles.untried("the manifests", "spec.kubeConfig sends them to another cluster");
        obstacles.advise("Run the preflight against that cluster, with --applied-with flux and no target.", None);
    } else if cluster.is_reachable {
        let change = ChangeSet::read(cluster.clone(), preflight, &stated, namespace, &mut obstacles);
        target.resources = try_all(&change, &mut obstacles);
    } else {
        obstacles.untried("the manifests", format!("no kubeconfig context is known to lead to {}", cluster.name));
        obstacles.advise("Name the destination's context with --destination-context.", None);
    }
    let mut assessment = obstacles.into_assessment(&cluster);
    assessment.symptoms = fold(&cluster, assessment.symptoms);
    if assessment.verdict() == Verdict::Healthy {
        assessment.notes.insert(0, CANNOT_KNOW.into());
    }
    // Whatever was not tried or not read is among the obstacles.
    assessment.is_proved = true;
    assessment.conclude(&FailedReads::default(), &mut target);
    target.outcome = Some(Outcome::Preflight);
    target.unread = cluster.unread();
    Ok(target)
}

fn manager(object: &Object) -> Manager {
    let (namespace, name) = (object.meta.namespace.clone(), object.meta.name.clone());
    Manager { kind: object.kind.name.to_string(), namespace, name, revision: None }
}

fn note_deployer(change: &ChangeSet<'_>, obstacles: &mut Obstacles) {
    let all: BTreeSet<_> = change.applied().map(|manifest| manifest.deployer.title()).collect();
    let basis = match change.deployer.basis {
        Basis::Stated => "",
        Basis::Marks => ", going by the live objects' marks",
        Basis::Guess => ", which is a guess that --applied-with can correct",
    };
    if !change.is_old_recording && !all.is_empty() {
        obstacles.note(format!("Tried as {}{basis}", listed(all, 3)));
    }
}

/// Tries each manifest and what its controller would create, and then the quotas, which all of them share.
fn try_all(change: &ChangeSet<'_>, obstacles: &mut Obstacles) -> Vec<report::Resource> {
    let (mut demands, mut secrets) = (Vec::new(), Vec::new());
    note_deployer(change, obstacles);
    for manifest in change.applied() {
        if *manifest.kind() == Kind::SECRET {
            secrets.push(manifest.title());
        } else {
            demands.extend(try_one(change, manifest, obstacles));
        }
    }
    quota::check(change, &demands, obstacles);
    judges::note_new_rules(change, obstacles);
    if change.applied().count() == secrets.len() {
        obstacles.untried("the manifests", format!("none of the {} is sent", counted(change.all.len(), "object")));
    }
    if !secrets.is_empty() {
        obstacles.note(format!("Not tried, since this plugin never sends a Secret: {}", listed(secrets, 3)));
    }
    change.all.iter().map(row).collect()
}

fn try_one<'c>(change: &'c ChangeSet<'_>, manifest: &'c Manifest<'c>, obstacles: &mut Obstacles) -> Vec<Demand<'c>> {
    if !change.is_pending && own_checks::stop(change, manifest, obstacles) {
        return Vec::new();
    }
    let sent = trial::of_manifest(change, manifest);
    let is_refused = refusal::judge(change, manifest, &manifest.title(), &sent, obstacles);
    if is_refused || matches!(sent.attempt, Attempt::Pending) {
        return Vec::new();
    }
    if PodTemplate::of(&manifest.value).is_some() {
        return workload::check(change, manifest, &sent, obstacles);
    }
    let stored = sent.object().map_or_else(|| manifest.value.clone(), |object| object.to_value());
    if *manifest.kind() == Kind::CLAIM {
        claims::check_class(change, manifest, &stored, obstacles);
    }
    // The API server gives a resource version only to what it has stored.
    let is_new = sent.object().is_some_and(|object| object.meta.resource_version.is_empty());
    Vec::from_iter(is_new.then(|| Demand::of_objects(manifest, manifest.kind().clone(), usage::of_object(&stored), 1)))
}

fn row(manifest: &Manifest<'_>) -> report::Resource {
    let template = PodTemplate::of(&manifest.value).filter(|_| manifest.is_applied);
    report::Resource {
        group: manifest.kind().group.to_string(),
        kind: manifest.kind().name.to_string(),
        namespace: manifest.own_namespace().to_owned(),
        name: manifest.name().to_owned(),
        hook: manifest.is_hook,
        ignored: !manifest.is_applied,
        images: template.into_iter().flat_map(PodTemplate::images).map(str::to_owned).collect(),
        ..report::Resource::default()
    }
}
