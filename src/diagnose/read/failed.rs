//! The reads that failed while one target was judged.

use std::collections::BTreeSet;

use crate::report::Unread;
use crate::report::words::printable;
use crate::snapshot::{Failure, FailureKind, Query};

#[derive(Clone, Default)]
pub struct FailedReads {
    /// Those that may work at the next try, and that could have shown a failure.
    pub passing: BTreeSet<Unread>,
    pub is_any_forbidden: bool,
}

impl FailedReads {
    pub(super) fn note(&mut self, query: &Query, failure: &Failure) {
        self.is_any_forbidden |= failure.cause == FailureKind::Forbidden;
        if query.is_passing_fault(failure) {
            let what = match (query.scope(), query.name()) {
                (Some(scope), Some(name)) => format!("{}/{name}", scope.kind.name),
                (Some(scope), None) => scope.kind.plural(),
                (None, _) if matches!(query, Query::Helm(_)) => "Helm's record".into(),
                (None, _) => "the API server's list of kinds".into(),
            };
            self.passing.insert(Unread { what, why: printable(&failure.why) });
        }
    }

    pub fn and(mut self, other: &Self) -> Self {
        self.passing.extend(other.passing.iter().cloned());
        Self { is_any_forbidden: self.is_any_forbidden || other.is_any_forbidden, ..self }
    }
}
