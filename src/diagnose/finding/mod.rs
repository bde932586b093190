//! What rules return, whether it counts, and how it becomes the findings of a report.

mod assessment;
mod evidence;
mod fold;
mod logs;
pub mod messages;
mod relevance;
mod symptom;

pub use assessment::{Assessment, Template};
pub use evidence::{from_condition, from_event, from_fields, plain};
pub use fold::fold;
pub use logs::Log;
pub use relevance::{DeployState, Freshness, Phase, Situation};
pub use symptom::{MergeScope, Need, Symptom};
