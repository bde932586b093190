//! Looks things up in a snapshot, and notes as a want whatever is not in it yet.

use std::cell::RefCell;
use std::collections::BTreeSet;

use crate::model::kind::well_known;
use crate::model::selector::Selector;
use crate::model::{Kind, Object, Time};
use crate::snapshot::{Answer, Cause, Failure, Origin, Query, Question, Scope, Snapshot};

pub struct Reader<'a> {
    snapshot: &'a Snapshot,
    wants: RefCell<BTreeSet<Query>>,
    used: RefCell<BTreeSet<&'a Query>>,
}

#[derive(Clone, Debug)]
pub enum Seen<T> {
    Found(T),
    Absent,
    Unread(Failure),
    /// Not fetched yet. No fallback should be tried for it.
    Pending,
}

impl<T> Seen<T> {
    pub fn found(self) -> Option<T> {
        if let Self::Found(found) = self { Some(found) } else { None }
    }

    pub fn and_then<U>(self, next: impl FnOnce(T) -> Seen<U>) -> Seen<U> {
        match self {
            Self::Found(found) => next(found),
            Self::Absent => Seen::Absent,
            Self::Unread(failure) => Seen::Unread(failure),
            Self::Pending => Seen::Pending,
        }
    }

    /// What is still pending in the end is something that an older recording lacks.
    pub fn failure(&self) -> Option<Failure> {
        match self {
            Self::Unread(failure) => Some(failure.clone()),
            Self::Pending => Some(Failure::new(Cause::LeftOut, "not in the recording")),
            Self::Found(_) | Self::Absent => None,
        }
    }
}

impl<T> From<Option<T>> for Seen<T> {
    fn from(found: Option<T>) -> Self {
        found.map_or(Self::Absent, Self::Found)
    }
}

fn left_out<T>() -> Seen<T> {
    Seen::Unread(Failure::new(Cause::LeftOut, "not in the file"))
}

