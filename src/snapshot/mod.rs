//! What was asked, what was read, and when: the whole input of a diagnosis.

pub mod credentials;
pub mod dump;
pub mod helm;
pub mod lean;
pub mod preflight;
pub mod query;
pub mod question;
pub mod recording;
pub mod redact;
mod refresh;
mod state;
pub mod yaml;

pub use query::{
    Answer, Cluster, DryRun, Failure, FailureKind, HelmPart, HelmQuery, PodReference, Query, Scope, Trial,
};
pub use question::{Aspect, Awaited, Preflight, Question, RefreshMode, Target, Via};
pub use redact::Redactor;
pub use refresh::Refresh;
pub use state::{Omitted, Origin, Snapshot};
