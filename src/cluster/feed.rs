//! What one watch follows.

use serde::Deserialize;

use crate::model::selector::Selector;
use crate::model::{Kind, Labels};
use crate::snapshot::{Answer, Query, Scope};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Feed {
    pub scope: Scope,
    pub name: Option<String>,
    pub selector: Option<String>,
}

impl Feed {
    /// Jobs are watched whole, and all else by metadata alone. A Job with `ttlSecondsAfterFinished` may be deleted before
    /// it can be read again, and then only the watch shows how it ended.
    pub(super) fn is_of_jobs(&self) -> bool {
        self.scope.kind == Kind::JOB
    }

    pub fn widened(scope: &Scope, namespace: &str) -> Self {
        Self { scope: Scope { namespace: namespace.to_owned(), ..scope.clone() }, name: None, selector: None }
    }

    pub fn includes(&self, other: &Self) -> bool {
        let (wide, narrow) = (&self.scope, &other.scope);
        (&wide.cluster, &wide.kind, &wide.version) == (&narrow.cluster, &narrow.kind, &narrow.version)
            && (wide.namespace.is_empty() || wide.namespace == narrow.namespace)
            && (self.name.is_none() || self.name == other.name)
            && (self.selector.is_none() || self.selector == other.selector)
    }

    pub fn is_about(&self, object: &Identity, query: &Query, answer: &Answer) -> bool {
        let has_labels = || {
            let selector = self.selector.as_deref().and_then(Selector::parse);
            selector.is_none_or(|selector| object.labels.as_ref().is_some_and(|labels| selector.matches(labels)))
        };
        // The name of an Event starts with the name of the object that it is about.
        let is_of_another = matches!(query, Query::EventsAbout { name, .. } if !object.name.starts_with(name));
        (self.scope.namespace.is_empty() || object.namespace.is_empty() || self.scope.namespace == object.namespace)
            && self.name.as_ref().is_none_or(|name| *name == object.name)
            && !is_of_another
            && (has_labels() || answer.objects().iter().any(|it| it.meta.name == object.name))
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Identity {
    pub name: String,
    pub namespace: String,
    pub resource_version: String,
    pub labels: Option<Labels>,
}
