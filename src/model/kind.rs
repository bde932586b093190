//! Kinds, and what is known of the common ones without asking a cluster.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::json::text;

/// Written as kubectl accepts it: `Pod`, `Deployment.apps`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Kind {
    pub group: Cow<'static, str>,
    pub name: Cow<'static, str>,
}

/// Where the API server keeps a kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Api {
    pub kind: Kind,
    pub version: String,
    pub plural: String,
    pub short_names: Vec<String>,
    pub namespaced: bool,
}

macro_rules! well_known {
    ($($constant:ident $group:literal $version:literal $name:literal $plural:literal [$($short:literal)*] $namespaced:literal;)*) => {
        impl Kind {
            $(pub const $constant: Self = Self { group: Cow::Borrowed($group), name: Cow::Borrowed($name) };)*
        }

        /// The kinds that need no discovery.
        pub fn well_known() -> &'static [Api] {
            static APIS: std::sync::LazyLock<Vec<Api>> = std::sync::LazyLock::new(|| vec![$(Api {
                kind: Kind::$constant,
                version: $version.into(),
                plural: $plural.into(),
                short_names: vec![$($short.into()),*],
                namespaced: $namespaced,
            }),*]);
            &APIS
        }
    };
}

well_known! {
    APPLICATION "argoproj.io" "v1alpha1" "Application" "applications" ["app" "apps"] true;
    APPLICATION_SET "argoproj.io" "v1alpha1" "ApplicationSet" "applicationsets" ["appset" "appsets"] true;
    APP_PROJECT "argoproj.io" "v1alpha1" "AppProject" "appprojects" ["appproj" "appprojs"] true;
    AUTOSCALER "autoscaling" "v2" "HorizontalPodAutoscaler" "horizontalpodautoscalers" ["hpa"] true;
    CLAIM "" "v1" "PersistentVolumeClaim" "persistentvolumeclaims" ["pvc"] true;
    CONFIG_MAP "" "v1" "ConfigMap" "configmaps" ["cm"] true;
    CONTROLLER_REVISION "apps" "v1" "ControllerRevision" "controllerrevisions" [] true;
    CRON_JOB "batch" "v1" "CronJob" "cronjobs" ["cj"] true;
    DAEMON_SET "apps" "v1" "DaemonSet" "daemonsets" ["ds"] true;
    DEPLOYMENT "apps" "v1" "Deployment" "deployments" ["deploy"] true;
    DISRUPTION_BUDGET "policy" "v1" "PodDisruptionBudget" "poddisruptionbudgets" ["pdb"] true;
    ENDPOINT_SLICE "discovery.k8s.io" "v1" "EndpointSlice" "endpointslices" [] true;
    EVENT "" "v1" "Event" "events" ["ev"] true;
    INGRESS "networking.k8s.io" "v1" "Ingress" "ingresses" ["ing"] true;
    JOB "batch" "v1" "Job" "jobs" [] true;
    NAMESPACE "" "v1" "Namespace" "namespaces" ["ns"] false;
    NODE "" "v1" "Node" "nodes" ["no"] false;
    POD "" "v1" "Pod" "pods" ["po"] true;
    QUOTA "" "v1" "ResourceQuota" "resourcequotas" ["quota"] true;
    REPLICA_SET "apps" "v1" "ReplicaSet" "replicasets" ["rs"] true;
    SECRET "" "v1" "Secret" "secrets" [] true;
    SERVICE "" "v1" "Service" "services" ["svc"] true;
    SERVICE_ACCOUNT "" "v1" "ServiceAccount" "serviceaccounts" ["sa"] true;
    STATEFUL_SET "apps" "v1" "StatefulSet" "statefulsets" ["sts"] true;
    VOLUME "" "v1" "PersistentVolume" "persistentvolumes" ["pv"] false;
}

