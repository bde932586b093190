//! Any object: its identity, its JSON, and the view that fits its kind.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Deref;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Application, Event, Kind, Pod, Stamp, Workload};

pub type Labels = BTreeMap<String, String>;

#[derive(Debug)]
pub struct Object {
    pub kind: Kind,
    pub meta: Meta,
    view: View,
    json: Box<RawValue>,
}

#[derive(Debug)]
enum View {
    Application(Box<Application>),
    Event(Box<Event>),
    Pod(Box<Pod>),
    Workload(Box<Workload>),
    /// Parsed on first use. A `Value` takes some twenty times the memory of its JSON, and most are never looked at.
    Other(OnceCell<Value>),
    Malformed(String),
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meta {
    pub name: String,
    pub generate_name: String,
    pub namespace: String,
    pub uid: String,
    pub resource_version: String,
    pub generation: i64,
    pub labels: Labels,
    pub annotations: Labels,
    pub owner_references: Vec<Owner>,
    pub finalizers: Vec<String>,
    pub creation_timestamp: Stamp,
    /// Already includes the grace period.
    pub deletion_timestamp: Stamp,
    /// Ours: the newest time in `managedFields`, which are dropped.
    last_written: Stamp,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Owner {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub uid: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    pub r#type: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    pub last_transition_time: Stamp,
    pub last_update_time: Stamp,
}

/// An object together with the view of its kind.
#[derive(Debug)]
pub struct Typed<'a, T> {
    pub object: &'a Object,
    pub view: &'a T,
}

impl Object {
    /// Never fails: an object that does not fit its view is kept, and says what is [wrong](Self::malformed).
    pub fn new(mut value: Value) -> Self {
        drop_nulls(&mut value);
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let kind = Kind::from_api_version(&text(&value["apiVersion"]), &text(&value["kind"]));
        let kind = if kind.is("events.k8s.io", "Event") { Kind::EVENT } else { kind };
        let json = serde_json::value::to_raw_value(&value).unwrap_or_default();
        match value.get("metadata").map_or(Ok(Meta::default()), Meta::deserialize) {
            Ok(meta) => {
                let view = View::new(&kind, value).unwrap_or_else(|error| View::Malformed(error.to_string()));
                Self { kind, meta, view, json }
            }
            Err(error) => {
                let (name, namespace) = (text(&value["metadata"]["name"]), text(&value["metadata"]["namespace"]));
                let meta = Meta { name, namespace, ..Meta::default() };
                Self { kind, meta, view: View::Malformed(error.to_string()), json }
            }
        }
    }

    /// `Kind/name`.
    pub fn title(&self) -> String {
        format!("{}/{}", self.kind.name, self.meta.name)
    }

    /// Puts objects in an order that does not depend on how they arrived.
    pub fn sort_key(&self) -> (&Kind, &str, &str, &str) {
        (&self.kind, &self.meta.namespace, &self.meta.name, self.json.get())
    }

    pub fn malformed(&self) -> Option<&str> {
        if let View::Malformed(why) = &self.view { Some(why) } else { None }
    }

    pub fn application(&self) -> Option<Typed<'_, Application>> {
        if let View::Application(view) = &self.view { Some(Typed { object: self, view }) } else { None }
    }

    pub fn event(&self) -> Option<Typed<'_, Event>> {
        if let View::Event(view) = &self.view { Some(Typed { object: self, view }) } else { None }
    }

    pub fn pod(&self) -> Option<Typed<'_, Pod>> {
        if let View::Pod(view) = &self.view { Some(Typed { object: self, view }) } else { None }
    }

    pub fn workload(&self) -> Option<Typed<'_, Workload>> {
        if let View::Workload(view) = &self.view { Some(Typed { object: self, view }) } else { None }
    }

    /// A field of a kind that has no view, by JSON pointer. Null if there is none.
    pub fn at(&self, pointer: &str) -> &Value {
        let View::Other(value) = &self.view else { return &Value::Null };
        value.get_or_init(|| self.to_value()).pointer(pointer).unwrap_or(&Value::Null)
    }

    pub fn text_at(&self, pointer: &str) -> &str {
        self.at(pointer).as_str().unwrap_or_default()
    }

    /// The `status.conditions` of a kind that has no view.
    pub fn conditions(&self) -> Vec<Condition> {
        items(self.at("/status/conditions")).iter().filter_map(|item| Condition::deserialize(item).ok()).collect()
    }

    /// The whole object, parsed again.
    pub fn to_value(&self) -> Value {
        serde_json::from_str(self.json.get()).unwrap_or_default()
    }
}

impl View {
    fn new(kind: &Kind, value: Value) -> serde_json::Result<Self> {
        Ok(match kind {
            kind if *kind == Kind::APPLICATION => Self::Application(serde_json::from_value(value)?),
            kind if *kind == Kind::EVENT => Self::Event(serde_json::from_value(value)?),
            kind if *kind == Kind::POD => Self::Pod(serde_json::from_value(value)?),
            kind if kind.is_workload() => Self::Workload(serde_json::from_value(value)?),
            _ => Self::Other(OnceCell::new()),
        })
    }
}

/// The items of a JSON array, or none.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

impl Meta {
    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key).map(String::as_str)
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.get(key).map(String::as_str)
    }

    pub fn is_deleting(&self) -> bool {
        self.deletion_timestamp.0.is_some()
    }

    pub fn is_owned_by(&self, owner: &Object) -> bool {
        self.owner_references.iter().any(|reference| reference.is(owner))
    }

    /// When anyone last changed the object, as far as is known.
    pub fn last_written(&self) -> Stamp {
        self.last_written.max(self.creation_timestamp)
    }
}

impl Owner {
    pub fn kind(&self) -> Kind {
        Kind::from_api_version(&self.api_version, &self.kind)
    }

    /// By UID. Names stand in only where a file left the UIDs out.
    pub fn is(&self, object: &Object) -> bool {
        if self.uid.is_empty() || object.meta.uid.is_empty() {
            self.kind == object.kind.name && self.name == object.meta.name
        } else {
            self.uid == object.meta.uid
        }
    }
}

impl Condition {
    pub fn find<'a>(conditions: &'a [Self], r#type: &str) -> Option<&'a Self> {
        conditions.iter().find(|condition| condition.r#type == r#type)
    }

    pub fn is_true(&self) -> bool {
        self.status == "True"
    }

    pub fn is_false(&self) -> bool {
        self.status == "False"
    }
}

impl<T> Clone for Typed<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Typed<'_, T> {}

impl<T> Deref for Typed<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.view
    }
}

impl<'a, T> Typed<'a, T> {
    pub fn meta(&self) -> &'a Meta {
        &self.object.meta
    }
}

impl Clone for Object {
    fn clone(&self) -> Self {
        Self::new(self.to_value())
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(Self::new)
    }
}
