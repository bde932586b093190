//! Holds every fixture, recorded preflight and case to its `expect.json`, and shows that each key can fail.

use rollout_why::testing::{Code, Report};
use serde_json::{Value, json};

use crate::expectation::{Expectation, Output};
use crate::recorded::{load, plain_text};
use crate::samples::{self, Sample, check_each};

/// `other` is whatever else must hold no secret.
fn output_of(report: &Report, other: String) -> Output {
    Output { report: json!(report), text: plain_text(report), exit_code: report.verdict.exit_code(), other }
}

fn faults(sample: &Sample) -> Vec<String> {
    let expectation = sample.expectation();
    // A case's file holds the secrets that the report must hide. A recording is itself output.
    let written = if sample.is_case() { String::new() } else { sample.input() };
    let mut faults = expectation.faults(&output_of(sample.report(), written));
    let is_unknown = |name: &&String| !Code::ALL.iter().any(|code| code.name() == *name);
    faults
        .extend(expectation.not_code.texts().iter().filter(is_unknown).map(|name| format!("there is no code {name}")));
    faults
}

#[test]
fn each_fixture_meets_its_scenarios_expectation() {
    check_each(samples::fixtures(), faults);
}

#[test]
fn each_failing_scenario_names_words_for_its_last_line() {
    check_each(samples::fixtures().iter().filter(|sample| sample.report().verdict.is_failure()), |sample| {
        Vec::from_iter(sample.expectation().last_line.is_empty().then(|| "it has no last_line".to_owned()))
    });
}

#[test]
fn each_recorded_preflight_meets_its_expectation() {
    check_each(samples::preflights(), faults);
}

#[test]
fn each_case_meets_its_expectation() {
    check_each(samples::cases(), faults);
}

#[test]
fn loose_or_misspelt_expectation_is_refused() {
    for (expectation, why) in [
        (json!({"verdict": ["healthy"], "mention": ["ready"]}), "unknown field `mention`"),
        (json!({"verdict": ["green"]}), "unknown variant `green`"),
        (json!({"code": "crash-loop"}), "names no verdict"),
        (json!({"verdict": ["retrying", "blocked"], "code": "crash-loop"}), "both blocked and retrying"),
        (json!({"verdict": ["blocked"]}), "names no code"),
        (json!({"verdict": ["progressing", "retrying"], "code": []}), "names no code"),
        (json!({"verdict": ["waiting"]}), "names no code"),
    ] {
        let refusal = Expectation::parse(&expectation.to_string()).unwrap_err();
        assert!(refusal.contains(why), "{expectation}: {refusal}");
    }
}

/// The faults of a crashing Deployment's report, against its right verdict and code and one more key.
fn faults_with(key: &str, value: &Value, alter: impl Fn(&mut Output)) -> Vec<String> {
    let mut expectation = json!({"verdict": ["retrying"], "code": "crash-loop"});
    expectation[key] = value.clone();
    let mut output = output_of(&load("crash-cause-in-log").report(), "from stderr".into());
    alter(&mut output);
    Expectation::parse(&expectation.to_string()).unwrap().faults(&output)
}

#[test]
fn each_key_passes_what_is_right_and_fails_what_is_not() {
    for (key, right, wrong) in [
        ("verdict", json!(["waiting", "retrying"]), json!(["blocked"])),
        ("code", json!(["oom-killed", "crash-loop"]), json!("oom-killed")),
        ("not_code", json!("oom-killed"), json!(["oom-killed", "crash-loop"])),
        ("findings", json!(1), json!(2)),
        ("findings_at_most", json!(2), json!(0)),
        ("resource", json!("Deployment/api"), json!("Deployment/worker")),
        ("mentions", json!(["fatal: DATABASE", ["absent", "worker"]]), json!(["worker", "absent"])),
        ("anywhere", json!(["Synced"]), json!([["absent", "lacking"]])),
        ("last_line", json!(["[crash-loop]"]), json!(["Evidence"])),
        ("advises", json!(["kubectl"]), json!(["FATAL"])),
        ("never", json!(["Synced"]), json!(["orders_v2"])),
        ("never_advises", json!(["FATAL"]), json!(["kubectl"])),
        ("secrets", json!(["absent"]), json!(["from stderr"])),
        ("exact", json!({"targets": [{"findings": true}]}), json!({"targets": [{"unread": true}]})),
    ] {
        assert_eq!(faults_with(key, &right, |_| ()), [""; 0], "{key}");
        assert!(!faults_with(key, &wrong, |_| ()).is_empty(), "{key}");
    }
}

#[test]
fn some_faults_need_no_key() {
    let fails = |why: &str, alter: fn(&mut Output)| {
        let faults = faults_with("about", &json!(""), alter);
        assert!(faults.len() == 1 && faults[0].contains(why), "{why}: {faults:?}");
    };
    fails("exit code", |output| output.exit_code = 0);
    fails("no report", |output| output.report = Value::Null);
    fails("has no next", |output| output.report["targets"][0]["findings"][0]["next"] = json!([]));
    fails("twice", |output| output.report["targets"][0]["resources"] = json!([{"name": "api"}, {"name": "api"}]));
    fails("takes 61 lines", |output| output.text = "\n".repeat(61));
}
