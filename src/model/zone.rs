//! Named time zones, from a database that is built into the executable.
//!
//! The database is jiff's, which is one block of bytes. chrono-tz's holds tens of thousands of pointers, and the loader
//! would relocate them at every start.

use chrono::{NaiveDateTime, TimeDelta};
use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone, TimeZoneDatabase};

use super::Time;

pub struct Zone(TimeZone);

impl Zone {
    pub const UTC: Self = Self(TimeZone::UTC);

    /// jiff finds a name in any case. Argo CD, through Go's `time.LoadLocation`, finds only the exact one.
    pub fn named(name: &str) -> Option<Self> {
        TimeZoneDatabase::bundled().get(name).ok().filter(|zone| zone.iana_name() == Some(name)).map(Self)
    }

    pub fn offset_at(&self, time: Time) -> Option<TimeDelta> {
        Some(delta(self.0.to_offset(Timestamp::from_second(time.timestamp()).ok()?)))
    }

    /// What the zone's clocks show at `time`.
    pub fn clock_at(&self, time: Time) -> Option<NaiveDateTime> {
        time.naive_utc().checked_add_signed(self.offset_at(time)?)
    }

    /// The first time after `after` at which the zone's clocks show `clock`. If they skip it when they go forward, this
    /// is the time at which they would have shown it.
    pub fn first_showing(&self, clock: NaiveDateTime, after: Time) -> Option<Time> {
        let civil = Offset::UTC.to_datetime(Timestamp::from_second(clock.and_utc().timestamp()).ok()?);
        let offsets = match self.0.to_ambiguous_timestamp(civil).offset() {
            AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Gap { before: offset, .. } => [offset; 2],
            AmbiguousOffset::Fold { before, after } => [before, after],
        };
        offsets.into_iter().filter_map(|it| clock.and_utc().checked_sub_signed(delta(it))).find(|time| *time > after)
    }
}

fn delta(offset: Offset) -> TimeDelta {
    TimeDelta::seconds(offset.seconds().into())
}
