//! Asks for dry runs, and picks the one that shows what a deployer would make of a manifest.

use super::change::{Change, Manifest};
use super::obstacles::Obstacles;
use super::refusal::{is_malformed, is_our_fault};
use crate::diagnose::read::Lookup;
use crate::diagnose::workload::rules::messages::{Missing, Refused};
use crate::model::{Kind, Object};
use crate::snapshot::preflight::{DryRun, PodReference, Trial, pod_template};
use crate::snapshot::{Failure, Query};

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
pub fn send<'a>(change: &Change<'a>, manifest: &Manifest<'_>, trial: Trial) -> Sent<'a> {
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

fn ask<'a>(change: &Change<'a>, query: Query) -> Attempt<'a> {
    let reader = change.cluster.reader;
    match (reader.objects(query.clone()), reader.line(query)) {
        (Lookup::Found([object]), _) => Attempt::Accepted(object),
        (_, Lookup::Found(message)) if is_name_taken(message) => Attempt::Exists,
        (_, Lookup::Found(message)) => Attempt::Refused(message),
        (Lookup::Absent, _) => Attempt::NotServed,
        (Lookup::Unread(failure), _) => Attempt::Failed(failure),
        _ => Attempt::Pending,
    }
}

fn is_name_taken(message: &str) -> bool {
    message.ends_with("\" already exists") && Refused::classify(message) == Refused::Other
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

pub fn of_manifest<'a>(change: &Change<'a>, manifest: &Manifest<'_>, obstacles: &mut Obstacles) -> Tried<'a> {
    let only = |sent| Tried { sent, merged: None };
    let is_replaced = change.may_recreate(manifest) && change.has_option(manifest, "Replace=true");
    if manifest.is_hook || !manifest.has_name() || is_replaced {
        return only(send(change, manifest, Trial::Create));
    }
    let is_workload = pod_template(&manifest.value).is_some();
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
        Attempt::Refused(message) if !is_our_fault(message) => only(after_refusal(change, manifest, applied, message)),
        _ => only(applied),
    }
}

/// Our apply keeps every field that the deployer has set before, and the deployer's own would remove those that the
/// manifest no longer has. So the pods of a live workload are built from an overwritten template.
fn without_what_is_removed<'a>(
    change: &Change<'a>,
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
fn after_refusal<'a>(change: &Change<'a>, manifest: &Manifest<'_>, applied: Sent<'a>, message: &str) -> Sent<'a> {
    // Only a server-side apply refuses a list with a repeated key, and keeps a default that no longer fits.
    let is_undecodable = message.contains("failed to create typed patch object");
    let is_of_merging =
        is_undecodable && ["duplicate entries", "omits key field"].iter().any(|it| message.contains(it));
    let keeps_default = message.contains("may not be specified when strategy");
    let is_server_side = change.has_option(manifest, "ServerSideApply=true");
    if is_server_side && (is_of_merging || keeps_default) || is_undecodable && !is_of_merging {
        return applied;
    }
    let is_invalid = is_malformed(message);
    if !is_invalid && !matches!(Refused::classify(message), Refused::Policy | Refused::Webhook) {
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
