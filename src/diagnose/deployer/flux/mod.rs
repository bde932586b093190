//! Assesses Flux's Kustomizations, HelmReleases and sources.

use crate::diagnose::read::ClusterView;
use crate::model::Object;
use crate::model::flux::{Flux, Id, bare_revision};
use crate::report;

/// Where Flux is usually installed, and where the `flux` command looks by default.
pub const USUAL_NAMESPACE: &str = "flux-system";

/// The Kustomization or HelmRelease that applied a top-level object. An object without Flux's labels costs no read, and
/// only the revision is lost if the deployer cannot be read.
pub fn manager(cluster: &ClusterView<'_>, object: &Object) -> Option<report::Manager> {
    let Id { kind, namespace, name } = Id::of_applier(object)?;
    let deployer = cluster.reader.get(&cluster.scope(kind.clone(), &namespace), &name).found().map(Flux);
    let revision = deployer.filter(|it| !it.is_remote()).and_then(live_revision).map(|it| bare_revision(it).to_owned());
    Some(report::Manager { kind: kind.name.into_owned(), namespace, name, revision })
}

/// The revision that the live objects come from. A revision is live before it has passed its health checks, and a failed
/// Helm upgrade is live until it is rolled back.
fn live_revision(deployer: Flux<'_>) -> Option<&str> {
    let is_live = if deployer.is_release() {
        let is_running = deployer.any_condition("Ready").is_some_and(|it| it.message.starts_with("Running '"));
        is_running || deployer.history().first().is_some_and(|release| release["status"] == "failed")
    } else {
        deployer.any_condition("Healthy").is_some_and(|it| !it.is_true())
    };
    deployer.attempted().filter(|_| is_live).or(deployer.applied())
}
