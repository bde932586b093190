//! Tab completion. kubectl passes the words after the plugin's name, and takes a candidate on each line.

use std::ffi::OsString;
use std::time::Duration;

use clap::{Arg, CommandFactory, FromArgMatches, ValueHint};

use super::options::Arguments;
use crate::cluster::{Access, Fetcher, Flags};
use crate::model::Kind;
use crate::model::kind::well_known;
use crate::report::words::printable;
use crate::report::{Code, runbook};
use crate::snapshot::{Answer, Cluster, Origin, Query, Question, Redactor, Scope, Snapshot};
use crate::survey::now;

/// A shell that hangs is worse than no candidates.
const PATIENCE: Duration = Duration::from_secs(3);
const FILE_NAMES: &str = ":0\n";
const NO_FILE_NAMES: &str = ":4\n";

pub async fn answer(words: &[OsString]) -> String {
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let (last, before) = words.split_last().map_or(("", &[][..]), |(last, before)| (last.as_str(), before));
    let mut command = Arguments::command().no_binary_name(true).ignore_errors(true);
    command.build();
    let named = |word: &str| {
        let is_named = |argument: &&Arg| spellings(argument).any(|spelling| spelling == word);
        command.get_arguments().find(is_named).filter(|argument| argument.get_action().takes_values())
    };
    // The shell puts `--flag=` back itself.
    let (flag, start) = match last.split_once('=').filter(|_| last.starts_with('-')) {
        Some((flag, start)) => (named(flag), start),
        None => (before.last().and_then(|word| named(word)).filter(|argument| !argument.is_require_equals_set()), last),
    };
    let candidates = match flag {
        Some(flag) if is_for_file(flag) => return FILE_NAMES.into(),
        Some(flag) if ["explain", "fail_on"].contains(&flag.get_id().as_str()) => {
            Code::ALL.iter().map(|code| format!("{}\t{}", code.name(), runbook::meaning(*code))).collect()
        }
        Some(flag) if !flag.get_possible_values().is_empty() => {
            flag.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect()
        }
        None if start.starts_with('-') => {
            let describe = |argument: &Arg| Some(format!("--{}\t{}", argument.get_long()?, argument.get_help()?));
            command.get_arguments().filter(|argument| !argument.is_hide_set()).filter_map(describe).collect()
        }
        _ => {
            let complete = &before[..before.len() - usize::from(flag.is_some() && start == last)];
            let matches = command.clone().try_get_matches_from(complete).unwrap_or_default();
            let flags = Flags::from_arg_matches(&matches).unwrap_or_default();
            let namespace = matches.try_get_one::<String>("namespace").ok().flatten();
            let names = names(flags, flag.map(|flag| flag.get_id().as_str()), namespace.map(String::as_str), start);
            tokio::time::timeout(PATIENCE, names).await.ok().flatten().unwrap_or_default()
        }
    };
    let fitting = candidates.iter().filter(|candidate| candidate.starts_with(start));
    fitting.map(|candidate| format!("{candidate}\n")).chain([NO_FILE_NAMES.into()]).collect()
}

fn spellings(flag: &Arg) -> impl Iterator<Item = String> {
    let long = flag.get_long().into_iter().chain(flag.get_all_aliases().unwrap_or_default());
    long.map(|name| format!("--{name}")).chain(flag.get_short().map(|letter| format!("-{letter}")))
}

fn is_for_file(flag: &Arg) -> bool {
    flag.get_value_hint() == ValueHint::AnyPath || flag.get_value_names().is_some_and(|names| names == ["FILE"])
}

/// Candidates that the kubeconfig or the cluster has. With no flag, they are targets.
async fn names(flags: Flags, flag: Option<&str>, namespace: Option<&str>, start: &str) -> Option<Vec<String>> {
    let mut fetcher =
        Fetcher::new(Access { flags, ..Access::default() }, Redactor::new().ok()?, Box::new(|_| {})).await.ok()?;
    let origin = fetcher.origin();
    let prefix = start.split_once('/').map(|(prefix, _)| prefix);
    let api = prefix.and_then(|prefix| well_known().iter().find(|api| api.answers_to(prefix)));
    let (kind, place) = match (flag, api, &origin) {
        (Some("context" | "destination_context"), ..) => return Some(fetcher.context_names()),
        (Some("namespace"), ..) => (Kind::NAMESPACE, ""),
        (Some(_), ..) => return None,
        (None, Some(api), Origin::Cluster { namespace: own, .. }) if !api.kind.is_application() => {
            (api.kind.clone(), namespace.unwrap_or(own))
        }
        (None, Some(api), _) => (api.kind.clone(), namespace.unwrap_or_default()),
        (None, None, _) => (Kind::APPLICATION, prefix.or(namespace).unwrap_or_default()),
    };
    // Who may not list every namespace may well list Argo CD's own.
    let places = [place, "argocd"].into_iter().take(if place.is_empty() && kind.is_application() { 2 } else { 1 });
    let queries = places.map(|place| Query::Names { scope: Scope::new(&Cluster::Home, kind.clone(), place) }).collect();
    let mut snapshot = Snapshot::new(now(), Question::default(), origin.clone());
    fetcher.fetch(queries, &mut snapshot).await;
    let lines = snapshot
        .answers
        .values()
        .find_map(|answer| if let Answer::Lines(lines) = &**answer { Some(lines) } else { None })?;
    let spell = |line: &String| match (line.split_once('/'), prefix) {
        (Some((_, name)), Some(prefix)) => format!("{prefix}/{name}"),
        (Some((_, name)), None) => name.to_owned(),
        (None, _) => line.clone(),
    };
    Some(
        lines
            .iter()
            .map(|line| printable(&spell(line)))
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect(),
    )
}
