//! What a pod requests of a node.

use serde_json::Value;

use crate::model::Pod;
use crate::model::pod::Role;
use crate::model::quantity::quantity;

/// In thousandths. Init containers run one at a time, before the others.
pub(super) fn requested(pod: &Pod, resource: &str) -> i128 {
    let amounts = |is_init: bool| {
        let containers = pod.containers().filter(move |container| (container.role == Role::Init) == is_init);
        containers.filter_map(|container| quantity(&container.spec.resources.requests[resource]))
    };
    amounts(false).sum::<i128>().max(amounts(true).max().unwrap_or_default())
}

/// The first resource of which the pod requests more than `total` less `used`, with the amount that is left.
pub(super) fn exceeded<'v>(pod: &Pod, total: &'v Value, used: &Value) -> Option<(&'v str, i128)> {
    total.as_object()?.iter().find_map(|(resource, amount)| {
        let left = (quantity(amount)? - quantity(&used[resource]).unwrap_or_default()).max(0);
        (requested(pod, resource) > left).then_some((resource.as_str(), left))
    })
}
