//! Argo CD's words for the health of a resource, which the report uses for every resource.

use std::fmt;

use serde::Serialize;

/// From the best to the worst, as `healthOrder` has it in
/// <https://github.com/argoproj/argo-cd/blob/v3.4.0/gitops-engine/pkg/health/health.go>.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Health {
    Healthy,
    Suspended,
    Progressing,
    Missing,
    Degraded,
    Unknown,
}

impl Health {
    /// `None` for the empty text that Argo CD has before it has judged a resource.
    pub fn parse(word: &str) -> Option<Self> {
        let known = [Self::Healthy, Self::Suspended, Self::Progressing, Self::Missing, Self::Degraded];
        (!word.is_empty()).then(|| known.into_iter().find(|health| health.name() == word).unwrap_or(Self::Unknown))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Healthy => "Healthy",
            Self::Suspended => "Suspended",
            Self::Progressing => "Progressing",
            Self::Missing => "Missing",
            Self::Degraded => "Degraded",
            Self::Unknown => "Unknown",
        }
    }
}

impl fmt::Display for Health {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
