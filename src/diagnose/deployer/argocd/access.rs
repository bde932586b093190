//! Says where Applications are looked for, and what to do when Argo CD keeps a target from being read.

use crate::diagnose::read::{Reader, command};
use crate::model::Kind;
use crate::report::NextStep;
use crate::snapshot::{FailureKind, Via};

/// Where Argo CD is installed unless someone chose otherwise.
pub const USUAL_NAMESPACE: &str = "argocd";

/// Whether the cluster is read through Argo CD's API.
pub fn is_route(reader: &Reader<'_>) -> bool {
    reader.question().via == Some(Via::Argocd) && !reader.is_file()
}

pub fn list_applications() -> NextStep {
    command(["argocd", "app", "list"])
}

/// Returns a summary, advice and a command if the target is unread because of Argo CD. With no `cause`, the cluster does not serve `kind`.
pub fn advice(
    reader: &Reader<'_>,
    kind: &Kind,
    cause: Option<FailureKind>,
) -> Option<(&'static str, &'static str, NextStep)> {
    let whoami = command(["argocd", "account", "get-user-info"]);
    Some(match cause {
        None if kind.is_application() => (
            "Argo CD is not installed on this cluster",
            "Choose its cluster with --context, try --via argocd, or name a workload as in deploy/NAME. The contexts:",
            command(["kubectl", "config", "get-contexts"]),
        ),
        _ if !is_route(reader) => return None,
        Some(FailureKind::Login) => (
            "The Argo CD login was refused, has expired or is missing",
            "Run argocd login, or set ARGOCD_SERVER and ARGOCD_AUTH_TOKEN. To check it:",
            whoami,
        ),
        Some(FailureKind::Forbidden) => (
            "Argo CD does not show it to this login",
            "Check the name, or ask for access. To see what it shows:",
            list_applications(),
        ),
        Some(FailureKind::Unreachable | FailureKind::Other) => (
            "Argo CD's API could not be read",
            "Check the network, the VPN, the address and its certificate. To try it:",
            whoami,
        ),
        Some(FailureKind::LeftOut) => (
            "Argo CD's API shows a resource only as a part of its Application",
            "Name the Application, or use a kubeconfig. To see the Applications:",
            list_applications(),
        ),
        None | Some(FailureKind::Kubeconfig) => return None,
    })
}
