//! Argo Rollouts: paused steps, aborts and failed analyses.

use super::operator::Operator;
use crate::diagnose::custom::convention;
use crate::diagnose::custom::reading::Reading;
use crate::diagnose::finding::{Need, Symptom, from_condition, from_event, from_fields};
use crate::diagnose::messages::between;
use crate::diagnose::read::ClusterView;
use crate::model::custom::generation;
use crate::model::json::{items, plain};
use crate::model::meta::Owner;
use crate::model::time::parse_duration;
use crate::model::{Condition, Event, Kind, Object, Stamp};
use crate::report::words::instant;
use crate::report::{Code, Evidence, NextStep};

pub struct ArgoRollouts;

impl Operator for ArgoRollouts {
    fn read(&self, cluster: &ClusterView<'_>, object: &Object) -> Option<Reading> {
        read(cluster, object)
    }

    fn is_behind(&self, cluster: &ClusterView<'_>, object: &Object) -> Option<bool> {
        object.is_argo_rollout().then(|| !is_observed(cluster, object))
    }

    fn symptom(&self, cluster: &ClusterView<'_>, object: &Object) -> Option<Symptom> {
        let rules = [invalid, aborted, past_deadline, paused];
        let is_current = object.is_argo_rollout() && is_observed(cluster, object);
        rules.iter().filter(|_| is_current).find_map(|rule| rule(cluster, object))
    }
}

/// Whether the status describes the present pod template. The Deployment that `workloadRef` names is read too, since
/// nothing in the Rollout changes until its controller has noticed an edit there.
fn is_observed(cluster: &ClusterView<'_>, rollout: &Object) -> bool {
    let is_template_newer = || {
        let name = rollout.at("/spec/workloadRef/name").as_str();
        let name = name.filter(|_| rollout.at("/spec/workloadRef/kind") == "Deployment")?;
        let (observed, namespace) =
            (generation(rollout.at("/status/workloadObservedGeneration"))?, &rollout.meta.namespace);
        Some(cluster.if_readable(Kind::DEPLOYMENT, namespace, name)?.meta.generation > observed)
    };
    rollout.is_rollout_observed() && is_template_newer() != Some(true)
}

fn state(object: &Object) -> Evidence {
    from_fields("status", ["phase", "message"].map(|field| (field, object.at("/status")[field].clone())))
}

