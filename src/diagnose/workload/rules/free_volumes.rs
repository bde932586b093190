//! Compares a claim that no provisioner serves with the PersistentVolumes that exist.
//! <https://github.com/kubernetes/kubernetes/blob/v1.34.0/staging/src/k8s.io/component-helpers/storage/volume/pv_helpers.go>

use serde_json::Value;

use crate::diagnose::read::ClusterView;
use crate::model::json::{items, plain, text};
use crate::model::quantity::quantity;
use crate::model::selector::Selector;
use crate::model::{Kind, Object};
use crate::report::words::listed;

/// A free volume of the claim's class that differs from it in more ways than this was made for something else.
const MOST_DIFFERENCES: usize = 2;

/// The volume that comes closest to fitting a claim.
pub struct Mismatch<'a> {
    pub volume: &'a Object,
    /// How it differs, such as "PersistentVolume/data has capacity 2Gi where the claim asks for 20Gi".
    pub words: String,
    /// Whether it is kept for another claim, or for one that was deleted.
    pub is_taken: bool,
}

/// `None` if no volume comes close, or if one fits and so is not the problem.
pub fn nearest<'a>(cluster: &ClusterView<'a>, claim: &Object) -> Option<Mismatch<'a>> {
    let (scope, named) = (cluster.scope(Kind::VOLUME, ""), claim.text_at("/spec/volumeName"));
    let volumes = match named {
        "" => cluster.optional(&scope, cluster.reader.list(&scope)).found()?,
        name => std::slice::from_ref(cluster.if_readable(Kind::VOLUME, "", name)?),
    };
    let compared = volumes.iter().filter_map(|volume| {
        let (differences, holder) = (differences(claim, volume), holder(claim, volume));
        // Any volume that was provisioned for another claim of the class would otherwise seem to be meant for this one.
        let is_static = volume.meta.annotation("pv.kubernetes.io/provisioned-by").is_none();
        let is_close = match holder {
            Some(_) => differences.is_empty() && is_static,
            None if class_of(volume) != class_of(claim) => differences.len() == 1,
            None => differences.len() <= MOST_DIFFERENCES,
        };
        (is_close || !named.is_empty()).then_some((volume, differences, holder))
    });
    let (volume, differences, holder) = compared.min_by_key(|(volume, differences, holder)| {
        let is_other_class = class_of(volume) != class_of(claim);
        (is_other_class, volume.text_at("/status/phase") == "Bound", differences.len() + usize::from(holder.is_some()))
    })?;
    let is_taken = holder.is_some();
    let how = listed(holder.into_iter().chain(differences), 2);
    (!how.is_empty()).then(|| Mismatch { volume, words: format!("{} {how}", volume.title()), is_taken })
}

/// The beta annotation comes before the field, on claims and on volumes.
pub fn class_of(object: &Object) -> &str {
    let annotated = object.meta.annotation("volume.beta.kubernetes.io/storage-class");
    annotated.unwrap_or_else(|| object.text_at("/spec/storageClassName"))
}

fn differences(claim: &Object, volume: &Object) -> Vec<String> {
    let (wanted, own) = (claim.at("/spec"), volume.at("/spec"));
    let (size, capacity) = (&wanted["resources"]["requests"]["storage"], &own["capacity"]["storage"]);
    let modes = |spec: &Value| listed(items(&spec["accessModes"]).iter().map(plain), 4);
    let has_modes = items(&wanted["accessModes"]).iter().all(|mode| items(&own["accessModes"]).contains(mode));
    let mode = |spec: &Value| spec["volumeMode"].as_str().unwrap_or("Filesystem").to_owned();
    let class = |object| format!("\"{}\"", class_of(object));
    let fields = [
        (class_of(volume) == class_of(claim), "storageClassName", class(volume), class(claim)),
        (quantity(capacity) >= quantity(size), "capacity", plain(capacity), plain(size)),
        (has_modes, "accessModes", modes(own), modes(wanted)),
        (mode(own) == mode(wanted), "volumeMode", mode(own), mode(wanted)),
    ];
    let differing = fields.into_iter().filter(|(fits, ..)| !fits);
    let described =
        differing.map(|(_, field, own, wanted)| format!("has {field} {own} where the claim asks for {wanted}"));
    let selector = Selector::of(&wanted["selector"]);
    described.chain((!selector.matches(&volume.meta.labels)).then(|| format!("lacks the labels {selector}"))).collect()
}

/// A volume keeps the `claimRef` of a claim that was deleted, and does not bind to a new claim of the same name.
fn holder(claim: &Object, volume: &Object) -> Option<String> {
    let field = |name| text(&volume.at("/spec/claimRef")[name]);
    let is_own = field("name") == claim.meta.name
        && field("namespace") == claim.meta.namespace
        && ["", &claim.meta.uid].contains(&field("uid"));
    let other = format!("{}/{}", field("namespace"), field("name"));
    (!field("name").is_empty() && !is_own).then(|| match volume.text_at("/status/phase") {
        "Released" => format!("is Released, and is still kept for the deleted claim {other}"),
        _ => format!("is taken by the claim {other}"),
    })
}
