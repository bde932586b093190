//! Temporary: faults of the product that the checks on every sample have found. Mend one, and remove its entry. Remove
//! this file with the last.

use crate::samples::Sample;

/// A sample's name, and words of the fault that it is known to have.
type KnownFailure = (&'static str, &'static str);

const DEGRADED_FIRST: &str = "cases/operators/degraded-listed-before-ready";

pub const AGAINST_EXPECTATION: &[KnownFailure] = &[
    // See `WHEN_REORDERED`.
    (DEGRADED_FIRST, "FALSE GREEN"),
    (DEGRADED_FIRST, "the codes are []"),
    (DEGRADED_FIRST, "members are down"),
];

/// In a crowded namespace, the events of a resource without a status are not read once its last change is 60 s old.
pub const WHEN_READ_LIVE: &[KnownFailure] = &[("cases/operators/service-monitor-rejected", "read narrowly")];

/// Conditions that are all true and end with a newer Ready are taken for a log, so that only the last one counts.
pub const WHEN_REORDERED: &[KnownFailure] = &[(DEGRADED_FIRST, "with its conditions reordered")];

/// Leaves out the sample's known faults. An entry whose fault has gone is itself a fault.
pub fn without_known(known: &[KnownFailure], sample: &Sample, mut faults: Vec<String>) -> Vec<String> {
    let mut mended = Vec::new();
    for (_, words) in known.iter().filter(|(name, _)| *name == sample.name) {
        if faults.extract_if(.., |fault| fault.contains(words)).count() == 0 {
            mended.push(format!("it no longer fails with {words:?}: remove it from known_failures.rs"));
        }
    }
    [faults, mended].concat()
}
