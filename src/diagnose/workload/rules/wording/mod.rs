//! The symptoms for causes that several rules can meet: a missing reference, a lost node, a refusal at admission.

mod admission;
mod missing;
mod node;

pub use admission::at_admission;
pub use missing::{classes, is_absent, missing, with_full_quota};
pub use node::{node_fault, node_symptom};
