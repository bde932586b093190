//! Answers a diagnosis's queries, from clusters, the kubeconfig, Argo CD's API and git.

mod api_server;
mod argocd;
mod argocd_login;
mod backoff;
mod child;
mod discovery;
mod dry_run;
mod feed;
mod fetch;
mod flags;
mod git;
mod helm;
mod http;
mod kubeconfig;
mod kubectl;
pub mod kustomize;
mod log;
mod plugin;
mod port_forward;
mod publish;
mod refresh;
mod response;
mod routes;
mod sharing;
mod trace;
mod transport;
mod watch;

pub use argocd_login::ArgoCdFlags;
pub use backoff::Backoff;
pub use fetch::ask_git;
pub use flags::{Flags, duration};
pub use plugin::is_prompting;
use routes::Route;
pub use routes::{Access, Fetcher};
pub use trace::is_tracing;
pub use watch::Watches;
