//! The limits on a container's log.

use crate::snapshot::{Answer, Failure, FailureKind, Redactor};

/// How many lines at the end of a log are read.
pub const LOG_LINES: &str = "100";

pub const LOG_BYTES: usize = 4 << 20;

/// Redacts a log. One that reaches `limitBytes` is refused, since the server cuts off its end, where the cause is.
pub fn log_answer(text: &str, redactor: &Redactor) -> Result<Answer, Failure> {
    if text.len() >= LOG_BYTES {
        let why = format!("its last {LOG_LINES} lines are larger than the limit of {} MiB", LOG_BYTES >> 20);
        return Err(Failure::new(FailureKind::LeftOut, why));
    }
    Ok(Answer::Lines(redactor.log(text)))
}
