//! What rules return, whether it counts, and how it becomes the findings of a report.

mod assessment;
pub mod at_work;
mod cause_line;
mod evidence;
mod fold;
mod log;
mod logs;

mod relevance;
mod symptom;

pub use assessment::{Assessment, Template};
pub use evidence::{about, from_condition, from_differences, from_event, from_fields};
pub use fold::fold;
pub use log::Log;
pub use logs::commonest_error;
pub use relevance::{DeployState, Freshness, Phase, Situation};
pub use symptom::{Need, Symptom};
