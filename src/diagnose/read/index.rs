//! Finds objects in a list by name, owner or label. Each index is built once for a list, the first time that it is needed.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::model::Object;

/// A shorter list is quicker to scan than to index.
const SHORT: usize = 16;

/// Values that are worked out from a list, each under its type and the list's address and length.
#[derive(Default)]
pub struct Memo(RefCell<HashMap<Key, Rc<dyn Any>>>);

type Key = (TypeId, *const Object, usize);

/// The positions in a list of the objects that have a key. `BY` tells the indexes of one list apart.
struct Index<const BY: u8>(HashMap<String, Vec<usize>>);

impl Memo {
    pub(super) fn get<T: 'static>(&self, objects: &[Object], build: impl FnOnce() -> T) -> Rc<T> {
        let key = (TypeId::of::<T>(), objects.as_ptr(), objects.len());
        let known = self.0.borrow().get(&key).cloned().and_then(|value| value.downcast().ok());
        known.unwrap_or_else(|| {
            let value = Rc::new(build());
            self.0.borrow_mut().insert(key, value.clone());
            value
        })
    }

    /// In the list's order, at least the objects for which `keys_of` gives one of `keys`.
    fn candidates<'a, const BY: u8>(
        &self,
        objects: &'a [Object],
        keys: &[&str],
        keys_of: impl Fn(&Object) -> Vec<String>,
    ) -> Vec<&'a Object> {
        if objects.len() < SHORT {
            return objects.iter().collect();
        }
        let index = self.get(objects, || {
            let mut index = HashMap::<_, Vec<_>>::new();
            for (position, object) in objects.iter().enumerate() {
                keys_of(object).into_iter().for_each(|key| index.entry(key).or_default().push(position));
            }
            Index::<BY>(index)
        });
        let mut positions: Vec<_> = keys.iter().filter_map(|key| index.0.get(*key)).flatten().copied().collect();
        positions.sort_unstable();
        positions.dedup();
        positions.into_iter().map(|position| &objects[position]).collect()
    }
}

impl<'a> super::Reader<'a> {
    /// Works a value out from a list of the snapshot once in a diagnosis. Give each use a type of its own.
    pub fn memo<T: 'static>(&self, objects: &'a [Object], build: impl FnOnce() -> T) -> Rc<T> {
        self.memos.get(objects, build)
    }

    pub fn named_in(&self, objects: &'a [Object], name: &str) -> Option<&'a Object> {
        let candidates = self.memos.candidates::<0>(objects, &[name], |it| vec![it.meta.name.clone()]);
        candidates.into_iter().find(|object| object.meta.name == name)
    }

    /// The objects that have `owner` among their `ownerReferences`.
    pub fn owned_in(&self, objects: &'a [Object], owner: &Object) -> Vec<&'a Object> {
        let keys_of = |object: &Object| {
            let references = object.meta.owner_references.iter();
            references.flat_map(|it| [&it.uid, &it.name]).filter(|key| !key.is_empty()).cloned().collect()
        };
        let mut found = self.memos.candidates::<1>(objects, &[&owner.meta.uid, &owner.meta.name], keys_of);
        found.retain(|object| object.meta.is_owned_by(owner));
        found
    }

    pub fn labelled_in(&self, objects: &'a [Object], key: &str, value: &str) -> Vec<&'a Object> {
        let keys_of = |it: &Object| it.meta.labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let mut found = self.memos.candidates::<2>(objects, &[&format!("{key}={value}")], keys_of);
        found.retain(|object| object.meta.label(key) == Some(value));
        found
    }

    /// At least the events that are about an object of this name.
    pub(super) fn events_in(&self, events: &'a [Object], name: &str) -> Vec<&'a Object> {
        let keys_of = |it: &Object| it.event().map(|event| event.involved_object.name.clone()).into_iter().collect();
        self.memos.candidates::<3>(events, &[name], keys_of)
    }

    /// The objects that do not parse.
    pub(super) fn malformed_in(&self, objects: &'a [Object]) -> impl Iterator<Item = &'a Object> {
        let keys_of = |it: &Object| it.malformed().map(|_| String::new()).into_iter().collect();
        self.memos.candidates::<4>(objects, &[""], keys_of).into_iter().filter(|it| it.malformed().is_some())
    }
}
