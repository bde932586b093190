//! Every fixture: its verdict and codes, and apart from those its wording.

use std::collections::BTreeSet;
use std::path::Path;

use rollout_why::testing::{Code, diagnose, dump, items};
use serde_json::{Value, json};

use crate::recorded::{fixtures, load, outline, plain_text};

/// What the scenario that the fixture was recorded from expects.
fn expected(folder: &Path) -> Value {
    let scenarios = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/live/scenarios");
    serde_json::from_slice(&std::fs::read(scenarios.join(folder.file_name().unwrap()).join("expect.json")).unwrap())
        .unwrap()
}

/// One text, or a list of them.
fn texts(value: &Value) -> Vec<&str> {
    value.as_str().into_iter().chain(items(value).iter().filter_map(Value::as_str)).collect()
}

/// Whether `value` has every key and list item of `part`, where `true` stands for anything that is not empty.
fn holds(value: &Value, part: &Value) -> bool {
    match part {
        Value::Object(fields) => value.is_object() && fields.iter().all(|(key, part)| holds(&value[key], part)),
        Value::Array(parts) => {
            value.is_array() && parts.iter().all(|part| items(value).iter().any(|it| holds(it, part)))
        }
        Value::Bool(true) => ![json!(null), json!(false), json!(""), json!([]), json!({})].contains(value),
        _ => value == part,
    }
}

#[test]
fn each_fixture_meets_its_scenarios_expectation() {
    for folder in fixtures() {
        let (expected, report) = (expected(&folder), load(&folder).report());
        let findings: Vec<_> = report.targets.iter().flat_map(|target| &target.findings).collect();
        let context = format!("{}: {:?}", folder.display(), outline(&report));
        assert!(texts(&expected["verdict"]).contains(&outline(&report)[0].as_str()), "{context}");
        assert_eq!(expected["findings"], findings.len(), "{context}");
        if let Some(first) = findings.first() {
            assert!(texts(&expected["code"]).contains(&first.code.name()), "{context}");
            let is_named =
                |title: &&str| *title == first.resource.title() || first.path.iter().any(|it| it.title() == *title);
            assert!(texts(&expected["resource"]).iter().all(is_named), "{context}");
            let advice = json!(first.next).to_string().to_lowercase();
            assert!(texts(&expected["advises"]).iter().all(|word| advice.contains(word)), "{context}\n{advice}");
        }
        let (text, all) = (plain_text(&report), json!(findings).to_string());
        assert!(texts(&expected["mentions"]).iter().all(|words| text.contains(words)), "{context}\n{text}");
        assert!(!texts(&expected["never"]).iter().any(|words| all.contains(words)), "{context}\n{text}");
        let whole = json!(report);
        assert!(expected["exact"].is_null() || holds(&whole, &expected["exact"]), "{context}\n{whole:#}");
        let written = format!("{text}{whole}{}", load(&folder).0);
        assert!(!texts(&expected["secrets"]).iter().any(|secret| written.contains(secret)), "{context}");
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
fn each_code_has_a_fixture() {
    let targets = fixtures().into_iter().flat_map(|folder| load(folder).report().targets);
    let seen: BTreeSet<_> = targets.flat_map(|target| target.findings).map(|finding| finding.code).collect();
    assert_eq!(seen.into_iter().collect::<Vec<_>>(), Code::ALL);
}

/// These files stand for what released versions wrote. They are never recorded again.
#[test]
fn recordings_of_released_formats_open_whole() {
    for (text, expected) in [
        (include_str!("released/1-crash-loop.json"), "retrying crash-loop Deployment/api"),
        (include_str!("released/1-other-cluster.json"), "retrying unschedulable Deployment/api"),
        (include_str!("released/2-read-by-owner.json"), "retrying crash-loop Deployment/api"),
        (include_str!("released/3-sweep.json"), "retrying crash-loop Deployment/api"),
    ] {
        let diagnosis = diagnose(&dump::read(text, chrono::DateTime::UNIX_EPOCH).unwrap());
        assert!(diagnosis.wants.is_empty(), "{:?}", diagnosis.wants);
        assert_eq!(outline(&diagnosis.report.unwrap()), ["retrying", expected]);
    }
}
