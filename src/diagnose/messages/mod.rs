//! The only home of other programs' words, with one file for each program. Each function turns a message into an enum or a
//! yes or no, and the rules match on that. A message that is not recognised is still quoted by its rule.

mod api_server;
pub mod argocd;
pub mod autoscalers;
pub mod essence;
mod faults;
pub mod flux;
pub mod helm;
pub mod kubelet;
pub mod load_balancers;
mod markers;
mod missing;
pub mod operators;
pub mod programs;
mod pull;
mod scheduler;
pub mod telling_line;
pub mod unanswered;

pub use api_server::Refused;
pub use faults::tells_of_passing_fault;
pub use markers::{between, first_match};
pub use missing::Missing;
pub use pull::PullError;
pub use scheduler::{Obstacle, awaits_volume, is_control_plane_taint, is_passing_taint, names_pressure};
