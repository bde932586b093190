//! Flux's Kustomizations, HelmReleases and sources. Their fields are read by name, so every API version will do.

use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use super::json::items;
use super::time::parse_duration;
use super::{Condition, Kind, Object, Stamp};

/// A new value of this annotation asks for a reconciliation.
pub const REQUESTED_AT: &str = "reconcile.fluxcd.io/requestedAt";

/// With the value `disabled`, this annotation suspends an ArtifactGenerator, which has no `spec.suspend`.
const GENERATOR_SWITCH: &str = "source.extensions.fluxcd.io/reconcile";

/// An object that a Flux object refers to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id {
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
}

/// A Kustomization, a HelmRelease or a source.
#[derive(Clone, Copy)]
pub struct Flux<'a>(pub &'a Object);

impl Id {
    pub fn of(object: &Object) -> Self {
        Self { kind: object.kind.clone(), namespace: object.meta.namespace.clone(), name: object.meta.name.clone() }
    }

    /// Reads an inventory's `NAMESPACE_NAME_GROUP_KIND`. In the name of an RBAC object, `__` stands for `:`.
    /// <https://github.com/fluxcd/cli-utils/blob/v0.36.0-flux.15/pkg/object/objmetadata.go>
    pub fn from_inventory(id: &str) -> Option<Self> {
        let (namespace, rest) = id.split_once('_')?;
        let (rest, kind) = rest.rsplit_once('_')?;
        let (name, group) = rest.rsplit_once('_')?;
        let id = Self { kind: Kind::new(group, kind), namespace: namespace.into(), name: name.replace("__", ":") };
        (!name.is_empty() && !kind.is_empty()).then_some(id)
    }

    /// The Kustomization or HelmRelease that applied an object, by the labels that each puts on what it applies.
    pub fn of_applier(object: &Object) -> Option<Self> {
        [Kind::HELM_RELEASE, Kind::KUSTOMIZATION].into_iter().find_map(|kind| {
            let [name, namespace] =
                ["name", "namespace"].map(|key| object.meta.label(&format!("{}/{key}", kind.group)));
            Some(Self { namespace: namespace?.into(), name: name?.into(), kind })
        })
    }

    /// `Kind/name`.
    pub fn title(&self) -> String {
        format!("{}/{}", self.kind.name, self.name)
    }
}

/// As Flux's own messages name an object: `Kind/namespace/name`, or `Kind/name` if it has no namespace.
impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => f.write_str(&self.title()),
            namespace => write!(f, "{}/{namespace}/{}", self.kind.name, self.name),
        }
    }
}

impl<'a> Flux<'a> {
    pub fn is_release(self) -> bool {
        self.0.kind == Kind::HELM_RELEASE
    }

    pub fn is_suspended(self) -> bool {
        self.suspension().is_some()
    }

    /// The field or the annotation that suspends it, with its value.
    pub fn suspension(self) -> Option<(&'static str, Value)> {
        if self.0.kind != Kind::ARTIFACT_GENERATOR {
            return (self.0.at("/spec/suspend") == true).then_some(("spec.suspend", true.into()));
        }
        let value = self.0.meta.annotation(GENERATOR_SWITCH).filter(|value| value.eq_ignore_ascii_case("disabled"))?;
        Some((GENERATOR_SWITCH, value.into()))
    }

    /// The controller that reconciles it.
    pub fn controller(self) -> String {
        match self.0.kind == Kind::ARTIFACT_GENERATOR {
            true => "source-watcher".into(),
            false => format!("{}-controller", self.0.kind.group.split('.').next().unwrap_or_default()),
        }
    }

    /// Whether a controller would answer a request to reconcile it.
    pub fn answers_requests(self) -> bool {
        !self.is_suspended() && !self.is_static() && self.0.kind != Kind::EXTERNAL_ARTIFACT
    }

    /// Whether a source is held at one commit or digest.
    pub fn is_pinned(self) -> bool {
        self.text("/spec/ref/commit").or(self.text("/spec/ref/digest")).is_some()
    }

