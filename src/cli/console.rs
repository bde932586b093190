//! Prints progress: plain lines, and on a terminal a status line that is redrawn in place.

use std::io::{IsTerminal, Write};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use chrono::Utc;
use indicatif::{ProgressBar, ProgressStyle};

use super::output::columns;
use crate::model::Time;
use crate::report::render::progress::Line;
use crate::report::words::{inert, span};
use crate::wait::Audience;

/// A diagnosis that takes less time than this shows no status line.
const PATIENCE: Duration = Duration::from_secs(1);

/// On stderr, and hidden unless that is a terminal.
fn status_line() -> &'static ProgressBar {
    static LINE: OnceLock<ProgressBar> = OnceLock::new();
    let style = || ProgressStyle::with_template("{wide_msg}").unwrap_or_else(|_| ProgressStyle::default_spinner());
    LINE.get_or_init(|| ProgressBar::new_spinner().with_style(style()))
}

/// Redraws the status line, unless that would cover a credential plugin's prompt or the lines of `-v`.
fn show(status: &str) {
    if !crate::cluster::is_prompting() && !crate::cluster::is_tracing() {
        status_line().set_message(inert(status));
    }
}

/// Runs `write` with the redrawn line out of the way.
fn aside(write: impl FnOnce()) {
    if status_line().message().is_empty() || status_line().is_finished() {
        write()
    } else {
        status_line().suspend(write)
    }
}

pub fn clear() {
    if !status_line().message().is_empty() {
        status_line().finish_and_clear();
    }
}

/// One line on stderr.
pub fn remark(text: &str) {
    aside(|| drop(writeln!(std::io::stderr(), "{}", inert(text))));
}

/// Prints the help or a usage error. An error repeats the argument that it is about, which may hold anything.
pub fn exit_with(error: &clap::Error) -> ! {
    if !error.use_stderr() {
        error.exit();
    }
    error.render().to_string().lines().for_each(remark);
    std::process::exit(error.exit_code())
}

pub async fn with_progress<T>(work: impl Future<Output = T>) -> T {
    let (mut work, started) = (std::pin::pin!(work), Instant::now());
    loop {
        if let Ok(done) = tokio::time::timeout(PATIENCE, &mut work).await {
            clear();
            return done;
        }
        if std::io::stderr().is_terminal() {
            show(&format!("reading the cluster ({})", span(started.elapsed().as_secs().cast_signed())));
        }
    }
}

pub struct Console {
    /// Whether progress goes to stdout. It goes to stderr when stdout is for a report in another format than text.
    pub is_on_stdout: bool,
    pub color: ColorChoice,
}

impl Audience for Console {
    fn now(&self) -> Time {
        Utc::now()
    }

    /// Progress that cannot be written is no reason to stop waiting.
    fn say(&self, line: &Line) {
        let columns = if self.is_on_stdout { columns(std::io::stdout()) } else { columns(std::io::stderr()) };
        let text = line.render_for(self.now(), columns);
        aside(|| {
            let _ = match self.is_on_stdout {
                true => AutoStream::new(std::io::stdout(), self.color).write_all(text.as_bytes()),
                false => AutoStream::new(std::io::stderr(), self.color).write_all(text.as_bytes()),
            };
        });
    }

    fn show(&self, status: &str) {
        show(status);
    }
}
