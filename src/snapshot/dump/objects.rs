//! Takes the objects out of a document one at a time, so that a list of any length is never held as one value.

use std::fmt;

use serde::Deserializer;
use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use crate::snapshot::yaml::TOO_DEEP;

/// The API server takes no request over 3 MiB, which holds fewer values than this.
const MOST_VALUES: usize = 2_000_000;
pub const MOST_OBJECTS: usize = 1_000_000;
pub const NO_KIND: &str = "has no kind and apiVersion, as the output of kubectl get -o json or -o yaml has";

pub struct Collector<'k> {
    /// Is given each item of a list, and each document that is no list. It may refuse one, and so end the reading.
    keep: &'k mut dyn FnMut(Value) -> Result<(), String>,
    /// How many objects have been kept or set aside.
    count: usize,
    /// How many more values the object that is being read may have.
    values_left: usize,
    /// Why reading was stopped. It is kept here because each parser rewords the errors that pass through it.
    refusal: Option<String>,
}

/// Builds one value. Objects and lists of objects go to the collector instead, and leave null.
pub struct Seed<'c, 'k> {
    collector: &'c mut Collector<'k>,
    place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// A document, or an item of a document that is an array.
    Item,
    /// The `items` of a list. Those that do not name their kind are left in the value, each as a string of JSON.
    Items,
    /// One of those.
    OfList,
    /// Anywhere inside an object.
    Field,
}

impl<'k> Collector<'k> {
    pub fn new(keep: &'k mut dyn FnMut(Value) -> Result<(), String>) -> Self {
        Self { keep, count: 0, values_left: MOST_VALUES, refusal: None }
    }

    pub fn seed(&mut self) -> Seed<'_, 'k> {
        self.at(Place::Item)
    }

    /// Takes what the parser made of [`Self::seed`]. That is null, unless the document is a scalar.
    pub fn end_document(&mut self, rest: Result<Value, String>) -> Result<(), String> {
        let rest = rest.map_err(|why| self.refusal.take().unwrap_or(why))?;
        self.take(rest)
    }

    fn at(&mut self, place: Place) -> Seed<'_, 'k> {
        Seed { collector: self, place }
    }

    fn refuse<E: Error>(&mut self, why: String) -> E {
        E::custom(self.refusal.insert(why))
    }

    fn count_one(&mut self) -> Result<(), String> {
        self.count += 1;
        if self.count > MOST_OBJECTS {
            return Err(too_many_objects());
        }
        Ok(())
    }

    /// Keeps a value, or the items that were set aside of a list.
    fn take(&mut self, mut value: Value) -> Result<(), String> {
        if value.is_null() {
            return Ok(());
        }
        if value["kind"].as_str().is_none_or(|kind| kind.ends_with("List")) && value.get("items").is_some() {
            return self.end_list(&value);
        }
        // `argocd app get -o json` leaves out the kind.
        if value["kind"].is_null() && value["spec"]["destination"].is_object() && value["spec"]["project"].is_string() {
            value["apiVersion"] = "argoproj.io/v1alpha1".into();
            value["kind"] = "Application".into();
        }
        self.count_one()?;
        (self.keep)(value)
    }

    /// The API server's own lists, such as a `PodList`, name the kind only once, and in YAML after the last item.
    fn end_list(&mut self, list: &Value) -> Result<(), String> {
        if list["kind"].is_null() && list["apiVersion"].is_string() {
            return Err("it is cut short: the list has no kind".into());
        }
        let kind = list["kind"].as_str().and_then(|kind| kind.strip_suffix("List")).filter(|kind| !kind.is_empty());
        let unnamed = list["items"].as_array().map_or(&[][..], Vec::as_slice);
        self.count -= unnamed.len().min(self.count);
        for json in unnamed.iter().filter_map(Value::as_str) {
            let mut item: Map<String, Value> = serde_json::from_str(json).map_err(|_| TOO_DEEP)?;
            if let Some(kind) = kind {
                item.entry("kind").or_insert_with(|| kind.into());
                item.entry("apiVersion").or_insert_with(|| list["apiVersion"].clone());
            }
            self.take(item.into())?;
        }
        Ok(())
    }
}

pub fn too_many_objects() -> String {
    format!("it holds more than the limit of {MOST_OBJECTS} objects")
}

/// Whether the value says what kind of object it is.
pub fn has_kind(value: &Value) -> bool {
    value["kind"].is_string() && value["apiVersion"].is_string()
}

impl<'de> DeserializeSeed<'de> for Seed<'_, '_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        match self.collector.values_left.checked_sub(1) {
            _ if matches!(self.place, Place::Item | Place::OfList) => self.collector.values_left = MOST_VALUES,
            Some(left) => self.collector.values_left = left,
            None => {
                return Err(self
                    .collector
                    .refuse(format!("an object has more than the limit of {MOST_VALUES} values")));
            }
        }
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident($kind:ty)),*) => {
        $(fn $method<E>(self, scalar: $kind) -> Result<Value, E> {
            Ok(scalar.into())
        })*
    };
}

impl<'de> Visitor<'de> for Seed<'_, '_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    scalars!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Value, A::Error> {
        let (Self { collector, place }, mut items) = (self, Vec::new());
        let inner = match place {
            Place::Items => Place::OfList,
            Place::Item | Place::OfList => Place::Item,
            Place::Field => Place::Field,
        };
        while let Some(item) = sequence.next_element_seed(collector.at(inner))? {
            match (place, item) {
                (Place::Field, item) => items.push(item),
                (_, Value::Null) => {}
                (Place::Items, item @ Value::Object(_)) => {
                    collector.count_one().map_err(|why| collector.refuse(why))?;
                    items.push(item.to_string().into());
                }
                (_, other) => collector.take(other).map_err(|why| collector.refuse(why))?,
            }
        }
        Ok(if inner == Place::Item { Value::Null } else { items.into() })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let (Self { collector, place }, mut fields) = (self, Map::new());
        while let Some(key) = map.next_key::<String>()? {
            let may_be_list = || fields.get("kind").and_then(Value::as_str).is_none_or(|kind| kind.ends_with("List"));
            let value = match (place, key.as_str()) {
                (Place::Item | Place::OfList, "items") if may_be_list() => {
                    map.next_value_seed(collector.at(Place::Items))?
                }
                // These fields of a recording hold all of its objects, so the limit for one object does not apply.
                (Place::Item, "reads" | "origin") => map.next_value()?,
                _ => map.next_value_seed(collector.at(Place::Field))?,
            };
            fields.insert(key, value);
        }
        let value = Value::from(fields);
        if place == Place::Item || place == Place::OfList && has_kind(&value) {
            return collector.take(value).map(|()| Value::Null).map_err(|why| collector.refuse(why));
        }
        Ok(value)
    }
}
