//! The layout of text: a label column, quotations and commands. All text is made inert here.

use std::fmt::Write;

use owo_colors::{OwoColorize, Style};

use super::words::{inert, name_of, span};
use super::{Evidence, NextStep, Time, Verdict};

const LABEL_WIDTH: usize = 8;
const BLOCK_LINES: usize = 9;

/// Always styled. The stream that it is written to strips the styles where they are not wanted.
pub(super) struct Screen {
    text: String,
    now: Time,
}

impl Screen {
    pub fn new(now: Time) -> Self {
        Self { text: String::new(), now }
    }

    pub fn finish(self) -> String {
        self.text
    }

    pub fn age(&self, time: Time) -> String {
        span((self.now - time).num_seconds())
    }

    pub fn blank(&mut self) {
        self.text.push('\n');
    }

    pub fn plain(&mut self, text: &str) {
        let _ = writeln!(self.text, "{}", inert(text).trim_end());
    }

    pub fn labelled(&mut self, label: &str, text: &str) {
        self.styled(&format!("{label:LABEL_WIDTH$}"), Style::new().bold(), text);
    }

    pub fn headline(&mut self, verdict: Verdict, text: &str) {
        self.coloured(verdict, &format!("{:LABEL_WIDTH$}", name_of(verdict).to_uppercase()), text);
    }

    pub fn coloured(&mut self, verdict: Verdict, head: &str, text: &str) {
        self.styled(head, style(verdict).bold(), text);
    }

    pub fn row(&mut self, verdict: Verdict, width: usize, text: &str) {
        self.styled(&format!("{:width$}", name_of(verdict)), style(verdict), text);
    }

    /// The label stands before the first line only.
    pub fn block(&mut self, label: &str, lines: impl IntoIterator<Item = String>) {
        let mut lines: Vec<_> = lines.into_iter().collect();
        if lines.len() > BLOCK_LINES {
            let more = lines.drain(BLOCK_LINES - 1..).count();
            lines.push(format!("and {more} more, in -o yaml"));
        }
        for (index, line) in lines.into_iter().enumerate() {
            self.labelled(if index == 0 { label } else { "" }, &line);
        }
    }

    pub fn quote(&mut self, evidence: &Evidence) {
        for line in evidence.text.lines() {
            self.plain(&format!("  | {line}"));
        }
    }

    pub fn steps(&mut self, steps: &[NextStep]) {
        for (index, step) in steps.iter().enumerate() {
            match step {
                NextStep::Command(command) => self.command(command),
                NextStep::Text(text) => self.labelled(if index == 0 { "Next" } else { "" }, text),
            }
        }
    }

    pub fn command(&mut self, command: &str) {
        let _ = writeln!(self.text, "  {}", inert(&format!("$ {command}")).cyan());
    }

    fn styled(&mut self, head: &str, style: Style, text: &str) {
        let _ = writeln!(self.text, "{} {}", head.style(style), inert(text).trim_end());
    }
}

fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Healthy => Style::new().green(),
        Verdict::Progressing | Verdict::Waiting => Style::new().cyan(),
        Verdict::Unknown => Style::new().magenta(),
        Verdict::Retrying => Style::new().yellow(),
        Verdict::Blocked => Style::new().red(),
    }
}
