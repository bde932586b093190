//! What is published beside the code stays true to it: the schema and the runbook. And Markdown.

use rollout_why::testing::{Code, Ended, Report, markdown, runbook};
use serde_json::{Value, json};

use crate::recorded::load;
use crate::samples::{self, check_each};

/// The published schema allows fields that it does not know. This one does not.
fn closed(schema: &mut Value) {
    match schema {
        Value::Object(fields) => {
            fields.values_mut().for_each(closed);
            if fields.contains_key("properties") {
                fields.insert("additionalProperties".into(), false.into());
            }
        }
        Value::Array(items) => items.iter_mut().for_each(closed),
        _ => {}
    }
}

#[test]
fn schema_describes_every_field_of_every_report() {
    let mut schema = serde_json::from_str(include_str!("../../docs/report.schema.json")).unwrap();
    closed(&mut schema);
    let validator = jsonschema::validator_for(&schema).unwrap();
    let endings = [Ended::Healthy, Ended::Blocked, Ended::Patience, Ended::Timeout, Ended::Signal, Ended::Error];
    let errors_in = |report: &Report| validator.iter_errors(&json!(report)).map(|error| error.to_string()).collect();
    check_each(samples::all(), |sample| errors_in(sample.report()));
    let mut report = load("image-tag-missing").report();
    for ended in endings {
        report.ended = Some(ended);
        assert_eq!(errors_in(&report), [""; 0], "{ended:?}");
    }
    assert!(!validator.is_valid(&json!({"schema": 1, "verdict": "fine", "targets": []})));
}

#[test]
fn runbook_is_the_entries_of_explain_and_each_is_whole() {
    let entries: Vec<_> = Code::ALL.iter().map(|code| runbook::entry(*code)).collect();
    assert!(include_str!("../../docs/runbook.md").ends_with(&entries.join("\n")));
    for (code, entry) in Code::ALL.iter().zip(&entries) {
        let headings: Vec<_> = entry.lines().filter(|line| line.starts_with("##")).collect();
        let own = format!("## {}", code.name());
        assert_eq!(headings, [&own, "### Usual causes", "### How to confirm", "### How to fix", "### In a wait"]);
        assert!(runbook::explanation(*code).strip_prefix(entry).unwrap().contains("progress deadline"));
        assert!(runbook::meaning(*code).ends_with('.'), "{entry}");
    }
}

#[test]
fn markdown_reads_as_before() {
    for name in ["policy-denies-deployment", "appset-one-malformed"] {
        insta::with_settings!({omit_expression => true}, {
            insta::assert_snapshot!(name, markdown::render(&load(name).report()));
        });
    }
}

#[test]
fn cluster_text_is_only_ever_code_in_markdown() {
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
    const NASTY: &str = "`` | \\| <img src=PLANTED> [a](PLANTED) @PLANTED `\n```\n# PLANTED\n````\n::PLANTED::";
    for name in ["policy-denies-deployment", "image-tag-missing", "repo-broken-yaml", "appset-one-malformed"] {
        let mut recorded = load(name);
        for object in recorded.lists().flatten() {
            crate::recorded::edit_fields(object, &["message", "image", "path", "repoURL"], &|text| {
                format!("{text}{NASTY}")
            });
        }
        let text = markdown::render(&recorded.report());
        assert!(text.contains("PLANTED"), "{text}");
        let mut is_in_block = false;
        for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::CodeBlock(_)) => is_in_block = true,
                Event::End(TagEnd::CodeBlock) => is_in_block = false,
                Event::Code(_) => {}
                event => assert!(is_in_block || !format!("{event:?}").contains("PLANTED"), "{event:?} in\n{text}"),
            }
        }
        assert!(!text.lines().any(|line| line.trim_start().starts_with("::")), "{text}");
    }
}
