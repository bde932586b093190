//! What Helm's errors mean, whether the helm command or Flux reports them.

use super::faults::tells_of_passing_fault;
use super::flux::named_objects;
use super::markers::says;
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
