//! Compares what `--revision` asks for with a revision that a deployer reports.

use crate::diagnose::finding::Assessment;
use crate::diagnose::read::{ClusterView, Lookup};
use crate::model::application::is_commit;
use crate::report::words::short_revision;
use crate::snapshot::{Failure, FailureKind, Query};

/// A commit or digest may be shortened, and a chart's version may be written with or without a `v`.
pub fn is_same(asked: &str, actual: &str) -> bool {
    let bare = |text: &str| text.strip_prefix("sha256:").or(text.strip_prefix('v')).unwrap_or(text).to_lowercase();
    let (asked, actual) = (bare(asked), bare(actual));
    asked == actual || is_commit(&asked) && is_commit(&actual) && actual.starts_with(&asked)
}

/// For `--or-later`: whether git in the working directory shows that `actual` comes after `asked`.
pub fn is_descendant(home: &ClusterView<'_>, asked: &str, actual: &str) -> bool {
    if !is_commit(asked) || !is_commit(actual) {
        return false;
    }
    let lookup = home.reader.holds(Query::IsAncestor { ancestor: asked.into(), descendant: actual.into() });
    if let Some(failure) = lookup.failure() {
        home.note_unread(
            format!("whether {} comes after {}", short_revision(actual), short_revision(asked)),
            failure.why,
        );
    }
    matches!(lookup, Lookup::Found(true))
}

/// A key that is equal for the usual spellings of one repository's address.
pub fn repository_key(address: &str) -> String {
    let address = address.to_lowercase();
    let place = address.rsplit("://").next().and_then(|rest| rest.rsplit('@').next()).unwrap_or_default();
    place.trim_end_matches('/').trim_end_matches(".git").replace(':', "/")
}

/// Ends a wait that `--or-later` cannot decide: the deployer has looked at the source and is at another commit, and there is no
/// clone in which git could compare the two.
pub fn demand_a_clone(
    home: &ClusterView<'_>,
    unseen: &[&str],
    at: &str,
    has_looked: bool,
    assessment: &mut Assessment,
) {
    let lacks_clone = |asked: &&&str| {
        is_commit(asked)
            && is_commit(at)
            && matches!(
                home.reader.holds(Query::IsAncestor { ancestor: (**asked).into(), descendant: at.into() }),
                Lookup::Unread(Failure { cause: FailureKind::LeftOut, .. })
            )
    };
    if let Some(asked) = unseen.iter().filter(|_| has_looked && home.reader.question().or_later).find(lacks_clone) {
        assessment.unverified.push(format!(
            "--or-later needs a clone of the repository to tell whether {} comes after {}",
            short_revision(at),
            short_revision(asked)
        ));
        assessment.next = vec!["Run in a clone of the repository, or leave out --or-later.".into()];
        assessment.is_fatal = true;
    }
}
