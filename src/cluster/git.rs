//! Asks git in the working directory. It never fetches.

use super::child;
use crate::snapshot::{Answer, Cause, Failure, Query};

pub async fn answer(query: &Query) -> Result<Answer, Failure> {
    let arguments = match query {
        Query::IsAncestor { ancestor, descendant } => {
            vec!["merge-base", "--is-ancestor", "--end-of-options", ancestor, descendant]
        }
        Query::CommitTime { commit } => {
            vec!["show", "--no-patch", "--no-show-signature", "--format=%cI", "--end-of-options", commit]
        }
        _ => return Ok(Answer::Absent),
    };
    let output = child::run(&duct::cmd("git", arguments).env("GIT_NO_LAZY_FETCH", "1")).await;
    let output = output.map_err(|error| Failure::new(Cause::Other, format!("git could not be run: {error}")))?;
    let first_line = |bytes: &[u8]| String::from_utf8_lossy(bytes).lines().next().unwrap_or_default().to_owned();
    match (query, output.code) {
        (Query::IsAncestor { .. }, Some(code @ (0 | 1))) => Ok(Answer::Holds(code == 0)),
        (_, Some(0)) => Ok(Answer::Lines(vec![first_line(&output.stdout)])),
        _ => Err(Failure::new(
            Cause::Other,
            format!("{}. Run in a clone of the repository, after git fetch", first_line(output.stderr.as_bytes())),
        )),
    }
}
