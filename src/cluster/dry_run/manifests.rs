//! The manifests of a preflight and their live objects, which stay here so that no recording holds their values.

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::request::Verb;
use crate::model::Kind;
use crate::snapshot::preflight::{Sender, patch};
use crate::snapshot::redact::LAST_APPLIED;
use crate::snapshot::{DryRun, Failure, FailureKind, Trial, preflight};

#[derive(Default)]
pub struct Manifests {
    /// Of a Secret, only the name and the keys.
    pub written: Vec<Value>,
    /// The object of each manifest that has one in the cluster, as the API server gave it.
    pub live: RefCell<BTreeMap<usize, Value>>,
    /// Each workload as the API server would store it, with its defaults and what webhooks have added. Its controller
    /// would create pods from this, and not from the manifest.
    pub admitted: RefCell<BTreeMap<usize, Value>>,
}

impl Manifests {
    pub fn body(&self, dry_run: &DryRun) -> Result<Value, Failure> {
        let admitted = self.admitted.borrow();
        let stored = admitted.get(&dry_run.manifest).filter(|_| !dry_run.trial.is_of_manifest());
        let body = stored.or(self.written.get(dry_run.manifest)).and_then(|source| preflight::body(source, dry_run));
        body.ok_or_else(|| Failure::new(FailureKind::Other, "the manifest lacks what this is built from"))
    }
}

/// What the sender would send for the object. `live` is null if there is none.
pub fn verb(trial: Trial, sender: &Sender, object: &Value, live: &Value) -> Verb {
    let mut wanted = object.clone();
    let copy = live["metadata"]["annotations"][LAST_APPLIED].as_str();
    let applied = copy.and_then(|copy| serde_json::from_str(copy).ok()).map(preflight::writable).unwrap_or_default();
    if sender.keeps_copy {
        let is_same = patch::three_way(&applied, object, &applied, false).keys().all(|key| key == "metadata")
            && ["labels", "annotations"].iter().all(|key| entries(&applied, key) == entries(object, key));
        let copy = copy.filter(|_| is_same).map_or_else(|| copy_of(object), str::to_owned);
        preflight::add_metadata(&mut wanted, "annotations", [(LAST_APPLIED, &*copy)]);
    }
    let (before, is_strategic) = match trial {
        Trial::Apply => return Verb::Apply { object: wanted, forces_conflicts: sender.forces_conflicts },
        Trial::Create | Trial::Child | Trial::Pod { .. } | Trial::Claim { .. } => return Verb::Create(wanted),
        // A patch that removes all that the manifest lacks does what a PUT would, and needs no right to update.
        Trial::Replace | Trial::Overwrite => (preflight::writable(live.clone()), false),
        Trial::Patch if sender.keeps_copy => (applied, Kind::of(object).is_built_in()),
        Trial::Patch => {
            let is_ours = |name: &str| name == sender.manager || sender.predecessors.iter().any(|other| other == name);
            (patch::set_by(live, is_ours), Kind::of(object).is_built_in())
        }
    };
    Verb::Patch { patch: patch::three_way(&before, &wanted, live, is_strategic), is_strategic }
}

fn entries<'v>(object: &'v Value, field: &str) -> Option<&'v Map<String, Value>> {
    object["metadata"][field].as_object().filter(|entries| !entries.is_empty())
}

/// The last-applied annotation, in the length that Go's encoder gives it, since the API server limits that.
fn copy_of(object: &Value) -> String {
    let mut object = object.clone();
    object["metadata"]["annotations"] = json!(entries(&object, "annotations").cloned().unwrap_or_default());
    format!("{object}\n").replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026")
}
