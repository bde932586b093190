//! The symptom for a reference to something that does not exist.

use crate::diagnose::finding::{Need, Symptom};
use crate::diagnose::messages::Missing;
use crate::diagnose::read::ClusterView;
use crate::report::{Cause, Code, MergeScope};

/// All the workloads of a namespace that need the same missing object fold into one finding.
pub fn missing(cluster: &ClusterView<'_>, namespace: &str, user: &str, missing: &Missing<'_>) -> Symptom {
    let Missing { kind, name, key } = missing;
    let title = if name.is_empty() { format!("a volume's {}", kind.name) } else { format!("{}/{name}", kind.name) };
    let namespace = if kind.api().is_some_and(|api| api.namespaced) { namespace } else { "" };
    let (summary, fix) = match key {
        Some(key) => {
            (format!("{user} needs key {key} of {title}, which has no such key"), format!("Add the key to {title}"))
        }
        None => (format!("{user} needs {title}, which does not exist"), format!("Create {title}")),
    };
    let resource = kind.for_kubectl();
    // `describe` shows a Secret's keys, and not their values.
    let (look, command) = match key {
        Some(_) if !name.is_empty() => ("its keys", cluster.kubectl(namespace, &["describe", &resource, name])),
        _ => ("what there is", cluster.kubectl(namespace, &["get", &resource])),
    };
    Symptom::retrying(Code::MissingReference, summary)
        .cause(MergeScope::Namespace, Cause::Object(format!("{title} {}", key.unwrap_or_default())))
        .needs([Need::Existence(cluster.reference_to(kind, namespace, name))])
        .step(format!("{fix}, or correct the name {}.", cluster.in_source()))
        .run(format!("To see {look}:"), command)
}
