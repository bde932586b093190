//! The layout of text and Markdown.

use rollout_why::testing::{Cause, Outcome, ReadyPods};
use rollout_why::testing::{
    Deployer, Evidence, Form, Manager, Report, Resource, Serving, Target, Verdict, markdown, text,
};
use serde_json::json;

use crate::recorded::{load, plain, plain_text};
use crate::samples::{self, check_each};

fn at_80_columns(report: &Report) -> String {
    plain(&text::render_for(report, Some(80)))
}

fn words(text: &str) -> Vec<&str> {
    text.split_whitespace().collect()
}

/// Only a command, or a line that ends in one word too long to fit, may be wider than the terminal.
fn assert_fits(report: &Report) {
    let text = at_80_columns(report);
    let height: usize = text.lines().map(|line| line.chars().count().div_ceil(80).max(1)).sum();
    assert!(height <= 60, "{height} rows:\n{text}");
    for line in text.lines().filter(|line| line.chars().count() > 80 && !line.starts_with("  $ ")) {
        assert!(line.split(' ').any(|word| word.len() > 40), "{line:?} in\n{text}");
    }
    assert!(plain_text(report).lines().all(|line| line.chars().count() < 1000), "{text}");
    assert!(markdown::render(report).len() < 65_536);
}

fn target_of(fixture: &str) -> Target {
    load(fixture).report().targets.remove(0)
}

fn report_of(fixture: &str, targets: Vec<Target>) -> Report {
    Report::new(targets, load(fixture).time(), "hub".into())
}

/// A namespace with two healthy workloads, and one finding for each entry: its fixture, and how many workloads have it.
pub fn sweep(causes: &[(&str, usize)]) -> Report {
    let mut target =
        Target { kind: "Namespace".into(), name: "shop".into(), form: Form::Namespace, ..Target::default() };
    let row = |name: &str, ready: u32| Resource {
        kind: "Deployment".into(),
        namespace: "shop".into(),
        name: name.into(),
        ready: Some(ReadyPods { ready, wanted: ready.max(1) }),
        ..Resource::default()
    };
    target.resources.extend([row("web", 2), row("cache", 1)]);
    for (index, (fixture, workloads)) in causes.iter().enumerate() {
        let mut finding = target_of(fixture).findings.remove(0);
        (finding.resource.kind, finding.resource.namespace) = ("Deployment".into(), "shop".into());
        finding.resource.name += &"x".repeat(index);
        let sibling = |number| rollout_why::testing::Reference {
            name: format!("worker-{index}-{number}"),
            ..finding.resource.clone()
        };
        finding.also = (1..*workloads).map(sibling).collect();
        let revision = Some("1ccf462".into());
        finding.managed_by =
            vec![Manager { kind: "Application".into(), namespace: "argocd".into(), name: "shop".into(), revision }];
        target.resources.extend([&finding.resource].into_iter().chain(&finding.also).map(|it| row(&it.name, 0)));
        target.verdict = target.findings.first().map_or(finding.verdict, |first| first.verdict);
        target.findings.push(finding);
    }
    report_of(causes[0].0, vec![target])
}

#[test]
fn every_fixture_fits_one_screen_and_has_the_same_words_in_a_log() {
    check_each(samples::fixtures(), |sample| {
        assert_fits(sample.report());
        // A terminal shortens the rows of a table.
        if !plain_text(sample.report()).contains("VERDICT") {
            assert_eq!(words(&at_80_columns(sample.report())), words(&plain_text(sample.report())));
        }
        Vec::new()
    });
}

#[test]
fn wrapped_reports_read_as_before() {
    let sweep = sweep(&[("policy-denies-deployment", 1), ("app-of-apps-child-broken", 12)]);
    let reports = [load("policy-denies-deployment").report(), load("appset-one-malformed").report(), sweep];
    insta::with_settings!({omit_expression => true}, {
        insta::assert_snapshot!(reports.iter().map(at_80_columns).collect::<Vec<_>>().join("\n\n"));
        insta::assert_snapshot!("sweep_in_markdown", markdown::render(&reports[2]));
    });
}

#[test]
fn sweep_of_many_causes_is_cut_and_says_how_many_there_are() {
    let report = sweep(&[("crash-cause-in-log", 30); 40]);
    assert_fits(&report);
    let text = plain_text(&report);
    assert!(text.starts_with("RETRYING Namespace/shop has 1200 of 1202 workloads failing, from 40 causes"), "{text}");
    assert!(text.contains("more, in -o wide") && text.contains("FATAL: database orders_v2"), "{text}");
    assert_eq!(rollout_why::testing::text::render_wide(&report, Some(200)).matches("+29").count(), 40);
    let last = text.lines().last().unwrap();
    assert!(last.contains("30 workloads serve nothing. First cause: Container"), "{last}");
    assert!(last.ends_with("39 more causes, from which 1170 workloads serve nothing"), "{last}");
    assert_eq!(json!(report)["targets"][0]["findings"].as_array().unwrap().len(), 40);
}

#[test]
fn table_puts_an_outage_before_a_blocked_rollout_and_gives_each_cause_one_line() {
    let mut report = sweep(&[
        ("image-tag-missing", 1),
        ("configmap-missing", 1),
        ("readiness-probe-fails", 1),
        ("crash-cause-in-log", 1),
    ]);
    let findings = &mut report.targets[0].findings;
    findings.sort_by_key(|finding| finding.resource.name.len());
    (findings[0].serving, findings[0].verdict) = (Some(Serving { old: 1, new: 0, wanted: 1 }), Verdict::Blocked);
    findings[1].serving = Some(Serving { old: 0, new: 0, wanted: 1 });
    findings[2].managed_by[0].name = "other".into();
    assert_fits(&report);
    let text = plain_text(&report);
    let rows: Vec<_> = text.lines().skip_while(|line| !line.starts_with("VERDICT")).skip(1).take(4).collect();
    for (row, words) in rows.iter().zip(["needs ConfigMap", "404 (under Application argocd/other", "FATAL", "old pods"])
    {
        assert!(row.contains(words), "{text}");
    }
    assert!(text.lines().last().unwrap().contains("[missing-reference]; 3 more causes"), "{text}");
}

