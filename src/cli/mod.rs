//! From the command line to an exit code.

mod driver;
mod options;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;

use self::options::{Arguments, Format, Input, Options};
use crate::report::words::printable;
use crate::report::{Report, text};
use crate::snapshot::{recording, yaml};

const BAD_USAGE: u8 = 2;
const DEMO_LABEL: &str = "This is a demo: a failure recorded on a test cluster. No cluster of yours was read.";

pub fn main() -> ExitCode {
    ExitCode::from(Options::try_from(Arguments::parse()).and_then(run).unwrap_or_else(|message| {
        complain(&message);
        BAD_USAGE
    }))
}

fn run(options: Options) -> Result<u8, String> {
    let (snapshot, mut report) = driver::diagnose(&options)?;
    let is_demo = matches!(options.input, Input::Demo);
    if is_demo {
        report.targets.iter_mut().for_each(|target| target.notes.push(DEMO_LABEL.into()));
    }
    // The diagnosis is printed even if it cannot be saved.
    let saved = options.record.iter().try_for_each(|path| {
        recording::save(&snapshot, path).map_err(|error| format!("cannot write {}: {error}", path.display()))
    });
    print(&report, &options)?;
    saved?;
    // The demo's verdict is about nothing of the user's.
    Ok(if is_demo { 0 } else { report.verdict.exit_code() })
}

fn print(report: &Report, options: &Options) -> Result<(), String> {
    let output = match options.format {
        Format::Text => text::render(report),
        Format::Json => serde_json::to_string_pretty(report).map_err(|error| error.to_string())? + "\n",
        Format::Yaml => yaml::to_string(report)?,
    };
    let mut stdout = anstream::AutoStream::new(std::io::stdout().lock(), options.color);
    match stdout.write_all(output.as_bytes()).and_then(|()| stdout.flush()) {
        // A reader that has seen enough does not change the verdict.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("cannot write the report: {error}")),
        _ => Ok(()),
    }
}

fn complain(message: &str) {
    let _ = writeln!(std::io::stderr(), "error: {}", printable(message));
}
