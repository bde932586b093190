//! The report in one line, which is the last that is printed.

use std::collections::BTreeSet;

use super::finding::{Finding, Serving};
use super::impact::Workloads;
use super::verdict::Verdict;
use super::whole::Report;
use super::words::counted;
use super::{headline, overview};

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
            return match (fleet, &target.summary, headline::outcome(target)) {
                (Some(fleet), Some(why), _) => format!("{fleet}; {}: {why}", target.title()),
                (Some(fleet), None, _) => fleet,
                (None, Some(why), _) => why.clone(),
                (None, None, Some(outcome)) => format!("{} {outcome}", target.title()),
                (None, None, None) if target.verdict == Verdict::Healthy => format!("{} is rolled out", target.title()),
                (None, None, None) => format!("{} is not known to be rolled out", target.title()),
            };
        };
        let impact = match (fleet, impact(&self.targets)) {
            (Some(fleet), Some(impact)) => format!("{fleet}; {impact}"),
            (fleet, impact) => fleet.or(impact).unwrap_or_else(|| {
                let usual = if target.is_sweep() { "needs attention" } else { "is not rolled out" };
                format!("{} {}", target.title(), headline::outcome(target).as_deref().unwrap_or(usual))
            }),
        };
        let cause = format!("{} [{}]", super::cut::characters(&first.summary, 200), first.code.name());
        match causes.len() {
            ..=1 => format!("{impact}. Cause: {cause}"),
            count => format!("{impact}. First cause: {cause}; {}", counted(count - 1, "more cause")),
        }
    }
}

/// The worst that the findings do to any workload. `None` if they are about no workload that serves.
pub(super) fn impact(targets: &[super::Target]) -> Option<String> {
    let (mut affected, mut seen) = (Vec::new(), BTreeSet::new());
    for target in targets.iter().filter(|target| !target.findings.is_empty()) {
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
