//! The claims that a change creates, by itself or through a StatefulSet.

use serde_json::Value;

use super::change::{ChangeSet, Manifest};
use super::obstacles::Obstacles;
use super::plan::Plan;
use super::quota::Demand;
use super::{references, refusal, trial, usage};
use crate::diagnose::messages::Missing;
use crate::model::json::{items, text};
use crate::model::{Kind, Object};
use crate::report::Evidence;
use crate::snapshot::Trial;

/// The claims of later ordinals are not counted.
const MOST_ORDINALS: u64 = 10_000;

/// Tries one of the claims that each of a StatefulSet's templates has yet to make. `may_try` is false if the set itself
/// could not be tried.
pub fn check_templates<'c>(
    change: &'c ChangeSet<'_>,
    set: &'c Manifest<'c>,
    stored: &Value,
    plan: Plan,
    may_try: bool,
    obstacles: &mut Obstacles,
) -> Vec<Demand<'c>> {
    let (templates, what) =
        (items(&stored["spec"]["volumeClaimTemplates"]), format!("the new claims of {}", set.title()));
    if templates.is_empty() || obstacles.read(&what, change.list(Kind::CLAIM, &set.namespace)).is_none() {
        return Vec::new();
    }
    let mut demands = Vec::new();
    for (index, template) in templates.iter().enumerate() {
        let name = |ordinal: u64| format!("{}-{}-{ordinal}", text(&template["metadata"]["name"]), set.name());
        let live = |ordinal| change.get(&Kind::CLAIM, &set.namespace, &name(ordinal)).found();
        let ordinals = plan.first_ordinal..plan.first_ordinal.saturating_add(plan.wanted.min(MOST_ORDINALS));
        if let Some(unbound) =
            ordinals.clone().filter_map(live).find(|object| object.text_at("/status/phase") == "Pending")
        {
            check_class(change, set, &unbound.to_value(), obstacles);
        }
        let is_declared = |ordinal| change.find(&Kind::CLAIM, &set.namespace, &name(ordinal)).is_some();
        let lacking: Vec<_> = ordinals.filter(|it| live(*it).is_none() && !is_declared(*it)).collect();
        let Some(&ordinal) = lacking.first() else { continue };
        let sent = may_try.then(|| trial::send(change, set, Trial::Claim { template: index, ordinal }));
        if sent.as_ref().is_some_and(|sent| refusal::judge(change, set, &what, sent, obstacles)) {
            continue;
        }
        let claim = sent.and_then(|sent| sent.object()).map_or_else(|| template.clone(), Object::to_value);
        check_class(change, set, &claim, obstacles);
        demands.push(Demand::of_objects(set, Kind::CLAIM, usage::of_claim(&claim), lacking.len() as u64));
    }
    demands
}

/// A claim can do without its StorageClass if a volume that names the same class is there for it.
pub fn check_class(change: &ChangeSet<'_>, user: &Manifest<'_>, claim: &Value, obstacles: &mut Obstacles) {
    let (kind, name) = (Kind::new("storage.k8s.io", "StorageClass"), text(&claim["spec"]["storageClassName"]));
    let is_declared = |volume: &Manifest<'_>| volume.value["spec"]["storageClassName"] == name;
    if name.is_empty()
        || !text(&claim["spec"]["volumeName"]).is_empty()
        || change.find(&kind, "", name).is_some()
        || change.of_kind(&Kind::VOLUME).any(is_declared)
        || !matches!(obstacles.read(format!("StorageClass/{name}"), change.get(&kind, "", name)), Some(None))
    {
        return;
    }
    let Some(volumes) = obstacles.read(format!("the volumes for {}", user.title()), change.list(Kind::VOLUME, ""))
    else {
        return;
    };
    let is_free = |object: &Object| {
        object.text_at("/spec/storageClassName") == name && object.text_at("/status/phase") == "Available"
    };
    if !volumes.unwrap_or_default().iter().any(is_free) {
        let evidence = Evidence::new("claim", format!("storageClassName: {name}"));
        obstacles.found(references::absent(change, user, &Missing { kind, name, key: None }, None, evidence));
    }
}
