//! Whose plugin this is, going by the executable's name.

use std::ffi::OsString;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Host {
    Kubectl,
    Argocd,
}

impl Host {
    /// `None` for kubectl's completion.
    pub fn of(words: &[OsString]) -> Option<Self> {
        // On Windows a launcher passes its own name in the environment.
        let path = std::env::var_os("ROLLOUT_WHY_CALLED_AS").or(words.first().cloned()).unwrap_or_default();
        let name = Path::new(&path).file_name().unwrap_or_default().to_string_lossy();
        match name.split('-').next() {
            Some("kubectl_complete") => None,
            Some("argocd") => Some(Self::Argocd),
            _ => Some(Self::Kubectl),
        }
    }

    pub fn command(self) -> &'static str {
        match self {
            Self::Kubectl => "kubectl rollout-why",
            Self::Argocd => "argocd rollout-why",
        }
    }

    pub fn examples(self) -> String {
        let examples = [
            ("", "what fails in this namespace; -A for all"),
            ("api-7b9dc5b9-g4jpt", "a pod, and what deployed it"),
            ("shop", "why an Argo CD Application is not rolled out"),
            ("deploy/api -n shop", "any resource, with or without Argo CD"),
            ("-l env=prod", "Applications by label"),
            ("shop --revision 3f9c2ab --wait", "a deploy gate: green only at that commit"),
            ("-f k8s/ --image app:2 --wait", "a deploy gate without Argo CD"),
            ("--preflight -f k8s/", "whether a rollout would be refused"),
            ("--explain crash-loop", "what a finding means, and what to do"),
        ];
        let examples = examples
            .map(|(words, what)| format!("  # {what}\n  {}\n", [self.command(), words].join(" ").trim_end()))
            .concat();
        let json = match self {
            Self::Kubectl => "",
            Self::Argocd => "\n\nargocd adds a line to stdout after a failure. For clean JSON, use --output-file.",
        };
        format!(
            "Examples:\n{examples}\nExit codes:\n  0 healthy   1 blocked, or out of patience   2 bad usage or input\n  \
             3 progressing, waiting, retrying, or out of time   4 unknown{json}"
        )
    }
}
