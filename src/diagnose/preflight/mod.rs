//! `--preflight`: says what would stand in the way of a change that has not been applied.

mod change;
mod claims;
mod images;
mod judges;
mod obstacles;
mod plan;
mod quota;
mod references;
mod refusal;
mod trial;
mod usage;
mod workload;

use self::change::{ChangeSet, Manifest};
use self::obstacles::Obstacles;
use self::quota::Demand;
use self::trial::Attempt;
use super::BadQuestion;
use super::read::FailedReads;
use super::subject::{Subject, named_target, resolve};
use crate::diagnose::deployer::argocd;
use crate::diagnose::finding::fold;
use crate::diagnose::read::{ClusterView, Reader};
use crate::model::{Application, Kind, PodTemplate, Typed};
use crate::report::words::{counted, listed};
use crate::report::{self, Form, Manager, Outcome, Verdict};
use crate::snapshot::Preflight;

const CANNOT_KNOW: &str = "A preflight cannot know whether Secrets exist, images can be pulled, pods find a node, \
                           volumes get provisioned or containers run";

pub(super) fn judge<'a>(reader: &'a Reader<'a>, preflight: &Preflight) -> Result<report::Target, BadQuestion> {
    let question = reader.question();
    let mut subjects = if question.targets.is_empty() { Vec::new() } else { resolve(reader)? };
    let application = match (subjects.pop(), subjects.is_empty()) {
        (None, _) => None,
        (Some(Subject::Unknown(target) | Subject::Absent(target)), true) => return Ok(*target),
        (Some(Subject::Object(object)), true) if object.application().is_some() => object.application(),
        _ => return Err(BadQuestion("beside its manifests, --preflight takes at most one Application".into())),
    };
    let home = ClusterView::home(reader);
    let mut cluster = application.map_or_else(|| home.clone(), |app| argocd::destination_by_kubeconfig(&home, app));
    cluster.source = Some(preflight.name.clone()).filter(|name| name != "stdin");

    let mut target = named_target(&Kind::new("", "Manifests"), "", &preflight.name);
    target.form = Form::Manifests;
    target.managed_by.extend(application.map(manager));
    let mut obstacles = Obstacles::default();
    if cluster.is_reachable {
        let change = ChangeSet::read(cluster.clone(), preflight.count, application, &mut obstacles);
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

fn manager(app: Typed<'_, Application>) -> Manager {
    let (namespace, name) = (app.meta().namespace.clone(), app.meta().name.clone());
    Manager { kind: app.object.kind.name.to_string(), namespace, name, revision: None }
}

/// Tries each manifest and what its controller would create, and then the quotas, which all of them share.
fn try_all(change: &ChangeSet<'_>, obstacles: &mut Obstacles) -> Vec<report::Resource> {
    let (mut demands, mut secrets) = (Vec::new(), Vec::new());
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
    let tried = trial::of_manifest(change, manifest, obstacles);
    let is_refused = refusal::judge(change, manifest, &manifest.title(), &tried.sent, obstacles);
    if is_refused || matches!(tried.sent.attempt, Attempt::Pending) {
        return Vec::new();
    }
    if PodTemplate::of(&manifest.value).is_some() {
        return workload::check(change, manifest, &tried, obstacles);
    }
    let stored = tried.sent.object().map_or_else(|| manifest.value.clone(), |object| object.to_value());
    if *manifest.kind() == Kind::CLAIM {
        claims::check_class(change, manifest, &stored, obstacles);
    }
    // The API server gives a resource version only to what it has stored.
    let is_new = tried.sent.object().is_some_and(|object| object.meta.resource_version.is_empty());
    Vec::from_iter(is_new.then(|| Demand::of_objects(manifest, usage::of_object(&stored), 1)))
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
