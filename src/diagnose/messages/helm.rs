//! What Helm's errors mean, whether the helm command or Flux reports them.

use super::faults::tells_of_passing_fault;
use super::flux::named_objects;
use super::markers::{between, says};
use crate::model::Kind;
use crate::model::flux::Id;

/// Whether Helm could not render the chart with these values. It then stores no release, so helm-controller counts no
/// failed attempt and never sets Stalled.
/// <https://github.com/fluxcd/helm-controller/blob/v1.5.5/internal/reconcile/upgrade.go>
pub fn is_render_error(message: &str) -> bool {
    let markers = ["execution error at (", "parse error at (", "yaml parse error on", "error converting yaml to json"];
    let is_template = message.contains("executing \"") && message.contains(" at <");
    (is_template
        || says(message, &markers)
        || says(message, &["values don't meet the specifications", "malformedyamlerror"]))
        && !tells_of_passing_fault(message)
        && !message.contains("error calling lookup")
}

/// Whether Helm only says that what it waited for did not become ready.
pub fn is_wait_failure(message: &str) -> bool {
    let markers = ["deadline exceeded", "would exceed context deadline", "timed out waiting", "timeout waiting for"];
    (says(message, &markers) || says(message, &["stalled resources", "not ready. status", "resource not ready"]))
        && !says(message, &["failed calling webhook", "cluster unreachable", "dial tcp"])
}

pub fn is_about_hook(message: &str) -> bool {
    says(message, &["hooks failed", "failed pre-", "failed post-", "helm test failed", ": hook "])
}

/// Helm 3 says `job NAME failed` or `pod NAME failed`, and Helm 4 names `Job/NAMESPACE/NAME`.
pub fn named_hooks(message: &str, namespace: &str) -> Vec<Id> {
    let words: Vec<_> = message.split_whitespace().collect();
    let of_words = words.windows(3).filter(|words| words[2].starts_with("failed")).filter_map(|words| {
        let kind = [Kind::JOB, Kind::POD].into_iter().find(|kind| kind.name.eq_ignore_ascii_case(words[0]))?;
        Some(Id { kind, namespace: namespace.into(), name: words[1].into() })
    });
    let of_paths = named_objects(message, [].iter()).into_iter();
    of_words
        .chain(of_paths.filter(|id| [Kind::JOB, Kind::POD].contains(&id.kind) && !id.namespace.is_empty()))
        .collect()
}

/// The error in the description of a revision that failed, without the words before it. A rollback that fails marks the
/// revision before it as superseded, so only this tells whether a superseded revision had failed.
/// <https://github.com/helm/helm/blob/v4.2.4/pkg/action/rollback.go>
pub fn error_in(description: &str) -> Option<&str> {
    let (start, error) = description.split_once("\" failed:")?;
    ["Release \"", "Upgrade \"", "Rollback \""].iter().any(|action| start.starts_with(action)).then_some(error.trim())
}

/// Whether a revision's description is still the one that Helm gave it before it applied anything.
pub fn is_unfinished(description: &str) -> bool {
    ["Preparing upgrade", "Initial install underway"].contains(&description)
}

/// The revision that a rollback returns to.
pub fn rolled_back_to(description: &str) -> Option<u32> {
    description.strip_prefix("Rollback to ")?.parse().ok()
}

/// Whether helm was ended by a signal.
pub fn is_cancelled(message: &str) -> bool {
    message.ends_with("context canceled")
}

/// Whether Helm 4's server-side apply met a field that another manager owns.
pub fn is_field_conflict(message: &str) -> bool {
    message.contains("Apply failed with") && message.contains("conflict")
}

/// The objects that Helm 4 says were not ready. Helm 3 names none.
pub fn unready_objects(message: &str) -> Vec<Id> {
    let of_helm_4_0 = message.lines().filter_map(|line| {
        let (name, kind) = (between(line, "not ready, name: ", ",")?, between(line, ", kind: ", ",")?);
        Some(Id { kind: Kind::new("", kind), namespace: String::new(), name: name.into() })
    });
    named_objects(message, [].iter()).into_iter().chain(of_helm_4_0).collect()
}

/// The kind and the name of the object that an error starts with, and the rest of the error.
/// <https://github.com/helm/helm/blob/v4.2.4/pkg/kube/client.go>
pub fn refused_object(message: &str) -> Option<(&str, &str, &str)> {
    let (start, reason) = message.split_once(": ")?;
    let of_patch = || start.strip_prefix("cannot patch \"")?.split_once("\" with kind ");
    let of_apply = || {
        let (path, kind) = start.split_once(" object ")?.1.split_once(", Kind=")?;
        Some((between(path, "/", " ")?, kind))
    };
    of_patch().or_else(of_apply).map(|(name, kind)| (kind, name, reason.trim()))
}

/// Whether Helm 3 only says that a hook's Job or pod has failed.
pub fn is_failed_run(message: &str) -> bool {
    ["* job ", "* pod ", ": job ", ": pod "]
        .iter()
        .any(|start| between(message, start, " failed").is_some_and(|name| !name.contains(' ')))
}
