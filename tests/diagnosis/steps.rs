//! The wait's step function, fed with fixtures.

mod flags;

use std::time::Duration;

use chrono::TimeDelta;
use rollout_why::testing::{Ended, Failure, FailureKind, Limits, Look, Next, Report, State, Time, Verdict, diagnose};

use crate::recorded::{Recorded, load, plain, plain_text};

pub const GREEN: &str = "sync-one-of-two";
pub const MISSING: &str = "image-tag-missing";
pub const DENIED: &str = "policy-denies-deployment";

pub fn look(recorded: &Recorded) -> Look {
    let snapshot = recorded.snapshot();
    Look::new(diagnose(&snapshot).report.unwrap(), &snapshot)
}

/// A fixture as a later state of the Application in `MISSING`.
pub fn later(name: &str) -> Recorded {
    Recorded(serde_json::from_str(&load(name).0.to_string().replace(name, MISSING)).unwrap())
}

pub fn cut_off(name: &str) -> Recorded {
    load(name).fail("Application.argoproj.io", "unreachable")
}

struct Wait {
    state: State,
    said: String,
}

fn at(seconds: i64) -> Time {
    Time::UNIX_EPOCH + TimeDelta::seconds(seconds)
}

impl Wait {
    fn new(limits: Limits) -> Self {
        Self { state: State::new(limits, at(0)), said: String::new() }
    }

    fn patient_for(seconds: u64) -> Self {
        Self::new(Limits { patience: Some(Duration::from_secs(seconds)), ..Limits::default() })
    }

    fn feed(&mut self, seconds: i64, look: Look) -> Next {
        let step = self.state.step(look, at(seconds));
        self.said.extend(step.lines.iter().map(|line| plain(&line.render(at(seconds)))));
        step.next
    }

    fn see(&mut self, seconds: i64, recorded: &Recorded) -> Next {
        self.feed(seconds, look(recorded))
    }

    fn end(self, ended: Ended) -> (Report, u8) {
        self.state.finish(ended, at(600), 15).map(|(report, _, code)| (report, code)).unwrap()
    }
}

/// The same Application, a moment after its pods were made.
fn starting() -> Recorded {
    let creating = serde_json::json!({"waiting": {"reason": "ContainerCreating"}});
    let recorded = load(MISSING).without(|object| object["kind"] == "Event").at_age("Pod", 1);
    recorded.edit("Pod", |pod| {
        if pod["status"]["phase"] == "Pending" {
            pod["status"]["containerStatuses"][0]["state"] = creating.clone();
        }
    })
}

#[test]
fn ending_needs_two_reads_in_a_row_that_agree() {
    for (name, ended) in [(GREEN, Ended::Healthy), (DENIED, Ended::Blocked)] {
        let mut wait = Wait::new(Limits::default());
        let looks = [later(name), load(MISSING), later(name), cut_off(MISSING), later(name), later(name)];
        let nexts: Vec<_> = looks.iter().map(|recorded| wait.see(0, recorded)).collect();
        assert_eq!(nexts, [Next::Confirm, Next::Wait, Next::Confirm, Next::Retry, Next::Confirm, Next::End(ended)]);
    }
}

#[test]
fn green_that_was_never_confirmed_is_unknown() {
    let mut wait = Wait::new(Limits::default());
    wait.see(0, &load(GREEN));
    let (report, code) = wait.end(Ended::Timeout);
    assert_eq!((report.verdict, code), (Verdict::Unknown, 4));
}

#[test]
fn no_fail_fast_outlasts_blocked_and_times_out() {
    let mut wait = Wait::new(Limits { outlasts_blocked: true, ..Limits::default() });
    assert_eq!([0, 1].map(|second| wait.see(second, &load(DENIED))), [Next::Wait; 2]);
    let (report, code) = wait.end(Ended::Timeout);
    assert_eq!((report.verdict, code), (Verdict::Blocked, 3));
}

