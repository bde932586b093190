//! The lines that a wait prints as it goes.

use owo_colors::Style;

use super::screen::{Detail, Screen, colour};
use crate::model::Time;
use crate::report::evidence::Evidence;
use crate::report::verdict::Verdict;
use crate::report::words::{clock, name_of};

#[derive(Debug)]
pub enum Line {
    /// Starts with a word in capitals, in the verdict's colour.
    Status {
        word: String,
        verdict: Verdict,
        text: String,
    },
    /// The state of one resource.
    Detail(String),
    Quote(Evidence),
    /// Is about the wait itself, such as a lost connection.
    Aside(String),
}

impl Line {
    pub fn of(verdict: Verdict, text: String) -> Self {
        Self::Status { word: name_of(verdict).to_uppercase(), verdict, text }
    }

    /// With ANSI styles, and not wrapped.
    pub fn render(&self, now: Time) -> String {
        self.render_for(now, None)
    }

    /// With ANSI styles, and wrapped to a terminal of that many columns.
    pub fn render_for(&self, now: Time, columns: Option<usize>) -> String {
        let (mut screen, time) = (Screen::new(now, columns, Detail::FULL), clock(now));
        match self {
            Self::Status { word, verdict, text } => {
                screen.indented(&format!("{time} {word}"), colour(*verdict).bold(), text, 2)
            }
            Self::Detail(text) => screen.indented(&time, Style::new(), text, 2),
            Self::Quote(evidence) => screen.quote(evidence),
            Self::Aside(text) => screen.indented(&time, Style::new(), &format!("({text})"), 2),
        }
        screen.finish()
    }
}
