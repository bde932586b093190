//! Finds what an object owns. Only `ownerReferences` prove ownership, since controllers copy labels and annotations from
//! one object to the next.

use std::collections::{BTreeMap, BTreeSet};

use crate::diagnose::read::{ClusterView, Lookup};
use crate::model::meta::Owner;
use crate::model::{Kind, Object};
use crate::snapshot::{Failure, FailureKind};

/// How many custom resources are followed from a target down to a pod. Live, each one costs a round trip.
const LONGEST_CHAIN: usize = 32;

/// What was found under a custom resource.
pub struct Descendants<'a> {
    /// For each workload and pod, the objects from the custom resource down to it.
    pub chains: Vec<Vec<&'a Object>>,
    pub hidden: Option<Hidden>,
}

/// Why a failing pod may be missing from the chains.
pub struct Hidden {
    pub summary: String,
    /// What was not read, and why, for the report's `unread`.
    pub what: String,
    pub why: String,
}

/// The custom resources above the objects of one list. It is built once, however many resources are diagnosed.
#[derive(Default)]
struct Owners {
    /// The kind, namespace and name of each of them, under the name of each of its own owners.
    by_owner: BTreeMap<String, Vec<(Kind, String, String)>>,
    /// Those that could not be read, under each word that could tie them to a resource further up, and by kind.
    unread: BTreeMap<String, BTreeMap<Kind, Vec<UnreadOwner>>>,
}

#[derive(Clone)]
struct UnreadOwner {
    title: String,
    why: String,
    /// The position in the list of an object under it that is not ready.
    unready: usize,
}

/// Whether `owner` owns `object`. A Deployment also owns its pods, for when the ReplicaSet between them cannot be read.
pub fn owns(owner: &Object, object: &Object) -> bool {
    let through_replica_set = || {
        let name = format!("{}-{}", owner.meta.name, object.meta.label("pod-template-hash").unwrap_or_default());
        object.meta.owner_references.iter().any(|owner| owner.kind == "ReplicaSet" && owner.name == name)
    };
    let in_reach = owner.meta.namespace.is_empty() || owner.meta.namespace == object.meta.namespace;
    in_reach
        && (object.meta.is_owned_by(owner)
            || owner.kind == Kind::DEPLOYMENT && object.kind == Kind::POD && through_replica_set())
}

pub fn is_custom(kind: &Kind) -> bool {
    kind.api().is_none() && !kind.is_plain_config()
}

/// The objects of `lists` that `root` owns, directly or through other custom resources. What a workload owns is left
/// out, since it is found from that workload.
pub fn descendants<'a>(cluster: &ClusterView<'a>, root: &'a Object, lists: &[&'a [Object]]) -> Descendants<'a> {
    let reader = cluster.reader;
    let indexes: Vec<_> = lists.iter().map(|list| reader.memo(list, || Owners::above(cluster, root, list))).collect();
    let (mut chains, mut hidden) = (Vec::new(), None);
    let mut seen = BTreeSet::from([(&root.kind, &root.meta.name)]);
    let mut pending = vec![vec![root]];
    while let Some(chain) = pending.pop() {
        let owner = chain[chain.len() - 1];
        if chain.len() > LONGEST_CHAIN {
            let why = format!("owners are followed only {LONGEST_CHAIN} deep");
            let summary = format!("The pods under {} were not checked: {why}", root.title());
            hidden = Some(Hidden { summary, what: format!("what is under {}", owner.title()), why });
            continue;
        }
        let below = |object: &'a Object| [&chain[..], &[object]].concat();
        let owned = lists.iter().flat_map(|list| reader.owned_in(list, owner));
        chains.extend(owned.filter(|object| seen.insert((&object.kind, &object.meta.name))).map(below));
        let between = indexes.iter().filter_map(|index| index.by_owner.get(&owner.meta.name)).flatten();
        let between = between.filter_map(|(kind, namespace, name)| {
            cluster.get_scoped_or_not(&cluster.scope(kind.clone(), namespace), name).found()
        });
        let between =
            between.filter(|object| object.meta.is_owned_by(owner) && seen.insert((&object.kind, &object.meta.name)));
        pending.extend(between.map(below));
    }
    let behind_unread_owner = lists.iter().zip(&indexes).find_map(|(list, index)| {
        let tied_by = |clue: &str| index.unread.get(clue).into_iter().flatten();
        // Unless a name ties them, an owner of the root's own kind is its neighbour and not its child.
        let of_vendor = tied_by(&vendor(&root.kind)).filter(|(kind, _)| **kind != root.kind);
        let (owner, unready) = tied_by(&root.meta.name)
            .chain(of_vendor)
            .flat_map(|(_, owners)| owners)
            .map(|owner| (owner, &list[owner.unready]))
            .find(|(_, unready)| !seen.contains(&(&unready.kind, &unready.meta.name)))?;
        let summary = format!(
            "{} is not ready, and may belong to {} through {}, which could not be read",
            unready.title(),
            root.title(),
            owner.title
        );
        Some(Hidden { summary, what: owner.title.clone(), why: owner.why.clone() })
    });
    Descendants { chains, hidden: hidden.or(behind_unread_owner) }
}