#[test]
fn failure_is_said_once_and_listed_at_the_end_if_it_has_passed() {
    let mut wait = Wait::new(Limits::default());
    for (second, recorded) in [load(MISSING), starting(), load(MISSING), load(MISSING), starting()].iter().enumerate() {
        assert_eq!(wait.see(second as i64, recorded), Next::Wait);
    }
    assert_eq!(wait.said.matches("[image-not-found]").count(), 1, "{}", wait.said);
    assert_eq!(wait.said.matches("Failed to pull image").count(), 1, "{}", wait.said);
    let (report, code) = wait.end(Ended::Signal);
    assert_eq!((report.verdict, code), (Verdict::Progressing, 143));
    assert!(plain_text(&report).contains("Seen from 00:00:00Z to 00:00:03Z: Image"), "{}", plain_text(&report));
}

#[test]
fn nothing_is_said_while_nothing_changes() {
    let mut wait = Wait::new(Limits::default());
    wait.see(0, &load(MISSING));
    let first = wait.said.clone();
    wait.see(30, &load(MISSING));
    assert!(first.contains("Deployment/api") && wait.said == first, "{}", wait.said);
}

#[test]
fn patience_runs_through_a_lull_and_ends_only_on_a_failure_that_shows() {
    let mut wait = Wait::patient_for(20);
    let looks = [(0, load(MISSING)), (19, load(MISSING)), (25, starting()), (30, load(MISSING)), (31, load(MISSING))];
    let nexts: Vec<_> = looks.iter().map(|(second, recorded)| wait.see(*second, recorded)).collect();
    assert_eq!(nexts, [Next::Wait, Next::Wait, Next::Wait, Next::Confirm, Next::End(Ended::Patience)]);
    assert_eq!(wait.end(Ended::Patience).1, 1);
}

#[test]
fn patience_starts_again_for_a_new_revision_and_after_a_long_lull() {
    let newer = load(MISSING).set("Application", "/status/operationState/syncResult/revision", "abcdef0");
    for (second, again) in [(25, newer), (100, load(MISSING))] {
        let mut wait = Wait::patient_for(20);
        wait.see(0, &load(MISSING));
        assert_eq!(
            [second, second + 19, second + 20].map(|at| wait.see(at, &again)),
            [Next::Wait, Next::Wait, Next::Confirm]
        );
    }
}

#[test]
fn hold_does_not_use_up_patience() {
    let mut wait = Wait::patient_for(1);
    assert_eq!([0, 30, 60].map(|second| wait.see(second, &load("sync-window-denies"))), [Next::Wait; 3]);
}

#[test]
fn outage_is_said_once_and_the_last_diagnosis_outlives_it() {
    let mut wait = Wait::new(Limits::default());
    wait.see(0, &starting());
    assert_eq!([5, 6, 100].map(|second| wait.see(second, &cut_off(MISSING))), [Next::Retry; 3]);
    assert_eq!(wait.said.matches("cannot read").count(), 1, "{}", wait.said);
    let (report, code) = wait.end(Ended::Timeout);
    assert_eq!((report.verdict, code), (Verdict::Unknown, 4));
    assert!(plain_text(&report).contains("anything since 00:00:05Z") && !report.targets[0].resources.is_empty());
}

#[test]
fn argo_cds_green_does_not_stand_while_a_read_keeps_failing() {
    let (mut wait, partly) = (Wait::new(Limits::default()), load("sidecar-healthy").fail("Deployment.apps", "other"));
    let nexts = [0, 9, 10, 11].map(|second| wait.see(second, &partly));
    assert_eq!(nexts, [Next::Retry, Next::Retry, Next::Wait, Next::Wait]);
}

#[test]
fn refused_login_ends_a_wait_at_once_unless_it_has_worked_before() {
    let refused = load(MISSING).fail("Application.argoproj.io", "login");
    assert_eq!(Wait::new(Limits::default()).see(0, &refused), Next::End(Ended::Error));
    let mut wait = Wait::new(Limits::default());
    wait.see(0, &load(MISSING));
    assert_eq!([1, 11].map(|second| wait.see(second, &refused)), [Next::Retry, Next::End(Ended::Error)]);
    assert_eq!(wait.end(Ended::Error).1, 4);
}

