//! Applies `--revision`, which withholds green until the Application is at the revision that was asked for.

use super::context::AppContext;
use super::hydrator;
use super::hydrator::Stage;
use super::rules::hydration;
use crate::diagnose::deployer::revision::{demand_a_clone, is_descendant, is_same};
use crate::diagnose::finding::{Assessment, Situation, Symptom, from_fields};
use crate::diagnose::read::ClusterView;
use crate::model::application::{Hydrator, is_commit};
use crate::model::{Application, Stamp, Typed};
use crate::report::words::{listed, short_revision, short_revisions};
use crate::report::{Cause, Code, Evidence, MergeScope, Verdict};
use crate::snapshot::Query;

pub fn demand(context: &AppContext<'_>, assessment: &mut Assessment) {
    let asked = context.asked_revisions();
    if asked.is_empty() {
        return;
    }
    let app = context.app;
    let attempted = app.last_sync().map_or(&[][..], |state| state.revisions());
    let is_present = |asked: (&str, bool)| {
        accepts(&context.home, app, asked, app.compared())
            || accepts(&context.home, app, asked, app.synced())
            || is_tag_followed(context, asked.0)
            || context.asks_only_for_hydration() && is_hydrated(&context.home, app, asked)
    };
    assessment
        .notes
        .splice(0..0, asked.iter().filter(|text| is_present(**text)).filter_map(|text| moved_on(context, text.0)));
    let (attempts, unseen): (Vec<_>, Vec<_>) = asked
        .iter()
        .copied()
        .filter(|text| !is_present(*text))
        .map(|(id, _)| id)
        .partition(|text| attempted.iter().any(|other| is_same(text, other)));
    if unseen.is_empty() {
        assessment.symptoms.extend(attempts.first().and_then(|asked| reverted(context, asked)));
        assessment
            .under_way
            .extend(attempts.first().map(|asked| format!("{} is not rolled out yet", short_revision(asked))));
        return;
    }
    let has_manifest_error = assessment.symptoms.iter().any(|symptom| symptom.finding.code == Code::ManifestError);
    let is_error_older = has_manifest_error && unseen.iter().any(|asked| is_newer_than_error(context, asked));
    assessment.apply(Situation::GoalNotSeen { deployer: &context.home.reference(app.object), is_error_older });
    let has_looked = context.is_fresh()
        && context.home.reader.refresh(app.object).is_some_and(Result::is_ok)
        && app.hydrator().is_none();
    demand_a_clone(&context.home, &unseen, app.compared().first().map_or("", String::as_str), has_looked, assessment);
    let staged = asked.iter().find(|text| unseen.contains(&text.0) && is_hydrated(&context.home, app, **text));
    let unpromoted = staged.and_then(|(id, _)| hydration::not_promoted(&app, short_revision(id)));
    let pending =
        unpromoted.map_or_else(|| pending(context, &unseen, staged.is_some()), |symptom| context.own(symptom));
    if assessment.symptoms.is_empty() {
        return assessment.symptoms.push(pending);
    }
    if app.hydrator().and_then(Hydrator::failed_on).is_some_and(|dry| unseen.iter().any(|asked| is_same(asked, dry))) {
        return;
    }
    assessment.notes.push(pending.finding.summary);
    for symptom in assessment.symptoms.iter_mut().filter(|symptom| symptom.finding.code == Code::ManifestError) {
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

/// Whether one of `revisions` is the one asked for. With a hydrator, the dry commits that they were made from count too.
pub(super) fn accepts(
    home: &ClusterView<'_>,
    app: Typed<'_, Application>,
    asked: (&str, bool),
    revisions: &[String],
) -> bool {
    fits(home, asked, &Vec::from_iter(revisions)) || is_hydrated(home, app, asked) && hydrator::has_arrived(home, app)
}

fn fits(home: &ClusterView<'_>, (asked, any_later): (&str, bool), revisions: &[&String]) -> bool {
    revisions.iter().any(|actual| is_same(asked, actual))
        || any_later && revisions.iter().any(|actual| is_descendant(home, asked, actual))
}

/// Whether the hydrator's last successful run stands for the dry commit or tag that was asked for.
fn is_hydrated(home: &ClusterView<'_>, app: Typed<'_, Application>, asked: (&str, bool)) -> bool {
    let dry = hydrator::hydrated(home, app);
    !dry.is_empty() && (follows(&app, asked.0) || fits(home, asked, &dry))
}

fn follows(app: &Application, asked: &str) -> bool {
    app.sources().iter().any(|source| source["targetRevision"] == asked)
}

/// A Git or OCI tag appears only in the spec. The status has the commit or digest that it resolved to.
fn is_tag_followed(context: &AppContext<'_>, asked: &str) -> bool {
    let app = context.app;
    let is_resolved = app.status_is_of_spec() && (app.is_synced() || app.is_out_of_sync());
    is_resolved && app.hydrator().is_none() && follows(&app, asked)
}

/// Says that the verdict describes a later revision than the one that was asked for and accepted.
fn moved_on(context: &AppContext<'_>, asked: &str) -> Option<String> {
    let (app, dry) = (context.app, hydrator::hydrated(&context.home, context.app));
    let is_asked = |revision: &String| is_same(asked, revision);
    if follows(&app, asked) || app.compared().iter().chain(dry.iter().copied()).any(is_asked) {
        return None;
    }
    let (asked, at) =
        (short_revision(asked), short_revisions(if dry.is_empty() { Vec::from_iter(app.compared()) } else { dry }));
    match (app.synced().iter().any(is_asked), app.is_synced()) {
        // The report's first line names both revisions.
        (true, true) => None,
        (true, false) => {
            Some(format!("{asked} was the last revision synced. Argo CD is now at {at}, which is to replace it"))
        }
        (false, _) => Some(format!("This is of {at}, a later revision that has replaced {asked} (--or-later)")),
    }
}

/// Under a manifest error the status names only the branch. It is known to be of another commit if the source is
/// pinned, or if the commit asked for was made after Argo CD last looked.
fn is_newer_than_error(context: &AppContext<'_>, asked: &str) -> bool {
    if let Some(hydrator) = context.app.hydrator() {
        return hydrator.failed_on().is_some_and(|dry| !is_same(asked, dry));
    }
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

fn pending(context: &AppContext<'_>, unseen: &[&str], is_hydrated: bool) -> Symptom {
    let app = context.app;
    let names = listed(unseen.iter().map(|asked| short_revision(asked)), 3);
    let mut history = app.status.history.iter().flat_map(|deployed| deployed.at.revisions());
    let was_synced = history.any(|revision| unseen.iter().any(|asked| is_same(asked, revision)));
    let followed: Vec<_> =
        app.sources().iter().map(|source| source["targetRevision"].as_str().unwrap_or("HEAD")).collect();
    let dry = hydrator::hydrated(&context.home, app).pop();
    let at = Some(short_revisions(dry.map_or(app.compared(), std::slice::from_ref)))
        .filter(|at| !at.is_empty())
        .unwrap_or("no revision".into());
    let fields = [
        ("targetRevision", followed.join(", ")),
        ("compared", app.compared().join(", ")),
        ("synced", app.synced().join(", ")),
    ];
    let summary = if was_synced {
        format!("{names} was synced earlier and has been replaced: Argo CD is now at {at}")
    } else if is_hydrated {
        format!("{names} is hydrated, and Argo CD has not yet compared the result")
    } else if matches!(context.hydration(), Some(Stage::Due | Stage::Running)) {
        format!("Argo CD has not yet hydrated {names}")
    } else {
        format!("Argo CD is at {at}, and has not seen {names}")
    };
    let symptom = Symptom::new(Code::RevisionPending, Verdict::Progressing, summary)
        .cause(MergeScope::Everywhere, Cause::Revision(names.clone()))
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
