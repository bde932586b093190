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
    pub use crate::cli::output::recordable;
    pub use crate::cluster::Backoff;
    pub use crate::diagnose::{Diagnosis, diagnose};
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

    /// The question that these words of a command line ask.
    pub fn question_of(words: impl IntoIterator<Item = String>) -> Result<Question, String> {
        use crate::cli::host::Host;
        use crate::cli::options::{Arguments, Task};

        let words = std::iter::once("rollout-why".to_owned()).chain(words);
        let arguments: Arguments = clap::Parser::try_parse_from(words).map_err(|error| error.to_string())?;
        match arguments.check(Host::Kubectl)? {
            Task::Diagnose(options) => Ok(options.question),
            Task::Explain(_) => Err("--explain asks about no cluster".into()),
        }
    }
}
