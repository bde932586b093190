//! `-v`: one line on stderr for each request. Headers and bodies are never shown, since they hold credentials.

use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use http::Uri;

use crate::snapshot::credentials::scrub;

static IS_ON: AtomicBool = AtomicBool::new(false);

pub fn set_tracing(is_on: bool) {
    IS_ON.store(is_on, Ordering::Relaxed);
}

pub fn is_tracing() -> bool {
    IS_ON.load(Ordering::Relaxed)
}

/// A request that is under way. One that is dropped before its end, as at a timeout, is logged as unanswered.
pub struct Request {
    /// The method and the URL. `None` without `-v`, and once the line is written.
    subject: Option<String>,
    started: Instant,
}

impl Request {
    pub fn start(method: impl Display, server: &Uri, path: &str) -> Self {
        let subject = is_tracing().then(|| {
            // The server's address may hold a user name and a password.
            let host =
                server.authority().and_then(|authority| authority.as_str().rsplit('@').next()).unwrap_or_default();
            let (scheme, prefix) = (server.scheme_str().unwrap_or("https"), server.path().trim_end_matches('/'));
            format!("{method} {scheme}://{host}{prefix}{path}")
        });
        Self { subject, started: Instant::now() }
    }

    /// `outcome` is the status, or why there is none.
    pub fn end(&mut self, outcome: impl Display) {
        if let Some(subject) = self.subject.take() {
            let line = format!("{subject} {outcome} in {} ms", self.started.elapsed().as_millis());
            let _ = writeln!(std::io::stderr(), "{}", scrub(&line).replace(char::is_control, " "));
        }
    }
}

impl Drop for Request {
    fn drop(&mut self) {
        self.end("got no answer");
    }
}
