//! Finds a release's objects by the annotations that Helm gives them, where its record cannot be read.
//! <https://github.com/helm/helm/blob/v3.19.0/pkg/action/validate.go>

use super::record::Release;
use crate::diagnose::finding::{Assessment, Situation};
use crate::diagnose::read::ClusterView;
use crate::diagnose::subject::census::Census;
use crate::diagnose::subject::found::{Member, Subject};
use crate::diagnose::subject::owners::{self, RELEASE_NAME};
use crate::diagnose::subject::sweep;
use crate::model::helm::HookRules;
use crate::model::{Kind, Object, Stamp};
use crate::report::{self, Manager};

/// A file is searched whole, and a cluster only in the release's namespace. The error is the target to report if that cannot
/// be listed.
pub fn members<'a>(
    release: &Release<'_, 'a>,
    target: &report::Target,
) -> Result<(Vec<Member<'a>>, Assessment), Subject<'a>> {
    let Release { cluster, namespace, name } = *release;
    let census = Census::take(cluster, if cluster.reader.is_file() { "" } else { namespace });
    if let Some(unreadable) = sweep::unreadable(cluster, &census, target, namespace) {
        return Err(unreadable);
    }
    let mut own = Assessment { unverified: sweep::unlisted(&census).into_iter().collect(), ..Assessment::default() };
    let (hooks, installed): (Vec<_>, Vec<_>) =
        census.members.into_iter().partition(|member| HookRules::of(member.object).is_some());
    let installed: Vec<_> = installed.into_iter().filter_map(|member| with_release(cluster, member)).collect();
    let is_here = |member: &Member<'_>| ["", member.namespace.as_str()].contains(&namespace);
    let others: Vec<_> = installed
        .iter()
        .filter(|(member, _)| is_here(member))
        .map(|(_, manager)| manager.name.as_str())
        .filter(|text| *text != name)
        .collect();
    let is_ours = |release: &Manager| release.name == name && (namespace.is_empty() || release.namespace == namespace);
    let mut members: Vec<Member<'a>> = Vec::new();
    for (member, _) in installed.iter().filter(|(_, release)| is_ours(release)) {
        if !members.iter().any(|it| std::ptr::eq(it.object, member.object)) {
            members.push(Member {
                object: member.object,
                namespace: member.namespace.clone(),
                situation: member.situation,
            });
        }
    }
    let has_ended_hook = hooks.iter().any(|hook| ended_at(hook.object).0.is_some());
    let revised = if has_ended_hook { last_revised(cluster, &members) } else { Stamp(None) };
    let is_alone = others.is_empty() && !members.is_empty();
    for hook in hooks
        .into_iter()
        .filter(|hook| is_here(hook) && HookRules::of(hook.object).is_some_and(|it| it.is_part_of_deploy()))
    {
        match belongs_to(hook.object, name, &others) {
            Some(false) => {}
            None if !is_alone => {
                own.notes.push(format!("{} is a hook that names no release, so it was not judged", hook.object.title()))
            }
            // A later upgrade or rollback has got past it.
            _ if ended_at(hook.object).is_before(revised) => {
                members.push(Member { situation: Some(Situation::Finished), ..hook })
            }
            // A release whose name fits the hook better may be among what could not be listed.
            _ if !own.unverified.is_empty() => members.push(Member { situation: Some(Situation::WillRetry), ..hook }),
            _ => members.push(hook),
        }
    }
    Ok((members, own))
}

/// The member, or the owner of it that a release installed, with that release. Operators copy annotations downward, so
/// the topmost owner that has them counts.
fn with_release<'a>(cluster: &ClusterView<'a>, member: Member<'a>) -> Option<(Member<'a>, Manager)> {
    let (object, release) = owners::chain(cluster, member.object)
        .into_iter()
        .rev()
        .find_map(|object| Some((object, owners::helm_release(object)?)))?;
    Some((Member { object, ..member }, release))
}

/// Helm puts none of its marks on a hook, so the chart's own labels or the hook's name must tell. `None` if nothing does.
/// <https://github.com/helm/helm/blob/v3.19.0/pkg/action/hooks.go>
fn belongs_to(hook: &Object, release: &str, others: &[&str]) -> Option<bool> {
    let meta = &hook.meta;
    let labelled = meta.annotation(RELEASE_NAME).or(meta.label("app.kubernetes.io/instance")).or(meta.label("release"));
    let is_prefix = |name: &&str| meta.name.strip_prefix(name).is_some_and(|rest| rest.starts_with('-'));
    let by_name = || others.iter().copied().chain([release]).filter(is_prefix).max_by_key(|name| name.len());
    labelled.or_else(by_name).map(|name| name == release)
}

/// When a hook failed, or when one succeeded that Helm should then have deleted.
fn ended_at(hook: &Object) -> Stamp {
    let is_left = HookRules::of(hook).is_some_and(|rules| rules.is_deleted("hook-succeeded"));
    let end = hook
        .workload()
        .and_then(|job| job.view.job_failure().or(job.view.true_condition("Complete").filter(|_| is_left)));
    let of_job = end.map(|condition| condition.last_transition_time);
    of_job.or(hook.pod().filter(|pod| pod.has_failed()).map(|pod| pod.meta().creation_timestamp)).unwrap_or_default()
}

/// When a workload of the release last got a new pod template.
fn last_revised<'a>(cluster: &ClusterView<'a>, members: &[Member<'a>]) -> Stamp {
    let of_member = |member: &Member<'a>| {
        let revisions = match &member.object.kind {
            kind if *kind == Kind::DEPLOYMENT => cluster.under(Kind::REPLICA_SET, member.object.workload()?)?,
            kind if *kind == Kind::STATEFUL_SET || *kind == Kind::DAEMON_SET => {
                cluster.search(Kind::CONTROLLER_REVISION, &member.namespace)
            }
            _ => return None,
        };
        let revisions = cluster.reader.owned_in(revisions, member.object);
        let newest = revisions.iter().map(|object| object.meta.creation_timestamp).max()?;
        Some(returned_at(cluster, member.object, &revisions, newest).map_or(newest, |returned| returned.max(newest)))
    };
    members.iter().filter_map(of_member).max().unwrap_or_default()
}

/// When a Deployment went back to an earlier template, for which it uses the old ReplicaSet again. That was no later than its
/// last progress, and than the first pod which that ReplicaSet has made since the `newest` one was created.
/// <https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/deployment/sync.go>
fn returned_at(cluster: &ClusterView<'_>, deployment: &Object, sets: &[&Object], newest: Stamp) -> Option<Stamp> {
    let revision = |object: &Object| object.meta.annotation("deployment.kubernetes.io/revision").map(str::to_owned);
    let current = sets.iter().find(|set| revision(set) == revision(deployment))?;
    current.meta.annotation("deployment.kubernetes.io/revision-history")?;
    let workload = deployment.workload()?;
    let pods = cluster.reader.owned_in(cluster.under(Kind::POD, workload)?, current);
    let made = pods.into_iter().map(|pod| pod.meta.creation_timestamp).filter(|made| newest.is_before(*made));
    made.chain([workload.condition("Progressing")?.last_update_time]).min()
}
