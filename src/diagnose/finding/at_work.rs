//! The pods that a rollout is waiting for, although nothing is wrong with them. A wait prints their logs.

use super::Log;
use crate::diagnose::read::{ClusterView, Reader};
use crate::model::{Pod, Typed};
use crate::report::{Evidence, EvidenceSource, NextStep, RunningLog};
use crate::snapshot::Query;

/// Of one target, the logs of at most this many pods are read.
const MOST_LOGS: usize = 3;
/// The log of a pod that is only slow to start is read this long before a wait's timeout, and not at all if it gets ready.
const LAST_SECONDS: i64 = 5;
const SHOWN_LINES: usize = 6;

#[derive(Debug)]
pub struct AtWork {
    /// `main of Pod/migrate-x7k2p`.
    title: String,
    /// `None` while no container of the pod runs.
    log: Option<Query>,
    command: Option<NextStep>,
    runs_to_completion: bool,
}

impl AtWork {
    pub fn new(cluster: &ClusterView<'_>, pod: Typed<'_, Pod>, runs_to_completion: bool) -> Self {
        let running = pod.containers().filter(|container| container.status.state.running.is_some());
        let Some(container) = running.min_by_key(|container| container.status.ready) else {
            return Self {
                title: pod.object.title(),
                log: None,
                command: cluster.describe(pod.object),
                runs_to_completion,
            };
        };
        let Log { namespace, pod: name, container, previous, .. } = Log::current(pod.object, &container);
        Self {
            title: format!("{container} of {}", pod.object.title()),
            command: cluster.logs(&namespace, &name, &container, previous),
            log: Some(Query::Log { cluster: cluster.id.clone(), namespace, pod: name, container, previous }),
            runs_to_completion,
        }
    }

    pub fn steps(&self) -> Vec<NextStep> {
        let words = if self.log.is_some() { "To read the log of" } else { "To see what holds up" };
        self.command.iter().flat_map(|command| [format!("{words} {}:", self.title).into(), command.clone()]).collect()
    }
}

/// The logs that a wait shows now: a Job's or a hook's while it runs, and any other just before the timeout.
pub fn logs(reader: &Reader<'_>, at_work: &[AtWork]) -> Vec<RunningLog> {
    let question = reader.question();
    let Some(until) = question.waiting_until.filter(|_| !question.no_logs) else { return Vec::new() };
    let is_ending = (until - reader.now()).num_seconds() < LAST_SECONDS;
    let due = at_work.iter().filter(|pod| pod.runs_to_completion || is_ending).take(MOST_LOGS);
    let read = |pod: &AtWork| {
        let query = pod.log.clone()?;
        let lines = reader.for_information(|| reader.lines(query.clone())).found()?.to_vec();
        let tail = lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n");
        let tail = Evidence::new(format!("log of {}", pod.title), tail).of(EvidenceSource::Log);
        Some(RunningLog { tail, lines, is_streamed: pod.runs_to_completion })
    };
    due.filter_map(read).collect()
}
