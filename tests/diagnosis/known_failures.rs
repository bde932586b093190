//! Temporary: faults of the product that the checks on every sample have found. Mend one, and remove its entry. Remove
//! this file with the last.

use crate::samples::Sample;

/// A sample's name, and words of the fault that it is known to have.
type KnownFailure = (&'static str, &'static str);

const NOT_BLOCKED: &str = "the verdict is Retrying, not [Blocked]";

pub const AGAINST_EXPECTATION: &[KnownFailure] = &[
    // Only a change of the manifests, or a pod's deletion, gets these through. The scenarios `gateway-not-injected`,
    // `sidecar-holds-job` and `service-port-name-unknown` show the same states, and must change with them.
    ("cases/hooks/wave-never-healthy", NOT_BLOCKED),
    ("cases/meshes/gateway-not-injected", NOT_BLOCKED),
    ("cases/meshes/proxy-holds-hook", NOT_BLOCKED),
    ("cases/traffic/alb-change-not-applied", NOT_BLOCKED),
    ("cases/traffic/target-port-name-unknown", NOT_BLOCKED),
];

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
