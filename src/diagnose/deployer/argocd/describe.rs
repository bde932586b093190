//! Copies what Argo CD itself says of an Application into the report.

use crate::model::{Application, Typed};
use crate::report;

pub fn describe(app: Typed<'_, Application>, target: &mut report::Target) {
    let given = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    target.sync = given(&app.status.sync.status);
    target.health = app.health();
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
            compared: app.compared().get(index).and_then(|text| given(text)),
            synced: synced.and_then(|text| given(text)),
            attempted: attempted.get(index).and_then(|text| given(text)),
            previous: earlier.find(|revision| Some(*revision) != synced).and_then(|text| given(text)),
        });
    }
}
