//! A claim against the volumes that exist, and against the quota.

use rollout_why::testing::Kind;
use serde_json::json;

use super::{case, finds, fixture, lacking, needs};
use crate::case::Case;

fn too_small() -> Case {
    fixture("volume-too-small", "Deployment")
}

fn fitting() -> Case {
    too_small().set("PersistentVolume", "/spec/capacity/storage", "1Gi")
}

#[test]
fn each_way_in_which_a_volume_misses_a_claim_is_named() {
    needs(&too_small(), Kind::VOLUME, "has capacity 100Mi where the claim asks for 1Gi");
    for (field, value, words) in [
        (
            "/spec/accessModes",
            json!(["ReadWriteMany"]),
            "accessModes ReadWriteOnce where the claim asks for ReadWriteMany",
        ),
        ("/spec/volumeMode", json!("Block"), "volumeMode Filesystem where the claim asks for Block"),
        ("/spec/selector", json!({"matchLabels": {"disk": "ssd"}}), "lacks the labels disk=ssd"),
        ("/spec/storageClassName", json!("other"), "has storageClassName"),
    ] {
        finds(fitting().set("PersistentVolumeClaim", field, value).cluster(), &[words]);
    }
    finds(fitting().cluster(), &["!PersistentVolume/"]);
}

#[test]
fn volume_of_a_deleted_claim_is_named_unless_it_was_provisioned() {
    let earlier = json!({"name": "uploads", "namespace": "volume-too-small", "uid": "earlier"});
    let released = fitting().set("PersistentVolume", "/spec/claimRef", earlier).set(
        "PersistentVolume",
        "/status/phase",
        "Released",
    );
    finds(released.cluster(), &["is Released", "remove its claimRef"]);
    let provisioned = json!({"pv.kubernetes.io/provisioned-by": "disks.example.com"});
    finds(released.set("PersistentVolume", "/metadata/annotations", provisioned).cluster(), &["!is Released"]);
}

#[test]
fn claim_of_a_missing_class_or_volume_needs_no_event() {
    let silent = ["Event", "PersistentVolume", "StorageClass"].into_iter().fold(too_small(), lacking);
    let silent = silent.set_ago("PersistentVolumeClaim", "/metadata/lastWritten", 90);
    finds(silent.cluster(), &["needs StorageClass/volume-too-small", "The cluster has no StorageClass."]);
    finds(silent.set("PersistentVolumeClaim", "/spec/volumeName", "gone").cluster(), &["needs PersistentVolume/gone"]);
}

#[test]
fn claim_with_a_provisioner_is_not_compared_with_volumes() {
    assert!(!fixture("volume-never-provisioned", "Deployment").cluster().diagnose().asked_for(&Kind::VOLUME));
}

#[test]
fn quota_is_blamed_for_a_missing_claim_only_if_it_is_full() {
    let refused = case("admission/quota-refused-missing-claim");
    needs(&refused, Kind::QUOTA, "ResourceQuota/claims");
    finds(refused.set("ResourceQuota", "/status/hard/persistentvolumeclaims", "1").cluster(), &["!ResourceQuota"]);
}
