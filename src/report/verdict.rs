//! The verdicts, and the ways in which a wait ends.

use serde::Serialize;

/// From the best to the worst. The verdict of several findings or targets is the worst among them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Healthy,
    Progressing,
    Waiting,
    #[default]
    Unknown,
    Retrying,
    Blocked,
}

/// Why a wait ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ended {
    Healthy,
    Blocked,
    Patience,
    Timeout,
    Signal,
    Error,
}

impl Verdict {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Healthy => 0,
            Self::Blocked => 1,
            Self::Progressing | Self::Waiting | Self::Retrying => 3,
            Self::Unknown => 4,
        }
    }

    pub fn is_failure(self) -> bool {
        self >= Self::Retrying
    }
}
