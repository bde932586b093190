//! Reads files and folders, and diagnoses what `--from` and `--demo` name.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use chrono::SubsecRound;

use crate::cluster::ask_git;
use crate::diagnose;
use crate::model::Time;
use crate::report::Report;
use crate::snapshot::dump::{self, Dump};
use crate::snapshot::{Origin, Question, Redactor, Snapshot};
use crate::survey::now;

const DEMO: &str = include_str!("../../fixtures/policy-denies-deployment/recording.json");
const LARGEST_FILE: u64 = 256 << 20;

pub fn demo() -> Result<Snapshot, String> {
    dump::read(DEMO, now())
}

/// Reads a file, a folder with its subfolders, or stdin for `-`.
pub fn file(path: &Path, redactor: Redactor) -> Result<Snapshot, String> {
    if !path.is_dir() {
        return Dump::new(redactor).read(&text_of(path)?, written_at(path)).map_err(cannot_read(path));
    }
    let (mut dump, mut taken) = (Dump::new(redactor), None);
    for file in files_in(path, true)? {
        if has_manifest_extension(&file) {
            dump.add(&text_of(&file)?).map_err(cannot_read(&file))?;
            taken = taken.max(Some(written_at(&file)));
        } else if file.ends_with("logs.txt") {
            dump.add_logs(&text_of(&file)?);
        }
    }
    let taken = taken.ok_or("it holds no .json, .yaml or .yml file").map_err(cannot_read(path))?;
    dump.into_snapshot(taken).map_err(cannot_read(path))
}

pub fn cannot_read<E: Display>(path: &Path) -> impl Fn(E) -> String {
    move |why| format!("cannot read {}: {why}", if path == "-" { Path::new("stdin") } else { path }.display())
}

/// The text of a file, or of stdin for `-`. A byte order mark, as PowerShell writes one, decides the encoding.
pub fn text_of(path: &Path) -> Result<String, String> {
    let source: Box<dyn Read> =
        if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path).map_err(cannot_read(path))?) };
    let mut bytes = Vec::new();
    if source.take(LARGEST_FILE + 1).read_to_end(&mut bytes).map_err(cannot_read(path))? as u64 > LARGEST_FILE {
        return Err(cannot_read(path)(format!("it is larger than the limit of {} MiB", LARGEST_FILE >> 20)));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// The files of a folder, sorted. Hidden ones, such as `.git` and the `._*` that macOS adds to archives, are left out.
/// Links to folders are not followed, since they may form a loop.
pub fn files_in(folder: &Path, recursive: bool) -> Result<Vec<PathBuf>, String> {
    let mut files = Vec::new();
    for entry in folder.read_dir().map_err(cannot_read(folder))? {
        let entry = entry.map_err(cannot_read(folder))?;
        match entry.file_type().map_err(cannot_read(folder))?.is_dir() {
            _ if entry.file_name().as_encoded_bytes().starts_with(b".") => {}
            true if recursive => files.extend(files_in(&entry.path(), true)?),
            _ => files.extend(Some(entry.path()).filter(|path| !path.is_dir())),
        }
    }
    files.sort();
    Ok(files)
}

pub fn has_manifest_extension(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| ["json", "yaml", "yml"].iter().any(|text| extension.eq_ignore_ascii_case(text)))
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
