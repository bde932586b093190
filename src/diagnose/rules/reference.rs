//! The wording of `missing-reference`, which several layers can meet.

use super::messages::Missing;
use crate::diagnose::site::Site;
use crate::diagnose::symptom::{Need, Reach, Symptom};
use crate::report::Code;

/// Users of one missing thing are one finding.
pub fn missing(site: &Site<'_>, namespace: &str, user: &str, missing: &Missing<'_>) -> Symptom {
    let Missing { kind, name, key } = missing;
    let title = if name.is_empty() { format!("a volume's {}", kind.name) } else { format!("{}/{name}", kind.name) };
    let namespace = if kind.api().is_some() { namespace } else { "" };
    let (summary, fix) = match key {
        Some(key) => {
            (format!("{user} needs key {key} of {title}, which has no such key"), format!("Add the key to {title}"))
        }
        None => (format!("{user} needs {title}, which does not exist"), format!("Create {title}")),
    };
    let resource = kind.for_kubectl();
    // `describe` shows a Secret's keys, and not their values.
    let (look, command) = match key {
        Some(_) if !name.is_empty() => ("its keys", site.kubectl(namespace, &["describe", &resource, name])),
        _ => ("what there is", site.kubectl(namespace, &["get", &resource])),
    };
    Symptom::retrying(Code::MissingReference, summary)
        .cause(Reach::Namespace, format!("{title} {}", key.unwrap_or_default()))
        .needs([Need::Existence(site.reference_to(kind, namespace, name))])
        .step(format!("{fix}, or correct the name {}.", site.in_source()))
        .run(format!("To see {look}:"), command)
}
