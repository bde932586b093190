//! Reduces a controller's message, or a program's log, to the few words that a person would repeat.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::markers::says;

fn any_of(patterns: &[&str]) -> Regex {
    Regex::new(&patterns.join("|")).expect("the patterns are constant")
}

/// Each of these ends a part of a message that only says who passed the error on.
static WRAPPERS: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"rpc error: code = \w+ desc = ",
        r"Manifest generation error \(cached\): ",
        r"failed exit status \d+: (Error: )?",
        r"Failed to load (target|live) state: ",
        r"one or more (objects|synchronization tasks) [a-z ]+, reason: ",
        r#"error when (patching|creating|replacing) "[^"]*": "#,
        r"Helm (install|upgrade|rollback|test) failed for release \S+ with chart \S+: ",
        r"Hook (pre|post)-\w+ \S+ failed: (1 error occurred: \* )?",
        r"(UPGRADE|INSTALLATION) FAILED: ",
        r"Error creating: ",
        r#"(^|: )[\w.]+ "[^"]*" is (forbidden|invalid): "#,
        r#"admission webhook "[^"]*" denied the request:\s*"#,
        r"failed to call webhook: ",
        r"failed to create typed patch object \([^)]*\): ",
        r#"failed to resolve reference "[^"]*": (failed to do request: )?"#,
        r#"couldn't parse image name "[^"]*": "#,
        r"unable to start container process: (error during container init: )?",
        r"(Readiness|Liveness|Startup) probe (failed|errored): ",
        r"the HPA was unable to compute the replica count: ",
        r#"(Get|Post|Head) "https?://[^"]*": "#,
        r"must build at directory: .*: lstat ",
        r"\d+/\d+ nodes are available: ",
    ])
});

/// These say nothing about the cause, wherever they stand.
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"Use --debug flag to render out invalid YAML",
        r"<path to cached source>/",
        r" with binding '[^']*'",
        r"\. (no new claims to deallocate, )?preemption: .*",
        r"(failed to unmarshal manifest: )?error converting YAML to JSON: ",
        r#" \(pod: "[^"]*", container: [^)]*\)"#,
        r"read udp \S+->\S+ ",
        r" \(retried \d+ times\)\.?",
        r"\. Retrying attempt #\d+ at .*",
    ])
});

/// A message on one line, without its wrappers. If it is longer than `most`, the leading "failed to ..." clauses of its
/// chain of errors go too, since the cause is at the end of such a chain, and then its later sentences.
pub fn of_message(message: &str, most: usize) -> String {
    let line = message.split_whitespace().collect::<Vec<_>>().join(" ");
    let line = NOISE.replace_all(&line, "");
    let mut rest = line.trim();
    while let Some(wrapper) = WRAPPERS.find(rest).filter(|wrapper| wrapper.end() < rest.len()) {
        rest = &rest[wrapper.end()..];
    }
    let is_link = |clause: &str| {
        ["failed ", "unable to ", "error ", "could not "].iter().any(|start| clause.to_lowercase().starts_with(start))
    };
    while let Some((_, cause)) = rest.split_once(": ").filter(|(clause, _)| rest.len() > most && is_link(clause)) {
        rest = cause;
    }
    let first_sentence = rest.split_once(". ").filter(|_| rest.len() > most).map_or(rest, |(first, _)| first);
    first_sentence.trim_end_matches('.').to_owned()
}

/// Whether a message only says that time or retries ran out, or repeats that something failed.
pub fn only_gives_up(message: &str) -> bool {
    let markers = [
        "the specified backoff limit",
        "than specified deadline",
        "has timed out progressing",
        "poststarthook failed",
        "operation terminat",
    ];
    says(message, &markers)
        || message.ends_with("context deadline exceeded") && (message.starts_with("Helm ") || !message.contains(':'))
}

/// The line of a log that says most about a failure.
pub struct TellingLine {
    pub text: String,
    /// Whether it reads as an error. If not, it is only the last thing that the program said.
    pub is_error: bool,
}

