//! How the current pod template differs from the last one that worked.

use serde_json::Value;

use crate::model::diff::{Difference, differences};
use crate::model::json::plain;
use crate::model::{Object, Typed, Workload};
use crate::report::words::printable;
use crate::report::{Changed, LastGood};
use crate::snapshot::redact::HIDDEN;

const LONGEST_VALUE: usize = 120;

/// The labels that controllers add to each copy of a template, without their prefix.
const GENERATED: [&str; 5] =
    ["pod-template-hash", "rollouts-pod-template-hash", "controller-revision-hash", "controller-uid", "job-name"];

/// A template less the labels that may differ between the revisions of one workload, whoever sets them.
pub fn without_generated(template: &Value) -> Value {
    without_labels(template, |name| GENERATED.contains(&name) || name.ends_with("-hash"))
}

fn without_labels(template: &Value, is_unwanted: fn(&str) -> bool) -> Value {
    let mut template = template.clone();
    if let Some(fields) = template.as_object_mut() {
        fields.remove("$patch");
    }
    if let Some(labels) = template.pointer_mut("/metadata/labels").and_then(Value::as_object_mut) {
        labels.retain(|key, _| !is_unwanted(key.rsplit('/').next().unwrap_or(key)));
    }
    template
}

/// A label such as `config-hash` is the user's own, and counts.
fn between(from: &Value, to: &Value) -> Vec<Difference> {
    let [from, to] = [from, to].map(|template| without_labels(template, |name| GENERATED.contains(&name)));
    differences(&from, &to)
}

pub fn same_template(one: &Value, other: &Value) -> bool {
    between(one, other).is_empty()
}

/// What was compared with, and the differences.
pub fn since_it_worked(past: Past<'_>, workload: Option<Typed<'_, Workload>>) -> (Option<String>, Vec<Changed>) {
    let (Past::Revision { object, template, good }, Some(workload)) = (past, workload) else {
        let remark = match past {
            Past::Nothing => Some("first rollout: nothing to go back to".into()),
            Past::NeverWorked => Some("no earlier revision worked either".into()),
            _ => None,
        };
        return (remark, Vec::new());
    };
    let mut changed: Vec<_> = between(template, &workload.spec.template).into_iter().map(describe).collect();
    changed.sort_by_key(|change| !change.field.ends_with(".image"));
    let nothing = if changed.is_empty() { "nothing " } else { "" };
    let which = if good.is_known_to_work { "the last that worked" } else { "the revision before" };
    (Some(format!("{nothing}since {}, {which}", object.title())), changed)
}

fn describe(Difference { field, from, to, .. }: Difference) -> Changed {
    let field = field.strip_prefix("spec.").unwrap_or(&field);
    let field = field.strip_suffix("].value").map_or(field.to_owned(), |variable| format!("{variable}]"));
    let show = |value: &Value, absent: &str| match printable(&plain(value)) {
        _ if value.is_null() => absent.to_owned(),
        text if text.contains(HIDDEN) || text.len() > LONGEST_VALUE => "(not shown)".to_owned(),
        text => text,
    };
    Changed { field: printable(&field), from: show(&from, "(none)"), to: show(&to, "(removed)") }
}

/// What there is to compare the current template with.
#[derive(Clone, Copy)]
pub enum Past<'a> {
    Unknown,
    /// This is the first revision.
    Nothing,
    /// There are earlier revisions, and their pods show that they never worked.
    NeverWorked,
    Revision {
        object: &'a Object,
        template: &'a Value,
        good: LastGood,
    },
}
