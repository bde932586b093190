//! A refresh for Flux. The repository is asked first, then what is built from it, and then the target, as
//! `flux reconcile --with-source` does. Each is asked only when the one before it has answered.
//!
//! A commit can also reach a HelmRelease through a Kustomization, which applies its spec or its values. So that Kustomization
//! is asked before a release that is the target, and a release under the target is asked once its values have been applied.

use super::context::{FluxContext, Source, short};
use super::manager::applier;
use super::{progress, revision};
use crate::diagnose::deployer::Descent;
use crate::diagnose::deployer::refresh::not_refreshed;
use crate::diagnose::finding::Assessment;
use crate::diagnose::read::{ClusterView, Lookup};
use crate::model::flux::{Flux, Id};
use crate::model::{Kind, Object};
use crate::report::{Deployer, NextLook};
use crate::snapshot::{Cluster, Failure};

pub fn want_refreshes<'a>(home: &ClusterView<'a>, descent: &Descent<'a>, object: &'a Object) {
    let context = FluxContext::new(home, descent, Flux(object));
    if applier_of_target(&context).is_none_or(|applier| ask_in_order(&applier) && has_caught_up(&applier)) {
        ask_in_order(&context);
    }
}

/// Asks for the next refresh of the object's sources and of itself. Returns true when none is left, or one was refused.
fn ask_in_order(context: &FluxContext<'_>) -> bool {
    let (reader, flux) = (context.home.reader, context.flux);
    if context.sources.iter().any(|source| matches!(source.lookup, Lookup::Pending)) {
        return false;
    }
    let sources = || context.sources.iter().rev().filter_map(Source::found);
    let mut origins = context.sources.iter().filter(|source| source.upstream.is_empty()).peekable();
    let is_pinned = origins.peek().is_some() && origins.all(|source| source.found().is_some_and(Flux::is_pinned));
    let needs_look = !(reader.question().refreshes_by_default() && is_pinned);
    let own = (needs_look || !flux.value_references().is_empty()).then_some(flux);
    let mut in_order = sources().filter(|_| needs_look).chain(own).filter(|flux| flux.answers_requests());
    let next = in_order.find(|flux| !reader.refresh(flux.0).is_some_and(Result::is_ok));
    next.inspect(|next| reader.want_refresh(next.0)).is_none_or(|next| reader.refresh(next.0).is_some())
}

/// The Kustomization that applies a HelmRelease, if that release is the target of a refresh.
fn applier_of_target<'a>(context: &FluxContext<'a>) -> Option<FluxContext<'a>> {
    let FluxContext { home, descent, flux, .. } = context;
    let matters = flux.is_release() && descent.is_root(flux.0) && home.reader.question().refresh.is_some();
    let applier = matters.then(|| applier(home, flux.0)).flatten().filter(|applier| !applier.is_suspended())?;
    Some(FluxContext::new(home, descent, applier)).filter(|_| !applier.is_release())
}

/// Whether a Kustomization has applied its source's latest revision, whatever has become of its later runs. One that has
/// failed is not waited for where `--revision` or `--image` says what the release must reach.
fn has_caught_up(applier: &FluxContext<'_>) -> bool {
    let is_fetching = |source: Flux<'_>| source.has_open_request() && source.answers_requests();
    let is_applied = progress::has_applied_latest(applier)
        || applier.latest().is_none_or(|latest| applier.flux.applied() == Some(latest));
    let has_failed = !applier.is_running() && progress::newer(applier).is_none() && !applier.flux.has_open_request();
    !applier.sources.iter().filter_map(Source::found).any(is_fetching)
        && (is_applied || has_failed && applier.home.reader.question().names_the_deploy())
}

/// Withholds green from a HelmRelease while its spec or its values may be those of the commit before. Returns the
/// Kustomization that has yet to apply them.
pub fn await_applier<'a>(context: &FluxContext<'a>, assessment: &mut Assessment) -> Option<FluxContext<'a>> {
    let applier = applier_of_target(context)?;
    // The applier's source may be in a namespace where the user has no rights, and `--refresh` must not fail for that.
    if context.home.reader.question().refreshes_by_default() {
        allow_for_sources(&applier, assessment);
    }
    if has_caught_up(&applier) {
        return None;
    }
    let (title, revision) = (applier.flux.0.title(), applier.latest().map_or("its source", short));
    assessment.under_way.push(format!("{title}, which applies it, is not done with {revision}"));
    Some(applier)
}

