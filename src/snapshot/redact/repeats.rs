//! Masks a hidden value wherever the snapshot repeats it: in Events, in other objects' statuses and in logs.
//!
//! This runs over the whole snapshot after each round of reads, since an Event may be read before the spec that it
//! quotes.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::{Rc, Weak};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use serde_json::Value;

use super::known::{Known, Masked};
use super::names::{ends_with_any, is_message};
use crate::model::Object;
use crate::snapshot::credentials::MASK;
use crate::snapshot::{Answer, Failure, Origin, Query, Snapshot};

/// A shorter value is masked only as a whole word, so that the password `123456` leaves the number `91234567` alone.
const SHORTEST_INSIDE_WORD: usize = 12;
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
const LABEL_FIELDS: [&str; 4] = ["labels", "matchLabels", "selector", "nodeSelector"];

#[derive(Default)]
pub struct Repeats {
    pub known: Known,
    search: Option<Search>,
    /// The answers in which all known values are masked already. The weak pointer keeps an address from being reused.
    done: BTreeMap<*const Answer, Weak<Answer>>,
}

struct Search {
    automaton: AhoCorasick,
    /// For each pattern, the value that it is a spelling of.
    values: Vec<(String, Masked)>,
}

impl Repeats {
    pub fn mask_text<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        self.update();
        self.search.as_ref().map_or(text.into(), |search| search.mask(text, Masked::InProse))
    }

    pub fn mask_snapshot(&mut self, snapshot: &mut Snapshot) {
        self.update();
        let Some(search) = &self.search else { return };
        let is_new = |answer: &&Rc<Answer>| !self.done.contains_key(&Rc::as_ptr(answer));
        let in_file = if let Origin::Dump(objects) = &snapshot.origin { &objects[..] } else { &[] };
        let mut shown = BTreeSet::new();
        for object in snapshot.answers.values().filter(is_new).flat_map(|answer| answer.objects()).chain(in_file) {
            search.note_shown(object, &mut shown);
        }
        shown.into_iter().for_each(|value| self.known.mark_shown(value));
        self.update();
        let Some(search) = &self.search else { return };
        if let Origin::Dump(objects) = &mut snapshot.origin {
            rewrite(objects, |object| search.mask_object(object));
        }
        for (query, answer) in &mut snapshot.answers {
            if !self.done.contains_key(&Rc::as_ptr(answer)) {
                search.mask_answer(query, answer);
            }
        }
        self.done = snapshot.answers.values().map(|answer| (Rc::as_ptr(answer), Rc::downgrade(answer))).collect();
    }

    fn update(&mut self) {
        if std::mem::take(&mut self.known.has_changed) {
            (self.search, self.done) = (Search::new(&self.known), BTreeMap::new());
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

impl Search {
    fn new(known: &Known) -> Option<Self> {
        let (mut patterns, mut values) = (Vec::new(), Vec::new());
        for (value, masked) in &known.values {
            // A message may quote the value with escapes, and the object's JSON escapes the message once more.
            let (quoted, in_url) = (escaped(value), form_urlencoded::byte_serialize(value.as_bytes()).collect());
            for spelling in BTreeSet::from([escaped(&quoted), quoted, in_url, value.clone()]) {
                patterns.push(spelling);
                values.push((value.clone(), *masked));
            }
        }
        let mut builder = AhoCorasick::builder();
        builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::ContiguousNFA));
        Some(Self { automaton: builder.build(patterns).ok().filter(|_| !values.is_empty())?, values })
    }

    /// Where `text` holds a known value, and which.
    fn find<'s>(&'s self, text: &str) -> impl Iterator<Item = (std::ops::Range<usize>, &'s (String, Masked))> {
        let is_whole = |range: &std::ops::Range<usize>| {
            !text[..range.start].ends_with(char::is_alphanumeric)
                && !text[range.end..].starts_with(char::is_alphanumeric)
        };
        let found =
            self.automaton.find_iter(text).map(|found| (found.range(), &self.values[found.pattern().as_usize()]));
        found.filter(move |(range, _)| range.len() >= SHORTEST_INSIDE_WORD || is_whole(range))
    }

    /// Masks the values that reach at least as far as `place`.
    fn mask<'t>(&self, text: &'t str, place: Masked) -> Cow<'t, str> {
        let (mut masked, mut end) = (String::new(), 0);
        for (range, _) in self.find(text).filter(|(_, (_, reach))| *reach >= place) {
            masked.extend([&text[end..range.start], MASK]);
            end = range.end;
        }
        if end == 0 { text.into() } else { (masked + &text[end..]).into() }
    }

    /// Adds the values that the object has in a field where they are not masked.
    fn note_shown<'s>(&'s self, object: &Object, shown: &mut BTreeSet<&'s str>) {
        if self
            .automaton
            .find_iter(object.json())
            .all(|found| shown.contains(&*self.values[found.pattern().as_usize()].0))
        {
            return;
        }
        each_string("", &mut object.to_value(), &mut |place, text| {
            let open = self.find(text).filter(|(_, (_, reach))| place.is_none_or(|place| *reach < place));
            shown.extend(open.map(|(_, (value, _))| value.as_str()));
        });
    }

    fn mask_object(&self, object: &Object) -> Option<Value> {
        let mut value = self.automaton.is_match(object.json()).then(|| object.to_value())?;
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

fn escaped(text: &str) -> String {
    let json = Value::from(text).to_string();
    json[1..json.len() - 1].to_owned()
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
                each_string(if LABEL_FIELDS.contains(&key) { "name" } else { inner }, value, visit);
            }
        }
        _ => {}
    }
}
