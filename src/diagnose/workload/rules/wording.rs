//! The symptoms for causes that several rules can meet: a missing reference, a lost node, a refusal at admission.

use super::messages::{Missing, Refused};
use crate::diagnose::finding::messages::between;
use crate::diagnose::finding::{MergeScope, Need, Symptom, from_condition};
use crate::diagnose::read::ClusterView;
use crate::diagnose::read::Lookup;
use crate::model::{Condition, Kind, Pod};
use crate::report::{Code, Evidence};

/// Users of one missing thing are one finding.
pub fn missing(cluster: &ClusterView<'_>, namespace: &str, user: &str, missing: &Missing<'_>) -> Symptom {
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
        Some(_) if !name.is_empty() => ("its keys", cluster.kubectl(namespace, &["describe", &resource, name])),
        _ => ("what there is", cluster.kubectl(namespace, &["get", &resource])),
    };
    Symptom::retrying(Code::MissingReference, summary)
        .cause(MergeScope::Namespace, format!("{title} {}", key.unwrap_or_default()))
        .needs([Need::Existence(cluster.reference_to(kind, namespace, name))])
        .step(format!("{fix}, or correct the name {}.", cluster.in_source()))
        .run(format!("To see {look}:"), command)
}

/// What is wrong with a pod's node. Absent if nothing is.
pub fn node_fault(cluster: &ClusterView<'_>, pod: &Pod, holding: &str) -> Lookup<Symptom> {
    let name = &pod.spec.node_name;
    if name.is_empty() {
        return Lookup::Absent;
    }
    let node = cluster.get(Kind::NODE, "", name);
    if matches!(node, Lookup::Absent) {
        return Lookup::Found(
            node_symptom(cluster, name, holding, "does not exist").evidence(Evidence::new("spec.nodeName", name)),
        );
    }
    node.and_then(|node| {
        let ready = Condition::find(&node.conditions(), "Ready").cloned();
        let ready =
            ready.unwrap_or(Condition { r#type: "Ready".into(), status: "Unknown".into(), ..Condition::default() });
        let said = from_condition(&ready);
        let symptom = node_symptom(cluster, name, holding, "is not ready")
            .evidence(Evidence { from: format!("Node/{name}, {}", said.from), ..said });
        (!ready.is_true()).then(|| symptom.since(ready.last_transition_time)).into()
    })
}

pub fn node_symptom(cluster: &ClusterView<'_>, node: &str, holding: &str, state: &str) -> Symptom {
    Symptom::retrying(Code::NodeNotReady, format!("Node {node}, which holds {holding}, {state}"))
        .cause(MergeScope::Everywhere, node)
        .step("Bring the node back, or remove it so that its pods are replaced.")
        .run("To see the node:", cluster.kubectl("", &["describe", "node", node]))
}

/// For a refusal by admission control, whether of a pod or of something that Argo CD applies.
pub fn at_admission(cluster: &ClusterView<'_>, namespace: &str, what: &str, message: &str) -> Option<Symptom> {
    let get = |words: &[&str]| cluster.kubectl("", &[&["get"], words].concat());
    let webhooks = get(&["validatingwebhookconfigurations,mutatingwebhookconfigurations"]);
    let webhook = between(message, "webhook \"", "\"").unwrap_or("for this kind");
    let quota = message.split_once("quota: ").and_then(|(_, rest)| rest.split([',', ':']).next());
    let show_quota = cluster.kubectl(namespace, &[&["describe", "resourcequota"], quota.as_slice()].concat());
    let policy = between(message, "ValidatingAdmissionPolicy '", "'");
    let show_policy = get(&[&["validatingadmissionpolicy"], policy.as_slice(), &["-o", "yaml"]].concat());
    let (judge, command) = match Refused::classify(message) {
        Refused::Policy => ("An admission policy".into(), show_policy),
        Refused::Webhook => (format!("Admission webhook {webhook}"), webhooks),
        Refused::PodSecurity => {
            ("The namespace's pod security rule".into(), get(&["namespace", namespace, "--show-labels"]))
        }
        Refused::LimitRange => ("A LimitRange".into(), cluster.kubectl(namespace, &["describe", "limitrange"])),
        Refused::QuotaDemandsLimit => ("A quota that demands requests or limits".into(), show_quota),
        Refused::QuotaFull => return Some(quota_full(quota, what).run("To see its use:", show_quota)),
        Refused::WebhookDown => {
            return Some(webhook_down(cluster, webhook, what, message).run("To find its configuration:", webhooks));
        }
        Refused::Invalid | Refused::Other => return None,
    };
    let symptom = Symptom::blocked(Code::AdmissionDenied, format!("{judge} denies {what}"))
        .cause(MergeScope::Everywhere, Refused::reason(message))
        .step(format!("Meet the rule {}, or have it changed.", cluster.in_source()));
    Some(symptom.run("To see the rule:", command))
}

fn quota_full(name: Option<&str>, what: &str) -> Symptom {
    let quota = name.map_or("A quota".into(), |name| format!("ResourceQuota/{name}"));
    Symptom::retrying(Code::QuotaExceeded, format!("{quota} has no room for {what}"))
        .cause(MergeScope::Namespace, quota)
        .step("Free room in the quota, or raise it.")
}

fn webhook_down(cluster: &ClusterView<'_>, webhook: &str, what: &str, message: &str) -> Symptom {
    // The Service in the address is often named as the Deployment behind it.
    let service = between(message, "https://", ".svc").and_then(|host| host.split_once('.'));
    Symptom::retrying(Code::WebhookUnavailable, format!("Webhook {webhook} does not answer, which keeps out {what}"))
        .cause(MergeScope::Everywhere, webhook)
        .needs(service.map(|(name, namespace)| Need::Health(cluster.reference_to(&Kind::DEPLOYMENT, namespace, name))))
        .step("Bring the webhook's service back.")
}
