//! Asks for dry runs, of what a manifest's deployer and its controller would send.

use super::change::{ChangeSet, Manifest};
use super::method;
use crate::diagnose::messages::{Missing, Refused};
use crate::diagnose::read::Lookup;
use crate::model::{Kind, Object};
use crate::snapshot::preflight::Sender;
use crate::snapshot::{DryRun, Failure, FailureKind, PodReference, Query, Trial};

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

/// Tries what a controller would create for the manifest.
pub fn send<'a>(change: &ChangeSet<'a>, manifest: &Manifest<'_>, trial: Trial) -> Sent<'a> {
    send_as(change, manifest, trial, None)
}

/// A pod that names something missing is sent again without that name, so that the rest of admission judges it too.
fn send_as<'a>(change: &ChangeSet<'a>, manifest: &Manifest<'_>, trial: Trial, sender: Option<&Sender>) -> Sent<'a> {
    let is_pod = matches!(trial, Trial::Pod { .. }) || *manifest.kind() == Kind::POD;
    let mut lacking: Vec<(PodReference, &str)> = Vec::new();
    loop {
        let without: Vec<_> = lacking.iter().map(|(reference, _)| *reference).collect();
        let (cluster, namespace) = (change.cluster.id.clone(), manifest.namespace.clone());
        let sender = sender.cloned();
        let dry_run = DryRun { cluster, manifest: manifest.index, namespace, trial, sender, without: without.clone() };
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

/// Tries the manifest as its deployer would apply it.
pub fn of_manifest<'a>(change: &ChangeSet<'a>, manifest: &Manifest<'_>) -> Sent<'a> {
    let unsent = |attempt| Sent { trial: Trial::Patch, attempt, lacking: Vec::new() };
    if change.is_old_recording {
        // Of the dry runs that such a recording holds, the last to be sent gave the answer.
        let mut all = [Trial::Create, Trial::Overwrite, Trial::Apply].into_iter().map(|it| send(change, manifest, it));
        return all.find(|sent| !matches!(sent.attempt, Attempt::Pending)).unwrap_or(unsent(Attempt::Pending));
    }
    let live = match change.met_by_deployer(manifest) {
        _ if change.is_pending => return unsent(Attempt::Pending),
        Lookup::Pending => return unsent(Attempt::Pending),
        Lookup::Unread(failure) => return unsent(Attempt::Failed(failure)),
        live => live.found(),
    };
    let method = method::of(manifest, live, change.flags);
    let send = |trial| send_as(change, manifest, trial, Some(&method.sender));
    let sent = send(method.trial);
    match sent.refusal() {
        Some(message) if method.recreates && live.is_some() && Refused::classify(message).is_malformed() => {
            send(Trial::Create)
        }
        Some(message) if Refused::is_field_conflict(message) => sent,
        _ if method.trial != Trial::Apply || method.sender.predecessors.is_empty() => sent,
        None if !sent.has_passed() => sent,
        // The deployer first or afterwards takes over other managers' fields, and removes those that the manifest lacks.
        // No dry run can hand fields over, so a patch shows that removal.
        applied => {
            let patched = send(Trial::Patch);
            match (applied, patched.refusal()) {
                (Some(_), Some(_)) => sent,
                (Some(message), None) | (None, Some(message)) if sent.has_passed() || patched.has_passed() => {
                    let earlier = method.sender.predecessors.join(" and ");
                    let why = format!("it depends on when the fields of {earlier} are taken over: {message}");
                    unsent(Attempt::Failed(Failure::new(FailureKind::LeftOut, why)))
                }
                _ => patched,
            }
        }
    }
}
