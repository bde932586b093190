//! Finds objects in a list of the snapshot by name, owner or label.

use std::rc::Rc;

use super::reader::Reader;
use crate::model::Object;

impl<'a> Reader<'a> {
    /// Works a value out from a list of the snapshot once in a diagnosis. Give each use a type of its own.
    pub fn memo<T: 'static>(&self, objects: &'a [Object], build: impl FnOnce() -> T) -> Rc<T> {
        self.memos.get(objects, build)
    }

    pub fn named_in(&self, objects: &'a [Object], name: &str) -> Option<&'a Object> {
        let candidates = self.memos.candidates::<0>(objects, &[name], |object| vec![object.meta.name.clone()]);
        candidates.into_iter().find(|object| object.meta.name == name)
    }

    /// The objects that have `owner` among their `ownerReferences`.
    pub fn owned_in(&self, objects: &'a [Object], owner: &Object) -> Vec<&'a Object> {
        let keys_of = |object: &Object| {
            let references = object.meta.owner_references.iter();
            references.flat_map(|owner| [&owner.uid, &owner.name]).filter(|key| !key.is_empty()).cloned().collect()
        };
        let mut found = self.memos.candidates::<1>(objects, &[&owner.meta.uid, &owner.meta.name], keys_of);
        found.retain(|object| object.meta.is_owned_by(owner));
        found
    }

    pub fn labelled_in(&self, objects: &'a [Object], key: &str, value: &str) -> Vec<&'a Object> {
        let keys_of =
            |object: &Object| object.meta.labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let mut found = self.memos.candidates::<2>(objects, &[&format!("{key}={value}")], keys_of);
        found.retain(|object| object.meta.label(key) == Some(value));
        found
    }

    /// At least the events that are about an object of this name.
    pub(super) fn events_in(&self, events: &'a [Object], name: &str) -> Vec<&'a Object> {
        let keys_of =
            |object: &Object| object.event().map(|event| event.involved_object.name.clone()).into_iter().collect();
        self.memos.candidates::<3>(events, &[name], keys_of)
    }

    /// The objects that do not parse.
    pub(super) fn malformed_in(&self, objects: &'a [Object]) -> impl Iterator<Item = &'a Object> {
        let keys_of = |object: &Object| object.malformed().map(|_| String::new()).into_iter().collect();
        self.memos.candidates::<4>(objects, &[""], keys_of).into_iter().filter(|object| object.malformed().is_some())
    }
}