#[test]
fn manifest_error_ends_a_wait_for_a_revision_only_after_a_new_comparison() {
    let (mut wait, before) = (Wait::new(Limits::default()), load("repo-path-missing").asking_for("abcdef0"));
    assert_eq!([0, 100].map(|second| wait.see(second, &before)), [Next::Wait; 2]);
    let after = before.clone().set("Application", "/status/reconciledAt", before.ago(0));
    assert_eq!([120, 121].map(|second| wait.see(second, &after)), [Next::Confirm, Next::End(Ended::Blocked)]);
}

#[test]
fn trouble_with_watches_is_said_once() {
    let mut wait = Wait::new(Limits::default());
    for second in 0..3 {
        let broken_watches =
            vec![Failure::new(FailureKind::Forbidden, "forbidden"), Failure::new(FailureKind::Other, "too old")];
        assert_eq!(wait.feed(second, Look { broken_watches, ..look(&load(MISSING)) }), Next::Wait);
    }
    assert_eq!([wait.said.matches("is forbidden").count(), wait.said.matches("too old").count()], [1, 1]);
}

#[test]
fn manifest_error_that_may_be_outdated_does_not_use_up_patience() {
    let (mut wait, before) = (Wait::patient_for(20), load("repo-path-missing").asking_for("abcdef0"));
    assert_eq!([0, 30, 60].map(|second| wait.see(second, &before)), [Next::Wait; 3]);
}

#[test]
fn failure_that_argo_cd_called_healthy_is_not_over_when_it_becomes_unreadable() {
    let called = |health: &str| load(MISSING).set("Application", "/status/health/status", health);
    let blind = called("Healthy").forbid("Deployment.apps");
    for (health, next) in [("Healthy", Next::Wait), ("Progressing", Next::End(Ended::Healthy))] {
        let mut wait = Wait::new(Limits::default());
        wait.see(0, &called(health));
        wait.see(1, &blind);
        assert_eq!(wait.see(100, &blind), next, "{}", wait.said);
    }
}

#[test]
fn failing_target_that_goes_is_awaited_for_a_moment_and_named_at_the_end() {
    let (mut wait, mut both) = (Wait::new(Limits::default()), look(&load(MISSING)));
    both.report.targets.extend(load(GREEN).report().targets);
    wait.feed(0, both);
    let nexts = [1, 10, 11, 12].map(|second| wait.see(second, &load(GREEN)));
    assert_eq!(nexts, [Next::Wait, Next::Wait, Next::Confirm, Next::End(Ended::Healthy)]);
    assert_eq!(wait.said.matches("image-tag-missing is gone").count(), 1, "{}", wait.said);
    assert!(plain_text(&wait.end(Ended::Healthy).0).contains("[image-not-found]"));
}

#[test]
fn each_form_of_target_ends_a_wait_only_when_it_is_healthy_or_blocked() {
    for (name, next) in [
        ("sweep-all-well", Next::End(Ended::Healthy)),
        ("sweep-two-causes", Next::Wait),
        ("sweep-job-not-replaced", Next::End(Ended::Blocked)),
        ("sweep-empty", Next::Wait),
        ("manifests-rolled-out", Next::End(Ended::Healthy)),
        ("manifests-one-missing", Next::Wait),
        ("helm-beside-broken", Next::End(Ended::Healthy)),
        ("helm-hook-failed", Next::End(Ended::Blocked)),
        ("revision-number-holds", Next::End(Ended::Healthy)),
        ("revision-number-replaced", Next::End(Ended::Blocked)),
        ("image-by-digest", Next::End(Ended::Healthy)),
        ("image-of-another-repository", Next::Wait),
    ] {
        let mut wait = Wait::new(Limits::default());
        assert_eq!([0, 1].map(|second| wait.see(second, &load(name)))[1], next, "{name}: {}", wait.said);
    }
}

#[test]
fn failure_keeps_its_start_when_a_retry_resets_it() {
    let mut wait = Wait::new(Limits::default());
    for second in [0, 30] {
        let mut seen = look(&load(MISSING));
        seen.report.targets[0].findings[0].since = Some(at(second));
        wait.feed(second, seen);
    }
    assert_eq!(wait.end(Ended::Timeout).0.targets[0].findings[0].since, Some(at(0)));
}
