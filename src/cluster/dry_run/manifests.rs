//! The manifests of a preflight, which stay here so that no recording holds their values.

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde_json::Value;

use super::request::Verb;
use crate::snapshot::{DryRun, Failure, FailureKind, Trial, preflight};

#[derive(Default)]
pub struct Manifests {
    /// Of a Secret, only the name and the keys.
    pub written: Vec<Value>,
    /// Each workload as the API server would store it, with its defaults and what webhooks have added. Its controller
    /// would create pods from this, and not from the manifest.
    pub admitted: RefCell<BTreeMap<usize, Value>>,
}

impl Manifests {
    pub fn verb_and_body(&self, dry_run: &DryRun) -> Result<(Verb, Value), Failure> {
        let (admitted, written) = (self.admitted.borrow(), self.written.get(dry_run.manifest));
        let merged = admitted.get(&dry_run.manifest);
        let (verb, source) = match dry_run.trial {
            Trial::Apply => (Verb::Apply, written),
            Trial::Overwrite => (Verb::Overwrite { has_all_annotations: merged.is_some() }, written),
            Trial::Create => (Verb::Create, written),
            Trial::Child | Trial::Pod { .. } | Trial::Claim { .. } => (Verb::Create, merged.or(written)),
        };
        let body = source.and_then(|source| preflight::body(source, dry_run));
        let mut body =
            body.ok_or_else(|| Failure::new(FailureKind::Other, "the manifest lacks what this is built from"))?;
        // A patch cannot add one annotation to an object that has none, but the apply has shown them all.
        if let (Trial::Overwrite, Some(merged)) = (dry_run.trial, merged) {
            body["metadata"]["annotations"] = merged["metadata"]["annotations"].clone();
        }
        Ok((verb, body))
    }
}
