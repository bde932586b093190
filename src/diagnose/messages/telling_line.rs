//! Picks the line of a program's log that a person would repeat.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::markers::{any_of, says};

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
