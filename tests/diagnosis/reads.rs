//! The answer does not depend on how the objects were read: from a file, as whole lists, or one owner at a time.

use rollout_why::testing::{Kind, Query, Report};

use crate::recorded::{load, outline};
use crate::samples::{self, check_each};
use crate::simulated_cluster::SimulatedCluster;

/// A fault for each way of reading that changes the verdict, or a finding's verdict, code or resource.
fn differences(cluster: SimulatedCluster, saved: &Report) -> Vec<String> {
    let ways = [("read whole", cluster.clone()), ("read narrowly", cluster.crowded())];
    let live = ways.map(|(way, cluster)| (way, outline(&cluster.diagnose().report)));
    let differing = live.into_iter().filter(|(_, live)| *live != outline(saved));
    differing.map(|(way, live)| format!("{way}, it is {live:?} and not {:?}", outline(saved))).collect()
}

#[test]
fn each_recording_gives_one_answer_read_whole_or_narrowly() {
    check_each(samples::recordings(), |sample| differences(SimulatedCluster::of(sample.snapshot()), sample.report()));
}

#[test]
fn each_case_gives_its_files_answer_in_a_cluster() {
    check_each(samples::cases().iter().filter(|sample| sample.expectation().file_only.is_empty()), |sample| {
        differences(SimulatedCluster::of(sample.snapshot()), sample.report())
    });
}

#[test]
fn crowded_namespace_has_its_pods_and_events_read_by_owner() {
    let cluster = SimulatedCluster::of(load("crash-cause-in-log").snapshot());
    let is_narrow = |query: &Query| matches!(query, Query::Under { .. } | Query::EventsAbout { .. });
    assert!(!cluster.diagnose().queries().any(is_narrow));
    let run = cluster.crowded().diagnose();
    assert!(run.queries().any(is_narrow) && run.says("FATAL: database orders_v2"));
}

#[test]
fn read_that_fails_is_named_in_the_report() {
    let cluster = SimulatedCluster::of(load("crash-cause-in-log").snapshot());
    let without_logs = cluster.clone().unavailable_for(|query| matches!(query, Query::Log { .. })).diagnose();
    without_logs.check(&["retrying", "retrying crash-loop Deployment/api"]);
    assert!(without_logs.says("503") && !without_logs.says("FATAL"));
    let without_pods = cluster.forbid(Kind::POD).diagnose();
    assert!(without_pods.says("forbidden") && !without_pods.says("crash-loop"));
}
