//! Runs a kubeconfig's credential plugin once. Left to itself, kube runs it three times or more, with no time limit.

use std::io::IsTerminal;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kube_client::config::{AuthInfo, ExecInteractiveMode};
use serde_json::{Value, json};

use crate::snapshot::{Cause, Failure};

/// Puts the plugin's credentials in its place.
pub fn log_in(user: &mut AuthInfo, timeout: Duration) -> Result<(), Failure> {
    let Some(exec) = user.exec.take().filter(|_| user.token.is_none()) else { return Ok(()) };
    let program = exec.command.as_deref().unwrap_or_default();
    let failed = |why: String| Failure::new(Cause::Login, format!("credential plugin {program}: {why}"));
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
    let command = if is_interactive { command } else { command.stdin_null() };
    let hint = exec.install_hint.as_deref().unwrap_or_default();
    let running = command.stdout_capture().unchecked().start().map_err(|error| failed(format!("{error} {hint}")))?;
    // A person may be logging in through a browser.
    let output = if std::io::stderr().is_terminal() { running.wait().map(Some) } else { running.wait_timeout(timeout) };
    let Some(output) = output.map_err(|error| failed(error.to_string()))? else {
        let _ = running.kill();
        return Err(failed(format!("no answer in {timeout:?}")));
    };
    if !output.status.success() {
        return Err(failed(output.status.to_string()));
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
