//! No controller is looking at the Application. It may have been told not to:
//! <https://github.com/argoproj/argo-cd/blob/v3.4.0/docs/user-guide/skip_reconcile.md>

use crate::diagnose::deployer::argocd::context::AppContext;
use crate::diagnose::finding::{Symptom, from_fields};
use crate::diagnose::read::STALL_SECONDS;
use crate::model::application::{REFRESH, SKIP_RECONCILE};
use crate::report::words::instant;
use crate::report::{Cause, Code, MergeScope};

pub fn not_reconciled(context: &AppContext<'_>) -> Option<Symptom> {
    let (home, app, meta) = (&context.home, context.app, context.app.meta());
    let compared = ("reconciledAt", app.status.reconciled_at.0.map_or("(never)".into(), instant).into());
    if app.skips_reconcile() {
        let resume = home.kubectl(
            &meta.namespace,
            &["annotate", "applications.argoproj.io", &meta.name, &format!("{SKIP_RECONCILE}-")],
        );
        let symptom = Symptom::waiting(
            Code::NotReconciled,
            "Argo CD was told to skip this Application, so its status may be old",
        )
        .evidence(from_fields(
            "metadata and status",
            [(SKIP_RECONCILE, meta.annotation(SKIP_RECONCILE).into()), compared],
        ))
        .since(app.status.reconciled_at)
        .run("It is held until the annotation is removed, at its source or like this (it writes):", resume);
        return Some(context.own(symptom));
    }
    let has_error = app.status.conditions.iter().any(|condition| condition.r#type == "InvalidSpecError");
    let unanswered = match () {
        () if app.awaits_refresh() => (REFRESH, meta.annotation(REFRESH).into()),
        () if app.operation.is_some()
            && app.running_sync().is_none()
            && app.status.operation_state.as_ref().is_none_or(|state| !state.is_running()) =>
        {
            ("operation", "a sync is asked for, and not started".into())
        }
        () if !app.status_is_of_spec() && !has_error => ("status.sync.comparedTo", "not the present spec".into()),
        () => return None,
    };
    let since = meta.last_written().max(app.status.reconciled_at);
    let symptom = Symptom::retrying(Code::NotReconciled, "No Argo CD controller has answered for this Application")
        .cause(MergeScope::Namespace, Cause::Component(meta.namespace.clone()))
        .evidence(from_fields("metadata and status", [unanswered, compared]))
        .step(format!("Check that the application controller runs, and that it watches namespace {}.", meta.namespace))
        .run(
            "To find it:",
            home.kubectl("", &["get", "pods", "-A", "-l", "app.kubernetes.io/name=argocd-application-controller"]),
        );
    home.has_lasted(since, STALL_SECONDS).then(|| context.own(symptom.since(since)))
}
