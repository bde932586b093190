//! What several layers need to know about a custom resource, such as which spec its status describes.

use serde_json::Value;

use super::Object;
use super::meta::Condition;

/// Names that controllers give the status field which holds the generation they last acted on.
const OBSERVED: [&str; 4] =
    ["observedGeneration", "lastObservedGeneration", "reconciledGeneration", "lastReconciledGeneration"];

/// Reads a generation. Some controllers write it as a string, and a few write a hash, which gives `None`.
pub fn generation(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}

impl Object {
    /// The status field that shows that the status describes an earlier spec, and the generation that it holds.
    pub fn outdated_generation(&self) -> Option<(&'static str, i64)> {
        let found = OBSERVED.into_iter().find_map(|field| Some((field, generation(&self.at("/status")[field])?)));
        found.filter(|(_, observed)| *observed < self.meta.generation)
    }

    /// Whether the status was written for another spec. Some controllers record the generation only when they succeed, so
    /// in the first generation a status that is behind still describes the present spec.
    pub fn has_status_of_earlier_spec(&self) -> bool {
        self.meta.generation > 1 && self.outdated_generation().is_some()
    }

    pub fn has_status(&self) -> bool {
        let status = self.at("/status");
        status.is_string() || status.as_object().is_some_and(|status| !status.is_empty())
    }

    /// Whether the object is of a common kind that another program only reads. It runs no pods, and may never get a status.
    pub fn is_only_configuration(&self) -> bool {
        let name = &*self.kind.name;
        match &*self.kind.group {
            "monitoring.coreos.com" => {
                !["Alertmanager", "Prometheus", "PrometheusAgent", "ThanosRuler"].contains(&name)
            }
            "networking.istio.io" | "security.istio.io" | "telemetry.istio.io" => true,
            "traefik.io" | "traefik.containo.us" => true,
            _ => false,
        }
    }

    /// Whether the object is of a common kind that only configures something. A Certificate owns a solver pod, but only
    /// while it is being issued.
    pub fn never_runs_pods(&self) -> bool {
        let name = &*self.kind.name;
        match &*self.kind.group {
            "cert-manager.io" => Condition::find(&self.conditions(), "Ready").is_some_and(Condition::is_true),
            "external-secrets.io" | "bitnami.com" => true,
            "gateway.networking.k8s.io" => name != "Gateway",
            // These are the managed resources of Crossplane's providers, which are in a cloud.
            group if group.ends_with(".upbound.io") => !self.at("/spec/forProvider").is_null(),
            _ => self.is_only_configuration(),
        }
    }

    pub fn is_argo_rollout(&self) -> bool {
        self.kind.is("argoproj.io", "Rollout")
    }

    /// Whether an Argo Rollout's status describes its present pod template. With `workloadRef` the template is in a
    /// Deployment, and editing it changes only an annotation of the Rollout. See `isWorkloadGenerationObserved` in
    /// <https://github.com/argoproj/argo-rollouts/blob/v1.8.3/utils/rollout/rolloututil.go>.
    pub fn is_rollout_observed(&self) -> bool {
        let wanted = self.meta.annotation("rollout.argoproj.io/workload-generation").and_then(|text| text.parse().ok());
        let observed = generation(self.at("/status/workloadObservedGeneration"));
        let is_template_behind = wanted.zip(observed).is_some_and(|(wanted, observed): (i64, _)| wanted != observed);
        self.outdated_generation().is_none() && !is_template_behind
    }
}
