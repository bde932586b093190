//! What `-h` and `--help` print, apart from each flag's own sentence.

use clap::Command;

use super::host::Host;

/// The ids of the arguments that `-h` shows. It has to fit on one screen, so any other is only in `--help`.
const COMMON_ARGUMENTS: &[&str] = &[
    "targets",
    "namespace",
    "all_namespaces",
    "selector",
    "helm_release",
    "filename",
    "preflight",
    "revision",
    "image",
    "refresh",
    "ignore",
    "wait",
    "timeout",
    "patience",
    "stable_for",
    "output",
    "from",
    "explain",
];

/// Each is the arguments, and what they do.
const COMMON_EXAMPLES: &[(&str, &str)] = &[
    ("", "what fails in this namespace"),
    ("deploy/api -n shop", "why one resource is not rolled out"),
    ("shop", "the same for an Argo CD Application"),
    ("shop --revision 3f9c2ab --wait", "a deploy gate: green only at that commit"),
];
const MORE_EXAMPLES: &[(&str, &str)] = &[
    ("api-7b9dc5b9-g4jpt", "a pod, and what deployed it"),
    ("-l env=prod", "Applications by label"),
    ("-f k8s/ --image app:2 --wait", "a deploy gate without Argo CD"),
    ("--preflight -f k8s/", "whether a rollout would be refused"),
    ("--explain crash-loop", "what a finding means, and what to do"),
];

const EXIT_CODES: &str = "Exit codes:
  0 healthy   1 blocked, or out of patience   2 bad usage or input
  3 progressing, waiting, retrying, or out of time   4 unknown";
const ARGOCD_SPOILS_JSON: &str = "argocd adds a line to stdout after a failure. For clean JSON, use --output-file.";

/// Gives the command its name under this host, its examples and exit codes, and a `-h` with only the common flags.
pub fn add_to(command: Command, host: Host) -> Command {
    let short_ending = format!("{}\n{EXIT_CODES}", examples(host, COMMON_EXAMPLES));
    let long_ending = format!("{}\n{EXIT_CODES}", examples(host, &[COMMON_EXAMPLES, MORE_EXAMPLES].concat()));
    let command = command.bin_name(host.command()).after_help(short_ending).mut_args(|argument| {
        let is_common = COMMON_ARGUMENTS.contains(&argument.get_id().as_str());
        argument.hide_short_help(!is_common)
    });
    match host {
        Host::Kubectl => command.after_long_help(long_ending),
        Host::Argocd => {
            command.after_long_help(format!("{long_ending}\n\n{ARGOCD_SPOILS_JSON}")).mut_arg("server", |server| {
                server.help("Argo CD's address; with --via direct or kubectl, the API server's")
            })
        }
    }
}

fn examples(host: Host, examples: &[(&str, &str)]) -> String {
    let width = examples.iter().map(|(arguments, _)| arguments.len()).max().unwrap_or(0);
    let lines = examples.iter().map(|(arguments, what)| format!("  {} {arguments:width$}  # {what}\n", host.command()));
    format!("Examples:\n{}", lines.collect::<String>())
}
