//! `--revision`: no green for the commit before.

use super::AppContext;
use crate::diagnose::deployer::revision::{is_descendant, is_same};
use crate::diagnose::finding::{Assessment, Situation};
use crate::diagnose::finding::{MergeScope, Symptom, from_fields};
use crate::diagnose::read::ClusterView;
use crate::model::application::is_commit;
use crate::model::{Application, Stamp};
use crate::report::words::{listed, short_revision, short_revisions};
use crate::report::{Code, Evidence, Verdict};
use crate::snapshot::Query;

pub fn demand(context: &AppContext<'_>, assessment: &mut Assessment) {
    let asked = context.asked_revisions();
    if asked.is_empty() {
        return;
    }
    let app = context.app;
    let attempted = app.last_sync().map_or(&[][..], |state| state.revisions());
    let is_present = |asked: (&str, bool)| {
        accepts(&context.home, &app, asked, app.compared())
            || accepts(&context.home, &app, asked, app.synced())
            || is_tag_followed(context, asked.0)
    };
    let (attempts, unseen): (Vec<_>, Vec<_>) = asked
        .into_iter()
        .filter(|it| !is_present(*it))
        .map(|(id, _)| id)
        .partition(|it| attempted.iter().any(|other| is_same(it, other)));
    if unseen.is_empty() {
        assessment.symptoms.extend(attempts.first().and_then(|asked| reverted(context, asked)));
        assessment
            .under_way
            .extend(attempts.first().map(|asked| format!("{} is not rolled out yet", short_revision(asked))));
        return;
    }
    let has_manifest_error = assessment.symptoms.iter().any(|it| it.finding.code == Code::ManifestError);
    let is_error_older = has_manifest_error && unseen.iter().any(|asked| is_newer_than_error(context, asked));
    assessment.apply(Situation::GoalNotSeen { deployer: &context.home.reference(app.object), is_error_older });
    let pending = pending(context, &unseen);
    if assessment.symptoms.is_empty() {
        return assessment.symptoms.push(pending);
    }
    assessment.notes.push(pending.finding.summary);
    for symptom in assessment.symptoms.iter_mut().filter(|it| it.finding.code == Code::ManifestError) {
        if is_error_older {
            symptom.finding.may_be_outdated = true;
            symptom
                .finding
                .next
                .insert(0, "This error is of another revision than the one asked for, which may mend it.".into());
        } else if context.home.reader.refresh(app.object).is_none_or(Result::is_err) {
            symptom.finding.may_be_outdated = true;
            symptom.finding.next.push(
                "Argo CD does not say which commit this error is of. --refresh makes sure that it is the newest."
                    .into(),
            );
        }
    }
}

pub(super) fn accepts(
    home: &ClusterView<'_>,
    app: &Application,
    (asked, any_later): (&str, bool),
    revisions: &[String],
) -> bool {
    // With a hydrator, people push to one branch and Argo CD syncs from another.
    let hydration = &app.status.source_hydrator.current_operation;
    let dry = Some(&hydration.dry_sha)
        .filter(|_| !hydration.hydrated_sha.is_empty() && revisions.contains(&hydration.hydrated_sha));
    let revisions = || revisions.iter().chain(dry);
    revisions().any(|actual| is_same(asked, actual))
        || any_later && revisions().any(|actual| is_descendant(home, asked, actual))
}

/// A Git or OCI tag appears only in the spec; the status has what it resolved to.
fn is_tag_followed(context: &AppContext<'_>, asked: &str) -> bool {
    let app = context.app;
    let is_resolved = app.status_is_of_spec() && (app.is_synced() || app.is_out_of_sync());
    is_resolved && app.sources().iter().any(|source| source["targetRevision"] == asked)
}

/// Under a manifest error the status names only the branch. It is known to be of another commit if the source is
/// pinned, or if the commit asked for was made after Argo CD last looked.
fn is_newer_than_error(context: &AppContext<'_>, asked: &str) -> bool {
    let is_pinned =
        context.app.compared().iter().all(|revision| is_commit(revision)) && !context.app.compared().is_empty();
    let made = || {
        let line = context.home.reader.line(Query::CommitTime { commit: asked.into() }).found();
        line.map(|line| Stamp::of(&line.into())).unwrap_or_default()
    };
    is_pinned || is_commit(asked) && context.app.status.reconciled_at.is_before(made())
}

/// The revision failed to sync, and a later one has made the Application Synced without it.
fn reverted(context: &AppContext<'_>, asked: &str) -> Option<Symptom> {
    let state = context
        .app
        .last_sync()
        .filter(|state| state.has_failed() && context.app.is_synced() && !context.app.has_operation())?;
    let summary = format!(
        "The sync of {} failed, and {} has since replaced it",
        short_revision(asked),
        short_revisions(context.app.compared())
    );
    let symptom = Symptom::blocked(Code::SyncFailed, summary)
        .evidence(Evidence::new("sync result", &state.message))
        .since(state.finished_at);
    Some(context.own(symptom.step("Push the change again, corrected, and ask about that commit.")))
}

fn pending(context: &AppContext<'_>, unseen: &[&str]) -> Symptom {
    let app = context.app;
    let names = listed(unseen.iter().map(|asked| short_revision(asked)), 3);
    let mut history = app.status.history.iter().flat_map(|deployed| deployed.at.revisions());
    let was_synced = history.any(|revision| unseen.iter().any(|asked| is_same(asked, revision)));
    let followed: Vec<_> =
        app.sources().iter().map(|source| source["targetRevision"].as_str().unwrap_or("HEAD")).collect();
    let at = Some(short_revisions(app.compared())).filter(|at| !at.is_empty()).unwrap_or("no revision".into());
    let fields = [
        ("targetRevision", followed.join(", ")),
        ("compared", app.compared().join(", ")),
        ("synced", app.synced().join(", ")),
    ];
    let summary = if was_synced {
        format!("{names} was synced earlier, and Argo CD is now at {at}")
    } else {
        format!("Argo CD is at {at}, and has not seen {names}")
    };
    let symptom = Symptom::new(Code::RevisionPending, Verdict::Progressing, summary)
        .cause(MergeScope::Everywhere, &names)
        .evidence(from_fields("spec and status", fields.map(|(name, value)| (name, value.into()))));
    context.own(if followed.iter().all(|revision| is_commit(revision)) {
        symptom.step("The Application is pinned, and moves only when its targetRevision is changed.")
    } else if was_synced {
        symptom.step("To accept a later commit, add --or-later and run in a clone of the repository.")
    } else {
        symptom
            .step("Argo CD sees only the tip of a branch. If later commits may follow this one, add --or-later.")
            .run(
                "It looks every few minutes. This asks it to look now (it writes):",
                context.argocd("get", &["--refresh"]),
            )
    })
}
