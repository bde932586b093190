//! Holds a live run to an expectation, for the harnesses in `tests/live`.
//!
//! Reads `{"expectation": ..., "output": ...}` on stdin, and prints each fault on a line.

#[path = "mod.rs"]
mod expectation;

use expectation::{Expectation, Output};
use serde::Deserialize;
use serde_json::value::RawValue;

#[derive(Deserialize)]
struct Request {
    expectation: Box<RawValue>,
    output: Output,
}

fn main() -> serde_json::Result<()> {
    let request: Request = serde_json::from_reader(std::io::stdin().lock())?;
    let faults = match Expectation::parse(request.expectation.get()) {
        Ok(expectation) => expectation.faults(&request.output),
        Err(why) => vec![format!("the expectation is refused: {why}")],
    };
    faults.iter().for_each(|fault| println!("{fault}"));
    Ok(())
}
