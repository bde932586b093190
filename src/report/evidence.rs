//! What a finding quotes from the cluster.

use serde::Serialize;

use super::{cut, words};
use crate::model::Time;

pub const MOST_QUOTED_LINES: usize = 17;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Evidence {
    pub from: String,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last: Option<Time>,
    #[serde(skip)]
    pub source: EvidenceSource,
}

impl Evidence {
    pub fn new(from: impl Into<String>, text: impl AsRef<str>) -> Self {
        let lines = text.as_ref().lines().map(words::printable).filter(|line| !line.trim().is_empty()).collect();
        // A Helm error can hold a whole chart.
        let lines: Vec<String> = cut::lines(lines, MOST_QUOTED_LINES);
        Self {
            from: words::printable(&from.into()),
            text: lines.join("\n"),
            count: None,
            last: None,
            source: EvidenceSource::Message,
        }
    }

    pub fn of(self, source: EvidenceSource) -> Self {
        Self { source, ..self }
    }

    pub fn is_log(&self) -> bool {
        self.source == EvidenceSource::Log
    }
}

/// Who wrote the text of a piece of evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EvidenceSource {
    /// A controller wrote it, in an event, a condition or a status.
    Message,
    /// We put it together from fields of a spec or a status.
    Fields,
    /// As `Fields`, where the first line is the cause, and belongs in the finding's summary.
    FieldAtFault,
    /// The program in a container wrote it to its log.
    Log,
    /// It says how a container ended, and may hold the termination message that the program wrote.
    Termination,
    /// Argo CD's message for a failed Pod, which is the pod's termination message if it has one.
    CopiedTermination,
    /// It names the objects through which the target depends on the failing one. That differs for each dependent.
    DependencyChain,
}

/// The log of a pod that a wait is still waiting for.
#[derive(Clone, Debug, Serialize)]
pub struct RunningLog {
    #[serde(flatten)]
    pub tail: Evidence,
    /// All the lines that were read.
    #[serde(skip)]
    pub lines: Vec<String>,
    /// Whether the wait prints its lines as they come.
    #[serde(skip)]
    pub is_streamed: bool,
}
