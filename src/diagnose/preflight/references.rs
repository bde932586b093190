//! The ConfigMaps, keys and claims that a pod needs. Admission lets a pod in without them, and the pod then waits.

use std::collections::BTreeSet;

use serde_json::Value;

use super::change::{ChangeSet, Manifest};
use super::obstacles::Obstacles;
use super::trial;
use crate::diagnose::finding::Symptom;
use crate::diagnose::messages::Missing;
use crate::diagnose::workload::rules::wording;
use crate::model::json::{items, text};
use crate::model::{Kind, Object, PodTemplate};
use crate::report::{Cause, Code, Evidence, MergeScope};

/// The control plane puts these into every namespace.
const IN_EVERY_NAMESPACE: [(&str, &str); 3] =
    [("ConfigMap", "kube-root-ca.crt"), ("ConfigMap", "openshift-service-ca.crt"), ("ServiceAccount", "default")];
/// An operator makes a ConfigMap of the same name for each object of these kinds.
const CONFIG_MAP_MAKERS: [(&str, &str); 2] =
    [("trust.cert-manager.io", "Bundle"), ("objectbucket.io", "ObjectBucketClaim")];

/// Something that a pod needs, and the field that names it.
type Needed<'v> = (Missing<'v>, String);

/// A dry run of the pod finds a missing ServiceAccount. `is_untried` says that there was none.
pub fn check(
    change: &ChangeSet<'_>,
    manifest: &Manifest<'_>,
    stored: &Value,
    is_untried: bool,
    obstacles: &mut Obstacles,
) {
    let template = PodTemplate::of(stored).unwrap_or_default();
    let account =
        Missing { kind: Kind::SERVICE_ACCOUNT, name: text(&template.spec()["serviceAccountName"]), key: None };
    let account = is_untried.then(|| (account, "serviceAccountName".to_owned()));
    let mut seen = BTreeSet::new();
    for (needed, field) in
        of_env(template).into_iter().chain(of_volumes(template, stored)).chain(of_devices(template)).chain(account)
    {
        let is_given = needed.name.is_empty() || IN_EVERY_NAMESPACE.contains(&(&needed.kind.name, needed.name));
        if !is_given && seen.insert((needed.kind.clone(), needed.name, needed.key)) {
            let named = needed.key.map_or(needed.name.to_owned(), |key| format!("{}, key {key}", needed.name));
            check_one(change, manifest, needed, Evidence::new("pod template", format!("{field}: {named}")), obstacles);
        }
    }
}

/// For a message of admission which says that something is missing.
pub fn check_refused(change: &ChangeSet<'_>, manifest: &Manifest<'_>, message: &str, obstacles: &mut Obstacles) {
    let Some(missing) = Missing::find(message) else { return };
    let provider = change.find(&missing.kind, &manifest.namespace, missing.name);
    let is_given = IN_EVERY_NAMESPACE.contains(&(&missing.kind.name, missing.name));
    if !is_given && provider.is_none_or(|it| comes_too_late(it, manifest)) {
        obstacles.found(absent(change, manifest, &missing, provider, Evidence::new("dry run", message)));
    }
}

fn check_one(
    change: &ChangeSet<'_>,
    user: &Manifest<'_>,
    needed: Missing<'_>,
    evidence: Evidence,
    obstacles: &mut Obstacles,
) {
    let (kind, namespace, name) = (&needed.kind, &user.namespace, needed.name);
    let provider = change.find(kind, namespace, name);
    let holder = match provider.filter(|manifest| !comes_too_late(manifest, user)) {
        Some(_) if needed.key.is_none() => return,
        Some(provider) => {
            let applied = (*kind == Kind::CONFIG_MAP).then(|| trial::of_manifest(change, provider).object());
            // An object that is declared without any key is there for a controller to fill.
            if keys(&provider.value).next().is_none() {
                return;
            }
            applied.flatten().map_or_else(|| provider.value.clone(), Object::to_value)
        }
        None if *kind == Kind::SECRET || is_made_by_change(change, kind, namespace, name) => return,
        None => match obstacles.read(format!("{}/{name}", kind.name), change.get(kind, namespace, name)) {
            Some(Some(live)) => live.to_value(),
            Some(None) => {
                return obstacles.found(absent(change, user, &Missing { key: None, ..needed }, provider, evidence));
            }
            None => return,
        },
    };
    if needed.key.is_some_and(|key| !keys(&holder).any(|text| text == key)) {
        let has = keys(&holder).collect::<Vec<_>>().join(", ");
        let from = format!("keys of {}/{name}{}", kind.name, if provider.is_some() { " in this change" } else { "" });
        let late = provider.filter(|manifest| {
            comes_too_late(manifest, user) && keys(&manifest.value).any(|key| Some(key) == needed.key)
        });
        obstacles.found(absent(change, user, &needed, late, evidence).evidence(Evidence::new(from, has)));
    }
}

