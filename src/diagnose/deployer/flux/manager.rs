//! Walks up from an object to the Kustomization or HelmRelease that applied it.

use super::context::FluxContext;
use super::progress;
use crate::diagnose::deployer::Descent;
use crate::diagnose::read::ClusterView;
use crate::model::Object;
use crate::model::flux::{Flux, Id, bare_revision};
use crate::report;

/// The Kustomization or HelmRelease that applied a top-level object. An object without Flux's labels costs no read, and
/// only the revision is lost if the deployer cannot be read.
pub fn manager(cluster: &ClusterView<'_>, object: &Object) -> Option<report::Manager> {
    let Id { kind, namespace, name } = Id::of_applier(object)?;
    let revision = applier(cluster, object).and_then(live_revision).map(|text| bare_revision(text).to_owned());
    Some(report::Manager { kind: kind.name.into_owned(), namespace, name, revision })
}

/// Whether what applied an object has a newer revision or spec that it is yet to apply.
pub fn may_be_replaced<'a>(cluster: &ClusterView<'a>, descent: &Descent<'a>, object: &Object) -> bool {
    applier(cluster, object).filter(|flux| !flux.is_suspended()).is_some_and(|flux| {
        let context = FluxContext::new(cluster, descent, flux);
        context.ready().is_none() || progress::newer(&context).is_some()
    })
}

/// A deployer with `spec.kubeConfig` has applied nothing to its own cluster, so it is only a namesake.
pub(super) fn applier<'a>(cluster: &ClusterView<'a>, object: &Object) -> Option<Flux<'a>> {
    let Id { kind, namespace, name } = Id::of_applier(object)?;
    cluster.reader.get(&cluster.scope(kind, &namespace), &name).found().map(Flux).filter(|flux| !flux.is_remote())
}

/// The revision that the live objects come from. A revision is live before it has passed its health checks, and a failed
/// Helm upgrade is live until it is rolled back.
pub(super) fn live_revision(deployer: Flux<'_>) -> Option<&str> {
    let is_live = if deployer.is_release() {
        let is_running =
            deployer.any_condition("Ready").is_some_and(|condition| condition.message.starts_with("Running '"));
        is_running || deployer.history().first().is_some_and(|release| release["status"] == "failed")
    } else {
        deployer.is_checking_health()
            || deployer.any_condition("Ready").is_some_and(|condition| condition.reason == "HealthCheckFailed")
    };
    deployer.attempted().filter(|_| is_live).or(deployer.applied())
}