macro_rules! flux_kinds {
    ($($constant:ident $group:literal $name:literal [$($short:literal)*];)*) => {
        impl Kind {
            $(pub const $constant: Self = Self { group: Cow::Borrowed($group), name: Cow::Borrowed($name) };)*
        }

        /// Flux's kinds, each with its short names. They are not among the well-known kinds, because only
        /// discovery can tell which version a cluster serves, and whether `hr` is a kind there or only a namespace.
        static FLUX_KINDS: &[(Kind, &[&str])] = &[$((Kind::$constant, &[$($short),*])),*];
    };
}

flux_kinds! {
    KUSTOMIZATION "kustomize.toolkit.fluxcd.io" "Kustomization" ["ks"];
    HELM_RELEASE "helm.toolkit.fluxcd.io" "HelmRelease" ["hr"];
    GIT_REPOSITORY "source.toolkit.fluxcd.io" "GitRepository" ["gitrepo"];
    OCI_REPOSITORY "source.toolkit.fluxcd.io" "OCIRepository" ["ocirepo"];
    HELM_REPOSITORY "source.toolkit.fluxcd.io" "HelmRepository" ["helmrepo"];
    HELM_CHART "source.toolkit.fluxcd.io" "HelmChart" ["hc"];
    BUCKET "source.toolkit.fluxcd.io" "Bucket" [];
    EXTERNAL_ARTIFACT "source.toolkit.fluxcd.io" "ExternalArtifact" ["ea"];
    ARTIFACT_GENERATOR "source.extensions.fluxcd.io" "ArtifactGenerator" ["ag"];
}

impl Kind {
    pub fn new(group: &str, name: &str) -> Self {
        Self { group: group.to_owned().into(), name: name.to_owned().into() }
    }

    pub fn from_api_version(api_version: &str, name: &str) -> Self {
        Self::new(api_version.split_once('/').map_or("", |(group, _)| group), name)
    }

    pub fn of(manifest: &Value) -> Self {
        Self::from_api_version(text(&manifest["apiVersion"]), text(&manifest["kind"]))
    }

    pub fn is(&self, group: &str, name: &str) -> bool {
        self.group == group && self.name == name
    }

