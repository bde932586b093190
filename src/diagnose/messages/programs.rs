//! What the programs in containers write to their logs, in the words of the C library and of the common languages' runtimes.

use super::markers::{first_match, says};

/// An error that a field of the pod's spec can cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Complaint<'l> {
    NameNotResolved,
    FileMissing(&'l str),
    ReadOnly(&'l str),
    FileDenied(&'l str),
    PortDenied(u64),
    PortInUse(Option<u64>),
    /// Nothing listens on this port of the pod's own loopback address.
    RefusedLocally(u64),
    VariableUnset(&'l str),
}

const LOOPBACK: [&str; 4] = ["localhost", "127.0.0.1", "[::1]", "::1:"];

impl<'l> Complaint<'l> {
    /// `None` for a line that is not recognised, or that the program itself does not call an error.
    pub fn classify(line: &'l str) -> Option<Self> {
        type Read = for<'l> fn(&'l str) -> Option<Complaint<'l>>;
        const ROWS: &[(&[&str], Read)] = &[
            (
                &[
                    "no such host",
                    "unknownhost",
                    "name resolution",
                    "name or service not known",
                    "enotfound",
                    "eai_again",
                    "could not resolve",
                    "could not translate host",
                    "bad address '",
                    "host not found",
                    ":53: ",
                ],
                |_| Some(Complaint::NameNotResolved),
            ),
            (&["address already in use", "address in use", "eaddrinuse", "was already in use"], |line| {
                Some(Complaint::PortInUse(port_in(line)))
            }),
            (&["read-only file system"], |line| path_in(line).map(Complaint::ReadOnly)),
            (&["permission denied", "eacces", "accessdeniedexception"], |line| match says(line, &["bind", "listen"]) {
                true => port_in(line).map(Complaint::PortDenied),
                false => path_in(line).map(Complaint::FileDenied),
            }),
            (&["no such file", "enoent", "filenotfound", "nosuchfile", "file not found"], |line| {
                path_in(line).map(Complaint::FileMissing)
            }),
            (&["refused", "failed to connect to"], |line| {
                let start = LOOPBACK.iter().filter_map(|host| line.find(host)).min()?;
                port_in(&line[start..]).map(Complaint::RefusedLocally)
            }),
            (
                &["not set", "must be set", "is required", "missing", "unbound variable", "keyerror", "not defined"],
                |line| words(line).find(|word| is_variable(word)).map(Complaint::VariableUnset),
            ),
        ];
        first_match(&line.to_lowercase(), ROWS).filter(|_| level(line) != Some(Level::Lesser))?(line)
    }
}

/// The port on which a program says that it listens, and whether that is on the loopback address only.
pub fn listens(line: &str) -> Option<(u64, bool)> {
    let is_said = says(line, &["listening", "listens", "running on", "serving on", "started on"]);
    Some((port_in(line).filter(|_| is_said)?, says(line, &LOOPBACK[1..])))
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

fn is_variable(word: &str) -> bool {
    word.starts_with(|it: char| it.is_ascii_uppercase())
        && word.contains('_')
        && !word.starts_with("ERR_")
        && !word.contains(|it: char| it.is_ascii_lowercase())
}

/// The last absolute path. A shell puts the script's own path first.
fn path_in(line: &str) -> Option<&str> {
    let parts = line.split(|it: char| it.is_whitespace() || "\"'`‘’\\=,()[]".contains(it));
    parts
        .map(|part| part.trim_end_matches([':', '.']))
        .rfind(|it| it.len() > 1 && it.starts_with('/') && !it.contains(':'))
}

/// The first number after `port`, or after the colon of an address. A time of day and a line of a source file are no address.
fn port_in(line: &str) -> Option<u64> {
    let parts: Vec<_> = line
        .split(|it: char| it.is_whitespace() || "\"'\\=,()".contains(it))
        .filter(|it| !["", "::1"].contains(it))
        .collect();
    parts.iter().enumerate().find_map(|(index, part)| {
        let part = part.trim_end_matches([':', '.', '/']);
        let (host, port) = part.rsplit_once(':').unwrap_or(("none", part));
        let host = host.rsplit('/').next().unwrap_or(host);
        let is_address = ["", "localhost", "*", ":", "::", "::1", "[::]", "[::1]"].contains(&host)
            || host.parse::<std::net::Ipv4Addr>().is_ok();
        let is_named = index > 0 && parts[index - 1].trim_end_matches(':').eq_ignore_ascii_case("port");
        port.parse::<u16>().ok().filter(|_| is_address || is_named).map(u64::from)
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    Error,
    Lesser,
}

/// The first word that names a level decides. klog writes only its letter, before the month and day.
fn level(line: &str) -> Option<Level> {
    let of_word = |word: &str| match word.to_lowercase().as_str() {
        "error" | "err" | "fatal" | "panic" | "crit" | "critical" | "severe" | "emerg" => Some(Level::Error),
        "info" | "debug" | "trace" | "notice" | "warn" | "warning" => Some(Level::Lesser),
        _ => None,
    };
    let of_klog = line.split_once(' ').filter(|(first, _)| first.len() == 5).and_then(|(first, _)| {
        let (letter, _) = first.split_at_checked(1).filter(|(_, date)| date.parse::<u16>().is_ok())?;
        first_match(letter, &[(&["E", "F"], Level::Error), (&["I", "W"], Level::Lesser)])
    });
    // A structured line names its level, which may come after a field such as `"error": null`.
    let named = || words(line).skip_while(|word| !["level", "severity", "lvl"].contains(word)).nth(1).and_then(of_word);
    // A word in a path, as in an access log's `GET /error`, is no level.
    let bare = || line.split_whitespace().filter(|part| !part.contains('/')).flat_map(words).find_map(of_word);
    of_klog.or_else(named).or_else(bare)
}

/// Frames of a stack trace are indented, and often name an exception too.
pub fn tells_of_error(line: &str) -> bool {
    !line.starts_with([' ', '\t'])
        && says(line, &["error", "fatal", "panic:", "panicked", "exception", "caused by", "emerg"])
}

/// Stricter than `tells_of_error`: the line's level is that of an error, or it has no level and names an exception.
pub fn is_error(line: &str) -> bool {
    let names_exception = || words(line).any(|word| word.ends_with("Exception") || word.ends_with("Error"));
    !line.starts_with([' ', '\t']) && level(line).map_or_else(names_exception, |level| level == Level::Error)
}

/// The line less its dates, times and other long numbers, which differ between two lines that say the same.
pub fn wording(line: &str) -> String {
    let varies = |part: &str| {
        let is_number =
            |word: &str| word.trim_matches(['E', 'F', 'T', 'Z']).split('T').all(|it| it.parse::<u64>().is_ok());
        let is_address = part.split(':').next().is_some_and(|host| host.parse::<std::net::Ipv4Addr>().is_ok());
        part.bytes().filter(u8::is_ascii_digit).count() > 3 && words(part).all(is_number) && !is_address
    };
    let parts = line.split(|it: char| it.is_whitespace() || "\"=[]".contains(it));
    parts.filter(|part| !part.is_empty() && !varies(part)).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::Complaint::*;
    use super::*;

    #[test]
    fn complaints_are_read_in_the_words_of_several_languages() {
        for (line, complaint) in [
            ("dial tcp: lookup db on 192.0.2.53:53: i/o timeout", Some(NameNotResolved)),
            ("2026/03/10 11:58:28 listen tcp :8080: bind: address already in use", Some(PortInUse(Some(8080)))),
            ("Error: listen EADDRINUSE: address already in use :::3000", Some(PortInUse(Some(3000)))),
            ("OSError: [Errno 98] Address already in use", Some(PortInUse(None))),
            ("nginx: [emerg] bind() to 0.0.0.0:80 failed (13: Permission denied)", Some(PortDenied(80))),
            ("/run.sh: line 3: /data/lock: Permission denied", Some(FileDenied("/data/lock"))),
            ("OSError: [Errno 30] Read-only file system: '/tmp/x'", Some(ReadOnly("/tmp/x"))),
            (r#"{"error":"open /etc/app/a.yaml: no such file or directory"}"#, Some(FileMissing("/etc/app/a.yaml"))),
            ("main.go:41: dial tcp 127.0.0.1:5432: connect: connection refused", Some(RefusedLocally(5432))),
            (
                "connection to server at \"localhost\" (::1), port 5432 failed: Connection refused",
                Some(RefusedLocally(5432)),
            ),
            ("KeyError: 'DATABASE_URL'", Some(VariableUnset("DATABASE_URL"))),
            ("dial tcp 10.0.0.7:5432: connect: connection refused", None),
            ("WARN open /etc/app/a.yaml: no such file or directory, using defaults", None),
            ("I0310 11:58:28.1 1 main.go:9] LOG_LEVEL is not set", None),
        ] {
            assert_eq!(Complaint::classify(line), complaint, "{line}");
        }
    }

    #[test]
    fn mention_of_an_error_is_no_error() {
        for line in
            ["ERROR no route", "E0310 11:58:28.1 1 a.go:9] lost", r#"{"level":"error"}"#, "java.io.IOException: x"]
        {
            assert!(is_error(line), "{line}");
        }
        for line in ["INFO synced, error count 0", r#"{"error":null,"level":"info"}"#, "GET /error 200", "errors=0"] {
            assert!(!is_error(line), "{line}");
        }
    }

    #[test]
    fn wording_drops_times_and_keeps_addresses() {
        assert_eq!(wording("2026-03-10T11:58:28.120Z no route"), wording("[2026/03/10 11:59:01] no route"));
        assert_ne!(wording("dial 10.0.0.7:5432: refused"), wording("dial 10.0.0.8:5432: refused"));
    }
}
