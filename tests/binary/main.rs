//! The executable, for what recordings cannot show.

mod connection;
mod output;
mod reading;
mod server;
mod user;
