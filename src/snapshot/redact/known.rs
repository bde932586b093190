//! The credentials that were hidden in specs. A wait forgets those of objects that are gone, so that its cost stays level.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use super::names::HIDDEN;
use crate::model::Object;

/// Credentials are forgotten only after this many new ones, since that takes a pass over every object.
const NEW_BETWEEN_PASSES: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Masked {
    /// In messages and logs. For a value that only looks like a credential.
    InProse,
    /// In every field that is not a name. For a value whose name says that it is a credential.
    Everywhere,
}

#[derive(Default)]
pub struct Known {
    credentials: BTreeMap<String, Rc<Credential>>,
    /// How many have been added since the last pass of [`Self::forget_unused`].
    added: usize,
    /// Whether something has been added since the search for the credentials was last set up.
    pub has_changed: bool,
}

pub struct Credential {
    reach: Cell<Option<Masked>>,
    /// The hashes of the fields that it was found in, or the UIDs of their objects.
    sources: RefCell<BTreeSet<String>>,
    /// Whether it has been found in a spec, or masked in a text, since the last pass of [`Known::forget_unused`].
    is_used: Cell<bool>,
}

impl Known {
    pub fn credentials(&self) -> impl Iterator<Item = (&str, &Rc<Credential>)> {
        self.credentials.iter().filter(|(_, it)| it.reach().is_some()).map(|(value, it)| (value.as_str(), it))
    }

    pub fn add(&mut self, value: &str, masked: Masked, source: &str) {
        let credential = self.credentials.entry(value.to_owned()).or_insert_with(|| {
            self.has_changed = true;
            Rc::new(Credential { reach: Some(masked).into(), sources: RefCell::default(), is_used: true.into() })
        });
        if credential.reach().is_some_and(|reach| reach < masked) {
            credential.reach.set(Some(masked));
            self.has_changed = true;
        }
        self.added += usize::from(credential.sources.borrow_mut().insert(source.to_owned()));
        credential.note_use();
    }

    /// Keeps the credentials that one of `objects` had in its spec, and those that are still being repeated, as by an Event
    /// about a pod that is gone. A single diagnosis would know no others.
    pub fn forget_unused<'o>(&mut self, objects: impl Iterator<Item = &'o Object>) {
        if self.added < NEW_BETWEEN_PASSES {
            return;
        }
        let sources_in = |object: &'o Object| {
            let hashes =
                object.json().match_indices(HIDDEN).filter_map(|(at, _)| object.json()[at..].split('"').next());
            hashes.chain([object.meta.uid.as_str()])
        };
        let present: HashSet<_> = objects.flat_map(sources_in).collect();
        self.credentials.retain(|_, credential| {
            let mut sources = credential.sources.borrow_mut();
            sources.retain(|source| present.contains(source.as_str()));
            credential.is_used.take() || !sources.is_empty()
        });
        (self.added, self.has_changed) = (0, true);
    }
}

impl Credential {
    /// Where it is masked. `None` if an object shows it openly, as its name or its image's tag, so that it is no secret.
    pub fn reach(&self) -> Option<Masked> {
        self.reach.get()
    }

    pub fn note_shown(&self) {
        self.reach.set(None);
    }

    pub fn note_use(&self) {
        self.is_used.set(true);
    }
}
