//! Finds the workloads and bare pods of a target that a Service which selects nothing may be meant for. The target is
//! indexed once, so that the time does not grow with its Services times its workloads.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use super::backends::is_route;
use super::namespace::{Namespace, SERVING, labels_of};
use super::resemblance::{Candidate, owner, spellings};
use super::service::Service;
use crate::diagnose::finding::Need;
use crate::diagnose::read::{Extent, Lookup};
use crate::model::{Kind, Object};

/// A Service is compared with this many candidates at most, starting with those that share its rarest words.
const MOST_COMPARED: usize = 64;

/// The objects around the Services of one target in one namespace.
pub(super) struct Candidates<'a> {
    /// The namespace's workloads by kind, and then its pods.
    pub lists: Vec<&'a [Object]>,
    pub index: Rc<Index>,
}

pub(super) struct Index {
    /// Those that no Service selects come first.
    entries: Vec<Entry>,
    /// For each of the `spellings` of a name or a label's value, the positions of the entries that have it.
    by_spelling: HashMap<String, Vec<usize>>,
    workloads: usize,
    /// Whether the target lists a workload that does not exist yet.
    pub awaits_workload: bool,
    /// The health of the target's custom resources. An operator that is failing may be why pods are not there.
    pub operators: Vec<Need>,
}

struct Entry {
    list: usize,
    position: usize,
    has_service: bool,
}

/// The index that was last built, with its namespace and target. The Services of one target are judged in a row.
#[derive(Default)]
struct LastIndex(RefCell<Option<(String, Extent, Rc<Index>)>>);

impl<'a> Candidates<'a> {
    pub fn of(namespace: Namespace<'a, '_>) -> Self {
        let kinds = SERVING.into_iter().chain([Kind::REPLICA_SET, Kind::CRON_JOB]);
        let mut lists: Vec<_> = kinds.map(|kind| namespace.list(kind)).filter_map(Lookup::found).collect();
        lists.push(namespace.with_bare_pods());
        let services = namespace.list(Kind::SERVICE).found().unwrap_or_default();
        let (last, extent) = (namespace.cluster.reader.memo(services, LastIndex::default), &namespace.cluster.extent);
        let is_same = |other: &Extent| match (extent, other) {
            (Extent::Listed(one), Extent::Listed(other)) => Rc::ptr_eq(one, other),
            _ => std::mem::discriminant(extent) == std::mem::discriminant(other),
        };
        let known = last.0.take().filter(|(name, other, _)| name == namespace.name && is_same(other));
        let index = known.map_or_else(|| Rc::new(Index::new(namespace, &lists, services)), |(_, _, index)| index);
        last.0.replace(Some((namespace.name.to_owned(), extent.clone(), index.clone())));
        Self { lists, index }
    }

    /// The most alike first.
    pub fn like(&self, service: &Service<'_>) -> Vec<Candidate<'a>> {
        let Index { entries, by_spelling, workloads, .. } = &*self.index;
        let texts = service.template_labels().map(|(_, value)| value).chain([&service.object.meta.name]);
        let mut sharing: Vec<_> =
            texts.flat_map(|text| spellings(text)).filter_map(|spelling| by_spelling.get(&spelling)).collect();
        sharing.sort_by_key(|positions| positions.len());
        let mut seen = BTreeSet::new();
        let positions = sharing.into_iter().flatten().copied().chain(0..entries.len());
        let mut positions: Vec<_> = positions.filter(|position| seen.insert(*position)).take(MOST_COMPARED).collect();
        positions.sort_unstable();
        let compare = |position: usize| {
            let entry = &entries[position];
            let object = &self.lists[entry.list][entry.position];
            // A pod that someone has left running does not make the target's only workload less likely to be meant.
            let rivals = if object.kind == Kind::POD { entries.len() } else { *workloads };
            Candidate::new(service, object, entry.has_service, rivals == 1)
        };
        let mut candidates: Vec<_> = positions.into_iter().map(compare).collect();
        candidates.sort_by_key(|candidate| (Reverse(candidate.resemblance), candidate.missed.len()));
        candidates
    }
}

impl Index {
    fn new<'a>(namespace: Namespace<'a, '_>, lists: &[&'a [Object]], services: &'a [Object]) -> Self {
        let with_address = services.iter().filter(|object| object.at("/spec/clusterIP") != "None");
        let distinct: BTreeMap<_, _> =
            with_address.filter_map(Service::of).map(|service| (service.selector.clone(), service)).collect();
        let mut entries = Vec::new();
        for (list, objects) in lists.iter().enumerate() {
            let selected: BTreeSet<_> = (distinct.values())
                .flat_map(|service| namespace.labelled(objects, service.template_labels()))
                .map(std::ptr::from_ref)
                .collect();
            let own = objects.iter().enumerate().filter(|(_, object)| should_serve(object) && namespace.is_own(object));
            entries.extend(own.map(|(position, object)| Entry {
                list,
                position,
                has_service: selected.contains(&std::ptr::from_ref(object)),
            }));
        }
        entries.sort_by_key(|entry| entry.has_service);
        let objects = || entries.iter().map(|entry| &lists[entry.list][entry.position]);
        let mut by_spelling = HashMap::<_, Vec<_>>::new();
        for (position, object) in objects().enumerate() {
            let texts = labels_of(object).into_values().chain([owner(object).1.to_owned()]);
            for spelling in texts.flat_map(|text| spellings(&text)).collect::<BTreeSet<_>>() {
                by_spelling.entry(spelling).or_default().push(position);
            }
        }
        let cluster = namespace.cluster;
        let exists = |kind: &Kind, name| {
            lists.iter().any(|list| cluster.reader.named_in(list, name).is_some_and(|object| object.kind == *kind))
        };
        let operators =
            namespace.members().filter(|(kind, _)| kind.api().is_none() && !kind.is_plain_config() && !is_route(kind));
        Self {
            workloads: objects().filter(|object| object.kind != Kind::POD).count(),
            entries,
            by_spelling,
            awaits_workload: namespace.members().any(|(kind, name)| SERVING.contains(kind) && !exists(kind, name)),
            operators: operators
                .map(|(kind, name)| Need::Health(cluster.reference_to(kind, namespace.name, name)))
                .collect(),
        }
    }
}

/// Whether the object is a workload that should have pods, or a pod that keeps running and that nothing owns.
fn should_serve(object: &Object) -> bool {
    match (object.pod(), object.workload()) {
        (Some(pod), _) => object.meta.owner_references.is_empty() && pod.is_active() && pod.always_restarts(),
        (_, Some(workload)) => object.kind != Kind::CRON_JOB && !is_of_deployment(object) && workload.wanted() > 0,
        _ => false,
    }
}

pub(super) fn is_of_deployment(object: &Object) -> bool {
    object.meta.owner_references.iter().any(|owner| owner.kind() == Kind::DEPLOYMENT)
}
