//! Objects in, report out.

mod applications;
mod argocd;
mod bad_input;
mod children;
mod custom;
mod files;
mod flux;
mod formats;
mod golden;
mod halves;
mod layers;
mod notes;
mod operators;
mod pacing;
mod pods;
mod preflight;
mod properties;
mod recorded;
mod screens;
mod steps;
mod targets;
mod traffic;
mod transcripts;
mod workloads;