/// `late` is the manifest that would supply what is missing, but only after the pod is needed.
pub fn absent(
    change: &ChangeSet<'_>,
    user: &Manifest<'_>,
    missing: &Missing<'_>,
    late: Option<&Manifest<'_>>,
    evidence: Evidence,
) -> Symptom {
    let symptom = match late.map(Manifest::title) {
        None => wording::missing(&change.cluster, &user.namespace, &user.title(), missing),
        Some(late) => {
            let summary = format!("{} needs {late}, which this change applies only after waiting for it", user.title());
            Symptom::retrying(Code::MissingReference, summary)
                .step(format!("Give {late} an earlier hook phase or sync wave {}.", change.cluster.in_source()))
                .cause(MergeScope::Namespace, Cause::Object(late))
        }
    };
    symptom.evidence(evidence).on(change.reference(user))
}

/// No deployer waits for a CronJob's pods.
fn comes_too_late(provider: &Manifest<'_>, user: &Manifest<'_>) -> bool {
    provider.order > user.order && *user.kind() != Kind::CRON_JOB
}

fn is_made_by_change(change: &ChangeSet<'_>, kind: &Kind, namespace: &str, name: &str) -> bool {
    let makes_claim = |set: &Manifest<'_>| {
        let prefix = |template: &Value| format!("{}-{}-", text(&template["metadata"]["name"]), set.name());
        let is_its = |template| name.strip_prefix(&prefix(template)).is_some_and(|rest| rest.parse::<u32>().is_ok());
        set.namespace == namespace && items(&set.value["spec"]["volumeClaimTemplates"]).iter().any(is_its)
    };
    let is_named = |(group, maker): &(&str, &str)| {
        change.of_kind(&Kind::new(group, maker)).any(|manifest| manifest.name() == name)
    };
    *kind == Kind::CLAIM && change.of_kind(&Kind::STATEFUL_SET).any(makes_claim)
        || *kind == Kind::CONFIG_MAP && CONFIG_MAP_MAKERS.iter().any(is_named)
}

fn keys(holder: &Value) -> impl Iterator<Item = &str> {
    ["data", "binaryData"]
        .into_iter()
        .filter_map(|field| holder[field].as_object())
        .flat_map(|it| it.keys())
        .map(String::as_str)
}

fn is_required(source: &Value) -> bool {
    source.is_object() && source["optional"] != true
}

fn of_env(template: PodTemplate<'_>) -> Vec<Needed<'_>> {
    let mut needed = Vec::new();
    for container in template.containers() {
        for source in items(&container["envFrom"])
            .iter()
            .map(|variable| &variable["configMapRef"])
            .filter(|variable| is_required(variable))
        {
            needed.push((Missing { kind: Kind::CONFIG_MAP, name: text(&source["name"]), key: None }, "envFrom".into()));
        }
        for variable in items(&container["env"]) {
            for (kind, field) in [(Kind::CONFIG_MAP, "configMapKeyRef"), (Kind::SECRET, "secretKeyRef")] {
                let source = &variable["valueFrom"][field];
                let missing = Missing { kind, name: text(&source["name"]), key: source["key"].as_str() };
                needed.extend(is_required(source).then(|| (missing, format!("env {}", text(&variable["name"])))));
            }
        }
    }
    needed
}

/// The scheduler holds a pod until each of its ResourceClaims exists.
/// <https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/resourceclaim/controller.go>
fn of_devices(template: PodTemplate<'_>) -> impl Iterator<Item = Needed<'_>> {
    items(&template.spec()["resourceClaims"]).iter().flat_map(|claim| {
        [("ResourceClaim", "resourceClaimName"), ("ResourceClaimTemplate", "resourceClaimTemplateName")].map(
            |(kind, field)| {
                let missing =
                    Missing { kind: Kind::new("resource.k8s.io", kind), name: text(&claim[field]), key: None };
                (missing, format!("resourceClaims {}", text(&claim["name"])))
            },
        )
    })
}

/// The kubelet sets up only the volumes that a container uses, but the scheduler waits for every claim. A StatefulSet's
/// claim template takes the place of a volume of its name.
fn of_volumes<'v>(template: PodTemplate<'v>, workload: &Value) -> Vec<Needed<'v>> {
    let mounts = || template.containers().flat_map(|container| items(&container["volumeMounts"]));
    let templates = items(&workload["spec"]["volumeClaimTemplates"]);
    let mut needed = Vec::new();
    for volume in template
        .volumes()
        .iter()
        .filter(|volume| !templates.iter().any(|claim| claim["metadata"]["name"] == volume["name"]))
    {
        let field = format!("volume {}", text(&volume["name"]));
        let claim = text(&volume["persistentVolumeClaim"]["claimName"]);
        needed.push((Missing { kind: Kind::CLAIM, name: claim, key: None }, field.clone()));
        if !mounts().any(|mount| mount["name"] == volume["name"]) {
            continue;
        }
        for part in items(&volume["projected"]["sources"]).iter().chain([volume]) {
            for (kind, source) in [(Kind::CONFIG_MAP, &part["configMap"]), (Kind::SECRET, &part["secret"])] {
                let name = source["name"].as_str().unwrap_or(text(&source["secretName"]));
                let keys = items(&source["items"]).iter().map(|item| item["key"].as_str()).chain([None]);
                let keys = keys.filter(|_| is_required(source));
                needed.extend(keys.map(|key| (Missing { kind: kind.clone(), name, key }, field.clone())));
            }
        }
    }
    needed
}
