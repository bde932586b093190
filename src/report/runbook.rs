//! `--explain`. The text is the published runbook itself, so the two cannot differ.

use super::Code;

const RUNBOOK: &str = include_str!("../../docs/runbook.md");
/// The runbook has this line before and after the part that holds for every code.
const GENERAL: &str = "<!-- every code -->";

/// A code's section, from its heading on.
pub fn entry(code: Code) -> String {
    let heading = format!("## {}", code.name());
    let mut lines = RUNBOOK.lines().skip_while(|line| *line != heading);
    let lines = lines.next().into_iter().chain(lines.take_while(|line| !line.starts_with("## ")));
    format!("{}\n", lines.collect::<Vec<_>>().join("\n").trim_end())
}

/// An entry, and what holds for every code.
pub fn explanation(code: Code) -> String {
    format!("{}\n{}\n", entry(code), RUNBOOK.split(GENERAL).nth(1).unwrap_or_default().trim())
}

/// The sentence that an entry starts with.
pub fn meaning(code: Code) -> String {
    entry(code).lines().nth(2).unwrap_or_default().to_owned()
}

pub fn index() -> String {
    let width = Code::ALL.iter().map(|code| code.name().len()).max().unwrap_or(0);
    Code::ALL.iter().map(|code| format!("{:width$}  {}\n", code.name(), meaning(*code))).collect()
}
