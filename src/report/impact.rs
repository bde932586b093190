//! What a failure means for the users of a workload: whether any of its pods still serves, and which.

use std::collections::{BTreeMap, BTreeSet};

use super::words::counted;
use super::{Finding, Form, Reference, Report, Resource, Serving, Target, Verdict, overview};

/// The kinds that are known to keep serving pods even where the report has no row for them, as under a child deployer.
const SERVING_KINDS: [&str; 4] = ["Deployment", "StatefulSet", "DaemonSet", "Rollout"];

/// The ready pods of a target's workloads, by kind, namespace and name.
pub(super) struct Workloads<'a>(BTreeMap<[&'a str; 3], Serving>);

impl<'a> Workloads<'a> {
    pub fn of(target: &'a Target) -> Self {
        let entry = |it: &'a Resource| Some(([&*it.kind, &it.namespace, &it.name], it.ready_pods()?));
        Self(target.resources.iter().filter_map(entry).collect())
    }

    fn get(&self, reference: &Reference) -> Option<Serving> {
        self.0.get(&[&*reference.kind, &reference.namespace, &reference.name]).copied()
    }

    /// The workloads that a finding is about, with the one that its `serving` counts first.
    pub fn affected_by<'f>(&self, finding: &'f Finding) -> Vec<(&'f Reference, Serving)> {
        // The resource to edit may be no workload, such as a claim or a hook that a workload waits for.
        let mut candidates = [&finding.resource].into_iter().chain(&finding.path).chain(&finding.also);
        let workload = candidates.find(|it| self.get(it).is_some() || SERVING_KINDS.contains(&it.kind.as_str()));
        let first = finding.serving.map(|serving| (workload.unwrap_or(&finding.resource), serving));
        let others = [&finding.resource].into_iter().chain(&finding.also);
        let others = others.filter(|it| first.is_none_or(|(first, _)| first != *it));
        first.into_iter().chain(others.filter_map(|it| Some((it, self.get(it)?)))).collect()
    }
}

impl Resource {
    /// Its ready pods. Where only the workload's status was read, they all count as new.
    pub fn ready_pods(&self) -> Option<Serving> {
        let (ready, wanted) = self.ready.as_ref()?.split_once('/')?;
        self.serving.or(Some(Serving { old: 0, new: ready.parse().ok()?, wanted: wanted.parse().ok()? }))
    }
}

impl Serving {
    pub(super) fn is_down(self) -> bool {
        self.old == 0 && self.new == 0 && self.wanted > 0
    }

    /// `0 of 3 new pods ready; 3 old pods still serve`.
    pub fn describe(self) -> String {
        let Self { old, new, wanted } = self;
        match old {
            0 => format!("{new} of {wanted} pods ready"),
            1 => format!("{new} of {wanted} new pods ready; 1 old pod still serves"),
            _ => format!("{new} of {wanted} new pods ready; {old} old pods still serve"),
        }
    }

    /// A few words for a table's cell.
    fn brief(self) -> String {
        match self {
            _ if self.is_down() => "NOTHING".into(),
            Self { old: 1.., new: 0, .. } => "old pods".into(),
            Self { old: 1.., .. } => "old+new".into(),
            Self { new, wanted, .. } => format!("{new} of {wanted}"),
        }
    }
}

/// What the "Serving" line says of a workload that is failing.
pub(super) fn serving_line((workload, serving): (&Reference, Serving)) -> String {
    match serving.is_down() {
        true => format!("NOTHING: {} has {}", workload.title(), serving.describe()),
        false => format!("{}: {}", workload.title(), serving.describe()),
    }
}

/// A table's cell for all the workloads that have one cause.
pub(super) fn serving_cell(workloads: &[Serving]) -> Option<String> {
    let first = workloads.first()?.brief();
    Some(match workloads.iter().filter(|it| it.is_down()).count() {
        _ if workloads.iter().all(|it| it.brief() == first) => first,
        0 => "yes".into(),
        down => format!("{down} down"),
    })
}

/// The worst that the findings do to any workload. `None` if they are about no workload that serves.
fn impact(report: &Report) -> Option<String> {
    let (mut affected, mut seen) = (Vec::new(), BTreeSet::new());
    for target in report.targets.iter().filter(|target| !target.findings.is_empty()) {
        let workloads = Workloads::of(target);
        let all = target.findings.iter().flat_map(|finding| workloads.affected_by(finding));
        affected.extend(all.filter(|(workload, _)| seen.insert(*workload)));
    }
    let down: Vec<_> = affected.iter().filter(|(_, serving)| serving.is_down()).collect();
    Some(match (down.as_slice(), affected.as_slice()) {
        ([], []) => return None,
        ([], [(only, Serving { old: 1.., new: 0, .. })]) => format!("{} still serves the old version", only.title()),
        ([], [(only, serving)]) => format!("{} has {}", only.title(), serving.describe()),
        ([], all) => format!("{} are affected, and each still serves", counted(all.len(), "workload")),
        ([(only, _)], _) => format!("{} serves nothing", only.title()),
        (down, _) => format!("{} serve nothing", counted(down.len(), "workload")),
    })
}

impl Report {
    /// The report in one line: the impact, the first cause, and how many more causes there are.
    pub fn gist(&self) -> String {
        self.gist_with(None)
    }

    /// As `gist`, but with this finding as the first cause, such as the one that ended a wait.
    pub fn gist_with(&self, first: Option<&Finding>) -> String {
        let Some(target) = self.targets.first() else { return String::new() };
        let fleet = (self.targets.len() > 1).then(|| overview::fleet_headline(&self.targets));
        let is_explained = target.summary.is_some() && first.is_none();
        let causes: Vec<_> = overview::causes(&self.targets).iter().filter_map(|cause| cause.finding).collect();
        let Some(first) = first.or(causes.first().copied()).filter(|_| !is_explained) else {
            return match (fleet, &target.summary, &target.outcome) {
                (Some(fleet), Some(why), _) => format!("{fleet}; {}: {why}", target.title()),
                (Some(fleet), None, _) => fleet,
                (None, Some(why), _) => why.clone(),
                (None, None, Some(outcome)) => format!("{} {outcome}", target.title()),
                (None, None, None) if target.verdict == Verdict::Healthy => format!("{} is rolled out", target.title()),
                (None, None, None) => format!("{} is not known to be rolled out", target.title()),
            };
        };
        let impact = match (fleet, impact(self)) {
            (Some(fleet), Some(impact)) => format!("{fleet}; {impact}"),
            (fleet, impact) => fleet.or(impact).unwrap_or_else(|| {
                let usual = if target.form == Form::Sweep { "needs attention" } else { "is not rolled out" };
                format!("{} {}", target.title(), target.outcome.as_deref().unwrap_or(usual))
            }),
        };
        let cause = format!("{} [{}]", super::cut::characters(&first.summary, 200), first.code.name());
        match causes.len() {
            ..=1 => format!("{impact}. Cause: {cause}"),
            count => format!("{impact}. First cause: {cause}; {}", counted(count - 1, "more cause")),
        }
    }
}
