//! Reads files and folders, and diagnoses what `--from` and `--demo` name.

mod archive;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use chrono::SubsecRound;

use self::archive::Opened;
use crate::cluster::ask_git;
use crate::diagnose;
use crate::model::Time;
use crate::report::Report;
use crate::snapshot::dump::{self, Bundle, Dump};
use crate::snapshot::{Origin, Question, Redactor, Snapshot};
use crate::survey::now;

const DEMO: &str = include_str!("../../fixtures/policy-denies-deployment/recording.json");

pub fn demo() -> Result<Snapshot, String> {
    dump::read(DEMO, now())
}

/// Reads a file, an archive, a folder with its subfolders, or stdin for `-`.
pub fn file(path: &Path, redactor: Redactor) -> Result<Snapshot, String> {
    let dump = Dump::new(redactor);
    let snapshot = match path.is_dir() {
        true => folder(path, Bundle::new(dump)),
        false => archive::open(open(path)?).and_then(|opened| match opened {
            Opened::File(contents) => dump.read(&dump::text_of(contents)?, written_at(path)),
            Opened::Tar(contents) => archive::read(contents, Bundle::new(dump)),
        }),
    };
    snapshot.map_err(cannot_read(path))
}

fn folder(path: &Path, mut bundle: Bundle) -> Result<Snapshot, String> {
    for file in files_in(path, &|folder| !is_hidden(folder))?.iter().filter(|file| !is_hidden(file)) {
        // Opening a named pipe would wait for its writer.
        match file.metadata().ok().filter(|it| it.is_file()) {
            Some(metadata) => bundle.add(file, metadata.len(), written_at(file), || File::open(file))?,
            None => bundle.skip(),
        }
    }
    bundle.into_snapshot()
}

/// Such as `.git`, and the `._*` that macOS adds to archives.
fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

pub fn cannot_read<E: Display>(path: &Path) -> impl Fn(E) -> String {
    move |why| format!("cannot read {}: {why}", if path == "-" { Path::new("stdin") } else { path }.display())
}

fn open(path: &Path) -> Result<Box<dyn Read>, String> {
    Ok(if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path).map_err(cannot_read(path))?) })
}

/// The text of a file, or of stdin for `-`.
pub fn text_of(path: &Path) -> Result<String, String> {
    dump::text_of(open(path)?).map_err(cannot_read(path))
}

/// The files of a folder, and of the subfolders that `enters` accepts, sorted. Links to folders are not followed, since they
/// may form a loop.
pub fn files_in(folder: &Path, enters: &dyn Fn(&Path) -> bool) -> Result<Vec<PathBuf>, String> {
    let mut files = Vec::new();
    for entry in folder.read_dir().map_err(cannot_read(folder))? {
        let entry = entry.map_err(cannot_read(folder))?;
        match entry.file_type().map_err(cannot_read(folder))?.is_dir() {
            true if enters(&entry.path()) => files.extend(files_in(&entry.path(), enters)?),
            _ => files.extend(Some(entry.path()).filter(|path| !path.is_dir())),
        }
    }
    files.sort();
    Ok(files)
}

/// Plain objects are judged as of when their file was written, and those on stdin as of now.
fn written_at(path: &Path) -> Time {
    let modified = path.metadata().and_then(|file| file.modified()).ok().filter(|_| path != "-");
    modified.map_or_else(now, |time| Time::from(time).trunc_subsecs(0))
}

pub async fn diagnose(mut snapshot: Snapshot, question: &Question) -> Result<(Snapshot, Report), String> {
    snapshot.question.amend(question);
    if snapshot.question.no_logs {
        Redactor::new()?.finish(&mut snapshot);
    }
    loop {
        let diagnosis = diagnose::diagnose(&snapshot);
        // git is asked only about plain objects. A recording holds git's answers, so that it replays the same anywhere.
        if diagnosis.wants.is_empty() || !matches!(snapshot.origin, Origin::Dump(_)) {
            return Ok((snapshot, diagnosis.report.map_err(|error| error.to_string())?));
        }
        ask_git(diagnosis.wants, &mut snapshot).await;
    }
}