#[test]
fn markdown_folds_the_later_causes_and_puts_notes_last() {
    let mut report = sweep(&[("image-tag-missing", 1); 12]);
    report.targets[0].notes = vec!["A note".into()];
    let text = markdown::render(&report);
    let (open, folded) = text.split_once("<details><summary>9 more causes</summary>").expect(&text);
    assert_eq!([open, folded].map(|part| part.matches("### Image").count()), [3, 7], "{text}");
    assert!(folded.contains("has 2 more causes.\n\n</details>\n\n### Notes\n\n- A note"), "{text}");
}

#[test]
fn fleet_of_2000_fits_whether_its_targets_share_a_cause_or_not() {
    let finding = target_of("crash-cause-in-log").findings.remove(0);
    for causes in [1, 2000] {
        let target = |index: usize| Target {
            name: format!("shop-{index}"),
            deployer: Some(Deployer::ArgoCd),
            verdict: Verdict::Retrying,
            findings: vec![rollout_why::testing::Finding {
                cause: Cause::Object((index % causes).to_string()),
                ..finding.clone()
            }],
            notes: vec![format!("note {index}")],
            ..Target::default()
        };
        let report = report_of("crash-cause-in-log", (0..2000).map(target).collect());
        assert_fits(&report);
        let expected = if causes == 1 { "shop-1004 and 1991 more" } else { "1999 more causes" };
        assert!(plain_text(&report).contains(expected), "{}", plain_text(&report));
    }
}

#[test]
fn megabyte_of_text_keeps_both_ends_in_every_format() {
    let huge = format!("START {} END", "lorem ipsum ".repeat(90_000));
    let mut target = target_of("image-tag-missing");
    target.findings[0].summary = huge.clone();
    target.findings[0].evidence = vec![Evidence::new("event Failed", &huge); 30];
    target.findings[0].next = vec![huge.as_str().into(); 30];
    target.findings = vec![target.findings[0].clone(); 3];
    (target.notes, target.summary) = (vec![huge.clone(); 30], Some(huge));
    let report = report_of("image-tag-missing", vec![target]);
    assert_fits(&report);
    let whole = json!(report);
    let (target, text) = (&whole["targets"][0], plain_text(&report));
    let finding = &target["findings"][0];
    let quoted = json!(text.lines().find_map(|line| line.strip_prefix("  | ")));
    for kept in [&target["notes"][0], &finding["summary"], &finding["evidence"][0]["text"], &quoted] {
        let kept = kept.as_str().unwrap();
        assert!(kept.len() <= 8000 && kept.starts_with("START") && kept.ends_with("END") && kept.contains("[...]"));
    }
}

#[test]
fn wrapped_cluster_text_never_starts_a_line_like_a_command() {
    for padding in 60..80 {
        let mut target = target_of("image-tag-missing");
        let said = format!("{} $ rm -r / {0} ::error::x {0}  | y", "a".repeat(padding));
        target.findings[0].evidence = vec![Evidence::new("log", said)];
        let text = at_80_columns(&report_of("image-tag-missing", vec![target]));
        let is_forged = |line: &str| ["$ rm", "::", "| y"].iter().any(|start| line.trim_start().starts_with(start));
        assert!(text.contains("-r") && !text.lines().any(is_forged), "{text}");
    }
}

#[test]
fn last_line_gives_the_impact_the_first_cause_and_the_rest() {
    let last = |fixture| load(fixture).text().lines().last().unwrap().to_owned();
    assert!(last("policy-denies-deployment").contains("Deployment/api still serves the old version. Cause: An"));
    let two = last("two-causes");
    assert!(two.contains("Deployment/worker serves nothing. First cause: Image name"), "{two}");
    assert!(two.ends_with("; 1 more cause, from which Deployment/api serves nothing"), "{two}");
    assert!(!last("sidecar-healthy").contains("ause"));
}

#[test]
fn flux_target_is_not_labelled_argo_cd() {
    let target = Target { deployer: Some(Deployer::Flux), kind: "Kustomization".into(), ..target_of("two-causes") };
    let report = report_of("two-causes", vec![target]);
    for text in [plain_text(&report), markdown::render(&report)] {
        assert!(text.contains("Flux") && !text.contains("Argo CD"), "{text}");
    }
}

#[test]
fn outcome_managers_images_and_dependencies_are_printed() {
    let mut target = target_of("two-causes");
    target.outcome = Some(Outcome::LeftOut);
    let release = Manager { kind: "Helm release".into(), name: "shop".into(), ..Manager::default() };
    target.managed_by = vec![Manager { kind: "Deployment".into(), name: "api".into(), ..Manager::default() }, release];
    target.resources[0].images = vec!["shop/api:7".into()];
    target.findings[1].follows_from = Some(target.findings[0].resource.clone());
    let report = report_of("two-causes", vec![target]);
    for text in [plain_text(&report), markdown::render(&report).replace(['`', '*', ':'], "")] {
        let expected = ["is left out", "Deployment/api, under Helm release shop", "shop/api", "from Deployment/worker"];
        assert!(expected.iter().all(|words| text.contains(words)), "{text}");
    }
}
