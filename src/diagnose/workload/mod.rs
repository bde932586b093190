//! Kubernetes' own kinds: which pods belong to a rollout, and the rules for what can go wrong with them.

mod assess;
pub mod images;
pub mod rules;
pub mod tree;

pub use assess::{of_object, of_tree, stuck_pods};
