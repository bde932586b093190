//! Looks things up in the snapshot. A lookup that the snapshot cannot answer becomes a request to read it.

mod cluster_view;
mod commands;
mod index;
mod lists;
mod reader;

pub use cluster_view::{ClusterView, Extent, STALL_SECONDS};
pub use commands::command;
pub use reader::{Lookup, Reader};
