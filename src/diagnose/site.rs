//! One cluster as one target sees it: reads that keep a list of what failed, and commands that lead there.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::reader::{Reader, Seen};
use crate::model::{Event, Kind, Object, Stamp, Typed};
use crate::report::words::printable;
use crate::report::{Reference, Unread};
use crate::snapshot::{Cause, Cluster, Failure, Scope};

/// How long silence passes for progress, beyond what an object's own spec allows.
pub const SILENCE: i64 = 60;

#[derive(Clone)]
pub struct Site<'a> {
    pub reader: &'a Reader<'a>,
    pub cluster: Cluster,
    /// What Argo CD calls the cluster.
    pub name: String,
    /// Where the manifests are kept, if an Application says so.
    pub source: Option<String>,
    /// False for a destination that nothing leads to. It can be named, and no more.
    pub is_reachable: bool,
    ledger: Rc<Ledger>,
}

/// Shared by all the sites of one target.
#[derive(Default)]
struct Ledger {
    unread: RefCell<BTreeSet<Unread>>,
    visited: RefCell<BTreeSet<(Reference, String)>>,
}

impl<'a> Site<'a> {
    pub fn home(reader: &'a Reader<'a>) -> Self {
        Self {
            reader,
            cluster: Cluster::Home,
            name: "in-cluster".into(),
            source: None,
            is_reachable: true,
            ledger: Rc::default(),
        }
    }

    pub fn elsewhere(&self, cluster: Cluster, name: &str) -> Self {
        Self { cluster, name: name.to_owned(), ..self.clone() }
    }

    pub fn unread(&self) -> Vec<Unread> {
        self.ledger.unread.borrow().iter().cloned().collect()
    }

    pub fn note_unread(&self, what: impl Into<String>, why: impl AsRef<str>) {
        self.ledger.unread.borrow_mut().insert(Unread { what: what.into(), why: printable(why.as_ref()) });
    }

    /// True the first time only, so that a cycle of Applications ends.
    pub fn visit(&self, object: &Object) -> bool {
        let mut reference = self.reference(object);
        // One cluster can go by several names.
        if !object.meta.uid.is_empty() {
            reference.cluster.clear();
        }
        self.ledger.visited.borrow_mut().insert((reference, object.meta.uid.clone()))
    }

    pub fn now(&self) -> Stamp {
        self.reader.now().into()
    }

    /// False if `since` is not known.
    pub fn has_lasted(&self, since: Stamp, seconds: i64) -> bool {
        since.seconds_until(self.now()).is_some_and(|age| age >= seconds)
    }

    /// False if `since` is not known.
    pub fn is_within(&self, since: Stamp, seconds: i64) -> bool {
        since.seconds_until(self.now()).is_some_and(|age| age < seconds)
    }

    pub fn scope(&self, kind: Kind, namespace: &str) -> Scope {
        Scope::new(&self.cluster, kind, namespace)
    }

