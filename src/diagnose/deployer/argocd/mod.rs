//! Assesses an Application: Argo CD's side, the resources under it, and how the two bear on each other.

pub mod access;
mod context;
mod describe;
mod destination;
mod health;
mod inventory;
mod messages;
mod resources;
mod revision;
mod rules;
mod stale_child;
mod superseded;
pub mod tracking;

use context::{AppContext, ManagedResource};
pub use rules::appset::{assess as assess_set_alone, members};

use self::rules::{drift, hold, prune, reconcile, source, sync};
use super::Descent;
use crate::diagnose::finding::{Assessment, Need, Situation, fold};
use crate::diagnose::read::ClusterView;
use crate::diagnose::workload::rules::deletion;
use crate::model::{Application, Object, Typed};
use crate::report::{self, Code};
use crate::snapshot::{Aspect, Cause};

pub(super) fn assess_target<'a>(
    home: &ClusterView<'a>,
    descent: &Descent<'a>,
    app: Typed<'a, Application>,
    target: &mut report::Target,
) -> Assessment {
    let (assessment, resources) = assess(home, descent, app);
    describe::describe(app, target);
    let is_refused = matches!(home.reader.refresh(app.object), Some(Err(failure)) if failure.cause == Cause::Forbidden);
    target.is_fatal = is_refused && descent.goals.is_empty();
    target.resources = resources;
    assessment
}

/// The cluster that an Application deploys to, by a kubeconfig context only. Argo CD's own login is not tried.
pub fn destination_by_kubeconfig<'a>(home: &ClusterView<'a>, app: Typed<'a, Application>) -> ClusterView<'a> {
    destination::find(home, &Descent::from_target(home, app.object), app, true)
}

pub(super) fn assess_child<'a>(
    home: &ClusterView<'a>,
    descent: &Descent<'a>,
    app: Typed<'a, Application>,
) -> Assessment {
    let (mut assessment, _) = assess(home, descent, app);
    stale_child::allow_for(home, descent, app, &mut assessment);
    assessment
}

/// Under an Application, an ApplicationSet includes its members. As a target, it is reported beside them.
pub(super) fn assess_set<'a>(home: &ClusterView<'a>, descent: &Descent<'a>, set: &'a Object) -> Assessment {
    let members = members(home, set);
    let mut assessment = assess_set_alone(home, set, &members);
    let (home, is_target) = (home.clone().sized_for(members.len()), descent.is_root(set));
    for member in members.into_iter().filter(|member| !is_target && member.application().is_some()) {
        let (mut child, _) = super::assess(&home, descent, member, &set.meta.namespace);
        child.symptoms.iter_mut().for_each(|symptom| symptom.finding.path.insert(0, home.reference(set)));
        assessment.absorb(child);
    }
    assessment
}

/// `home` is the cluster that holds the Application. The symptoms come back folded.
fn assess<'a>(
    home: &ClusterView<'a>,
    descent: &Descent<'a>,
    app: Typed<'a, Application>,
) -> (Assessment, Vec<report::Resource>) {
    let source_errors = source::errors(home, app);
    let is_cut_off = source_errors.iter().any(|symptom| symptom.finding.code == Code::ClusterUnreachable);
    let kinds = app.status.resources.iter().map(|resource| resource.id.kind());
    let size = kinds.filter(|kind| kind.is_workload() || kind.is_application()).count();
    let mut context =
        AppContext::new(home, descent, app, destination::find(home, descent, app, is_cut_off).sized_for(size));
    let mut assessment = resources::assess(&mut context);
    if app.meta().is_deleting() {
        being_deleted(&context, &mut assessment);
    } else {
        // A revision holds only once it is synced.
        let needs_sync = context.asks_for(Aspect::Sync) || !context.asked_revisions().is_empty();
        let pruned = context.resources.iter().filter_map(|managed| prune::pruned_in_vain(&context, managed));
        let mut failures: Vec<_> = sync::failures(&context).into_iter().chain(pruned).collect();
        let mut holds = hold::holds(&context);
        let is_held = holds.iter().any(|hold| hold.finding.code != Code::PrunePending);
        let mut own = source_errors;
        own.extend(reconcile::not_reconciled(&context));
        own.extend(drift::differences(&context, is_held));
        if !context.asks_for(Aspect::Sync) && (!needs_sync || app.is_synced()) {
            // Without a comparison there is no health to speak of either.
            let has_health = !["", "Unknown"].contains(&app.status.health.status.as_str());
            let others = failures.drain(..).chain(holds.drain(..)).chain(own.extract_if(.., |_| has_health));
            let mut others = Assessment { symptoms: others.collect(), ..Assessment::default() };
            others.apply(Situation::NotAskedAbout);
            assessment.absorb(others);
        }
        assessment.symptoms.extend(failures);
        superseded::allow_for_what_is_to_come(&context, &mut assessment, holds);
        assessment.symptoms.extend(own);
        health::demand_proof(&context, needs_sync, &mut assessment);
        revision::demand(&context, &mut assessment);
    }
    assessment.symptoms = fold(&context.destination, assessment.symptoms);
    for symptom in &mut assessment.symptoms {
        // Where no context leads to the cluster, a rule's kubectl command is left out.
        if symptom.finding.next.is_empty() && symptom.outlook.is_empty() {
            symptom.finding.next = vec!["To see it in Argo CD's tree:".into(), context.show_tree()];
        }
        if symptom.finding.resource != home.reference(app.object) {
            symptom.finding.path.insert(0, home.reference(app.object));
        }
    }
    (assessment, inventory::list(context))
}

fn being_deleted(context: &AppContext<'_>, assessment: &mut Assessment) {
    let (home, app) = (&context.home, context.app);
    assessment.apply(Situation::Deleting);
    assessment.under_way = vec!["It is being deleted".into()];
    let remaining = context.resources.iter().map(|managed| Need::Health(context.reference(managed.id)));
    let stuck = || {
        Some(
            deletion::stuck(home, app.object)?
                .needs(remaining)
                .evidences(context.said("DeletionError"))
                .at(home, &[app.object]),
        )
    };
    assessment.symptoms.extend(hold::deletion_unconfirmed(context).or_else(stuck));
    assessment.notes.push("The Application is being deleted".into());
}
