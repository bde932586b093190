//! Decides which of a container's crashes still count. A container's status keeps its last crash for ever.

use super::PodContext;
use crate::diagnose::finding::{Log, Symptom};
use crate::diagnose::read::STALL_SECONDS;
use crate::model::Stamp;
use crate::model::pod::{Container, Role, Run};
use crate::report::words::{counted, span};
use crate::report::{Cause, Evidence, EvidenceSource, MergeScope, Verdict};

/// The kubelet resets a container's back-off once it has run for this many seconds.
/// <https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/kubelet/kubelet.go>
const BACK_OFF_RESET: i64 = 600;

/// A container that runs for longer than this between out-of-memory kills is not called a crash loop.
const LONGEST_RUN_BEFORE_OOM: i64 = 3600;

impl PodContext<'_, '_> {
    /// Whether the container runs again after a restart, but not yet for long enough to be trusted. After one restart it
    /// has to run for a minute, and after more it has to be ready for a minute.
    pub fn restarted_recently(&self, container: Container<'_>) -> bool {
        let Some(running) = &container.status.state.running else { return false };
        match container.status.restart_count {
            0 => false,
            // A Job or an init container withholds green anyway until it has ended.
            1 if container.role == Role::Init || !self.pod.always_restarts() => false,
            1 => self.cluster().is_within(running.started_at, STALL_SECONDS),
            _ => {
                let all_ready = self.pod.condition("ContainersReady").filter(|condition| condition.is_true());
                let ready_since = running
                    .started_at
                    .max(all_ready.map(|condition| condition.last_transition_time).unwrap_or_default());
                let to_start =
                    container.spec.startup_probe.as_ref().map_or(0, |probe| probe.seconds_for(probe.failure_threshold));
                let allowed = if container.status.ready { 0 } else { to_start.min(BACK_OFF_RESET) };
                self.cluster().is_within(ready_since, allowed + STALL_SECONDS)
            }
        }
    }

    /// Whether the container has crashed repeatedly after running for a while each time, and its present run has not yet
    /// outlasted the one before. A memory leak looks like this: the container is ready most of the time.
    pub fn is_between_crashes(&self, container: Container<'_>) -> bool {
        let (Some(running), Some(run)) = (&container.status.state.running, container.last_run()) else { return false };
        let (restarts, seconds) = (container.status.restart_count, run.seconds().unwrap_or(i64::MAX));
        let expected = match run.reason.as_str() {
            // How long a leak takes to fill the memory varies with the load.
            "OOMKilled" if restarts >= 3 && seconds < BACK_OFF_RESET => (2 * seconds).max(2 * STALL_SECONDS),
            "OOMKilled" if restarts >= 2 && seconds < LONGEST_RUN_BEFORE_OOM / 2 => seconds + seconds / 2,
            "OOMKilled" if restarts >= 3 && seconds < LONGEST_RUN_BEFORE_OOM => seconds + seconds / 2,
            // A program that shuts down cleanly when its liveness probe fails exits with code 0.
            "Error" | "Completed" if restarts >= 3 && seconds < BACK_OFF_RESET => seconds,
            _ => return false,
        };
        container.role != Role::Init && self.cluster().is_within(running.started_at, expected + STALL_SECONDS / 2)
    }

    /// The container's last run, if it ended badly and the container has not got over it.
    pub fn crash<'c>(&self, container: Container<'c>) -> Option<&'c Run> {
        let run = container.last_run()?;
        let may_end = container.role == Role::Init || container.role == Role::Main && !self.pod.always_restarts();
        let counts = match &container.status.state.running {
            Some(_) => self.restarted_recently(container) || self.is_between_crashes(container),
            // The kubelet kills native sidecars once the main containers have ended.
            None => {
                container.role != Role::Sidecar
                    || !self
                        .pod
                        .containers()
                        .any(|container| container.role == Role::Main && container.status.state.terminated.is_some())
            }
        };
        (counts && !(may_end && run.exit_code == 0)).then_some(run)
    }

    /// Whether the container runs again after a crash that is not part of a series: its first, or one after a long run.
    fn has_crashed_once(&self, container: Container<'_>) -> bool {
        let was_long = container.last_run().and_then(Run::seconds).is_some_and(|seconds| seconds >= BACK_OFF_RESET);
        let is_alone = container.status.restart_count == 1 || was_long;
        is_alone && self.restarted_recently(container) && !self.is_between_crashes(container)
    }

    /// Like `with_last_run`, for a symptom that is the crash itself. One crash that the container may have got over
    /// withholds green for a minute, and is no failure.
    pub fn with_crash(&self, mut symptom: Symptom, container: Container<'_>) -> Symptom {
        if self.has_crashed_once(container) {
            symptom.finding.verdict = Verdict::Progressing;
            symptom.finding.summary.push_str(", and has been restarted");
            let since = container.last_run().map(|run| run.finished_at).unwrap_or_default();
            let step = format!("This clears once the container has run for {STALL_SECONDS}s without another crash.");
            return self.with_last_run(symptom, container).since(since).step(step);
        }
        if self.is_between_crashes(container) && !self.restarted_recently(container) {
            symptom.finding.summary.push_str(", and runs for a while between restarts");
        }
        self.with_last_run(symptom, container)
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
            (None, waiting) => {
                waiting.as_ref().map(|waiting| format!("{}: {}", waiting.reason, waiting.message)).unwrap_or_default()
            }
        };
        let status = Evidence {
            last: container.last_run().and_then(|run| run.finished_at.0),
            ..Evidence::new(format!("status of {}{restarts}", container.name()), text).of(EvidenceSource::Termination)
        };
        // A pod that is ready between crashes has been failing for longer than its Ready condition shows.
        let first_back_off =
            self.last_event(|event| event.reason == "BackOff" && event.container() == Some(container.name()));
        let since = first_back_off.and_then(|event| event.first().0).into_iter().chain(self.unready_since().0).min();
        let symptom = symptom
            .cause(MergeScope::Resource, Cause::Container(container.name().into()))
            .evidence(status)
            .since(Stamp(since));
        symptom.log(Log::last_run(self.pod.object, &container)).withholds([self.containers()])
    }
}
