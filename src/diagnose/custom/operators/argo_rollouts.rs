//! Argo Rollouts: paused steps, aborts and failed analyses.

use super::Operator;
use crate::diagnose::custom::Reading;
use crate::diagnose::custom::convention::{self, number};
use crate::diagnose::finding::{Need, Symptom, from_condition, from_fields, plain};
use crate::diagnose::read::ClusterView;
use crate::model::object::items;
use crate::model::time::parse_duration;
use crate::model::{Condition, Kind, Object, Stamp};
use crate::report::words::instant;
use crate::report::{Code, Evidence, NextStep};

pub struct ArgoRollouts;

impl Operator for ArgoRollouts {
    fn read(&self, object: &Object) -> Option<Reading> {
        read(object)
    }

    fn symptom(&self, cluster: &ClusterView<'_>, object: &Object) -> Option<Symptom> {
        let rules = [invalid, aborted, past_deadline, paused];
        rules.iter().filter(|_| is_rollout(object) && is_observed(object)).find_map(|rule| rule(cluster, object))
    }
}

fn is_rollout(object: &Object) -> bool {
    object.kind.is("argoproj.io", "Rollout")
}

fn is_observed(rollout: &Object) -> bool {
    number(rollout.at("/status/observedGeneration")).is_none_or(|observed| observed >= rollout.meta.generation)
}

fn state(object: &Object) -> Evidence {
    from_fields("status", ["phase", "message"].map(|field| (field, object.at("/status")[field].clone())))
}

fn read(object: &Object) -> Option<Reading> {
    let (status, phase) = (object.at("/status"), object.text_at("/status/phase"));
    let is_run = ["AnalysisRun", "Experiment", "Workflow"].iter().any(|name| object.kind.is("argoproj.io", name));
    if is_run {
        return match phase {
            "" | "Running" => Some(Reading::UnderWay(Evidence::new("status", "running"))),
            "Inconclusive" => Some(Reading::Held(state(object))),
            _ => None,
        };
    }
    if !is_rollout(object) {
        return None;
    }
    let count = |field: &str| status[field].as_i64().unwrap_or(0);
    let wanted = object.at("/spec/replicas").as_i64().unwrap_or(1);
    let is_scaled = count("updatedReplicas") >= wanted && count("availableReplicas") >= wanted;
    Some(match (phase, convention::read(object)) {
        _ if !is_observed(object) => {
            Reading::UnderWay(Evidence::new("status", "its controller has not yet seen the new spec"))
        }
        ("Healthy", _) if object.at("/spec/paused") != true => Reading::Well,
        ("Degraded", _) => Reading::Failing(vec![state(object)], Stamp(None)),
        // Before 1.0 there was no phase.
        ("", Reading::Well) if is_scaled && status["pauseConditions"][0].is_null() => Reading::Well,
        _ => Reading::UnderWay(Evidence::new(
            "status",
            status["message"].as_str().unwrap_or("its pods are being updated"),
        )),
    })
}

fn plugin(cluster: &ClusterView<'_>, rollout: &Object, verb: &[&str]) -> Option<NextStep> {
    cluster.kubectl(&rollout.meta.namespace, &[&["argo", "rollouts"], verb, &[&rollout.meta.name]].concat())
}

/// A Service or template that is not there yet also makes the spec invalid, so this does not block.
fn invalid(cluster: &ClusterView<'_>, rollout: &Object) -> Option<Symptom> {
    let conditions = rollout.conditions();
    let condition = Condition::find(&conditions, "InvalidSpec").filter(|condition| condition.is_true())?;
    let summary = format!("Argo Rollouts does not accept the spec of {}", rollout.title());
    let symptom = Symptom::retrying(Code::ResourceFailing, summary).evidence(from_condition(condition));
    Some(symptom.since(condition.last_transition_time).step(format!("Correct it {}.", cluster.in_source())))
}

/// Nothing but a new revision or a person starts an aborted rollout again.
fn aborted(cluster: &ClusterView<'_>, rollout: &Object) -> Option<Symptom> {
    if rollout.at("/status/abort") != true {
        return None;
    }
    let (since, conditions) = (Stamp::of(rollout.at("/status/abortedAt")), rollout.conditions());
    let progressing = Condition::find(&conditions, "Progressing");
    let summary = format!("{} was aborted, and has gone back to its stable version", rollout.title());
    let symptom = Symptom::blocked(Code::ResourceFailing, summary)
        .evidence(progressing.map_or_else(|| from_fields("status", [("abort", true.into())]), from_condition))
        .evidences(failed_metrics(cluster, rollout))
        .since(since)
        .proven(since)
        .step(format!("Correct or revert the new version {}.", cluster.in_source()));
    Some(symptom.run("This tries the same version again (it writes):", plugin(cluster, rollout, &["retry", "rollout"])))
}

