//! Finds the Helm hooks of a release that is running or has failed. Hooks are in no inventory, and may lack Flux's labels.

use super::context::FluxContext;
use super::status::{failed_at, helm_failure};
use crate::diagnose::messages::helm;
use crate::diagnose::messages::helm::is_about_hook;
use crate::diagnose::read::{ClusterView, Lookup};
use crate::model::flux::Id;
use crate::model::{Kind, Object, Stamp};

pub fn is_hook(object: &Object) -> bool {
    object.meta.annotation("helm.sh/hook").is_some()
}

pub fn find<'a>(context: &FluxContext<'a>, cluster: &ClusterView<'a>) -> Vec<(Id, Lookup<&'a Object>)> {
    let (flux, namespace) = (context.flux, context.flux.target_namespace());
    if !flux.is_release() {
        return Vec::new();
    }
    let cause = helm_failure(flux).filter(|condition| is_about_hook(&condition.message) && !context.is_running());
    let named = cause.as_ref().map(|cause| helm::named_hooks(&cause.message, namespace)).unwrap_or_default();
    if !named.is_empty() {
        return named.into_iter().map(|id| (id.clone(), cluster.get(id.kind, &id.namespace, &id.name))).collect();
    }
    // A hook that is still running, or that ran out of time, is named nowhere.
    let began = match context.ready() {
        Some(ready) if context.is_running() => ready.last_transition_time,
        _ if cause.is_some() => failed_at(flux),
        _ => Stamp(None),
    };
    if began.0.is_none() {
        return Vec::new();
    }
    let name = flux.release_name();
    let is_of_release = |job: &Object| match (Id::of_applier(job), job.meta.label("app.kubernetes.io/instance")) {
        (Some(applier), _) => applier == Id::of(flux.0),
        (None, instance) => instance.or(job.meta.label("release")) == Some(&name),
    };
    let is_of_attempt = |job: &&Object| is_hook(job) && is_of_release(job) && job.meta.creation_timestamp >= began;
    cluster
        .search(Kind::JOB, namespace)
        .iter()
        .filter(is_of_attempt)
        .map(|job| (Id::of(job), Lookup::Found(job)))
        .collect()
}
