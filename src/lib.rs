//! The inside of `kubectl rollout-why`. It exports the executable's `main`, and what the tests use. It promises no API.

mod cli;
mod cluster;
mod diagnose;
mod model;
mod report;
mod snapshot;
mod survey;
mod wait;

pub use cli::main;

/// What the tests under `tests/` use. Everything else stays private, so that the compiler finds code that nothing calls.
#[doc(hidden)]
pub mod testing {
    pub use crate::cluster::Backoff;
    pub use crate::diagnose::diagnose;
    pub use crate::model::json::items;
    pub use crate::model::selector::Selector;
    pub use crate::model::time::parse_duration;
    pub use crate::model::{Health, Kind, Object, Time};
    pub use crate::report::render::progress::Line;
    pub use crate::report::render::{markdown, text};
    pub use crate::report::{
        Cause, Code, Deployer, Ended, Evidence, Finding, Form, Manager, Outcome, ReadyPods, Reference, Report,
        Resource, Serving, Target, Verdict, runbook,
    };
    pub use crate::snapshot::{
        Answer, Cluster, Failure, FailureKind, Origin, Query, Question, Scope, Snapshot, dump, recording, yaml,
    };
    pub use crate::wait::{Audience, Depth, Limits, Look, Next, State, Step, World, run as run_wait};
}
