//! The lines that a wait prints as it goes.

use super::screen::Screen;
use super::words::{clock, name_of};
use super::{Evidence, Time, Verdict};

/// That of PROGRESSING.
const WORD_WIDTH: usize = 11;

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
    /// About the wait itself.
    Aside(String),
}

impl Line {
    pub fn of(verdict: Verdict, text: String) -> Self {
        Self::Status { word: name_of(verdict).to_uppercase(), verdict, text }
    }

    /// With ANSI styles.
    pub fn render(&self, now: Time) -> String {
        let (mut screen, time) = (Screen::new(now), clock(now));
        match self {
            Self::Status { word, verdict, text } => {
                screen.coloured(*verdict, &format!("{time} {word:WORD_WIDTH$}"), text)
            }
            Self::Detail(text) => screen.plain(&format!("{time} {:WORD_WIDTH$} {text}", "")),
            Self::Quote(evidence) => screen.quote(evidence),
            Self::Aside(text) => screen.plain(&format!("{time} ({text})")),
        }
        screen.finish()
    }
}