    /// The references to the ConfigMaps and Secrets that it takes values or variables from.
    pub fn value_references(self) -> &'a [Value] {
        items(self.0.at(if self.is_release() { "/spec/valuesFrom" } else { "/spec/postBuild/substituteFrom" }))
    }

    /// Whether it runs without a ConfigMap or Secret of values that does not exist yet, and takes it up once it does.
    pub fn has_optional_values(self) -> bool {
        self.value_references().iter().any(|reference| reference["optional"] == true)
    }

    /// Whether `spec.healthCheckExprs` defines the health of a kind. An entry without a kind is for its whole API group.
    pub fn has_health_expression(self, kind: &Kind) -> bool {
        items(self.0.at("/spec/healthCheckExprs")).iter().any(|entry| {
            let name = entry["kind"].as_str().filter(|name| !name.is_empty()).unwrap_or(&kind.name);
            Kind::from_api_version(entry["apiVersion"].as_str().unwrap_or_default(), name) == *kind
        })
    }

    /// A field that holds a duration, in seconds.
    pub fn seconds(self, pointer: &str) -> Option<i64> {
        parse_duration(self.text(pointer)?)?.as_secs().try_into().ok()
    }

    /// Whether its objects are applied to another cluster.
    pub fn is_remote(self) -> bool {
        !self.0.at("/spec/kubeConfig").is_null()
    }

    /// A HelmRepository of type `oci` only holds an address and a login. No controller gives it a status.
    pub fn is_static(self) -> bool {
        self.0.kind == Kind::HELM_REPOSITORY && self.0.at("/spec/type") == "oci"
    }

    /// A condition, whichever generation it is about.
    pub fn any_condition(self, r#type: &str) -> Option<Condition> {
        Condition::deserialize(self.raw_condition(r#type)?).ok()
    }

    /// A condition, if it is about the present spec. `status.observedGeneration` stays behind while a failure lasts, so
    /// it is used only for old versions of Flux, whose conditions have no generation of their own.
    pub fn condition(self, r#type: &str) -> Option<Condition> {
        let own = self.raw_condition(r#type)?["observedGeneration"].as_i64();
        let observed = own.or(self.0.at("/status/observedGeneration").as_i64());
        self.any_condition(r#type).filter(|_| observed.is_none_or(|observed| observed >= self.0.meta.generation))
    }

    /// A condition that is about the present spec and is true.
    pub fn holds(self, r#type: &str) -> Option<Condition> {
        self.condition(r#type).filter(Condition::is_true)
    }

    /// The message of a condition that is about the present spec.
    pub fn message_of(self, r#type: &str) -> Option<&'a str> {
        self.condition(r#type).and(self.raw_condition(r#type)?["message"].as_str())
    }

    /// Whether a Kustomization's last run has applied its revision and reached the health checks.
    pub fn is_checking_health(self) -> bool {
        self.message_of("Reconciling").is_some_and(|text| text.starts_with("Running health checks"))
    }

    fn raw_condition(self, r#type: &str) -> Option<&'a Value> {
        items(self.0.at("/status/conditions")).iter().find(|condition| condition["type"] == r#type)
    }

    /// When the controller last changed a condition.
    pub fn reported_at(self) -> Stamp {
        self.0.conditions().iter().map(|condition| condition.last_transition_time).max().unwrap_or_default()
    }

    /// Whether a reconciliation was asked for and has not ended yet.
    pub fn has_open_request(self) -> bool {
        let handled = self.0.text_at("/status/lastHandledReconcileAt");
        self.0.meta.annotation(REQUESTED_AT).is_some_and(|requested| requested != handled)
    }

    /// The source that it takes its artifact from. For a HelmRelease with `spec.chart`, that is the HelmChart which
    /// helm-controller makes for it.
    pub fn source(self) -> Option<Id> {
        if let Some(repository) = self.chart_repository() {
            let name = format!("{}-{}", self.0.meta.namespace, self.0.meta.name);
            return Some(Id { kind: Kind::HELM_CHART, name, ..repository });
        }
        let reference = self.0.at(if self.is_release() { "/spec/chartRef" } else { "/spec/sourceRef" });
        if self.0.kind != Kind::EXTERNAL_ARTIFACT {
            return self.source_at(reference);
        }
        // Any controller may write an ExternalArtifact, and only Flux's own is known.
        self.referred(Kind::ARTIFACT_GENERATOR, reference).filter(|id| reference["kind"] == *id.kind.name)
    }

    /// The sources that an ArtifactGenerator copies into the artifact of this name. For another name, all its sources.
    pub fn generator_sources(self, artifact: &str) -> Vec<Id> {
        let output = items(self.0.at("/spec/artifacts")).iter().find(|output| output["name"] == artifact);
        let is_copied = |source: &&Value| {
            let alias = |copy: &'a Value| copy["from"].as_str()?.strip_prefix('@')?.split('/').next();
            output
                .is_none_or(|output| items(&output["copy"]).iter().any(|copy| alias(copy) == source["alias"].as_str()))
        };
        items(self.0.at("/spec/sources")).iter().filter(is_copied).filter_map(|source| self.source_at(source)).collect()
    }

    /// The source that a HelmRelease's `spec.chart` names.
    pub fn chart_repository(self) -> Option<Id> {
        self.source_at(self.0.at("/spec/chart/spec/sourceRef"))
    }

    fn source_at(self, reference: &Value) -> Option<Id> {
        let kind = reference["kind"].as_str().unwrap_or("HelmRepository");
        self.referred(Kind::new(&Kind::GIT_REPOSITORY.group, kind), reference)
    }

    /// The objects of `spec.dependsOn`, each with whether a `readyExpr` says when it is ready.
    pub fn dependencies(self) -> Vec<(Id, bool)> {
        let entry = |item: &Value| {
            let has_expression = item["readyExpr"].as_str().is_some_and(|text| !text.is_empty());
            Some((self.referred(self.0.kind.clone(), item)?, has_expression))
        };
        items(self.0.at("/spec/dependsOn")).iter().filter_map(entry).collect()
    }

    /// The objects that a Kustomization's `spec.healthChecks` names. `spec.wait` makes Flux ignore that list.
    pub fn health_checks(self) -> Vec<Id> {
        let checks = items(self.0.at("/spec/healthChecks")).iter().filter(|_| self.0.at("/spec/wait") != true);
        let id = |check: &Value| {
            let kind =
                Kind::from_api_version(check["apiVersion"].as_str().unwrap_or("apps/v1"), check["kind"].as_str()?);
            let namespace = check["namespace"].as_str().unwrap_or_default().into();
            Some(Id { kind, namespace, name: check["name"].as_str()?.into() })
        };
        checks.filter_map(id).collect()
    }

    /// The name of a HelmRelease's Helm release.
    pub fn release_name(self) -> String {
        let name = &self.0.meta.name;
        let recorded = self.history().first().and_then(|release| release["name"].as_str());
        let prefixed = || self.text("/spec/targetNamespace").map_or(name.clone(), |text| format!("{text}-{name}"));
        recorded.or(self.text("/spec/releaseName")).map_or_else(prefixed, str::to_owned)
    }

    fn referred(self, kind: Kind, reference: &Value) -> Option<Id> {
        let namespace =
            reference["namespace"].as_str().filter(|text| !text.is_empty()).unwrap_or(&self.0.meta.namespace);
        Some(Id { kind, namespace: namespace.into(), name: reference["name"].as_str()?.into() })
    }

    /// Each object that was applied, with its API version. `None` if the status has no inventory.
    pub fn inventory(self) -> Option<Vec<(Id, &'a str)>> {
        let entry =
            |value: &'a Value| Some((Id::from_inventory(value["id"].as_str()?)?, value["v"].as_str().unwrap_or("")));
        let inventory = self.0.at("/status/inventory");
        inventory.is_object().then(|| items(&inventory["entries"]).iter().filter_map(entry).collect())
    }

    /// Where the objects that name no namespace of their own go.
    pub fn target_namespace(self) -> &'a str {
        self.text("/spec/targetNamespace").unwrap_or(&self.0.meta.namespace)
    }

    /// The revision of a source's stored artifact.
    pub fn artifact(self) -> Option<&'a str> {
        self.text("/status/artifact/revision")
    }

    /// When a source stored its artifact.
    pub fn stored_at(self) -> Stamp {
        Stamp::of(self.0.at("/status/artifact/lastUpdateTime"))
    }

    /// The commit that a source's OCI artifact was built from.
    pub fn artifact_origin(self) -> Option<&'a str> {
        self.text("/status/artifact/metadata/org.opencontainers.image.revision")
    }

    /// The revision that was last applied with success, or the chart version of the release that is deployed.
    pub fn applied(self) -> Option<&'a str> {
        let deployed = self.deployed().filter(|_| self.is_release());
        deployed.and_then(|release| release["chartVersion"].as_str()).or(self.text("/status/lastAppliedRevision"))
    }

    pub fn attempted(self) -> Option<&'a str> {
        self.text("/status/lastAttemptedRevision")
    }

    /// A HelmRelease's Helm releases, or a Kustomization's distinct reconciliations, newest first.
    pub fn history(self) -> &'a [Value] {
        items(self.0.at("/status/history"))
    }

    /// The entry of a HelmRelease's history that is deployed.
    pub fn deployed(self) -> Option<&'a Value> {
        self.history().iter().find(|release| release["status"] == "deployed")
    }

    /// A field that is text, and is not empty.
    pub fn text(self, pointer: &str) -> Option<&'a str> {
        Some(self.0.text_at(pointer)).filter(|text| !text.is_empty())
    }
}

