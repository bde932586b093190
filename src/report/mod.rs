//! The report: its types, its codes with their runbook, and its renderings.

mod code;
pub mod cut;
mod evidence;
mod finding;
mod gist;
pub mod headline;
mod impact;
mod next_step;
mod overview;
pub mod publication;
pub mod render;
mod resource;
pub mod runbook;
mod target;
mod verdict;
mod view;
mod way_back;
mod whole;
pub mod words;

pub use code::Code;
pub use evidence::{Evidence, EvidenceSource, RunningLog};
pub use finding::{Cause, Changed, Finding, HOME_CLUSTER, Manager, MergeScope, Reference, Serving, SharedCause};
pub use next_step::NextStep;
pub use resource::{Change, Pod, ReadyPods, Resource};
pub use target::{Deployer, Form, NextLook, Outcome, Release, Source, Target, Unread};
pub use verdict::{Ended, Verdict};
pub use way_back::{LastGood, WayBack};
pub use whole::Report;
