//! A container runs, but fails one of its probes.

use crate::diagnose::finding::{Log, Symptom, from_event};
use crate::diagnose::messages::kubelet::ProbeFailure;
use crate::diagnose::read::STALL_SECONDS;
use crate::diagnose::workload::tree::PodContext;
use crate::model::json::plain;
use crate::model::pod::{Container, Probe, Role, Run};
use crate::model::{Event, Typed};
use crate::report::{Cause, Code, Evidence, MergeScope};

/// The seconds by which the kubelet may be late in killing a container.
const SLACK: i64 = 10;

/// A container that a probe kills has the same status as one that crashes. The kubelet drops events once a pod has had
/// many, so the length of the last run is also compared with the probe's settings.
pub(super) fn kills(context: PodContext<'_, '_>, container: Container<'_>) -> Option<Symptom> {
    let probes = [("Startup", &container.spec.startup_probe), ("Liveness", &container.spec.liveness_probe)];
    let probes = probes.into_iter().filter_map(|(name, probe)| Some((name, probe.as_ref()?)));
    let suspects = probes.filter_map(|(name, probe)| {
        let failed = || failure(context, container, name);
        let run = context.crash(container).or_else(|| {
            // Where kills are far apart, only a fresh failure of the probe shows that the next one is coming.
            let started = container
                .status
                .state
                .running
                .as_ref()
                .filter(|_| name == "Liveness" && container.status.restart_count > 1)?
                .started_at;
            container.last_run().filter(|_| {
                failed().is_some_and(|event| {
                    started.is_before(event.last()) && context.cluster().is_within(event.last(), STALL_SECONDS)
                })
            })
        })?;
        was_killed_by(context, container, name, probe, run).then(|| (name, probe, failed()))
    });
    let (name, probe, event) = suspects.rev().max_by_key(|(_, _, event)| event.map(|event| event.order()))?;
    let symptom = Symptom::retrying(
        Code::ProbeFailing,
        format!("{} is killed for failing its {} probe", context.name_of(container), name.to_lowercase()),
    )
    .evidence(event.map(|event| from_event(&event)))
    .evidence(describe(name, probe))
    .step(
        remedy(context, event)
            .unwrap_or_else(|| format!("Correct the probe, or give it more time, {}.", context.cluster().in_source())),
    );
    Some(context.with_crash(symptom, container))
}

fn was_killed_by(context: PodContext<'_, '_>, container: Container<'_>, name: &str, probe: &Probe, run: &Run) -> bool {
    let Some(seconds) =
        run.seconds().filter(|seconds| *seconds >= probe.seconds_for(probe.failure_threshold.saturating_sub(1)) - 1)
    else {
        return false;
    };
    let words = format!("failed {} probe", name.to_lowercase());
    let killing = context.last_event(|event| {
        event.reason == "Killing" && event.container() == Some(container.name()) && event.message.contains(&words)
    });
    let grace = context.pod.spec.termination_grace_period_seconds.unwrap_or(30);
    let timeouts = i64::from(probe.timeout_seconds) * i64::from(probe.failure_threshold);
    let latest = probe
        .seconds_for(probe.failure_threshold.saturating_add(1))
        .saturating_add(timeouts)
        .saturating_add(grace)
        .saturating_add(SLACK);
    let was_signalled = run.was_signalled();
    match killing {
        // A program may answer SIGTERM with a clean exit.
        Some(killing) => !killing.last().is_before(run.started_at) || was_signalled || run.exit_code == 0,
        None => was_signalled && (seconds <= latest || failure(context, container, name).is_some()),
    }
}

