//! The manifests that change the rules by which the others are judged. A dry run meets only the rules that hold now.

use super::change::{ChangeSet, Manifest};
use super::obstacles::Obstacles;
use super::trial;
use crate::diagnose::messages::Refused;
use crate::diagnose::read::Lookup;
use crate::model::{Kind, PodTemplate};
use crate::report::words::listed;

const ADMISSION: &str = "admissionregistration.k8s.io";

/// The CRD in the change that defines a kind.
pub fn definition<'c>(change: &'c ChangeSet<'_>, kind: &Kind) -> Option<&'c Manifest<'c>> {
    let mut definitions = change.of_kind(&Kind::new("apiextensions.k8s.io", "CustomResourceDefinition"));
    definitions.find(|manifest| {
        manifest.value["spec"]["group"] == *kind.group && manifest.value["spec"]["names"]["kind"] == *kind.name
    })
}

/// A manifest that may lift the refusal once it is applied.
pub fn altered_by<'c>(change: &'c ChangeSet<'_>, refused: &Manifest<'_>, message: &str) -> Option<&'c Manifest<'c>> {
    if Refused::classify(message).is_malformed() {
        return definition(change, refused.kind()).filter(|manifest| is_altered(change, manifest));
    }
    let by = Refused::classify(message);
    let has_a_say = |rule: &&Manifest<'_>| {
        let (kind, is_here) = (rule.kind(), rule.namespace == refused.namespace);
        let is_namespace = *kind == Kind::NAMESPACE && rule.name() == refused.namespace;
        let (is_range, is_quota) = (kind.is("", "LimitRange") && is_here, *kind == Kind::QUOTA && is_here);
        match by {
            Refused::PodSecurity => is_namespace,
            Refused::LimitRange => is_range,
            Refused::QuotaDemandsLimit => is_range || is_quota,
            Refused::QuotaFull => is_quota,
            Refused::Policy => {
                is_namespace || is_range || kind.group == ADMISSION && message.contains(&format!("'{}'", rule.name()))
            }
            Refused::Webhook => {
                is_namespace || is_range || is_policy_engine_kind(kind) || kind.name.ends_with("WebhookConfiguration")
            }
            Refused::SecurityContextConstraints => {
                kind.group == "security.openshift.io" || kind.name.ends_with("RoleBinding")
            }
            _ => false,
        }
    };
    change
        .applied()
        .filter(|rule| rule.index != refused.index)
        .filter(has_a_say)
        .find(|manifest| is_altered(change, manifest))
}

/// A rule that the change brings may refuse pods that pass today.
pub fn note_new_rules(change: &ChangeSet<'_>, obstacles: &mut Obstacles) {
    if !change.applied().any(|manifest| PodTemplate::of(&manifest.value).is_some()) {
        return;
    }
    let is_rule = |manifest: &&Manifest<'_>| {
        let sets_level = manifest.value["metadata"]["labels"]["pod-security.kubernetes.io/enforce"].is_string();
        let kind = manifest.kind();
        kind.group == ADMISSION
            || is_policy_engine_kind(kind)
            || kind.is("", "LimitRange")
            || *kind == Kind::NAMESPACE && sets_level
    };
    let rules: Vec<_> =
        change.applied().filter(is_rule).filter(|manifest| is_altered(change, manifest)).map(Manifest::title).collect();
    if !rules.is_empty() {
        obstacles.note(format!("The pods were tried under today's rules, without the change to {}", listed(rules, 3)));
    }
}

/// Whether the kind configures a policy engine.
fn is_policy_engine_kind(kind: &Kind) -> bool {
    ["kyverno.io", "gatekeeper.sh", "kubewarden.io", "policy.sigstore.dev"]
        .iter()
        .any(|marker| kind.group.ends_with(marker))
}

/// Whether applying the manifest may change the cluster. What cannot be tried or read may.
fn is_altered(change: &ChangeSet<'_>, manifest: &Manifest<'_>) -> bool {
    let (Lookup::Found(live), Some(new)) = (change.live(manifest), trial::of_manifest(change, manifest).object())
    else {
        return true;
    };
    live.meta.generation != new.meta.generation
        || live.at("/spec") != new.at("/spec")
        || live.kind == Kind::NAMESPACE && live.meta.labels != new.meta.labels
}
