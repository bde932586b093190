//! The cause that `--publish` writes holds nothing that a container wrote.

use std::cell::Cell;

use serde_json::{Value, json};

use crate::recorded::{Recorded, load};
use crate::samples::{self, check_each};

const MARKER: &str = "FATAL: written by the container";

/// Makes the marker the last line of each log, and the termination message of each container that ran and failed.
fn plant(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(plant),
        Value::Object(_) if value["query"].get("log").is_some() => value["answer"] = json!({"lines": [MARKER]}),
        Value::Object(_) if value["exitCode"].is_number() && value["reason"] != "StartError" => {
            value["message"] = MARKER.into();
        }
        Value::Object(fields) => fields.values_mut().for_each(plant),
        _ => {}
    }
}

/// The summaries of all findings: as they are printed, and as they are published.
fn causes(recorded: &Recorded) -> (String, String) {
    let findings = recorded.report().targets.into_iter().flat_map(|target| target.findings);
    findings.map(|finding| (finding.summary, finding.public_summary)).unzip()
}

#[test]
fn no_log_or_termination_message_is_in_a_public_cause() {
    let quoting = Cell::new(0);
    let has_ended =
        |sample: &&samples::Sample| ["\"exitCode\"", "\"log\": {"].iter().any(|key| sample.input().contains(key));
    check_each(samples::fixtures().iter().filter(has_ended), |sample| {
        let mut recorded = load(&sample.folder);
        plant(&mut recorded.0);
        let (printed, public) = causes(&recorded);
        quoting.update(|count| count + usize::from(printed.contains("written by")));
        Vec::from_iter(public.contains("written by").then_some(public))
    });
    assert!(quoting.get() > 10 || std::env::var_os("CASES").is_some(), "only {} quote the marker", quoting.get());
}

#[test]
fn argo_cds_message_for_a_hook_is_public_unless_the_hook_is_a_pod() {
    for (group, kind, is_public) in [("", "Pod", false), ("batch", "Job", true)] {
        let recorded = load("hook-failed-and-deleted").edit("Application", |app| {
            let results = app["status"]["operationState"]["syncResult"]["resources"].as_array_mut().unwrap();
            let hook = results.iter_mut().find(|result| result["hookPhase"] == "Failed").unwrap();
            (hook["group"], hook["kind"], hook["message"]) = (group.into(), kind.into(), MARKER.into());
        });
        let (printed, public) = causes(&recorded);
        assert_eq!((printed.contains("written by"), public.contains("written by")), (true, is_public), "{printed}");
    }
}
