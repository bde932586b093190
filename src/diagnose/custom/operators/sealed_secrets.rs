//! Sealed Secrets: a SealedSecret makes the Secret of its own name.

use super::operator::Operator;
use crate::diagnose::read::ClusterView;
use crate::model::{Kind, Object};

pub struct SealedSecrets;

impl Operator for SealedSecrets {
    fn provides<'a>(&self, object: &'a Object) -> Option<&'a str> {
        (object.kind.name == "SealedSecret").then_some(&object.meta.name)
    }

    fn maker_of<'a>(&self, cluster: &ClusterView<'a>, namespace: &str, secret: &str) -> Option<&'a Object> {
        cluster.if_readable(Kind::new("bitnami.com", "SealedSecret"), namespace, secret)
    }

    fn advice(&self, _cluster: &ClusterView<'_>, object: &Object) -> Option<String> {
        (object.kind.name == "SealedSecret")
            .then(|| "Check that it was sealed for this name and namespace, with this cluster's certificate.".into())
    }
}
