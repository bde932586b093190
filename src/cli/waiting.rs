//! Runs `--wait` until a verdict, the timeout or a signal ends it, and then writes the report.

use std::cell::RefCell;

use tokio::time::Instant;

use super::console::{self, Console};
use super::options::{Format, Options};
use super::{output, signal};
use crate::report::Ended;
use crate::report::render::progress::Line;
use crate::report::words::span;
use crate::snapshot::Snapshot;
use crate::survey::Survey;
use crate::wait::{self, Audience, Limits, Live, State};

pub async fn run(options: &Options, survey: Survey, limits: Limits) -> Result<u8, String> {
    let deadline = limits.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let console = Console {
        is_on_stdout: matches!(options.format_of_stdout(), Format::Text | Format::Wide),
        color: options.color,
    };
    let state = RefCell::new(State::new(limits.clone(), console.now()));
    let limit = limits
        .timeout
        .map_or("no timeout".into(), |duration| format!("timeout {}", span(duration.as_secs().cast_signed())));
    let (folder, mut count, mut recorded) = (options.record.as_deref().filter(|path| path.is_dir()), 0, Ok(()));
    let mut live = Live::new(survey, |snapshot: &Snapshot| {
        count += 1;
        if let (Some(path), Ok(())) = (folder.map(|folder| folder.join(format!("{count:04}.json"))), &recorded) {
            recorded = output::save_recording(snapshot, &path);
        }
    });
    let waiting = async {
        console.say(&Line::Aside(format!("waiting, with {limit}")));
        if limits.stable_for.zip(limits.timeout).is_some_and(|(stable_for, timeout)| stable_for >= timeout) {
            console.say(&Line::Aside("--stable-for is no shorter than --timeout, so this cannot end green".into()));
        }
        wait::run(&state, &mut live, &console, deadline).await
    };
    let (ended, signal) = tokio::select! {
        biased;
        number = signal::first() => (Ok(Ended::Signal), number),
        ended = waiting => (ended, 0),
    };
    console::clear();
    let (ended, mut state) = (ended?, state.into_inner());
    if !state.has_report() {
        state.step(live.give_up()?, console.now());
    }
    let (report, last_line, code) = state.finish(ended, console.now(), signal).ok_or("the wait has no report")?;
    let snapshot = live.into_snapshot();
    let gap = output::to_stdout(if console.is_on_stdout { "\n" } else { "" }, options.color);
    let delivered =
        output::deliver(&report, &snapshot, options.record.as_deref().filter(|_| folder.is_none()), options);
    console.say(&last_line);
    gap.and(delivered).and(recorded).map(|()| code)
}
