//! Advice for a program that fails, where more is known than its exit code.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::diagnose::finding::Symptom;
use crate::diagnose::read::ClusterView;

/// The API server's words, once the backslashes of a JSON log are taken out. See `forbiddenMessage` in
/// <https://github.com/kubernetes/kubernetes/blob/v1.34.0/staging/src/k8s.io/apiserver/pkg/endpoints/handlers/responsewriters/errors.go>.
static FORBIDDEN: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let pattern = r#"User "(system:serviceaccount:[\w.-]+:([\w.-]+))" cannot (\w+) resource "([\w.-]+)(/[\w.-]+)?" in API group "([\w.-]*)"(?: in the namespace "([\w.-]+)"| at the cluster scope)"#;
    Regex::new(pattern).ok()
});

/// Names the permission that the last such line of the log or of the termination message asks for.
pub(super) fn name_missing_permission(cluster: &ClusterView<'_>, symptom: &mut Symptom, log: &[String]) {
    let quoted = symptom.finding.evidence.iter().map(|evidence| &evidence.text);
    let mut lines = quoted.chain(log).rev().filter(|line| line.contains("system:serviceaccount:"));
    let Some([user, account, verb, resource, part, group, namespace]) = lines.find_map(|line| refusal_in(line)) else {
        return;
    };
    let resource = if group.is_empty() { resource } else { format!("{resource}.{group}") };
    let (place, means, scope) = match namespace.as_str() {
        "" => ("in the whole cluster".to_owned(), "a ClusterRole and a ClusterRoleBinding", Some("-A")),
        _ => (format!("in namespace {namespace}"), "a Role and a RoleBinding", None),
    };
    let subresource = part.strip_prefix('/').map(|name| format!("--subresource={name}"));
    let question =
        ["auth", "can-i", &verb, &resource, "--as", &user].into_iter().chain(subresource.as_deref()).chain(scope);
    let check = cluster.kubectl(&namespace, &question.collect::<Vec<_>>());
    symptom.finding.next.splice(0..0, check.into_iter().flat_map(|command| ["To check it:".into(), command]));
    symptom.advise(format!(
        "Allow ServiceAccount/{account} to {verb} {resource}{part} {place}, with {means} {}.",
        cluster.in_source()
    ));
}

fn refusal_in(line: &str) -> Option<[String; 7]> {
    let line = line.replace('\\', "");
    let found = FORBIDDEN.as_ref()?.captures(&line)?;
    Some(std::array::from_fn(|index| found.get(index + 1).map(|found| found.as_str().to_owned()).unwrap_or_default()))
}