impl<'a> Reader<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, wants: RefCell::default(), used: RefCell::default() }
    }

    pub fn take_wants(&self) -> BTreeSet<Query> {
        self.wants.take()
    }

    /// The queries whose answers were looked at.
    pub fn used(&self) -> BTreeSet<Query> {
        self.used.borrow().iter().copied().cloned().collect()
    }

    pub fn now(&self) -> Time {
        self.snapshot.time
    }

    pub fn question(&self) -> &'a Question {
        &self.snapshot.question
    }

    /// The objects of a `kubectl get` file, if that is what is being judged.
    pub fn dump(&self) -> Option<&'a [Object]> {
        if let Origin::Dump(objects) = &self.snapshot.origin { Some(objects) } else { None }
    }

    pub fn context(&self) -> &'a str {
        if let Origin::Cluster { context, .. } = &self.snapshot.origin { context } else { "" }
    }

    pub fn default_namespace(&self) -> &'a str {
        if let Origin::Cluster { namespace, .. } = &self.snapshot.origin { namespace } else { "" }
    }

    /// A list that is already there serves as well as a read of the one object.
    pub fn get(&self, scope: &Scope, name: &str) -> Seen<&'a Object> {
        let named = |objects: &'a [Object]| {
            // Within one namespace a list is sorted by name.
            let start =
                if scope.namespace.is_empty() { 0 } else { objects.partition_point(|it| *it.meta.name < *name) };
            objects[start..].iter().find(|object| object.meta.name == name)
        };
        if self.dump().is_some() {
            return self.list(scope).and_then(|objects| named(objects).map_or_else(left_out, Seen::Found));
        }
        let query = Query::Get { scope: scope.clone(), name: name.to_owned() };
        let list = Query::List { scope: scope.clone() };
        match self.snapshot.answers.get(&list).map(|answer| &**answer) {
            Some(Answer::Objects(_)) if !self.snapshot.answers.contains_key(&query) => {
                self.objects(list).and_then(|objects| named(objects).into())
            }
            _ => self.objects(query).and_then(|objects| objects.first().into()),
        }
    }

    /// One of many: asks for the whole list, and for the one object only if listing is forbidden.
    pub fn get_by_listing(&self, scope: &Scope, name: &str) -> Seen<&'a Object> {
        match self.list(scope) {
            Seen::Unread(failure) if failure.cause == Cause::Forbidden => self.get(scope, name),
            listed => listed.and_then(|_| self.get(scope, name)),
        }
    }

    pub fn list(&self, scope: &Scope) -> Seen<&'a [Object]> {
        let Some(objects) = self.dump() else { return self.objects(Query::List { scope: scope.clone() }) };
        // A dump is sorted by kind, then namespace.
        let place = |object: &Object| {
            let namespace = if scope.namespace.is_empty() { "" } else { &object.meta.namespace };
            (&object.kind, namespace).cmp(&(&scope.kind, &scope.namespace))
        };
        let range = objects.partition_point(|it| place(it).is_lt())..objects.partition_point(|it| place(it).is_le());
        if range.is_empty() { left_out() } else { Seen::Found(&objects[range]) }
    }

    /// Whether a whole list is at hand. It then serves in the place of narrower reads.
    pub fn has_list(&self, scope: &Scope) -> bool {
        self.dump().is_some() || self.snapshot.answers.contains_key(&Query::List { scope: scope.clone() })
    }

    /// The whole list, or `None` if there are too many objects.
    pub fn list_if_few(&self, scope: &Scope) -> Option<Seen<&'a [Object]>> {
        if self.has_list(scope) {
            return Some(self.list(scope));
        }
        self.holds(Query::ListIfFew { scope: scope.clone() }).found().is_none().then_some(Seen::Pending)
    }

    pub fn list_named(&self, scope: &Scope, name: &str) -> Seen<Vec<&'a Object>> {
        let query = Query::ListNamed { scope: scope.clone(), name: name.to_owned() };
        self.filtered(scope, query, |object| object.meta.name == name)
    }

    pub fn list_labelled(&self, scope: &Scope, selector: &str) -> Seen<Vec<&'a Object>> {
        let parsed = Selector::parse(selector);
        let query = Query::ListLabelled { scope: scope.clone(), selector: selector.to_owned() };
        self.filtered(scope, query, |object| parsed.as_ref().is_some_and(|it| it.matches(&object.meta.labels)))
    }

    pub fn names(&self, scope: &Scope) -> Vec<String> {
        let name = |object: &Object| format!("{}/{}", object.meta.namespace, object.meta.name);
        match self.dump() {
            Some(_) => self.list(scope).found().unwrap_or_default().iter().map(name).collect(),
            None => self.lines(Query::Names { scope: scope.clone() }).found().unwrap_or_default().to_vec(),
        }
    }

    /// The kind that a word names, and whether it is namespaced.
    pub fn kind(&self, word: &str) -> Seen<(Kind, bool)> {
        if let Some(api) = well_known().iter().find(|api| api.answers_to(word)) {
            return Seen::Found((api.kind.clone(), api.namespaced));
        }
        if let Some(objects) = self.dump() {
            let spelt =
                |kind: &Kind| [kind.name.to_string(), kind.to_string()].iter().any(|it| it.eq_ignore_ascii_case(word));
            return objects
                .iter()
                .find(|it| spelt(&it.kind))
                .map(|it| (it.kind.clone(), !it.meta.namespace.is_empty()))
                .into();
        }
        self.ask(Query::Kind { word: word.to_owned() }, |answer| match answer {
            Answer::Kind { kind, namespaced } => Some((kind.clone(), *namespaced)),
            _ => None,
        })
    }

    pub fn lines(&self, query: Query) -> Seen<&'a [String]> {
        self.ask(query, |answer| if let Answer::Lines(lines) = answer { Some(lines.as_slice()) } else { None })
    }

    pub fn line(&self, query: Query) -> Seen<&'a str> {
        self.lines(query).and_then(|lines| lines.first().map(String::as_str).into())
    }

    /// How `--refresh` went for an Application. `None` if it was not asked for.
    pub fn refresh(&self, application: &Object) -> Option<&'a Answer> {
        self.answer(&Query::refreshed(application))
    }

    pub fn want_refresh(&self, application: &Object) {
        self.holds(Query::refreshed(application));
    }

    pub fn holds(&self, query: Query) -> Seen<bool> {
        self.ask(query, |answer| if let Answer::Holds(holds) = answer { Some(*holds) } else { None })
    }

    pub fn objects(&self, query: Query) -> Seen<&'a [Object]> {
        self.ask(query, |answer| if let Answer::Objects(objects) = answer { Some(objects.as_slice()) } else { None })
    }

    fn filtered(&self, scope: &Scope, query: Query, keep: impl Fn(&Object) -> bool) -> Seen<Vec<&'a Object>> {
        let objects = if self.dump().is_some() { self.list(scope) } else { self.objects(query) };
        objects.and_then(|objects| Seen::Found(objects.iter().filter(|object| keep(object)).collect()))
    }

    fn answer(&self, query: &Query) -> Option<&'a Answer> {
        let (query, answer) = self.snapshot.answers.get_key_value(query)?;
        self.used.borrow_mut().insert(query);
        Some(answer)
    }

    fn ask<T>(&self, query: Query, expected: impl FnOnce(&'a Answer) -> Option<T>) -> Seen<T> {
        match self.answer(&query) {
            Some(Answer::Absent) => Seen::Absent,
            Some(Answer::Unreadable(failure)) => Seen::Unread(failure.clone()),
            Some(answer) => expected(answer).map_or(Seen::Pending, Seen::Found),
            None if self.dump().is_some() && !query.is_for_git() => left_out(),
            None => {
                self.wants.borrow_mut().insert(query);
                Seen::Pending
            }
        }
    }
}
