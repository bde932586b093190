//! The report: its types, its codes with their runbook, and its renderings.

mod code;
mod cut;
mod evidence;
mod finding;
mod gist;
pub mod headline;
mod impact;
mod next_step;
mod overview;
pub mod render;
mod resource;
pub mod runbook;
mod target;
mod verdict;
mod view;
mod whole;
pub mod words;

pub use code::Code;
pub use evidence::{Evidence, EvidenceSource};
pub use finding::{Cause, Changed, Finding, HOME_CLUSTER, Manager, MergeScope, Reference, Serving, SharedCause};
pub use next_step::NextStep;
pub use resource::{Change, Pod, ReadyPods, Resource};
pub use target::{Deployer, Form, NextLook, Outcome, Release, Source, Target, Unread};
pub use verdict::{Ended, Verdict};
pub use whole::Report;