/// Whether a refresh may ask a deployer that is under the target.
pub fn reaches_children(context: &FluxContext<'_>) -> bool {
    let home = &context.home;
    home.reader.question().refresh.is_some()
        && home.id == Cluster::Home
        && context.descent.root.is_some_and(|root| root.kind.is_flux())
}

/// Asks the deployers among `applied` that take values from a ConfigMap or a Secret. Flux watches those only if they are
/// labelled for it, so a change would otherwise wait for the next interval.
/// <https://github.com/fluxcd/helm-controller/blob/v1.6.3/docs/spec/v2/helmreleases.md#reacting-immediately-to-configuration-dependencies>
pub fn ask_users_of_values<'a>(context: &FluxContext<'a>, applied: impl Iterator<Item = &'a Object>) {
    let (reader, flux) = (context.home.reader, context.flux);
    let has_own_values = flux.value_references().is_empty()
        || reader.refresh(flux.0).is_some() && (!flux.has_open_request() || flux.is_checking_health());
    let is_due = reaches_children(context)
        && context.sources.iter().all(|source| !matches!(source.lookup, Lookup::Pending))
        && has_own_values
        && progress::has_applied_latest(context)
        && revision::lagging_source(context).is_none();
    let takes_values = |child: &Flux<'_>| {
        child.0.kind.is_flux_deployer() && child.answers_requests() && !child.value_references().is_empty()
    };
    for child in applied.filter(|_| is_due).map(Flux).filter(takes_values) {
        if context.is_selected(&Id::of(child.0)) {
            reader.want_refresh(child.0);
        }
    }
}

fn refusal<'a>(context: &FluxContext<'a>, flux: Flux<'_>) -> Option<&'a Failure> {
    context.home.reader.refresh(flux.0)?.as_ref().err()
}

/// Says what a refresh of a child deployer could not do.
pub fn note_for_child(context: &FluxContext<'_>) -> Option<String> {
    let failure = refusal(context, context.flux).filter(|_| context.flux.0.kind.is_flux_deployer())?;
    Some(format!("It could not be asked to run, so new values show only at its next interval: {}", failure.why))
}

/// A new artifact wakes its users, so it does no harm if only the target could not be asked, and its sources could.
pub fn allow_for_failure(context: &FluxContext<'_>, assessment: &mut Assessment) {
    if let Some(failure) = refusal(context, context.flux).filter(|_| context.flux.0.kind.is_flux_deployer()) {
        assessment.notes.push(format!("The refresh reached only the source: {}", failure.why));
    }
    let is_foreign = |source: &&Source<'_>| source.id.kind == Kind::EXTERNAL_ARTIFACT && source.upstream.is_empty();
    let foreign =
        context.sources.iter().filter(is_foreign).filter(|_| context.home.reader.question().refresh.is_some());
    assessment.notes.extend(
        foreign.map(|source| format!("The refresh cannot reach the controller that writes {}", source.id.title())),
    );
    allow_for_sources(context, assessment);
}

fn allow_for_sources(context: &FluxContext<'_>, assessment: &mut Assessment) {
    // A generator has no interval to wait for, and a new artifact of its source wakes it.
    for source in
        context.sources.iter().filter_map(Source::found).filter(|source| source.0.kind != Kind::ARTIFACT_GENERATOR)
    {
        let Some(failure) = refusal(context, source) else { continue };
        let look = NextLook {
            deployer: Deployer::Flux,
            object: context.home.reference(source.0),
            marker: source.artifact().unwrap_or_default().to_owned(),
            // source-controller adds up to a twentieth to the interval, and then needs a moment to fetch.
            within: source.seconds("/spec/interval").map(|seconds| seconds + seconds / 20 + 5),
            refusal: failure.why.clone(),
        };
        not_refreshed(&context.home, failure, look, assessment);
    }
}
