//! A workload fails although its template is as it was. The cause then lies in what the pods read, or reach.

use std::collections::BTreeSet;

use super::tree::{Past, WorkloadTree};
use crate::diagnose::finding::Symptom;
use crate::model::json::items;
use crate::model::pod::Run;
use crate::model::{Kind, Pod, PodTemplate, Stamp, Typed};
use crate::report::Evidence;
use crate::report::words::{instant, listed};

/// After this many seconds of health, what the last rollout changed is no longer shown.
const SETTLED_SECONDS: i64 = 600;
/// The kubelet's longest pause between two runs of a container.
/// <https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/kubelet/kubelet.go>
const LONGEST_BACK_OFF: i64 = 300;
const MOST_INPUTS: usize = 8;

/// How long the present template was in use before the failure.
struct TimeInUse {
    began: Stamp,
    seconds: i64,
    /// Only a Deployment records that a rollout ended well.
    was_healthy: bool,
}

pub(super) fn explain(tree: &WorkloadTree<'_>, symptom: &mut Symptom) {
    let time_in_use = time_in_use(tree, Stamp(symptom.finding.since));
    let finding = &mut symptom.finding;
    // A restart or a config hash changes only the template's metadata.
    let is_same_program = matches!(tree.past, Past::Revision { .. })
        && finding.changed.iter().all(|change| change.field.starts_with("metadata."));
    let is_settled =
        time_in_use.as_ref().is_some_and(|in_use| in_use.seconds >= SETTLED_SECONDS || finding.changed.is_empty());
    if let Some(TimeInUse { began: Stamp(Some(began)), was_healthy, .. }) =
        time_in_use.filter(|_| finding.changed_since.is_some())
    {
        let unchanged = match was_healthy {
            true => format!("nothing: this template was healthy at {}, and has not changed since", instant(began)),
            false => format!("nothing: this template has not changed since {}", instant(began)),
        };
        if is_settled {
            (finding.changed_since, finding.changed) = (Some(unchanged), Vec::new());
        } else {
            finding.changed_since =
                finding.changed_since.take().map(|text| format!("{unchanged}. Before that, {text}"));
        }
    }
    let is_of_old_pod = finding
        .path
        .last()
        .is_some_and(|last| last.kind == "Pod" && tree.old().any(|pod| pod.meta().name == last.name));
    if (is_settled || is_same_program || is_of_old_pod) && symptom.is_of_program() {
        name_inputs(tree, symptom, is_settled);
    }
}

/// A container without a readiness probe is ready for a moment before each crash, which is enough to complete a
/// rollout. So the condition alone does not show that the template was healthy.
/// <https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/deployment/progress.go>
fn time_in_use(tree: &WorkloadTree<'_>, failing_since: Stamp) -> Option<TimeInUse> {
    let workload =
        tree.workload.filter(|workload| tree.serves() && workload.is_observed() && tree.old().next().is_none())?;
    let failure = failing_since.or(tree.cluster.now());
    let pods = tree.current().filter(Typed::is_active);
    let failure = pods.filter_map(|pod| earliest_failure(tree, pod, failure).0).min().map_or(failure, Stamp::from);
    if workload.object.kind == Kind::DEPLOYMENT {
        let is_of_current = workload
            .named_replica_set()
            .is_none_or(|name| tree.creator.is_some_and(|workload| workload.meta().name == name));
        let ended = workload
            .true_condition("Progressing")
            .filter(|condition| condition.reason == "NewReplicaSetAvailable" && is_of_current)?;
        let seconds = ended.last_update_time.seconds_until(failure)?;
        let was_healthy =
            seconds > 0 || matches!(tree.past, Past::Nothing) && tree.current().any(ends_before_its_probe);
        return was_healthy.then_some(TimeInUse { began: ended.last_update_time, seconds, was_healthy });
    }
    // A StatefulSet makes its pods one after the other, so only the oldest shows whether they all came later.
    let oldest = Stamp(tree.current().filter_map(|pod| pod.meta().creation_timestamp.0).min());
    let is_first = matches!(tree.past, Past::Nothing) && tree.revised.plus(10).is_before(oldest);
    let seconds = tree.revised.seconds_until(failure).filter(|_| !workload.updates_on_delete())?;
    let has_run = tree.current().all(|pod| pod.is_ready() || pod.restarts_column() > 0);
    (is_first || has_run && seconds >= 6 * SETTLED_SECONDS).then_some(TimeInUse {
        began: tree.revised,
        seconds,
        was_healthy: false,
    })
}

