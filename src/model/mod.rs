//! Lean views of Kubernetes, Argo CD and Flux objects. They tolerate missing, null and unknown fields.

pub mod application;
pub mod custom;
pub mod diff;
pub mod event;
pub mod flux;
pub mod kind;
pub mod object;
pub mod pod;
pub mod project;
pub mod selector;
pub mod time;
pub mod workload;
mod zone;

pub use application::Application;
pub use event::Event;
pub use kind::Kind;
pub use object::{Condition, Labels, Meta, Object, Typed};
pub use pod::Pod;
pub use time::{Stamp, Time};
pub use workload::Workload;
