//! Asks git in the working directory about commits, and fetches one that `--or-later` needs and the clone lacks.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use duct::Expression;
use tokio::sync::Mutex;

use super::child::{self, Output};
use crate::snapshot::{Answer, Failure, FailureKind, Query, Question};

const FETCH_TIMEOUT: Duration = Duration::from_secs(30);
/// A wait asks again at each look. After a failure the remote is left alone for this long.
const REST: Duration = Duration::from_secs(60);
/// With these, the fetch adds objects to the clone and changes nothing else in it.
const FETCH: [&str; 8] = [
    "fetch",
    "--quiet",
    "--no-write-fetch-head",
    "--refmap=",
    "--no-tags",
    "--no-prune",
    "--no-recurse-submodules",
    "--no-auto-gc",
];
/// With these, git, ssh and Git Credential Manager fail where they would ask for a password or about a host key.
const NO_PROMPTS: [(&str, &str); 5] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
    ("GCM_INTERACTIVE", "never"),
];

#[derive(Default)]
pub struct Git {
    /// When and why the fetch of a commit failed. A timeout is kept under no commit, and holds for all. The lock also
    /// keeps the Applications of a fleet from fetching the same commit side by side.
    failed: Mutex<BTreeMap<Option<String>, (Instant, String)>>,
}

impl Git {
    pub async fn answer(&self, query: &Query, question: &Question) -> Result<Answer, Failure> {
        let answer = match query {
            Query::IsAncestor { ancestor, descendant } => {
                self.is_ancestor(ancestor, descendant, question.or_later && !question.no_fetch).await.map(Answer::Holds)
            }
            Query::CommitTime { commit } => {
                let show = ["show", "--no-patch", "--no-show-signature", "--format=%cI", "--end-of-options", commit];
                ask(&show).await.map(|time| Answer::Lines(vec![time.trim().to_owned()]))
            }
            Query::ChangedFiles { from, to, paths } => changed_files(from, to, paths).await.map(Answer::Lines),
            _ => Ok(Answer::Absent),
        };
        match answer {
            Ok(answer) => Ok(answer),
            // Outside a clone, asking again will not help.
            Err(why) if ask(&["rev-parse", "--git-dir"]).await.is_err() => Err(Failure::new(FailureKind::LeftOut, why)),
            Err(why) => Err(Failure::new(FailureKind::Other, why)),
        }
    }

    async fn is_ancestor(&self, ancestor: &str, descendant: &str, may_fetch: bool) -> Result<bool, String> {
        let compare = async || {
            let output = run(&git(&["merge-base", "--is-ancestor", "--end-of-options", ancestor, descendant])).await?;
            output.code.filter(|code| *code <= 1).map(|code| code == 0).ok_or_else(|| complaint(&output))
        };
        let why = match compare().await {
            Err(why) => why,
            answer => return answer,
        };
        // Until it sees the push, Argo CD is at the parent of the commit asked for. A clone of depth 1 lacks that
        // parent, and fetching it would bring the whole history.
        let commit = ask(&["cat-file", "commit", "--end-of-options", ancestor]).await.unwrap_or_default();
        if commit
            .lines()
            .take_while(|line| !line.is_empty())
            .any(|line| line.strip_prefix("parent ") == Some(descendant))
        {
            return Ok(false);
        }
        // A remote serves a commit only by its whole hash.
        let is_whole = [40, 64].contains(&descendant.len()) && descendant.bytes().all(|byte| byte.is_ascii_hexdigit());
        let remotes = ask(&["remote"]).await.unwrap_or_default();
        match remotes.lines().min_by_key(|remote| *remote != "origin").filter(|_| may_fetch && is_whole) {
            Some(remote) => self.fetch(remote, descendant).await?,
            None => return Err(format!("{why}. Run in a clone of the repository, after git fetch")),
        }
        compare().await.map_err(|why| format!("{why}. The clone lacks the commit asked for; fetch more of its history"))
    }

    /// git brings the commit and those between it and what the clone has, which also works in a shallow clone.
    async fn fetch(&self, remote: &str, commit: &str) -> Result<(), String> {
        let (mut failed, key) = (self.failed.lock().await, Some(commit.to_owned()));
        if ask(&["cat-file", "-e", commit]).await.is_ok() {
            return Ok(());
        }
        failed.retain(|_, (at, _)| at.elapsed() < REST);
        if let Some((_, why)) = failed.get(&key).or(failed.get(&None)) {
            return Err(why.clone());
        }
        let command = git(&[&["-c", "credential.interactive=false"], &FETCH[..], &["--", remote, commit]].concat());
        let command = NO_PROMPTS.iter().fold(command, |command, (name, value)| command.env(name, value));
        let (key, why) = match tokio::time::timeout(FETCH_TIMEOUT, run(&command)).await {
            Ok(Ok(output)) if output.code == Some(0) => return Ok(()),
            Ok(output) => (key, output.map_or_else(|why| why, |output| complaint(&output))),
            Err(_) => (None, format!("no answer in {FETCH_TIMEOUT:?}")),
        };
        let why = format!("the clone lacks that commit, and git fetch {remote} failed: {why}");
        failed.insert(key, (Instant::now(), why.clone()));
        Err(why)
    }
}

/// In a partial clone, git would otherwise fetch any missing object by itself, with no time limit.
fn git(arguments: &[&str]) -> Expression {
    duct::cmd("git", arguments).env("GIT_NO_LAZY_FETCH", "1")
}

async fn run(command: &Expression) -> Result<Output, String> {
    child::run(command).await.map_err(|error| format!("git could not be run: {error}"))
}

/// What a command prints, or why it failed.
async fn ask(arguments: &[&str]) -> Result<String, String> {
    match run(&git(arguments)).await? {
        output if output.code == Some(0) => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        output => Err(complaint(&output)),
    }
}

fn complaint(output: &Output) -> String {
    output.stderr.lines().next().unwrap_or("git failed, and said nothing").trim_end_matches('.').to_owned()
}

async fn changed_files(from: &str, to: &str, paths: &[String]) -> Result<Vec<String>, String> {
    let paths: Vec<_> =
        paths.iter().map(|path| format!(":(top,literal){}", path.trim_start_matches('.').trim_matches('/'))).collect();
    let paths: Vec<_> = paths.iter().map(String::as_str).collect();
    let diff = [
        "diff",
        "--numstat",
        "--no-renames",
        "--no-relative",
        "--no-ext-diff",
        "--no-textconv",
        "--ignore-blank-lines",
        "-I^[[:space:]]*#",
        "--end-of-options",
        from,
        to,
        "--",
    ];
    let changed = ask(&[&diff[..], &paths].concat()).await?;
    // git grep exits with 1 if it finds nothing.
    let grep =
        ["grep", "-lE", "--full-name", "(argocd.argoproj.io|helm.sh)/hook[\"']?:.*(Sync|install|upgrade)", to, "--"];
    let hooks = ask(&[&grep[..], &paths].concat()).await.unwrap_or_default();
    let files = changed.lines().filter(|line| !line.starts_with("0\t0\t")).filter_map(|line| line.rsplit('\t').next());
    Ok(files
        .map(|file| {
            if hooks.lines().any(|line| line == format!("{to}:{file}")) {
                format!("hook {file}")
            } else {
                file.to_owned()
            }
        })
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn remote_that_has_timed_out_is_not_asked_for_the_next_commit() {
        let git = Git::default();
        git.failed.lock().await.insert(None, (Instant::now(), "no answer in 30s".into()));
        assert_eq!(git.fetch("no-such-remote", &"1".repeat(40)).await, Err("no answer in 30s".into()));
    }
}
