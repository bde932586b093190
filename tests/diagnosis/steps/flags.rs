//! `--stable-for`, `--fail-on` and `--image` in the step function.

use std::time::Duration;

use rollout_why::testing::{Cause, Code, Ended, Limits, Look, Next, Resource, Verdict};

use super::{GREEN, MISSING, Wait, cut_off, later, look, starting};
use crate::recorded::{load, plain_text};

const WELL: &str = "sidecar-healthy";
const CRASHING: &str = "crash-cause-in-log";

fn stable_for(seconds: u64) -> Wait {
    Wait::new(Limits { stable_for: Some(Duration::from_secs(seconds)), ..Limits::default() })
}

fn fail_on(code: Code) -> Wait {
    Wait::new(Limits { fail_on: vec![code], ..Limits::default() })
}

#[test]
fn stable_for_counts_from_the_first_healthy_look() {
    let mut wait = stable_for(30);
    wait.see(0, &starting());
    let nexts = [10, 39, 40, 41].map(|second| wait.see(second, &later(GREEN)));
    assert_eq!(nexts, [Next::Wait, Next::Wait, Next::Confirm, Next::End(Ended::Healthy)]);
    assert_eq!(wait.said.matches("must stay so for 30s").count(), 1, "{}", wait.said);
}

#[test]
fn crash_is_printed_with_its_log_and_starts_the_clock_again() {
    let mut wait = stable_for(30);
    let looks = [(0, WELL), (20, CRASHING), (25, WELL), (54, WELL), (55, WELL), (56, WELL)];
    let nexts = looks.map(|(second, name)| wait.see(second, &later(name)));
    assert_eq!(nexts[3..], [Next::Wait, Next::Confirm, Next::End(Ended::Healthy)]);
    assert!(wait.said.contains("FATAL: database orders_v2") && wait.said.contains("starts again"), "{}", wait.said);
    let text = plain_text(&wait.end(Ended::Healthy).0);
    assert!(text.contains("[crash-loop]. Its log ended") && text.contains("FATAL"), "{text}");
}

#[test]
fn restart_between_two_healthy_looks_starts_the_clock_again() {
    let restarted = || {
        let mut look = look(&load(WELL));
        look.report.targets[0].resources.iter_mut().flat_map(|it| &mut it.pods).for_each(|pod| pod.restarts += 1);
        look
    };
    let mut wait = stable_for(30);
    wait.see(0, &load(WELL));
    assert_eq!([29, 58, 59].map(|second| wait.feed(second, restarted())), [Next::Wait, Next::Wait, Next::Confirm]);
}

#[test]
fn long_outage_is_no_healthy_time_and_a_short_one_costs_none() {
    for (back, next) in [(9, Next::Confirm), (20, Next::Wait)] {
        let mut wait = stable_for(30);
        wait.see(0, &load(GREEN));
        assert_eq!([1, back].map(|second| wait.see(second, &cut_off(GREEN))), [Next::Retry; 2]);
        assert_eq!(wait.see(30, &load(GREEN)), next);
    }
}

#[test]
fn timeout_before_the_stable_time_is_up_is_not_green() {
    let mut wait = stable_for(900);
    wait.see(0, &load(GREEN));
    let (report, code) = wait.end(Ended::Timeout);
    assert_eq!((report.verdict, code), (Verdict::Progressing, 3));
    assert!(plain_text(&report).contains("healthy for 10m of the 15m"), "{}", plain_text(&report));
}

#[test]
fn fail_on_ends_a_wait_on_its_own_code_only() {
    let mut wait = fail_on(Code::ImageNotFound);
    assert_eq!([0, 1].map(|second| wait.see(second, &load(MISSING))), [Next::Confirm, Next::End(Ended::Blocked)]);
    assert_eq!(wait.end(Ended::Blocked).1, 1);
    assert_eq!(fail_on(Code::CrashLoop).see(0, &load(MISSING)), Next::Wait);
}

#[test]
fn fail_on_spares_a_failure_from_before_the_revision_asked_for() {
    assert_eq!(fail_on(Code::ImageNotFound).see(0, &load(MISSING).asking_for("abcdef0")), Next::Wait);
}

#[test]
fn fail_on_spares_a_failure_that_a_waiting_commit_may_cure() {
    assert_eq!(fail_on(Code::AdmissionDenied).see(0, &load("fix-waits-behind-sync")), Next::Wait);
}

/// A look under `--image shop/api:2` at Deployments that each run one image.
fn running(images: &[(&str, &str)]) -> Look {
    let (mut look, asked) = (look(&load(MISSING)), "shop/api:2");
    let target = &mut look.report.targets[0];
    let row = |(name, image): &(&str, &str)| Resource {
        kind: "Deployment".into(),
        namespace: MISSING.into(),
        name: (*name).into(),
        images: vec![(*image).into()],
        ..Resource::default()
    };
    let mut finding = target.findings.remove(0);
    let behind = images.iter().filter(|(_, image)| *image != asked);
    finding.also = behind
        .map(|(name, _)| rollout_why::testing::Reference { name: (*name).into(), ..finding.resource.clone() })
        .collect();
    (finding.code, finding.verdict, finding.cause) =
        (Code::ImagePending, Verdict::Progressing, Cause::Image(asked.into()));
    if let Some(first) = finding.also.pop() {
        finding.resource = first;
        target.findings.push(finding);
    }
    (target.resources, target.verdict) = (images.iter().map(row).collect(), Verdict::Progressing);
    look.report.verdict = Verdict::Progressing;
    look
}

#[test]
fn image_that_was_in_place_and_is_replaced_blocks() {
    let mut wait = Wait::new(Limits::default());
    let nexts = ["1", "2", "3", "3"].map(|tag| wait.feed(0, running(&[("api", &format!("shop/api:{tag}"))])));
    assert_eq!(nexts, [Next::Wait, Next::Wait, Next::Confirm, Next::End(Ended::Blocked)]);
    let text = plain_text(&wait.end(Ended::Blocked).0);
    assert!(text.contains("shop/api:2 was in place, and has been replaced in Deployment/api"), "{text}");
}

#[test]
fn image_that_is_replaced_in_one_workload_blocks_although_another_never_had_it() {
    let mut wait = Wait::new(Limits::default());
    wait.feed(0, running(&[("api", "shop/api:2"), ("worker", "shop/api:1")]));
    assert_eq!(wait.feed(1, running(&[("api", "shop/api:3"), ("worker", "shop/api:3")])), Next::Confirm);
}

#[test]
fn image_that_never_was_in_a_workload_is_only_pending() {
    let (old, other, asked) = (("api", "shop/api:1"), ("api", "shop/api:3"), ("api", "shop/api:2"));
    for looks in [[&[old][..], &[other]], [&[asked], &[asked, ("worker", "shop/api:1")]]] {
        let mut wait = Wait::new(Limits::default());
        assert_eq!(looks.map(|images| wait.feed(0, running(images))), [Next::Wait; 2]);
    }
}
