//! What a wait prints: everything once, and then only what changes.

use std::collections::{BTreeMap, BTreeSet};

use super::journal::News;
use crate::report::progress::Line;
use crate::report::words::{counted, name_of, short_revisions};
use crate::report::{Report, Resource, Target, Unread, Verdict};

/// With more targets than this, each gets one line, and its resources none.
const DETAILED: usize = 10;
const WIDEST_NAME: usize = 48;

#[derive(Default)]
pub struct Narrator {
    targets: BTreeMap<String, Told>,
    unread: BTreeSet<Unread>,
}

#[derive(Default)]
struct Told {
    was_read: bool,
    status: Option<(Verdict, Option<String>)>,
    /// The state of each resource, by its name.
    rows: BTreeMap<String, String>,
    /// The names of the rows that are hooks.
    hooks: BTreeSet<String>,
}

impl Narrator {
    pub fn tell(&mut self, report: &Report) -> Vec<Line> {
        let (count, is_first, mut lines) = (report.targets.len(), self.targets.is_empty(), Vec::new());
        if is_first && count > DETAILED {
            let done = report.targets.iter().filter(|target| target.verdict == Verdict::Healthy).count();
            lines.push(Line::Detail(format!("{done} of {} are rolled out", counted(count, "target"))));
        }
        for target in &report.targets {
            let told = self.targets.entry(target.title()).or_default();
            told.was_read |= target.was_read();
            if count <= DETAILED && target.was_read() {
                lines.extend(told.changed_rows(target, count > 1));
            }
            let status = Some((target.verdict, target.summary.clone().filter(|_| count <= DETAILED)));
            // A finding has a line of its own, and the last line is the one to call a single target healthy.
            let is_told_elsewhere = target.summary.is_none() && !target.findings.is_empty()
                || target.verdict == Verdict::Healthy && (count == 1 || is_first && count > DETAILED);
            if std::mem::replace(&mut told.status, status) != told.status && !is_told_elsewhere {
                let summary = target.summary.as_deref().unwrap_or("rolled out");
                lines.push(Line::of(target.verdict, format!("{}: {summary}", target.title())));
            }
        }
        let present: BTreeSet<_> = report.targets.iter().map(Target::title).collect();
        let gone = self.targets.extract_if(.., |title, _| !present.contains(title)).filter(|(_, told)| told.was_read);
        lines.extend(gone.map(|(title, _)| Line::Aside(format!("{title} is gone from the targets"))));
        let unread = report.targets.iter().flat_map(|target| &target.unread);
        let new: Vec<_> = unread.filter(|unread| self.unread.insert((*unread).clone())).collect();
        lines
            .extend(new.iter().take(DETAILED).map(|it| Line::Aside(format!("could not read {}: {}", it.what, it.why))));
        lines
    }

    pub fn finding(news: &News<'_>, outlook: Option<String>) -> Vec<Line> {
        let News { target, finding, has_new_cause } = news;
        let outlook = outlook.map(|outlook| format!("; {outlook}")).unwrap_or_default();
        let text = format!("{}: {}  [{}]{outlook}", target.title(), finding.summary, finding.code.name());
        let telling = finding.evidence.iter().enumerate().filter(|(index, it)| *index == 0 || it.is_log);
        let is_quoted = *has_new_cause && finding.verdict > Verdict::Progressing;
        let quotes = telling.filter(|_| is_quoted).map(|(_, evidence)| Line::Quote(evidence.clone()));
        [Line::of(finding.verdict, text)].into_iter().chain(quotes).collect()
    }
}

impl Told {
    fn changed_rows(&mut self, target: &Target, names_target: bool) -> Vec<Line> {
        let namespaces: BTreeSet<_> =
            target.resources.iter().map(|it| &it.namespace).filter(|it| !it.is_empty()).collect();
        let name = |it: &Resource| match namespaces.len() > 1 && !it.namespace.is_empty() {
            true => format!("{}/{} in {}", it.kind, it.name, it.namespace),
            false => format!("{}/{}", it.kind, it.name),
        };
        let own =
            target.is_application().then(|| (format!("Application {}", target.title()), application_state(target)));
        let rows: Vec<_> =
            own.into_iter().chain(target.resources.iter().map(|it| (name(it), resource_state(it)))).collect();
        let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0).min(WIDEST_NAME);
        let earlier = std::mem::replace(&mut self.rows, rows.iter().cloned().collect());
        // Each try of a sync forgets the hooks of the one before.
        let hooks =
            std::mem::replace(&mut self.hooks, target.resources.iter().filter(|it| it.hook).map(name).collect());
        let gone = earlier.keys().filter(|name| !self.rows.contains_key(*name) && !hooks.contains(*name));
        let gone = gone.map(|name| (name.clone(), "gone".to_owned()));
        let changed = rows.into_iter().filter(|(name, state)| earlier.get(name) != Some(state));
        let prefix = if names_target { format!("{}: ", target.name) } else { String::new() };
        changed.chain(gone).map(|(name, state)| Line::Detail(format!("{prefix}{name:width$}  {state}"))).collect()
    }
}

fn application_state(target: &Target) -> String {
    let at = |word: &str, revisions: String| (!revisions.is_empty()).then(|| format!("{word} {revisions}"));
    let sources = || target.sources.iter();
    let synced = at("synced", short_revisions(sources().filter_map(|it| it.synced.as_ref())));
    let attempted = at("attempted", short_revisions(sources().filter_map(|it| it.attempted.as_ref())));
    state([target.sync.clone(), target.health.clone(), attempted.or(synced)])
}

fn resource_state(resource: &Resource) -> String {
    let phase = resource.phase.as_deref().unwrap_or("a");
    let hook = format!("{phase} hook {}", resource.hook_phase.as_deref().unwrap_or("of an earlier sync"));
    state([
        resource.hook.then_some(hook),
        resource.sync.clone(),
        resource.health.clone().filter(|_| !resource.hook),
        resource.ready.as_ref().map(|ready| format!("{ready} ready")),
        resource.change.filter(|_| !resource.hook).map(name_of),
        resource.wave.map(|wave| format!("wave {wave}")),
        resource.ignored.then(|| "does not count".into()),
    ])
}

fn state(parts: impl IntoIterator<Item = Option<String>>) -> String {
    Some(parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
        .filter(|it| !it.is_empty())
        .unwrap_or("exists".into())
}
