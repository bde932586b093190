//! A Helm release. Helm keeps its releases in Secrets, which are never read, so its objects are known by their marks.
//! <https://github.com/helm/helm/blob/v3.19.0/pkg/action/validate.go>

use super::census::Census;
use super::found::{Group, Member};
use super::owners::RELEASE_NAME;
use super::{Subject, named_target, owners, sweep};
use crate::diagnose::finding::{Assessment, Situation};
use crate::diagnose::read::{ClusterView, Reader, command};
use crate::model::{Kind, Object, Stamp};
use crate::report::{Form, Manager};

const HOOK: &str = "helm.sh/hook";

pub(super) fn release<'a>(reader: &'a Reader<'a>, namespace: &str, name: &str) -> Subject<'a> {
    let (mut cluster, mut target) =
        (ClusterView::home(reader), named_target(&Kind::new("", Manager::HELM_RELEASE), namespace, name));
    target.form = Form::HelmRelease;
    let census = Census::take(&cluster, namespace);
    if let Some(unreadable) = sweep::unreadable(&cluster, &census, &target, namespace) {
        return unreadable;
    }
    let mut own = Assessment { unverified: sweep::unlisted(&census).into_iter().collect(), ..Assessment::default() };
    let (hooks, installed): (Vec<_>, Vec<_>) =
        census.members.into_iter().partition(|member| member.object.meta.annotation(HOOK).is_some());
    let installed: Vec<_> = installed.into_iter().filter_map(|member| with_release(&cluster, member)).collect();
    let others: Vec<_> =
        installed.iter().map(|(_, manager)| manager.name.as_str()).filter(|text| *text != name).collect();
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
    let has_failed_hook = hooks.iter().any(|hook| failed_at(hook.object).0.is_some());
    let revised = if has_failed_hook { last_revised(&cluster, &members) } else { Stamp(None) };
    let is_alone = others.is_empty() && !members.is_empty();
    for hook in hooks.into_iter().filter(|hook| is_part_of_deploy(hook.object)) {
        match belongs_to(hook.object, name, &others) {
            Some(false) => {}
            None if !is_alone => {
                own.notes.push(format!("{} is a hook that names no release, so it was not judged", hook.object.title()))
            }
            // A later upgrade or rollback has got past it.
            _ if failed_at(hook.object).is_before(revised) => {
                members.push(Member { situation: Some(Situation::Finished), ..hook })
            }
            // A release whose name fits the hook better may be among what could not be listed.
            _ if !own.unverified.is_empty() => members.push(Member { situation: Some(Situation::WillRetry), ..hook }),
            _ => members.push(hook),
        }
    }
    if members.is_empty() {
        own.unverified.push(format!("Nothing in namespace {namespace} belongs to Helm release {name}"));
        own.next =
            vec!["Check the name and the namespace. To see the releases:".into(), command(["helm", "list", "-A"])];
    }

    cluster.source = Some(format!("the chart or the values of Helm release {name}"));
    Subject::Group(Box::new(Group { target, cluster, members, own }))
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

/// Tests and the hooks of an uninstall say nothing about an install, an upgrade or a rollback.
fn is_part_of_deploy(hook: &Object) -> bool {
    let events = hook.meta.annotation(HOOK).unwrap_or_default();
    ["install", "upgrade", "rollback"].iter().any(|event| events.contains(event))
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

fn failed_at(hook: &Object) -> Stamp {
    let of_job = hook.workload().and_then(|job| Some(job.job_failure()?.last_transition_time));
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
        cluster.reader.owned_in(revisions, member.object).iter().map(|object| object.meta.creation_timestamp).max()
    };
    members.iter().filter_map(of_member).max().unwrap_or_default()
}
