//! Tells a fault of the network or of a server from an answer that will stay the same.

/// What Go, gRPC, curl, git, the API server and the cloud SDKs write when a call does not get through. Each phrase has a
/// space in it, so the name of an object, an image or a host cannot hold one.
const FAILED_CALLS: &[&str] = &[
    // Go writes `Get "URL": ...` only when no response came at all.
    "get \"http",
    "head \"http",
    "post \"http",
    "dial tcp",
    "dial udp",
    "dial unix",
    "read tcp",
    "read udp",
    "write tcp",
    "connection refused",
    "connection reset",
    "connection closed",
    "connection lost",
    "connection force closed",
    "rpc failed; curl",
    "giving up after",
    "exceeded maximum number of attempts",
    "max retries exceeded",
    "temporarily unavailable",
    "broken pipe",
    "failed to connect",
    "could not connect",
    "couldn't connect",
    "unable to connect",
    "send request failed",
    "upstream connect error",
    "no healthy upstream",
    "no endpoints available",
    "no route to host",
    "network is unreachable",
    "no such host",
    "could not resolve host",
    "server misbehaving",
    "temporary failure in name resolution",
    "tls handshake",
    "early eof",
    "from server: eof",
    "hung up unexpectedly",
    "stream error: stream id",
    "server sent goaway",
    "i/o timeout",
    "context deadline exceeded",
    "context canceled",
    "client.timeout exceeded",
    "timeout awaiting",
    "timeout after",
    "connect timed out",
    "connection timed out",
    "operation timed out",
    "read timed out",
    "timed out after",
    "timed out waiting",
    "code = unavailable",
    "code = deadlineexceeded",
    "code = canceled",
    "code = resourceexhausted",
    "request did not complete within",
    "internal error occurred",
    "an error on the server",
    "unable to handle the request",
    "unable to return a response in the time allotted",
    "has received too many requests",
    "client rate limiter",
    "etcdserver: leader changed",
    "etcdserver: no leader",
    "toomanyrequests: ",
    "throttlingexception: ",
];

/// These also occur in ordinary sentences, such as a policy's "set a gateway timeout". They count only after their HTTP
/// status code, or as a whole clause after a colon.
const STATUS_TEXTS: &[&str] = &[
    "internal server error",
    "internal error",
    "bad gateway",
    "service unavailable",
    "service temporarily unavailable",
    "gateway timeout",
    "gateway time-out",
    "too many requests",
    "rate exceeded",
    "rate limit exceeded",
    "request timed out",
    "timed out",
];

/// Whether a message tells of a network fault, a timeout, a rate limit or a server's 5xx. Such a message never proves
/// `blocked`, since the next attempt may pass.
pub fn tells_of_passing_fault(message: &str) -> bool {
    // Some programs, such as Kyverno, wrap their messages in the middle of a phrase.
    let text = message.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
    FAILED_CALLS.iter().any(|phrase| text.contains(phrase))
        || STATUS_TEXTS.iter().any(|phrase| has_clause(&text, phrase))
        || has_failing_status(&text)
}

/// Whether the phrase stands between a colon and the end of its sentence.
fn has_clause(text: &str, phrase: &str) -> bool {
    text.match_indices(phrase).any(|(start, _)| {
        let after = &text[start + phrase.len()..];
        text[..start].ends_with(": ") && (after.is_empty() || after.starts_with([':', ',', ';', '.', ')', '"', '\'']))
    })
}

/// Whether the text reports an HTTP status of 429 or 5xx. A bare number may be a line, a port or a limit.
fn has_failing_status(text: &str) -> bool {
    const BEFORE: [&str; 9] =
        ["status", "code", "statuscode", "status_code", "error", "http", "http/1.1", "response", "returned"];
    let words: Vec<_> = text.split(|it| " :=,;()[]{}\"'".contains(it)).filter(|word| !word.is_empty()).collect();
    words.iter().enumerate().any(|(index, word)| {
        let is_introduced = || index > 0 && BEFORE.contains(&words[index - 1]);
        let has_its_text = || {
            let following = words[index + 1..].iter().take(3).copied().collect::<Vec<_>>().join(" ");
            STATUS_TEXTS.iter().any(|phrase| following.starts_with(phrase))
        };
        matches!(word.trim_end_matches('.').parse(), Ok(429 | 500..=599_u16)) && (is_introduced() || has_its_text())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn faults_of_the_network_and_of_servers_may_pass() {
        for message in [
            "Get \"https://registry.example.com/v2/\": EOF",
            "failed to verify image: dial\n    tcp 10.40.2.17:443: i/o\n    timeout",
            "accumulating resources: HTTP Error: status code 503 (Service Unavailable)",
            "fatal: unable to access 'https://git.example.com/a.git/': The requested URL returned error: 502",
            "failed to fetch https://charts.example.com/index.yaml : 504 Gateway Time-out",
            "rpc error: code = Unavailable desc = transport is closing",
            "operation error ECR: GetAuthorizationToken, https response error StatusCode: 500, RequestID: 1",
            "GET https://index.docker.io/v2/a/manifests/1: TOOMANYREQUESTS: You have reached your pull rate limit",
            "could not ask the scanner: Service Unavailable",
            "etcdserver: request timed out",
        ] {
            assert!(tells_of_passing_fault(message), "{message}");
        }
    }

    #[test]
    fn names_numbers_and_rules_about_timeouts_are_no_fault() {
        for message in [
            "Set a gateway timeout, or callers see an internal server error when a request has timed out.",
            "[limits] replicas: too many requests are served by one pod, so ask for 2",
            "missing required annotation: timeout",
            "deployments.apps \"connection-refused-503\" is forbidden: label service-unavailable is required",
            "yaml: line 503: did not find expected key",
            "parse error at (api/templates/service.yaml:12): unexpected EOF",
            "maximum cpu usage per Container is 500m, but limit is 512",
            "HTTP Error: status code 404 (Not Found)",
        ] {
            assert!(!tells_of_passing_fault(message), "{message}");
        }
    }
}
