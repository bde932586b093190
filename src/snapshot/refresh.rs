//! A request that a deployer look at its source now. It is no query, since it changes the cluster.

use serde::{Deserialize, Serialize};

use crate::model::{Kind, Object};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Refresh {
    /// Recordings of formats 1 and 2 leave it out, as only Applications were refreshed.
    #[serde(default = "application")]
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
}

fn application() -> Kind {
    Kind::APPLICATION
}

impl Refresh {
    pub fn of(object: &Object) -> Self {
        Self { kind: object.kind.clone(), namespace: object.meta.namespace.clone(), name: object.meta.name.clone() }
    }
}
