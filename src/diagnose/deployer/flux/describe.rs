//! Copies what Flux itself says of an object into the report.

use super::context::FluxContext;
use super::progress;
use crate::model::Stamp;
use crate::model::flux::bare_revision;
use crate::report::words::printable;
use crate::report::{self};

pub fn describe(context: &FluxContext<'_>, target: &mut report::Target) {
    let flux = context.flux;
    let bare = |revision: &str| printable(bare_revision(revision));
    let applied = match () {
        () if flux.0.kind.is_flux_source() => flux.artifact(),
        () if context.only_ignored_health_is_pending() => flux.attempted(),
        () => flux.applied(),
    };
    let attempted = progress::attempted(context).filter(|text| Some(*text) != applied || !context.is_ready());
    let succeeded = flux.history().iter().filter_map(|entry| match entry["status"].as_str() {
        Some("deployed" | "superseded") => Some((entry["chartVersion"].as_str()?, Stamp::of(&entry["lastDeployed"]))),
        _ if entry["lastReconciledStatus"] == "ReconciliationSucceeded" => {
            Some((entry["metadata"]["revision"].as_str()?, Stamp::of(&entry["firstReconciled"])))
        }
        _ => None,
    });
    let (present, earlier): (Vec<_>, Vec<_>) = succeeded.partition(|(revision, _)| Some(*revision) == applied);
    let chart = flux.text("/spec/chart/spec/chart").or_else(|| context.source()?.text("/spec/chart"));
    target.sync = Some(printable(&state(context)));
    target.reconciled_at = flux.reported_at().0;
    target.synced_at = present.first().and_then(|(_, at)| at.0);
    target.sources.extend(context.address().map(|address| report::Source {
        repo: printable(&address),
        path: flux.text("/spec/path").map(printable),
        chart: chart.map(printable),
        compared: context.latest().map(bare),
        synced: applied.map(bare),
        attempted: attempted.map(bare),
        previous: earlier.first().map(|(revision, _)| bare(revision)),
    }));
}

/// One word of Flux's own: `Suspended`, `Stalled`, `Ready`, `Reconciling`, or the reason why the object is not Ready.
fn state(context: &FluxContext<'_>) -> String {
    match context.ready() {
        _ if context.flux.is_suspended() => "Suspended".into(),
        _ if context.flux.holds("Stalled").is_some() => "Stalled".into(),
        _ if context.is_ready() || context.flux.is_static() => "Ready".into(),
        Some(ready) if !context.is_running() && !ready.reason.is_empty() => ready.reason,
        _ => "Reconciling".into(),
    }
}
