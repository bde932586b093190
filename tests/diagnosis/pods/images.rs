//! Failed pulls, in the words of other runtimes and registries.

use super::{Judged, case};
use crate::recorded::load;

/// Gives the error of a pull of `registry.example.com/api:1.1.0`.
fn pulled(error: &str) -> Judged {
    let message = format!("Failed to pull image \"registry.example.com/api:1.1.0\": {error}");
    case("images/crio-no-platform").reworded("no image found in", &message).judged()
}

#[test]
fn attempt_that_found_no_tag_outweighs_one_that_was_refused() {
    let refusal = "initializing source docker://registry.example.com/api:1.1.0: unauthorized: authentication required";
    pulled(&format!("[{refusal}, reading manifest 1.1.0 in registry.example.com/api: manifest unknown]"))
        .is("retrying image-not-found");
    pulled(&format!("[{refusal}, {refusal}]")).is("retrying image-unauthorized");
}

#[test]
fn missing_platform_is_told_from_a_missing_tag() {
    pulled("no matching manifest for linux/arm64/v8 in the manifest list entries")
        .is("retrying image-not-found")
        .says("kubernetes.io/arch")
        .never_says("Push that image");
    pulled("unknown: Tag 1.1.0 was deleted or has expired. To pull, revive via time machine")
        .is("retrying image-not-found")
        .says("Push that image")
        .never_says("kubernetes.io/arch");
}

#[test]
fn only_a_registry_that_did_not_answer_is_called_out_of_reach() {
    const REACH: &str = "nodes reach the registry";
    pulled("toomanyrequests: Rate exceeded").says("rate limit").never_says(REACH);
    pulled("write /var/lib/containers/storage/1: no space left on device").says("disk space").never_says(REACH);
    pulled("received unexpected HTTP status: 502 Bad Gateway").says("registry's status").never_says(REACH);
    pulled("pinging container registry: dial tcp 10.0.0.9:443: i/o timeout").says(REACH);
}

#[test]
fn invalid_name_that_has_been_replaced_does_not_block() {
    let replaced = load("image-name-invalid").set("Pod", "/spec/containers/0/image", "registry.example.com/api:2");
    Judged(replaced.report()).is("retrying image-invalid");
    Judged(load("image-name-invalid").report()).is("blocked image-invalid");
}
