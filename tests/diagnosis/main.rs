//! Objects in, report out.

mod applications;
mod custom;
mod files;
mod golden;
mod properties;
mod recorded;
mod workloads;
