//! Objects in, report out.

mod applications;
mod children;
mod custom;
mod files;
mod formats;
mod golden;
mod halves;
mod layers;
mod notes;
mod pacing;
mod properties;
mod recorded;
mod steps;
mod transcripts;
mod workloads;
