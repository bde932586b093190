//! `--refresh` for Flux: the repository is asked first, then a HelmChart, and then the target, as
//! `flux reconcile --with-source` does. Each is asked only when the one before it has answered.

use super::context::{FluxContext, Source, read_sources};
use crate::diagnose::finding::Assessment;
use crate::diagnose::read::{ClusterView, Lookup, Reader};
use crate::model::flux::Flux;
use crate::model::{Kind, Object};
use crate::snapshot::FailureKind;

pub fn want_refreshes<'a>(reader: &'a Reader<'a>, object: &'a Object) {
    let sources = read_sources(&ClusterView::home(reader), Flux(object));
    if sources.iter().any(|source| matches!(source.lookup, Lookup::Pending)) {
        return;
    }
    let in_order = sources.iter().rev().filter_map(Source::found).chain([Flux(object)]);
    // No controller would answer for these.
    let mut answering =
        in_order.filter(|flux| !flux.is_suspended() && !flux.is_static() && flux.0.kind != Kind::EXTERNAL_ARTIFACT);
    if let Some(next) = answering.find(|flux| !reader.refresh(flux.0).is_some_and(Result::is_ok)) {
        reader.want_refresh(next.0);
    }
}

/// Withholds green if a source could not be asked, unless `--revision` says which revision is meant. A new artifact wakes
/// its users, so it does no harm if only the target could not be asked. Returns whether trying again is of no use.
pub fn allow_for_failure(context: &FluxContext<'_>, assessment: &mut Assessment) -> bool {
    let (home, needs_refresh) = (&context.home, context.asked_revisions().is_empty());
    let failure_of = |flux: Flux<'_>| home.reader.refresh(flux.0)?.as_ref().err();
    if let Some(failure) = failure_of(context.flux).filter(|_| context.flux.0.kind.is_flux_deployer()) {
        assessment.notes.push(format!("--refresh reached only the source: {}", failure.why));
    }
    let Some(failure) = context.sources.iter().filter_map(Source::found).find_map(failure_of) else { return false };
    home.note_unread("the source as it is now (--refresh)", &failure.why);
    if needs_refresh {
        assessment.unverified.push("Flux could not be asked to look at the source, so its status may be old".into());
        assessment.next = vec!["--refresh needs the right to patch the source. --revision needs none.".into()];
    }
    needs_refresh && failure.cause == FailureKind::Forbidden
}
