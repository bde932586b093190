//! Takes the objects out of a document one at a time, so that a list of any length is never held as one value.

use std::fmt;

use serde::Deserializer;
use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use crate::snapshot::recording;

/// The API server takes no request over 3 MiB, which holds fewer values than this.
const MOST_VALUES: usize = 2_000_000;
const MOST_OBJECTS: usize = 1_000_000;

pub struct Collector<'k> {
    /// Is given each object, and each recording as a whole.
    keep: &'k mut dyn FnMut(Value),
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
    /// A document, or an item of a list.
    Item,
    /// The `items` of a list. Those that do not name their kind are left in the value, each as a string of JSON.
    Items,
    /// Anywhere inside an object.
    Field,
}

impl<'k> Collector<'k> {
    pub fn new(keep: &'k mut dyn FnMut(Value)) -> Self {
        Self { keep, count: 0, values_left: MOST_VALUES, refusal: None }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn seed(&mut self) -> Seed<'_, 'k> {
        self.at(Place::Item)
    }

    /// Takes what the parser made of [`Self::seed`]. Anything but null is a value that is not an object.
    pub fn end_document(&mut self, rest: Result<Value, String>) -> Result<(), String> {
        match rest.map_err(|why| self.refusal.take().unwrap_or(why))? {
            Value::Null => Ok(()),
            _ => Err(self.no_kind()),
        }
    }

    fn at(&mut self, place: Place) -> Seed<'_, 'k> {
        Seed { collector: self, place }
    }

    fn refuse<E: Error>(&mut self, why: String) -> E {
        E::custom(self.refusal.insert(why))
    }

    fn no_kind(&self) -> String {
        format!(
            "item {} has no kind and apiVersion, as the output of kubectl get -o json or -o yaml has",
            self.count + 1
        )
    }

    fn count_one(&mut self) -> Result<(), String> {
        self.count += 1;
        if self.count > MOST_OBJECTS {
            return Err(format!("it holds more than the limit of {MOST_OBJECTS} objects"));
        }
        Ok(())
    }

    /// Keeps an object, or the items that were set aside of a list. Returns anything else.
    fn take(&mut self, mut value: Value) -> Result<Value, String> {
        if value["kind"].as_str().is_none_or(|kind| kind.ends_with("List")) && value.get("items").is_some() {
            return self.end_list(&value).map(|()| Value::Null);
        }
        // `argocd app get -o json` leaves out the kind.
        if value["kind"].is_null() && value["spec"]["destination"].is_object() && value["spec"]["project"].is_string() {
            value["apiVersion"] = "argoproj.io/v1alpha1".into();
            value["kind"] = "Application".into();
        }
        if !(value["kind"].is_string() && value["apiVersion"].is_string() || recording::is_recording(&value)) {
            return Ok(value);
        }
        self.count_one()?;
        (self.keep)(value);
        Ok(Value::Null)
    }

    /// The API server's own lists, such as a `PodList`, name the kind only once, and in YAML after the last item.
    fn end_list(&mut self, list: &Value) -> Result<(), String> {
        if list["kind"].is_null() && list["apiVersion"].is_string() {
            return Err("it is cut short: the list has no kind".into());
        }
        let kind = list["kind"].as_str().and_then(|kind| kind.strip_suffix("List")).unwrap_or_default();
        let unnamed = list["items"].as_array().map_or(&[][..], Vec::as_slice);
        self.count -= unnamed.len().min(self.count);
        for json in unnamed.iter().filter_map(Value::as_str) {
            let mut item: Map<String, Value> = serde_json::from_str(json).map_err(|_| self.no_kind())?;
            item.entry("kind").or_insert_with(|| kind.into());
            item.entry("apiVersion").or_insert_with(|| list["apiVersion"].clone());
            if kind.is_empty() || !self.take(item.into())?.is_null() {
                return Err(self.no_kind());
            }
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Seed<'_, '_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        match self.collector.values_left.checked_sub(1) {
            _ if self.place == Place::Item => self.collector.values_left = MOST_VALUES,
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
        let inner = if place == Place::Field { Place::Field } else { Place::Item };
        while let Some(item) = sequence.next_element_seed(collector.at(inner))? {
            match (place, item) {
                (Place::Field, item) => items.push(item),
                (_, Value::Null) => {}
                (Place::Items, item @ Value::Object(_)) => {
                    collector.count_one().map_err(|why| collector.refuse(why))?;
                    items.push(item.to_string().into());
                }
                _ => return Err(collector.refuse(collector.no_kind())),
            }
        }
        Ok(if place == Place::Item { Value::Null } else { items.into() })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let (Self { collector, place }, mut fields) = (self, Map::new());
        while let Some(key) = map.next_key::<String>()? {
            let may_be_list = || fields.get("kind").and_then(Value::as_str).is_none_or(|kind| kind.ends_with("List"));
            let value = match (place, key.as_str()) {
                (Place::Item, "items") if may_be_list() => map.next_value_seed(collector.at(Place::Items))?,
                // These fields of a recording hold all of its objects, so the limit for one object does not apply.
                (Place::Item, "reads" | "origin") => map.next_value()?,
                _ => map.next_value_seed(collector.at(Place::Field))?,
            };
            fields.insert(key, value);
        }
        match place {
            Place::Item => collector.take(fields.into()).map_err(|why| collector.refuse(why)),
            _ => Ok(fields.into()),
        }
    }
}
