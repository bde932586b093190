//! The symptom for a reference to something that does not exist.

use crate::diagnose::finding::{Need, Symptom, from_fields};
use crate::diagnose::messages::Missing;
use crate::diagnose::read::{ClusterView, Lookup};
use crate::model::Kind;
use crate::model::json::plain;
use crate::model::quantity::quantity;
use crate::report::words::listed;
use crate::report::{Cause, Code, MergeScope};
use crate::snapshot::Cluster;

/// All the workloads of a namespace that need the same missing object fold into one finding.
pub fn missing(cluster: &ClusterView<'_>, namespace: &str, user: &str, missing: &Missing<'_>) -> Symptom {
    let Missing { kind, name, key } = missing;
    let title = if name.is_empty() { format!("a volume's {}", kind.name) } else { format!("{}/{name}", kind.name) };
    let is_class = kind.name.ends_with("Class");
    let namespace = if kind.api().map_or(!is_class, |api| api.namespaced) { namespace } else { "" };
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
    let mut symptom = Symptom::retrying(Code::MissingReference, summary)
        .cause(MergeScope::Namespace, Cause::Object(format!("{title} {}", key.unwrap_or_default())))
        .needs([Need::Existence(cluster.reference_to(kind, namespace, name))]);
    if *kind == Kind::CLAIM {
        symptom = with_full_quota(cluster, kind, namespace, symptom);
    }
    let others = is_class.then(|| classes(cluster, kind)).flatten().map(|sentence| format!(" {sentence}"));
    symptom
        .step(format!("{fix}, or correct the name {}.{}", cluster.in_source(), others.unwrap_or_default()))
        .run(format!("To see {look}:"), command)
}

/// Whether the object is known not to exist. A file that holds some objects of its kind is taken to hold them all.
pub fn is_absent(cluster: &ClusterView<'_>, kind: &Kind, namespace: &str, name: &str) -> bool {
    let (reader, scope) = (cluster.reader, cluster.scope(kind.clone(), namespace));
    match reader.is_file() {
        true => reader.list(&scope).found().is_some_and(|all| reader.named_in(all, name).is_none()),
        false => sees_all(cluster) && matches!(cluster.optional(&scope, reader.get(&scope, name)), Lookup::Absent),
    }
}

/// A sentence that names the cluster's classes of a kind. It only adds to the advice, so a failed read is not reported.
pub fn classes(cluster: &ClusterView<'_>, kind: &Kind) -> Option<String> {
    let list = || cluster.reader.list(&cluster.scope(kind.clone(), "")).found();
    let all = sees_all(cluster).then(|| cluster.reader.for_information(list)).flatten()?;
    let names = listed(all.iter().map(|class| class.meta.name.as_str()), 5);
    Some(format!("The cluster has {}.", if all.is_empty() { format!("no {}", kind.name) } else { names }))
}

/// Adds the quota that leaves no room for one more object of a kind, if there is one. The API server has then refused the
/// missing object when it was applied, which leaves no event.
pub fn with_full_quota(cluster: &ClusterView<'_>, kind: &Kind, namespace: &str, mut symptom: Symptom) -> Symptom {
    let mut counted = vec![kind.plural(), format!("count/{}", kind.plural())];
    counted.extend((*kind == Kind::CLAIM).then(|| "requests.storage".into()));
    let scope = cluster.scope(Kind::QUOTA, namespace);
    let quotas = sees_all(cluster).then(|| cluster.optional(&scope, cluster.reader.list(&scope)).found()).flatten();
    let mut limits = quotas.into_iter().flatten().flat_map(|quota| counted.iter().map(move |name| (quota, name)));
    let full = limits.find_map(|(quota, name)| {
        let (used, hard) = (&quota.at("/status/used")[name], &quota.at("/status/hard")[name]);
        (quantity(used)? >= quantity(hard)?)
            .then(|| (quota.title(), name, format!("{} of {} used", plain(used), plain(hard))))
    });
    let Some((quota, name, usage)) = full else { return symptom };
    symptom.finding.summary.push_str(&format!(", and {quota} has no room for it"));
    symptom
        .evidence(from_fields(&format!("status of {quota}"), [(name.as_str(), usage.into())]))
        .step(format!("First raise {name} in {quota}, or free room in it."))
}

/// Argo CD's API shows only an Application's own tree.
fn sees_all(cluster: &ClusterView<'_>) -> bool {
    cluster.is_reachable && !matches!(cluster.id, Cluster::ArgoCd { .. })
}
