//! The indexes of lists. Each is built once for a list, the first time that it is needed.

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
    pub(super) fn candidates<'a, const BY: u8>(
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
