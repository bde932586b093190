//! Finds where each object of `-f` is written, for `--github-annotations`.

use std::path::{Path, PathBuf};

use super::input::{files_in, text_of};
use crate::model::Kind;
use crate::model::json::text;
use crate::report::render::github::Place;
use crate::snapshot::dump::{self, has_manifest_extension};

/// Reads the files again. Stdin and pipes have no place to point at, and are left out.
pub fn of(given: &[PathBuf], recursive: bool) -> Vec<Place> {
    let files = given.iter().flat_map(|path| match files_in(path, &|_| recursive) {
        Ok(files) => files.into_iter().filter(|file| has_manifest_extension(file)).collect(),
        Err(_) => vec![path.clone()],
    });
    files.filter(|file| file != "-" && file.is_file()).flat_map(|file| in_file(&file)).collect()
}

/// Each object is at the first line of its document that is not a comment.
fn in_file(file: &Path) -> Vec<Place> {
    let whole = text_of(file).unwrap_or_default();
    let lines: Vec<_> = (1..).zip(whole.lines()).collect();
    let mut places = Vec::new();
    for document in lines.chunk_by(|_, (_, next)| !next.starts_with("---")) {
        let has_content = |line: &str| {
            !line.trim_start_matches("---").trim_start().starts_with('#') && !["", "---"].contains(&line.trim())
        };
        let Some((line, _)) = document.iter().find(|(_, line)| has_content(line)) else { continue };
        let source: Vec<_> = document.iter().map(|(_, line)| *line).collect();
        places.extend(dump::manifests(&source.join("\n")).unwrap_or_default().iter().map(|object| {
            let field = |name: &str| object["metadata"][name].as_str().map(str::to_owned);
            Place {
                kind: Kind::of(object),
                namespace: text(&object["metadata"]["namespace"]).to_owned(),
                name: field("name").or(field("generateName")).unwrap_or_default(),
                file: file.strip_prefix(".").unwrap_or(file).display().to_string(),
                line: *line,
            }
        }));
    }
    places
}
