//! The rules for Argo CD's own side of a rollout: its source, its sync and what holds a sync back.

pub mod appset;
pub mod drift;
pub mod hold;
pub mod hooks;
pub mod hydration;
pub mod overdue;
pub mod prune;
pub mod reconcile;
pub mod source;
pub mod stalled;
pub mod sync;
