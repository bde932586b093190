//! The table of causes, as text.

use owo_colors::Style;

use super::screen::{Screen, colour};
use crate::report::cut;
use crate::report::impact::serving_cell;
use crate::report::overview::Row;
use crate::report::words::name_of;

/// How wide a row may be where there is no terminal.
pub(super) const COLUMNS_IN_A_LOG: usize = 200;
/// A longer name pushes only its own row's cause to the right.
const WIDEST_NAME: usize = 44;
/// With less room than this beside the names, each cause goes on a line of its own.
const NARROWEST_CAUSE: usize = 50;

/// A row takes one line, or two on a narrow terminal. A cause is shortened to fit its line.
pub(super) fn table(screen: &mut Screen, causes: &[Row<'_>], most: usize) {
    let shown = &causes[..causes.len().min(most)];
    let cells = |row: &Row<'_>| {
        let more = if row.names.len() > 1 { format!(" +{}", row.names.len() - 1) } else { String::new() };
        let name = row.names.first().map(|name| format!("{name}{more}"));
        [Some(name_of(row.verdict)), serving_cell(&row.serving()), row.since.map(|at| screen.age(at)), name]
    };
    let rows: Vec<_> = shown.iter().map(cells).collect();
    let header = ["VERDICT", "SERVING", "FOR", "WHAT"].map(|title| Some(title.to_owned()));
    // A column that has no value in any row is left out.
    let widths = [0, 1, 2, 3].map(|column| {
        let widest = rows.iter().filter_map(|row| row[column].as_ref()).map(String::len).max()?;
        header[column].as_ref().map(|title| widest.clamp(title.len(), WIDEST_NAME))
    });
    let head = |row: &[Option<String>; 4]| {
        let cell = |(cell, width): (&Option<String>, Option<usize>)| {
            width.map(|width| format!("{:width$} ", cell.as_deref().unwrap_or("-")))
        };
        row.iter().zip(widths).filter_map(cell).collect::<Vec<_>>().join(" ")
    };
    let columns = screen.columns().unwrap_or(COLUMNS_IN_A_LOG);
    let is_one_line = columns.saturating_sub(head(&header).len()) > NARROWEST_CAUSE;
    match is_one_line {
        true => screen.hanging(&head(&header), Style::new().bold(), "WHY"),
        false => screen.hanging(head(&header).trim_end(), Style::new().bold(), ""),
    }
    for (cause, cells) in shown.iter().zip(&rows) {
        let mut head = head(cells);
        if !is_one_line {
            screen.hanging(head.trim_end(), colour(cause.verdict), "");
            head = " ".into();
        }
        let room = columns.saturating_sub(head.len() + 1).max(NARROWEST_CAUSE / 2);
        screen.hanging(&head, colour(cause.verdict), &why(cause, room));
    }
    if causes.len() > shown.len() {
        screen.hanging("and", Style::new(), &format!("{} more, in -o wide", causes.len() - shown.len()));
    }
}

/// The fullest wording of a cause that fits.
fn why(cause: &Row<'_>, room: usize) -> String {
    let deployed = (!cause.managers.is_empty()).then(|| format!("{} (under {})", cause.words(), cause.deployers()));
    let mut wordings = deployed.into_iter().chain([cause.words()]);
    wordings.find(|words| words.chars().count() <= room).unwrap_or_else(|| {
        cut::characters(&cause.finding.map_or_else(|| cause.words(), |finding| finding.brief()), room).into_owned()
    })
}
