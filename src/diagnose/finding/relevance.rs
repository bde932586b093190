//! Decides whether a symptom counts, may yet be cured, or is only a note. Callers say what situation it is in.

use std::collections::BTreeSet;

use super::{Assessment, Symptom};
use crate::diagnose::read::STALL_SECONDS;
use crate::model::Stamp;
use crate::report::{Code, Reference};

/// These keep a deployer from reading its source, and so from ever seeing a newer revision.
const BEFORE_THE_SOURCE: [Code; 5] =
    [Code::RepoError, Code::ManifestError, Code::SpecInvalid, Code::ClusterUnreachable, Code::NotReconciled];

/// What a deployer is doing, as far as that bears on the symptoms under it. Each deployer builds it once.
pub struct DeployState {
    pub freshness: Freshness,
    pub phase: Phase,
    /// Whether a newer revision is waiting to replace the one that was applied.
    pub newer_waits: bool,
}

/// Whether the deployer's status describes its present spec and source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    Current,
    /// The deployer is expected to look again soon.
    Stale,
    /// The deployer was told not to look, so nothing newer is coming.
    Suspended,
}

/// The deployer's latest attempt to apply its resources.
pub enum Phase {
    NeverRan,
    Applying { began: Stamp, not_reached: BTreeSet<Reference> },
    Ended { began: Stamp, at: Stamp },
}

