//! `--refresh` for Flux: the repository is asked first, then a HelmChart, and then the target, as
//! `flux reconcile --with-source` does. Each is asked only when the one before it has answered.

use super::context::{FluxContext, Source, read_sources};
use crate::diagnose::deployer::refresh::not_refreshed;
use crate::diagnose::finding::Assessment;
use crate::diagnose::read::{ClusterView, Lookup, Reader};
use crate::model::flux::Flux;
use crate::model::time::parse_duration;
use crate::model::{Kind, Object};
use crate::report::{Deployer, NextLook};

pub fn want_refreshes<'a>(reader: &'a Reader<'a>, object: &'a Object) {
    let sources = read_sources(&ClusterView::home(reader), Flux(object));
    if sources.iter().any(|source| matches!(source.lookup, Lookup::Pending)) {
        return;
    }
    let in_order = sources.iter().rev().filter_map(Source::found).chain([Flux(object)]);
    // No controller would answer for these.
    let mut answering =
        in_order.filter(|flux| !flux.is_suspended() && !flux.is_static() && flux.0.kind != Kind::EXTERNAL_ARTIFACT);
    let is_pinned = |flux: Flux<'_>| flux.text("/spec/ref/commit").or(flux.text("/spec/ref/digest")).is_some();
    if reader.question().refreshes_by_default() && sources.iter().filter_map(Source::found).any(is_pinned) {
        return;
    }
    if let Some(next) = answering.find(|flux| !reader.refresh(flux.0).is_some_and(Result::is_ok)) {
        reader.want_refresh(next.0);
    }
}

/// A new artifact wakes its users, so it does no harm if only the target could not be asked, and its sources could.
pub fn allow_for_failure(context: &FluxContext<'_>, assessment: &mut Assessment) {
    let home = &context.home;
    let failure_of = |flux: Flux<'_>| home.reader.refresh(flux.0)?.as_ref().err();
    if let Some(failure) = failure_of(context.flux).filter(|_| context.flux.0.kind.is_flux_deployer()) {
        assessment.notes.push(format!("The refresh reached only the source: {}", failure.why));
    }
    for (source, failure) in
        context.sources.iter().filter_map(Source::found).filter_map(|source| Some((source, failure_of(source)?)))
    {
        // source-controller adds up to a twentieth to the interval, and then needs a moment to fetch.
        let interval =
            source.text("/spec/interval").and_then(parse_duration).map(|interval| interval.as_secs().cast_signed());
        let (marker, within) =
            (source.artifact().unwrap_or_default().to_owned(), interval.map(|seconds| seconds + seconds / 20 + 5));
        let look = NextLook {
            deployer: Deployer::Flux,
            object: home.reference(source.0),
            marker,
            within,
            refusal: failure.why.clone(),
        };
        not_refreshed(home, failure, look, assessment);
    }
}
