//! What follows when a deployer could not be asked to look at its source.

use crate::diagnose::finding::Assessment;
use crate::diagnose::read::ClusterView;
use crate::report::NextLook;
use crate::snapshot::{Failure, FailureKind};

/// `look` tells a wait how to notice that the deployer has looked by itself.
pub fn not_refreshed(home: &ClusterView<'_>, failure: &Failure, look: NextLook, assessment: &mut Assessment) {
    let question = home.reader.question();
    if question.refreshes_by_default() {
        return assessment.next_looks.extend((!question.names_the_deploy()).then_some(look));
    }
    home.note_unread("the source as it is now (--refresh)", &failure.why);
    // A revision is proof enough of which commit the status is about.
    if question.revisions.is_empty() {
        assessment.unverified.push(format!(
            "{} could not be asked to look at the source, so its status may be old",
            look.deployer.name()
        ));
        assessment.next =
            vec!["--refresh needs the right to patch the Application, or Flux's source. --revision needs none.".into()];
        assessment.is_fatal |= failure.cause == FailureKind::Forbidden;
    }
}
