//! Assesses an Application: Argo CD's side, the resources under it, and how the two bear on each other.

pub mod access;
mod context;
mod describe;
mod destination;
mod health;
mod inventory;
mod messages;
mod other_states;
mod resources;
mod revision;
mod rules;
mod selected;
mod stale_child;
mod superseded;
pub mod tracking;

use context::{AppContext, ManagedResource};
pub use rules::appset::{assess as assess_set_alone, members};

use self::rules::{drift, hold, hydration, prune, reconcile, source, stalled, sync};
use super::{Descent, awaited, selection};
use crate::diagnose::finding::{Assessment, Need, Situation, fold};
use crate::diagnose::read::ClusterView;
use crate::diagnose::workload::rules::deletion;
use crate::model::{Application, Object, Typed};
use crate::report::words::listed;
use crate::report::{self, Code};
use crate::snapshot::{Aspect, Awaited, Cause};

pub(super) fn assess_target<'a>(
    home: &ClusterView<'a>,
    descent: &Descent<'a>,
    app: Typed<'a, Application>,
    target: &mut report::Target,
) -> Assessment {
    let Assessed { mut assessment, resources, outcome } = assess(home, descent, app);
    describe::describe(app, target);
    let is_refused = matches!(home.reader.refresh(app.object), Some(Err(failure)) if failure.cause == Cause::Forbidden);
    let cannot_be_hydrated = home.reader.question().awaited.contains(&Awaited::Hydrated) && app.hydrator().is_none();
    target.is_fatal = is_refused && descent.goals.is_empty() || cannot_be_hydrated;
    target.resources = resources;
    if let Some(outcome) = outcome {
        awaited::announce(outcome, &mut assessment, target);
    }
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
    let Assessed { mut assessment, resources, .. } = assess(home, descent, app);
    let is_judged = resources.iter().any(|row| !row.ignored);
    assessment.notes.extend(is_judged.then(|| selection::note(home.reader, descent.standing, &resources)).flatten());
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

struct Assessed {
    /// Its symptoms are folded.
    assessment: Assessment,
    resources: Vec<report::Resource>,
    /// The awaited state that the Application is in, if that is not "rolled out".
    outcome: Option<String>,
}

/// `home` is the cluster that holds the Application.
fn assess<'a>(home: &ClusterView<'a>, descent: &Descent<'a>, app: Typed<'a, Application>) -> Assessed {
    let source_errors = source::errors(home, app);
    let is_cut_off = source_errors.iter().any(|symptom| symptom.finding.code == Code::ClusterUnreachable);
    let kinds = app.status.resources.iter().map(|resource| resource.id.kind());
    let size = kinds.filter(|kind| kind.is_workload() || kind.is_application()).count();
    let mut context =
        AppContext::new(home, descent, app, destination::find(home, descent, app, is_cut_off).sized_for(size));
    let mut assessment = resources::assess(&mut context);
    let mut outcome = None;
    if app.meta().is_deleting() {
        being_deleted(&context, &mut assessment);
    } else {
        let selected = context.resources.iter().filter(|managed| !managed.is_left_out);
        let pruned = selected.filter_map(|managed| prune::pruned_in_vain(&context, managed));
        let mut failures: Vec<_> = sync::failures(&context).into_iter().chain(pruned).collect();
        failures.extend(stalled::awaits_ended_hook(&context));
        let mut holds = hold::holds(&context);
        let is_held = holds.iter().any(|hold| hold.finding.code != Code::PrunePending);
        let mut own = source_errors;
        own.extend(reconcile::not_reconciled(&context));
        own.extend(hydration::fault(&context));
        own.extend(drift::differences(&context, is_held));
        if !context.asks_for(Aspect::Sync) && (!context.needs_sync() || context.is_synced()) {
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
        health::demand_proof(&context, &mut assessment);
        outcome = other_states::demand(&context, &mut assessment);
        health::not_refreshed(&context, &mut assessment);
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
    Assessed { assessment, resources: inventory::list(context), outcome }
}

fn being_deleted(context: &AppContext<'_>, assessment: &mut Assessment) {
    let (home, app) = (&context.home, context.app);
    assessment.apply(Situation::Deleting);
    let left = listed(context.resources.iter().filter(|it| it.object().is_some()).map(|it| it.id.title()), 3);
    let left = (!left.is_empty()).then(|| format!("Not yet gone: {left}"));
    assessment.under_way = [awaited::being_deleted(app.meta())].into_iter().chain(left).collect();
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
