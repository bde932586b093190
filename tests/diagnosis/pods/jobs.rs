//! Indexed Jobs, success policies, and how long a CronJob has been failing.

use serde_json::{Value, json};

use super::case;
use crate::recorded::{Recorded, load};

#[test]
fn failed_index_is_final_only_without_a_success_policy() {
    let job = || case("restarts/job-index-has-failed");
    job().judged().is("blocked job-failed").says("at index 0");
    job().set("Job", "/spec/successPolicy", json!({"rules": [{"succeededCount": 1}]})).judged().is("progressing");
    job().set("Job", "/status/failedIndexes", "").judged().is("progressing");
}

#[test]
fn failed_pod_does_not_count_once_the_success_criteria_are_met() {
    let job = || case("restarts/job-index-has-failed").set("Job", "/status/failedIndexes", "");
    let job = || job().without(|object| object["status"]["phase"] == "Running");
    job().judged().is("retrying job-failed");
    let met = json!([{"type": "SuccessCriteriaMet", "status": "True"}]);
    job().set("Job", "/status/conditions", met).judged().is("progressing");
}

#[test]
fn cron_job_has_been_failing_since_the_first_run_after_its_last_success() {
    let since = |recorded: Recorded| recorded.json()["targets"][0]["findings"][0]["since"].clone();
    let cron_job = |succeeded: &str| {
        load("cronjob-run-fails")
            .set("CronJob", "/spec/schedule", "@daily")
            .set("CronJob", "/metadata/specWritten", "2020-01-01T00:00:00Z")
            .set("CronJob", "/status/lastSuccessfulTime", succeeded)
            .set("Job", "/metadata/creationTimestamp", "2020-03-10T00:00:00Z")
    };
    assert_eq!(since(cron_job("2020-03-05T00:04:00Z")), "2020-03-06T00:00:00Z");
    let of_last_run = since(load("cronjob-run-fails"));
    assert_eq!(since(cron_job("2020-03-09T00:04:00Z")), of_last_run);
    assert_eq!(
        since(cron_job("2020-03-05T00:04:00Z").set("CronJob", "/metadata/specWritten", Value::Null)),
        of_last_run
    );
}
