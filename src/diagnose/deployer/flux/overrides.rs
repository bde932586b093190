//! The ways in which a user tells Flux to treat one of its objects differently: to skip it, or to judge it by an expression.
//! A skipped object is neither applied nor checked, and stays in the inventory. See `apply` and `checkHealth` in
//! <https://github.com/fluxcd/kustomize-controller/blob/v1.9.4/internal/controller/kustomization_controller.go>.

use super::context::FluxContext;
use super::refresh;
use super::status::waits_for_all;
use crate::diagnose::finding::{Assessment, Symptom};
use crate::diagnose::messages::flux::tells_of_applying;
use crate::model::Object;
use crate::model::flux::{Flux, Id};
use crate::report::{Cause, Code, Evidence, EvidenceSource, MergeScope};
use crate::snapshot::Aspect;

/// Someone sets this label or annotation on a live object to keep Flux from changing it for a while.
const PAUSE: (&str, &str) = ("kustomize.toolkit.fluxcd.io/reconcile", "disabled");
/// This one says that something else manages the object for good.
pub const IGNORE: (&str, &str) = ("kustomize.toolkit.fluxcd.io/ssa", "Ignore");

/// A Kustomization is Ready at a new revision that has not reached an object that it skips. A pause on an object that runs
/// or deploys something therefore withholds green, as `spec.suspend` does.
pub fn skipped(context: &FluxContext<'_>, object: &Object) -> Assessment {
    let (meta, title, mut assessment) = (&object.meta, object.title(), Assessment::default());
    let is_set = |(key, value): &(&str, &str)| {
        [meta.annotation(key), meta.label(key)].into_iter().flatten().any(|set| set.eq_ignore_ascii_case(value))
    };
    let counts =
        || !context.flux.is_release() && context.asks_for(Aspect::Sync) && context.is_selected(&Id::of(object));
    let Some(mark @ (key, value)) = [PAUSE, IGNORE].into_iter().find(is_set).filter(|_| counts()) else {
        return assessment;
    };
    if mark != PAUSE || !(object.kind.is_workload() || object.kind.is_deployer()) {
        assessment.notes.push(format!("Flux skips {title}, which has {key}: {value}"));
        return assessment;
    }
    let summary = format!("Flux skips {title}, whose reconciliation is disabled, so no new revision reaches it");
    let symptom = Symptom::waiting(Code::ResourceSuspended, summary)
        .cause(MergeScope::Resource, Cause::Object(Id::of(object).to_string()))
        .evidence(Evidence::new("metadata", format!("{key}: {value}")).of(EvidenceSource::Fields))
        .step(format!(
            "Ask why it was set, and remove that annotation or label. If it is to stay, add: --ignore {}/{}",
            object.kind.name.to_lowercase(),
            meta.name
        ));
    Assessment::of([symptom.on(context.home.reference(object))])
}

/// Whether an object of the inventory is absent because its manifest has Flux skip it. The manifest cannot be read, but Flux
/// makes any other object at each run. So this takes a run since the question was asked, which a refresh asks for.
pub fn was_never_made(context: &FluxContext<'_>, id: &Id) -> bool {
    let (home, flux) = (&context.home, context.flux);
    if flux.is_release() || flux.is_suspended() {
        return false;
    }
    let is_refreshed = home.reader.refresh(flux.0).is_some_and(Result::is_ok) && !flux.has_open_request();
    let has_run =
        is_refreshed || home.reader.question().waiting_since.is_some_and(|since| flux.reported_at() > since.into());
    if !has_run && refresh::reaches_children(context) {
        home.reader.want_refresh(flux.0);
    }
    has_run && !home.events(flux.0).iter().any(|event| tells_of_applying(&event.message, id))
}

/// `spec.healthCheckExprs` replaces the conventions by which a custom resource's status is read. Flux's check stands until the
/// resource changes. The pods under the resource count as always. Returns whether the check stands.
/// <https://github.com/fluxcd/kustomize-controller/blob/v1.9.4/docs/spec/v1/kustomizations.md#health-check-expressions>
pub fn defer_to_expression(context: &FluxContext<'_>, object: &Object, assessment: &mut Assessment) -> bool {
    let flux = context.flux;
    let is_checked = || waits_for_all(flux) || flux.health_checks().contains(&Id::of(object));
    if !flux.has_health_expression(&object.kind)
        || object.kind.is_deployer()
        || object.meta.is_deleting()
        || !is_checked()
    {
        return false;
    }
    let own = [context.home.reference(object)];
    let changed = Flux(object).reported_at().max(object.meta.spec_written);
    let passed = flux.holds(if flux.is_release() { "Ready" } else { "Healthy" });
    let stands = passed.is_some_and(|passed| changed <= passed.last_transition_time);
    if stands {
        assessment.symptoms.retain(|symptom| symptom.finding.path != own);
        assessment.under_way.clear();
        assessment.not_judged.clear();
    }
    assessment.symptoms.iter_mut().filter(|symptom| symptom.finding.path == own).for_each(Symptom::at_most_retrying);
    stands
}
