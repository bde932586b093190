//! What the top of a report says of one target: its state, its deployer and its revisions.

use std::collections::BTreeSet;

use super::words::{counted, listed, short_revision, short_revisions, span};
use super::{Code, Deployer, Finding, Form, Manager, Source, Target, Time, Verdict};

/// The words that follow the target's title in the first line.
pub(super) fn state(target: &Target, now: Time) -> String {
    if let Some(words) = target.outcome.clone().or_else(|| state_of_sweep(target)) {
        return words;
    }
    let first = target.findings.first();
    match (target.verdict, first.map(|finding| finding.code)) {
        (Verdict::Healthy, _) => rolled_out(target, now),
        (Verdict::Progressing, Some(Code::RevisionPending)) => "is not at the revision asked for".into(),
        (Verdict::Progressing, Some(Code::ImagePending)) => "does not run the image asked for".into(),
        (Verdict::Progressing, Some(_)) => "is not rolled out yet".into(),
        (Verdict::Progressing, None) => "is under way, and nothing is wrong".into(),
        (Verdict::Waiting, _) => "is held on purpose".into(),
        (Verdict::Unknown, _) if !target.was_read() => "could not be diagnosed".into(),
        (Verdict::Unknown, _) => "is not known to be rolled out: too little could be read".into(),
        (Verdict::Retrying, _) => match first.and_then(|finding| finding.since) {
            Some(since) => format!("has been failing for {}; it may yet get through", age(since, now)),
            None => "is failing; it may yet get through".into(),
        },
        (Verdict::Blocked, _) => "will not roll out until someone acts".into(),
    }
}

/// `None` where the words for a single object fit a sweep as well.
fn state_of_sweep(target: &Target) -> Option<String> {
    let workloads: Vec<_> = target.resources.iter().filter(|it| it.is_workload()).collect();
    if target.form != Form::Sweep || workloads.is_empty() {
        return None;
    }
    let failures: Vec<&Finding> = target.findings.iter().filter(|it| it.verdict.is_failure()).collect();
    let blamed = failures.iter().flat_map(|it| [&it.resource].into_iter().chain(&it.also));
    let blamed: BTreeSet<_> = blamed.map(|it| (&it.kind, &it.namespace, &it.name)).collect();
    let failing = workloads.iter().filter(|it| blamed.contains(&(&it.kind, &it.namespace, &it.name))).count();
    let (all, causes) = (counted(workloads.len(), "workload"), counted(failures.len(), "cause"));
    match (target.verdict, failing) {
        (Verdict::Healthy, _) => Some(format!("has {all}, and nothing is failing")),
        (Verdict::Waiting, _) => Some("has a rollout that is held on purpose".into()),
        (Verdict::Progressing, _) if target.findings.is_empty() => {
            Some("has a rollout under way, and nothing is wrong".into())
        }
        (Verdict::Progressing | Verdict::Unknown, _) => None,
        (_, 0) => Some(format!("has failures, from {causes}")),
        (_, failing) => Some(format!("has {failing} of {all} failing, from {causes}")),
    }
}

fn rolled_out(target: &Target, now: Time) -> String {
    let synced = revisions(target, |source| source.synced.as_ref().or(source.compared.as_ref()));
    let later = revisions(target, |source| source.compared.as_ref()).filter(|it| Some(it) != synced.as_ref());
    let compared = later.map_or("compared".into(), |revision| format!("still so at {revision},"));
    let times = [("synced", target.synced_at), (&compared, target.reconciled_at)];
    let times: Vec<_> =
        times.iter().filter_map(|(what, at)| Some(format!("{what} {} ago", age((*at)?, now)))).collect();
    match synced {
        Some(synced) if times.is_empty() => format!("is rolled out at {synced}"),
        Some(synced) => format!("is rolled out at {synced} ({})", times.join(", ")),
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
    let states: Vec<_> = target.sync.iter().chain(&target.health).map(String::as_str).collect();
    let ago = |time: Option<_>| time.map(|time| format!(" {} ago", age(time, now))).unwrap_or_default();
    let history = [
        revisions(target, |it| it.synced.as_ref()).map(|it| format!("synced {it}{}", ago(target.synced_at))),
        revisions(target, |it| it.attempted.as_ref()).map(|it| format!("attempted {it}")),
        revisions(target, |it| it.compared.as_ref()).map(|it| format!("compared {it}{}", ago(target.reconciled_at))),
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
    Some(target.managed_by.iter().map(Manager::title).collect::<Vec<_>>().join(", under ")).filter(|it| !it.is_empty())
}

/// The distinct images of the resources that count. A sweep has too many for them to say anything.
pub(super) fn images(target: &Target) -> BTreeSet<&str> {
    let resources = target.resources.iter().filter(|it| !it.ignored && target.form != Form::Sweep);
    resources.flat_map(|it| &it.images).map(String::as_str).collect()
}

/// The resources that are listed, but have no say in the verdict.
pub(super) fn left_out(target: &Target, most: usize) -> Option<String> {
    let names = target.resources.iter().filter(|it| it.ignored).map(|it| format!("{}/{}", it.kind, it.name));
    Some(listed(names, most)).filter(|names| !names.is_empty())
}

impl Deployer {
    pub fn name(self) -> &'static str {
        match self {
            Self::ArgoCd => "Argo CD",
            Self::Flux => "Flux",
        }
    }
}

impl Manager {
    /// `Deployment/api`, `Application argocd/shop at 1ccf462` or `Helm release shop at shop-1.2.0`.
    pub fn title(&self) -> String {
        let Self { kind, namespace, name, revision } = self;
        let at = revision.as_deref().map(|revision| format!(" at {}", short_revision(revision))).unwrap_or_default();
        match kind.as_str() {
            // These are usually in another namespace than what they deploy.
            "Application" | "ApplicationSet" | "Kustomization" | "HelmRelease" if !namespace.is_empty() => {
                format!("{kind} {namespace}/{name}{at}")
            }
            words if words.contains(' ') => format!("{kind} {name}{at}"),
            _ => format!("{kind}/{name}{at}"),
        }
    }
}
