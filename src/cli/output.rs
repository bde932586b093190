//! Writes the report and the recording.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anstream::{AutoStream, ColorChoice};
use tempfile::NamedTempFile;

use super::options::{Format, Input, Options};
use crate::diagnose::diagnose;
use crate::report::Report;
use crate::report::render::{github, markdown, text};
use crate::report::words::{inert, printable};
use crate::snapshot::{Redactor, Snapshot, recording, yaml};

/// Refuses a `--record` or `--output-file` that cannot be written, so that nobody learns of it only after a wait. A
/// file that exists is left as it is.
pub fn check_destinations(options: &Options) -> Result<(), String> {
    if let Some(path) = &options.record {
        let is_for_each_change = path.is_dir() && matches!(&options.input, Input::Cluster(it) if it.wait.is_some());
        let checked = match path.metadata() {
            _ if is_for_each_change => NamedTempFile::new_in(path).map(drop),
            _ if options.output_file.as_ref() == Some(path) => Err(io::Error::other("it is the --output-file too")),
            Ok(existing) if !existing.is_file() => Err(io::Error::other("it is not a regular file")),
            // A recording is written beside its place, and then renamed.
            Ok(_) => NamedTempFile::new_in(path.with_file_name(".")).map(drop),
            Err(_) => try_to_create(path),
        };
        checked.map_err(cannot_write(path))?;
    }
    options.output_file.as_deref().map_or(Ok(()), |path| {
        let checked = match path.metadata() {
            Ok(existing) if existing.is_file() || existing.is_dir() => {
                File::options().append(true).open(path).map(drop)
            }
            // Opening a named pipe would wait for its reader, and closing it would end the reader's input.
            Ok(_) => Ok(()),
            Err(_) => try_to_create(path),
        };
        checked.map_err(cannot_write(path))
    })
}

fn try_to_create(path: &Path) -> io::Result<()> {
    match File::create_new(path) {
        // A link to a file that is yet to be made.
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        created => created.map(drop).and_then(|()| std::fs::remove_file(path)),
    }
}

/// Writes the recording, the `--output-file` and stdout. Each is written even if another cannot be.
pub fn deliver(report: &Report, snapshot: &Snapshot, record: Option<&Path>, options: &Options) -> Result<(), String> {
    let recorded = record.map_or(Ok(()), |path| save_recording(snapshot, path));
    let saved = options.output_file.as_deref().map_or(Ok(()), |path| {
        let plain = anstream::adapter::strip_str(&render(report, options.format, None)?).to_string();
        std::fs::write(path, plain).map_err(cannot_write(path))
    });
    if options.github_annotations {
        let places = options.manifests.as_ref().map(|manifests| manifests.places()).unwrap_or_default();
        let _ = io::stderr().write_all(github::render(report, &places).as_bytes());
    }
    to_stdout(&render(report, options.format_of_stdout(), columns(io::stdout()))?, options.color)
        .and(saved)
        .and(recorded)
}

/// Values are left out of a recording only where its diagnosis stays the same without them.
pub fn save_recording(snapshot: &Snapshot, path: &Path) -> Result<(), String> {
    recording::save(&recordable(snapshot)?, path).map_err(cannot_write(path))
}

pub fn recordable(snapshot: &Snapshot) -> Result<Snapshot, String> {
    // One salt serves all the recordings of a wait, so that a value that stays the same keeps its hash.
    thread_local!(static REDACTOR: Result<Redactor, String> = Redactor::new());
    let outcome = |snapshot: &Snapshot| {
        let diagnosis = diagnose(snapshot);
        (format!("{:?}", diagnosis.report), diagnosis.wants)
    };
    REDACTOR.with(|redactor| Ok(redactor.as_ref()?.hide_unread(snapshot, outcome)))
}

fn cannot_write(path: &Path) -> impl Fn(io::Error) -> String {
    move |error| format!("cannot write {}: {error}", path.display())
}

pub fn to_stdout(text: &str, color: ColorChoice) -> Result<(), String> {
    let mut stdout = AutoStream::new(io::stdout().lock(), color);
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        // A closed pipe, as after `| head`, must not change the exit code.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("cannot write the report: {error}")),
        _ => Ok(()),
    }
}

/// The width to wrap prose to: `COLUMNS`, or else that of the terminal. Text that goes to a pipe or a file is not wrapped,
/// so that `grep` finds a phrase in it.
pub fn columns(stream: impl io::IsTerminal) -> Option<usize> {
    let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).filter(|columns| *columns > 0);
    asked.or_else(|| terminal_size::terminal_size().filter(|_| stream.is_terminal()).map(|(width, _)| width.0.into()))
}

fn render(report: &Report, format: Format, columns: Option<usize>) -> Result<String, String> {
    Ok(match format {
        Format::Text => text::render_for(report, columns),
        Format::Wide => text::render_wide(report, columns),
        Format::Markdown => markdown::render(report),
        Format::Json => json(report)?,
        Format::Yaml => match yaml::of_json(&json(report)?)? {
            yaml if yaml.lines().all(|line| inert(line) == line) => yaml,
            // The YAML would hold a command to a CI runner. JSON is valid YAML, and can escape it.
            _ => json(report)?,
        },
    })
}

/// Control characters are taken out, since `jq -r` would undo their escapes. Some CI runners take `##[...]` in a job's output
/// for a command. The escape hides it, and parses to the same text.
fn json(report: &Report) -> Result<String, String> {
    let text = serde_json::to_string_pretty(report).map_err(|error| error.to_string())?;
    let lines = text.lines().map(|line| printable_strings(line).map_or(Cow::Borrowed(line), Cow::Owned) + "\n");
    Ok(lines.collect::<String>().replace("##", "#\\u0023"))
}

/// A line of JSON with each of its strings made printable. `None` if they are that already.
fn printable_strings(mut rest: &str) -> Option<String> {
    if !rest.contains(|character| character == '\\' || character > '~') {
        return None;
    }
    let mut line = String::new();
    while let Some(start) = rest.find('"') {
        let mut strings = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<String>();
        let text = strings.next()?.ok()?.split('\n').map(printable).collect::<Vec<_>>().join("\n");
        line.extend([&rest[..start], &serde_json::to_string(&text).ok()?]);
        rest = &rest[start + strings.byte_offset()..];
    }
    Some(line + rest)
}
