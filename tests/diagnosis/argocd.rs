//! Look-alikes of the saved failures of Argo CD itself, and the flags that come from `argocd app wait`.

mod awaited;
mod hooks;
mod hydrator;
mod selection;
mod stale;

use serde_json::{Value, json};

use crate::case::{Case, case};
use crate::recorded::{Recorded, load};

const APP: &str = "Application";

#[track_caller]
fn says(report: &Value, words: &str) {
    assert!(report.to_string().contains(words), "no {words:?} in {report:#}");
}

/// A recording, with one list of its question replaced.
fn asking(name: &str, key: &str, values: &[&str]) -> Recorded {
    let mut recorded = load(name);
    recorded.0["question"][key] = json!(values);
    recorded
}
