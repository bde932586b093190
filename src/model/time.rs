//! Times and durations as Kubernetes and Argo CD write them.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

pub type Time = DateTime<Utc>;

/// A time field. One that is missing or cannot be parsed is `None`, and the rest of its object is still read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp(pub Option<Time>);

impl Stamp {
    pub fn of(value: &Value) -> Self {
        let time = value.as_str().and_then(|text| text.parse::<Time>().ok());
        // A container that never started has the epoch as its start.
        Self(time.filter(|time| time.timestamp() > 0))
    }

    /// True only if both times are known.
    pub fn is_before(self, other: Self) -> bool {
        matches!((self.0, other.0), (Some(this), Some(other)) if this < other)
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0.or(other.0))
    }

    pub fn plus(self, seconds: i64) -> Self {
        Self(self.0.and_then(|time| time.checked_add_signed(TimeDelta::try_seconds(seconds)?)))
    }

    pub fn seconds_until(self, later: Self) -> Option<i64> {
        Some((later.0? - self.0?).num_seconds())
    }
}

impl From<Time> for Stamp {
    fn from(time: Time) -> Self {
        Self(Some(time))
    }
}

impl<'de> Deserialize<'de> for Stamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::of(&Value::deserialize(deserializer)?))
    }
}

/// Reads a Go duration such as `1h30m`. A bare number is seconds.
pub fn parse_duration(text: &str) -> Option<std::time::Duration> {
    if let Ok(seconds) = text.parse::<u32>() {
        return Some(std::time::Duration::from_secs(seconds.into()));
    }
    // The parser panics on any character outside ASCII, although Go writes microseconds with one.
    let text = Some(text.replace(['\u{b5}', '\u{3bc}'], "u")).filter(|text| text.is_ascii())?;
    // It also adds up the parts without checking for overflow, so it is given one at a time.
    let mut parts = text.as_bytes().chunk_by(|one, next| !one.is_ascii_alphabetic() || next.is_ascii_alphabetic());
    let total = parts.try_fold(0_i64, |total, part| {
        total.checked_add(go_parse_duration::parse_duration(str::from_utf8(part).ok()?).ok().filter(|it| *it >= 0)?)
    });
    Some(std::time::Duration::from_nanos(total.filter(|_| !text.is_empty())?.cast_unsigned()))
}
