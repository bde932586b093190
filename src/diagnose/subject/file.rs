//! What a `kubectl get` file is about, where the user names no target.

use std::collections::BTreeSet;

use super::search::Search;
use super::{Subject, sweep};
use crate::diagnose::read::Reader;
use crate::model::flux::Id;
use crate::model::{Kind, Object};

/// The file's Applications. Without any: the namespace that `-n` gives, or else every resource that nothing else in the
/// file owns or applies.
pub(super) fn subjects<'a>(reader: &'a Reader<'a>) -> Vec<Subject<'a>> {
    let objects = reader.dump().unwrap_or_default();
    let is_under_another = is_under_another(objects);
    let tiers: [&dyn Fn(&Object) -> bool; 3] = [
        &|object| object.kind.is_application(),
        &|object| !object.kind.is_plain_config() && !is_under_another(object),
        &|object| object.kind != Kind::EVENT,
    ];
    let mut found = tiers.iter().map(|tier| objects.iter().filter(|object| tier(object)).collect::<Vec<_>>());
    match (found.find(|roots| !roots.is_empty()), &reader.question().namespace) {
        (Some(roots), Some(namespace))
            if !roots[0].kind.is_application() && !roots.iter().any(|object| object.kind.is_flux()) =>
        {
            vec![sweep::namespace(reader, namespace, false)]
        }
        (Some(roots), _) => roots.into_iter().map(Subject::Object).collect(),
        (None, _) => {
            let search =
                Search { reader, kind: Kind::new("", "File"), namespace: String::new(), name: "of events".into() };
            let advice = "Save the objects with their events, as in: kubectl get deploy,rs,pods,events -o yaml";
            vec![
                search
                    .unknown("It holds only Events, which do not show what state anything is in now", [advice.into()]),
            ]
        }
    }
}

/// Whether an object's owner, or the Flux object that applied it, is in the file too.
fn is_under_another(objects: &[Object]) -> impl Fn(&Object) -> bool {
    let owners = || objects.iter().filter(|object| object.kind != Kind::POD && object.kind != Kind::EVENT);
    let uids: BTreeSet<_> = owners().map(|object| object.meta.uid.as_str()).filter(|uid| !uid.is_empty()).collect();
    let names: BTreeSet<_> = owners()
        .map(|object| (&*object.kind.name, &*object.meta.namespace, &*object.meta.name, object.meta.uid.is_empty()))
        .collect();
    let appliers: BTreeSet<_> = owners().filter(|object| object.kind.is_flux_deployer()).map(Id::of).collect();
    move |object| {
        let meta = &object.meta;
        let has = |kind: &str, name: &str, lacks_uid: bool| {
            [&*meta.namespace, ""].iter().any(|namespace| names.contains(&(kind, namespace, name, lacks_uid)))
        };
        let is_owned = meta.owner_references.iter().any(|it| {
            // A pod's Deployment is found by name where the file leaves the ReplicaSets out.
            let hash = meta.label("pod-template-hash").filter(|_| it.kind == "ReplicaSet");
            let deployment = hash.and_then(|hash| it.name.strip_suffix(hash)?.strip_suffix('-'));
            uids.contains(&*it.uid)
                || has(&it.kind, &it.name, true)
                || it.uid.is_empty() && has(&it.kind, &it.name, false)
                || deployment.is_some_and(|name| has("Deployment", name, false) || has("Deployment", name, true))
        });
        is_owned || Id::of_applier(object).is_some_and(|id| id != Id::of(object) && appliers.contains(&id))
    }
}
