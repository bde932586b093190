//! The latest revision is a rollback.
//! <https://github.com/helm/helm/blob/v4.2.4/pkg/action/rollback.go>

use super::failure::{failed_hook, last_warnings};
use super::record::{Release, error_of, from_description, has_failed};
use crate::diagnose::finding::{Assessment, Symptom};
use crate::diagnose::messages::helm;
use crate::model::helm::Revision;
use crate::model::{ImageName, Stamp};
use crate::report::Code;
use crate::snapshot::HelmPart;

/// A note quotes this many characters of a message.
const LONGEST_QUOTE: usize = 300;

/// Says that the latest revision is a rollback, and what failed before it. That is a note, unless the failed revision is the
/// deploy that was asked about. It is then a finding, and is returned.
pub fn explain<'a>(release: &Release<'_, 'a>, latest: &Revision, own: &mut Assessment) -> Option<&'a Revision> {
    let good = helm::rolled_back_to(&latest.description)?;
    let mut note = format!("Revision {} is a rollback to revision {good}", latest.number);
    let before = release.revision(HelmPart::Revision(latest.number.saturating_sub(1)));
    if let Some(failure) = before.failure() {
        release.cluster.note_unread("the revision before the rollback", failure.why);
        own.unverified.extend(began_during_wait(release, latest).then(|| note.clone()));
    }
    let before = before.found();
    let Some(failed) = before.filter(|revision| has_failed(revision)) else {
        let unfinished = before.filter(|revision| revision.status.is_pending());
        own.notes.push(
            note + &unfinished
                .map(|it| format!(", after revision {} was left unfinished", it.number))
                .unwrap_or_default(),
        );
        return None;
    };
    let warnings = match failed_hook(failed) {
        Some(hook) => last_warnings(release, failed, [&hook.object]),
        None if helm::is_wait_failure(error_of(failed)) => last_warnings(release, failed, &failed.objects),
        None => Vec::new(),
    };
    if !is_asked_about(release, failed, latest) {
        let quote = |text: &str| text.chars().take(LONGEST_QUOTE).collect::<String>();
        note += &format!(
            ". Revision {}, with chart {}, had failed: {}",
            failed.number,
            failed.chart,
            quote(error_of(failed))
        );
        own.notes.push(note);
        own.notes.extend(warnings.first().map(|it| format!("From that attempt, {}: {}", it.from, quote(&it.text))));
        return None;
    }
    let summary = format!(
        "Revision {} of Helm release {} failed, and Helm rolled back to revision {good}",
        failed.number, release.name
    );
    let symptom = Symptom::blocked(Code::ReleaseFailed, summary)
        .evidences(warnings)
        .evidence(from_description(failed))
        .since(failed.began())
        .step(format!("Correct it {}, and upgrade again.", release.cluster.in_source()))
        .on(release.reference());
    own.symptoms.push(symptom);
    Some(failed)
}

/// `--image` says which deploy is meant. Without it, a wait is for the deploy that was under way when it began.
fn is_asked_about(release: &Release<'_, '_>, failed: &Revision, rollback: &Revision) -> bool {
    let question = release.question();
    let has = |revision: &Revision, asked: &ImageName| {
        revision.images.iter().filter_map(|text| ImageName::parse(text)).any(|image| image.is(asked))
    };
    let mut asked = question.images.iter().filter_map(|text| ImageName::parse(text));
    match question.images.is_empty() {
        true => began_during_wait(release, rollback),
        false => asked.any(|image| has(failed, &image) && !has(rollback, &image)),
    }
}

fn began_during_wait(release: &Release<'_, '_>, revision: &Revision) -> bool {
    Stamp(release.question().waiting_since).is_before(revision.began())
}
