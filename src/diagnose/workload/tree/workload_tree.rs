//! A workload with its ReplicaSets and pods. The tree decides which pods are of the current revision, and which refusal
//! or crash still counts. Rules are handed the result, and never work it out again.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use serde_json::json;

use super::changes;
use super::changes::Past;
use super::owned::is_custom;
use crate::diagnose::finding::{Need, Symptom};
use crate::diagnose::read::{ClusterView, STALL_SECONDS};
use crate::model::meta::Owner;
use crate::model::pod::Role;
use crate::model::{Condition, Kind, Object, Pod, Stamp, Typed, Workload, hook};
use crate::report::{Changed, Serving};

/// Takes the place of `STALL_SECONDS` once a Deployment's progress deadline has passed.
const STALL_SECONDS_AFTER_DEADLINE: i64 = 10;

/// An operator's pod that has been ready for this long is taken for a server, whatever its `restartPolicy`.
const SERVER_SECONDS: i64 = 3600;

/// The pods that one controller keeps, old and new.
pub struct WorkloadTree<'a> {
    pub cluster: ClusterView<'a>,
    /// From the resource that the user would edit down to the workload.
    pub chain: Vec<&'a Object>,
    /// `None` for a bare pod, and for pods that a custom resource owns directly.
    pub workload: Option<Typed<'a, Workload>>,
    /// What creates the current pods: the current ReplicaSet, or the workload. `None` until the spec has been seen.
    pub creator: Option<Typed<'a, Workload>>,
    /// When the current template came into force.
    pub revised: Stamp,
    pub pods: Vec<Member<'a>>,
    pub pods_were_read: bool,
    pub past: Past<'a>,
    pub derived: Derived<'a>,
}

/// What is the same for all the pods of a tree. Each part is worked out once, when a rule first needs it.
#[derive(Default)]
pub struct Derived<'a> {
    serving: OnceCell<Option<Serving>>,
    changes: OnceCell<(Option<String>, Vec<Changed>)>,
    claims: OnceCell<Vec<String>>,
    unready: OnceCell<Vec<Typed<'a, Pod>>>,
    pub(super) nodes: OnceCell<Option<std::rc::Rc<SelectedNodes<'a>>>>,
}

#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub pod: Typed<'a, Pod>,
    /// Whether it was made from the current template.
    pub is_current: bool,
}

