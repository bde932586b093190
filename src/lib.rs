//! The inside of `kubectl rollout-why`. It promises no API.

pub mod cli;
pub mod cluster;
pub mod diagnose;
pub mod model;
pub mod report;
pub mod snapshot;
pub mod survey;
pub mod wait;
