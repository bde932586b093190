//! Builds a kustomization with kubectl, or with kustomize where there is no kubectl.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::Path;

use super::child;
use crate::snapshot::credentials::scrub;

/// The manifests of the kustomization in `folder`.
pub async fn build(folder: &Path) -> Result<Vec<u8>, String> {
    for (program, verb) in [("kubectl", "kustomize"), ("kustomize", "build")] {
        let command = format!("{program} {verb} {}", folder.display());
        match child::run(&duct::cmd(program, [OsStr::new(verb), OsStr::new("--"), folder.as_os_str()])).await {
            Ok(output) if output.code == Some(0) => return Ok(output.stdout),
            Ok(output) => return Err(format!("{command} failed: {}", without_contents(&output.stderr))),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(format!("{command} could not be run: {error}")),
        }
    }
    Err("-k needs kubectl or kustomize, and neither is on the PATH".into())
}

/// The start of Kustomize's error, up to where it may quote a patch, an object or the literals of a generated Secret.
fn without_contents(stderr: &str) -> String {
    let error = stderr.lines().find(|line| !line.starts_with('#')).unwrap_or("it gave no reason");
    let quote = [error.find(['[', '{', '`']), error.find("KV pairs").map(|start| start + "KV pairs".len())];
    match quote.into_iter().flatten().min() {
        Some(end) => format!("{} (run it to see the rest, which may quote a Secret)", scrub(error[..end].trim_end())),
        None => scrub(error).into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn error_is_cut_before_it_quotes_a_secret() {
        let said =
            "error: loading KV pairs: literal sources [hunter2]: invalid literal source hunter2, expected key=value";
        assert_eq!(
            without_contents(said),
            "error: loading KV pairs (run it to see the rest, which may quote a Secret)"
        );
        let said = "error: unable to find one of 'kustomization.yaml' in directory 'base'";
        assert_eq!(without_contents(&format!("# Warning: 'bases' is deprecated\n{said}\n")), said);
    }
}