/// The gravest line wins, and among equals the last. So a Python traceback gives its last line, a Java one its last
/// `Caused by`, and a Go panic its first.
pub fn of_log(log: &str) -> Option<TellingLine> {
    let lines: Vec<&str> = log.lines().filter(|line| line.contains(char::is_alphabetic)).collect();
    let (at, line) = lines.iter().enumerate().max_by_key(|(_, line)| gravity(line))?;
    // Rust's panics and Spring's reports give the reason on the next line.
    let next = lines.get(at + 1).filter(|_| line.trim_end().ends_with(':'));
    let text = [Some(line), next].into_iter().flatten().map(|line| without_header(line)).collect::<Vec<_>>().join(" ");
    Some(TellingLine { text, is_error: gravity(line) >= Gravity::Complaint })
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Gravity {
    Frame,
    /// A runtime or a wrapper says that the program is ending, and not why.
    Ending,
    Plain,
    Complaint,
    Error,
    Fatal,
}

fn gravity(line: &str) -> Gravity {
    static FRAME: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            r"^\s+(at |File |from |\.\.\. \d|/|\d+: |\^|raise |throw )",
            r"^\t",
            r"^goroutine \d",
            r"^[\w./*()-]+\(.*\)$",
        ])
    });
    const ENDINGS: [&str; 14] = [
        "exit status ",
        "exited with ",
        "exit code ",
        "shutting down",
        "application run failed",
        "application failed to start",
        "npm err",
        "npm error",
        "node.js v",
        "traceback (most recent",
        "during handling of the above",
        "the above exception was",
        "rust_backtrace",
        "worker failed to boot",
    ];
    const COMPLAINTS: [&str; 14] = [
        "fail",
        "cannot",
        "can't",
        "could not",
        "unable",
        "denied",
        "refused",
        "not found",
        "no such",
        "missing",
        "invalid",
        "required",
        "not set",
        "timed out",
    ];
    match () {
        () if FRAME.is_match(line) => Gravity::Frame,
        () if says(line, &ENDINGS) && without_header(line).len() < 100 => Gravity::Ending,
        () if says(line, &["fatal", "panic:", "panicked", "emerg", "critical", "caused by"])
            || line == "Description:" =>
        {
            Gravity::Fatal
        }
        () if says(line, &["error", "exception"]) && !says(line, &["info", "debug", "warn"]) => Gravity::Error,
        () if says(line, &COMPLAINTS) || says(line, &["error:", "exception:"]) => Gravity::Complaint,
        () => Gravity::Plain,
    }
}

/// Leaves out the time and the source that start a line. Of a line in JSON or logfmt, only the message and the error are kept.
fn without_header(line: &str) -> String {
    static FIELD: LazyLock<Regex> =
        LazyLock::new(|| any_of(&[r#"(?:^|[ {,])"?(?:msg|message|err|error)"?(?:=|: ?)"((?:[^"\\]|\\.)+)""#]));
    static HEADER: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            r"^[IWEF]\d{4} [\d:.]+ +\d+ \S+\] ",
            r"^\[?\d{4}[-/]\d\d[-/]\d\d[T ][\d:.,]+(Z| ?[+-][\d:]+| UTC)?\]?\s+",
        ])
    });
    let line = line.trim();
    let is_structured = line.starts_with('{') || line.contains("level=");
    let fields: Vec<_> = FIELD.captures_iter(line).map(|found| found[1].replace("\\\"", "\"")).collect();
    if is_structured && !fields.is_empty() { fields.join(": ") } else { HEADER.replace(line, "").into_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrappers_go_and_the_cause_stays() {
        for (message, cause) in [
            (
                "Failed to load target state: rpc error: code = Unknown desc = `helm template .` failed exit status 1: Error: execution error at (a.yaml:5:11): host must be set\nUse --debug flag to render out invalid YAML",
                "execution error at (a.yaml:5:11): host must be set",
            ),
            (
                "Error creating: pods \"a-1\" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: unsigned",
                "ValidatingAdmissionPolicy 'p' denied request: unsigned",
            ),
            (
                "0/3 nodes are available: 3 Insufficient cpu. preemption: 0/3 nodes are available: 3 No victims.",
                "3 Insufficient cpu",
            ),
            ("unable to log in: permission denied", "unable to log in: permission denied"),
            ("Readiness probe failed: ", "Readiness probe failed:"),
        ] {
            assert_eq!(of_message(message, 100), cause);
        }
        assert_eq!(of_message("failed to a: failed to b: disk is full", 30), "failed to b: disk is full");
    }

    #[test]
    fn line_of_a_stack_trace_is_the_one_with_the_reason() {
        for (log, line) in [
            (
                "Traceback (most recent call last):\n  File \"a.py\", line 1\n    raise KeyError(k)\nKeyError: 'DSN'",
                "KeyError: 'DSN'",
            ),
            (
                "ERROR Application run failed\nBeanException: no bean\n\tat a.B(B.java:1)\nCaused by: a.Wrapper\nCaused by: java.net.UnknownHostException: db\n\t... 9 more",
                "Caused by: java.net.UnknownHostException: db",
            ),
            (
                "panic: no DSN\ngoroutine 1 [running]:\nmain.fatalError(0x1)\n\t/a/main.go:9 +0x1\nexit status 2",
                "panic: no DSN",
            ),
            (
                "thread 'main' panicked at a.rs:2:5:\nno port\nnote: run with `RUST_BACKTRACE=1`",
                "thread 'main' panicked at a.rs:2:5: no port",
            ),
            (
                "  throw err;\nError: Cannot find module 'pg'\n    at load (a.js:1)\n}\nNode.js v20.1.0",
                "Error: Cannot find module 'pg'",
            ),
            (r#"{"level":"error","ts":1,"msg":"cannot start","error":"no \"db\""}"#, "cannot start: no \"db\""),
            ("time=1 level=fatal msg=\"no config\"\ntime=2 level=info msg=\"bye\"", "no config"),
            ("F0102 03:04:05.678901       1 main.go:9] no kubeconfig", "no kubeconfig"),
            ("INFO error reporting is on\n2026-01-02T03:04:05Z lock is held\nshutting down", "lock is held"),
        ] {
            assert_eq!(of_log(log).unwrap().text, line);
        }
    }
}
