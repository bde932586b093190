//! The table of causes, as text.

use std::collections::BTreeMap;

use owo_colors::Style;

use super::screen::{Screen, colour};
use crate::report::impact::serving_cell;
use crate::report::overview::Row;
use crate::report::words::{listed, name_of};

/// Names and causes can be of any length, so the name is in the last column, and the cause has a line of its own.
pub(super) fn table(screen: &mut Screen, causes: &[Row<'_>], most: usize, is_quoted: impl Fn(&Row<'_>) -> bool) {
    let shown = &causes[..causes.len().min(most)];
    let cells =
        |row: &Row<'_>| [Some(name_of(row.verdict)), serving_cell(&row.serving), row.since.map(|at| screen.age(at))];
    let rows: Vec<_> = shown.iter().map(cells).collect();
    let header = ["VERDICT", "SERVING", "FOR"].map(|title| Some(title.to_owned()));
    // A column that has no value in any row is left out.
    let widths = [0, 1, 2].map(|column| {
        let widest = rows.iter().filter_map(|row| row[column].as_ref()).map(String::len).max()?;
        header[column].as_ref().map(|title| widest.max(title.len()) + 1)
    });
    let head = |row: &[Option<String>; 3]| {
        let cell = |(cell, width): (&Option<String>, Option<usize>)| {
            width.map(|width| format!("{:width$}", cell.as_deref().unwrap_or("-")))
        };
        row.iter().zip(widths).filter_map(cell).collect::<Vec<_>>().join(" ")
    };
    let is_grouped = shown.iter().any(|cause| !cause.managers.is_empty());
    let indent = if is_grouped { "  " } else { "" };
    screen.hanging(&format!("{indent}{}", head(&header)), Style::new().bold(), "WHAT");
    let mut above = None;
    for index in grouped(shown) {
        let cause = &shown[index];
        if is_grouped && above.replace(&cause.managers) != Some(&cause.managers) {
            let deployers = Some(cause.deployers()).filter(|text| !text.is_empty());
            screen.hanging("Under", Style::new(), &format!("{}:", deployers.as_deref().unwrap_or("no known deployer")));
        }
        let names = listed(cause.names.iter().map(String::as_str), 1);
        screen.hanging(&format!("{indent}{}", head(&rows[index])), colour(cause.verdict), &names);
        screen.hanging(&format!("{indent}{:>1$} ", "why:", widths[0].unwrap_or(1) - 1), Style::new(), &cause.words());
        if let Some(finding) = cause.finding.filter(|_| is_quoted(cause)) {
            screen.brief_quote(indent.len() + widths[0].unwrap_or(0) + 1, finding);
        }
    }
    if causes.len() > shown.len() {
        screen.hanging("and", Style::new(), &format!("{} more, in -o yaml", causes.len() - shown.len()));
    }
}

/// The order of the rows: among causes of one verdict, those of one deployer are together.
fn grouped(causes: &[Row<'_>]) -> Vec<usize> {
    let (mut order, mut firsts) = (Vec::from_iter(0..causes.len()), BTreeMap::new());
    order.sort_by_cached_key(|at| *firsts.entry((causes[*at].verdict, &causes[*at].managers)).or_insert(*at));
    order
}
