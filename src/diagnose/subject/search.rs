//! Looks for one target, and says what to do if it cannot be had.

use super::found::named_target;
use super::{BadQuestion, Subject};
use crate::diagnose::deployer::argocd::access::{self, USUAL_NAMESPACE};
use crate::diagnose::deployer::flux;
use crate::diagnose::read::{ClusterView, Lookup, Reader, command};
use crate::model::{Kind, Object};
use crate::report::words::{listed, printable};
use crate::report::{self, NextStep, Unread};
use crate::snapshot::{Cluster, Failure, FailureKind, Scope};

/// What is being looked for. The namespace is empty if it may be in any.
pub struct Search<'a> {
    pub reader: &'a Reader<'a>,
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
}

/// How a search ended.
pub enum SearchResult<'a> {
    Found(&'a Object),
    Missing,
    /// It is not in the namespaces that were tried, and the others may not be searched.
    NotWhereExpected,
    /// The cluster does not serve the kind.
    NotServed,
    Unread(Failure),
    Pending,
}

impl SearchResult<'_> {
    /// For a lookup that has not given the object. `is_absent` says that a read of the object itself found none.
    pub fn of<T>(lookup: Lookup<T>, is_absent: bool) -> Self {
        match lookup {
            Lookup::Absent => Self::NotServed,
            Lookup::Unread(failure) if !is_absent => Self::Unread(failure),
            Lookup::Pending if !is_absent => Self::Pending,
            _ => Self::Missing,
        }
    }

    /// Whether the name is free to mean something else: there is no such object, or none that the user may know of.
    pub fn is_ruled_out(&self) -> bool {
        match self {
            Self::Missing | Self::NotWhereExpected | Self::NotServed => true,
            Self::Unread(failure) => [FailureKind::Forbidden, FailureKind::LeftOut].contains(&failure.cause),
            Self::Found(_) | Self::Pending => false,
        }
    }
}

impl<'a> Search<'a> {
    pub fn scope(&self, namespace: &str) -> Scope {
        Scope::new(&Cluster::Home, self.kind.clone(), namespace)
    }

