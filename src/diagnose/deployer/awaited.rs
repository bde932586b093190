//! `--delete`, `--suspended`, `--degraded` and `--hydrated`: green stands for another state than "rolled out".
//!
//! They combine as in `checkResourceStatus` in <https://github.com/argoproj/argo-cd/blob/v3.4.0/cmd/argocd/commands/app.go>.
//! Any one of `--health`, `--suspended` and `--degraded` will do, `--sync` and `--hydrated` must hold as well, and
//! `--delete` overrules the rest.

use crate::diagnose::finding::{Assessment, Situation};
use crate::model::{Health, Meta, Object};
use crate::report::words::listed;
use crate::report::{self, Code, Outcome, Verdict, headline};
use crate::snapshot::{Aspect, Awaited, Question};

/// Whether the question is about an aspect. With none of this module's flags, that is up to `--sync-only` and `--health-only`.
pub fn asks_for(question: &Question, aspect: Aspect) -> bool {
    match aspect {
        _ if question.awaited.is_empty() || is_deletion(question) => question.only.is_none_or(|only| only == aspect),
        Aspect::Sync => question.awaited.contains(&Awaited::Synced),
        Aspect::Health => !awaited_healths(question).is_empty(),
    }
}

pub fn is_deletion(question: &Question) -> bool {
    question.awaited.contains(&Awaited::Deleted)
}

fn awaited_healths(question: &Question) -> Vec<Health> {
    let all = [
        (Awaited::Healthy, Health::Healthy),
        (Awaited::Suspended, Health::Suspended),
        (Awaited::Degraded, Health::Degraded),
    ];
    all.into_iter().filter(|(state, _)| question.awaited.contains(state)).map(|(_, health)| health).collect()
}

/// How a target's health compares with `--suspended` and `--degraded`.
pub enum HealthGoal {
    /// The usual rules decide: neither flag was given, or `--health` was given too and may yet be met.
    Usual,
    /// The target is in this awaited state.
    Met(Health),
    /// These words say what it still waits for.
    Unmet(String),
}

/// Compares the health with the awaited states, and turns into notes the symptoms that then have no say.
///
/// `healths` holds the target's health, or under `--resource` that of each selected resource, since argocd then demands the
/// state of each. It is empty if no health is known that describes the present spec.
pub fn weigh_health(question: &Question, healths: &[Health], assessment: &mut Assessment) -> HealthGoal {
    let awaited = awaited_healths(question);
    if is_deletion(question) || awaited.iter().all(|health| *health == Health::Healthy) {
        return HealthGoal::Usual;
    }
    let other = healths.iter().copied().filter(|health| !awaited.contains(health)).max();
    let met = awaited
        .iter()
        .rfind(|health| **health != Health::Healthy && healths.contains(health))
        .filter(|_| other.is_none());
    // A failure must not end a wait for Degraded, since it is how the target gets there.
    // A deployer that cannot read its source deploys nothing, so that failure still counts.
    let is_stuck_at_source = assessment.is_stuck_at_source();
    let is_on_its_way = awaited.contains(&Health::Degraded) && assessment.has_failure() && !is_stuck_at_source;
    if met.is_some() || is_on_its_way {
        set_aside(assessment);
    }
    let names = awaited.iter().map(|health| health.name()).collect::<Vec<_>>().join(" or ");
    match met {
        Some(health) => HealthGoal::Met(*health),
        None if awaited.contains(&Health::Healthy) && !is_on_its_way => HealthGoal::Usual,
        None => HealthGoal::Unmet(match other {
            Some(health) => format!("It is {health}, and not yet {}", names),
            None => format!("It is not yet known to be {}", names),
        }),
    }
}

/// Turns all symptoms into notes, except that the revision or the image that was asked for is not there.
pub fn set_aside(assessment: &mut Assessment) {
    let goals = [Code::RevisionPending, Code::ImagePending];
    let pending: Vec<_> = assessment.symptoms.extract_if(.., |symptom| goals.contains(&symptom.finding.code)).collect();
    let templates = std::mem::take(&mut assessment.templates);
    assessment.apply(Situation::NotAskedAbout);
    (assessment.symptoms, assessment.templates) = (pending, templates);
}