/// Something that is true of a group of symptoms, and that may keep some of them from counting.
#[derive(Clone, Copy)]
pub enum Situation<'s> {
    /// The workload's own status says that its rollout is complete.
    RolloutComplete,
    /// The workload is one run under this owner, such as a backup's Job. `is_well` is what the owner's status says.
    RunOf { owner: &'s str, is_well: bool },
    /// The resource is marked as having no say in the verdict.
    Ignored,
    /// `--sync-only` or `--health-only` leaves it out of the question.
    NotAskedAbout,
    /// The resource is no longer in the source, or is a hook of an earlier sync.
    LeftOver,
    /// The deployer will make a failed Job again when it retries.
    WillRetry,
    /// The deployer is being deleted, so only what holds up the deletion matters.
    Deleting,
    /// The deployer may be about to replace what is failing.
    Deploying { state: &'s DeployState, now: Stamp },
    /// The deployer has not yet seen what `--revision` asks for. `is_error_older` says that a manifest error is known to
    /// be of another revision.
    GoalNotSeen { deployer: &'s Reference, is_error_older: bool },
    /// Some workloads do not yet have an image that `--image` asks for. The `updated` resources have it.
    ImageNotSeen { updated: &'s BTreeSet<Reference> },
    /// The object does not yet hold what `-f` declares, so the manifest may be the fix.
    BeforeTheManifest,
    /// The failure was there before the deploy that a wait judges, which did not touch its object, and it stops no serving.
    OlderThanDeploy,
    /// A sweep has found a pod that failed, and that nothing deploys or will run again.
    Finished,
    /// This child deployer follows the target's branch, and has not looked at the newest commit.
    ChildIsBehind { deployer: &'s Reference },
}

enum Relevance {
    Counts,
    /// It counts, but cannot be `blocked`, since something that is still to come may cure it.
    MayBeCured,
    /// It becomes a note that starts with these words.
    Note(String),
    Dropped,
}

fn relevance(symptom: &Symptom, situation: Situation<'_>) -> Relevance {
    let (code, note) = (symptom.finding.code, |preface: &str| Relevance::Note(preface.to_owned()));
    let is_before_source =
        |deployer: &Reference| BEFORE_THE_SOURCE.contains(&code) && symptom.finding.resource == *deployer;
    match situation {
        Situation::RolloutComplete if code == Code::DeletionStuck => note("Left from an earlier rollout"),
        Situation::LeftOver if code != Code::DeletionStuck => note("Left from an earlier rollout"),
        Situation::RunOf { owner, is_well: true } if code == Code::JobFailed => {
            Relevance::Note(format!("{owner} says that it is well"))
        }
        Situation::OlderThanDeploy => note("From before this deploy"),
        Situation::Ignored => note("Does not count"),
        Situation::NotAskedAbout => note("Not asked about"),
        Situation::WillRetry if code == Code::JobFailed && !symptom.is_inherited => Relevance::MayBeCured,
        Situation::Deleting if ![Code::DeletionStuck, Code::NodeNotReady].contains(&code) => Relevance::Dropped,
        Situation::Deploying { state, now } if symptom.finding.verdict.is_failure() && state.may_cure(symptom, now) => {
            Relevance::MayBeCured
        }
        Situation::GoalNotSeen { deployer, .. } if !is_before_source(deployer) => note("Before the revision asked for"),
        Situation::ImageNotSeen { updated } if updated.contains(&symptom.finding.resource) => Relevance::Counts,
        Situation::ImageNotSeen { .. } if BEFORE_THE_SOURCE.contains(&code) => Relevance::MayBeCured,
        Situation::ImageNotSeen { .. } => note("Before the image asked for"),
        Situation::BeforeTheManifest if symptom.finding.verdict.is_failure() => Relevance::MayBeCured,
        Situation::Finished if code != Code::DeletionStuck => note("Has finished"),
        Situation::ChildIsBehind { deployer } if !is_before_source(deployer) => note("Of an earlier commit"),
        Situation::GoalNotSeen { is_error_older: true, .. } | Situation::ChildIsBehind { .. }
            if code == Code::ManifestError =>
        {
            Relevance::MayBeCured
        }
        _ => Relevance::Counts,
    }
}

impl DeployState {
    fn may_cure(&self, symptom: &Symptom, now: Stamp) -> bool {
        let is_outdated = match &self.phase {
            Phase::NeverRan => false,
            Phase::Applying { began, not_reached } => {
                symptom.proven.is_before(*began) || not_reached.contains(&symptom.finding.resource)
            }
            // The workload's controller needs a moment to react to what was applied.
            Phase::Ended { began, at } => {
                symptom.proven.is_before(*began) && at.seconds_until(now).is_some_and(|age| age < STALL_SECONDS)
            }
        };
        self.newer_waits || self.freshness == Freshness::Stale || is_outdated
    }
}

impl Assessment {
    /// Whether a symptom keeps a deployer from reading its source.
    pub fn is_stuck_at_source(&self) -> bool {
        self.symptoms.iter().any(|symptom| BEFORE_THE_SOURCE.contains(&symptom.finding.code))
    }

    /// Turns the symptoms that do not count into notes, and lowers those that may yet be cured.
    pub fn apply(&mut self, situation: Situation<'_>) {
        let mut noted: BTreeSet<_> = self.notes.iter().cloned().collect();
        self.symptoms.retain_mut(|symptom| match relevance(symptom, situation) {
            Relevance::Counts => true,
            Relevance::MayBeCured => {
                symptom.at_most_retrying();
                symptom.finding.may_be_replaced = true;
                true
            }
            Relevance::Note(preface) => {
                let note = format!("{preface}: {} [{}]", symptom.finding.summary, symptom.finding.code.name());
                self.notes.extend(noted.insert(note.clone()).then_some(note));
                false
            }
            Relevance::Dropped => false,
        });
        // Where a failure would not count, neither does the possibility of one.
        match situation {
            Situation::Finished | Situation::OlderThanDeploy => self.under_way.clear(),
            Situation::LeftOver => {
                self.unverified.clear();
                self.templates.clear();
            }
            Situation::Ignored | Situation::NotAskedAbout => {
                // What the user has left out needs no proof.
                *self = Self { is_proved: true, notes: std::mem::take(&mut self.notes), ..Self::default() };
            }
            Situation::RunOf { .. } | Situation::GoalNotSeen { .. } | Situation::ChildIsBehind { .. } => {
                self.unverified.clear()
            }
            Situation::ImageNotSeen { .. }
            | Situation::BeforeTheManifest
            | Situation::RolloutComplete
            | Situation::WillRetry
            | Situation::Deleting
            | Situation::Deploying { .. } => {}
        }
    }
}
