//! One cluster as one target sees it: reads that keep a list of what failed, and commands that lead there.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::reader::{Reader, Seen};
use crate::model::application::IN_CLUSTER;
use crate::model::{Application, Kind, Object, Stamp, Typed};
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
    /// In a large Application or a fleet, only what can change the answer is read.
    pub is_large: bool,
    /// How many Applications lie above the one that is being assessed.
    pub depth: usize,
    /// The target, if that is an Application.
    pub root: Option<Typed<'a, Application>>,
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
            name: IN_CLUSTER.into(),
            source: None,
            is_reachable: true,
            is_large: false,
            depth: 0,
            root: None,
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

    pub fn place(&self, what: &str, namespace: &str) -> String {
        let namespace = if namespace.is_empty() { String::new() } else { format!(" in {namespace}") };
        let cluster = if self.name == IN_CLUSTER { String::new() } else { format!(" on {}", self.name) };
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
