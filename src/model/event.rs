//! Events, in the core form and in that of `events.k8s.io`.

use serde::Deserialize;

use super::{Object, Stamp, Typed};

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

    /// Compares UIDs, so that events about an earlier object of the same name do not count.
    pub fn is_about(&self, object: &Object) -> bool {
        let about = &self.involved_object;
        let same_uid = about.uid.is_empty() || object.meta.uid.is_empty() || about.uid == object.meta.uid;
        same_uid && about.kind == object.kind.name && about.name == object.meta.name
    }

    /// The container named by a field path such as `spec.containers{main}`.
    pub fn container(&self) -> Option<&str> {
        self.involved_object.field_path.split_once('{')?.1.strip_suffix('}')
    }
}

impl Typed<'_, Event> {
    /// The key that sorts events oldest first. Their times are whole seconds, so the resource version breaks ties.
    pub fn order(&self) -> (Stamp, u64) {
        (self.last(), self.meta().resource_version.parse().unwrap_or(0))
    }
}
