//! A symptom is followed to the object that causes it. Each test runs in a simulated cluster, so a rule has to ask for what it
//! needs.

mod classes;
mod outages;
mod placement;
mod volumes;

use rollout_why::testing::Kind;
use serde_json::{Value, json};

use crate::case::Case;
use crate::recorded::load;
use crate::simulated_cluster::SimulatedCluster;

/// The case, with the first object of a kind as its target.
fn aimed_at(kind: &str, case: Case) -> Case {
    let target = &case.first(kind)["metadata"];
    let named = json!({"named": {"prefix": kind, "name": target["name"]}});
    Case { question: json!({"targets": [named], "namespace": target["namespace"]}), ..case }
}

fn case(name: &str) -> Case {
    aimed_at("Deployment", crate::case::case(name))
}

/// The objects of a fixture, which then answer any query.
fn fixture(name: &str, kind: &str) -> Case {
    let mut recorded = load(name);
    aimed_at(kind, Case { objects: recorded.objects(), time: recorded.time(), question: Value::Null })
}

fn adding(mut case: Case, objects: impl IntoIterator<Item = Value>) -> Case {
    case.objects.extend(objects);
    case
}

fn lacking(mut case: Case, kind: &str) -> Case {
    case.objects.retain(|object| object["kind"] != kind);
    case
}

/// Holds the first finding to texts that it must have, and to those after `!` that it must not.
#[track_caller]
fn finds(cluster: SimulatedCluster, texts: &[&str]) {
    let finding = json!(cluster.diagnose().report.targets[0].findings[0]);
    for text in texts {
        let (is_wanted, words) = text.strip_prefix('!').map_or((true, *text), |words| (false, words));
        assert_eq!(finding.to_string().contains(words), is_wanted, "{text:?} in {finding:#}");
    }
}

/// Forbidding the kind loses the words, and keeps the finding.
#[track_caller]
fn needs(case: &Case, kind: Kind, words: &str) {
    finds(case.cluster(), &[words]);
    finds(case.cluster().forbid(kind), &[&format!("!{words}"), "\"verdict\":\"retrying\""]);
}
