//! The live objects of a revision, in whichever namespace its manifest puts them.

use super::record::Release;
use crate::diagnose::deployer::Descent;
use crate::diagnose::deployer::selection::Inclusion;
use crate::diagnose::finding::{Assessment, Need, Situation, Symptom};
use crate::diagnose::read::Lookup;
use crate::diagnose::subject::found::Member;
use crate::model::helm::{Entry, Hook, Revision, Status};
use crate::model::{Kind, Object};
use crate::report::words::listed;
use crate::report::{Cause, Code, Evidence, MergeScope};

pub fn of_record<'a>(release: &Release<'_, 'a>, latest: &Revision) -> (Vec<Member<'a>>, Assessment) {
    let (mut members, mut own) = (Vec::new(), Assessment::default());
    let mut note_unread = |entry: &Entry, lookup: &Lookup<&Object>| {
        let is_needed = entry.kind.is_workload() || entry.kind == Kind::POD || entry.kind.is_deployer();
        own.unverified
            .extend(lookup.failure().filter(|_| is_needed).map(|_| format!("{} could not be read", entry.title())));
    };
    for (entry, lookup) in objects(release, latest) {
        note_unread(entry, &lookup);
        let Some(object) = lookup.found() else { continue };
        // The revision that Helm is still to apply may be the fix.
        let is_not_reached = latest.status.is_pending() && !latest.began().is_before(object.meta.spec_written.plus(1));
        let situation = is_not_reached.then_some(Situation::BeforeTheManifest);
        members.push(Member { object, namespace: entry.namespace.clone(), situation });
    }
    for hook in latest.hooks.iter().filter(|hook| hook.rules.is_part_of_deploy() && !hook.object.kind.is_plain_config())
    {
        // A Job that this revision has not started is of an earlier one, and matters only while Helm waits for it to go.
        let is_of_revision = hook.phase.is_some() || !hook.object.runs_once();
        if is_of_revision || latest.status != Status::Deployed {
            let lookup = live_hook(release, latest, hook);
            note_unread(&hook.object, &lookup);
            let object = lookup.found().filter(|object| is_of_revision || object.meta.is_deleting());
            members
                .extend(object.map(|object| Member { namespace: hook.object.namespace.clone(), ..Member::of(object) }));
        }
    }
    if !latest.unparsed.is_empty() {
        own.unverified.push(format!("What {} holds could not be parsed", listed(&latest.unparsed, 3)));
    }
    (members, own)
}

/// Plain configuration has no status to judge, so it is not read. That includes Secrets.
fn objects<'r, 'a>(release: &Release<'_, 'a>, revision: &'r Revision) -> Vec<(&'r Entry, Lookup<&'a Object>)> {
    let entries = || revision.objects.iter().filter(|entry| !entry.kind.is_plain_config() && !entry.name.is_empty());
    let cluster = release.cluster.clone().sized_for(entries().filter(|entry| entry.kind.is_workload()).count());
    let wanted: Vec<_> =
        entries().map(|entry| (cluster.scope(entry.kind.clone(), &entry.namespace), entry.name.as_str())).collect();
    entries().zip(cluster.members(&wanted, false)).collect()
}

/// The record does not hold the name that the API server made from a `generateName`.
pub fn live_hook<'a>(release: &Release<'_, 'a>, revision: &Revision, hook: &Hook) -> Lookup<&'a Object> {
    let Entry { kind, namespace, name, generate_name, .. } = &hook.object;
    if !name.is_empty() {
        return release.cluster.get(kind.clone(), namespace, name);
    }
    let is_run = |object: &&Object| {
        object.meta.generate_name == *generate_name && !object.meta.creation_timestamp.is_before(revision.began())
    };
    let runs = release.cluster.search(kind.clone(), namespace).iter().filter(is_run);
    runs.max_by_key(|object| object.meta.creation_timestamp).into()
}

/// A Job or a pod may be deleted once it has ended.
pub fn missing<'a>(release: &Release<'_, 'a>, descent: &Descent<'a>, latest: &Revision) -> Vec<Symptom> {
    let counts = |Entry { kind, namespace, name, .. }: &Entry| {
        descent.inclusion_of(release.cluster.reader, kind, namespace, name) == Inclusion::Selected
    };
    let symptom = |entry: &Entry| {
        let (reference, revision) = (release.reference_to(entry), latest.number.to_string());
        let summary = format!("{} is part of {}, but is not in the cluster", entry.title(), release.title(latest));
        let place = release.cluster.place(&entry.title(), &reference.namespace);
        Symptom::retrying(Code::ResourceMissing, summary)
            .cause(MergeScope::Everywhere, Cause::Object(release.name.into()))
            .evidence(Evidence::new(format!("manifest of revision {revision}"), place))
            .withholds([Need::Existence(reference.clone()), Need::Health(reference.clone())])
            .step("Helm makes it again only at the next upgrade or rollback.")
            .on(reference)
    };
    let absent = objects(release, latest).into_iter().filter(|(_, lookup)| matches!(lookup, Lookup::Absent));
    absent.map(|(entry, _)| entry).filter(|entry| counts(entry) && !entry.runs_once()).map(symptom).collect()
}
