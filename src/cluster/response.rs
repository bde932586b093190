//! A server's response, the same on every route, and the encoding of paths and queries.

use bytes::Bytes;
use http::StatusCode;
use serde_json::Value;

use crate::snapshot::{Failure, FailureKind};

/// After decompression. The largest page of a list is a tenth of this.
pub const LARGEST_ANSWER: usize = 256 << 20;
pub const JSON: &str = "application/json";
const UNAUTHORIZED: &str = "401 Unauthorized";

pub struct Response {
    pub status: StatusCode,
    pub body: Bytes,
}

impl Response {
    /// The body, or `None` for a 404.
    pub fn found(self) -> Result<Option<Bytes>, Failure> {
        match self.status {
            status if status.is_success() => Ok(Some(self.body)),
            // A proxy's error page does not show that an object is missing.
            StatusCode::NOT_FOUND if !self.is_web_page() => Ok(None),
            _ => Err(self.failure()),
        }
    }

    pub fn failure(&self) -> Failure {
        let message = self.message();
        match self.status {
            StatusCode::UNAUTHORIZED => Failure::new(FailureKind::Login, UNAUTHORIZED),
            // A user who may not impersonate is refused every read, so keep the message that says why.
            StatusCode::FORBIDDEN if message.contains("impersonate") || self.is_web_page() => {
                Failure::new(FailureKind::Forbidden, message)
            }
            StatusCode::FORBIDDEN if message.contains("system:anonymous") => Failure::new(FailureKind::Login, message),
            StatusCode::FORBIDDEN => Failure::new(FailureKind::Forbidden, "forbidden"),
            status => Failure::new(FailureKind::Other, format!("{status}: {message}").trim_end_matches([':', ' '])),
        }
    }

    pub fn message(&self) -> String {
        if self.is_web_page() {
            return web_page(&self.body);
        }
        let status: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        status["message"].as_str().unwrap_or(&String::from_utf8_lossy(&self.body)).trim().chars().take(300).collect()
    }

    fn is_web_page(&self) -> bool {
        is_web_page(&self.body)
    }
}

fn is_web_page(body: &[u8]) -> bool {
    body.trim_ascii_start().starts_with(b"<")
}

fn web_page(body: &[u8]) -> String {
    let text = String::from_utf8_lossy(&body[..body.len().min(4096)]);
    let title = text.split_once("<title>").and_then(|(_, rest)| rest.split('<').next());
    let title = title.map(|title| format!(" ({})", title.trim().chars().take(100).collect::<String>()));
    format!("an HTML page{}, as from a proxy or a login portal", title.unwrap_or_default())
}

/// Whether logging in again may help.
pub fn is_unauthorized(failure: &Failure) -> bool {
    failure.cause == FailureKind::Login && failure.why == UNAUTHORIZED
}

pub fn too_large() -> Failure {
    Failure::new(FailureKind::Other, format!("the answer is larger than the limit of {} MiB", LARGEST_ANSWER >> 20))
}

pub fn parse<'de, T: serde::Deserialize<'de>>(body: &'de [u8]) -> Result<T, Failure> {
    serde_json::from_slice(body).map_err(|error| {
        let what = if is_web_page(body) { web_page(body) } else { format!("not the JSON expected: {error}") };
        Failure::new(FailureKind::Other, format!("the answer is {what}"))
    })
}

/// `path?name=value&...`, less the parameters that are empty.
pub fn with_query(path: &str, parameters: &[(&str, &str)]) -> String {
    let given = parameters.iter().filter(|(_, value)| !value.is_empty());
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
    if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
}

/// Percent-encodes one segment of a path.
pub fn segment(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}