/// The commit, digest or chart version in a revision: `main@sha1:HEX` and the older `main/HEX` give `HEX`, and
/// `latest@sha256:HEX` gives `sha256:HEX`.
pub fn bare_revision(revision: &str) -> &str {
    split_revision(revision).1
}

/// The branch or tag of a revision, which may be empty, and its [bare form](bare_revision).
pub fn split_revision(revision: &str) -> (&str, &str) {
    let is_hash = |text: &str| text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let current = revision.rsplit_once('@').filter(|(_, digest)| digest.contains(':'));
    let (name, bare) =
        current.or(revision.rsplit_once('/').filter(|(_, text)| is_hash(text))).unwrap_or(("", revision));
    (name, bare.strip_prefix("sha1:").unwrap_or(bare))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_revision_is_split() {
        let hash = "7e83ca2a65d6f90a809c8570c6c905a941b87732";
        for (revision, name, bare) in [
            (format!("main@sha1:{hash}"), "main", hash.to_owned()),
            (format!("refs/tags/api@1.2@sha1:{hash}"), "refs/tags/api@1.2", hash.to_owned()),
            (format!("sha1:{hash}"), "", hash.to_owned()),
            (format!("release/1.2/{hash}"), "release/1.2", hash.to_owned()),
            (format!("1.4.2@sha256:{hash}"), "1.4.2", format!("sha256:{hash}")),
            ("1.4.2+7e83ca2a65d6".into(), "", "1.4.2+7e83ca2a65d6".into()),
        ] {
            assert_eq!(split_revision(&revision), (name, bare.as_str()));
        }
    }

    #[test]
    fn inventory_ids_are_read_from_both_ends() {
        let read = |id| Id::from_inventory(id).map(|id| format!("{id} {}", id.kind));
        assert_eq!(read("shop_api__Service").unwrap(), "Service/shop/api Service");
        let role = read("_shop__read_rbac.authorization.k8s.io_ClusterRole").unwrap();
        assert_eq!(role, "ClusterRole/shop:read ClusterRole.rbac.authorization.k8s.io");
        assert_eq!(read("shop_api"), None);
    }
}
