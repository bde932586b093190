//! Events, in the core form and in that of `events.k8s.io`.

use serde::Deserialize;

use super::Stamp;

/// The reason of the Event that `--publish` writes.
pub const PUBLISHED: &str = "RolloutFailing";

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Event {
    #[serde(alias = "regarding")]
    pub involved_object: Involved,
    pub r#type: String,
    pub reason: String,
    #[serde(alias = "note")]
    pub message: String,
    #[serde(alias = "deprecatedCount")]
    count: u32,
    #[serde(alias = "deprecatedFirstTimestamp")]
    first_timestamp: Stamp,
    #[serde(alias = "deprecatedLastTimestamp")]
    last_timestamp: Stamp,
    event_time: Stamp,
    series: Series,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Involved {
    pub kind: String,
    pub name: String,
    pub uid: String,
    pub resource_version: String,
    field_path: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Series {
    count: u32,
    last_observed_time: Stamp,
}

impl Event {
    pub fn is_warning(&self) -> bool {
        self.r#type == "Warning"
    }

    pub fn count(&self) -> u32 {
        self.count.max(self.series.count).max(1)
    }

    pub fn first(&self) -> Stamp {
        self.first_timestamp.or(self.event_time).or(self.last())
    }

    pub fn last(&self) -> Stamp {
        self.series.last_observed_time.max(self.last_timestamp).max(self.event_time)
    }

    /// The container named by a field path such as `spec.containers{main}`.
    pub fn container(&self) -> Option<&str> {
        self.involved_object.field_path.split_once('{')?.1.strip_suffix('}')
    }
}
