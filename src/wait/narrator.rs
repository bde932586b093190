//! Decides what a wait prints: the resources once, and then only changes that a reader would act on. Those are a new
//! verdict, a new revision, a new finding, and the milestones of a resource.

use std::collections::{BTreeMap, BTreeSet};

use super::journal::News;
use super::keys::{self, ObjectId};
use crate::model::Health;
use crate::report::render::progress::Line;
use crate::report::words::{counted, name_of, short_revisions};
use crate::report::{Change, Report, Resource, Target, Unread, Verdict, headline};

/// With more targets than this, their resources are not printed. It is also the most lines of one sort for one look.
const MOST: usize = 10;
/// The most findings of one look whose evidence is printed.
const MOST_QUOTED: usize = 3;
const MOST_ROWS_AT_FIRST: usize = 20;

#[derive(Default)]
pub struct Narrator {
    targets: BTreeMap<ObjectId, Told>,
    unread: BTreeSet<Unread>,
    /// Whether the last report differed from the one before, even in ways that were not printed.
    pub has_moved: bool,
}

#[derive(Default)]
struct Told {
    title: String,
    was_read: bool,
    /// The status that was printed last. `None` if a finding has been printed since.
    status: Option<Status>,
    revisions: Vec<Option<String>>,
    /// The milestones that have been printed for those revisions.
    milestones: BTreeSet<(ObjectId, Milestone)>,
    /// Every detail of the last look, to tell whether anything has changed.
    details: Vec<String>,
}

#[derive(PartialEq)]
struct Status {
    verdict: Verdict,
    /// Only for `unknown`. While a rollout is under way, its summary changes with every step.
    summary: Option<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Milestone {
    /// How many quarters of its new pods are ready, and with which images.
    Ready(u64, Vec<String>),
    Hook(String),
    Health(Health),
    FailedToApply,
}

impl Narrator {
    pub fn tell(&mut self, report: &Report) -> Vec<Line> {
        let (count, is_first) = (report.targets.len(), self.targets.is_empty());
        let (mut lines, mut statuses) = (Vec::new(), Vec::new());
        if is_first && count > MOST {
            let done = report.targets.iter().filter(|target| target.verdict == Verdict::Healthy).count();
            lines.push(Line::Detail(format!("{done} of {} are rolled out", counted(count, "target"))));
        }
        self.has_moved = false;
        for target in &report.targets {
            let told = self.targets.entry(target.into()).or_default();
            let own = [target.summary.clone().unwrap_or_default(), deployer_state(target)];
            let details = own.into_iter().chain(target.resources.iter().map(resource_state)).collect();
            self.has_moved |= std::mem::replace(&mut told.details, details) != told.details;
            if count <= MOST && target.was_read() && !target.is_deleted() {
                lines.extend(told.rows(target, count > 1));
            }
            (told.title, told.was_read) = (target.title(), told.was_read || target.was_read());
            // A finding has a line of its own, and the wait's last line is the one to call a single target healthy.
            if target.summary.is_none() && !target.findings.is_empty() {
                continue;
            }
            let is_silent = target.verdict == Verdict::Healthy && (count == 1 || is_first && count > MOST);
            let summary = target.summary.clone().filter(|_| target.verdict == Verdict::Unknown && count <= MOST);
            let status = Some(Status { verdict: target.verdict, summary });
            if std::mem::replace(&mut told.status, status) != told.status && !is_silent {
                let summary = target.summary.clone().or(headline::outcome(target)).unwrap_or("rolled out".into());
                statuses.push(Line::of(target.verdict, format!("{}{summary}", prefix(target, count))));
            }
        }
        lines.extend(at_most(MOST, statuses));
        let present: BTreeSet<_> = report.targets.iter().map(ObjectId::from).collect();
        let gone = self.targets.extract_if(.., |id, _| !present.contains(id)).filter(|(_, told)| told.was_read);
        lines.extend(at_most(MOST, gone.map(|(_, it)| Line::Aside(format!("{} is gone from the targets", it.title)))));
        let unread = report.targets.iter().flat_map(|target| &target.unread);
        let new = unread.filter(|unread| self.unread.insert((*unread).clone()));
        lines.extend(at_most(
            MOST,
            new.map(|unread| Line::Aside(format!("could not read {}: {}", unread.what, unread.why))),
        ));
        lines
    }

