//! A commit changes only a hook. Hooks count for neither sync nor health, so Argo CD stays Synced and starts no sync, and the
//! hook never runs: <https://github.com/argoproj/argo-cd/blob/v3.4.0/controller/state.go>

use crate::diagnose::deployer::argocd::context::AppContext;
use crate::diagnose::deployer::argocd::managed::ManagedResource;
use crate::diagnose::finding::{Assessment, Symptom, from_fields};
use crate::diagnose::read::Lookup;
use crate::model::application::is_commit;
use crate::model::json::text;
use crate::report::Code;
use crate::report::words::{listed, short_revisions};
use crate::snapshot::{Cluster, Query, Via};

pub fn demand_run(context: &AppContext<'_>, assessment: &mut Assessment) {
    let (app, question) = (context.app, context.home.reader.question());
    let has_hooks = context.resources.iter().any(ManagedResource::is_hook);
    // A commit may also add the first hook. Only a gate pays for asking about that.
    let is_gate =
        context.descent.is_at_target() && (question.waiting_since.is_some() || !question.revisions.is_empty());
    if !context.has_moved_without_sync()
        || !context.needs_sync()
        || context.descent.root.is_none()
        || !(has_hooks || is_gate)
    {
        return;
    }
    let (synced, compared) = (short_revisions(app.synced()), short_revisions(app.compared()));
    match context.home.reader.for_information(|| changed_hooks(context)) {
        Some(changed) if changed.is_empty() => {}
        Some(changed) => {
            let summary = format!(
                "{compared} changes only a hook, so Argo CD starts no sync and it has not run: {}",
                listed(changed, 3)
            );
            let symptom = Symptom::waiting(Code::ManualSync, summary)
                .evidence(from_fields("status", [("compared", compared.into()), ("last synced", synced.into())]))
                .run("To run the hooks (this writes):", context.argocd("sync", &[]));
            assessment.symptoms.push(context.own(symptom));
        }
        None if has_hooks => assessment.notes.push(format!(
            "No sync ran for {compared}, so the hooks last ran for {synced}. A change to a hook alone starts no sync"
        )),
        None => {}
    }
}

/// The hooks, or their files, that have changed since the last sync. `None` if neither git nor Argo CD's API can tell.
fn changed_hooks(context: &AppContext<'_>) -> Option<Vec<String>> {
    let (reader, app) = (context.home.reader, context.app);
    let ([from], [to], [source]) = (app.synced(), app.compared(), app.sources()) else { return None };
    let (from, to) = (from.clone(), to.clone());
    let paths = vec![text(&source["path"]).to_owned()];
    let is_in_git = is_commit(&from) && is_commit(&to) && app.hydrator().is_none();
    let files = if is_in_git {
        reader.lines(Query::ChangedFiles { from: from.clone(), to: to.clone(), paths })
    } else {
        Lookup::Absent
    };
    let hook_files: Vec<_> = files
        .clone()
        .found()
        .unwrap_or_default()
        .iter()
        .filter_map(|line| line.strip_prefix("hook "))
        .map(str::to_owned)
        .collect();
    // Argo CD's API is exact. git cannot see what a changed value, or a base outside the path, does to a hook.
    let cluster = Cluster::ArgoCd { namespace: app.meta().namespace.clone(), application: app.meta().name.clone() };
    let may_ask_argocd = !matches!(reader.question().via, Some(Via::Direct | Via::Kubectl)) && !reader.is_file();
    let rendered = may_ask_argocd.then(|| reader.lines(Query::ChangedHooks { cluster, from, to }).found()).flatten();
    let is_untouched = files.found().is_some_and(<[String]>::is_empty);
    rendered.map(<[String]>::to_vec).or((is_untouched || !hook_files.is_empty()).then_some(hook_files))
}
