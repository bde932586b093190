//! A container cannot start, or does not keep running.

use super::messages::Missing;
use super::wording;
use crate::diagnose::finding::Log;
use crate::diagnose::finding::{MergeScope, Symptom, from_event, from_fields};
use crate::diagnose::workload::tree::PodContext;
use crate::model::pod::{Container, Role, Run};
use crate::report::words::instant;
use crate::report::{Code, Evidence};

pub(super) fn cannot_start(context: PodContext<'_, '_>, container: Container<'_>) -> Option<Symptom> {
    const ORDINARY: [&str; 4] = ["", "ContainerCreating", "PodInitializing", "CrashLoopBackOff"];
    let waiting =
        container.status.state.waiting.as_ref().filter(|waiting| !ORDINARY.contains(&waiting.reason.as_str()));
    let crash = context.crash(container);
    // A container that never ran ends up in CrashLoopBackOff too.
    let run = crash.filter(|run| ["StartError", "ContainerCannotRun"].contains(&run.reason.as_str()));
    let status = waiting.map(|it| (&it.reason, &it.message)).or(run.map(|it| (&it.reason, &it.message)));
    let status = status.map(|(reason, message)| {
        Evidence::new(
            format!("status of {} ({reason})", container.name()),
            if message.is_empty() { reason } else { message },
        )
    });
    let said = status.or_else(|| failed_hook(context, container, crash?))?;
    let symptom = match Missing::find(&said.text) {
        Some(missing) => wording::missing(context.cluster(), context.namespace(), &context.owner(), &missing),
        None => Symptom::retrying(Code::CannotStart, format!("{} cannot be started", context.name_of(container)))
            .cause(MergeScope::Resource, container.name())
            .step(format!(
                "Correct the container {}, or its image {}.",
                context.cluster().in_source(),
                container.spec.image
            )),
    };
    Some(symptom.evidence(said).since(context.unready_since()).withholds([context.containers()]))
}

/// The kubelet kills a container whose postStart hook fails. Only an event says so, and BackOff events crowd it out.
fn failed_hook(context: PodContext<'_, '_>, container: Container<'_>, run: &Run) -> Option<Evidence> {
    let spec = Some(container.spec).filter(|spec| !spec.lifecycle["postStart"].is_null())?;
    let is_only_killer = run.was_signalled() && spec.liveness_probe.is_none() && spec.startup_probe.is_none();
    match context.last_event(|it| it.reason == "FailedPostStartHook" && it.container() == Some(container.name())) {
        Some(event) => (run.was_signalled() || !event.last().is_before(run.started_at)).then(|| from_event(&event)),
        None => is_only_killer.then(|| {
            from_fields("status and spec", [("exit code", run.exit_code.into()), ("lifecycle.postStart", "set".into())])
        }),
    }
}

pub(super) fn out_of_memory(context: PodContext<'_, '_>, container: Container<'_>) -> Option<Symptom> {
    context.crash(container).filter(|run| run.reason == "OOMKilled")?;
    let limit = &container.spec.resources.limits["memory"];
    let (at, fix) = if limit.is_null() {
        ("when its node runs out of memory", "Request the memory that it uses")
    } else {
        ("at its memory limit", "Raise the limit")
    };
    let symptom = Symptom::retrying(Code::OomKilled, format!("{} is killed {at}", context.name_of(container)))
        .step(format!("{fix} {}, or make it use less.", context.cluster().in_source()));
    Some(
        context
            .with_last_run(symptom, container)
            .evidence(from_fields("spec", [("resources.limits.memory", limit.clone())])),
    )
}

pub(super) fn crashes(context: PodContext<'_, '_>, container: Container<'_>) -> Option<Symptom> {
    // The pod's phase says Failed a moment after its last container has ended.
    if context.pod.spec.restart_policy == "Never"
        && context.pod.containers().all(|it| it.status.state.terminated.is_some())
    {
        return None;
    }
    let summary = match context.crash(container).map(|run| run.exit_code) {
        Some(0) => "exits with code 0, but is meant to keep running".into(),
        Some(code) => format!("exits with code {code}"),
        None if container.is_backing_off() => "keeps crashing".into(),
        None => return None,
    };
    let symptom = Symptom::retrying(Code::CrashLoop, format!("{} {summary}", context.name_of(container)));
    Some(
        context
            .with_last_run(symptom, container)
            .step(format!("Correct the program, or its settings {}.", context.cluster().in_source())),
    )
}

pub(super) fn init_stuck(context: PodContext<'_, '_>, container: Container<'_>) -> Option<Symptom> {
    let run = container.status.state.running.as_ref().filter(|_| container.role == Role::Init)?;
    let started = run.started_at.0.filter(|_| context.tree.is_overdue(run.started_at, 0))?;
    let symptom = Symptom::retrying(
        Code::InitStuck,
        format!("{} has not ended, so nothing after it starts", context.name_of(container)),
    )
    .cause(MergeScope::Resource, container.name())
    .evidence(from_fields(&format!("status of {}", container.name()), [("running since", instant(started).into())]))
    .step("Find out what it is waiting for.");
    Some(
        symptom
            .since(run.started_at)
            .log(Log::current(context.pod.object, &container))
            .withholds([context.containers()]),
    )
}
