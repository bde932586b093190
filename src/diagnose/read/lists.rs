//! Decides how much of a namespace is read. A small namespace is listed whole, and early, to save round trips. In a
//! crowded namespace, or for a large target, only the pods and events of the object in question are read.

use super::{ClusterView, Lookup};
use crate::model::selector::Selector;
use crate::model::{Event, Kind, Object, Typed, Workload};
use crate::snapshot::{Cause, Query, Scope};

/// More workloads or Applications than this make a target large.
const FEW: usize = 10;

impl<'a> ClusterView<'a> {
    /// The view for a target with this many workloads or Applications.
    pub fn sized_for(mut self, count: usize) -> Self {
        // Only a pod shows the digest behind a tag, so no workload can then be taken at its word.
        let needs_pods = self.reader.question().images.iter().any(|image| image.contains('@'));
        self.is_large |= count > FEW && !needs_pods;
        self
    }

    /// `None` if the list could not be read. A kind that the cluster does not serve has no objects.
    pub fn list(&self, kind: Kind, namespace: &str) -> Option<&'a [Object]> {
        let scope = self.scope(kind, namespace);
        self.noted_list(&scope, self.reader.list(&scope))
    }

    /// Like `list`, for a kind that may well have no objects. A file that leaves the kind out is not reported as unread.
    pub fn search(&self, kind: Kind, namespace: &str) -> &'a [Object] {
        match self.reader.list(&self.scope(kind.clone(), namespace)) {
            Lookup::Unread(failure) if failure.cause == Cause::LeftOut => &[],
            _ => self.list(kind, namespace).unwrap_or_default(),
        }
    }

    /// The objects of a kind that `owner` owns directly. The whole list is read, as by `search`.
    pub fn owned_by(&self, kind: Kind, namespace: &str, owner: &Object) -> Vec<&'a Object> {
        self.reader.owned_in(self.search(kind, namespace), owner)
    }

    /// A list that holds at least the workload's own objects of a kind. `None` if it could not be read.
    pub fn under(&self, kind: Kind, workload: Typed<'_, Workload>) -> Option<&'a [Object]> {
        let scope = self.scope(kind, &workload.meta().namespace);
        let narrowly = || {
            let (owner, selector) = (workload.meta().uid.clone(), Selector::of(&workload.spec.selector).to_string());
            self.reader.objects(Query::Under { scope: scope.clone(), owner, selector })
        };
        self.noted_list(&scope, self.whole(&scope).unwrap_or_else(narrowly))
    }

    /// Whether a kind is read one owner at a time, so that each look costs a request.
    pub fn reads_narrowly(&self, kind: Kind, namespace: &str) -> bool {
        self.whole(&self.scope(kind, namespace)).is_none()
    }

    /// Asks for what lies under a kind in the same round as for the kind itself.
    pub fn prefetch(&self, kind: &Kind, namespace: &str, seems_well: bool) {
        let has_revisions = *kind == Kind::STATEFUL_SET || *kind == Kind::DAEMON_SET;
        let likely = [
            (Kind::POD, kind.is_workload() || *kind == Kind::SERVICE),
            (Kind::SERVICE, *kind == Kind::INGRESS),
            // An Ingress keeps its address, and so seems well, when its controller refuses a change.
            (Kind::EVENT, *kind == Kind::INGRESS),
            (Kind::REPLICA_SET, *kind == Kind::DEPLOYMENT),
            (Kind::JOB, *kind == Kind::CRON_JOB),
            (Kind::CONTROLLER_REVISION, has_revisions && !seems_well),
            (Kind::EVENT, !seems_well && !kind.is_inert() && !kind.is_application()),
        ];
        for (kind, _) in likely.into_iter().filter(|(_, is_likely)| *is_likely && !namespace.is_empty()) {
            self.whole(&self.scope(kind, namespace));
        }
    }

    /// The events about an object, oldest first. `None` if they could not be read.
    pub fn try_events(&self, object: &Object) -> Option<Vec<Typed<'a, Event>>> {
        let mut events = self.events_named(&object.meta.namespace, &object.kind.name, &object.meta.name)?;
        events.retain(|event| event.is_about(object));
        Some(events)
    }

    pub fn events(&self, object: &Object) -> Vec<Typed<'a, Event>> {
        self.try_events(object).unwrap_or_default()
    }

    /// For an object of which only the name is known. Oldest first.
    pub fn events_named(&self, namespace: &str, kind: &str, name: &str) -> Option<Vec<Typed<'a, Event>>> {
        // Events about objects that have no namespace go to `default`.
        let scope = self.scope(Kind::EVENT, if namespace.is_empty() { "default" } else { namespace });
        let narrowly = || self.reader.objects(Query::EventsAbout { scope: scope.clone(), name: name.to_owned() });
        let events = self.noted_list(&scope, self.whole(&scope).unwrap_or_else(narrowly))?;
        // Policy engines warn about objects that they only audit.
        let counts = |event: &Typed<'_, Event>| {
            let about = &event.involved_object;
            about.name == name && about.kind == kind && !event.reason.ends_with("Violation")
        };
        let mut events: Vec<_> =
            self.reader.events_in(events, name).into_iter().filter_map(Object::event).filter(counts).collect();
        events.sort_by_key(Typed::<Event>::order);
        Some(events)
    }

    /// The whole list, unless the target is large or the namespace is crowded.
    pub fn whole(&self, scope: &Scope) -> Option<Lookup<&'a [Object]>> {
        if self.is_large && !self.reader.has_list(scope) { None } else { self.reader.list_if_few(scope) }
    }

    fn noted_list(&self, scope: &Scope, lookup: Lookup<&'a [Object]>) -> Option<&'a [Object]> {
        if let Some(failure) = lookup.failure() {
            let plural =
                scope.kind.api().map_or_else(|| format!("{} objects", scope.kind.name), |api| api.plural.clone());
            self.note_unread(self.place(&plural, &scope.namespace), failure.why);
            return None;
        }
        let objects = lookup.found().unwrap_or_default();
        for object in self.reader.malformed_in(objects) {
            self.noted(scope, &object.meta.name, Lookup::Found(object));
        }
        Some(objects)
    }
}
