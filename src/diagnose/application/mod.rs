//! Assesses an Application: Argo CD's side, the resources under it, and how the two bear on each other.

mod delivery;
mod destination;
mod health;
mod inventory;
mod resources;
mod revision;
mod succession;

pub use delivery::{Delivery, Entry};

use super::assessment::Assessment;
use super::fold::fold;
use super::rules::{application, deletion, drift, hold, source, sync};
use super::site::Site;
use super::symptom::Need;
use crate::model::{Application, Typed};
use crate::report::{self, Code};

/// `home` is the cluster that holds the Application. The symptoms come back folded.
pub fn assess<'a>(
    home: &Site<'a>,
    app: Typed<'a, Application>,
    revisions: &[String],
) -> (Assessment, Vec<report::Resource>) {
    home.visit(app.object);
    let source_errors = source::errors(home, app);
    let is_cut_off = source_errors.iter().any(|symptom| symptom.finding.code == Code::ClusterUnreachable);
    let mut delivery = Delivery::new(home, app, destination::find(home, app, is_cut_off));
    let mut assessment = resources::assess(&mut delivery);
    if app.meta().is_deleting() {
        being_deleted(&delivery, &mut assessment);
    } else {
        assessment.symptoms.extend(sync::failures(&delivery));
        assessment
            .symptoms
            .extend(delivery.entries.iter().filter_map(|entry| deletion::pruned_in_vain(&delivery, entry)));
        let holds = hold::holds(&delivery);
        let is_held = holds.iter().any(|hold| hold.finding.code != Code::PrunePending);
        succession::allow_for_what_is_to_come(&delivery, &mut assessment, holds);
        assessment.symptoms.extend(source_errors);
        assessment.symptoms.extend(application::not_reconciled(&delivery));
        assessment.symptoms.extend(drift::differences(&delivery, is_held));
        health::demand_proof(&delivery, &mut assessment);
        revision::demand(&delivery, revisions, &mut assessment);
    }
    assessment.symptoms = fold(&delivery.site, assessment.symptoms);
    for symptom in &mut assessment.symptoms {
        if symptom.finding.resource != home.reference(app.object) {
            symptom.finding.path.insert(0, app.object.title());
        }
    }
    (assessment, inventory::list(delivery))
}

/// An Application that another one deploys. Each counts once, however many lead to it.
pub fn assess_child<'a>(home: &Site<'a>, child: Typed<'a, Application>) -> Assessment {
    if !home.visit(child.object) {
        return Assessment::default();
    }
    let (mut assessment, _) = assess(home, child, &[]);
    for symptom in &mut assessment.symptoms {
        symptom.needs.clear();
        symptom.is_inherited = true;
        symptom.withholds.push(Need::Health(home.reference(child.object)));
    }
    for line in [&mut assessment.under_way, &mut assessment.unseen, &mut assessment.notes].into_iter().flatten() {
        *line = format!("{}: {line}", child.object.title());
    }
    assessment
}

fn being_deleted(delivery: &Delivery<'_>, assessment: &mut Assessment) {
    let (home, app) = (&delivery.home, delivery.app);
    assessment.symptoms.retain(|symptom| [Code::DeletionStuck, Code::NodeNotReady].contains(&symptom.finding.code));
    assessment.under_way = vec!["It is being deleted".into()];
    let remaining = delivery.entries.iter().map(|entry| Need::Health(delivery.reference(entry.id)));
    let stuck = || {
        Some(
            deletion::stuck(home, app.object)?
                .needs(remaining)
                .evidences(delivery.said("DeletionError"))
                .at(home, &[app.object]),
        )
    };
    assessment.symptoms.extend(hold::deletion_unconfirmed(delivery).or_else(stuck));
    assessment.notes.push("The Application is being deleted".into());
}

/// Fills in what Argo CD itself says.
pub fn describe(app: Typed<'_, Application>, target: &mut report::Target) {
    let given = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    target.sync = given(&app.status.sync.status);
    target.health = given(&app.status.health.status);
    target.reconciled_at = app.status.reconciled_at.0;
    target.synced_at = app.synced_at().0;
    let attempted = app.last_sync().filter(|state| !state.has_succeeded()).map_or(&[][..], |state| state.revisions());
    for (index, source) in app.sources().iter().enumerate() {
        let synced = app.synced().get(index);
        let mut earlier = app.status.history.iter().rev().filter_map(|deployment| deployment.at.revisions().get(index));
        let field = |name: &str| source[name].as_str().and_then(given);
        target.sources.push(report::Source {
            repo: field("repoURL").unwrap_or_default(),
            path: field("path"),
            chart: field("chart"),
            compared: app.compared().get(index).and_then(|it| given(it)),
            synced: synced.and_then(|it| given(it)),
            attempted: attempted.get(index).and_then(|it| given(it)),
            previous: earlier.find(|revision| Some(*revision) != synced).and_then(|it| given(it)),
        });
    }
}
