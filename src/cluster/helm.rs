//! Asks the helm command for a release's record, which serves every storage driver of Helm 3 and 4.
//!
//! `helm status` is not used, since in Helm 4 it also reads each of the release's objects, its Secrets included.

use std::ffi::OsString;
use std::io::Write;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::kubeconfig::Choice;
use super::{child, trace};
use crate::snapshot::{Answer, Failure, FailureKind, HelmPart, HelmQuery, Redactor, helm};

pub async fn answer(query: &HelmQuery, choice: &Choice, redactor: &Redactor) -> Result<Answer, Failure> {
    let mut arguments: Vec<OsString> = match query.part {
        HelmPart::History => vec!["history".into(), "--output=json".into()],
        _ => vec!["get".into(), "all".into(), format!("--template={}", helm::TEMPLATE).into()],
    };
    if let HelmPart::Revision(number) = query.part {
        arguments.push(format!("--revision={number}").into());
    }
    let kubeconfig = own_kubeconfig(choice).map_err(cannot_run)?;
    match &kubeconfig {
        Some(file) => arguments.extend(["--kubeconfig".into(), file.path().into()]),
        None => arguments.extend(connection_flags(choice)),
    }
    arguments.extend([format!("--namespace={}", query.namespace), "--".into(), query.name.clone()].map(OsString::from));
    // Variables such as HELM_KUBECONTEXT would lead helm to another cluster than the one whose objects are read.
    let redirections = std::env::vars_os().map(|(name, _)| name);
    let redirections = redirections.filter(|name| name.to_string_lossy().starts_with("HELM_KUBE"));
    let command = redirections.fold(duct::cmd("helm", arguments), |command, name| command.env_remove(name));
    let server = choice.server.server.as_deref().unwrap_or_default().parse().unwrap_or_default();
    let mut traced = trace::Request::start("helm", &server, &format!(" {}/{}", query.namespace, query.name));
    let timeout = choice.flags.timeout();
    let output = tokio::time::timeout(timeout, child::run(&command))
        .await
        .map_err(|_| Failure::new(FailureKind::Unreachable, format!("helm: no answer in {timeout:?}")))?
        .map_err(cannot_run)?;
    traced.end(format!("exit {}", output.code.unwrap_or(-1)));
    if output.code != Some(0) {
        return refusal(&output.stderr);
    }
    let revisions = helm::read(query, &String::from_utf8_lossy(&output.stdout), redactor);
    revisions
        .map(Answer::Revisions)
        .map_err(|why| Failure::new(FailureKind::LeftOut, format!("helm's output is not understood: {why}")))
}

fn cannot_run(error: std::io::Error) -> Failure {
    Failure::new(FailureKind::LeftOut, format!("helm could not be run: {error}"))
}

fn connection_flags(Choice { context, flags, .. }: &Choice) -> Vec<OsString> {
    let named = [("context", context)].into_iter().chain(flags.as_user.iter().map(|user| ("as-user", user)));
    let named = named.chain(flags.as_group.iter().map(|group| ("as-group", group)));
    let file = flags.kubeconfig.iter().flat_map(|path| ["--kubeconfig".into(), path.into()]);
    named.map(|(name, value)| format!("--kube-{name}={value}").into()).chain(file).collect()
}

/// helm lacks most of kubectl's connection flags, and a credential among its arguments would show in the list of processes.
/// If such a flag was given, helm gets a kubeconfig that holds the server and the user as the flags leave them.
fn own_kubeconfig(choice: &Choice) -> std::io::Result<Option<NamedTempFile>> {
    let flags = &choice.flags;
    if flags.for_kubectl().iter().all(|(name, _)| ["as", "as-group"].contains(name))
        && [&flags.token, &flags.password, &flags.server].iter().all(|flag| flag.is_none())
        && !choice.is_in_pod
    {
        return Ok(None);
    }
    let (mut server, mut user) = (json!(choice.server), json!(choice.user));
    // A relative path in a kubeconfig would be taken from the folder of that file.
    for (name, value) in [&mut server, &mut user].into_iter().filter_map(Value::as_object_mut).flatten() {
        if let ("certificate-authority" | "client-certificate" | "client-key" | "tokenFile", Some(path)) =
            (name.as_str(), value.as_str().filter(|path| !path.is_empty()))
        {
            *value = std::path::absolute(path)?.to_string_lossy().into();
        }
    }
    let kubeconfig = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "flags",
        "clusters": [{"name": "flags", "cluster": server}],
        "users": [{"name": "flags", "user": user}],
        "contexts": [{"name": "flags", "context": {"cluster": "flags", "user": "flags"}}],
    });
    let mut file = NamedTempFile::new()?;
    file.write_all(kubeconfig.to_string().as_bytes())?;
    Ok(Some(file))
}

/// helm reports errors only as text, after any warnings.
fn refusal(stderr: &str) -> Result<Answer, Failure> {
    let error = stderr.lines().find_map(|line| line.strip_prefix("Error: ")).or(stderr.lines().last());
    let error = error.unwrap_or("it failed, and said nothing");
    let has = |words: &[&str]| words.iter().any(|words| error.contains(words));
    let cause = match () {
        () if has(&["release: not found", "elease name is invalid"]) => return Ok(Answer::Absent),
        () if has(&[" is forbidden: "]) => FailureKind::Forbidden,
        () if has(&["provide credentials", "getting credentials", "Unauthorized"]) => FailureKind::Login,
        () if has(&["luster unreachable"]) => FailureKind::Unreachable,
        // Helm 2, or another program of that name.
        () if has(&["unknown flag", "unknown command"]) => FailureKind::LeftOut,
        () => FailureKind::Other,
    };
    Err(Failure::new(cause, format!("helm: {}", error.chars().take(300).collect::<String>())))
}
