//! Judges the status of a kind that has no rule of its own, by the conventions that most operators follow.

use super::conditions::Conditions;
use super::fields;
use super::reading::{Reading, Sign};
use super::vocabulary::{Sense, mentions};
use crate::diagnose::finding::from_fields;
use crate::diagnose::read::{ClusterView, STALL_SECONDS};
use crate::model::{Condition, Object, Stamp};
use crate::report::Evidence;

/// How long a resource may be not ready while its status also shows work under way. A rolling restart of a database
/// takes minutes, and a pod that fails meanwhile is reported by the rules for pods.
const WORK_SECONDS: i64 = 15 * 60;

/// How long a running controller may take to write the first status of a new resource.
const FIRST_STATUS_SECONDS: i64 = 10;

/// How long the first pods of a new resource may take to serve.
const FIRST_START_SECONDS: i64 = 3 * 60;

pub fn read(cluster: &ClusterView<'_>, object: &Object) -> Reading {
    read_without(cluster, object, |_| false)
}

/// Reads the status as if it lacked the conditions that an operator's own rule accounts for.
pub fn read_without(cluster: &ClusterView<'_>, object: &Object, is_left_out: impl Fn(&Condition) -> bool) -> Reading {
    if let Some(held) = suspension(object) {
        return Reading::Held(held);
    }
    if awaits_first_status(cluster, object) {
        return Reading::UnderWay(Evidence::new("status", "it is new, and has no status yet"));
    }
    let mut signs = signs(cluster, object, is_left_out);
    if signs.iter().any(|sign| sign.sense == Sense::Good && !sign.is_partial) {
        signs.retain(|sign| !sign.is_partial);
    }
    let worst = signs.iter().map(|sign| sign.sense).max().unwrap_or(Sense::Neutral);
    let saying = |sense| signs.iter().filter(move |sign| sign.sense == sense);
    // A phase that says what is held is more use than a condition, so the last sign is quoted for it.
    let (Some(first), Some(last)) = (saying(worst).next(), saying(worst).next_back()) else { return Reading::Silent };
    let since = Stamp(saying(worst).filter_map(|sign| sign.since.0).min());
    let said =
        |senses: &[Sense]| senses.iter().flat_map(|it| saying(*it)).take(3).map(|sign| sign.evidence.clone()).collect();

    let is_starting = cluster.is_within(object.meta.creation_timestamp, FIRST_START_SECONDS)
        && saying(Sense::Bad).all(|sign| sign.is_true_at_start);
    match worst {
        Sense::Bad if is_starting => Reading::UnderWay(first.evidence.clone()),
        Sense::Bad => Reading::Failing(said(&[Sense::Bad, Sense::Unready]), since),
        Sense::Held => Reading::Held(last.evidence.clone()),
        // CloudNativePG, for one, keeps Ready false in every phase but the healthy one:
        // <https://github.com/cloudnative-pg/cloudnative-pg/blob/v1.26.0/pkg/resources/status/transactions.go>.
        Sense::Unready => {
            let work = saying(Sense::Busy).next();
            let is_under_way =
                match work.is_some() || fields::suggest_work(object) || Conditions::of(object).suggest_work() {
                    true => !cluster.has_lasted(since, WORK_SECONDS),
                    false => cluster.is_within(since.or(object.meta.creation_timestamp), STALL_SECONDS),
                };
            match is_under_way {
                true => Reading::UnderWay(work.unwrap_or(first).evidence.clone()),
                false => Reading::Failing(said(&[Sense::Unready, Sense::Busy]), since),
            }
        }
        Sense::Busy => Reading::UnderWay(first.evidence.clone()),
        Sense::Good => Reading::Well,
        Sense::Neutral => Reading::Silent,
    }
}

/// An object does not say whether its kind has a status. So a new one without a status is given a moment to get one,
/// unless the kind is known to need none.
fn awaits_first_status(cluster: &ClusterView<'_>, object: &Object) -> bool {
    !object.has_status()
        && cluster.is_within(object.meta.creation_timestamp, FIRST_STATUS_SECONDS)
        && object.kind.api().is_none()
        && !object.is_only_configuration()
}

/// What the status says about the present spec.
fn signs(cluster: &ClusterView<'_>, object: &Object, is_left_out: impl Fn(&Condition) -> bool) -> Vec<Sign> {
    let mut conditions = Conditions::of(object);
    // A resource that is scaled to zero is not meant to be available.
    let wants_no_pods = object.at("/spec/replicas") == 0;
    let is_moot = |condition: &Condition| {
        wants_no_pods
            && (condition.r#type == "Available"
                || condition.r#type == "Ready" && mentions(&condition.reason, &["zero", "scaled"]))
    };
    conditions.drop_leftovers(|since| cluster.has_lasted(since, STALL_SECONDS));
    conditions.current.retain(|condition| !is_moot(condition) && !is_left_out(condition));
    let mut signs = conditions.signs();
    if !object.has_status_of_earlier_spec() {
        // Beside Ready=True, a phase such as `Pending` usually describes something else, such as the next backup.
        let is_ready = conditions.is_ready() && !conditions.has_work_after_ready();
        signs.extend(fields::signs(object).into_iter().filter(|sign| !is_ready || sign.sense != Sense::Busy));
    }
    let of_conditions = conditions.outdated.map(|it| ("observedGeneration", it));
    if let Some((field, observed)) = object.outdated_generation().or(of_conditions) {
        let text = format!("{observed}, of generation {}", object.meta.generation);
        let evidence = from_fields("status", [(field, text.into())]);
        signs.push(Sign {
            sense: Sense::Busy,
            evidence,
            since: Stamp(None),
            is_partial: false,
            is_true_at_start: false,
        });
    }
    signs
}

fn suspension(object: &Object) -> Option<Evidence> {
    let fields = ["suspend", "suspended", "paused", "pause", "updateStrategy/paused"];
    let field = fields.into_iter().find(|field| object.at(&format!("/spec/{field}")) == true)?;
    Some(from_fields("spec", [(&*field.replace('/', "."), true.into())]))
}