fn read(cluster: &ClusterView<'_>, object: &Object) -> Option<Reading> {
    let (status, phase) = (object.at("/status"), object.text_at("/status/phase"));
    let is_run = ["AnalysisRun", "Experiment", "Workflow"].iter().any(|name| object.kind.is("argoproj.io", name));
    if is_run {
        return match phase {
            "" | "Running" => Some(Reading::UnderWay(Evidence::new("status", "running"))),
            "Inconclusive" => Some(Reading::Held(state(object))),
            _ => None,
        };
    }
    if !object.is_argo_rollout() {
        return None;
    }
    let count = |field: &str| status[field].as_i64().unwrap_or(0);
    let wanted = object.at("/spec/replicas").as_i64().unwrap_or(1);
    let is_scaled = count("updatedReplicas") >= wanted && count("availableReplicas") >= wanted;
    Some(match (phase, convention::read(cluster, object)) {
        _ if !is_observed(cluster, object) => {
            Reading::UnderWay(Evidence::new("status", "its controller has not yet seen the new spec"))
        }
        ("Healthy", _) if object.at("/spec/paused") != true => Reading::Well,
        ("Degraded", _) if !is_deadline_of_earlier_revision(object) => {
            Reading::Failing(vec![state(object)], Stamp(None))
        }
        // The phase stays Progressing while the new ReplicaSet is refused, as by a policy or a quota.
        _ if let Some(refused) =
            object.conditions().iter().find(|condition| condition.reason == "ReplicaSetCreateError") =>
        {
            Reading::Failing(vec![from_condition(refused)], refused.last_transition_time)
        }
        // Argo Rollouts writes a phase only from version 1.0.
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

/// A Service or AnalysisTemplate that has not been applied yet also makes the spec invalid, so this does not block.
fn invalid(cluster: &ClusterView<'_>, rollout: &Object) -> Option<Symptom> {
    let conditions = rollout.conditions();
    let condition = Condition::find(&conditions, "InvalidSpec").filter(|condition| condition.is_true())?;
    let summary = format!("Argo Rollouts does not accept the spec of {}", rollout.title());
    let symptom = Symptom::retrying(Code::ResourceFailing, summary).evidence(from_condition(condition));
    Some(symptom.since(condition.last_transition_time).step(format!("Correct it {}.", cluster.in_source())))
}

/// The controller keeps `status.abort` until there is a new revision or someone retries, so this blocks. See
/// `CalculatePauseStatus` in <https://github.com/argoproj/argo-rollouts/blob/v1.8.3/rollout/pause.go>.
fn aborted(cluster: &ClusterView<'_>, rollout: &Object) -> Option<Symptom> {
    if rollout.at("/status/abort") != true {
        return None;
    }
    let (since, conditions) = (Stamp::of(rollout.at("/status/abortedAt")), rollout.conditions());
    let progressing = Condition::find(&conditions, "Progressing");
    let summary = format!("{} was aborted, and has gone back to its stable version", rollout.title());
    let run = newest_run(cluster, rollout, &["Failed", "Error"]);
    let step = match run {
        Some(run) if run.at("/status/phase") == "Error" => {
            "The analysis could not measure the new version. Mend its provider or its query, and then retry.".into()
        }
        _ => format!("Correct or revert the new version {}.", cluster.in_source()),
    };
    let symptom = Symptom::blocked(Code::ResourceFailing, summary)
        .evidences(if run.is_none() { warnings_before_abort(cluster, rollout, since) } else { Vec::new() })
        .evidence(progressing.map_or_else(|| from_fields("status", [("abort", true.into())]), from_condition))
        .evidences(run.into_iter().flat_map(measured))
        .since(since)
        .proven(since)
        .step(step);
    Some(symptom.run("This tries the same version again (it writes):", plugin(cluster, rollout, &["retry", "rollout"])))
}

/// The message of a passed deadline names the ReplicaSet that timed out.
fn is_deadline_of_earlier_revision(rollout: &Object) -> bool {
    let conditions = rollout.conditions();
    let condition =
        Condition::find(&conditions, "Progressing").filter(|condition| condition.reason == "ProgressDeadlineExceeded");
    let set = condition.and_then(|condition| between(&condition.message, "ReplicaSet \"", "\""));
    set.is_some_and(|name| !name.ends_with(rollout.text_at("/status/currentPodHash")))
}

fn past_deadline(cluster: &ClusterView<'_>, rollout: &Object) -> Option<Symptom> {
    let conditions = rollout.conditions();
    let condition = Condition::find(&conditions, "Progressing")
        .filter(|condition| condition.reason == "ProgressDeadlineExceeded")?;
    if is_deadline_of_earlier_revision(rollout) {
        return None;
    }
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
    let is_paused_by_hand = rollout.at("/spec/paused") == true;
    // A promotion clears `pauseConditions`, and the phase stays Paused until the controller has seen that. See
    // `IsUnpausing` in <https://github.com/argoproj/argo-rollouts/blob/v1.8.3/utils/rollout/rolloututil.go>.
    let says_paused = rollout.at("/status/phase") == "Paused" && rollout.at("/status/controllerPause") != true;
    if pause.is_null() && !is_paused_by_hand && !says_paused {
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
    // `autoPromotionSeconds` has no effect when `autoPromotionEnabled` is false, and no timer ends a pause that a person
    // or an inconclusive analysis began. See `CompletedBlueGreenPause` in
    // <https://github.com/argoproj/argo-rollouts/blob/v1.8.3/rollout/pause.go>.
    let is_inconclusive = plain(&pause["reason"]).starts_with("Inconclusive");
    let needs_person =
        is_paused_by_hand || rollout.at("/spec/strategy/blueGreen/autoPromotionEnabled") == false || is_inconclusive;
    let end = parse_duration(&plain(length))
        .filter(|length| !needs_person && !length.is_zero())
        .and_then(|length| since.plus(length.as_secs().try_into().ok()?).0);
    let place = step.map(|(number, _)| format!(" at step {number} of {}", steps.len())).unwrap_or_default();
    let fields = [
        ("reason", pause["reason"].clone()),
        ("step", step.map(|(_, step)| step.clone()).into()),
        ("paused", rollout.at("/spec/paused").clone()),
    ];
    let symptom = Symptom::waiting(Code::ResourceSuspended, format!("{} is paused{place}", rollout.title()))
        .evidence(from_fields("spec and status", fields))
        .evidence(state(rollout))
        .evidences(
            is_inconclusive
                .then(|| newest_run(cluster, rollout, &["Inconclusive"]))
                .flatten()
                .into_iter()
                .flat_map(measured),
        )
        .step(end.map_or("It is held until someone promotes it.".into(), |end| {
            format!("It goes on by itself at {}.", instant(end))
        }));
    Some(symptom.since(since).run("This promotes it now (it writes):", plugin(cluster, rollout, &["promote"])))
}

/// The newest analysis of the current revision that has ended in one of these phases. An Experiment owns the runs of its step.
fn newest_run<'a>(cluster: &ClusterView<'a>, rollout: &Object, phases: &[&str]) -> Option<&'a Object> {
    let hash = rollout.text_at("/status/currentPodHash");
    let is_of_experiment =
        |owner: &Owner| owner.kind == "Experiment" && owner.name.starts_with(&format!("{}-{hash}-", rollout.meta.name));
    let is_current = |run: &&Object| {
        run.meta.is_owned_by(rollout) && run.meta.label("rollouts-pod-template-hash").is_none_or(|text| text == hash)
            || run.meta.owner_references.iter().any(is_of_experiment)
    };
    let runs =
        cluster.search(Kind::new("argoproj.io", "AnalysisRun"), &rollout.meta.namespace).iter().filter(is_current);
    runs.filter(|run| phases.contains(&run.text_at("/status/phase"))).max_by_key(|run| run.meta.creation_timestamp)
}

/// An abort under `progressDeadlineAbort` overwrites the condition that told of the deadline, and removes the new pods. Only
/// events still tell of either. See `calculateRolloutConditions` in
/// <https://github.com/argoproj/argo-rollouts/blob/v1.8.3/rollout/sync.go>.
fn warnings_before_abort(cluster: &ClusterView<'_>, rollout: &Object, aborted: Stamp) -> Vec<Evidence> {
    let set = format!("{}-{}", rollout.meta.name, rollout.text_at("/status/currentPodHash"));
    let about = |kind, name: &str| cluster.events_named(&rollout.meta.namespace, kind, name).unwrap_or_default();
    let is_of_abort =
        |event: &Event| event.is_warning() && event.message.contains(&set) && !event.last().is_before(aborted.plus(-1));
    let of_rollout = cluster.events(rollout).into_iter().rfind(|event| is_of_abort(event));
    let of_set = about("ReplicaSet", &set);
    let pod = of_set.iter().rev().find_map(|event| event.message.strip_prefix("Created pod: "));
    let of_pod = pod.map(|pod| about("Pod", pod)).unwrap_or_default();
    // Where a person has aborted, a pod's warning may have nothing to do with it.
    let of_pods = of_set.iter().chain(&of_pod).filter(|event| event.is_warning()).rev().take(2);
    of_pods.filter(|_| of_rollout.is_some()).chain(&of_rollout).map(|event| from_event(event)).collect()
}

/// What an analysis measured, for the metrics that gave it its phase.
fn measured(run: &Object) -> Vec<Evidence> {
    let is_decisive = |value: &serde_json::Value| value["phase"] == *run.at("/status/phase");
    let describe = |metric: &serde_json::Value| {
        let spec =
            items(run.at("/spec/metrics")).iter().find(|item| item["name"] == metric["name"]).unwrap_or_default();
        let last = items(&metric["measurements"]).iter().rfind(|item| is_decisive(item)).unwrap_or_default();
        let fields = [("metric", &metric["name"]), ("value", &last["value"]), ("message", &last["message"])];
        let conditions = ["successCondition", "failureCondition"].map(|field| (field, &spec[field]));
        from_fields(&run.title(), fields.into_iter().chain(conditions).map(|(name, value)| (name, value.clone())))
    };
    let metrics = items(run.at("/status/metricResults")).iter().filter(|metric| is_decisive(metric)).take(2);
    [Evidence::new(run.title(), run.text_at("/status/message"))].into_iter().chain(metrics.map(describe)).collect()
}
