//! Crossplane: from a claim or a composite to the resources that it composes.

use serde_json::Value;

use super::operator::{Operator, not_reported, referred};
use crate::diagnose::custom::conditions::Conditions;
use crate::diagnose::custom::convention;
use crate::diagnose::custom::reading::Reading;
use crate::diagnose::finding::{from_condition, from_fields};
use crate::diagnose::read::ClusterView;
use crate::model::json::items;
use crate::model::{Kind, Object};

const PAUSED: &str = "crossplane.io/paused";

pub struct Crossplane;

/// The annotation pauses an object of any kind, so it is checked before the other operators.
pub struct PauseAnnotation;

impl Operator for PauseAnnotation {
    fn read(&self, _cluster: &ClusterView<'_>, object: &Object) -> Option<Reading> {
        let said = || from_fields("metadata.annotations", [(PAUSED, "true".into())]);
        (object.meta.annotation(PAUSED) == Some("true")).then(|| Reading::Held(said()))
    }
}

impl Operator for Crossplane {
    fn read(&self, cluster: &ClusterView<'_>, object: &Object) -> Option<Reading> {
        let conditions = is_crossplanes(object).then(|| Conditions::of(object))?;
        let is_false = |name| conditions.find(name).filter(|condition| condition.is_false());
        if let Some(ready) = is_false("Ready").filter(|condition| condition.message.starts_with("Unready resources"))
            && conditions.find("Synced").is_none_or(|condition| condition.is_true())
        {
            return Some(Reading::UnderWay(from_condition(ready)));
        }
        // An Upjet provider applies a change in the background, and older ones leave Ready and Synced true meanwhile and
        // after a failure: <https://github.com/crossplane/upjet/blob/v1.1.0/pkg/resource/conditions.go>.
        Some(match (convention::read(cluster, object), is_false("LastAsyncOperation"), is_false("AsyncOperation")) {
            (Reading::Well | Reading::Silent | Reading::UnderWay(_), Some(failed), _) => {
                Reading::Failing(vec![from_condition(failed)], failed.last_transition_time)
            }
            (Reading::Well, _, Some(ongoing)) => Reading::UnderWay(from_condition(ongoing)),
            (Reading::Well | Reading::Silent, ..) if conditions.find("Ready").is_none() => not_reported(),
            (reading, ..) => reading,
        })
    }

    fn provides<'a>(&self, object: &'a Object) -> Option<&'a str> {
        object.at("/spec/writeConnectionSecretToRef/name").as_str()
    }

    fn related<'a>(&self, cluster: &ClusterView<'a>, object: &Object) -> Option<Vec<&'a Object>> {
        let spec = is_crossplanes(object).then(|| object.at("/spec"))?;
        let composed = items(&spec["resourceRefs"]).iter().chain(items(&spec["crossplane"]["resourceRefs"]));
        let composed = composed.filter_map(|value| referred(cluster, &object.meta.namespace, value, &Kind::default()));
        // A claim's composite is cluster-scoped. An error in choosing a Composition is reported only on the composite:
        // <https://github.com/crossplane/crossplane/blob/v1.20.0/internal/controller/apiextensions/composite/reconciler.go>.
        Some(composed.chain(referred(cluster, "", &spec["resourceRef"], &Kind::default())).collect())
    }

    fn advice(&self, _cluster: &ClusterView<'_>, object: &Object) -> Option<String> {
        is_crossplanes(object).then(|| match object.at("/spec/forProvider") {
            Value::Null => "Check the parameters, and that a Composition for this kind exists and accepts them.".into(),
            _ => "Check the parameters, and the credentials of its ProviderConfig.".into(),
        })
    }
}

/// Crossplane's kinds are in the providers' and users' own groups, so they are known by their fields.
fn is_crossplanes(object: &Object) -> bool {
    let spec = object.at("/spec");
    let fields = [
        "forProvider",
        "compositionRef",
        "compositionSelector",
        "compositionUpdatePolicy",
        "compositeDeletePolicy",
        "resourceRefs",
        "crossplane",
    ];
    // Other operators have a `resourceRef` or `claimRef` too, but not beside Crossplane's Synced condition.
    let is_bound = ["resourceRef", "claimRef"].iter().any(|field| spec[field]["apiVersion"].is_string())
        && object
            .conditions()
            .iter()
            .any(|condition| condition.r#type == "Synced" && condition.reason.starts_with("Reconcile"));
    is_bound || fields.iter().any(|field| !spec[field].is_null())
}
