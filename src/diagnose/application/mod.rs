//! Assesses an Application: Argo CD's side, the resources under it, and how the two bear on each other.

mod delivery;
mod destination;
mod health;
mod inventory;
mod lag;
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
use crate::snapshot::Half;

/// Real trees of Applications are two or three deep.
const DEEPEST: usize = 16;
const OTHER_HALF: &str = "Not asked about";

/// `home` is the cluster that holds the Application. The symptoms come back folded.
pub fn assess<'a>(
    home: &Site<'a>,
    app: Typed<'a, Application>,
    revisions: &[String],
) -> (Assessment, Vec<report::Resource>) {
    home.visit(app.object);
    let source_errors = source::errors(home, app);
    let is_cut_off = source_errors.iter().any(|symptom| symptom.finding.code == Code::ClusterUnreachable);
    let kinds = app.status.resources.iter().map(|resource| resource.id.kind());
    let size = kinds.filter(|kind| kind.is_workload() || kind.is_application()).count();
    let mut delivery = Delivery::new(home, app, destination::find(home, app, is_cut_off).sized_for(size));
    let mut assessment = resources::assess(&mut delivery);
    if app.meta().is_deleting() {
        being_deleted(&delivery, &mut assessment);
    } else {
        // A revision holds only once it is synced.
        let needs_sync = delivery.asks_for(Half::Sync) || !revisions.is_empty();
        let pruned = delivery.entries.iter().filter_map(|entry| deletion::pruned_in_vain(&delivery, entry));
        let mut failures: Vec<_> = sync::failures(&delivery).into_iter().chain(pruned).collect();
        let mut holds = hold::holds(&delivery);
        let is_held = holds.iter().any(|hold| hold.finding.code != Code::PrunePending);
        let mut own = source_errors;
        own.extend(application::not_reconciled(&delivery));
        own.extend(drift::differences(&delivery, is_held));
        if !delivery.asks_for(Half::Sync) && (!needs_sync || app.is_synced()) {
            // Without a comparison there is no health to speak of either.
            let has_health = !["", "Unknown"].contains(&app.status.health.status.as_str());
            let others = failures.drain(..).chain(holds.drain(..)).chain(own.extract_if(.., |_| has_health));
            assessment.notes.extend(others.map(|symptom| symptom.as_note(OTHER_HALF)));
        }
        assessment.symptoms.extend(failures);
        succession::allow_for_what_is_to_come(&delivery, &mut assessment, holds);
        assessment.symptoms.extend(own);
        health::demand_proof(&delivery, needs_sync, &mut assessment);
        revision::demand(&delivery, revisions, &mut assessment);
    }
    assessment.symptoms = fold(&delivery.site, assessment.symptoms);
    for symptom in &mut assessment.symptoms {
        // Where no context leads to the cluster, a rule's kubectl command is left out.
        if symptom.finding.next.is_empty() && symptom.outlook.is_empty() {
            symptom.finding.next = vec!["To see it in Argo CD's tree:".into(), delivery.show_tree()];
        }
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
    if home.depth >= DEEPEST {
        let why = format!("Applications are followed only {DEEPEST} deep");
        home.note_unread(format!("what is under {}", child.object.title()), &why);
        return Assessment { unseen: vec![why], ..Assessment::default() };
    }
    let mut below = home.clone();
    below.depth += 1;
    let (mut assessment, _) = assess(&below, child, &[]);
    lag::allow_for(home, child, &mut assessment);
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
