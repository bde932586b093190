//! The table that opens the report of a sweep or of several targets: one row for each cause, worst first, under
//! whatever deployed it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use owo_colors::Style;

use super::impact::{Workloads, serving_cell};
use super::screen::{Screen, colour};
use super::words::{counted, listed, name_of};
use super::{Code, Finding, Form, Manager, Reference, Serving, Target, Time, Verdict};

/// One row of the table.
pub(super) struct Cause<'a> {
    pub verdict: Verdict,
    /// The worst and first of the findings that share the cause. `None` for targets that only have a summary.
    pub finding: Option<&'a Finding>,
    /// The target of that finding.
    pub target: &'a Target,
    /// What has this cause: targets, or the resources of a sweep.
    pub names: Vec<String>,
    pub managers: BTreeSet<&'a Manager>,
    pub serving: Vec<Serving>,
    pub since: Option<Time>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key<'a> {
    /// The number tells apart the findings of one target, which the diagnosis has chosen not to fold.
    Finding(Code, &'a str, usize),
    Summary(Verdict, Option<&'a str>),
}

pub(super) fn has_table(targets: &[Target]) -> bool {
    !matches!(targets, [only] if only.form != Form::Sweep)
}

pub(super) fn causes(targets: &[Target]) -> Vec<Cause<'_>> {
    let (mut causes, mut places) = (Vec::<Cause<'_>>::new(), BTreeMap::new());
    for target in targets.iter().filter(|target| target.verdict != Verdict::Healthy) {
        let (workloads, mut repeats) = (Workloads::of(target), BTreeMap::new());
        let is_explained = target.findings.iter().any(|finding| finding.verdict == target.verdict);
        // A sweep is the only target of its report, and its summary has a line of its own.
        let has_own_row = !is_explained && targets.len() > 1;
        for finding in has_own_row.then_some(None).into_iter().chain(target.findings.iter().map(Some)) {
            let verdict = finding.map_or(target.verdict, |finding| finding.verdict);
            let key = finding.map_or(Key::Summary(verdict, target.summary.as_deref()), |it| {
                let repeat = repeats.entry((it.code, &it.cause)).and_modify(|count| *count += 1).or_insert(0);
                Key::Finding(it.code, &it.cause, *repeat)
            });
            let place = *places.entry(key).or_insert_with(|| {
                let (names, managers, serving) = Default::default();
                causes.push(Cause { verdict, finding, target, names, managers, serving, since: None });
                causes.len() - 1
            });
            let cause = &mut causes[place];
            if verdict > cause.verdict {
                (cause.verdict, cause.finding, cause.target) = (verdict, finding, target);
            }
            cause.add(target, finding, &workloads);
        }
    }
    if has_table(targets) {
        // Among causes of one verdict, an outage comes first, and a failure that follows from another comes last.
        causes.sort_by_cached_key(|cause| {
            let is_effect = cause.finding.is_some_and(|finding| finding.follows_from.is_some());
            (Reverse(cause.verdict), is_effect, Reverse(cause.serving.iter().filter(|it| it.is_down()).count()))
        });
    }
    causes
}

impl<'a> Cause<'a> {
    fn add(&mut self, target: &'a Target, finding: Option<&'a Finding>, workloads: &Workloads<'_>) {
        self.managers.extend(target.managed_by.last());
        let Some(finding) = finding else { return self.names.push(target.title()) };
        let name = |it: &Reference| match it.namespace.is_empty()
            || target.kind == "Namespace" && it.namespace == target.name
        {
            true => it.title(),
            false => format!("{} in {}", it.title(), it.namespace),
        };
        match target.form {
            Form::Sweep => self.names.extend([&finding.resource].into_iter().chain(&finding.also).map(name)),
            Form::Object | Form::Group => self.names.push(target.title()),
        }
        self.managers.extend(&finding.managed_by);
        self.serving.extend(workloads.affected_by(finding).into_iter().map(|(_, serving)| serving));
        self.since = self.since.into_iter().chain(finding.since).min();
    }

    pub fn words(&self) -> String {
        match self.finding {
            Some(Finding { summary, follows_from: Some(first), .. }) => {
                format!("{summary}; this follows from {}", first.title())
            }
            Some(finding) => finding.summary.clone(),
            None => self.target.summary.clone().or(self.target.outcome.clone()).unwrap_or_default(),
        }
    }

    /// `Application argocd/shop at 1ccf462`. Empty if nothing is known to have deployed it.
    pub fn deployers(&self) -> String {
        listed(self.managers.iter().map(|it| it.title()), 1)
    }
}

pub(super) fn noun(targets: &[Target]) -> &'static str {
    if targets.iter().all(Target::is_application) { "Application" } else { "target" }
}

/// The targets must be sorted by verdict.
pub(super) fn fleet_headline(targets: &[Target]) -> String {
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

/// Each distinct line once, after the targets that have it.
pub(super) fn shared(targets: &[Target], lines: impl Fn(&Target) -> Vec<String>) -> Vec<String> {
    let mut holders = BTreeMap::<_, Vec<_>>::new();
    for target in targets {
        for line in lines(target) {
            holders.entry(line).or_default().push(target.title());
        }
    }
    holders.into_iter().map(|(line, titles)| format!("{}: {line}", listed(titles, 2))).collect()
}

/// Names and causes can be of any length, so the name is in the last column, and the cause has a line of its own.
pub(super) fn table(screen: &mut Screen, causes: &[Cause<'_>], most: usize, is_quoted: impl Fn(&Cause<'_>) -> bool) {
    let shown = &causes[..causes.len().min(most)];
    let cells =
        |it: &Cause<'_>| [Some(name_of(it.verdict)), serving_cell(&it.serving), it.since.map(|at| screen.age(at))];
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
            let deployers = Some(cause.deployers()).filter(|it| !it.is_empty());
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
fn grouped(causes: &[Cause<'_>]) -> Vec<usize> {
    let (mut order, mut firsts) = (Vec::from_iter(0..causes.len()), BTreeMap::new());
    order.sort_by_cached_key(|at| *firsts.entry((causes[*at].verdict, &causes[*at].managers)).or_insert(*at));
    order
}
