//! Sealed Secrets: a SealedSecret makes the Secret of its own name.

use super::Operator;
use crate::model::Object;

pub struct SealedSecrets;

impl Operator for SealedSecrets {
    fn provides<'a>(&self, object: &'a Object) -> Option<&'a str> {
        (object.kind.name == "SealedSecret").then_some(&object.meta.name)
    }
}
