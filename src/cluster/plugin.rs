//! Runs a kubeconfig's credential plugin once. Left to itself, kube runs it three times or more, with no time limit.

mod policy;

use std::io::IsTerminal;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kube_client::config::{AuthInfo, ExecInteractiveMode};
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::child::Child;
use crate::snapshot::{Failure, FailureKind};

static IS_PROMPTING: AtomicBool = AtomicBool::new(false);

/// Whether a plugin is running that may be asking the user for something.
pub fn is_prompting() -> bool {
    IS_PROMPTING.load(Ordering::Relaxed)
}

/// Replaces the user's `exec` section with the credentials that the plugin gives. As in kubectl, the plugin is not run
/// for a user who has a token, a user name or a client certificate:
/// <https://github.com/kubernetes/client-go/blob/v0.34.0/plugin/pkg/client/auth/exec/exec.go>
pub async fn log_in(user: &mut AuthInfo, timeout: Duration) -> Result<(), Failure> {
    let has_certificate = (user.client_certificate.is_some() || user.client_certificate_data.is_some())
        && (user.client_key.is_some() || user.client_key_data.is_some());
    let has_token = user.token.as_ref().is_some_and(|token| !token.expose_secret().is_empty());
    let has_credentials = has_token || user.username.as_ref().is_some_and(|name| !name.is_empty()) || has_certificate;
    let Some(exec) = user.exec.take().filter(|_| !has_credentials) else { return Ok(()) };
    let program = exec.command.as_deref().unwrap_or_default();
    let failed = |why: String| Failure::new(FailureKind::Login, format!("credential plugin {program}: {why}"));
    policy::check(program).map_err(failed)?;
    let is_interactive = exec.interactive_mode != Some(ExecInteractiveMode::Never) && std::io::stdin().is_terminal();
    let mut spec = json!({"interactive": is_interactive});
    if exec.provide_cluster_info {
        spec["cluster"] = json!(exec.cluster);
    }
    let request = json!({"apiVersion": exec.api_version, "kind": "ExecCredential", "spec": spec});
    let mut command = duct::cmd(program, exec.args.iter().flatten()).env("KUBERNETES_EXEC_INFO", request.to_string());
    for variable in exec.env.iter().flatten() {
        if let (Some(name), Some(value)) = (variable.get("name"), variable.get("value")) {
            command = command.env(name, value);
        }
    }
    // On a terminal a person may be logging in, at a prompt or through a browser, so there is no time limit.
    let is_attended = is_interactive || std::io::stderr().is_terminal();
    let child = if is_interactive { Child::start_interactive(&command) } else { Child::start(&command) };
    let hint = exec.install_hint.as_deref().unwrap_or_default();
    // On Windows kubectl finds a `.cmd` file by its bare name, and we do not. `FailureKind::Kubeconfig` lets kubectl take
    // over.
    let cause = if cfg!(windows) { FailureKind::Kubeconfig } else { FailureKind::Login };
    let mut child = child.map_err(|error| Failure { cause, ..failed(format!("{error} {hint}")) })?;
    IS_PROMPTING.store(is_attended, Ordering::Relaxed);
    let output = tokio::time::timeout(if is_attended { Duration::MAX } else { timeout }, child.output()).await;
    IS_PROMPTING.store(false, Ordering::Relaxed);
    let output = output
        .map_err(|_| Failure { cause: FailureKind::Unreachable, ..failed(format!("no answer in {timeout:?}")) })?;
    let output = output.map_err(|error| failed(error.to_string()))?;
    if output.code != Some(0) {
        return Err(failed(output.code.map_or("it was killed".into(), |code| format!("exit status: {code}"))));
    }
    let answer: Value = serde_json::from_slice(&output.stdout).map_err(|_| failed("its output is not JSON".into()))?;
    let field = |name: &str| answer["status"][name].as_str();
    user.token = field("token").map(Into::into);
    match (field("clientCertificateData"), field("clientKeyData")) {
        (Some(certificate), Some(key)) => {
            user.client_certificate_data = Some(STANDARD.encode(certificate));
            user.client_key_data = Some(STANDARD.encode(key).into());
        }
        _ if user.token.is_none() => return Err(failed("it gave no credentials".into())),
        _ => {}
    }
    Ok(())
}
