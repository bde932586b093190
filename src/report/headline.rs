//! What the top of a report says of one target: its state, its deployer and its revisions.

use std::collections::BTreeSet;

use super::impact::{self, Workloads};
use super::target::Outcome;
use super::words::{counted, listed, short_revisions, span};
use super::{Code, Finding, Manager, Release, Source, Target, Verdict};
use crate::model::{Health, Time};

/// The words that follow the target's title in the first line, with the space or colon before them. For a failure they
/// start with its impact.
pub(super) fn state(target: &Target, now: Time) -> String {
    if let Some(words) = outcome(target).or_else(|| state_of_sweep(target)) {
        return format!(" {words}");
    }
    let first = target.findings.first();
    let words = match (target.verdict, first.map(|finding| finding.code)) {
        (Verdict::Healthy, _) => rolled_out(target, now),
        (Verdict::Progressing, Some(Code::RevisionPending)) => "is not at the revision asked for".into(),
        (Verdict::Progressing, Some(Code::ImagePending)) => "does not run the image asked for".into(),
        (Verdict::Progressing, Some(Code::NotApplied)) => "is not applied yet".into(),
        (Verdict::Progressing, Some(_)) => "is not rolled out yet".into(),
        (Verdict::Progressing, None) => "is under way, and no failure shows yet".into(),
        (Verdict::Waiting, _) => "is held on purpose".into(),
        (Verdict::Unknown, _) if !target.was_read() => "could not be diagnosed".into(),
        (Verdict::Unknown, _) => "is not known to be rolled out".into(),
        (Verdict::Retrying, _) => match first.and_then(|finding| finding.since) {
            Some(since) => format!("has been failing for {}", age(since, now)),
            None => "is failing".into(),
        },
        (Verdict::Blocked, _) => "will not roll out until someone acts".into(),
    };
    let affected = first.map(|finding| Workloads::of(target).affected_through(finding, &target.findings));
    match impact::describe(affected.unwrap_or_default()).filter(|_| target.verdict.is_failure()) {
        Some(impact) => match impact.strip_prefix(&format!("{}/{} ", target.kind, target.name)) {
            Some(own) => format!(" {own}, and {words}"),
            None => format!(": {impact}; it {words}"),
        },
        None => format!(" {words}"),
    }
}

/// `None` where the words for a single object fit a sweep as well.
fn state_of_sweep(target: &Target) -> Option<String> {
    let workloads: Vec<_> = target.resources.iter().filter(|resource| resource.is_workload()).collect();
    if !target.is_sweep() || workloads.is_empty() {
        return None;
    }
    let failures: Vec<&Finding> = target.findings.iter().filter(|finding| finding.verdict.is_failure()).collect();
    let blamed = failures.iter().flat_map(|finding| finding.resources());
    let blamed: BTreeSet<_> =
        blamed.map(|reference| (&reference.kind, &reference.namespace, &reference.name)).collect();
    let failing = workloads
        .iter()
        .filter(|resource| blamed.contains(&(&resource.kind, &resource.namespace, &resource.name)))
        .count();
    let (all, causes) = (counted(workloads.len(), "workload"), counted(target.findings.len(), "cause"));
    match (target.verdict, failing) {
        (Verdict::Waiting, _) => Some("has a rollout that is held on purpose".into()),
        (Verdict::Progressing, _) if target.findings.is_empty() => {
            Some("has a rollout under way, and no failure shows yet".into())
        }
        (Verdict::Healthy | Verdict::Progressing | Verdict::Unknown, _) => None,
        (_, 0) => Some(format!("has failures, from {causes}")),
        (_, failing) => Some(format!("has {failing} of {all} failing, from {causes}")),
    }
}

fn rolled_out(target: &Target, now: Time) -> String {
    let synced = revisions(target, |source| source.synced.as_ref().or(source.compared.as_ref()));
    let later = revisions(target, |source| source.compared.as_ref()).filter(|text| Some(text) != synced.as_ref());
    let compared = later.map_or("compared".into(), |revision| format!("still so at {revision},"));
    let times = [("synced", target.synced_at), (&compared, target.reconciled_at)];
    let times: Vec<_> =
        times.iter().filter_map(|(what, at)| Some(format!("{what} {} ago", age((*at)?, now)))).collect();
    match synced {
        Some(synced) if times.is_empty() => format!("is rolled out at {synced}"),
        Some(synced) => format!("is rolled out at {synced} ({})", times.join(", ")),
        None if let Some(release) = target.release.as_ref().filter(|release| release.status == "deployed") => {
            format!("is rolled out at revision {}, chart {}", release.revision, release.chart)
        }
        None => "is rolled out".into(),
    }
}

