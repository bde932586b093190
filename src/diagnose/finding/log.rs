//! Names one log of a container.

use serde_json::Value;

use crate::model::Object;
use crate::model::pod::Container;

#[derive(Clone, Debug)]
pub struct Log {
    pub(super) namespace: String,
    pub(super) pod: String,
    pub(super) container: String,
    pub(super) previous: bool,
    /// The pod's spec, which the log's errors are compared with. Null until the symptom has been placed at its pod.
    pub(super) spec: Value,
}

impl Log {
    /// The log of the run that is going on.
    pub fn current(pod: &Object, container: &Container<'_>) -> Self {
        let (namespace, pod) = (pod.meta.namespace.clone(), pod.meta.name.clone());
        Self { namespace, pod, container: container.name().to_owned(), previous: false, spec: Value::Null }
    }

    pub fn keep_spec_of(&mut self, pod: &Object) {
        self.spec = pod.to_value().get_mut("spec").map(Value::take).unwrap_or_default();
    }

    /// The log of the newest run that has ended.
    pub fn last_run(pod: &Object, container: &Container<'_>) -> Self {
        Self { previous: container.status.state.terminated.is_none(), ..Self::current(pod, container) }
    }
}
