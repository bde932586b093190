//! A gate judges one deploy. This tells the failures of that deploy from those that were there before it.

use super::revision::is_same;
use crate::diagnose::finding::{Assessment, Situation, Symptom};
use crate::diagnose::read::ClusterView;
use crate::model::{Object, Stamp};
use crate::report::{Code, Finding};

/// The deploy that a deployer's present revision has brought about.
pub struct Deploy {
    /// When it began to be applied. Unknown if the revision had nothing to apply.
    pub began: Stamp,
    /// Whether the deployer itself calls the result healthy.
    pub is_healthy: bool,
    /// The revisions that the deployer is at.
    pub revisions: Vec<String>,
}

/// Weighs the failures of one object in a wait. `was_left_unchanged` is what the deployer says of the object, which counts
/// where the object has no `managedFields`.
pub fn weigh(
    cluster: &ClusterView<'_>,
    deploy: &Deploy,
    object: &Object,
    was_left_unchanged: bool,
    assessment: &mut Assessment,
) {
    let question = cluster.reader.question();
    // Under --or-later the deploy began with the commit that was asked for, and nothing says when that was applied.
    let is_at = |asked: &String| deploy.revisions.iter().any(|revision| is_same(asked, revision));
    let is_start_known = !question.or_later || question.revisions.iter().all(is_at);
    let Some(waiting_since) = question.waiting_since.filter(|_| assessment.has_failure() && is_start_known) else {
        return;
    };
    let began = deploy.began.or(waiting_since.into());
    let is_older = |symptom: &Symptom| !symptom.is_inherited && Stamp(symptom.finding.since).is_before(began);
    // Where old pods still serve, a rollout is unfinished, and what was pushed does not run.
    let stops_serving = |finding: &Finding| {
        finding.serving.is_some_and(|serving| serving.is_down() || serving.old > 0)
            || [Code::NoEndpoints, Code::IngressFailing].contains(&finding.code)
    };
    let written = object.meta.spec_written;
    let is_unchanged = written.is_before(began) || written.0.is_none() && was_left_unchanged;
    if deploy.is_healthy
        && is_unchanged
        && assessment.symptoms.iter().all(|symptom| is_older(symptom) && !stops_serving(&symptom.finding))
    {
        return assessment.apply(Situation::OlderThanDeploy);
    }
    let kind = object.kind.name.to_lowercase();
    for symptom in
        assessment.symptoms.iter_mut().filter(|symptom| is_older(symptom) && symptom.finding.verdict.is_failure())
    {
        let step = format!(
            "This began before the deploy. To let the gate pass all the same, add: --ignore {kind}/{}",
            object.meta.name
        );
        symptom.finding.next.push(step.into());
    }
}
