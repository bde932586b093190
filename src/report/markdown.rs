//! The report as Markdown, for a pull request, an incident or a job summary.
//!
//! Whatever may hold the cluster's words is in code. Backslashes would not stop a forge from turning `@name`, `#12` or
//! an address into a mention or a link.

use super::text::{describe_serving, revisions};
use super::words::{counted, inert, instant, name_of};
use super::{Finding, NextStep, Reference, Report, Resource, Target, Verdict, fleet};

/// GitHub cuts a comment at 65,536 characters.
const MOST_ROWS: usize = 50;
const MOST_CAUSES: usize = 10;

pub fn render(report: &Report) -> String {
    let verdict = name_of(report.verdict).to_uppercase();
    let ended = report.ended.map(|ended| format!("The wait ended: **{}**.", name_of(ended)));
    let blocks: Vec<_> = match report.targets.as_slice() {
        [target] => [format!("## {verdict}: {}", code(&target.title()))]
            .into_iter()
            .chain(ended)
            .chain(single(target))
            .collect(),
        targets => [format!("## {verdict}: {}", fleet::headline(targets))]
            .into_iter()
            .chain(ended)
            .chain(several(targets))
            .collect(),
    };
    blocks.into_iter().filter(|block| !block.is_empty()).collect::<Vec<_>>().join("\n\n") + "\n"
}

fn single(target: &Target) -> Vec<String> {
    let states: Vec<_> = target.sync.iter().chain(&target.health).map(|state| code(state)).collect();
    let facts = [
        ("Why", target.summary.as_deref().map(code)),
        ("Argo CD", Some(states.join(", ")).filter(|it| !it.is_empty())),
        ("Synced", revisions(target, |it| it.synced.as_ref()).map(|it| code(&it))),
        ("Attempted", revisions(target, |it| it.attempted.as_ref()).map(|it| code(&it))),
        ("Compared", revisions(target, |it| it.compared.as_ref()).map(|it| code(&it))),
    ];
    let unread = target.unread.iter().map(|it| ("Unread", Some(code(&format!("{}: {}", it.what, it.why)))));
    let notes = target.notes.iter().map(|note| ("Note", Some(code(note))));
    let mut blocks = vec![list(unread.chain(facts).chain(notes))];
    blocks.extend(target.findings.iter().take(MOST_CAUSES).flat_map(|it| finding(it, None)));
    blocks.push(more(target.findings.len(), MOST_CAUSES, "finding"));
    blocks.extend(steps(&target.next));
    let mut resources: Vec<_> = target.resources.iter().collect();
    resources.sort_by_key(|it| it.health.as_deref().is_none_or(|health| health == "Healthy"));
    let row = |it: &Resource| {
        let name = Some(format!("{}/{}", it.kind, it.name));
        vec![name, it.sync.clone(), it.health.clone(), it.ready.clone(), it.change.map(name_of)]
    };
    blocks.push(table(&["Resource", "Sync", "Health", "Ready", "Last sync"], resources.into_iter().map(row).collect()));
    blocks
}

fn several(targets: &[Target]) -> Vec<String> {
    let row = |target: &Target| {
        let codes: Vec<_> = target.findings.iter().map(|finding| finding.code.name()).collect();
        let why = target.summary.clone().or(Some(codes.join(", ")));
        let revision = revisions(target, |source| source.attempted.as_ref().or(source.synced.as_ref()));
        vec![Some(name_of(target.verdict)), Some(target.title()), revision, why]
    };
    let unread = fleet::shared(targets, |it| it.unread.iter().map(|it| format!("{}: {}", it.what, it.why)).collect());
    let notes = fleet::shared(targets, |target| target.notes.clone());
    let remarks = unread.iter().map(|it| ("Unread", it)).chain(notes.iter().map(|it| ("Note", it)));
    let mut blocks = vec![
        list(remarks.map(|(label, text)| (label, Some(code(text))))),
        table(&["Verdict", "Target", "Revision", "Why"], targets.iter().map(row).collect()),
    ];
    let causes = fleet::causes(targets);
    for cause in causes.iter().take(MOST_CAUSES) {
        let titles = cause.targets.iter().filter_map(|index| targets.get(*index)).map(|it| code(&it.title()));
        blocks.extend(finding(cause.finding, Some(super::words::listed(titles, 5))));
    }
    blocks.push(more(causes.len(), MOST_CAUSES, "cause"));
    blocks.extend(targets.iter().find(|it| it.verdict == Verdict::Unknown).into_iter().flat_map(|it| steps(&it.next)));
    blocks
}

