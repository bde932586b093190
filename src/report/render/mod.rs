//! The output formats. Each shows the same view of a finding.

mod details;
pub mod github;
pub mod markdown;
pub mod progress;
mod screen;
mod table;
pub mod text;
