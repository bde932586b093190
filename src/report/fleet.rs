//! Several targets as a table, worst first, with each cause told once.

use std::collections::{BTreeMap, BTreeSet};

use super::screen::Screen;
use super::text::{revisions, why};
use super::words::{counted, listed, name_of};
use super::{Finding, Target, Verdict};

/// More healthy rows than this become a count.
const HEALTHY_ROWS: usize = 10;
const CAUSES_ON_TOP: usize = 3;

pub(super) struct Cause<'a> {
    letter: String,
    /// The worst and first of the findings that share it.
    pub finding: &'a Finding,
    pub targets: BTreeSet<usize>,
}

pub(super) fn render(screen: &mut Screen, targets: &[Target]) {
    let noun = noun(targets);
    let causes = causes(targets);
    screen.headline(targets.first().map(|it| it.verdict).unwrap_or_default(), &headline(targets));
    let brief =
        |it: &Cause<'_>| format!("{}: {} ({})", it.letter, it.finding.code.name(), counted(it.targets.len(), noun));
    screen.block("Why", (!causes.is_empty()).then(|| listed(causes.iter().map(brief), CAUSES_ON_TOP)));
    let unread = shared(targets, |target| target.unread.iter().map(|it| format!("{}: {}", it.what, it.why)).collect());
    screen.block("Unread", unread);
    screen.blank();
    table(screen, targets, &causes, noun);
    if !causes.is_empty() {
        screen.blank();
    }
    for cause in &causes {
        screen.plain(&format!("{}  {}", cause.letter, why(cause.finding)));
        cause.finding.evidence.iter().for_each(|evidence| screen.quote(evidence));
        let first = cause.targets.first().and_then(|index| targets.get(*index)).filter(|_| cause.targets.len() > 1);
        screen.block("Shown", first.map(|target| format!("as in {}", target.title())));
        screen.steps(&cause.finding.next);
    }
    let remarks = shared(targets, |target| target.summary.iter().chain(&target.notes).cloned().collect());
    let next = targets.iter().map(|target| &target.next).find(|next| !next.is_empty());
    if !remarks.is_empty() || next.is_some() {
        screen.blank();
    }
    screen.block("Note", remarks);
    next.into_iter().for_each(|next| screen.steps(next));
}

fn noun(targets: &[Target]) -> &'static str {
    if targets.iter().all(Target::is_application) { "Application" } else { "target" }
}

pub(super) fn headline(targets: &[Target]) -> String {
    let all = counted(targets.len(), noun(targets));
    let unwell: Vec<_> = targets.iter().filter(|target| target.verdict != Verdict::Healthy).collect();
    let counts = unwell
        .chunk_by(|a, b| a.verdict == b.verdict)
        .map(|same| format!("{} {}", same.len(), name_of(same[0].verdict)));
    match unwell.len() {
        0 => format!("all {all} are rolled out"),
        1 => format!("1 of {all} is not rolled out: {}", counts.collect::<String>()),
        count => format!("{count} of {all} are not rolled out: {}", counts.collect::<Vec<_>>().join(", ")),
    }
}

pub(super) fn causes(targets: &[Target]) -> Vec<Cause<'_>> {
    let mut causes = Vec::<Cause<'_>>::new();
    for (index, target) in targets.iter().enumerate() {
        for finding in &target.findings {
            match causes.iter_mut().find(|it| (it.finding.code, &it.finding.cause) == (finding.code, &finding.cause)) {
                Some(cause) => drop(cause.targets.insert(index)),
                None => causes.push(Cause { letter: letter(causes.len()), finding, targets: [index].into() }),
            }
        }
    }
    causes
}

/// A to Z, then AA, AB and so on.
fn letter(index: usize) -> String {
    let last = ('A'..='Z').nth(index % 26).unwrap_or('A');
    if index < 26 { last.into() } else { format!("{}{last}", letter(index / 26 - 1)) }
}

/// Each distinct line once, with the targets that have it.
pub(super) fn shared(targets: &[Target], lines: impl Fn(&Target) -> Vec<String>) -> Vec<String> {
    let mut holders = BTreeMap::<_, Vec<_>>::new();
    for target in targets {
        for line in lines(target) {
            holders.entry(line).or_default().push(target.title());
        }
    }
    holders.into_iter().map(|(line, titles)| format!("{}: {line}", listed(titles, 2))).collect()
}

fn table(screen: &mut Screen, targets: &[Target], causes: &[Cause<'_>], noun: &str) {
    let healthy = targets.iter().filter(|target| target.verdict == Verdict::Healthy).count();
    let hidden = if healthy > HEALTHY_ROWS { healthy } else { 0 };
    let cells = |(index, target): (usize, &Target)| {
        let letters: Vec<_> =
            causes.iter().filter(|it| it.targets.contains(&index)).map(|it| it.letter.as_str()).collect();
        let cells = [
            Some(letters.join(",")).filter(|letters| !letters.is_empty()),
            target.findings.first().and_then(|finding| finding.since).map(|since| screen.age(since)),
            revisions(target, |source| source.attempted.as_ref().or(source.synced.as_ref())),
            Some(target.title()),
        ];
        cells.map(|cell| cell.unwrap_or_else(|| "-".into()))
    };
    let rows: Vec<_> = targets.iter().enumerate().take(targets.len() - hidden).map(cells).collect();
    let header = ["CAUSE", "FOR", "REVISION", &noun.to_uppercase()].map(String::from);
    let width = |column: usize| rows.iter().chain([&header]).map(|row| row[column].len()).max().unwrap_or(0).min(80);
    let [first, second, third] = [0, 1, 2].map(width);
    let line = |[a, b, c, d]: &[String; 4]| format!(" {a:first$}  {b:second$}  {c:third$}  {d}");
    let verdict_width =
        targets.iter().map(|target| name_of(target.verdict).len()).max().unwrap_or(0).max("VERDICT".len());
    if !rows.is_empty() {
        screen.plain(&format!("{:verdict_width$} {}", "VERDICT", line(&header)));
    }
    for (target, row) in targets.iter().zip(&rows) {
        screen.row(target.verdict, verdict_width, &line(row));
    }
    if hidden > 0 {
        screen.row(Verdict::Healthy, verdict_width, &format!(" {}", counted(hidden, noun)));
    }
}
