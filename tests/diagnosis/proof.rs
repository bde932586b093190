//! Green needs proof: a read that fails for a passing reason never turns a failure green.

use rollout_why::testing::{Query, Verdict};

use crate::samples::{self, check_each};
use crate::simulated_cluster::SimulatedCluster;

#[test]
fn each_read_of_each_failing_fixture_can_answer_503_without_a_green() {
    check_each(samples::fixtures().iter().filter(|sample| sample.report().verdict != Verdict::Healthy), |sample| {
        let cluster = SimulatedCluster::of(sample.snapshot());
        let reads: Vec<Query> = cluster.diagnose().queries().cloned().collect();
        let turns_green = |read: &Query| {
            let read = read.clone();
            cluster.clone().unavailable_for(move |query| *query == read).diagnose().report.verdict == Verdict::Healthy
        };
        reads.into_iter().filter(turns_green).map(|read| format!("it is green without {read:?}")).collect()
    });
}