    /// Each finding comes with what it means for the wait, such as when the wait will give up.
    pub fn findings(&mut self, news: &[(News<'_>, Option<String>)]) -> Vec<Line> {
        let mut lines = Vec::new();
        for (index, (News { target, finding, has_new_cause }, outlook)) in news.iter().enumerate() {
            self.targets.entry((*target).into()).and_modify(|told| told.status = None);
            if index < MOST {
                let outlook = outlook.as_ref().map(|outlook| format!("; {outlook}")).unwrap_or_default();
                let text = format!(
                    "{}{}  [{}]{outlook}",
                    prefix(target, self.targets.len()),
                    finding.summary,
                    finding.code.name()
                );
                lines.push(Line::of(finding.verdict, text));
            }
            if *has_new_cause && index < MOST_QUOTED {
                let evidence = finding.evidence.iter().enumerate();
                // The summary has the words that matter, and the final report has the rest.
                let is_quoted = finding.quoted.is_none() && finding.verdict > Verdict::Progressing;
                let telling = evidence.filter(|(at, evidence)| {
                    evidence.is_log() && evidence.text.contains('\n') || *at == 0 && is_quoted
                });
                lines.extend(telling.map(|(_, evidence)| Line::Quote(evidence.clone())));
            }
        }
        lines.extend((news.len() > MOST).then(|| Line::Detail(format!("and {} more", news.len() - MOST))));
        lines
    }
}

/// The target's title, to start a line. A lone target that deploys nothing needs none, since the line names the workload.
fn prefix(target: &Target, targets: usize) -> String {
    if targets > 1 || target.deployer.is_some() { format!("{}: ", target.title()) } else { String::new() }
}

fn at_most(most: usize, lines: impl IntoIterator<Item = Line>) -> Vec<Line> {
    let mut lines: Vec<_> = lines.into_iter().collect();
    if lines.len() > most + 1 {
        let more = lines.drain(most..).count();
        lines.push(Line::Detail(format!("and {more} more")));
    }
    lines
}

impl Told {
    /// Whether the milestone is new. A workload that starts on new pods can then reach the later milestones again.
    fn reach(&mut self, resource: &Resource, milestone: Milestone) -> bool {
        let is_start = matches!(milestone, Milestone::Ready(0, _));
        let is_new = self.milestones.insert((resource.into(), milestone));
        for quarters in (1..=4).filter(|_| is_new && is_start) {
            self.milestones.remove(&(resource.into(), Milestone::Ready(quarters, Vec::new())));
        }
        is_new
    }

    /// At the first look every resource, except in a sweep. Later, those that have reached a milestone.
    fn rows(&mut self, target: &Target, names_target: bool) -> Vec<Line> {
        let (is_first, is_sweep) = (!self.was_read, target.is_sweep());
        let is_new_revision = std::mem::replace(&mut self.revisions, keys::revisions(target)) != self.revisions;
        let mut reached: Vec<_> = target.resources.iter().collect();
        if is_new_revision {
            // Each milestone can be reached again. One that a resource still shows from before is no news.
            let present: BTreeSet<_> =
                reached.iter().filter_map(|resource| Some(((*resource).into(), milestone(resource)?))).collect();
            self.milestones.retain(|milestone| present.contains(milestone));
        }
        reached.retain(|resource| {
            let is_new = milestone(resource).is_some_and(|milestone| self.reach(resource, milestone));
            if is_first { !is_sweep } else { is_new && !resource.ignored }
        });
        reached.sort_by_key(|resource| resource.is_well());
        let namespaces: BTreeSet<_> =
            target.resources.iter().map(|resource| &resource.namespace).filter(|text| !text.is_empty()).collect();
        let name = |resource: &Resource| match namespaces.len() > 1 && !resource.namespace.is_empty() {
            true => format!("{}/{} in {}", resource.kind, resource.name, resource.namespace),
            false => resource.title(),
        };
        let own = (target.deployer.is_some() && (is_first || is_new_revision))
            .then(|| (format!("{} {}/{}", target.kind, target.namespace, target.name), deployer_state(target)));
        let rows: Vec<_> =
            own.into_iter().chain(reached.iter().map(|resource| (name(resource), resource_state(resource)))).collect();

        let prefix = if names_target { format!("{}: ", target.name) } else { String::new() };
        let lines = rows.into_iter().map(|(name, state)| Line::Detail(format!("{prefix}{name}: {state}")));
        at_most(if is_first { MOST_ROWS_AT_FIRST } else { MOST }, lines)
    }
}

fn milestone(resource: &Resource) -> Option<Milestone> {
    if resource.hook {
        resource.hook_phase.clone().map(Milestone::Hook)
    } else if resource.change == Some(Change::Failed) {
        Some(Milestone::FailedToApply)
    } else if let Some(pods) = resource.ready_pods() {
        let quarters = (4 * u64::from(pods.new)).checked_div(pods.wanted.into()).map_or(4, |it| it.min(4));
        // While no new pod is ready, the images say which rollout that is. Later they change as old pods go.
        Some(Milestone::Ready(quarters, if quarters == 0 { resource.images.clone() } else { Vec::new() }))
    } else {
        resource.health.filter(|health| ![Health::Missing, Health::Progressing].contains(health)).map(Milestone::Health)
    }
}

fn health(health: Health) -> String {
    format!("health {health}")
}

fn deployer_state(target: &Target) -> String {
    let at = |word: &str, revisions: String| (!revisions.is_empty()).then(|| format!("{word} {revisions}"));
    let sources = || target.sources.iter();
    let synced = at("synced", short_revisions(sources().filter_map(|source| source.synced.as_ref())));
    let attempted = at("attempted", short_revisions(sources().filter_map(|source| source.attempted.as_ref())));
    let sync =
        target.sync.as_ref().map(|sync| format!("{} {sync}", if target.is_application() { "sync" } else { "status" }));
    state([sync, target.health.map(health), attempted.or(synced)])
}

fn resource_state(resource: &Resource) -> String {
    let phase = resource.phase.as_deref().unwrap_or("a");
    let hook = format!("{phase} hook {}", resource.hook_phase.as_deref().unwrap_or("of an earlier sync"));
    let pods = resource.ready_pods();
    state([
        resource.hook.then_some(hook),
        // A workload's ready pods say more than its health, and what the sync did says more than its sync status.
        resource
            .sync
            .clone()
            .filter(|sync| sync != "Synced" && resource.change.is_none())
            .map(|sync| format!("sync {sync}")),
        resource.health.filter(|_| !resource.hook && pods.is_none()).map(health),
        resource.change.filter(|_| !resource.hook).map(|change| match change {
            Change::Failed => "failed to apply".into(),
            Change::Pending => "not yet applied".into(),
            change => format!("{} by the last sync", name_of(change)),
        }),
        resource.wave.filter(|wave| *wave != 0).map(|wave| format!("wave {wave}")),
        pods.map(|pods| pods.describe()),
        resource.ignored.then(|| "does not count".into()),
    ])
}

fn state(parts: impl IntoIterator<Item = Option<String>>) -> String {
    Some(parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
        .filter(|text| !text.is_empty())
        .unwrap_or("exists".into())
}
