//! Lays text out: a column of labels, wrapped prose, quotations and commands. All text is made inert here.

use std::fmt::Write;

use owo_colors::{OwoColorize, Style};
use textwrap::core::display_width;

use crate::model::Time;
use crate::report::cut;
use crate::report::evidence::Evidence;

use crate::report::next_step::NextStep;
use crate::report::verdict::Verdict;
use crate::report::words::{inert, name_of, span};

pub(super) const USUAL_COLUMNS: usize = 80;
const LABEL_WIDTH: usize = 8;
/// A narrower terminal is treated as this wide, since the labels would leave no room for the text.
const FEWEST_COLUMNS: usize = 40;
/// A command cannot be shortened, so a longer one than this is left to `-o yaml`.
const LONGEST_COMMAND: usize = 900;

/// How much of each part of a report is printed.
#[derive(Clone, Copy)]
pub(super) struct Detail {
    /// The items of a list.
    pub items: usize,
    /// The pieces of evidence of a finding.
    pub quotes: usize,
    /// The lines of a piece of evidence.
    pub quoted_lines: usize,
    /// The characters of a sentence, or of a quoted line.
    pub characters: usize,
}

impl Detail {
    pub const FULL: Self = Self { items: 8, quotes: 8, quoted_lines: 17, characters: 900 };
    pub const SHORT: Self = Self { items: 4, quotes: 3, quoted_lines: 10, characters: 400 };
    pub const LEAST: Self = Self { items: 2, quotes: 2, quoted_lines: 4, characters: 200 };
}

/// Styled text that is being laid out. The stream that it is written to strips the styles where they are not wanted.
pub(super) struct Screen {
    text: String,
    now: Time,
    /// `None` leaves every line whole.
    columns: Option<usize>,
    height: usize,
    pub detail: Detail,
    /// Once the text has this height, further lines are dropped.
    pub last_row: usize,
}

impl Screen {
    pub fn new(now: Time, columns: Option<usize>, detail: Detail) -> Self {
        let columns = columns.map(|it| it.max(FEWEST_COLUMNS));
        Self { text: String::new(), now, columns, height: 0, detail, last_row: usize::MAX }
    }

    pub fn finish(self) -> String {
        self.text
    }

    /// The rows of a terminal that the text takes. A line that is wider than the terminal takes several.
    pub fn height(&self) -> usize {
        self.height
    }

    pub fn columns(&self) -> Option<usize> {
        self.columns
    }

    pub fn age(&self, time: Time) -> String {
        span((self.now - time).num_seconds())
    }

    pub fn blank(&mut self) {
        self.line("", 0);
    }

    /// `head`, and then `text` with its later lines indented as far as the first.
    pub fn hanging(&mut self, head: &str, style: Style, text: &str) {
        self.indented(head, style, text, display_width(&inert(head)) + 1);
    }

    /// `head`, and then `text` with its later lines indented by `indent`.
    pub fn indented(&mut self, head: &str, style: Style, text: &str, indent: usize) {
        let (head, text) = (inert(head), inert(&cut::characters(text, self.detail.characters)));
        let first = display_width(&head) + 1;
        let widths = self.columns.map(|columns| [first, indent].map(|taken| columns.saturating_sub(taken)));
        for (index, line) in wrap(text.trim_end(), widths).iter().enumerate() {
            let (start, taken) =
                if index == 0 { (format!("{} ", head.style(style)), first) } else { (" ".repeat(indent), indent) };
            self.line(format!("{start}{line}").trim_end(), taken + display_width(line));
        }
    }

    pub fn labelled(&mut self, label: &str, text: &str) {
        let style = if label.is_empty() { Style::new() } else { Style::new().bold() };
        self.hanging(&format!("{label:LABEL_WIDTH$}"), style, text);
    }

    pub fn headline(&mut self, verdict: Verdict, text: &str) {
        self.hanging(&format!("{:LABEL_WIDTH$}", name_of(verdict).to_uppercase()), colour(verdict).bold(), text);
    }

    /// A list with one item to a line, and the label before the first.
    pub fn block(&mut self, label: &str, items: impl IntoIterator<Item = String>) {
        let mut items: Vec<_> = items.into_iter().collect();
        if items.len() > self.detail.items + 1 {
            let more = items.drain(self.detail.items..).count();
            items.push(format!("and {more} more, in -o yaml"));
        }
        for (index, item) in items.into_iter().enumerate() {
            self.labelled(if index == 0 { label } else { "" }, &item);
        }
    }

    /// A bar starts each line of the cluster's text. Where such a line is wrapped, the rest of it has no bar.
    pub fn quote(&mut self, evidence: &Evidence) {
        for line in cut::lines(evidence.text.lines().collect(), self.detail.quoted_lines) {
            self.hanging("  |", Style::new(), line);
        }
    }

    pub fn steps(&mut self, steps: &[NextStep]) {
        self.steps_under("Next", steps);
    }

    pub fn steps_under(&mut self, label: &str, steps: &[NextStep]) {
        let most = 3 * self.detail.items;
        for (index, step) in steps.iter().take(most).enumerate() {
            match step {
                NextStep::Command(command) => self.command(command),
                NextStep::Text(text) | NextStep::GeneralAdvice(text) => {
                    self.labelled(if index == 0 { label } else { "" }, text)
                }
            }
        }
        if steps.len() > most {
            self.labelled("", &format!("and {} more, in -o yaml", steps.len() - most));
        }
    }

    /// A command is never wrapped, so that it can be copied.
    fn command(&mut self, command: &str) {
        if command.len() > LONGEST_COMMAND {
            return self.labelled("", "The command is too long to show here. It is in -o yaml.");
        }
        let command = inert(&format!("$ {command}"));
        self.line(&format!("  {}", command.cyan()), 2 + display_width(&command));
    }

    fn line(&mut self, styled: &str, width: usize) {
        self.height += width.div_ceil(self.columns.unwrap_or(USUAL_COLUMNS)).max(1);
        if self.height <= self.last_row {
            let _ = writeln!(self.text, "{styled}");
        }
    }
}

/// Breaks lines only at spaces, so that a name or an address can be copied whole.
/// `widths` are those of the first line and of the later ones.
fn wrap(text: &str, widths: Option<[usize; 2]>) -> Vec<String> {
    let Some([first, later]) = widths else { return vec![text.to_owned()] };
    // A line that starts with `$` would pass for a command of ours, with `|` for a quotation, and with `::` for a command
    // to a CI runner. A no-break space keeps such a word on the line of the word before it.
    let mut glued = String::new();
    for word in text.split_inclusive(' ') {
        if word.starts_with(['$', '|', ':']) {
            let end = glued.trim_end_matches(' ').len();
            glued.replace_range(end.., &"\u{a0}".repeat(glued.len() - end));
        }
        glued += word;
    }
    let taken = " ".repeat(later.saturating_sub(first));
    let options = textwrap::Options::new(later)
        .initial_indent(&taken)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let lines = textwrap::wrap(&glued, options).into_iter().enumerate();
    lines
        .map(|(index, line)| {
            inert(&line.strip_prefix(&taken).filter(|_| index == 0).unwrap_or(&line).replace('\u{a0}', " "))
        })
        .collect()
}

pub(super) fn colour(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Healthy => Style::new().green(),
        Verdict::Progressing | Verdict::Waiting => Style::new().cyan(),
        Verdict::Unknown => Style::new().magenta(),
        Verdict::Retrying => Style::new().yellow(),
        Verdict::Blocked => Style::new().red(),
    }
}