fn finding(finding: &Finding, targets: Option<String>) -> Vec<String> {
    let resource = &finding.resource;
    let namespace =
        Some(&resource.namespace).filter(|it| !it.is_empty()).map(|it| format!(", in namespace {}", code(it)));
    let facts = [
        ("Why", Some(code(&finding.summary))),
        ("In", targets),
        (
            "Where",
            Some(
                code(&finding.path.iter().map(Reference::title).collect::<Vec<_>>().join(" > "))
                    + &namespace.unwrap_or_default(),
            ),
        ),
        ("Serving", finding.serving.map(describe_serving)),
        ("Since", finding.since.map(instant)),
    ];
    let mut blocks = vec![format!("### {} ({})", finding.code.name(), name_of(finding.verdict)), list(facts)];
    for evidence in &finding.evidence {
        let quoted = evidence.text.lines().map(|line| format!("| {line}"));
        blocks.extend([format!("From {}:", code(&evidence.from)), fenced("text", quoted)]);
    }
    let change = |it: &super::Changed| vec![Some(it.field.clone()), Some(it.from.clone()), Some(it.to.clone())];
    blocks.push(table(&["Changed", "From", "To"], finding.changed.iter().map(change).collect()));
    blocks.extend(steps(&finding.next));
    blocks
}

/// A block holds only its command, so that all of it can be pasted.
fn steps(steps: &[NextStep]) -> Vec<String> {
    let block = |(index, step): (usize, &NextStep)| match step {
        NextStep::Command(command) => fenced("sh", [command.clone()].into_iter()),
        NextStep::Text(text) if index == 0 => format!("**Next:** {}", code(text)),
        NextStep::Text(text) => code(text),
    };
    steps.iter().enumerate().map(block).collect()
}

fn list<'l>(items: impl IntoIterator<Item = (&'l str, Option<String>)>) -> String {
    let items = items.into_iter().filter_map(|(label, text)| Some(format!("- **{label}:** {}", text?)));
    items.take(MOST_ROWS).collect::<Vec<_>>().join("\n")
}

fn table(header: &[&str], rows: Vec<Vec<Option<String>>>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    // A bar ends a cell even inside code.
    let cell = |text: &Option<String>| code(text.as_deref().unwrap_or_default()).replace('|', "\\|");
    let head = [header.iter().map(|it| (*it).to_owned()).collect(), vec!["---".to_owned(); header.len()]];
    let body = rows.iter().take(MOST_ROWS).map(|row| row.iter().map(cell).collect());
    let table: String = head.into_iter().chain(body).map(line).collect();
    format!("{table}\n{}", more(rows.len(), MOST_ROWS, "row")).trim_end().to_owned()
}

fn more(count: usize, shown: usize, noun: &str) -> String {
    if count > shown { format!("`-o yaml` has {} more.", counted(count - shown, noun)) } else { String::new() }
}

/// More backticks than the text has in a row.
fn ticks(text: &str, at_least: usize) -> String {
    "`".repeat(text.split(|it| it != '`').map(str::len).max().unwrap_or(0).max(at_least - 1) + 1)
}

fn code(text: &str) -> String {
    let text = inert(text);
    let (ticks, space) = (ticks(&text, 1), if text.contains('`') { " " } else { "" });
    if text.trim().is_empty() { String::new() } else { format!("{ticks}{space}{text}{space}{ticks}") }
}

fn fenced(language: &str, lines: impl Iterator<Item = String>) -> String {
    let text = lines.map(|line| inert(&line)).collect::<Vec<_>>().join("\n");
    let fence = ticks(&text, 3);
    format!("{fence}{language}\n{text}\n{fence}")
}
