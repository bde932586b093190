//! Assesses Flux's objects. A Kustomization or HelmRelease is followed to its source, to what it depends on, and down to
//! the objects that it applied. A source is assessed alone.

mod context;
mod dependency;
mod describe;
mod hooks;
mod inventory;
mod kustomization;
mod manager;
mod overrides;
mod progress;
mod refresh;
mod release;
mod revision;
mod source;
mod status;

pub use manager::{manager, may_be_replaced};
pub(super) use refresh::want_refreshes;

use self::context::FluxContext;
use self::status::has_exhausted_retries;
use super::{Descent, selection};
use crate::diagnose::finding::{Assessment, Situation, Symptom, fold};
use crate::diagnose::messages::flux;
use crate::diagnose::read::ClusterView;
use crate::model::Object;
use crate::model::flux::Flux;
use crate::report::{self, Code};
use crate::snapshot::Aspect;

/// Where Flux is usually installed, and where the `flux` command looks by default.
pub const USUAL_NAMESPACE: &str = "flux-system";

/// Whether an object is one of Flux's that its controller reconciles. One that is being deleted, or that does not parse, is
/// assessed like any other resource.
pub(super) fn is_reconciled(object: &Object) -> bool {
    object.kind.is_flux() && object.malformed().is_none() && !object.meta.is_deleting()
}

pub(super) fn assess_target<'a>(
    home: &ClusterView<'a>,
    descent: &Descent<'a>,
    object: &'a Object,
    target: &mut report::Target,
) -> Assessment {
    let context = FluxContext::new(home, descent, Flux(object));
    let (mut assessment, resources) = assess(&context);
    describe::describe(&context, target);
    refresh::allow_for_failure(&context, &mut assessment);
    target.resources = resources;
    assessment
}

pub(super) fn assess_child<'a>(home: &ClusterView<'a>, descent: &Descent<'a>, object: &'a Object) -> Assessment {
    let context = FluxContext::new(home, descent, Flux(object));
    let (mut assessment, rows) = assess(&context);
    assessment.notes.extend(selection::note(home.reader, descent.inclusion, &rows));
    assessment.notes.extend(refresh::note_for_child(&context));
    revision::allow_for_lagging_child(&context, &mut assessment);
    assessment
}

/// The symptoms come back folded.
fn assess(context: &FluxContext<'_>) -> (Assessment, Vec<report::Resource>) {
    let (flux, home) = (context.flux, &context.home);
    let (mut assessment, rows) = if flux.0.kind.is_flux_source() {
        let mut assessment = source::assess(context);
        revision::demand(context, &mut assessment);
        let row = crate::diagnose::resource::row(flux.0, &[], &assessment);
        (assessment, vec![row])
    } else {
        assess_deployer(context)
    };
    // Whatever in its status is not Ready at the latest revision has withheld green.
    assessment.is_proved = true;
    assessment.symptoms = fold(home, assessment.symptoms);
    let own = home.reference(flux.0);
    for symptom in assessment.symptoms.iter_mut().filter(|symptom| symptom.finding.resource != own) {
        symptom.finding.path.insert(0, own.clone());
    }
    (assessment, rows)
}

fn assess_deployer(context: &FluxContext<'_>) -> (Assessment, Vec<report::Resource>) {
    let flux = context.flux;
    let inventory = inventory::read(context);
    let (mut assessment, rows) = inventory::assess(context, &inventory);
    let failure = match flux.holds("Stalled").filter(|condition| flux::is_about_spec(&condition.reason)) {
        Some(stalled) => Some(context.invalid_spec(&stalled)),
        None if flux.is_release() => release::failure(context, &inventory),
        None => kustomization::failure(context, &inventory, &assessment),
    };
    // No newer revision can mend a spec that the controller refuses, since it stops before it reads the source.
    let (invalid_spec, failure): (Vec<_>, Vec<_>) =
        failure.into_iter().partition(|symptom| symptom.finding.code == Code::SpecInvalid);
    for symptom in failure {
        let aspect = if symptom.finding.code == Code::ResourceFailing { Aspect::Health } else { Aspect::Sync };
        assessment.absorb(context.weigh(aspect, Assessment::of([symptom])));
    }
    if flux.is_release() && flux.holds("Stalled").is_none() && !has_exhausted_retries(flux) {
        assessment.apply(Situation::WillRetry);
    }
    let mut upstream = source::assess(context);
    if let Some(applier) = refresh::await_applier(context, &mut upstream) {
        upstream.symptoms.extend(why_not_applied(&applier));
    }
    let is_more_coming = !upstream.under_way.is_empty();
    progress::downgrade_if_superseded(context, is_more_coming, &mut assessment);
    if !is_more_coming {
        refresh::ask_users_of_values(context, inventory.entries.values().filter_map(inventory::Entry::object));
    }

    upstream.absorb(dependency::assess(context));
    upstream.absorb(progress::assess(context, assessment.has_failure() || upstream.has_failure()));
    let mut upstream = context.weigh(Aspect::Sync, upstream);
    upstream.under_way.extend(progress::replacing(context).filter(|_| !context.asks_for(Aspect::Sync)));
    upstream.absorb(assessment);
    let mut assessment = upstream;
    revision::demand(context, &mut assessment);
    assessment.absorb(context.weigh(Aspect::Sync, Assessment::of(invalid_spec)));
    assessment.symptoms.extend(flux.is_suspended().then(|| context.suspended(flux)));
    (assessment, rows)
}

/// What holds up the Kustomization that applies a release. The commit may not concern the release, so none of it is `blocked`.
fn why_not_applied(applier: &FluxContext<'_>) -> Vec<Symptom> {
    let mut found = dependency::assess(applier);
    if !applier.is_ready() && !applier.is_running() {
        found.symptoms.extend(kustomization::failure(applier, &inventory::read(applier), &Assessment::default()));
    }
    found.absorb(progress::assess(applier, found.has_failure()));
    found.symptoms.iter_mut().for_each(Symptom::at_most_retrying);
    found.symptoms
}

/// Whether the object is Ready at its source's latest revision, and its sources are well too.
pub(super) fn says_all_is_well<'a>(home: &ClusterView<'a>, descent: &Descent<'a>, object: &'a Object) -> bool {
    let context = FluxContext::new(home, descent, Flux(object));
    // A user who may not read the sources still gets an answer.
    let of_sources = source::assess(&context);
    object.kind.is_flux_deployer()
        && context.is_ready()
        && !context.flux.is_suspended()
        && progress::newer(&context).is_none()
        && of_sources.symptoms.is_empty()
}
