//! What Argo CD's messages mean. One that is not recognised is still quoted, and never proves `blocked`.

use crate::diagnose::finding::messages::between;

/// Why Argo CD could not apply a resource, where it was not for admission control.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotApplied<'a> {
    NoNamespace(&'a str),
    Immutable,
    OutsideProject,
    NamespaceTerminating,
    NoRight,
    NoCrd,
    Other,
}

impl<'a> NotApplied<'a> {
    pub fn classify(message: &'a str) -> Self {
        const MARKERS: [(&str, NotApplied<'_>); 6] = [
            ("field is immutable", NotApplied::Immutable),
            ("Forbidden: updates to", NotApplied::Immutable),
            ("is not permitted in project", NotApplied::OutsideProject),
            ("because it is being terminated", NotApplied::NamespaceTerminating),
            ("is forbidden: User", NotApplied::NoRight),
            ("CRD is installed", NotApplied::NoCrd),
        ];
        let marked = MARKERS.iter().find(|(marker, _)| message.contains(marker)).map_or(Self::Other, |(_, why)| *why);
        between(message, "namespaces \"", "\" not found").map_or(marked, Self::NoNamespace)
    }
}

/// Whether a `SyncError` is automatic sync declining to repeat a failed attempt, rather than to prune everything.
pub fn declines_to_repeat(message: &str) -> bool {
    message.starts_with("Failed")
}

/// Why Argo CD could not get manifests, or compare them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceError {
    Cluster,
    /// The address, the login or the revision.
    Repository,
    Manifest,
    Unrecognised,
}

impl SourceError {
    pub fn classify(message: &str) -> Self {
        let lower = message.to_lowercase();
        let says = |markers: &[&str]| markers.iter().any(|marker| lower.contains(marker));
        // Helm and Kustomize fetch too, so a network fault is looked for before their names.
        let is_network = says(&[
            "dial tcp",
            "connection refused",
            "connection reset",
            "no such host",
            "i/o timeout",
            "deadline exceeded",
            "x509:",
            "code = unavailable",
            "code = deadlineexceeded",
            "code = canceled",
            "timeout after",
            "tls handshake",
            "could not resolve host",
            "get \"http",
            "signal: killed",
            "no space left",
            "unable to access",
            "unable to connect",
            "too many requests",
        ]);
        if says(&[
            "failed to get cluster info",
            "error synchronizing cache state",
            "failed to get cluster version",
            "failed to sync cluster",
        ]) {
            Self::Cluster
        } else if is_network
            || says(&[
                "failed to list refs",
                "unable to resolve",
                "authentication required",
                "repository not found",
                "permission denied (publickey",
                "ssh: ",
                "git fetch",
                "git checkout",
                "failed to checkout",
                "helm pull",
                "helm dependency",
                "helm repo add",
                "helm registry",
                "failed to get index",
                "failed to fetch",
                "unable to get tags",
                "error fetching chart",
                "not our ref",
                "failed to run '/usr/bin/git",
                "no version for constraint",
                "cannot get digest",
            ])
        {
            Self::Repository
        } else if says(&[
            "app path does not exist",
            "app path is not a directory",
            "failed to unmarshal",
            "error converting yaml",
            "error unmarshaling",
            "yaml: ",
            "helm template",
            "kustomize build",
            "kustomize edit",
            "jsonnet",
            "is missing in",
            "out-of-bounds symlink",
            "outside repository root",
            "unable to parse file",
            "failed to execute go template",
            "failed to parse template",
            "error reading helm chart",
            "typed value from config resource",
            "does not contain declared merge key",
            "$setelementorder",
        ]) {
            Self::Manifest
        } else {
            Self::Unrecognised
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In the words of kube-apiserver 1.34, as Argo CD 3.4 passes them on.
    #[test]
    fn failures_to_apply_are_told_apart() {
        for (message, expected) in [
            ("namespaces \"shop\" not found", NotApplied::NoNamespace("shop")),
            (
                "Deployment.apps \"api\" is invalid: spec.selector: Invalid value: {}: field is immutable",
                NotApplied::Immutable,
            ),
            ("resource :Namespace is not permitted in project team", NotApplied::OutsideProject),
            ("Service \"api\" is invalid: spec.ports: Required value", NotApplied::Other),
        ] {
            assert_eq!(NotApplied::classify(message), expected, "{message}");
        }
    }

    #[test]
    fn helm_that_cannot_fetch_is_no_invalid_manifest() {
        let message =
            "`helm template .` failed exit status 1: Get \"https://example.com/index.yaml\": dial tcp: no such host";
        assert_eq!(SourceError::classify(message), SourceError::Repository);
        assert_eq!(SourceError::classify("something new"), SourceError::Unrecognised);
    }
}