/// Applies the flags to a target that exists, once its rows are filled in. `object` is `None` for a group of objects.
/// An Application has had all but `--delete` applied already, from Argo CD's own status.
pub fn apply(question: &Question, object: Option<&Object>, assessment: &mut Assessment, target: &mut report::Target) {
    if is_deletion(question) {
        return still_exists(object, assessment, target);
    }
    if question.awaited.is_empty() || object.is_some_and(|object| object.application().is_some()) {
        return;
    }
    if question.awaited.contains(&Awaited::Hydrated) {
        set_aside(assessment);
        assessment.unverified.push("--hydrated is for Argo CD Applications, and this is none".into());
        target.is_fatal = true;
        return;
    }
    let rows = target.resources.iter().filter(|row| !row.ignored && !row.hook);
    let mut healths: Vec<_> = rows.filter_map(|row| row.health).collect();
    if question.resources.is_empty() {
        healths = health_of_whole(object, healths.into_iter().max(), assessment).into_iter().collect();
    }
    match weigh_health(question, &healths, assessment) {
        HealthGoal::Usual => {}
        HealthGoal::Met(health) => announce(Outcome::Reached(health), assessment, target),
        HealthGoal::Unmet(words) => assessment.under_way.insert(0, words),
    }
}

/// A row is Suspended for any hold and Progressing if a paused workload has a failing pod. Here only a pause is Suspended.
fn health_of_whole(object: Option<&Object>, of_rows: Option<Health>, assessment: &Assessment) -> Option<Health> {
    let mut codes = assessment.symptoms.iter().map(|symptom| symptom.finding.code);
    let is_paused = codes.any(|code| [Code::Paused, Code::ResourceSuspended].contains(&code))
        || object.and_then(Object::workload).is_some_and(|workload| workload.spec.paused || workload.spec.suspend);
    match of_rows {
        Some(Health::Degraded) => of_rows,
        _ if is_paused && object.is_some() => Some(Health::Suspended),
        // Flux has no word for health, and a failure of its own shows in no row.
        _ if object.is_some_and(|object| object.kind.is_deployer()) && assessment.verdict() == Verdict::Blocked => {
            Some(Health::Degraded)
        }
        Some(Health::Suspended) if !is_paused => Some(Health::Progressing),
        _ => of_rows,
    }
}

/// Says what green stands for, if the target is green.
pub fn announce(outcome: Outcome, assessment: &mut Assessment, target: &mut report::Target) {
    if assessment.verdict() == Verdict::Healthy {
        (target.outcome, assessment.is_proved) = (Some(outcome), true);
        assessment
            .notes
            .splice(0..0, headline::outcome(target).map(|words| format!("It {words}, which is what was awaited")));
    }
}

/// Under `--delete`, only what holds up the deletion matters, and a target that exists is never green.
fn still_exists(object: Option<&Object>, assessment: &mut Assessment, target: &mut report::Target) {
    assessment.apply(Situation::Deleting);
    let Some(object) = object else {
        let left = target.resources.iter().filter(|row| !row.ignored && row.health != Some(Health::Missing));
        let left = listed(left.map(|row| row.title()), 3);
        assessment.under_way = Vec::from_iter((!left.is_empty()).then(|| format!("Not yet gone: {left}")));
        return announce(Outcome::Deleted, assessment, target);
    };
    assessment.unverified.clear();
    if !object.meta.is_deleting() {
        assessment.under_way = vec!["It still exists, and is not being deleted".into()];
    } else if object.application().is_none() {
        assessment.under_way = vec![being_deleted(&object.meta)];
    }
}

/// Says that an object is being deleted, and which finalizers it waits for.
pub fn being_deleted(meta: &Meta) -> String {
    match listed(&meta.finalizers, 3) {
        finalizers if finalizers.is_empty() => "It is being deleted".into(),
        finalizers => format!("It is being deleted, and waits for finalizer {finalizers}"),
    }
}
