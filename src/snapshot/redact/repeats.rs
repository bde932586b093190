//! Masks a hidden value wherever the snapshot repeats it: in Events, in other objects' statuses and in logs.
//!
//! This runs over the whole snapshot after each round of reads, since an Event may be read before the spec that it
//! quotes.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use serde_json::Value;

use super::known::{Credential, Known, Masked};
use super::names::{holds_labels, is_message};
use super::search::Search;
use crate::model::Object;
use crate::snapshot::credentials::masked;
use crate::snapshot::credentials::names::ends_with_any;
use crate::snapshot::{Answer, Failure, Origin, Query, Snapshot};

/// Rules join objects by these fields, so nothing is masked in them.
const NAME_FIELDS: [&str; 14] = [
    "namespace",
    "image",
    "imageID",
    "images",
    "uid",
    "kind",
    "apiVersion",
    "resourceVersion",
    "reason",
    "type",
    "status",
    "phase",
    "key",
    "secret",
];

#[derive(Default)]
pub struct Repeats {
    pub known: Known,
    search: Search<Rc<Credential>>,
    /// The answers in which all known values are masked already. The weak pointer keeps an address from being reused.
    done: BTreeMap<*const Answer, Weak<Answer>>,
}

impl Repeats {
    pub fn mask_text<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        self.update();
        self.search.mask(text, Masked::InProse)
    }

    pub fn mask_snapshot(&mut self, snapshot: &mut Snapshot) {
        let in_file = if let Origin::Dump(objects) = &snapshot.origin { &objects[..] } else { &[] };
        self.known.forget_unused(snapshot.answers.values().flat_map(|answer| answer.objects()).chain(in_file));
        self.update();
        if self.search.is_empty() {
            return;
        }
        let is_new = |answer: &&Rc<Answer>| !self.done.contains_key(&Rc::as_ptr(answer));
        for object in snapshot.answers.values().filter(is_new).flat_map(|answer| answer.objects()).chain(in_file) {
            self.search.note_shown(object);
        }
        if let Origin::Dump(objects) = &mut snapshot.origin {
            rewrite(objects, |object| self.search.mask_object(object));
        }
        for (query, answer) in &mut snapshot.answers {
            if !self.done.contains_key(&Rc::as_ptr(answer)) {
                self.search.mask_answer(query, answer);
            }
        }
        self.done = snapshot.answers.values().map(|answer| (Rc::as_ptr(answer), Rc::downgrade(answer))).collect();
    }

    fn update(&mut self) {
        if std::mem::take(&mut self.known.has_changed) {
            let values = self.known.credentials().map(|(value, credential)| (value, credential.clone()));
            (self.search, self.done) = (Search::new(values), BTreeMap::new());
        }
    }
}

/// Replaces each object for which `change` gives a new value.
pub fn rewrite(objects: &mut [Object], mut change: impl FnMut(&Object) -> Option<Value>) {
    for object in objects {
        if let Some(value) = change(object) {
            *object = Object::new(value);
        }
    }
}

/// The same for an answer, which is copied if it changes, since a wait shares it with an earlier snapshot.
pub fn rewrite_answer(answer: &mut Rc<Answer>, change: impl FnMut(&Object) -> Option<Value>) {
    let changed: Vec<_> = answer.objects().iter().map(change).collect();
    if changed.iter().any(Option::is_some) {
        let objects =
            changed.into_iter().zip(answer.objects()).map(|(new, old)| new.map_or_else(|| old.clone(), Object::new));
        *answer = Rc::new(Answer::Objects(objects.collect()));
    }
}

impl Search<Rc<Credential>> {
    /// Masks the values that reach at least as far as `place`.
    fn mask<'t>(&self, text: &'t str, place: Masked) -> Cow<'t, str> {
        let found = self.find(text).filter(|(_, credential)| credential.reach() >= Some(place));
        masked(found.inspect(|(_, credential)| credential.note_use()).map(|(range, _)| range).collect(), text.into())
    }

    fn holds_any(&self, object: &Object) -> bool {
        self.candidates(object.json()).any(|credential| credential.reach().is_some())
    }

    /// Notes the values that the object has in a field where they are not masked.
    fn note_shown(&self, object: &Object) {
        if self.holds_any(object) {
            each_string("", &mut object.to_value(), &mut |place, text| {
                let open = self.find(text).filter(|(_, credential)| place.is_none() || credential.reach() < place);
                open.for_each(|(_, credential)| credential.note_shown());
            });
        }
    }

    fn mask_object(&self, object: &Object) -> Option<Value> {
        let mut value = self.holds_any(object).then(|| object.to_value())?;
        each_string("", &mut value, &mut |place, text| {
            if let Some(Cow::Owned(masked)) = place.map(|place| self.mask(text, place)) {
                *text = masked;
            }
        });
        Some(value)
    }

    fn mask_answer(&self, query: &Query, answer: &mut Rc<Answer>) {
        let mask = |text: &String| self.mask(text, Masked::InProse).into_owned();
        match &**answer {
            // The other queries that are answered in lines give names.
            Answer::Lines(lines)
                if query.cluster().is_some() && !matches!(query, Query::Names { .. } | Query::CustomKinds { .. }) =>
            {
                *answer = Rc::new(Answer::Lines(lines.iter().map(mask).collect()));
            }
            Answer::Unreadable(Failure { cause, why }) => {
                *answer = Rc::new(Answer::Unreadable(Failure { cause: *cause, why: mask(why) }));
            }
            _ => rewrite_answer(answer, |object| self.mask_object(object)),
        }
    }
}

/// Visits each string, with how far a value must reach to be masked in it. That is `None` for a name or a label.
fn each_string(key: &str, value: &mut Value, visit: &mut impl FnMut(Option<Masked>, &mut String)) {
    match value {
        Value::String(text) if is_message(key) || text.contains(' ') => visit(Some(Masked::InProse), text),
        Value::String(text) if NAME_FIELDS.contains(&key) || ends_with_any(key, &["name", "revision", "revisions"]) => {
            visit(None, text);
        }
        Value::String(text) => visit(Some(Masked::Everywhere), text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_string(key, item, visit)),
        Value::Object(fields) => {
            for (inner, value) in fields {
                each_string(if holds_labels(key) { "name" } else { inner }, value, visit);
            }
        }
        _ => {}
    }
}