/// The earliest time at which the pod may have begun to fail. Its status keeps only the last crash, so the first is
/// reckoned from the number of restarts and the kubelet's pauses between them.
fn earliest_failure(tree: &WorkloadTree<'_>, pod: Typed<'_, Pod>, known: Stamp) -> Stamp {
    let first_crashes =
        pod.containers().filter(|container| container.status.restart_count > 0).filter_map(|container| {
            let run = container.last_run().and_then(Run::seconds).unwrap_or(0).clamp(0, SETTLED_SECONDS);
            let restarts = i64::from(container.status.restart_count);
            let pauses =
                (0..=restarts.min(4)).map(|it| 10 << it).sum::<i64>() + (restarts - 4).max(0) * LONGEST_BACK_OFF;
            tree.cluster.now().plus(-(pauses + (restarts + 1) * run) * 6 / 5).0
        });
    Stamp(first_crashes.chain(known.0).min()).max(pod.meta().creation_timestamp)
}

/// Whether a container now ends too soon to pass the readiness probe that it passed in the rollout.
fn ends_before_its_probe(pod: Typed<'_, Pod>) -> bool {
    let is_brief = |run: &Run| run.seconds().is_some_and(|seconds| seconds <= 1);
    pod.containers().any(|container| {
        container.spec.readiness_probe.is_some()
            && !container.status.ready
            && container.last_run().is_some_and(is_brief)
    })
}

fn name_inputs(tree: &WorkloadTree<'_>, symptom: &mut Symptom, is_unchanged: bool) {
    let Some(workload) = tree.workload else { return };
    let (cluster, inputs) = (&tree.cluster, inputs(workload.template()));
    let describe = |(kind, name): &(Kind, &str)| {
        // Even a Secret's metadata can hold its data, in the last applied configuration.
        let read =
            (*kind != Kind::SECRET).then(|| cluster.reader.get(&cluster.scope(kind.clone(), tree.namespace()), name));
        let meta = read.and_then(|lookup| lookup.found()).map(|object| &object.meta);
        let when = match meta.map(|it| (it.last_written().0, it.creation_timestamp.0)) {
            Some((Some(written), created)) if Some(written) != created => format!("changed at {}", instant(written)),
            Some((_, Some(created))) => format!("created at {}", instant(created)),
            _ if *kind == Kind::SECRET => "time of change unknown, since Secrets are never read".into(),
            _ => "time of change unknown, since it could not be read".into(),
        };
        format!("{}/{name}: {when}", kind.name)
    };
    let more = (inputs.len() > MOST_INPUTS).then(|| format!("and {} more", inputs.len() - MOST_INPUTS));
    let lines: Vec<_> = inputs.iter().take(MOST_INPUTS).map(describe).chain(more).collect();
    symptom.add_evidence(Some(Evidence::new("what the template reads", lines.join("\n"))));
    let names = listed(inputs.iter().map(|(kind, name)| format!("{}/{name}", kind.name)), 3);
    let start = if is_unchanged { "The template has not changed." } else { "The containers' spec has not changed." };
    match inputs.is_empty() {
        true if !is_unchanged => {}
        true => symptom
            .advise(format!("{start} Check what the program connects to, and whether its image's tag has moved.")),
        false => symptom.advise(format!("{start} Check {names} for a change, and then what the program connects to.")),
    }
}

/// The Secrets and ConfigMaps that a pod reads, as variables or as files. Secrets come first.
fn inputs(template: PodTemplate<'_>) -> Vec<(Kind, &str)> {
    let variables = template.containers().flat_map(|container| {
        items(&container["env"]).iter().map(|variable| &variable["valueFrom"]).chain(items(&container["envFrom"]))
    });
    let volumes =
        template.volumes().iter().flat_map(|volume| [volume].into_iter().chain(items(&volume["projected"]["sources"])));
    let sources: Vec<_> = variables.chain(volumes).collect();
    let named = |kind: Kind, pointers: &[&str]| {
        let names = sources.iter().flat_map(|source| pointers.iter().filter_map(|text| source.pointer(text)?.as_str()));
        names.collect::<BTreeSet<_>>().into_iter().map(move |name| (kind.clone(), name))
    };
    let secrets = named(Kind::SECRET, &["/secretKeyRef/name", "/secretRef/name", "/secret/secretName", "/secret/name"]);
    secrets
        .chain(named(Kind::CONFIG_MAP, &["/configMapKeyRef/name", "/configMapRef/name", "/configMap/name"]))
        .collect()
}
