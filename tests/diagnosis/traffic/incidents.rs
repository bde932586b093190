//! Failures that no deploy caused, and what is said to have changed.

use rollout_why::testing::Finding;
use serde_json::json;

use crate::recorded::{Recorded, load};

fn finding(recorded: &Recorded) -> Finding {
    recorded.report().targets.remove(0).findings.remove(0)
}

#[test]
fn config_map_has_its_time_of_change_and_no_secret_is_asked_for() {
    let recorded = load("secret-rotated");
    let changed = recorded.ago(30);
    let recorded = recorded.set("ConfigMap", "/metadata/lastWritten", changed.clone());
    let evidence = json!(finding(&recorded).evidence).to_string();
    assert!(evidence.contains(&format!("ConfigMap/settings: changed at {}", changed.as_str().unwrap())), "{evidence}");
    assert!(!recorded.0["reads"].to_string().contains(r#""kind":"Secret""#));
    let evidence = json!(finding(&recorded.forbid("ConfigMap")).evidence).to_string();
    assert!(evidence.contains("ConfigMap/settings: time of change unknown"), "{evidence}");
}

#[test]
fn rollout_that_completed_between_two_crashes_was_not_healthy() {
    let mut recorded = load("secret-rotated");
    let began = recorded.first("Deployment")["metadata"]["creationTimestamp"].clone();
    let recorded =
        recorded.set("Pod", "/metadata/creationTimestamp", began.clone()).set("Event", "/firstTimestamp", began);
    assert_eq!(finding(&recorded).changed_since.unwrap(), "first rollout: nothing to go back to");
}

#[test]
fn changed_label_or_annotation_of_the_template_is_shown() {
    for (map, key) in [("labels", "config-hash"), ("annotations", "checksum/config")] {
        let mut recorded = load("image-tag-missing");
        let template = recorded.first("Deployment")["spec"]["template"].clone();
        let recorded = recorded.edit("ReplicaSet", |set| {
            let is_current = set["spec"]["template"]["spec"] == template["spec"];
            set["spec"]["template"]["spec"] = template["spec"].clone();
            set["spec"]["template"]["metadata"][map][key] = if is_current { "b2" } else { "a1" }.into();
        });
        let recorded = recorded.edit("Deployment", |it| it["spec"]["template"]["metadata"][map][key] = "b2".into());
        assert_eq!(
            json!(finding(&recorded).changed),
            json!([{"field": format!("metadata.{map}[{key}]"), "from": "a1", "to": "b2"}])
        );
    }
}
