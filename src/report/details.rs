//! One finding as text: where it is, the evidence, what changed and what to do next.

use owo_colors::Style;

use super::screen::Screen;
use super::words::listed;
use super::{Changed, Code, Evidence, Finding, HOME_CLUSTER, Reference};

/// A longer field name does not push the other values to the right.
const WIDEST_FIELD: usize = 36;

pub(super) fn why(finding: &Finding) -> String {
    format!("{}  [{}]", finding.summary, finding.code.name())
}

pub(super) fn render(screen: &mut Screen, finding: &Finding) {
    let detail = screen.detail;
    let also = (!finding.also.is_empty()).then(|| format!("also {}", listed(others(finding), 3 * detail.items / 2)));
    if finding.code != Code::RevisionPending {
        screen.block("Where", place(finding).into_iter().chain(also));
    }
    let managers = listed(finding.managed_by.iter().map(|it| it.title()), detail.items / 2);
    screen.block("Managed", (!managers.is_empty()).then(|| format!("by {managers}")));
    screen.block("Follows", finding.follows_from.iter().map(|it| format!("from {}: fix that first", it.title())));
    for (index, evidence) in finding.evidence.iter().take(detail.quotes).enumerate() {
        screen.labelled(if index == 0 { "Evidence" } else { "" }, &origin(screen, evidence));
        screen.quote(evidence);
    }
    if finding.evidence.len() > detail.quotes {
        screen.labelled("", &format!("and {} more, in -o yaml", finding.evidence.len() - detail.quotes));
    }
    screen.block("Changed", finding.changed_since.clone());
    changes(screen, &finding.changed);
    screen.steps(&finding.next);
}

/// The other resources that have the finding's cause, each with its namespace if that is not the first one's.
pub(super) fn others(finding: &Finding) -> impl Iterator<Item = String> {
    finding.also.iter().map(|it| match it.namespace.is_empty() || it.namespace == finding.resource.namespace {
        true => it.title(),
        false => format!("{} in {}", it.title(), it.namespace),
    })
}

/// `Deployment/api > Pod/api-7b855c4cb7-4zl84, in namespace shop`.
pub(super) fn place(finding: &Finding) -> Option<String> {
    let Finding { resource, path, .. } = finding;
    let path = if path.len() > 1 && path[0].is_deployer { &path[1..] } else { path };
    // A pod's name already holds its ReplicaSet's.
    let is_implied = |index: usize, it: &Reference| it.kind == "ReplicaSet" && index > 0 && index + 1 < path.len();
    let steps = path.iter().enumerate().filter(|(index, it)| !is_implied(*index, it));
    let mut place =
        Some(steps.map(|(_, it)| it.title()).collect::<Vec<_>>().join(" > ")).filter(|it| !it.is_empty())?;
    if !resource.namespace.is_empty() {
        place += &format!(", in namespace {}", resource.namespace);
    }
    if !["", HOME_CLUSTER].contains(&resource.cluster.as_str()) && !resource.is_deployer {
        place += &format!(" on {}", resource.cluster);
    }
    Some(place)
}

fn origin(screen: &Screen, evidence: &Evidence) -> String {
    match (evidence.count, evidence.last.map(|last| screen.age(last))) {
        (Some(count), Some(age)) => format!("{}, {count} times, last {age} ago", evidence.from),
        (Some(count), None) => format!("{}, {count} times", evidence.from),
        (None, Some(age)) => format!("{}, {age} ago", evidence.from),
        (None, None) => evidence.from.clone(),
    }
}

fn changes(screen: &mut Screen, changes: &[Changed]) {
    let shown = &changes[..changes.len().min(screen.detail.items)];
    let width = shown.iter().map(|change| change.field.len()).filter(|it| *it <= WIDEST_FIELD).max().unwrap_or(0);
    for Changed { field, from, to } in shown {
        let values = if from == to { "value changed (not shown)".into() } else { format!("{from} -> {to}") };
        match field.len() <= WIDEST_FIELD {
            true => screen.hanging(&format!("  {field:width$} "), Style::new(), &values),
            false => screen.hanging(" ", Style::new(), &format!("{field}  {values}")),
        }
    }
    if changes.len() > shown.len() {
        screen.hanging(" ", Style::new(), &format!("and {} more, in -o yaml", changes.len() - shown.len()));
    }
}