impl Owners {
    /// Walks up from each object of the list. `known` has been read already, and is not asked for again.
    fn above<'a>(cluster: &ClusterView<'a>, known: &'a Object, list: &'a [Object]) -> Self {
        let (mut owners, mut visited) = (Self::default(), BTreeSet::new());
        // Each owner is visited once, so the objects that are not ready go first, to be the ones that find it unread.
        let (unready, ready): (Vec<_>, Vec<_>) = list.iter().enumerate().partition(|(_, object)| is_unready(object));
        for (position, leaf) in unready.into_iter().chain(ready) {
            let namespace = &leaf.meta.namespace;
            let mut pending: Vec<_> = custom_owners(leaf).map(|reference| (reference, 1)).collect();
            while let Some((reference, depth)) = pending.pop() {
                let (kind, name) = (reference.kind(), &reference.name);
                if !visited.insert((kind.clone(), name, &reference.uid)) {
                    continue;
                }
                // A file costs nothing to search, so there the limit applies only on the way down.
                let is_too_deep = depth > LONGEST_CHAIN && !cluster.reader.is_file();
                let lookup = match reference.is(known) {
                    true => Lookup::Found(known),
                    false if is_too_deep => {
                        Lookup::Unread(Failure::new(FailureKind::Other, "too many owners to follow"))
                    }
                    false => cluster.get_scoped_or_not(&cluster.scope(kind.clone(), namespace), name),
                };
                if let Some(failure) = lookup.failure().filter(|_| is_unready(leaf)) {
                    let owner =
                        UnreadOwner { title: format!("{}/{name}", kind.name), why: failure.why, unready: position };
                    for clue in clues(&kind, name, leaf) {
                        owners.unread.entry(clue).or_default().entry(kind.clone()).or_default().push(owner.clone());
                    }
                }
                let Some(owner) = lookup.found().filter(|owner| reference.is(owner)) else { continue };
                for above in custom_owners(owner) {
                    let id = (kind.clone(), namespace.clone(), name.clone());
                    owners.by_owner.entry(above.name.clone()).or_default().push(id);
                    pending.push((above, depth + 1));
                }
            }
        }
        owners
    }
}

fn custom_owners(object: &Object) -> impl Iterator<Item = &Owner> {
    object.meta.owner_references.iter().filter(|owner| is_custom(&owner.kind()))
}

fn is_unready(object: &Object) -> bool {
    match (object.pod(), object.workload()) {
        (Some(pod), _) => !pod.is_ready() && pod.status.phase != "Succeeded" && !object.meta.is_deleting(),
        (_, Some(workload)) => object.kind != Kind::CRON_JOB && !workload.is_complete(),
        _ => false,
    }
}

/// The vendor of an unread owner, and the names that a resource above it is likely to have. Operators name what they
/// make after the resource, as `orders-pool-a` after `orders`, and put that name in a label.
fn clues(kind: &Kind, name: &str, leaf: &Object) -> BTreeSet<String> {
    let prefixes = name.match_indices('-').map(|(end, _)| &name[..end]).chain([name]);
    prefixes.map(str::to_owned).chain(leaf.meta.labels.values().cloned()).chain([vendor(kind)]).collect()
}

/// `kafka.strimzi.io` and `core.strimzi.io` both give `.strimzi.io`. The leading dot keeps it apart from any name.
fn vendor(kind: &Kind) -> String {
    let start = kind.group.rmatch_indices('.').nth(1).map_or(0, |(dot, _)| dot + 1);
    format!(".{}", &kind.group[start..])
}
