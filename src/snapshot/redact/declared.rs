//! Compares a live object with the manifest that `-f` or `-k` gives for it, before the values of either are hidden.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::last_applied::LAST_APPLIED;
use super::writers::Writers;
use crate::model::diff::{Difference, lacking};
use crate::model::json::text;
use crate::model::{ImageName, Kind, PodTemplate};

/// A field that we add: what a manifest declares and the live object does not hold.
pub const UNAPPLIED: &str = "differsFromManifest";

/// The manifests, by kind and name.
#[derive(Default)]
pub struct Manifests(BTreeMap<(Kind, String), Vec<Value>>);

impl Manifests {
    pub fn new(manifests: Vec<Value>) -> Self {
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for manifest in manifests {
            by_name
                .entry((Kind::of(&manifest), text(&manifest["metadata"]["name"]).to_owned()))
                .or_default()
                .push(manifest);
        }
        Self(by_name)
    }

    /// The declared fields that show that the manifest has not been applied. `applied` is the last applied configuration.
    pub fn unapplied(&self, live: &Value, applied: Option<&Value>, writers: &Writers) -> Vec<Difference> {
        let Some(manifest) = self.find(live) else { return Vec::new() };
        let mut missing = lacking(manifest, live);
        // GKE Autopilot changes the resources of a workload's template, and says so.
        let adjusts_resources = !live["metadata"]["annotations"]["autopilot.gke.io/resource-adjustment"].is_null();
        missing.retain(|found| !(is_same_image(found) || adjusts_resources && found.field.contains(".resources.")));
        let Some(applied) = applied else { return missing };
        // What kubectl has sent and still owns can only have been changed by admission.
        let unsent: BTreeSet<_> = lacking(manifest, applied).into_iter().map(|found| found.field).collect();
        let applier = writers.of(&format!("metadata.annotations[{LAST_APPLIED}]"));
        missing.retain(|found| {
            unsent.contains(&found.field) || writers.of(&found.field).is_some_and(|writer| Some(writer) != applier)
        });
        // An apply also removes what it has set before and the manifest no longer has.
        let is_live = |found: &Difference| lacking(applied, live).iter().all(|gone| gone.field != found.field);
        let removed = lacking(applied, manifest)
            .into_iter()
            .filter(|found| found.to.is_null() && found.field.starts_with("spec.template.spec."));
        let removed = removed.filter(|found| PodTemplate::of(manifest).is_some() && is_live(found));
        missing
            .into_iter()
            .chain(removed.map(|found| Difference { from: Value::Null, to: found.from, ..found }))
            .collect()
    }

    /// The last manifest counts, and one that names the namespace comes before one that does not. Fields can be compared only
    /// within one API version.
    fn find(&self, live: &Value) -> Option<&Value> {
        let namespace = &live["metadata"]["namespace"];
        let namesakes = (!self.0.is_empty())
            .then(|| self.0.get(&(Kind::of(live), text(&live["metadata"]["name"]).to_owned())))??;
        let fitting = namesakes.iter().filter(|manifest| {
            namespace.is_null() || [namespace, &Value::Null].contains(&&manifest["metadata"]["namespace"])
        });
        fitting
            .max_by_key(|manifest| manifest["metadata"]["namespace"].is_string())
            .filter(|manifest| manifest["apiVersion"] == live["apiVersion"])
    }
}

/// Admission may move an image to a mirror, and may add its digest.
fn is_same_image(found: &Difference) -> bool {
    let parse = |value: &Value| value.as_str().filter(|_| found.field.ends_with(".image")).and_then(ImageName::parse);
    let Some((declared, live)) = parse(&found.from).zip(parse(&found.to)) else { return false };
    let path = declared.registry().map_or(&*declared.repository, |host| &declared.repository[host.len() + 1..]);
    let is_mirror = live.repository.strip_suffix(path).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('/'));
    is_mirror
        && ImageName { repository: declared.repository.clone(), ..live }
            .is(&ImageName { tag: declared.tag.clone().or(Some("latest".into())), ..declared })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn deployment(container: Value) -> Value {
        let spec = json!({"template": {"spec": {"containers": [container]}}});
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "api"}, "spec": spec})
    }

    #[test]
    fn defaults_and_admission_are_no_difference_but_another_tag_is() {
        let declared =
            deployment(json!({"name": "main", "image": "team/app:2", "resources": {"limits": {"cpu": "0.5"}}}));
        let fields = |image: &str| {
            let limits = json!({"limits": {"cpu": "500m"}});
            let mut live = deployment(json!({"name": "main", "image": image, "resources": limits, "stdin": true}));
            live["spec"]["replicas"] = 7.into();
            let found = Manifests::new(vec![declared.clone()]).unapplied(&live, None, &Writers::default());
            found.into_iter().map(|difference| difference.field).collect::<Vec<_>>()
        };
        assert!(fields("team/app:2").is_empty() && fields("mirror.example.com/team/app:2").is_empty());
        assert_eq!(fields("team/app:1"), ["spec.template.spec.containers[main].image"]);
    }
}
