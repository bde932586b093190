//! Puts a failing workload before the failing ones that name it, or its Service, in their logs or environment. This
//! only orders findings. It hides none, and changes no verdict.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::diagnose::finding::Symptom;
use crate::diagnose::read::ClusterView;
use crate::model::json::items;
use crate::model::{Kind, Object, PodTemplate};
use crate::report::{EvidenceSource, Reference, Verdict};
use crate::snapshot::redact::hosts::{HOSTS, Host, OWN_HOST, hosts_in};

/// How a program names another. Values of the environment are hidden, so only their hashes can be compared.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Name {
    InLog(Host),
    InEnvironment(String),
}

/// A failing resource, with the position of its finding.
type Failing<'s> = (usize, &'s Reference);

pub(super) fn order(cluster: &ClusterView<'_>, mut symptoms: Vec<Symptom>) -> Vec<Symptom> {
    let mut parents = vec![None; symptoms.len()];
    // Each entry leads towards the root of its tree, and is shortened as it is followed.
    let mut roots: Vec<_> = (0..symptoms.len()).collect();
    for (follower, leader, resource) in links(cluster, &symptoms) {
        let root = root_of(&mut roots, leader);
        // Of the links in a cycle, the weakest comes last, and is left out.
        if parents[follower].is_none() && root != follower {
            (parents[follower], roots[follower]) = (Some(leader), root);
            follow(&mut symptoms[follower], resource);
        }
    }
    let mut followers = vec![Vec::new(); symptoms.len()];
    for (follower, parent) in parents.into_iter().enumerate().rev() {
        parent.into_iter().for_each(|parent| followers[parent].push(follower));
    }
    let mut left: Vec<_> = symptoms.into_iter().map(Some).collect();
    let mut ordered = Vec::new();
    for position in 0..left.len() {
        let mut pending = vec![root_of(&mut roots, position)];
        while let Some(next) = pending.pop() {
            ordered.extend(left[next].take());
            pending.append(&mut followers[next]);
        }
    }
    ordered
}

fn root_of(roots: &mut [usize], mut position: usize) -> usize {
    while roots[position] != position {
        roots[position] = roots[roots[position]];
        position = roots[position];
    }
    position
}

fn follow(symptom: &mut Symptom, leader: Reference) {
    if symptom.finding.follows_from.is_none() {
        symptom.advise(format!("It depends on {}, and may recover once that works.", leader.title()));
        symptom.finding.follows_from = Some(leader);
    }
}

/// Each follower with a finding that it may follow from, and the resource that it names. The strongest links come
/// first: those from a log, and then those to a workload that failed earlier.
fn links(cluster: &ClusterView<'_>, symptoms: &[Symptom]) -> Vec<(usize, usize, Reference)> {
    let failures = || symptoms.iter().enumerate().filter(|(_, symptom)| symptom.finding.verdict >= Verdict::Retrying);
    let resources = failures().flat_map(|(at, it)| it.finding.resources().map(move |reference| (at, reference)));
    let mut failing = BTreeMap::new();
    for (position, resource) in resources {
        failing.entry(resource).or_insert(position);
    }
    if failing.len() < 2 {
        return Vec::new();
    }
    let followers = symptoms.iter().enumerate().filter(|(_, symptom)| symptom.is_of_program());
    let named: Vec<_> = followers.map(|(position, symptom)| (position, names_in(cluster, symptom))).collect();
    let has_names = named.iter().any(|(_, names)| !names.is_empty());
    let directory = if has_names { directory(cluster, symptoms, &failing) } else { BTreeMap::new() };
    let mut links = Vec::new();
    for (follower, names) in &named {
        let finding = &symptoms[*follower].finding;
        // A child deployer's findings have been ordered before.
        let earlier = finding
            .follows_from
            .as_ref()
            .and_then(|reference| failing.get_key_value(reference))
            .map(|(it, at)| (0, (*at, *it)));
        let rank = |name: &Name| if matches!(name, Name::InLog(_)) { 1 } else { 2 };
        let found = names.iter().filter_map(|name| Some((rank(name), *directory.get(name)?)));
        for (rank, (leader, resource)) in
            earlier.into_iter().chain(found).filter(|(_, (_, it))| **it != finding.resource)
        {
            links.push((rank, symptoms[leader].finding.since, *follower, leader, resource));
        }
    }
    links.sort();
    links.into_iter().map(|(_, _, follower, leader, resource)| (follower, leader, resource.clone())).collect()
}