    pub fn get(&self, kind: Kind, namespace: &str, name: &str) -> Seen<&'a Object> {
        let scope = self.scope(kind, namespace);
        self.noted(&scope, name, self.reader.get(&scope, name))
    }

    /// Notes a failed read of one object. An object that does not parse counts as one.
    pub fn noted(&self, scope: &Scope, name: &str, seen: Seen<&'a Object>) -> Seen<&'a Object> {
        let seen = seen.and_then(|object| match object.malformed() {
            Some(why) => Seen::Unread(Failure::new(Cause::Other, format!("does not parse: {why}"))),
            None => Seen::Found(object),
        });
        if let Some(failure) = seen.failure() {
            self.note_unread(self.place(&format!("{}/{name}", scope.kind.name), &scope.namespace), failure.why);
        }
        seen
    }

    /// `None` if the list could not be read. A kind that the cluster does not serve has no objects.
    pub fn list(&self, kind: Kind, namespace: &str) -> Option<&'a [Object]> {
        let scope = self.scope(kind, namespace);
        let seen = self.reader.list(&scope);
        if let Some(failure) = seen.failure() {
            let plural =
                scope.kind.api().map_or_else(|| format!("{} objects", scope.kind.name), |api| api.plural.clone());
            self.note_unread(self.place(&plural, &scope.namespace), failure.why);
            return None;
        }
        let objects = seen.found().unwrap_or_default();
        for object in objects.iter().filter(|object| object.malformed().is_some()) {
            self.noted(&scope, &object.meta.name, Seen::Found(object));
        }
        Some(objects)
    }

    /// For a search that may well find nothing: what a file leaves out is not worth naming then.
    pub fn search(&self, kind: Kind, namespace: &str) -> &'a [Object] {
        match self.reader.list(&self.scope(kind.clone(), namespace)) {
            Seen::Unread(failure) if failure.cause == Cause::LeftOut => &[],
            _ => self.list(kind, namespace).unwrap_or_default(),
        }
    }

    /// Asks for what lies under a kind in the same round as for the kind itself, to save round trips.
    pub fn prefetch(&self, kind: &Kind, namespace: &str, seems_well: bool) {
        let has_revisions = *kind == Kind::STATEFUL_SET || *kind == Kind::DAEMON_SET;
        let likely = [
            (Kind::POD, kind.is_workload()),
            (Kind::REPLICA_SET, *kind == Kind::DEPLOYMENT),
            (Kind::JOB, *kind == Kind::CRON_JOB),
            (Kind::CONTROLLER_REVISION, has_revisions && !seems_well),
            (Kind::EVENT, !seems_well && !kind.is_inert() && !kind.is_application()),
        ];
        for (kind, _) in likely.into_iter().filter(|(_, is_likely)| *is_likely && !namespace.is_empty()) {
            self.reader.list(&self.scope(kind, namespace));
        }
    }

    /// The events about an object, oldest first. `None` if they could not be read.
    pub fn try_events(&self, object: &Object) -> Option<Vec<Typed<'a, Event>>> {
        let mut events =
            self.events_in(&object.meta.namespace)?.filter(|event| event.is_about(object)).collect::<Vec<_>>();
        events.sort_by_key(Typed::<Event>::order);
        Some(events)
    }

    pub fn events(&self, object: &Object) -> Vec<Typed<'a, Event>> {
        self.try_events(object).unwrap_or_default()
    }

    pub fn events_in(&self, namespace: &str) -> Option<impl Iterator<Item = Typed<'a, Event>> + use<'a>> {
        // Events about objects that have no namespace go to `default`.
        let namespace = if namespace.is_empty() { "default" } else { namespace };
        let events = self.list(Kind::EVENT, namespace)?.iter().filter_map(Object::event);
        // Policy engines warn about objects that they only audit.
        Some(events.filter(|event| !event.reason.ends_with("Violation")))
    }

    pub fn place(&self, what: &str, namespace: &str) -> String {
        let namespace = if namespace.is_empty() { String::new() } else { format!(" in {namespace}") };
        let cluster = if self.name == "in-cluster" { String::new() } else { format!(" on {}", self.name) };
        format!("{what}{namespace}{cluster}")
    }

    pub fn reference(&self, object: &Object) -> Reference {
        self.reference_to(&object.kind, &object.meta.namespace, &object.meta.name)
    }

    pub fn reference_to(&self, kind: &Kind, namespace: &str, name: &str) -> Reference {
        let (group, kind) = (kind.group.to_string(), kind.name.to_string());
        Reference { group, kind, namespace: namespace.into(), name: name.into(), cluster: self.name.clone() }
    }

    /// Where a lasting change is made: "in REPOSITORY, path PATH" or "in its manifest".
    pub fn in_source(&self) -> String {
        format!("in {}", self.source.as_deref().unwrap_or("its manifest"))
    }

    /// `None` where no kubeconfig context is known to lead to the cluster.
    pub fn kubectl(&self, namespace: &str, arguments: &[&str]) -> Option<String> {
        let context = match &self.cluster {
            _ if !self.is_reachable => return None,
            Cluster::Home => self.reader.context(),
            Cluster::Context(context) => context,
            Cluster::ArgoCd { .. } => return None,
        };
        let flags = [["--context", context], ["-n", namespace]].into_iter().filter(|[_, value]| !value.is_empty());
        // kubectl refuses flags before a plugin's name.
        let (plugin, arguments) = arguments.split_at(match arguments {
            ["rollout-why", ..] => 1,
            ["argo", "rollouts", ..] => 2,
            _ => 0,
        });
        Some(command(["kubectl"].iter().chain(plugin).copied().chain(flags.flatten()).chain(arguments.iter().copied())))
    }

    pub fn describe(&self, object: &Object) -> Option<String> {
        let (kind, meta) = (&object.kind, &object.meta);
        self.kubectl(&meta.namespace, &["describe", &kind.for_kubectl(), &meta.name]).or_else(|| {
            self.argocd("get-resource", &["--kind", &kind.name, "--resource-name", &meta.name, "-o", "yaml"])
        })
    }

    pub fn logs(&self, namespace: &str, pod: &str, container: &str, previous: bool) -> Option<String> {
        let rest = &["-c", container, "--previous"][..2 + usize::from(previous)];
        self.kubectl(namespace, &[&["logs", pod], rest].concat()).or_else(|| {
            self.argocd("logs", &[&["--namespace", namespace, "--kind", "Pod", "--name", pod], rest].concat())
        })
    }

    fn argocd(&self, verb: &str, arguments: &[&str]) -> Option<String> {
        let (Cluster::ArgoCd { namespace, application }, true) = (&self.cluster, self.is_reachable) else {
            return None;
        };
        Some(command(["argocd", "app", verb, &format!("{namespace}/{application}")].iter().chain(arguments).copied()))
    }
}

/// A line to paste. Whatever the words hold, the shell takes each as one plain argument.
pub fn command<'w>(words: impl IntoIterator<Item = &'w str>) -> String {
    let quoted = words.into_iter().map(|word| shell_escape::unix::escape(printable(word).into()));
    format!("$ {}", quoted.collect::<Vec<_>>().join(" "))
}
