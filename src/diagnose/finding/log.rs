//! Names one log of a container.

use crate::model::Object;
use crate::model::pod::Container;

#[derive(Clone, Debug)]
pub struct Log {
    pub(super) namespace: String,
    pub(super) pod: String,
    pub(super) container: String,
    pub(super) previous: bool,
}

impl Log {
    /// The log of the run that is going on.
    pub fn current(pod: &Object, container: &Container<'_>) -> Self {
        let (namespace, pod) = (pod.meta.namespace.clone(), pod.meta.name.clone());
        Self { namespace, pod, container: container.name().to_owned(), previous: false }
    }

    /// The log of the newest run that has ended.
    pub fn last_run(pod: &Object, container: &Container<'_>) -> Self {
        Self { previous: container.status.state.terminated.is_none(), ..Self::current(pod, container) }
    }
}
