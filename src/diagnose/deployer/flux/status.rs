//! Reads the conditions of a Kustomization or HelmRelease, for the rules that share them.

use crate::model::flux::Flux;
use crate::model::json::items;
use crate::model::{Condition, Stamp};

/// The Ready condition of an object that waits for a dependency.
pub fn waiting_for_dependency(flux: Flux<'_>) -> Option<Condition> {
    flux.condition("Ready").filter(|ready| ready.reason == "DependencyNotReady" && !flux.is_suspended())
}

/// Whether Flux waits for workloads to become ready before it calls the object Ready.
pub fn waits_for_health(flux: Flux<'_>) -> bool {
    if !flux.is_release() {
        return flux.0.at("/spec/wait") == true || !items(flux.0.at("/spec/healthChecks")).is_empty();
    }
    let action = flux.text("/status/lastAttemptedReleaseAction").unwrap_or("upgrade");
    flux.0.at("/spec")[action]["disableWait"] != true
}

/// Whether Flux waits for every object that it applies.
pub fn waits_for_all(flux: Flux<'_>) -> bool {
    if flux.is_release() { waits_for_health(flux) } else { flux.0.at("/spec/wait") == true }
}

/// The reasons of Ready that come from a Helm action. Any other is from before Helm ran.
const OF_HELM: [&str; 8] = [
    "InstallFailed",
    "UpgradeFailed",
    "TestFailed",
    "RollbackSucceeded",
    "RollbackFailed",
    "UninstallSucceeded",
    "UninstallFailed",
    "RetriesExceeded",
];

/// The condition that says why the last Helm action failed. After a rollback, Ready says only that the rollback
/// succeeded. See `summarize` in <https://github.com/fluxcd/helm-controller/blob/v1.5.5/internal/reconcile/release.go>.
pub fn helm_failure(flux: Flux<'_>) -> Option<Condition> {
    let ready = flux.condition("Ready").filter(|ready| !ready.is_true())?;
    let failed = |r#type| flux.any_condition(r#type).filter(Condition::is_false);
    let cause = failed("Released").or_else(|| failed("TestSuccess"));
    if ready.is_false() && (OF_HELM.contains(&ready.reason.as_str()) || flux.holds("Stalled").is_some()) {
        return cause.or(Some(ready));
    }
    // During an attempt, Released is still about the one before. A new chart or new values reset the counters.
    // Only `failures` counts an attempt that ended before Helm stored a release, as for a missing CRD.
    let has_counted = |counter: &&str| flux.0.at("/status")[counter].as_i64().is_some_and(|count| count > 0);
    let is_retry = !ready.is_false() && ["failures", "installFailures", "upgradeFailures"].iter().any(has_counted);
    cause.filter(|cause| is_retry && flux.condition(&cause.r#type).is_some())
}

/// Before Flux 2.2 there was no Stalled condition, and Ready said so in words.
pub fn has_exhausted_retries(flux: Flux<'_>) -> bool {
    flux.condition("Ready").is_some_and(|ready| ready.is_false() && ready.message.contains("retries exhausted"))
}

/// When the attempt that failed began.
pub fn failed_at(flux: Flux<'_>) -> Stamp {
    let failed =
        flux.history().iter().find(|release| release["status"] != "deployed" && release["status"] != "superseded");
    failed.map(|release| Stamp::of(&release["lastDeployed"])).unwrap_or_default()
}
