//! Writes the report and the recording.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anstream::{AutoStream, ColorChoice};

use super::options::{Format, Options};
use crate::report::words::inert;
use crate::report::{Report, markdown, text};
use crate::snapshot::{Snapshot, recording, yaml};

/// Each of the three is written even if another cannot be.
pub fn deliver(report: &Report, snapshot: &Snapshot, record: Option<&Path>, options: &Options) -> Result<(), String> {
    let recorded = record.map_or(Ok(()), |path| recording::save(snapshot, path).map_err(cannot_write(path)));
    let saved = options.output_file.as_deref().map_or(Ok(()), |path| {
        let plain = anstream::adapter::strip_str(&render(report, options.format)?).to_string();
        std::fs::write(path, plain).map_err(cannot_write(path))
    });
    to_stdout(&render(report, options.format_of_stdout())?, options.color).and(saved).and(recorded)
}

pub fn cannot_write(path: &Path) -> impl Fn(io::Error) -> String {
    move |error| format!("cannot write {}: {error}", path.display())
}

pub fn to_stdout(text: &str, color: ColorChoice) -> Result<(), String> {
    let mut stdout = AutoStream::new(io::stdout().lock(), color);
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        // A reader that has seen enough does not change the verdict.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("cannot write the report: {error}")),
        _ => Ok(()),
    }
}

fn render(report: &Report, format: Format) -> Result<String, String> {
    Ok(match format {
        Format::Text => text::render(report),
        Format::Markdown => markdown::render(report),
        // The escape keeps a log line from passing for a CI runner's command, and loses nothing.
        Format::Json => {
            serde_json::to_string_pretty(report).map_err(|it| it.to_string())?.replace("##", "#\\u0023") + "\n"
        }
        Format::Yaml => match yaml::to_string(report)? {
            yaml if yaml.lines().all(|line| inert(line) == line) => yaml,
            // JSON is YAML too, and has escapes everywhere.
            _ => render(report, Format::Json)?,
        },
    })
}
