//! Takes credentials out of free text: messages, logs and addresses.

use std::borrow::Cow;
use std::sync::OnceLock;

use regex_lite::{Captures, Regex};

pub const MASK: &str = "[redacted]";

/// Masks the group `secret` of each match.
struct Pattern {
    /// The regex is compiled and run only if the text, in lower case, holds one of these. Most text holds none.
    hints: &'static [&'static str],
    source: &'static str,
    regex: OnceLock<Option<Regex>>,
}

const fn pattern(hints: &'static [&'static str], source: &'static str) -> Pattern {
    Pattern { hints, source, regex: OnceLock::new() }
}

const KEY_WORDS: &[&str] = &["pass", "pwd", "secret", "token", "key", "sig"];

static PATTERNS: [Pattern; 20] = [
    pattern(&["@"], r"://[^/\s:@]*:(?<secret>[^\s/]+)@"),
    pattern(&["@"], r"https?://(?<secret>[^/\s:@]{16,})@"),
    // Argo CD quotes the whole command line when Helm fails.
    pattern(&["helm template"], r"(?s) --set[a-z-]* (?<secret>.*?)(` failed|$)"),
    // The kubelet quotes the command of a lifecycle hook, and of a probe that times out.
    pattern(
        &["hook ([", "command '", "command \""],
        r#"(?s)(hook \(\[|\bcommand ['"])(?<secret>.*?)(\]\) for Container|['"] (exited with|timed out))"#,
    ),
    // Kustomize quotes a patch that it cannot read, twice.
    pattern(&["with config: `"], r"(?s)with config: `(?<secret>.*?)`: "),
    pattern(&["[patch: "], r#"\[patch: "(?<secret>(\\.|[^"\\])+)""#),
    // The runtime quotes a command whose arguments were written as part of its name.
    pattern(&["exec: \""], r#"exec: "[^\s"]+ (?<secret>[^"]+(": stat [^:]+)?)"#),
    // Merge and schema errors print Go's maps and structs.
    pattern(
        &["map[", "{value:"],
        r"\b([Vv]alue|args|command):(?<secret>[^\s\x22].*?)([\]}]( map\[|\]|,|:| does|$|\n))",
    ),
    pattern(&["@tcp("], r"\w:(?<secret>[^\s:]+)@tcp\("),
    pattern(&["pod updates may not"], r"(?s)pod updates may not change fields[^\n]*\n(?<secret>.+)"),
    pattern(&["error when applying patch"], r"(?s)error when applying patch:\s*(?<secret>\{.*\})\s*to:"),
    // The API server quotes the whole patched object, even a Secret, when it cannot decode it.
    pattern(&["patch: invalid value"], r#"patch: Invalid value: "(?<secret>(\\.|[^"\\])+)"#),
    // The API server quotes a whole pod template, as JSON or as Go, when it refuses a change to it, or else a diff.
    pattern(&["template: invalid value"], r"template: Invalid value: [\w.]*\{(?<secret>.*)\}: field is immutable"),
    pattern(&["value"], r#"(\bValue|"[Vv]alue"):\s*"(?<secret>(\\.|[^"\\])+)""#),
    pattern(
        &["args", "command"],
        r#"(\bArgs|\bCommand|"(?i:args|command)"):\s*(\[\]string\{|\[)(?<secret>("(\\.|[^"\\])*"[,\s]*)+)"#,
    ),
    pattern(
        KEY_WORDS,
        r#"(?i)(passw(or)?d|[_-]pass|pwd|secret|token|(api|access|private|secret)[_-]?key|\bsig(nature)?)=(?<secret>"[^"]+"|'[^']+'|[^\s&;,"']+)"#,
    ),
    pattern(
        KEY_WORDS,
        r#"(?i)(passw(or)?d|token|(client|api|access|private)[_-]?(secret|key))"\s*:\s*"(?<secret>(\\.|[^"\\])+)""#,
    ),
    // After a bare colon, prose is far more likely than a credential. A digit inside the word tells them apart.
    pattern(KEY_WORDS, r"(?i)(passw(or)?d|token|api[_-]?key): (?<secret>[a-z][^\s\d]*\d\S*)"),
    pattern(&["bearer ", "basic "], r"(Bearer|Basic) (?<secret>[A-Za-z0-9._~+/=-]{16,})"),
    pattern(
        &["eyj", "ghp_", "ghs_", "github_pat_", "glpat-"],
        r"\b(?<secret>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|(gh[ps]_|github_pat_|glpat-)[\w-]{16,})",
    ),
];

pub fn scrub(text: &str) -> Cow<'_, str> {
    let lower = text.to_lowercase();
    let mut text = Cow::Borrowed(text);
    for pattern in PATTERNS.iter().filter(|pattern| pattern.hints.iter().any(|hint| lower.contains(hint))) {
        if let Some(regex) = pattern.regex()
            && let Cow::Owned(scrubbed) = regex.replace_all(&text, mask)
        {
            text = Cow::Owned(scrubbed);
        }
    }
    text
}

impl Pattern {
    fn regex(&self) -> Option<&Regex> {
        self.regex.get_or_init(|| Regex::new(self.source).ok()).as_ref()
    }
}

fn mask(captures: &Captures<'_>) -> String {
    let (Some(whole), Some(secret)) = (captures.get(0), captures.name("secret")) else { return MASK.into() };
    let (start, end) = (secret.start() - whole.start(), secret.end() - whole.start());
    format!("{}{MASK}{}", &whole.as_str()[..start], &whole.as_str()[end..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles() {
        assert!(PATTERNS.iter().all(|pattern| pattern.regex().is_some()));
    }

    #[test]
    fn credentials_are_masked_and_the_rest_is_kept() {
        for (text, expected) in [
            ("dial postgres://app:p@ss@db:5432/x failed", "dial postgres://app:[redacted]@db:5432/x failed"),
            ("https://0123456789abcdef0123@host/repo", "https://[redacted]@host/repo"),
            (
                "`helm template . --set a=b c --set-string d=e` failed exit status 1: no",
                "`helm template . --set [redacted]` failed exit status 1: no",
            ),
            (r#"EnvVar{Name:"A", Value:"b\"c"}"#, r#"EnvVar{Name:"A", Value:"[redacted]"}"#),
            (r#"{"Args":["-p","x]"],"Env":null}"#, r#"{"Args":[[redacted]],"Env":null}"#),
            (
                "Exec lifecycle hook ([login -p x]) for Container \"a\" failed - error: command 'login -p x' exited with 1: no",
                "Exec lifecycle hook ([[redacted]]) for Container \"a\" failed - error: command '[redacted]' exited with 1: no",
            ),
            (
                "[map[name:A value:a b] map[name:B value:c]]",
                "[map[name:A value:[redacted]] map[name:B value:[redacted]]]",
            ),
            ("got &value.valueUnstructured{Value:7391}", "got &value.valueUnstructured{Value:[redacted]}"),
            (
                "exec: \"serve -p x\": executable file not found",
                "exec: \"serve [redacted]\": executable file not found",
            ),
            ("open app:hunter2@tcp(db)/x", "open app:[redacted]@tcp(db)/x"),
            ("DB_PASSWORD=hunter2 started", "DB_PASSWORD=[redacted] started"),
            (r#"{"api_key": "abc", "n": 1}"#, r#"{"api_key": "[redacted]", "n": 1}"#),
            ("using password: hunter2", "using password: [redacted]"),
            ("Authorization: Bearer abcdefghijklmnop.q", "Authorization: Bearer [redacted]"),
        ] {
            assert_eq!(scrub(text), expected);
        }
    }

    #[test]
    fn messages_about_secrets_are_left_alone() {
        for text in [
            r#"secret "db-credentials" not found"#,
            "couldn't find key db-password in Secret shop/db-login",
            "failed to fetch oauth token: unexpected status: 401 Unauthorized",
            r#"spec.replicas: Invalid value: "three""#,
            "ssh://git@example.com/repo and example.com/app:1@sha256:abc",
        ] {
            assert_eq!(scrub(text), text);
        }
    }
}
