//! External Secrets: from an ExternalSecret to its store.

use super::{Operator, awaits_status, referred};
use crate::diagnose::custom::Reading;
use crate::diagnose::read::ClusterView;
use crate::model::{Kind, Object};

const GROUP: &str = "external-secrets.io";

pub struct ExternalSecrets;

impl Operator for ExternalSecrets {
    fn read(&self, object: &Object) -> Option<Reading> {
        if object.kind.is(GROUP, "ClusterExternalSecret") {
            // A ClusterExternalSecret keeps its old conditions, and only the last one is current.
            return object.conditions().last().filter(|it| it.r#type == "Ready" && it.is_true()).map(|_| Reading::Well);
        }
        (object.kind.group == GROUP).then(|| awaits_status(object))?
    }

    fn provides<'a>(&self, object: &'a Object) -> Option<&'a str> {
        let name = object.at("/spec/target/name").as_str().unwrap_or(&object.meta.name);
        object.kind.is(GROUP, "ExternalSecret").then_some(name)
    }

    fn related<'a>(&self, cluster: &ClusterView<'a>, object: &Object) -> Option<Vec<&'a Object>> {
        let store = || referred(cluster, object, object.at("/spec/secretStoreRef"), &Kind::new(GROUP, "SecretStore"));
        object.kind.is(GROUP, "ExternalSecret").then(|| store().into_iter().collect())
    }

    fn advice(&self, object: &Object) -> Option<&'static str> {
        (object.kind.group == GROUP).then(|| match &*object.kind.name {
            "SecretStore" | "ClusterSecretStore" => "Check the store's address and credentials.",
            _ => "Check that the key exists at the provider, and that the store may read it.",
        })
    }
}
