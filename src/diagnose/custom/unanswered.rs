//! A spec that its controller has not answered: there is no status, or the status is older than the spec.

use super::conditions::Conditions;
use crate::diagnose::finding::{Symptom, from_fields};
use crate::diagnose::read::{ClusterView, others_of_kind};
use crate::model::{Condition, Object};
use crate::report::{Cause, Code, Evidence, EvidenceSource, MergeScope};

/// How long a running controller may take to write the first status of a new resource.
const FIRST_STATUS_SECONDS: i64 = 10;

/// How long a controller may take to answer an edit, in a kind that does not say which generation its status describes. An
/// edit that needs no change of the status is never answered, and holds a gate for this long.
const ANSWER_SECONDS: i64 = 30;

/// Why a resource without a status is expected to get one. An object does not say whether its kind has a status.
pub fn first_status(cluster: &ClusterView<'_>, object: &Object) -> Option<Evidence> {
    if object.has_status() || object.is_only_configuration() {
        return None;
    }
    let said = match reconciled_sibling(cluster, object) {
        Some(sibling) => format!("it has no status, though {sibling} has one"),
        None if cluster.is_within(object.meta.creation_timestamp, FIRST_STATUS_SECONDS) => {
            "it is new, and has no status yet".into()
        }
        None => return None,
    };
    Some(Evidence::new("status", said))
}

/// Names another object of the kind, if one has a condition that says whether it is ready.
fn reconciled_sibling(cluster: &ClusterView<'_>, object: &Object) -> Option<String> {
    struct FirstReconciled(Option<usize>);
    let is_reconciled =
        |other: &Object| ["Ready", "Available"].iter().any(|name| Condition::find(&other.conditions(), name).is_some());
    let list = others_of_kind(cluster, object);
    let sibling = &list[cluster.reader.memo(list, || FirstReconciled(list.iter().position(is_reconciled))).0?];
    Some(cluster.place(&sibling.title(), &sibling.meta.namespace))
}

/// Shows that the status names an earlier generation than the spec's.
pub fn earlier_generation(object: &Object, conditions: &Conditions) -> Option<Evidence> {
    let (field, observed) =
        object.outdated_generation().or(conditions.outdated.map(|old| ("observedGeneration", old)))?;
    Some(from_fields("status", [(field, format!("{observed}, of generation {}", object.meta.generation).into())]))
}

/// Shows that the spec was edited a moment ago and after the status, in a kind whose status names no generation.
pub fn recent_edit(cluster: &ClusterView<'_>, object: &Object, conditions: &Conditions) -> Option<Evidence> {
    let meta = &object.meta;
    let is_awaited = meta.generation > 1
        && meta.status_written.is_before(meta.spec_written)
        && cluster.is_within(meta.spec_written, ANSWER_SECONDS)
        && object.observed_generation().is_none()
        && !conditions.name_generation;
    is_awaited
        .then(|| Evidence::new("metadata.managedFields", "its controller has not written the status since the edit"))
}

/// Whether the status may describe an earlier spec.
pub fn is_behind(cluster: &ClusterView<'_>, object: &Object) -> bool {
    let conditions = Conditions::of(object);
    object.has_status_of_earlier_spec()
        || conditions.outdated.is_some()
        || recent_edit(cluster, object, &conditions).is_some()
}

/// For a resource that should have had a status by now. `evidence` says why one is expected.
pub fn never_reconciled(cluster: &ClusterView<'_>, object: &Object, evidence: Evidence) -> Symptom {
    Symptom::retrying(
        Code::NotReconciled,
        format!("{} has no status, so its controller may never have seen it", object.title()),
    )
    .cause(MergeScope::Namespace, Cause::Component(object.kind.to_string()))
    .evidence(evidence.of(EvidenceSource::Fields))
    .since(object.meta.creation_timestamp)
    .step(
        "Check that its operator runs, that it watches this namespace and class, and that its version writes a status.",
    )
    .run("To see it:", cluster.describe(object))
}
