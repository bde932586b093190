//! Asks for dry runs, and picks the one that shows what a deployer would make of a manifest.

use super::change::{ChangeSet, Manifest};
use super::obstacles::Obstacles;
use crate::diagnose::messages::{Missing, Refused};
use crate::diagnose::read::Lookup;
use crate::model::{Kind, Object, PodTemplate};
use crate::snapshot::{DryRun, Failure, PodReference, Query, Trial};

#[derive(Clone)]
pub enum Attempt<'a> {
    Accepted(&'a Object),
    /// The name is taken. The API server finds that out last, so validation and admission have let the object through.
    Exists,
    Refused(&'a str),
    NotServed,
    Failed(Failure),
    Pending,
}

/// One dry run and its answer.
#[derive(Clone)]
pub struct Sent<'a> {
    pub trial: Trial,
    pub attempt: Attempt<'a>,
    /// The references that were taken out of a pod, each with the message which said that its object is missing.
    pub lacking: Vec<(PodReference, &'a str)>,
}

pub struct Tried<'a> {
    pub sent: Sent<'a>,
    /// What the server-side apply made of the manifest, if another dry run has taken its place in `sent`.
    pub merged: Option<&'a Object>,
}

impl<'a> Sent<'a> {
    pub fn object(&self) -> Option<&'a Object> {
        if let Attempt::Accepted(object) = self.attempt { Some(object) } else { None }
    }

    pub fn refusal(&self) -> Option<&'a str> {
        if let Attempt::Refused(message) = self.attempt { Some(message) } else { None }
    }

    pub fn has_passed(&self) -> bool {
        matches!(self.attempt, Attempt::Accepted(_) | Attempt::Exists)
    }
}

/// A pod that names something missing is sent again without that name, so that the rest of admission judges it too.
pub fn send<'a>(change: &ChangeSet<'a>, manifest: &Manifest<'_>, trial: Trial) -> Sent<'a> {
    let is_pod = matches!(trial, Trial::Pod { .. }) || *manifest.kind() == Kind::POD;
    let mut lacking: Vec<(PodReference, &str)> = Vec::new();
    loop {
        let without: Vec<_> = lacking.iter().map(|(reference, _)| *reference).collect();
        let (cluster, namespace) = (change.cluster.id.clone(), manifest.namespace.clone());
        let dry_run = DryRun { cluster, manifest: manifest.index, namespace, trial, without: without.clone() };
        match ask(change, Query::DryRun(dry_run)) {
            Attempt::Refused(message)
                if let Some(reference) = missing_reference(message).filter(|it| is_pod && !without.contains(it)) =>
            {
                lacking.push((reference, message));
            }
            attempt => return Sent { trial, attempt, lacking },
        }
    }
}

fn ask<'a>(change: &ChangeSet<'a>, query: Query) -> Attempt<'a> {
    let reader = change.cluster.reader;
    match (reader.objects(query.clone()), reader.line(query)) {
        (Lookup::Found([object]), _) => Attempt::Accepted(object),
        (_, Lookup::Found(message)) if Refused::classify(message) == Refused::AlreadyExists => Attempt::Exists,
        (_, Lookup::Found(message)) => Attempt::Refused(message),
        (Lookup::Absent, _) => Attempt::NotServed,
        (Lookup::Unread(failure), _) => Attempt::Failed(failure),
        _ => Attempt::Pending,
    }
}

fn missing_reference(message: &str) -> Option<PodReference> {
    let missing = Missing::find(message).filter(|_| Refused::classify(message) == Refused::Other)?;
    match &*missing.kind.name {
        "ServiceAccount" => Some(PodReference::ServiceAccount),
        "PriorityClass" => Some(PodReference::PriorityClass),
        "RuntimeClass" => Some(PodReference::RuntimeClass),
        _ => None,
    }
}

pub fn of_manifest<'a>(change: &ChangeSet<'a>, manifest: &Manifest<'_>, obstacles: &mut Obstacles) -> Tried<'a> {
    let only = |sent| Tried { sent, merged: None };
    let is_replaced = change.may_recreate(manifest) && change.has_option(manifest, "Replace=true");
    if manifest.is_hook || !manifest.has_name() || is_replaced {
        return only(send(change, manifest, Trial::Create));
    }
    let is_workload = PodTemplate::of(&manifest.value).is_some();
    if is_workload {
        // This is needed later in any case, and asking now saves a round trip.
        change.live(manifest);
    }
    let applied = send(change, manifest, Trial::Apply);
    match applied.attempt {
        Attempt::Accepted(merged)
            if is_workload && *manifest.kind() != Kind::POD && !merged.meta.resource_version.is_empty() =>
        {
            without_what_is_removed(change, manifest, applied, obstacles)
        }
        Attempt::Refused(message) if Refused::classify(message) != Refused::NoRight => {
            only(after_refusal(change, manifest, applied, message))
        }
        _ => only(applied),
    }
}

/// Our apply keeps every field that the deployer has set before, and the deployer's own would remove those that the
/// manifest no longer has. So the pods of a live workload are built from an overwritten template.
fn without_what_is_removed<'a>(
    change: &ChangeSet<'a>,
    manifest: &Manifest<'_>,
    applied: Sent<'a>,
    obstacles: &mut Obstacles,
) -> Tried<'a> {
    let overwritten = send(change, manifest, Trial::Overwrite);
    let why = match &overwritten.attempt {
        Attempt::Accepted(_) | Attempt::Pending => return Tried { merged: applied.object(), sent: overwritten },
        Attempt::Refused(_) if change.may_recreate(manifest) => {
            return Tried { sent: send(change, manifest, Trial::Create), merged: None };
        }
        // The fields may as well be another program's, which no deployer would remove.
        Attempt::Refused(message) => {
            format!("it is refused if the fields that the manifest lacks are removed: {message}")
        }
        Attempt::Failed(failure) => failure.why.clone(),
        Attempt::Exists | Attempt::NotServed => "the cluster changed during the preflight".into(),
    };
    obstacles.untried(manifest.title(), why);
    Tried { sent: applied, merged: None }
}

/// A refusal may come from the way that we apply, and not from the manifest. It stands unless the deployer has a way that
/// passes.
fn after_refusal<'a>(change: &ChangeSet<'a>, manifest: &Manifest<'_>, applied: Sent<'a>, message: &str) -> Sent<'a> {
    // Only a server-side apply refuses a list with a repeated key, and keeps a default that no longer fits.
    let refused = Refused::classify(message);
    let is_of_merging = refused == Refused::Unmergeable;
    let is_undecodable = !is_of_merging && message.contains("failed to create typed patch object");
    let keeps_default = message.contains("may not be specified when strategy");
    let is_server_side = change.has_option(manifest, "ServerSideApply=true");
    if is_server_side && (is_of_merging || keeps_default) || is_undecodable {
        return applied;
    }
    let is_invalid = refused.is_malformed();
    if !is_invalid && !matches!(refused, Refused::Policy | Refused::Webhook) {
        return applied;
    }
    let other = match change.live(manifest) {
        Lookup::Found(_) if is_invalid && change.may_recreate(manifest) => {
            return send(change, manifest, Trial::Create);
        }
        Lookup::Absent if is_of_merging => return send(change, manifest, Trial::Create),
        Lookup::Absent => return applied,
        Lookup::Pending => return Sent { attempt: Attempt::Pending, ..applied },
        Lookup::Found(_) | Lookup::Unread(_) => send(change, manifest, Trial::Overwrite),
    };
    if other.has_passed() || matches!(other.attempt, Attempt::Pending | Attempt::Failed(_)) { other } else { applied }
}
