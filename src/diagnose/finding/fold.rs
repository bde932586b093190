//! Folds symptoms into findings: one for each root cause, worst first. Folding never lowers a verdict.

mod dependencies;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::{Need, Symptom, logs};
use crate::diagnose::messages::programs::wording;
use crate::diagnose::messages::telling_line;
use crate::diagnose::read::ClusterView;
use crate::report::{Cause, Code, MergeScope, Reference};

/// The root causes, each with its log. A finding that follows from another comes after that one.
pub fn fold(cluster: &ClusterView<'_>, symptoms: Vec<Symptom>) -> Vec<Symptom> {
    let mut symptoms = explain(merge(symptoms));
    symptoms.sort_by_key(|symptom| (Reverse(symptom.finding.verdict), symptom.finding.code));
    let with_log = |mut symptom: Symptom| match symptom.log.take() {
        Some(log) => logs::attach(cluster, &log, symptom),
        None => symptom,
    };
    dependencies::order(cluster, merge_by_last_words(symptoms.into_iter().map(with_log)))
}

/// Workloads of one namespace that die with the same words have one cause, such as a database that they share.
fn merge_by_last_words(symptoms: impl Iterator<Item = Symptom>) -> Vec<Symptom> {
    let (mut groups, mut positions) = (Vec::<Group>::new(), BTreeMap::new());
    for symptom in symptoms {
        let Reference { cluster, namespace, .. } = symptom.finding.resource.clone();
        let position =
            last_words(&symptom).map(|it| *positions.entry((cluster, namespace, it)).or_insert(groups.len()));
        match position.and_then(|position| groups.get_mut(position)) {
            Some(group) => {
                if group.also.is_empty() && group.symptom.finding.resource != symptom.finding.resource {
                    group.symptom.advise("Other workloads end with the same error, so check what they share.".into());
                }
                group.merge(&symptom);
            }
            None => groups.push(Group::of(symptom)),
        }
    }
    groups.into_iter().map(|group| group.symptom).collect()
}

/// The line of a crash loop's log that says what went wrong.
fn last_words(symptom: &Symptom) -> Option<String> {
    /// Programs that have nothing in common write a shorter line, such as `Error: connection refused`.
    const FEWEST_WORDS: usize = 4;
    let finding = &symptom.finding;
    let may_share = finding.code == Code::CrashLoop && finding.verdict.is_failure() && !symptom.is_in_own_spec;
    let log = finding.evidence.iter().find(|evidence| may_share && evidence.is_log())?;
    let words = wording(&telling_line::of_log(&log.text).filter(|line| line.is_error)?.text);
    (words.split(' ').count() >= FEWEST_WORDS).then_some(words)
}

/// A symptom that others are folded into. The sets mirror its lists, so that adding to those takes no scan.
struct Group {
    symptom: Symptom,
    also: BTreeSet<Reference>,
    withholds: BTreeSet<Need>,
}

/// What a later symptom of the same code must have in common with a group to join it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Cause(Cause),
    CauseInNamespace { cause: Cause, cluster: String, namespace: String },
    CauseAtResource(Cause, Reference),
    Resource(Reference),
}

fn key(symptom: &Symptom, scope: MergeScope) -> (Code, Key) {
    let (cause, resource) = (symptom.finding.cause.clone(), &symptom.finding.resource);
    let key = match scope {
        MergeScope::Resource => Key::CauseAtResource(cause, resource.clone()),
        MergeScope::Everywhere => Key::Cause(cause),
        MergeScope::Namespace | MergeScope::NamespaceOrSameResource => {
            Key::CauseInNamespace { cause, cluster: resource.cluster.clone(), namespace: resource.namespace.clone() }
        }
    };
    (symptom.finding.code, key)
}

