//! `--wait`. A pure step function decides what to print and whether to end. This driver only decides when to look, which
//! is to read what is needed and diagnose it.

mod history;
mod images;
mod jobs;
mod journal;
mod keys;
mod live;
mod narrator;
mod next_look;
mod stability;
mod step;
mod stream;

use std::cell::RefCell;
use std::time::Duration;

pub use live::Live;
pub use step::{Limits, Look, Next, State, Step};
use tokio::time::{Instant, sleep, sleep_until};

use crate::cluster::Backoff;
use crate::model::Time;
use crate::report::Ended;
use crate::report::render::progress::Line;

/// Time alone can change a verdict, as when a pod stays unready, so what has been read is diagnosed again this often.
const TICK: Duration = Duration::from_secs(1);
/// Everything is read again this often, in case a watch has missed something.
const RESYNC: Duration = Duration::from_secs(60);
/// The least pause after a read. Each object that was read adds to it, so that a big target is read less often.
const PACE: Duration = Duration::from_millis(200);
const PACE_FOR_EACH_OBJECT: Duration = Duration::from_millis(3);
const LONGEST_PACE: Duration = Duration::from_secs(5);
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LONGEST_RETRY: Duration = Duration::from_secs(10);
const FIRST_POLL: Duration = Duration::from_millis(500);
const LONGEST_POLL: Duration = Duration::from_secs(30);
/// Whatever no watch covers is read once more this long before the timeout.
const LAST_CALL: Duration = Duration::from_secs(2);
/// A wait prints a line at least this often, since CI runners end jobs that print nothing.
const HEARTBEAT: Duration = Duration::from_secs(60);

/// How much a look reads again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// What watches have shown to be stale, which may be nothing.
    Changed,
    /// What is stale, and whatever no watch covers.
    Unwatched,
    /// Everything, all at once.
    Whole,
    /// Everything, starting from the target and with no watch, so that an outage costs few requests.
    Afresh,
}

/// The cluster and the user, or a test's stand-in.
pub trait World {
    /// An error means that the command line is wrong.
    fn look(&mut self, depth: Depth) -> impl Future<Output = Result<Look, String>>;
    /// Is called after each step, so that it can keep the snapshot that the step's report came from.
    fn stepped(&mut self, step: &Step);
    /// Ends when a watch has news.
    fn changed(&self) -> impl Future<Output = ()>;
}

/// Where progress goes.
pub trait Audience {
    fn now(&self) -> Time;
    fn say(&self, line: &Line);
    /// Shows the wait's present state, in a line that is redrawn.
    fn show(&self, status: &str);
}

/// Runs until the outcome is certain or the time is up. Dropping it ends every request and child process.
pub async fn run(
    state: &RefCell<State>,
    world: &mut impl World,
    audience: &impl Audience,
    deadline: Option<Instant>,
) -> Result<Ended, String> {
    let last_said = std::cell::Cell::new(Instant::now());
    let say = |line: &Line| {
        audience.say(line);
        last_said.set(Instant::now());
    };
    let keep_time = async {
        while deadline.is_none_or(|deadline| Instant::now() < deadline) {
            let left = deadline.map(|deadline| deadline - Instant::now());
            let status = state.borrow().status(left, audience.now());
            audience.show(&status);
            if last_said.get().elapsed() >= HEARTBEAT {
                say(&Line::Aside(format!("still waiting: {status}")));
            }
            sleep(left.map_or(TICK, |left| left.min(TICK))).await;
        }
    };
    tokio::select! {
        biased;
        ended = follow(state, world, audience, &say, deadline) => ended,
        () = keep_time => Ok(Ended::Timeout),
    }
}

async fn follow(
    state: &RefCell<State>,
    world: &mut impl World,
    audience: &impl Audience,
    say: &impl Fn(&Line),
    deadline: Option<Instant>,
) -> Result<Ended, String> {
    let (mut retry, mut poll) = (Backoff::new(FIRST_RETRY, LONGEST_RETRY), Backoff::new(FIRST_POLL, LONGEST_POLL));
    let (mut depth, mut poll_at, mut resync_at) = (Depth::Afresh, Instant::now(), Instant::now());
    loop {
        let look = world.look(depth).await?;
        let pace = match u32::try_from(look.cost).unwrap_or(u32::MAX) {
            0 => Duration::ZERO,
            cost => LONGEST_PACE.min(PACE + PACE_FOR_EACH_OBJECT.saturating_mul(cost)),
        };
        let step = state.borrow_mut().step(look, audience.now());
        world.stepped(&step);
        step.lines.iter().for_each(say);
        if step.has_moved {
            poll.reset();
        }
        if step.has_moved || depth != Depth::Changed {
            poll_at = Instant::now() + poll.pause();
            let last_call = deadline.and_then(|deadline| deadline.checked_sub(LAST_CALL));
            poll_at = last_call.filter(|at| *at > Instant::now()).map_or(poll_at, |at| at.min(poll_at));
        }
        if matches!(depth, Depth::Whole | Depth::Afresh) {
            resync_at = Instant::now() + RESYNC;
        }
        depth = match step.next {
            Next::End(ended) => return Ok(ended),
            Next::Retry => {
                sleep(retry.pause()).await;
                Depth::Afresh
            }
            Next::Confirm => {
                sleep(PACE).await;
                Depth::Whole
            }
            Next::Wait => {
                retry.reset();
                // Pause even if nothing was read, or a stream of unrelated changes would keep the processor busy.
                sleep(pace.max(PACE / 4)).await;
                tokio::select! {
                    biased;
                    () = sleep_until(resync_at) => Depth::Whole,
                    () = sleep_until(poll_at) => Depth::Unwatched,
                    () = world.changed() => Depth::Changed,
                    () = sleep(TICK) => Depth::Changed,
                }
            }
        };
    }
}
