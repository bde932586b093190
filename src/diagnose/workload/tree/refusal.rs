//! Decides whether the API server is still refusing a workload's pods. That takes care, because an event stays after its
//! cause has gone, and a condition keeps the message of the first refusal.

use super::WorkloadTree;
use crate::diagnose::finding::{from_condition, from_event};
use crate::model::{Condition, Event, Kind, Object, Stamp, Typed, Workload};
use crate::report::Evidence;

pub struct Refusal<'a> {
    /// The object whose controller made the request.
    pub by: &'a Object,
    pub message: &'a str,
    pub evidence: Evidence,
    pub since: Stamp,
    pub last: Stamp,
    /// False if a pod of this revision has been let in since, or if that cannot be told.
    pub is_latest_attempt: bool,
}

impl<'a> WorkloadTree<'a> {
    /// Whether the current revision has fewer pods than its controller is trying to create.
    pub fn lacks_pods(&self) -> bool {
        let Some(creator) = self.creator else { return false };
        let (kind, status) = (&creator.object.kind, &creator.status);
        if *kind == Kind::JOB {
            let is_over = creator.has_succeeded() || creator.job_failure().is_some() || creator.spec.suspend;
            return !is_over && !creator.has_active() && creator.wanted() > 0;
        }
        // A DaemonSet that surges keeps its old pods until the new ones are ready.
        let surges =
            *kind == Kind::DAEMON_SET && !creator.updates_on_delete() && status.updated_replicas < creator.wanted();
        status.replicas < creator.wanted() || surges && self.current().all(|pod| pod.is_ready())
    }

    pub fn refusal(&self) -> Option<Refusal<'a>> {
        match self.creator {
            Some(creator) if self.lacks_pods() || self.runs_short() => self.refused_pod(creator),
            Some(_) => None,
            None => self.refused_without_replica_set(),
        }
    }

    /// A parallel Job can have some pods running and be refused the rest.
    fn runs_short(&self) -> bool {
        let running = self.current().filter(Typed::is_active).count();
        self.of_kind(&Kind::JOB)
            .is_some_and(|job| job.has_active() && u32::try_from(running).is_ok_and(|it| it < job.wanted()))
    }

    fn refused_pod(&self, creator: Typed<'a, Workload>) -> Option<Refusal<'a>> {
        let read = self.cluster.try_events(creator.object);
        let events = read.as_deref().unwrap_or_default();
        let condition =
            creator.view.true_condition("ReplicaFailure").filter(|condition| condition.reason == "FailedCreate");
        // A rollback makes an old ReplicaSet the current one again, and its old events must not count.
        let put_back = self
            .of_kind(&Kind::DEPLOYMENT)
            .and_then(|workload| workload.view.condition("Progressing"))
            .filter(|condition| condition.reason == "FoundNewReplicaSet");
        let not_before = self.revised.max(
            condition
                .map(|condition| condition.last_transition_time.plus(-1))
                .or(put_back.map(|condition| condition.last_update_time))
                .unwrap_or_default(),
        );
        let failures: Vec<_> = events
            .iter()
            .filter(|event| event.reason == "FailedCreate" && !event.last().is_before(not_before))
            .copied()
            .collect();
        let Some(newest) = failures.last() else {
            return condition.map(|condition| self.refusal_by_condition(creator.object, condition, read.is_some()));
        };
        let is_later = |event: &Typed<'_, Event>| newest.last().0.is_some() && event.order() > newest.order();
        let was_let_in = events
            .iter()
            .any(|event| event.reason == "SuccessfulCreate" && is_later(event) && !event.message.contains("Claim"))
            || self.current().any(|pod| newest.last().is_before(pod.meta().creation_timestamp))
            || self
                .current()
                .any(|pod| pod.is_active() && newest.message.contains(&format!("Pod {} in", pod.meta().name)));
        let refusal = Refusal { is_latest_attempt: !was_let_in, ..Refusal::of_events(creator.object, &failures)? };
        (!was_let_in || condition.is_some()).then_some(refusal)
    }

    /// For a Deployment whose ReplicaSet was itself refused, or could not be read.
    fn refused_without_replica_set(&self) -> Option<Refusal<'a>> {
        const REASON: &str = "ReplicaSetCreateError";
        let deployment = self.of_kind(&Kind::DEPLOYMENT).filter(|_| !self.is_complete())?;
        if let Some(condition) = deployment.view.condition("Progressing").filter(|condition| condition.reason == REASON)
        {
            let read = self.cluster.try_events(deployment.object);
            let events: Vec<_> = read.iter().flatten().copied().filter(|event| event.reason == REASON).collect();
            let refusal = Refusal::of_events(deployment.object, &events)
                .unwrap_or_else(|| self.refusal_by_condition(deployment.object, condition, read.is_some()));
            // The controller does not record which generation was refused. A refusal from before the Deployment was last
            // written may be of the spec before.
            let is_of_spec = !refusal.last.is_before(deployment.meta().last_written().plus(-1));
            return Some(Refusal { is_latest_attempt: refusal.is_latest_attempt && is_of_spec, ..refusal });
        }
        // The Deployment repeats the failure of any of its ReplicaSets. The pod's name says whose it is.
        let condition = deployment.view.true_condition("ReplicaFailure").filter(|_| deployment.is_observed())?;
        let current = deployment.named_replica_set();
        let events = current.and_then(|set| self.cluster.events_named(self.namespace(), "ReplicaSet", set));
        let were_events_read = events.is_some();
        let events: Vec<_> = events.into_iter().flatten().filter(|event| event.reason == "FailedCreate").collect();
        let refused = condition.message.split_once("pods \"").map(|(_, name)| name);
        let is_current = current.zip(refused).map(|(set, pod)| pod.starts_with(set));
        let is_current = is_current.unwrap_or(deployment.status.updated_replicas == 0);
        Refusal::of_events(deployment.object, &events)
            .or(is_current.then(|| self.refusal_by_condition(deployment.object, condition, were_events_read)))
    }

    /// A ReplicaSet's condition keeps the message of its first refusal. Only events show whether a later attempt was
    /// refused for another reason, so in a cluster the condition counts as the latest attempt only if they were read.
    /// A file is judged by what it holds.
    /// <https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/replicaset/replica_set_utils.go>
    fn refusal_by_condition(&self, by: &'a Object, condition: &'a Condition, were_events_read: bool) -> Refusal<'a> {
        let (since, evidence) = (condition.last_transition_time, from_condition(condition));
        let is_latest_attempt = were_events_read || self.cluster.reader.is_file();
        Refusal { by, message: &condition.message, evidence, since, last: since, is_latest_attempt }
    }
}

impl<'a> Refusal<'a> {
    /// Each attempt names another pod, so one refusal is spread over many events. This quotes the newest and counts them all.
    fn of_events(by: &'a Object, events: &[Typed<'a, Event>]) -> Option<Self> {
        let newest = events.last()?;
        let reason = |event: &Typed<'a, Event>| event.view.message.rsplit("\" is ").next();
        let same: Vec<_> = events.iter().filter(|event| reason(event) == reason(newest)).collect();
        let count = same.iter().fold(0, |sum: u32, event| sum.saturating_add(event.count()));
        let evidence = Evidence { count: Some(count).filter(|count| *count > 1), ..from_event(newest) };
        let since = Stamp(same.iter().filter_map(|event| event.first().0).min());
        Some(Self { by, message: &newest.view.message, evidence, since, last: newest.last(), is_latest_attempt: true })
    }
}