impl<'a> WorkloadTree<'a> {
    /// The resource that the user would edit.
    pub fn root(&self) -> &'a Object {
        self.chain[0]
    }

    /// The workload, or whatever stands in for one.
    pub fn object(&self) -> &'a Object {
        self.chain[self.chain.len() - 1]
    }

    pub fn namespace(&self) -> &'a str {
        &self.object().meta.namespace
    }

    pub fn of_kind(&self, kind: &Kind) -> Option<Typed<'a, Workload>> {
        self.workload.filter(|workload| workload.object.kind == *kind)
    }

    pub fn current(&self) -> impl Iterator<Item = Typed<'a, Pod>> {
        self.pods.iter().filter(|member| member.is_current).map(|member| member.pod)
    }

    pub fn old(&self) -> impl Iterator<Item = Typed<'a, Pod>> {
        self.pods.iter().filter(|member| !member.is_current && member.pod.is_active()).map(|member| member.pod)
    }

    /// Whether its pods are meant to stay, unlike a Job's.
    pub fn serves(&self) -> bool {
        match self.workload {
            Some(workload) => workload.object.kind != Kind::JOB,
            None => self.current().all(|pod| self.is_server(pod)),
        }
    }

    /// Whether a pod that has no workload is meant to keep running. Some operators give their servers `restartPolicy: Never`, and
    /// replace them themselves. Such a pod is told from a task by its readiness probe, or by how long it has been ready.
    fn is_server(&self, pod: Typed<'_, Pod>) -> bool {
        let owners = || pod.meta().owner_references.iter().map(Owner::kind);
        let may_stay = || {
            pod.is_ready()
                && pod.spec.active_deadline_seconds.is_none()
                && owners().all(|kind| kind != Kind::JOB)
                && hook::phase(&json!(pod.meta().annotations)).is_none()
        };
        let is_probed =
            || pod.containers().find(|it| it.role == Role::Main).is_some_and(|it| it.spec.readiness_probe.is_some());
        let has_stayed = || {
            let since = pod.condition("Ready").map(|ready| ready.last_transition_time).unwrap_or_default();
            owners().any(|kind| is_custom(&kind)) && self.cluster.has_lasted(since, SERVER_SECONDS)
        };
        pod.always_restarts() || may_stay() && (is_probed() || has_stayed())
    }

    pub fn serving(&self) -> Option<Serving> {
        *self.derived.serving.get_or_init(|| self.count_serving())
    }

    /// A few of the current pods that are not ready, with and without a node. Events are rate-limited, so one of these
    /// may have an event that another pod lacks.
    pub fn some_unready(&self) -> &[Typed<'a, Pod>] {
        self.derived.unready.get_or_init(|| {
            let unready = |is_scheduled| {
                self.current()
                    .filter(move |pod| pod.is_active() && !pod.is_ready() && pod.is_scheduled() == is_scheduled)
            };
            unready(true).take(10).chain(unready(false).take(10)).collect()
        })
    }

    fn count_serving(&self) -> Option<Serving> {
        let count = |pods: &mut dyn Iterator<Item = Typed<'a, Pod>>| {
            u32::try_from(pods.filter(Typed::<Pod>::is_ready).count()).unwrap_or(u32::MAX)
        };
        let (old, new) = (count(&mut self.old()), count(&mut self.current()));
        // A custom resource spreads its replicas over several ReplicaSets.
        let of_root = self.of_kind(&Kind::REPLICA_SET).and_then(|_| self.root().at("/spec/replicas").as_u64());
        let wanted =
            of_root.and_then(|replicas| replicas.try_into().ok()).or(self.workload.map(|workload| workload.wanted()));
        let wanted = wanted.unwrap_or_else(|| self.current().count().try_into().unwrap_or(u32::MAX));
        (self.serves() && self.pods_were_read).then_some(Serving { old, new, wanted })
    }

    /// Whether the workload's own status says that it is done.
    pub fn is_complete(&self) -> bool {
        let is_done = |pod: Typed<'_, Pod>| pod.status.phase == "Succeeded" || self.is_server(pod) && pod.is_ready();
        self.workload.map_or_else(|| self.current().all(is_done), |workload| workload.is_complete())
    }

    /// The Deployment's condition, if the deadline that passed is the current revision's.
    pub fn passed_deadline(&self) -> Option<&'a Condition> {
        let deployment =
            self.of_kind(&Kind::DEPLOYMENT).filter(|workload| workload.is_observed() && !workload.spec.paused)?;
        let condition = deployment
            .view
            .condition("Progressing")
            .filter(|condition| condition.reason == "ProgressDeadlineExceeded")?;
        let names_another =
            |set: Typed<'_, Workload>| deployment.named_replica_set().is_some_and(|name| name != set.meta().name);
        (!self.is_complete() && !self.creator.is_some_and(names_another)).then_some(condition)
    }

    /// When the Deployment's deadline will pass. There is none once a revision has been complete.
    pub fn coming_deadline(&self) -> Stamp {
        let deadline = self.of_kind(&Kind::DEPLOYMENT).and_then(|deployment| {
            let condition = deployment
                .true_condition("Progressing")
                .filter(|condition| condition.reason != "NewReplicaSetAvailable")?;
            let seconds = deployment.spec.progress_deadline_seconds.filter(|seconds| *seconds < i32::MAX.into())?;
            Some(condition.last_update_time.plus(seconds))
        });
        deadline.unwrap_or_default()
    }

    /// Whether something that began at `since` has taken too long. `allowed` is how many seconds the spec itself gives it.
    pub fn is_overdue(&self, since: Stamp, allowed: i64) -> bool {
        let more = if self.passed_deadline().is_some() { STALL_SECONDS_AFTER_DEADLINE } else { STALL_SECONDS };
        self.cluster.has_lasted(since, allowed.saturating_add(more))
    }

    /// The claims of the current pods that have no node yet.
    pub fn awaited_claims(&self) -> Vec<&'a Object> {
        let unplaced = self.current().filter(|pod| pod.is_active() && !pod.is_scheduled());
        let names: std::collections::BTreeSet<_> = unplaced.flat_map(|pod| pod.claims()).collect();
        let claims = if names.is_empty() { &[] } else { self.cluster.search(Kind::CLAIM, self.namespace()) };
        names.iter().filter_map(|name| self.cluster.reader.named_in(claims, name)).collect()
    }

    pub fn place_at_pod(&self, mut symptom: Symptom, pod: Typed<'a, Pod>) -> Symptom {
        symptom.log.iter_mut().for_each(|log| log.keep_spec_of(pod.object));
        let set = self.creator.map(|creator| creator.object).filter(|creator| pod.meta().is_owned_by(creator));
        self.place(symptom, set.into_iter().chain([pod.object]))
    }

    /// Places a symptom whose evidence is `below` the workload, and adds what is serving and what changed.
    pub fn place(&self, symptom: Symptom, below: impl IntoIterator<Item = &'a Object>) -> Symptom {
        let mut chain = self.chain.clone();
        chain.extend(below.into_iter().filter(|below| !std::ptr::eq(*below, self.object())));
        let mut symptom = symptom.at(&self.cluster, &chain).withholds(self.consumed_claims());
        symptom.finding.serving = self.serving();
        if let Past::Revision { good, .. } = self.past {
            symptom.finding.last_good = Some(good);
        }
        (symptom.finding.changed_since, symptom.finding.changed) =
            self.derived.changes.get_or_init(|| changes::since_it_worked(self.past, self.workload)).clone();
        symptom
    }

    /// A claim with `WaitForFirstConsumer` stays Pending while its pod gets no node, so the pod's symptom explains it.
    fn consumed_claims(&self) -> Vec<Need> {
        let volumes = self.workload.map_or(&[][..], |workload| workload.view.template().volumes());
        let named = volumes
            .iter()
            .filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str())
            .map(str::to_owned);
        let unplaced = || self.current().filter(|pod| !pod.is_scheduled()).flat_map(|pod| pod.claims()).collect();
        let names = named.chain(self.derived.claims.get_or_init(unplaced).iter().cloned());
        names.map(|name| Need::Consumer(self.cluster.reference_to(&Kind::CLAIM, self.namespace(), &name))).collect()
    }
}

pub struct SelectedNodes<'a> {
    pub all: Vec<&'a Object>,
    /// The taints on those nodes that the pod does not tolerate, as `key=value:effect`.
    pub taints: BTreeSet<String>,
    /// Each label that the pod selects by, with the values that it has on any node of the cluster.
    pub labels: Vec<(String, BTreeSet<&'a str>)>,
}
