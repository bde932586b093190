//! Applies `--suspended`, `--degraded` and `--hydrated` to the Application that is the target.

use super::context::AppContext;
use super::hydrator::Stage;
use super::rules::hydration;
use crate::diagnose::deployer::awaited::{HealthGoal, set_aside, weigh_health};
use crate::diagnose::finding::Assessment;
use crate::report::Outcome;
use crate::snapshot::Awaited;

/// Returns the awaited state that the Application is in.
pub fn demand(context: &AppContext<'_>, assessment: &mut Assessment) -> Option<Outcome> {
    let (app, question) = (context.app, context.home.reader.question());
    if question.awaited.is_empty() || !context.descent.is_at_target() {
        return None;
    }
    // A Suspended or Degraded resource keeps a sync with waves running, so the end of the sync is not demanded.
    let is_current = context.is_fresh()
        && !app.skips_reconcile()
        && !context.is_applying()
        && (context.is_synced() || !context.needs_sync())
        && context.hydration().and_then(Stage::under_way).is_none();
    let healths = if is_current { context.healths() } else { Vec::new() };
    let mut outcome = match weigh_health(question, &healths, assessment) {
        HealthGoal::Usual => None,
        HealthGoal::Met(health) => Some(Outcome::Reached(health)),
        HealthGoal::Unmet(words) => {
            assessment.under_way.insert(0, words);
            None
        }
    };
    if question.awaited.contains(&Awaited::NoOperation) && app.has_operation() {
        assessment.under_way.push("A sync is still running, and --operation waits for its end".into());
    }
    if awaits_hydration(context) {
        if context.asks_only_for_hydration() {
            set_aside(assessment);
            outcome = Some(Outcome::Hydrated);
        }
        demand_hydration(context, assessment);
    }
    outcome
}

fn demand_hydration(context: &AppContext<'_>, assessment: &mut Assessment) {
    let Some(stage) = context.hydration() else {
        assessment.next = vec!["Leave out --hydrated, or give the Application a spec.sourceHydrator.".into()];
        return assessment.unverified.push("--hydrated was given, and it has no source hydrator".into());
    };
    let words = stage.under_way().filter(|_| stage != Stage::NotCompared).map(str::to_owned);
    assessment.under_way.extend(words.filter(|words| !assessment.under_way.contains(words)));
    assessment.symptoms.extend(hydration::fault(context));
    if context.app.skips_reconcile() {
        assessment.unverified.push("Argo CD was told to skip this Application, so its status may be old".into());
    }
}

/// Whether `demand` reports the hydrator's fault, which then counts whatever else the question leaves out.
pub fn awaits_hydration(context: &AppContext<'_>) -> bool {
    context.descent.is_at_target() && context.home.reader.question().awaited.contains(&Awaited::Hydrated)
}
