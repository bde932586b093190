//! One finding as text: where it is, the evidence, what changed and what to do next.

use owo_colors::Style;

use super::screen::Screen;
use crate::report::finding::{Changed, Finding};
use crate::report::view::FindingView;

/// A longer field name does not push the other values to the right.
const WIDEST_FIELD: usize = 36;

pub(super) fn why(finding: &Finding) -> String {
    format!("{}  [{}]", finding.summary, finding.code.name())
}

pub(super) fn render(screen: &mut Screen, view: &FindingView<'_>) {
    let (detail, finding) = (screen.detail, view.finding);
    view.facts.iter().for_each(|(label, lines)| screen.block(label, lines.iter().cloned()));
    for (index, (origin, evidence)) in view.quotes.iter().take(detail.quotes).enumerate() {
        screen.labelled(if index == 0 { "Evidence" } else { "" }, origin);
        screen.quote(evidence);
    }
    if finding.evidence.len() > detail.quotes {
        screen.labelled("", &format!("and {} more, in -o yaml", finding.evidence.len() - detail.quotes));
    }
    screen.block("Changed", finding.changed_since.clone());
    changes(screen, &finding.changed);
    screen.steps(&finding.next);
    if let Some(way_back) = &finding.way_back {
        screen.labelled("Way back", &way_back.headline());
        screen.steps_under("", &way_back.steps);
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
