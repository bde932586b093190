//! External Secrets: from an ExternalSecret to its store.

use super::operator::{Operator, awaits_status, listed_maker, referred};
use crate::diagnose::custom::convention;
use crate::diagnose::custom::reading::Reading;
use crate::diagnose::finding::from_fields;
use crate::diagnose::read::ClusterView;
use crate::model::time::parse_duration;
use crate::model::{Kind, Object};
use crate::report::Evidence;

const GROUP: &str = "external-secrets.io";

pub struct ExternalSecrets;

impl Operator for ExternalSecrets {
    fn read(&self, cluster: &ClusterView<'_>, object: &Object) -> Option<Reading> {
        if object.kind.is(GROUP, "ClusterExternalSecret") {
            // A ClusterExternalSecret keeps its old conditions, and only the last one is current.
            return object
                .conditions()
                .last()
                .filter(|condition| condition.r#type == "Ready" && condition.is_true())
                .map(|_| Reading::Well);
        }
        // A failed sync also leaves the synced generation behind, and that failure is about the present spec.
        if let Some(evidence) = unsynced_edit(object)
            && matches!(convention::read(cluster, object), Reading::Well)
        {
            return Some(Reading::UnderWay(evidence));
        }
        (object.kind.group == GROUP).then(|| awaits_status(cluster, object))?
    }

    fn provides<'a>(&self, object: &'a Object) -> Option<&'a str> {
        let name = object.at("/spec/target/name").as_str().unwrap_or(&object.meta.name);
        object.kind.is(GROUP, "ExternalSecret").then_some(name)
    }

    fn maker_of<'a>(&self, cluster: &ClusterView<'a>, namespace: &str, secret: &str) -> Option<&'a Object> {
        listed_maker(self, cluster, &Kind::new(GROUP, "ExternalSecret"), namespace, secret)
    }

    fn related<'a>(&self, cluster: &ClusterView<'a>, object: &Object) -> Option<Vec<&'a Object>> {
        object.kind.is(GROUP, "ExternalSecret").then(|| store(cluster, object).into_iter().collect())
    }

    fn advice(&self, cluster: &ClusterView<'_>, object: &Object) -> Option<String> {
        let named = object.at("/spec/secretStoreRef/name").as_str();
        (object.kind.group == GROUP).then(|| match (&*object.kind.name, named) {
            ("SecretStore" | "ClusterSecretStore", _) => "Check the store's address and credentials.".into(),
            (_, Some(name)) if store(cluster, object).is_none() => {
                format!("Check that the store {name} exists, with the kind that secretStoreRef gives, and that it has the key.")
            }
            _ => "Check that the key exists at the provider, and that the store may read it.".into(),
        })
    }
}

fn store<'a>(cluster: &ClusterView<'a>, object: &Object) -> Option<&'a Object> {
    referred(cluster, &object.meta.namespace, object.at("/spec/secretStoreRef"), &Kind::new(GROUP, "SecretStore"))
}

/// An ExternalSecret or PushSecret has no `observedGeneration`, but its `syncedResourceVersion` starts with the generation
/// that was last synced. Some settings stop the controller from ever syncing an edit. See `shouldRefresh` in
/// <https://github.com/external-secrets/external-secrets/blob/v0.19.2/pkg/controllers/externalsecret/externalsecret_controller.go>.
fn unsynced_edit(object: &Object) -> Option<Evidence> {
    let is_push = object.kind.is(GROUP, "PushSecret");
    let has_version = is_push || object.kind.is(GROUP, "ExternalSecret");
    let version = has_version.then(|| object.text_at("/status/syncedResourceVersion"))?;
    let synced: i64 = version.split_once('-')?.0.parse().ok()?;
    let syncs_edits = match object.text_at("/spec/refreshPolicy") {
        _ if is_push => true,
        _ if object.at("/spec/target/immutable") == true => false,
        "CreatedOnce" => false,
        "OnChange" => true,
        _ => parse_duration(object.text_at("/spec/refreshInterval")).is_none_or(|interval| !interval.is_zero()),
    };
    let text = format!("generation {synced}, of {}", object.meta.generation);
    (syncs_edits && synced < object.meta.generation)
        .then(|| from_fields("status", [("syncedResourceVersion", text.into())]))
}
