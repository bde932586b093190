//! Parses an object without building the field sets of its `managedFields`, which are most of it and are seldom needed.

use std::fmt;

use serde::de::{DeserializeSeed, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

pub struct Lean(pub Value);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Manager {
    manager: Value,
    subresource: Value,
    time: Value,
    #[serde(rename = "fieldsV1")]
    fields: Option<Box<RawValue>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    Object,
    Metadata,
}

impl<'de> Deserialize<'de> for Lean {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Level::Object.deserialize(deserializer).map(Self)
    }
}

impl<'de> DeserializeSeed<'de> for Level {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Level {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some(key) = map.next_key::<String>()? {
            let value = match (self, key.as_str()) {
                (Self::Object, "metadata") => map.next_value_seed(Self::Metadata)?,
                (Self::Metadata, "managedFields") => {
                    let managers = map.next_value::<Option<Vec<Manager>>>()?.unwrap_or_default();
                    managers.into_iter().map(Manager::into_value).collect()
                }
                _ => map.next_value()?,
            };
            fields.insert(key, value);
        }
        Ok(fields.into())
    }
}

impl Manager {
    /// The field set stays a text of JSON.
    fn into_value(self) -> Value {
        let fields = self.fields.map(|fields| String::from(Box::<str>::from(fields)));
        json!({"manager": self.manager, "subresource": self.subresource, "time": self.time, "fieldsV1": fields})
    }
}
