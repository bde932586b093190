//! Remembers how Jobs ended, so that a Job that is deleted once it has finished still counts as it ended.
//!
//! With `ttlSecondsAfterFinished: 0` a Job is gone within milliseconds of its last status:
//! <https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/ttlafterfinished/ttlafterfinished_controller.go>.
//! Its last state is taken from a read, from the watch or from its events, and is put back into the snapshot. The
//! diagnosis then treats it like any finished Job.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;
use serde_json::json;

use crate::model::selector::Selector;
use crate::model::{Kind, Object, Time};
use crate::snapshot::{Answer, Cluster, Query, Scope, Snapshot};

/// Events are written in the background, so the last one of a Job that is gone is looked for this long.
const EVENT_DELAY: TimeDelta = TimeDelta::seconds(5);
/// The reasons of the warning that the Job controller writes when it marks a Job as failed. See `recordJobFinished` in
/// <https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/job/job_controller.go>.
const FAILURES: [&str; 5] =
    ["BackoffLimitExceeded", "DeadlineExceeded", "PodFailurePolicy", "FailedIndexes", "MaxFailedIndexesExceeded"];

#[derive(Default)]
pub struct Jobs {
    known: BTreeMap<JobId, Job>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct JobId {
    cluster: Cluster,
    namespace: String,
    name: String,
}

struct Job {
    /// Its last known state, without a `deletionTimestamp`.
    object: Object,
    has_ttl: bool,
    was_running: bool,
    /// Since when it has been gone without a known end.
    missed_since: Option<Time>,
    are_events_unreadable: bool,
}

fn has_ended(job: &Object) -> bool {
    job.workload().is_some_and(|job| job.is_complete() || job.job_failure().is_some())
}

impl Jobs {
    /// Takes note of one state of a Job. A Job that has an owner is left to its owner's status.
    pub fn note(&mut self, cluster: &Cluster, object: &Object) {
        if object.kind != Kind::JOB || !object.meta.owner_references.is_empty() {
            return;
        }
        let id = JobId::of(cluster, object);
        let earlier = self.known.get(&id).filter(|job| job.object.meta.uid == object.meta.uid);
        let is_no_newer =
            |job: &Job| has_ended(&job.object) || job.object.meta.resource_version == object.meta.resource_version;
        if earlier.is_some_and(is_no_newer) {
            return;
        }
        let mut value = object.to_value();
        value["metadata"].as_object_mut().map(|metadata| metadata.remove("deletionTimestamp"));
        let job = Job {
            has_ttl: value["spec"]["ttlSecondsAfterFinished"].is_number(),
            was_running: earlier.is_some() || !has_ended(object),
            object: Object::new(value),
            missed_since: None,
            are_events_unreadable: false,
        };
        self.known.insert(id, job);
    }

    /// Takes note of the snapshot's Jobs, and gives the reads of events that may tell how the missing ones ended.
    pub fn note_all(&mut self, snapshot: &Snapshot) -> BTreeSet<Query> {
        for (query, answer) in &snapshot.answers {
            let Some(scope) = query.scope().filter(|scope| scope.kind == Kind::JOB) else { continue };
            answer.objects().iter().for_each(|object| self.note(&scope.cluster, object));
        }
        let missing: BTreeSet<_> = self.missing(snapshot).into_values().flatten().collect();
        let unexplained = self.known.iter_mut().filter(|(id, job)| missing.contains(id) && !has_ended(&job.object));
        let is_recent = |job: &mut Job| snapshot.time - *job.missed_since.get_or_insert(snapshot.time) < EVENT_DELAY;
        unexplained.filter_map(|(id, job)| is_recent(job).then(|| id.events())).collect()
    }

