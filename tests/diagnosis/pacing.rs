//! When a wait looks, on a paused clock.

use std::cell::RefCell;
use std::time::Duration;

use rollout_why::testing::{Audience, Backoff, Depth, Ended, Limits, Line, Look, State, Step, Time, World, run_wait};
use tokio::time::{Instant, sleep_until};

use crate::recorded::{Recorded, load};
use crate::steps::{DENIED, GREEN, MISSING, cut_off, later, look};

/// A cluster that is in each state from its second on. `None` never answers.
struct Script {
    clock: Clock,
    states: Vec<(f64, Option<Recorded>)>,
    is_watched: bool,
    seen: usize,
    looks: Vec<(f64, Depth)>,
}

struct Clock {
    start: Instant,
    said: RefCell<Vec<(f64, String)>>,
}

impl Clock {
    fn new() -> Self {
        Self { start: Instant::now(), said: RefCell::default() }
    }

    fn seconds(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }
}

impl Audience for Clock {
    fn now(&self) -> Time {
        Time::UNIX_EPOCH + self.start.elapsed()
    }

    fn say(&self, line: &Line) {
        self.said.borrow_mut().push((self.seconds(), line.render(self.now())));
    }

    fn show(&self, _: &str) {}
}

impl World for Script {
    async fn look(&mut self, depth: Depth) -> Result<Look, String> {
        let reads = depth != Depth::Changed || self.is_watched;
        if reads {
            self.seen = self.states.iter().rposition(|(from, _)| *from <= self.clock.seconds()).unwrap();
        }
        self.looks.extend((depth != Depth::Changed).then(|| (self.clock.seconds(), depth)));
        match &self.states[self.seen].1 {
            Some(recorded) => Ok(look(recorded)),
            None => std::future::pending().await,
        }
    }

    fn stepped(&mut self, _: &Step) {}

    async fn changed(&self) {
        match self.states.get(self.seen + 1).filter(|_| self.is_watched) {
            Some((from, _)) => sleep_until(self.clock.start + Duration::from_secs_f64(*from)).await,
            None => std::future::pending().await,
        }
    }
}

struct Played {
    ended: Ended,
    at: f64,
    looks: Vec<(f64, Depth)>,
    said: Vec<(f64, String)>,
}

async fn play(timeout: u64, is_watched: bool, states: Vec<(f64, Option<Recorded>)>) -> Played {
    let (clock, state) = (Clock::new(), RefCell::new(State::new(Limits::default(), Time::UNIX_EPOCH)));
    let mut script = Script { clock: Clock::new(), states, is_watched, seen: 0, looks: Vec::new() };
    let ended = run_wait(&state, &mut script, &clock, Some(clock.start + Duration::from_secs(timeout))).await.unwrap();
    Played { ended, at: clock.seconds(), looks: script.looks, said: clock.said.take() }
}

impl Played {
    fn pauses(&self, depth: Depth) -> Vec<f64> {
        let times: Vec<_> = self.looks.iter().filter(|look| look.1 == depth).map(|look| look.0).collect();
        times.windows(2).map(|pair| pair[1] - pair[0]).collect()
    }
}

#[test]
fn backoff_doubles_with_jitter_up_to_its_cap_and_can_be_reset() {
    let mut backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(16));
    let pauses: Vec<_> = (0..40).map(|_| backoff.pause().as_secs_f64()).collect();
    for (pause, least) in pauses.iter().zip([1.0, 2.0, 4.0].into_iter().chain(std::iter::repeat(8.0))) {
        assert!((least..=2.0 * least).contains(pause), "{pauses:?}");
    }
    assert!(pauses[4..].iter().any(|pause| *pause != pauses[3]), "{pauses:?}");
    backoff.reset();
    assert!(backoff.pause() <= Duration::from_secs(2));
}

#[tokio::test(start_paused = true)]
async fn watch_ends_the_wait_after_one_whole_read_more() {
    for (name, ended) in [(GREEN, Ended::Healthy), (DENIED, Ended::Blocked)] {
        let played = play(600, true, vec![(0.0, Some(load(MISSING))), (10.5, Some(later(name)))]).await;
        assert!(played.ended == ended && (10.5..11.0).contains(&played.at), "{:?} at {}", played.ended, played.at);
        assert_eq!(played.looks.last().unwrap().1, Depth::Whole);
    }
}

#[tokio::test(start_paused = true)]
async fn outage_is_retried_ever_more_slowly_up_to_a_cap() {
    let played = play(600, true, vec![(0.0, Some(cut_off(GREEN))), (120.0, Some(later(GREEN)))]).await;
    let pauses = played.pauses(Depth::Afresh);
    assert!(pauses[0] < 0.6 && pauses[5..].iter().all(|pause| (5.0..10.1).contains(pause)), "{pauses:?}");
    assert!(played.ended == Ended::Healthy && played.at < 131.0);
}

#[tokio::test(start_paused = true)]
async fn polling_slows_down_and_speeds_up_again_on_a_change() {
    let played = play(55, false, vec![(0.0, Some(load(MISSING))), (7.0, Some(load("quota-full")))]).await;
    let pauses = played.pauses(Depth::Unwatched);
    let reset = pauses.windows(2).position(|pair| pair[0] > 3.0 && pair[1] < 1.2).expect("no reset");
    assert!(pauses[reset + 4] > 3.0, "{pauses:?}");
}

#[tokio::test(start_paused = true)]
async fn what_is_polled_is_read_once_more_before_the_time_is_up() {
    let played = play(50, false, vec![(0.0, Some(load(MISSING))), (47.9, Some(later(GREEN)))]).await;
    assert_eq!(played.ended, Ended::Healthy);
}

#[tokio::test(start_paused = true)]
async fn timeout_covers_a_read_that_hangs_and_a_line_comes_each_minute() {
    let played = play(130, true, vec![(0.0, Some(load(MISSING))), (1.0, None)]).await;
    assert_eq!((played.ended, played.at.round()), (Ended::Timeout, 130.0));
    let beats = played.said.iter().filter(|(_, line)| line.contains("still waiting"));
    assert_eq!(beats.map(|(at, _)| at.round()).collect::<Vec<_>>(), [60.0, 120.0]);
}