    pub fn api(&self) -> Option<&'static Api> {
        well_known().iter().find(|api| api.kind == *self)
    }

    /// As a kubectl command spells it: `deployment.apps`.
    pub fn for_kubectl(&self) -> String {
        self.to_string().to_lowercase()
    }

    /// For a sentence: `pods`, or `Widget objects` where the plural is not known.
    pub fn plural(&self) -> String {
        self.api().map_or_else(|| format!("{} objects", self.name), |api| api.plural.clone())
    }

    /// An Application, or a set of them.
    pub fn is_application(&self) -> bool {
        *self == Self::APPLICATION || *self == Self::APPLICATION_SET
    }

    /// Whether an object of the kind applies other objects from a source.
    pub fn is_deployer(&self) -> bool {
        *self == Self::APPLICATION || self.is_flux_deployer()
    }

    /// A Kustomization or a HelmRelease.
    pub fn is_flux_deployer(&self) -> bool {
        *self == Self::KUSTOMIZATION || *self == Self::HELM_RELEASE
    }

    /// A kind that fetches an artifact for Flux, such as GitRepository.
    pub fn is_flux_source(&self) -> bool {
        self.group == Self::GIT_REPOSITORY.group || *self == Self::ARTIFACT_GENERATOR
    }

    pub fn is_flux(&self) -> bool {
        self.is_flux_deployer() || self.is_flux_source()
    }

    /// Whether `--revision` and `--sync-only` have a meaning for a target of the kind.
    pub fn has_revisions(&self) -> bool {
        self.is_application() || self.is_flux()
    }

    /// Whether `word` names this kind, going by the usual ways of forming a plural. This needs no discovery, which a file and
    /// Argo CD's API lack, and which one cluster cannot give for the kinds of another.
    pub fn is_spelt(&self, word: &str) -> bool {
        let singular = self.name.to_lowercase();
        let plurals = [format!("{singular}es"), format!("{}ies", singular.trim_end_matches('y'))];
        let short_names = FLUX_KINDS.iter().filter(|(kind, _)| kind == self).flat_map(|(_, names)| *names);
        let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|rest| rest.starts_with(char::is_numeric));
        let api = Api {
            kind: self.clone(),
            version: word.split('.').nth(1).filter(is_version).unwrap_or_default().to_owned(),
            plural: format!("{singular}s"),
            short_names: short_names.map(|&name| name.to_owned()).chain(plurals).collect(),
            namespaced: true,
        };
        api.answers_to(word)
    }

    /// Whether the API server itself defines the kind, so that no CRD can change its schema.
    pub fn is_built_in(&self) -> bool {
        const GROUPS: [&str; 14] = [
            "admissionregistration",
            "apiextensions",
            "apiregistration",
            "certificates",
            "coordination",
            "discovery",
            "events",
            "flowcontrol.apiserver",
            "networking",
            "node",
            "rbac.authorization",
            "resource",
            "scheduling",
            "storage",
        ];
        !self.group.contains('.') || self.group.strip_suffix(".k8s.io").is_some_and(|group| GROUPS.contains(&group))
    }

    /// Whether the kind makes pods from a template, in a way that the rollout tree knows.
    pub fn is_workload(&self) -> bool {
        [Self::DEPLOYMENT, Self::REPLICA_SET, Self::STATEFUL_SET, Self::DAEMON_SET, Self::JOB, Self::CRON_JOB]
            .contains(self)
    }

    /// Whether an inert kind has a status all the same, which is worth judging once it has been read.
    pub fn has_own_health(&self) -> bool {
        [Self::NODE, Self::VOLUME].contains(self)
            || self.is("apiextensions.k8s.io", "CustomResourceDefinition")
            || self.is("storage.k8s.io", "VolumeAttachment")
    }

    /// Whether the kind is plain configuration, with no status that a rollout could wait for.
    pub fn is_plain_config(&self) -> bool {
        match &*self.group {
            "" => !["Pod", "Service", "PersistentVolumeClaim", "ReplicationController"].contains(&&*self.name),
            "networking.k8s.io" => *self != Self::INGRESS,
            "argoproj.io" => *self == Self::APP_PROJECT,
            "apps" => *self == Self::CONTROLLER_REVISION,
            "admissionregistration.k8s.io"
            | "apiextensions.k8s.io"
            | "coordination.k8s.io"
            | "discovery.k8s.io"
            | "events.k8s.io"
            | "flowcontrol.apiserver.k8s.io"
            | "node.k8s.io"
            | "rbac.authorization.k8s.io"
            | "scheduling.k8s.io"
            | "storage.k8s.io" => true,
            _ => false,
        }
    }
}

impl Api {
    pub fn api_version(&self) -> String {
        format!("{}/{}", self.kind.group, self.version).trim_start_matches('/').to_owned()
    }

    /// Whether kubectl would take `word` for this kind: `deploy`, `Deployment`, `deployments.apps`, `deploy.v1.apps`.
    pub fn answers_to(&self, word: &str) -> bool {
        let word = word.to_lowercase();
        let (name, group) = word.split_once('.').unwrap_or((&word, ""));
        let group = group.strip_prefix(&format!("{}.", self.version)).unwrap_or(group);
        let named = self.kind.name.eq_ignore_ascii_case(name)
            || self.plural == name
            || self.short_names.iter().any(|short| short == name);
        named && self.kind.group.starts_with(group)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.group.is_empty() { f.write_str(&self.name) } else { write!(f, "{}.{}", self.name, self.group) }
    }
}

impl From<String> for Kind {
    fn from(text: String) -> Self {
        let (name, group) = text.split_once('.').unwrap_or((&text, ""));
        Self::new(group, name)
    }
}

impl From<Kind> for String {
    fn from(kind: Kind) -> Self {
        kind.to_string()
    }
}
