//! The recordings: each holds every read that its diagnosis makes, and its report reads as before.

use std::collections::BTreeSet;

use rollout_why::testing::{Code, diagnose, dump};
use serde_json::json;

use crate::recorded::{load, outline, plain_text};
use crate::samples::{self, check_each};

/// `tests/live/record-again` runs this test, and records each sample that it lists.
#[test]
fn each_recording_holds_every_read() {
    check_each(samples::recordings(), |sample| {
        if !sample.folder.join("recording.json").exists() {
            return vec!["it has no recording. Run tests/live/record-again".into()];
        }
        let wants = &sample.diagnosis().wants;
        wants.first().map(|_| format!("it lacks {}. Run tests/live/record-again", json!(wants))).into_iter().collect()
    });
}

#[test]
fn each_recording_reads_as_before() {
    check_each(samples::recordings(), |sample| {
        let text = plain_text(sample.report());
        insta::with_settings!({snapshot_path => &sample.folder, prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!("report", text);
        });
        Vec::new()
    });
}

#[test]
fn json_keeps_its_fields() {
    insta::with_settings!({omit_expression => true}, {
        insta::assert_snapshot!(serde_json::to_string_pretty(&load("image-tag-missing").report()).unwrap());
    });
}

#[test]
fn each_code_has_a_fixture() {
    let targets = samples::fixtures().iter().flat_map(|sample| &sample.report().targets);
    let seen: BTreeSet<_> = targets.flat_map(|target| &target.findings).map(|finding| finding.code).collect();
    assert_eq!(seen.into_iter().collect::<Vec<_>>(), Code::ALL);
}

/// These files stand for what released versions wrote. They are never recorded again.
#[test]
fn recordings_of_released_formats_open_whole() {
    for (text, expected) in [
        (include_str!("released/1-crash-loop.json"), "retrying crash-loop Deployment/api"),
        (include_str!("released/1-other-cluster.json"), "retrying unschedulable Deployment/api"),
        (include_str!("released/2-read-by-owner.json"), "retrying crash-loop Deployment/api"),
        (include_str!("released/3-preflight.json"), "retrying missing-reference Deployment/api"),
        (include_str!("released/3-sweep.json"), "retrying crash-loop Deployment/api"),
        (include_str!("released/4-helm-record.json"), "retrying image-not-found Deployment/api"),
    ] {
        let diagnosis = diagnose(&dump::read(text, chrono::DateTime::UNIX_EPOCH).unwrap());
        let report = diagnosis.report.unwrap();
        assert_eq!(outline(&report), ["retrying", expected]);
        assert!(report.targets.iter().all(|target| target.unread.is_empty()), "{:?}", diagnosis.wants);
    }
}
