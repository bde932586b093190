//! What all layers need in order to read other programs' messages.

pub fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

/// Whether a message tells of a network fault, a timeout or a server's 5xx. Such a message never proves `blocked`, since
/// the next attempt may pass. The markers are whole phrases of Go's libraries, so that a name cannot hold one.
pub fn tells_of_passing_fault(message: &str) -> bool {
    const MARKERS: [&str; 20] = [
        "dial tcp",
        "dial udp",
        "connection refused",
        "connection reset",
        "no such host",
        "no route to host",
        "network is unreachable",
        "i/o timeout",
        "context deadline exceeded",
        "context canceled",
        "client.timeout exceeded",
        "tls handshake",
        "unexpected eof",
        "too many requests",
        "internal server error",
        "bad gateway",
        "service unavailable",
        "gateway timeout",
        "status code 5",
        "status code: 5",
    ];
    let lower = message.to_lowercase();
    MARKERS.iter().any(|marker| lower.contains(marker))
}