    /// Puts the Jobs that have ended back into the answers that lack them. Returns whether any answer has changed.
    pub fn restore(&mut self, snapshot: &mut Snapshot) -> bool {
        for (id, job) in self.known.iter_mut().filter(|(_, job)| job.missed_since.is_some()) {
            snapshot.answers.get(&id.events()).into_iter().for_each(|events| job.read_events(events));
        }
        let mut has_changed = false;
        for (query, ids) in self.missing(snapshot) {
            let ended = ids.iter().map(|id| &self.known[id].object).filter(|job| has_ended(job));
            let ended: BTreeMap<_, _> = ended.map(|job| (&job.meta.uid, job)).collect();
            if !ended.is_empty() {
                let others =
                    snapshot.answers[&query].objects().iter().filter(|object| !ended.contains_key(&object.meta.uid));
                let objects =
                    others.chain(ended.values().copied()).map(|object| Object::new(object.to_value())).collect();
                snapshot.insert(query, Answer::Objects(objects));
                has_changed = true;
            }
        }
        has_changed
    }

    /// The title of a Job that deleted itself and may have failed. If its events were read and tell of no end, someone
    /// deleted it while it ran, and it no longer counts.
    pub fn unexplained(&self, now: Time) -> Option<String> {
        let is_in_doubt = |job: &&Job| {
            let is_open = |since| job.are_events_unreadable || now - since < EVENT_DELAY;
            job.has_ttl && job.missed_since.is_some_and(is_open) && !has_ended(&job.object)
        };
        self.known.values().find(is_in_doubt).map(|job| job.object.title())
    }

    /// For each answer, the known Jobs that it would hold if they had not been deleted.
    fn missing(&self, snapshot: &Snapshot) -> BTreeMap<Query, Vec<JobId>> {
        let mut missing = BTreeMap::new();
        for (query, answer) in &snapshot.answers {
            let Some(scope) = query.scope().filter(|scope| scope.kind == Kind::JOB) else { continue };
            let is_whole = matches!(query, Query::List { .. } | Query::ListLabelled { .. }) || query.name().is_some();
            if !is_whole || !matches!(**answer, Answer::Objects(_) | Answer::Absent) {
                continue;
            }
            let present: BTreeMap<_, _> =
                answer.objects().iter().map(|object| (JobId::of(&scope.cluster, object), object)).collect();
            let selector = query.selector().map(Selector::parse);
            let is_missing = |(id, job): &(&JobId, &Job)| {
                // In a list, a Job without a TTL has been deleted on purpose, such as to clear its failure.
                let is_asked_for =
                    query.name().map_or(job.has_ttl, |text| text == id.name && (job.has_ttl || job.was_running));
                let has_labels = |it: &Option<Selector>| {
                    it.as_ref().is_some_and(|selector| selector.matches(&job.object.meta.labels))
                };
                id.cluster == scope.cluster
                    && (scope.namespace.is_empty() || scope.namespace == id.namespace)
                    && is_asked_for
                    && selector.as_ref().is_none_or(has_labels)
                    && present
                        .get(id)
                        .is_none_or(|object| object.meta.is_deleting() && object.meta.uid == job.object.meta.uid)
            };
            missing.insert(query.clone(), self.known.iter().filter(is_missing).map(|(id, _)| id.clone()).collect());
        }
        missing
    }
}

impl JobId {
    fn of(cluster: &Cluster, job: &Object) -> Self {
        Self { cluster: cluster.clone(), namespace: job.meta.namespace.clone(), name: job.meta.name.clone() }
    }

    fn events(&self) -> Query {
        Query::EventsAbout { scope: Scope::new(&self.cluster, Kind::EVENT, &self.namespace), name: self.name.clone() }
    }
}

impl Job {
    /// Gives the Job the condition that its controller wrote together with its last event.
    fn read_events(&mut self, events: &Answer) {
        self.are_events_unreadable = events.failure().is_some();
        let events = events.objects().iter().filter_map(Object::event);
        let mut own = events.filter(|event| event.is_about(&self.object) && !event.involved_object.uid.is_empty());
        let last = own.find(|event| event.reason == "Completed" || FAILURES.contains(&event.reason.as_str()));
        let Some(event) = last.filter(|_| !has_ended(&self.object)) else { return };
        let condition = json!({
            "type": if event.reason == "Completed" { "Complete" } else { "Failed" },
            "status": "True",
            "reason": event.reason,
            "message": event.message,
            "lastTransitionTime": event.last().0,
        });
        let mut value = self.object.to_value();
        value["status"] = json!({"conditions": [condition]});
        self.object = Object::new(value);
    }
}
