//! Objects in, report out.

mod applications;
mod argocd;
mod bad_input;
mod case;
mod children;
mod custom;
#[path = "../expectation/mod.rs"]
mod expectation;
mod expectations;
mod files;
mod flux;
mod flux_controllers;
mod formats;
mod golden;
mod helm;
mod known_failures;
mod layers;
mod notes;
mod on_call;
mod operators;
mod pacing;
mod pods;
mod preflight;
mod proof;
mod properties;
mod reads;
mod recorded;
mod render;
mod samples;
mod simulated_cluster;
mod steps;
mod sync_or_health_only;
mod targets;
mod traffic;
mod transcripts;
mod workloads;