fn names_in(cluster: &ClusterView<'_>, symptom: &Symptom) -> Vec<Name> {
    let resource = &symptom.finding.resource;
    // A container's status holds its termination message.
    let said = symptom
        .finding
        .evidence
        .iter()
        .filter(|evidence| [EvidenceSource::Log, EvidenceSource::Termination].contains(&evidence.source));
    let in_log = said
        .filter(|_| resource.cluster == cluster.name)
        .flat_map(|evidence| hosts_in(&evidence.text, &resource.namespace));
    let workload = pod_source(cluster, symptom, resource).map(Object::to_value).unwrap_or_default();
    let in_environment = items(&workload[HOSTS]).iter().filter_map(Value::as_str).map(str::to_owned);
    in_log.map(Name::InLog).chain(in_environment.map(Name::InEnvironment)).collect()
}

/// The object that has the labels and settings of a failing resource's pods. For a custom resource, it is further down
/// the finding's path.
fn pod_source<'a>(cluster: &ClusterView<'a>, symptom: &Symptom, resource: &Reference) -> Option<&'a Object> {
    let path = symptom.finding.path.iter().filter(|_| *resource == symptom.finding.resource);
    let kinds =
        [resource].into_iter().chain(path).map(|reference| (Kind::new(&reference.group, &reference.kind), reference));
    let (kind, found) = kinds
        .filter(|(_, reference)| reference.cluster == cluster.name)
        .find(|(kind, _)| kind.is_workload() || *kind == Kind::POD)?;
    cluster.reader.get(&cluster.scope(kind, &found.namespace), &found.name).found()
}

/// The failing resource that each name leads to. A Service's name comes before a workload's own.
fn directory<'s>(
    cluster: &ClusterView<'_>,
    symptoms: &[Symptom],
    failing: &BTreeMap<&'s Reference, usize>,
) -> BTreeMap<Name, Failing<'s>> {
    let (mut directory, mut namespaces) = (BTreeMap::new(), BTreeSet::new());
    let mut by_label = BTreeMap::<_, Vec<_>>::new();
    for (resource, position) in failing.iter().filter(|(reference, _)| reference.cluster == cluster.name) {
        namespaces.insert(resource.namespace.as_str());
        let source = pod_source(cluster, &symptoms[*position], resource);
        // Clients call a workload that keeps running, and not a Job.
        let Some(source) = source.filter(|object| object.kind != Kind::JOB && object.kind != Kind::CRON_JOB) else {
            continue;
        };
        let value = source.to_value();
        let own = Host { namespace: resource.namespace.clone(), name: resource.name.clone() };
        directory.extend(names_of(own, &value[OWN_HOST]).map(|name| (name, (*position, *resource))));
        let labels = PodTemplate::of(&value).unwrap_or_default().labels();
        for (key, label) in labels.as_object().into_iter().flatten() {
            let entry = by_label.entry((resource.namespace.as_str(), key.clone(), label.to_string())).or_default();
            entry.push(((*position, *resource), labels.clone()));
        }
    }
    for namespace in namespaces.into_iter().filter(|namespace| !namespace.is_empty()) {
        // Only the order is lost if Services cannot be read, so that is not reported.
        for service in cluster.reader.list(&cluster.scope(Kind::SERVICE, namespace)).found().unwrap_or_default() {
            let selector = || service.at("/spec/selector").as_object().into_iter().flatten();
            let with = selector().map(|(key, value)| by_label.get(&(namespace, key.clone(), value.to_string())));
            let candidates = with.min_by_key(|found| found.map_or(0, Vec::len)).flatten().into_iter().flatten();
            let selected = candidates.filter(|(_, labels)| selector().all(|(key, value)| labels[key] == *value));
            let itself = failing.get_key_value(&cluster.reference(service)).map(|(it, position)| (*position, *it));
            let leader = selected.map(|(failing, _)| *failing).min().or(itself);
            let address = Host { namespace: String::new(), name: service.text_at("/spec/clusterIP").to_owned() };
            let own = Host { namespace: namespace.to_owned(), name: service.meta.name.clone() };
            for name in names_of(own, service.at(&format!("/{OWN_HOST}"))).chain([Name::InLog(address)]) {
                match leader {
                    Some(leader) => directory.insert(name, leader),
                    None => directory.remove(&name),
                };
            }
        }
    }
    directory
}

fn names_of(host: Host, hash: &Value) -> impl Iterator<Item = Name> + use<> {
    [Name::InLog(host)].into_iter().chain(hash.as_str().map(|hash| Name::InEnvironment(hash.to_owned())))
}
