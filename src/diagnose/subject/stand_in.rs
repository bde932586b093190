//! Finds what an alert means by a name or a selector that no Application has: a pod, a workload, or the workload of a pod
//! that has since been replaced.

use std::collections::BTreeMap;

use super::found::{StandIn, Subject};
use super::owners;
use crate::diagnose::deployer::{argocd, awaited};
use crate::diagnose::read::{ClusterView, Reader};
use crate::model::{Kind, Object};
use crate::report::words::listed;
use crate::snapshot::{Cluster, Scope};

const WORKLOADS: [Kind; 5] = [Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET, Kind::CRON_JOB, Kind::JOB];
/// The letters of the suffixes that Kubernetes generates:
/// <https://github.com/kubernetes/apimachinery/blob/v0.34.0/pkg/util/rand/rand.go>
const GENERATED: &str = "bcdfghjklmnpqrstvwxz2456789";

/// What stands in for `missing`, which says that nothing has this name. An empty namespace stands for any.
pub fn for_name<'a>(reader: &'a Reader<'a>, namespace: &str, name: &str, missing: Subject<'a>) -> Vec<Subject<'a>> {
    let named = |kind: &Kind, name: &str| {
        find(reader, namespace, |namespace| {
            reader.list_named(&Scope::new(&Cluster::Home, kind.clone(), namespace), name).found()
        })
    };
    let kind = match &missing {
        Subject::Absent(target) | Subject::Unknown(target) if applies(reader) => target.kind.clone(),
        _ => return vec![missing],
    };
    let namesakes = WORKLOADS.iter().filter(|_| kind != Kind::POD.name).flat_map(|kind| named(kind, name));
    let namesakes: Vec<_> = namesakes.collect();
    let owners: Vec<_> = owner_names(name).into_iter().flat_map(|(kind, name)| named(&kind, name)).collect();
    match namesakes.is_empty() {
        // A StatefulSet's pod has no generated suffix, so its name may as well be an Application's.
        true => {
            let is_namesake = kind != Kind::POD.name && owners.iter().any(|owner| owner.kind == Kind::STATEFUL_SET);
            take(reader, missing, owners, &format!("There is no pod {name} any more"), is_namesake)
        }
        false => take(reader, missing, namesakes, &format!("There is no {kind} {name}"), true),
    }
}

/// The workloads that have these labels, themselves or on their pods.
pub fn for_selector<'a>(
    reader: &'a Reader<'a>,
    namespace: &str,
    selector: &str,
    missing: Subject<'a>,
) -> Vec<Subject<'a>> {
    let labelled = |kind: &Kind| {
        find(reader, namespace, |namespace| {
            reader.list_labelled(&Scope::new(&Cluster::Home, kind.clone(), namespace), selector).found()
        })
    };
    let objects = WORKLOADS.iter().chain([&Kind::POD]).filter(|_| applies(reader)).flat_map(labelled);
    let cluster = ClusterView::home(reader);
    let tops = objects.filter_map(|object| reader.for_information(|| owners::chain(&cluster, object)).pop());
    let tops: BTreeMap<_, _> = tops.map(|top| (cluster.reference(top), top)).collect();
    take(reader, missing, tops.into_values().collect(), &format!("No Application matches -l {selector}"), true)
}

fn applies(reader: &Reader<'_>) -> bool {
    !argocd::access::is_route(reader)
        && !awaited::is_deletion(reader.question())
        && reader.question().preflight.is_none()
}

/// Without a namespace, a user who may not search them all still gets the context's.
fn find<'a>(
    reader: &'a Reader<'a>,
    namespace: &str,
    list: impl Fn(&str) -> Option<Vec<&'a Object>>,
) -> Vec<&'a Object> {
    let nearby = || namespace.is_empty().then(|| list(reader.default_namespace()))?;
    reader.for_information(|| list(namespace).or_else(nearby)).unwrap_or_default()
}

/// The workloads that would give a pod this name.
fn owner_names(pod: &str) -> Vec<(Kind, &str)> {
    let is_generated = |part: &str| part.len() >= 5 && part.chars().all(|letter| GENERATED.contains(letter));
    let is_number = |part: &str| part.parse::<u64>().is_ok();
    let Some((owner, suffix)) = pod.rsplit_once('-') else { return Vec::new() };
    match owner.rsplit_once('-') {
        _ if suffix.len() < 5 && is_number(suffix) => vec![(Kind::STATEFUL_SET, owner)],
        _ if suffix.len() != 5 || !is_generated(suffix) => Vec::new(),
        Some((cron_job, minute)) if minute.len() == 8 && is_number(minute) => {
            vec![(Kind::CRON_JOB, cron_job), (Kind::DEPLOYMENT, cron_job)]
        }
        Some((deployment, hash)) if is_generated(hash) => {
            vec![(Kind::DEPLOYMENT, deployment), (Kind::DAEMON_SET, owner), (Kind::JOB, owner)]
        }
        _ => vec![(Kind::DAEMON_SET, owner), (Kind::JOB, owner)],
    }
}

/// A gate takes no stand-in, since the Application that it was told to wait for may be about to appear. It only names them.
fn take<'a>(
    reader: &Reader<'_>,
    mut missing: Subject<'a>,
    objects: Vec<&'a Object>,
    why: &str,
    is_namesake: bool,
) -> Vec<Subject<'a>> {
    let question = reader.question();
    let is_gate = question.waiting_since.is_some() || !question.revisions.is_empty() || question.only.is_some();
    if !objects.is_empty() && !is_gate {
        let stand_in = |object| Subject::StandIn(StandIn { object, why: why.to_owned(), is_namesake });
        return objects.into_iter().map(stand_in).collect();
    }
    if let Subject::Absent(target) | Subject::Unknown(target) = &mut missing
        && !objects.is_empty()
    {
        let names = listed(objects.into_iter().map(StandIn::arguments), 3);
        target.summary = Some(format!("{why}. If this is meant, name it so: {names}"));
    }
    vec![missing]
}
