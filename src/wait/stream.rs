//! Prints the new lines of the logs of running Jobs and hooks.

use std::collections::BTreeMap;

use crate::report::render::progress::Line;
use crate::report::{Evidence, Report, cut};

/// The most lines that one wait prints, over all its logs.
const MOST_LINES: usize = 500;
const LONGEST_LINE: usize = 400;

#[derive(Default)]
pub struct Streams {
    /// The lines of each log, as they were last read.
    read: BTreeMap<String, Vec<String>>,
    /// The log whose lines were printed last.
    current: String,
    printed: usize,
}

impl Streams {
    pub fn news(&mut self, report: &Report) -> Vec<Line> {
        let mut lines = Vec::new();
        for log in report.targets.iter().flat_map(|target| &target.logs).filter(|log| log.is_streamed) {
            if self.printed > MOST_LINES {
                break;
            }
            let earlier = self.read.insert(log.tail.from.clone(), log.lines.clone()).unwrap_or_default();
            let new = &log.lines[overlap(&earlier, &log.lines)..];
            if !new.is_empty() && std::mem::replace(&mut self.current, log.tail.from.clone()) != self.current {
                lines.push(Line::Detail(format!("{}:", log.tail.from)));
            }
            let shown = new.iter().take(MOST_LINES - self.printed);
            lines.extend(shown.map(|line| Line::Quote(Evidence::new("", cut::characters(line, LONGEST_LINE)))));
            self.printed += new.len();
            if self.printed > MOST_LINES {
                lines.push(Line::Aside(format!("{MOST_LINES} lines of logs have been printed, so no more will be")));
            }
        }
        lines
    }
}

/// Each read gives the last lines of a log. This is how many of them the read before has given too.
fn overlap(earlier: &[String], now: &[String]) -> usize {
    (1..=earlier.len().min(now.len())).rfind(|count| earlier.ends_with(&now[..*count])).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_that_both_reads_hold_are_counted() {
        let lines = |text: &str| text.split(' ').map(str::to_owned).collect::<Vec<_>>();
        for (earlier, now, both) in [("a b", "a b c", 2), ("a b c", "c d e", 1), ("a a", "a a a", 2), ("a b", "x y", 0)]
        {
            assert_eq!(overlap(&lines(earlier), &lines(now)), both, "{earlier} / {now}");
        }
    }
}
