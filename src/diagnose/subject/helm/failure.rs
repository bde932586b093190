//! The latest revision has failed. Helm never tries again, so that is `blocked` even if all is ready by now.
//! <https://github.com/helm/helm/blob/v4.2.4/pkg/action/upgrade.go>

use std::collections::BTreeMap;

use super::record::{Release, error_of, from_description};
use super::{hangs, members};
use crate::diagnose::finding::{Assessment, Need, Symptom, from_event};
use crate::diagnose::messages::{Refused, helm};
use crate::diagnose::read::Lookup;
use crate::diagnose::subject::found::Member;
use crate::diagnose::workload::rules::wording::at_admission;
use crate::model::helm::{Entry, Hook, HookPhase, HookRules, Revision};
use crate::model::{Kind, Object};
use crate::report::words::listed;
use crate::report::{Code, Evidence, EvidenceSource, Verdict};

/// `below` holds what the members show. If one of their symptoms is the cause, this symptom is folded into it.
pub fn symptom(
    release: &Release<'_, '_>,
    failed: &Revision,
    members: &[Member<'_>],
    below: &mut Assessment,
) -> Symptom {
    let error = error_of(failed);
    let mut symptom = match failed_hook(failed) {
        _ if helm::is_cancelled(error) => Symptom::blocked(
            Code::ReleaseFailed,
            format!("helm was interrupted before it had finished {}", release.title(failed)),
        )
        .step("Run the helm command again."),
        Some(hook) => of_hook(release, failed, hook, below),
        None if helm::is_about_hook(error) => not_made_anew(release, failed, members),
        None if helm::is_wait_failure(error) => of_wait(release, failed, members, below),
        None => {
            let entry = helm::refused_object(error).and_then(|(kind, name, _)| {
                failed.objects.iter().find(|entry| entry.kind.name == kind && entry.name == name)
            });
            let what = format!("{} of {}", entry.map_or("an object".into(), Entry::title), release.title(failed));
            refused(release, failed, &what).on(entry.map_or(release.reference(), |it| release.reference_to(it)))
        }
    };
    symptom.finding.verdict = Verdict::Blocked;
    let description = from_description(failed);
    if !symptom.finding.evidence.contains(&description) {
        symptom.finding.evidence.insert(0, description);
    }
    symptom.outlook.push(
        format!("Helm has marked revision {} as failed. Only an upgrade or a rollback changes that.", failed.number)
            .into(),
    );
    if symptom.finding.path.is_empty() { symptom.on(release.reference()) } else { symptom }.since(failed.began())
}

pub fn failed_hook(revision: &Revision) -> Option<&Hook> {
    revision.hooks.iter().find(|hook| hook.phase == Some(HookPhase::Failed) && hook.rules.is_part_of_deploy())
}

fn of_hook(release: &Release<'_, '_>, failed: &Revision, hook: &Hook, below: &mut Assessment) -> Symptom {
    let (error, name, title) = (error_of(failed), hook.object.title(), release.title(failed));
    let live = match hook.object.kind.is_plain_config() {
        true => Lookup::Absent,
        false => members::live_hook(release, failed, hook),
    };
    let object = live.clone().found();
    if let Some(symptom) = hangs::hook_left_over(release, failed, hook, object, below) {
        return symptom;
    }
    if !hook.object.runs_once() || Refused::classify(error) != Refused::Other && !helm::is_wait_failure(error) {
        return refused(release, failed, &format!("hook {name} of {title}"));
    }
    let (place, longer) =
        (release.cluster.in_source(), "If it only needs more time, upgrade again with a longer --timeout.");
    let (summary, step) = match object {
        None if live.failure().is_some() => (format!("Hook {name} of {title} failed"), format!("Correct it {place}.")),
        None => (
            format!("Hook {name} of {title} failed, and has been deleted"),
            format!(
                "Correct it {place}. Its log went with it. To keep the next one, take hook-failed out of its \
                 helm.sh/hook-delete-policy, or run this with --wait during the upgrade."
            ),
        ),
        Some(job) if hangs::has_completed(job) => {
            (format!("Helm timed out on hook {name} of {title}, which has completed since"), longer.into())
        }
        Some(_) => (format!("Hook {name} of {title} did not finish before Helm gave up"), longer.into()),
    };
    let reference = object.map_or_else(|| release.reference_to(&hook.object), |it| release.cluster.reference(it));
    let log = object.and_then(|it| release.cluster.kubectl(&it.meta.namespace, &["logs", &it.title().to_lowercase()]));
    Symptom::blocked(Code::ReleaseFailed, summary)
        .evidences(object.is_none().then(|| last_warnings(release, failed, [&hook.object])).into_iter().flatten())
        .evidence(from_description(failed))
        .needs([Need::Health(reference.clone())])
        .step(step)
        .run("To read its log:", log)
        .on(reference)
}

/// Helm starts a hook only once the object of its earlier run has gone, so no hook is marked as failed if that one stays.
fn not_made_anew(release: &Release<'_, '_>, failed: &Revision, members: &[Member<'_>]) -> Symptom {
    let deleted = members.iter().filter(|it| it.object.meta.is_deleting() && HookRules::of(it.object).is_some());
    refused(release, failed, &format!("a hook of {}", release.title(failed)))
        .needs(deleted.map(|hook| Need::Health(release.cluster.reference(hook.object))))
}

fn of_wait(release: &Release<'_, '_>, failed: &Revision, members: &[Member<'_>], below: &Assessment) -> Symptom {
    let (named, title) = (helm::unready_objects(error_of(failed)), release.title(failed));
    let is_named = |object: &&Object| {
        named.is_empty() || named.iter().any(|id| id.kind.name == object.kind.name && id.name == object.meta.name)
    };
    let suspects: Vec<_> = members.iter().map(|member| member.object).filter(is_named).collect();
    let needs = suspects.iter().map(|object| Need::Health(release.cluster.reference(object)));
    let finished_pod = suspects.iter().find(|object| hangs::is_finished_bare_pod(object));
    let symptom = match (finished_pod, below.verdict()) {
        (Some(pod), _) => return hangs::finished_pod(release, pod, Verdict::Blocked),
        (None, Verdict::Healthy) => {
            Symptom::blocked(Code::ReleaseFailed, format!("Helm timed out waiting for {title}, but all is ready now"))
                .evidences(last_warnings(release, failed, &failed.objects))
                .step("Run the same helm command again, with a longer --timeout, so that Helm marks it as deployed.")
        }
        (None, _) => Symptom::blocked(Code::ReleaseFailed, format!("Helm gave up waiting for {title}"))
            .evidence(Evidence::new("still under way", listed(&below.under_way, 3)).of(EvidenceSource::Fields))
            .step("If it only needs more time, run the same helm command again, with a longer --timeout."),
    };
    symptom.needs(needs)
}

/// The API server has refused an object. Those that Helm applied before it are not taken back.
fn refused(release: &Release<'_, '_>, failed: &Revision, what: &str) -> Symptom {
    let (error, place) = (error_of(failed), release.cluster.in_source());
    let step = match Refused::classify(error) {
        _ if helm::is_field_conflict(error) => {
            "Something else has set that field. Take it out of the chart, or upgrade with --force-conflicts.".into()
        }
        _ if let Some(symptom) = at_admission(release.cluster, release.namespace, what, error) => return symptom,
        Refused::Immutable => format!("Undo that change {place}."),
        Refused::NoRight => "Give the account that runs helm that right.".into(),
        Refused::PassingFault => "The fault may have passed, so run the helm command again.".into(),
        refusal if refusal.is_malformed() => format!("Correct it {place}."),
        _ => format!("Mend what the error names, {place} or in the cluster."),
    };
    Symptom::blocked(Code::ReleaseFailed, format!("Helm could not apply {what}")).step(step)
}

/// Pods that a delete policy or a rollback has removed leave their events. Gives the most telling warning of each reason.
pub fn last_warnings<'e>(
    release: &Release<'_, '_>,
    failed: &Revision,
    entries: impl IntoIterator<Item = &'e Entry>,
) -> Vec<Evidence> {
    let mut by_reason = BTreeMap::<String, Evidence>::new();
    for entry in entries.into_iter().filter(|entry| entry.kind.is_workload() || entry.kind == Kind::POD) {
        // A pod is named after its owner with one more word, and a Deployment's with two.
        let words = if entry.kind == Kind::DEPLOYMENT { 3 } else { 2 };
        for event in release.cluster.search(Kind::EVENT, &entry.namespace).iter().filter_map(Object::event) {
            let about = &event.involved_object;
            let is_own = about.kind == entry.kind.name && about.name == entry.name
                || about.kind == "Pod" && about.name.rsplitn(words, '-').nth(words - 1) == Some(&entry.name);
            let is_longer = by_reason.get(&event.reason).is_none_or(|kept| kept.text.len() < event.message.len());
            if is_own && is_longer && event.is_warning() && !event.last().is_before(failed.began()) {
                let evidence = from_event(&event);
                let from = format!("{}/{}, {}", about.kind, about.name, evidence.from);
                by_reason.insert(event.reason.clone(), Evidence { from, ..evidence });
            }
        }
    }
    let mut warnings: Vec<_> = by_reason.into_values().collect();
    warnings.sort_by_key(|warning| std::cmp::Reverse(warning.text.len()));
    warnings.truncate(2);
    warnings
}
