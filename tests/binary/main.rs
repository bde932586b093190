//! The executable, for what recordings cannot show.

mod completion;
mod connection;
mod faults;
mod flux;
mod github;
mod helm;
mod help;
mod output;
mod preflight;
mod preflight_deployers;
mod publish;
mod reading;
mod routes;
mod scale;
mod server;
mod targets;
mod user;
mod waiting;