fn merge(mut symptoms: Vec<Symptom>) -> Vec<Group> {
    // The first of a kind stands for it: the worst, and then the nearest to the cause.
    symptoms
        .sort_by_key(|symptom| (symptom.finding.code, Reverse(symptom.finding.verdict), symptom.finding.path.len()));
    let (mut groups, mut positions) = (Vec::<Group>::new(), BTreeMap::new());
    for symptom in symptoms {
        let (code, resource) = (symptom.finding.code, symptom.finding.resource.clone());
        let keys = [MergeScope::Resource, MergeScope::Namespace, MergeScope::Everywhere].map(|it| key(&symptom, it));
        let keys = keys.into_iter().chain([(code, Key::Resource(resource.clone()))]);
        let position = keys.filter_map(|key| positions.get(&key).copied()).min().unwrap_or(groups.len());
        let resources: Vec<_> = symptom.finding.also.iter().cloned().chain([resource]).collect();
        if let Some(group) = groups.get_mut(position) {
            group.merge(&symptom);
        } else {
            positions.insert(key(&symptom, symptom.finding.scope), position);
            groups.push(Group::of(symptom));
        }
        if groups[position].symptom.finding.scope == MergeScope::NamespaceOrSameResource {
            for resource in resources {
                positions.entry((code, Key::Resource(resource))).or_insert(position);
            }
        }
    }
    groups
}

/// Later codes go first, so that of two symptoms that explain each other the earlier one is left.
fn explain(groups: Vec<Group>) -> Vec<Symptom> {
    let needed: BTreeSet<_> = groups.iter().flat_map(|group| group.symptom.needs.iter().cloned()).collect();
    let mut withholders = BTreeMap::<Need, BTreeSet<usize>>::new();
    for (position, group) in groups.iter().enumerate() {
        for need in group.withholds.iter().filter(|need| needed.contains(need)) {
            withholders.entry(need.clone()).or_default().insert(position);
        }
    }
    let mut groups: Vec<_> = groups.into_iter().map(Some).collect();
    for position in (0..groups.len()).rev() {
        let Some(effect) = groups[position].take() else { continue };
        let causes = effect.symptom.needs.iter().filter_map(|need| withholders.get(need)).flatten();
        let causes: BTreeSet<_> = causes.copied().filter(|cause| groups[*cause].is_some()).collect();
        if causes.is_empty() {
            groups[position] = Some(effect);
            continue;
        }
        for need in effect.withholds.iter().filter(|need| needed.contains(need)) {
            withholders.entry(need.clone()).or_default().extend(&causes);
        }
        for cause in causes {
            groups[cause].iter_mut().for_each(|cause| cause.explain(&effect.symptom));
        }
    }
    groups.into_iter().flatten().map(|group| group.symptom).collect()
}

impl Group {
    /// The effects of one cause are much alike, so only the first few are quoted.
    const MOST_EVIDENCE: usize = 8;

    fn of(symptom: Symptom) -> Self {
        let (also, withholds) = (symptom.finding.also.iter().cloned(), symptom.withholds.iter().cloned());
        Self { also: also.collect(), withholds: withholds.collect(), symptom }
    }

    fn merge(&mut self, other: &Symptom) {
        let (finding, theirs) = (&mut self.symptom.finding, &other.finding);
        if finding.path.last() != theirs.path.last() {
            finding.count = finding.count.saturating_add(theirs.count);
        }
        finding.since = finding.since.into_iter().chain(theirs.since).min();
        self.symptom.needs.retain(|need| other.needs.contains(need));
        self.take_over(other);
    }

    fn explain(&mut self, effect: &Symptom) {
        self.take_over(effect);
        let cause = &mut self.symptom;
        let steps: Vec<_> = effect.outlook.iter().filter(|step| !cause.outlook.contains(step)).cloned().collect();
        cause.outlook.splice(0..0, steps);
        if cause.finding.evidence.len() < Self::MOST_EVIDENCE {
            cause.add_evidence(effect.finding.evidence.first().cloned());
        }
    }

    fn take_over(&mut self, other: &Symptom) {
        let (finding, theirs) = (&mut self.symptom.finding, &other.finding);
        finding.verdict = finding.verdict.max(theirs.verdict);
        finding.serving = finding.serving.or(theirs.serving);
        for resource in theirs.also.iter().chain([&theirs.resource]) {
            if *resource != finding.resource && !resource.is_deployer && self.also.insert(resource.clone()) {
                finding.also.push(resource.clone());
            }
        }
        let new = other.withholds.iter().filter(|need| self.withholds.insert((*need).clone()));
        self.symptom.withholds.extend(new.cloned());
    }
}
