//! The executable, for what recordings cannot show.

mod completion;
mod connection;
mod faults;
mod output;
mod reading;
mod routes;
mod scale;
mod server;
mod user;
mod waiting;
