//! Every fixture: its verdict and codes, and apart from those its wording.

use std::collections::BTreeSet;

use rollout_why::diagnose::diagnose;
use rollout_why::report::Code;
use rollout_why::snapshot::dump;

use crate::recorded::{fixtures, load, outline};

fn expected(folder: &std::path::Path) -> Vec<String> {
    let text = std::fs::read_to_string(folder.join("expected")).unwrap();
    text.lines().filter(|line| !line.starts_with('#')).map(str::to_owned).collect()
}

#[test]
fn each_fixture_gets_its_verdict_and_codes() {
    for folder in fixtures() {
        assert_eq!(outline(&load(&folder).report()), expected(&folder), "{}", folder.display());
    }
}

#[test]
fn each_fixture_reads_as_before() {
    for folder in fixtures() {
        insta::with_settings!({snapshot_path => &folder, prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!("report", load(&folder).text());
        });
    }
}

#[test]
fn json_keeps_its_fields() {
    insta::with_settings!({omit_expression => true}, {
        insta::assert_snapshot!(serde_json::to_string_pretty(&load("image-tag-missing").report()).unwrap());
    });
}

#[test]
fn each_finding_has_a_summary_evidence_and_a_next_step() {
    for folder in fixtures() {
        let recorded = load(&folder);
        for finding in recorded.report().targets.iter().flat_map(|target| &target.findings) {
            let is_whole = !finding.summary.is_empty() && !finding.evidence.is_empty() && !finding.next.is_empty();
            assert!(is_whole, "{}: {finding:?}", folder.display());
        }
        assert!(recorded.text().lines().count() <= 60, "{}", folder.display());
    }
}

#[test]
fn each_code_has_a_fixture_and_is_documented() {
    let lines: Vec<_> = fixtures().iter().flat_map(|folder| expected(folder)).collect();
    let seen: BTreeSet<_> = lines.iter().filter_map(|line| line.split(' ').nth(1)).collect();
    for code in Code::ALL.iter().map(|code| code.name()) {
        assert!(seen.contains(code), "no fixture has {code}");
        assert!(include_str!("../../docs/codes.md").contains(&format!("| `{code}` |")), "docs/codes.md lacks {code}");
    }
}

/// These files stand for what released versions wrote. They are never recorded again.
#[test]
fn recordings_of_released_formats_open_whole() {
    for (text, expected) in [
        (include_str!("released/1-crash-loop.json"), "retrying crash-loop Deployment/api"),
        (include_str!("released/1-other-cluster.json"), "retrying unschedulable Deployment/api"),
    ] {
        let diagnosis = diagnose(&dump::read(text, chrono::DateTime::UNIX_EPOCH).unwrap());
        assert!(diagnosis.wants.is_empty(), "{:?}", diagnosis.wants);
        assert_eq!(outline(&diagnosis.report.unwrap()), ["retrying", expected]);
    }
}
