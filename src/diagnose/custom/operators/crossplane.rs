//! Crossplane: from a claim or a composite to the resources that it composes.

use super::{Operator, not_reported, referred};
use crate::diagnose::custom::{Reading, convention};
use crate::diagnose::finding::{from_condition, from_fields};
use crate::diagnose::read::ClusterView;
use crate::model::object::items;
use crate::model::{Condition, Kind, Object};

const PAUSED: &str = "crossplane.io/paused";

pub struct Crossplane;

/// The annotation pauses an object of any kind, so it is checked before the other operators.
pub struct PauseAnnotation;

impl Operator for PauseAnnotation {
    fn read(&self, object: &Object) -> Option<Reading> {
        let said = || from_fields("metadata.annotations", [(PAUSED, "true".into())]);
        (object.meta.annotation(PAUSED) == Some("true")).then(|| Reading::Held(said()))
    }
}

impl Operator for Crossplane {
    fn read(&self, object: &Object) -> Option<Reading> {
        let conditions = is_crossplanes(object).then(|| object.conditions())?;
        let ready = Condition::find(&conditions, "Ready");
        if let Some(ready) = ready.filter(|it| it.is_false() && it.message.starts_with("Unready resources"))
            && conditions.iter().all(|it| it.r#type != "Synced" || it.is_true())
        {
            return Some(Reading::UnderWay(from_condition(ready)));
        }
        match convention::read(object) {
            Reading::Silent => Some(not_reported()),
            Reading::Well if ready.is_none() => Some(not_reported()),
            _ => None,
        }
    }

    fn provides<'a>(&self, object: &'a Object) -> Option<&'a str> {
        object.at("/spec/writeConnectionSecretToRef/name").as_str()
    }

    fn related<'a>(&self, cluster: &ClusterView<'a>, object: &Object) -> Option<Vec<&'a Object>> {
        let spec = is_crossplanes(object).then(|| object.at("/spec"))?;
        let composed = items(&spec["resourceRefs"]).iter().chain(items(&spec["crossplane"]["resourceRefs"]));
        let references = composed.chain([&spec["resourceRef"]]);
        Some(references.filter_map(|reference| referred(cluster, object, reference, &Kind::default())).collect())
    }

    fn advice(&self, object: &Object) -> Option<&'static str> {
        is_crossplanes(object).then_some("Check the parameters, and the credentials of its ProviderConfig.")
    }
}

/// Crossplane's kinds are in the providers' and users' own groups, so they are known by their fields.
fn is_crossplanes(object: &Object) -> bool {
    let spec = object.at("/spec");
    ["forProvider", "compositionRef", "resourceRefs", "crossplane"].iter().any(|field| !spec[field].is_null())
}