fn age(time: Time, now: Time) -> String {
    span((now - time).num_seconds())
}

pub(super) fn revisions(target: &Target, pick: impl Fn(&Source) -> Option<&String>) -> Option<String> {
    Some(short_revisions(target.sources.iter().filter_map(pick))).filter(|text| !text.is_empty())
}

/// What the target's deployer says of it: `Synced, Healthy; synced 1ccf462 2m ago, compared 63d4846 1m ago; context hub`.
pub(super) fn deployer_status(target: &Target, context: &str, now: Time) -> Option<String> {
    if let Some(Release { revision, status, chart }) = &target.release {
        return Some(format!("{status}; revision {revision}, chart {chart}"));
    }
    let states: Vec<_> = target.sync.as_deref().into_iter().chain(target.health.map(Health::name)).collect();
    let ago = |time: Option<_>| time.map(|time| format!(" {} ago", age(time, now))).unwrap_or_default();
    let history = [
        revisions(target, |source| source.synced.as_ref())
            .map(|text| format!("synced {text}{}", ago(target.synced_at))),
        revisions(target, |source| source.attempted.as_ref()).map(|text| format!("attempted {text}")),
        revisions(target, |source| source.compared.as_ref())
            .map(|text| format!("compared {text}{}", ago(target.reconciled_at))),
    ];
    let history: Vec<_> = history.into_iter().flatten().collect();
    if target.sync.is_none() && history.is_empty() {
        return None;
    }
    let context = if context.is_empty() { String::new() } else { format!("context {context}") };
    let parts = [states.join(", "), history.join(", "), context];
    Some(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; "))
}

/// `Deployment/api, under Application argocd/shop at 1ccf462`.
pub(super) fn chain_of_managers(target: &Target) -> Option<String> {
    Some(target.managed_by.iter().map(Manager::title).collect::<Vec<_>>().join(", under "))
        .filter(|text| !text.is_empty())
}

/// The distinct images of the resources that count. A sweep has too many for them to say anything.
pub(super) fn images(target: &Target) -> BTreeSet<&str> {
    let resources = target.resources.iter().filter(|resource| !resource.ignored && !target.is_sweep());
    resources.flat_map(|resource| &resource.images).map(String::as_str).collect()
}

/// The resources that are listed, but have no say in the verdict.
pub(super) fn left_out(target: &Target, most: usize) -> Option<String> {
    let names = target.resources.iter().filter(|resource| resource.ignored).map(|resource| resource.title());
    Some(listed(names, most)).filter(|names| !names.is_empty())
}

/// The words that follow the title, where the verdict's usual words would be wrong.
pub fn outcome(target: &Target) -> Option<String> {
    if target.outcome.is_none() && target.is_sweep() && target.verdict == Verdict::Healthy {
        let workloads = target.resources.iter().filter(|resource| !resource.images.is_empty()).count();
        return Some(format!("has nothing failing or unfinished in {}", counted(workloads, "workload")));
    }
    let words = match (target.outcome?, target.verdict) {
        (Outcome::Reached(health), _) => return Some(format!("is {health}")),
        (Outcome::Exists, _) => "exists; its kind has no status to judge",
        (Outcome::AwaitsLook, _) => "may still be at the commit before",
        (Outcome::Deleted, _) => "is deleted",
        (Outcome::Hydrated, _) => "is hydrated",
        (Outcome::LeftOut, _) => "is left out",
        (Outcome::NothingJudged, _) => "is not known to be rolled out",
        (Outcome::Empty, _) => "is empty: it has no workloads, pods or Services",
        (Outcome::Preflight, Verdict::Blocked) => "would be refused",
        (Outcome::Preflight, Verdict::Retrying) => "would hang",
        (Outcome::Preflight, Verdict::Healthy) => "passed the preflight: nothing stands in the way",
        (Outcome::Preflight, _) => "could not be tried in full",
        (Outcome::ImageReplaced, _) => "no longer has the image asked for",
        (Outcome::NotYetStable, _) => "has not been healthy for long enough",
    };
    Some(words.into())
}