    pub fn run(&self) -> Result<Subject<'a>, BadQuestion> {
        Ok(self.conclude(self.look()?))
    }

    pub fn look(&self) -> Result<SearchResult<'a>, BadQuestion> {
        let reader = self.reader;
        if self.kind.is_workload() {
            ClusterView::home(reader).prefetch(&self.kind, &self.namespace, false);
        }
        if !self.namespace.is_empty() || !self.may_be_anywhere() {
            return Ok(match reader.get(&self.scope(&self.namespace), &self.name) {
                Lookup::Found(object) => SearchResult::Found(object),
                // Only a list tells a missing object from a missing kind.
                Lookup::Absent => SearchResult::of(reader.list_named(&self.scope(&self.namespace), &self.name), true),
                lookup => SearchResult::of(lookup, false),
            });
        }
        let likely = [reader.default_namespace(), self.usual_namespace()].into_iter().filter(|text| !text.is_empty());
        let likely: Vec<_> = likely.map(|namespace| reader.get(&self.scope(namespace), &self.name)).collect();
        for lookup in &likely {
            match lookup {
                Lookup::Found(object) => return Ok(SearchResult::Found(object)),
                Lookup::Absent
                | Lookup::Unread(Failure { cause: FailureKind::Forbidden | FailureKind::LeftOut, .. }) => {}
                // A namesake in another namespace must not stand in for one that a passing fault hides.
                Lookup::Unread(_) | Lookup::Pending => return Ok(SearchResult::of(lookup.clone(), false)),
            }
        }
        Ok(match reader.list_named(&self.scope(""), &self.name) {
            Lookup::Found(found) => match found.as_slice() {
                [] => SearchResult::Missing,
                [only] => SearchResult::Found(only),
                several => {
                    let namespaces = listed(several.iter().map(|object| &object.meta.namespace), 5);
                    return Err(BadQuestion(format!(
                        "{} {} is in several namespaces: {namespaces}. Choose one with -n",
                        self.kind.name, self.name
                    )));
                }
            },
            Lookup::Unread(failure)
                if failure.cause == FailureKind::Forbidden && matches!(likely.last(), Some(Lookup::Absent)) =>
            {
                SearchResult::NotWhereExpected
            }
            lookup => SearchResult::of(lookup, false),
        })
    }

    pub fn conclude(&self, outcome: SearchResult<'a>) -> Subject<'a> {
        match outcome {
            SearchResult::Found(object) if object.kind != self.kind => {
                self.unread(Some(Failure::new(FailureKind::Other, format!("the answer is of kind {}", object.kind))))
            }
            SearchResult::Found(object) => Subject::Object(object),
            SearchResult::Missing => self.missing(),
            SearchResult::NotWhereExpected => {
                let (kind, name, usual) = (&self.kind.name, &self.name, self.usual_namespace());
                let summary = format!("There is no {kind} {name} in {usual}, and other namespaces may not be searched");
                self.unknown(&summary, ["Check the name, or give its namespace with -n.".into()])
            }
            SearchResult::NotServed => self.unread(None),
            SearchResult::Unread(failure) => self.unread(Some(failure)),
            SearchResult::Pending => self.unread(Lookup::<()>::Pending.failure()),
        }
    }

    /// Deployers are seldom in the namespace of the context, and an alert may give a pod without its namespace.
    fn may_be_anywhere(&self) -> bool {
        self.kind.has_revisions() || self.kind == Kind::POD || self.reader.is_file()
    }

    fn usual_namespace(&self) -> &'a str {
        match &self.kind {
            kind if kind.is_flux() => flux::USUAL_NAMESPACE,
            kind if *kind == Kind::POD => self.reader.default_namespace(),
            _ => USUAL_NAMESPACE,
        }
    }

    pub fn missing(&self) -> Subject<'a> {
        let everywhere = if self.kind.is_application() { "" } else { &self.namespace };
        let names = self.reader.for_information(|| self.reader.names(&self.scope(everywhere)));
        let distance = |qualified: &str| {
            let name = qualified.rsplit('/').next().unwrap_or(qualified);
            let distance = strsim::damerau_levenshtein(name, &self.name);
            (distance <= 1 + self.name.len() / 6 || name.contains(&self.name)).then_some(distance)
        };
        let mut near: Vec<_> =
            names.iter().filter_map(|name| Some((distance(name)?, name.trim_start_matches('/')))).collect();
        near.sort_unstable();
        let near: Vec<_> = near.into_iter().take(3).map(|(_, name)| name).collect();
        let place = if self.namespace.is_empty() { String::new() } else { format!(" in {}", self.namespace) };
        let hint = if near.is_empty() { String::new() } else { format!(". Near names: {}", near.join(", ")) };
        Subject::Absent(
            self.target(&format!("There is no {} {}{place}{hint}", self.kind.name, self.name), self.how_to_list()),
        )
    }

    pub fn how_to_list(&self) -> Vec<NextStep> {
        let kind = self.kind.for_kubectl();
        let list = ClusterView::home(self.reader).kubectl("", &["get", &kind, "-A"]).filter(|_| !self.reader.is_file());
        list.map(|list| if access::is_route(self.reader) { access::list_applications() } else { list })
            .into_iter()
            .flat_map(|list| ["Check the name and the context. To see what there is:".into(), list])
            .collect()
    }

    /// With no failure, the cluster does not serve the kind.
    pub fn unread(&self, failure: Option<Failure>) -> Subject<'a> {
        Subject::Unknown(self.unread_target(failure))
    }

    pub fn unread_target(&self, failure: Option<Failure>) -> Box<report::Target> {
        let cluster = ClusterView::home(self.reader);
        let contexts = Some(command(["kubectl", "config", "get-contexts"]));
        let kind = self.kind.for_kubectl();
        let cause = failure.as_ref().map(|failure| failure.cause);
        let (summary, advice, command) = match cause {
            _ if let Some((summary, advice, command)) = access::advice(self.reader, &self.kind, cause) => {
                (summary, advice, Some(command))
            }
            None => ("The cluster does not serve this kind", "Check the context. The contexts:", contexts),
            Some(FailureKind::Kubeconfig) => (
                "No cluster is configured, or its configuration cannot be used",
                "Give a working --kubeconfig and --context. The contexts:",
                contexts,
            ),
            Some(FailureKind::Login) => (
                "The login was refused, or has expired",
                "Log in again. To check it:",
                cluster.kubectl("", &["auth", "whoami"]),
            ),
            Some(FailureKind::Unreachable) => (
                "The cluster cannot be reached",
                "Check the network, the VPN and the context. To try it:",
                cluster.kubectl("", &["cluster-info"]),
            ),
            Some(FailureKind::Forbidden) => (
                "You may not read it",
                "Give a namespace that you may read with -n, or ask for access. To check:",
                cluster.kubectl(
                    if self.namespace.is_empty() { self.usual_namespace() } else { &self.namespace },
                    &["auth", "can-i", "get", &kind],
                ),
            ),
            Some(FailureKind::LeftOut) => ("It is not among what was read", "Check the name.", None),
            Some(FailureKind::Other) => (
                "It could not be read",
                "Try again. To see whether the cluster is well:",
                cluster.kubectl("", &["get", "--raw", "/readyz"]),
            ),
        };
        let mut target = self.target(summary, [advice.into()].into_iter().chain(command));
        let what = cluster.place(&format!("{} {}", self.kind.name, self.name), &self.namespace);
        target.is_fatal = failure.as_ref().is_some_and(|failure| {
            [FailureKind::Kubeconfig, FailureKind::Login, FailureKind::LeftOut].contains(&failure.cause)
        });
        target.unread.extend(failure.map(|failure| Unread { what, why: printable(&failure.why) }));
        target
    }

    pub fn unknown(&self, summary: &str, next: impl IntoIterator<Item = NextStep>) -> Subject<'a> {
        Subject::Unknown(self.target(summary, next))
    }

    pub fn target(&self, summary: &str, next: impl IntoIterator<Item = NextStep>) -> Box<report::Target> {
        Box::new(report::Target {
            summary: Some(printable(summary)),
            next: next.into_iter().collect(),
            ..named_target(&self.kind, &self.namespace, &self.name)
        })
    }
}
