//! How the current pod template differs from the last one that worked.

use serde_json::Value;

use super::{Past, WorkloadTree};
use crate::diagnose::finding::plain;
use crate::model::diff::{Difference, differences};
use crate::report::Changed;
use crate::report::words::printable;
use crate::snapshot::redact::HIDDEN;

const LONGEST_VALUE: usize = 120;

/// A template less what controllers add to each copy of it.
pub fn without_generated(template: &Value) -> Value {
    let mut template = template.clone();
    if let Some(fields) = template.as_object_mut() {
        fields.remove("$patch");
    }
    if let Some(labels) = template.pointer_mut("/metadata/labels").and_then(Value::as_object_mut) {
        labels.retain(|key, _| !["-hash", "controller-uid", "job-name"].iter().any(|ending| key.ends_with(ending)));
    }
    template
}

fn between(from: &Value, to: &Value) -> Vec<Difference> {
    differences(&without_generated(from), &without_generated(to))
}

pub fn same_template(one: &Value, other: &Value) -> bool {
    // A label that ends like a generated one may be the user's own, and then counts.
    let own = |template: &Value| {
        let labels = template["metadata"]["labels"].as_object().into_iter().flatten();
        labels
            .filter(|(key, _)| key.ends_with("-hash") && *key != "pod-template-hash")
            .map(|(_, it)| it.clone())
            .collect::<Vec<_>>()
    };
    own(one) == own(other) && between(one, other).is_empty()
}

/// What was compared with, and the differences.
pub fn since_it_worked(tree: &WorkloadTree<'_>) -> (Option<String>, Vec<Changed>) {
    let (Past::Revision { object, template, is_known_to_work }, Some(workload)) = (tree.past, tree.workload) else {
        let remark = match tree.past {
            Past::Nothing => Some("first rollout: nothing to go back to".into()),
            Past::NeverWorked => Some("no earlier revision worked either".into()),
            _ => None,
        };
        return (remark, Vec::new());
    };
    let mut changed: Vec<_> = between(template, &workload.spec.template).into_iter().map(describe).collect();
    changed.sort_by_key(|change| !change.field.ends_with(".image"));
    let nothing = if changed.is_empty() { "nothing " } else { "" };
    let which = if is_known_to_work { "the last that worked" } else { "the revision before" };
    (Some(format!("{nothing}since {}, {which}", object.title())), changed)
}

fn describe(Difference { field, from, to }: Difference) -> Changed {
    let field = field.strip_prefix("spec.").unwrap_or(&field);
    let field = field.strip_suffix("].value").map_or(field.to_owned(), |variable| format!("{variable}]"));
    let show = |value: &Value, absent: &str| match printable(&plain(value)) {
        _ if value.is_null() => absent.to_owned(),
        text if text.contains(HIDDEN) || text.len() > LONGEST_VALUE => "(not shown)".to_owned(),
        text => text,
    };
    Changed { field: printable(&field), from: show(&from, "(none)"), to: show(&to, "(removed)") }
}
