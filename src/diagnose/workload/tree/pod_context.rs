//! One current pod as the rules see it: which of its crashes still count, and how long it may take.

use super::WorkloadTree;
use crate::diagnose::finding::Log;
use crate::diagnose::finding::{MergeScope, Need, Symptom};
use crate::diagnose::read::{ClusterView, STALL_SECONDS};
use crate::model::pod::{Container, Role, Run};
use crate::model::{Event, Kind, Pod, Stamp, Typed};
use crate::report::Evidence;
use crate::report::words::{counted, span};

/// The kubelet forgets a container's crashes once it has run this long.
const BACK_OFF_RESET: i64 = 600;

#[derive(Clone, Copy)]
pub struct PodContext<'a, 'r> {
    pub tree: &'r WorkloadTree<'a>,
    pub pod: Typed<'a, Pod>,
}

impl<'a> PodContext<'a, '_> {
    pub fn cluster(&self) -> &ClusterView<'a> {
        &self.tree.cluster
    }

    pub fn namespace(&self) -> &'a str {
        &self.pod.meta().namespace
    }

    /// `Deployment/api`: the resource that the user would edit.
    pub fn owner(&self) -> String {
        self.tree.root().title()
    }

    /// `Container worker of Deployment/api`.
    pub fn name_of(&self, container: Container<'_>) -> String {
        let role = match container.role {
            Role::Init => "Init container",
            Role::Sidecar => "Sidecar",
            Role::Main => "Container",
        };
        format!("{role} {} of {}", container.name(), self.owner())
    }

    pub fn containers(&self) -> Need {
        Need::Containers(self.cluster().reference(self.tree.object()))
    }

    pub fn created(&self) -> Stamp {
        self.pod.meta().creation_timestamp
    }

    /// The pod's newest event that fits.
    pub fn last_event(&self, fits: impl Fn(&Event) -> bool) -> Option<Typed<'a, Event>> {
        self.cluster().events(self.pod.object).into_iter().rfind(|event| fits(event))
    }

    /// Whether its events cost a request of their own, for which the server scans those of the whole namespace.
    pub fn are_events_dear(&self) -> bool {
        self.cluster().reads_narrowly(Kind::EVENT, self.namespace())
    }

    /// When the pod last stopped being ready, or else when it was made.
    pub fn unready_since(&self) -> Stamp {
        let condition = self.pod.condition("Ready").filter(|condition| !condition.is_true());
        condition.map_or(self.created(), |condition| condition.last_transition_time.max(self.created()))
    }

    /// Whether the container has restarted repeatedly, and has not yet been ready for long enough to be trusted.
    pub fn restarted_recently(&self, container: Container<'_>) -> bool {
        let Some(running) = container.status.state.running.as_ref().filter(|_| container.status.restart_count > 1)
        else {
            return false;
        };
        let all_ready = self.pod.condition("ContainersReady").filter(|condition| condition.is_true());
        let ready_since =
            running.started_at.max(all_ready.map(|condition| condition.last_transition_time).unwrap_or_default());
        let to_start =
            container.spec.startup_probe.as_ref().map_or(0, |probe| probe.seconds_for(probe.failure_threshold));
        let allowed = if container.status.ready { 0 } else { to_start.min(BACK_OFF_RESET) };
        self.cluster().is_within(ready_since, allowed + STALL_SECONDS)
    }

    /// The container's last run, if it ended badly and the container has not got over it.
    pub fn crash<'c>(&self, container: Container<'c>) -> Option<&'c Run> {
        let run = container.last_run()?;
        let may_end = container.role == Role::Init || container.role == Role::Main && !self.pod.runs_for_ever();
        let was_brief = run.seconds().is_none_or(|seconds| seconds < BACK_OFF_RESET);
        let counts = match &container.status.state.running {
            Some(_) => was_brief && self.restarted_recently(container),
            // The kubelet ends sidecars once the work is done.
            None => {
                container.role != Role::Sidecar
                    || !self.pod.containers().any(|it| it.role == Role::Main && it.status.state.terminated.is_some())
            }
        };
        (counts && !(may_end && run.exit_code == 0)).then_some(run)
    }

    /// Adds how the container's last run ended, and its log.
    pub fn with_last_run(&self, symptom: Symptom, container: Container<'_>) -> Symptom {
        let restarts = container.status.restart_count;
        let restarts = if restarts == 0 { String::new() } else { format!(", after {}", counted(restarts, "restart")) };
        let text = match (container.last_run(), &container.status.state.waiting) {
            (Some(run), _) => {
                let lasted = run.seconds().map(|seconds| format!(", ran for {}", span(seconds))).unwrap_or_default();
                // Under FallbackToLogsOnError the message is up to 80 lines of log.
                let lines: Vec<_> = run.message.lines().collect();
                format!(
                    "{}: exit code {}{lasted}\n{}",
                    run.reason,
                    run.exit_code,
                    lines[lines.len().saturating_sub(5)..].join("\n")
                )
            }
            (None, waiting) => waiting.as_ref().map(|it| format!("{}: {}", it.reason, it.message)).unwrap_or_default(),
        };
        let status = Evidence {
            last: container.last_run().and_then(|run| run.finished_at.0),
            ..Evidence::new(format!("status of {}{restarts}", container.name()), text)
        };
        // A pod that is ready between crashes has been failing for longer than its Ready condition shows.
        let first_back_off =
            self.last_event(|event| event.reason == "BackOff" && event.container() == Some(container.name()));
        let since = first_back_off.and_then(|event| event.first().0).into_iter().chain(self.unready_since().0).min();
        let symptom = symptom.cause(MergeScope::Resource, container.name()).evidence(status).since(Stamp(since));
        symptom.log(Log::last_run(self.pod.object, &container)).withholds([self.containers()])
    }
}