fn past_deadline(cluster: &ClusterView<'_>, rollout: &Object) -> Option<Symptom> {
    let conditions = rollout.conditions();
    let condition = Condition::find(&conditions, "Progressing").filter(|it| it.reason == "ProgressDeadlineExceeded")?;
    let symptom = Symptom::blocked(Code::DeadlineExceeded, format!("{} passed its progress deadline", rollout.title()))
        .evidence(from_condition(condition))
        .since(condition.last_update_time)
        .proven(condition.last_update_time)
        .needs([Need::Health(cluster.reference(rollout))])
        .step("It still finishes if its pods turn ready.");
    Some(symptom.run("To see where it stands:", plugin(cluster, rollout, &["get", "rollout"])))
}

fn paused(cluster: &ClusterView<'_>, rollout: &Object) -> Option<Symptom> {
    let pause = rollout.at("/status/pauseConditions/0");
    if pause.is_null() && rollout.at("/spec/paused") != true && rollout.at("/status/phase") != "Paused" {
        return None;
    }
    let (steps, index) =
        (items(rollout.at("/spec/strategy/canary/steps")), rollout.at("/status/currentStepIndex").as_u64());
    let step = index
        .and_then(|index| Some((index + 1, steps.get(usize::try_from(index).ok()?)?)))
        .filter(|_| !pause.is_null());
    let since = Stamp::of(&pause["startTime"]);
    let length = step
        .map_or(rollout.at("/spec/strategy/blueGreen/autoPromotionSeconds"), |(_, step)| &step["pause"]["duration"]);
    let end = parse_duration(&plain(length)).and_then(|length| since.plus(length.as_secs().try_into().ok()?).0);
    let place = step.map(|(number, _)| format!(" at step {number} of {}", steps.len())).unwrap_or_default();
    let fields = [
        ("reason", pause["reason"].clone()),
        ("step", step.map(|(_, step)| step.clone()).into()),
        ("paused", rollout.at("/spec/paused").clone()),
    ];
    let symptom = Symptom::waiting(Code::ResourceSuspended, format!("{} is paused{place}", rollout.title()))
        .evidence(from_fields("spec and status", fields))
        .evidence(state(rollout))
        .step(end.map_or("It is held until someone promotes it.".into(), |end| {
            format!("It goes on by itself at {}.", instant(end))
        }));
    Some(symptom.since(since).run("This promotes it now (it writes):", plugin(cluster, rollout, &["promote"])))
}

/// What the analysis of the current version measured.
fn failed_metrics(cluster: &ClusterView<'_>, rollout: &Object) -> Vec<Evidence> {
    let runs = cluster.search(Kind::new("argoproj.io", "AnalysisRun"), &rollout.meta.namespace).iter();
    let hash = rollout.text_at("/status/currentPodHash");
    let has_failed = |it: &serde_json::Value| it["phase"] == "Failed" || it["phase"] == "Error";
    let runs = runs.filter(|run| {
        run.meta.is_owned_by(rollout) && run.meta.label("rollouts-pod-template-hash").is_none_or(|it| it == hash)
    });
    let Some(run) = runs.filter(|run| has_failed(run.at("/status"))).max_by_key(|run| run.meta.creation_timestamp)
    else {
        return Vec::new();
    };
    let describe = |metric: &serde_json::Value| {
        let spec = items(run.at("/spec/metrics")).iter().find(|it| it["name"] == metric["name"]).unwrap_or_default();
        let last = items(&metric["measurements"]).iter().rfind(|it| has_failed(it)).unwrap_or_default();
        let fields = [("metric", &metric["name"]), ("value", &last["value"]), ("message", &last["message"])];
        let conditions = ["successCondition", "failureCondition"].map(|field| (field, &spec[field]));
        from_fields(&run.title(), fields.into_iter().chain(conditions).map(|(name, value)| (name, value.clone())))
    };
    let metrics = items(run.at("/status/metricResults")).iter().filter(|metric| has_failed(metric)).take(2);
    [Evidence::new(run.title(), run.text_at("/status/message"))].into_iter().chain(metrics.map(describe)).collect()
}