pub(super) fn not_ready(context: PodContext<'_, '_>, container: Container<'_>) -> Option<Symptom> {
    let run =
        container.status.state.running.as_ref().filter(|_| !container.status.ready && container.role != Role::Init)?;
    if !context.pod.always_restarts() && container.role == Role::Main {
        return None;
    }
    let spec = container.spec;
    let starting = spec.startup_probe.as_ref().filter(|_| container.status.started != Some(true));
    let (name, probe) =
        starting.map(|probe| ("Startup", probe)).or(spec.readiness_probe.as_ref().map(|probe| ("Readiness", probe)))?;
    let mut since = run.started_at.max(context.unready_since());
    // No event can make the container overdue sooner than this, so until then none is read.
    if !context.tree.is_overdue(since, probe.initial_delay_seconds.into()) {
        return None;
    }
    let event = failure(context, container, name);
    let mut allowed = spec.startup_probe.as_ref().map_or(0, |probe| probe.seconds_for(probe.failure_threshold));
    if starting.is_none() {
        // The readiness probe runs only once the startup probe has passed, so its first failure shows when that was.
        if let Some(first) = event.map(|event| event.first()).filter(|first| allowed > 0 && first.0.is_some()) {
            (since, allowed) = (since.max(first), 0);
        }
        allowed += probe.seconds_for(probe.success_threshold.saturating_sub(1));
    }
    let min_ready = context.tree.workload.map_or(0, |workload| workload.spec.min_ready_seconds);
    if !context.tree.is_overdue(since, allowed + i64::from(min_ready)) {
        return None;
    }
    let symptom =
        Symptom::retrying(
            Code::ProbeFailing,
            format!("{} runs, but fails its {} probe", context.name_of(container), name.to_lowercase()),
        )
        .cause(MergeScope::Resource, Cause::Container(container.name().into()))
        .evidence(event.map(|event| from_event(&event)))
        .evidence(describe(name, probe))
        .step(remedy(context, event).unwrap_or_else(|| {
            format!("Make the program answer, or correct the probe {}.", context.cluster().in_source())
        }));
    Some(symptom.since(since).log(Log::current(context.pod.object, &container)).needs([context.containers()]))
}

/// The next step that follows from how the probe failed. `None` if no event says how, or the message is not recognised.
fn remedy(context: PodContext<'_, '_>, failure: Option<Typed<'_, Event>>) -> Option<String> {
    let known = ProbeFailure::classify(&failure?.message).map(|found| match found {
        ProbeFailure::NotFound => "The program does not serve the probe's path. Correct the path",
        ProbeFailure::NeedsLogin => "The probe's path needs a login. Probe a path that does not",
        ProbeFailure::ServerError => {
            "The program itself says that it is not well. Mend what its log names, or its settings"
        }
        ProbeFailure::WrongScheme => "The probe and the program differ over TLS. Correct the scheme",
        ProbeFailure::NoExecutable => "The image lacks the probe's command. Correct the probe",
        ProbeFailure::Refused => {
            "Nothing listens on the probe's port. Correct the port, or give the program more time to start,"
        }
        ProbeFailure::TimedOut => {
            "The program answers too late. Find what slows it, or raise the probe's timeoutSeconds"
        }
    });
    known.map(|step| format!("{step} {}.", context.cluster().in_source()))
}

fn failure<'a>(context: PodContext<'a, '_>, container: Container<'_>, probe: &str) -> Option<Typed<'a, Event>> {
    let words = format!("{probe} probe");
    context.last_event(|event| {
        event.reason == "Unhealthy"
            && event.container().is_none_or(|name| name == container.name())
            && event.message.contains(&words)
    })
}

fn describe(name: &str, probe: &Probe) -> Evidence {
    let action = match (&probe.http_get, &probe.tcp_socket, &probe.grpc) {
        (Some(http), ..) => format!("httpGet {} on port {}", http.path, plain(&http.port)),
        (_, Some(tcp), _) => format!("tcpSocket on port {}", plain(&tcp.port)),
        (.., Some(grpc)) => format!("grpc on port {}", plain(&grpc.port)),
        _ => "exec (command not shown)".into(),
    };
    let Probe {
        initial_delay_seconds: delay,
        period_seconds: period,
        timeout_seconds: timeout,
        failure_threshold: failures,
        ..
    } = probe;
    let text = format!("{action}; delay {delay}s, period {period}s, timeout {timeout}s, failureThreshold {failures}");
    Evidence::new(format!("spec.{}Probe", name.to_lowercase()), text)
}
