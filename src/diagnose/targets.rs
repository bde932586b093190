//! From the question to the objects that it is about.

use super::reader::{Reader, Seen};
use super::site::{Site, command};
use super::{BadQuestion, rules};
use crate::model::{Kind, Object};
use crate::report::words::{listed, printable};
use crate::report::{self, Unread};
use crate::snapshot::{Cause, Cluster, Failure, Query, Scope, Target};

pub enum Subject<'a> {
    Object(&'a Object),
    /// Nothing to diagnose, and why.
    Unknown(Box<report::Target>),
}

/// Where Argo CD is installed unless someone chose otherwise.
const USUAL_NAMESPACE: &str = "argocd";

/// What is being looked for. The namespace is empty if it may be in any.
struct Search<'a> {
    reader: &'a Reader<'a>,
    kind: Kind,
    namespace: String,
    name: String,
}

pub fn resolve<'a>(reader: &'a Reader<'a>) -> Result<Vec<Subject<'a>>, BadQuestion> {
    let question = reader.question();
    // Argo CD's green would otherwise stand for a cluster that the user meant to have read.
    if let Some(name) = question.destination_context.clone()
        && matches!(reader.line(Query::ContextNamed { name: name.clone() }), Seen::Absent)
    {
        let failure = Failure::new(Cause::Kubeconfig, format!("the kubeconfig has no context {name}"));
        let search = Search {
            reader,
            kind: Kind::APPLICATION,
            namespace: String::new(),
            name: format!("--destination-context {name}"),
        };
        return Ok(vec![search.unread(Some(failure))]);
    }
    let mut found = Vec::new();
    for target in &question.targets {
        found.extend(match target {
            Target::Named { prefix, name } => vec![named(reader, prefix.as_deref(), name)?],
            Target::Selector(selector) => fleet(reader, Some(selector)),
            Target::All => fleet(reader, None),
        });
    }
    if question.targets.is_empty() {
        found.extend(roots(reader.dump().unwrap_or_default()).into_iter().map(Subject::Object));
    }
    let mut subjects = Vec::<Subject<'a>>::new();
    for subject in found.into_iter().flat_map(|subject| expand(reader, subject)) {
        if let Subject::Object(object) = subject {
            if !question.revisions.is_empty() && !object.kind.is_application() {
                return Err(BadQuestion(format!("--revision is for Applications, and {} is none", object.title())));
            }
            let identity = |it: &'a Object| (&it.kind, &it.meta.namespace, &it.meta.name);
            if subjects.iter().any(|earlier| matches!(earlier, Subject::Object(it) if identity(it) == identity(object)))
            {
                continue;
            }
        }
        subjects.push(subject);
    }
    Ok(subjects)
}

fn named<'a>(reader: &'a Reader<'a>, prefix: Option<&str>, name: &str) -> Result<Subject<'a>, BadQuestion> {
    let given = reader.question().namespace.as_deref();
    let search =
        |kind, namespace: &str| Search { reader, kind, namespace: namespace.to_owned(), name: name.to_owned() };
    let Some(prefix) = prefix else { return search(Kind::APPLICATION, given.unwrap_or_default()).run() };
    let application = search(Kind::APPLICATION, prefix);
    let namesake = if prefix.contains('.') { Seen::Absent } else { reader.get(&application.scope(prefix), name) };
    match reader.kind(prefix) {
        Seen::Found((kind, _)) if matches!(namesake, Seen::Found(_)) => Err(BadQuestion(format!(
            "{prefix}/{name} is ambiguous: {prefix} is the kind {kind}, and also a namespace with an Application {name}. \
             Write app/{name} -n {prefix} for the Application, or {}/{name} for the other",
            kind.api()
                .map_or_else(|| kind.to_string(), |api| format!("{}.{}.{}", api.plural, api.version, kind.group))
                .to_lowercase(),
        ))),
        Seen::Found((kind, _)) if kind.is_application() => search(kind, given.unwrap_or_default()).run(),
        Seen::Found((kind, namespaced)) => {
            search(kind, if namespaced { given.unwrap_or(reader.default_namespace()) } else { "" }).run()
        }
        Seen::Pending if namesake.clone().found().is_none() => {
            Ok(application.unknown("The kind could not be looked up", []))
        }
        _ => application.run(),
    }
}

fn fleet<'a>(reader: &'a Reader<'a>, selector: Option<&String>) -> Vec<Subject<'a>> {
    let namespace = reader.question().namespace.clone().unwrap_or_default();
    let name = selector.map_or("--all".into(), |selector| format!("-l {selector}"));
    let search = Search { reader, kind: Kind::APPLICATION, namespace, name };
    let list = |namespace: &str| match selector {
        Some(selector) => reader.list_labelled(&search.scope(namespace), selector),
        None => reader.list(&search.scope(namespace)).and_then(|all| Seen::Found(all.iter().collect())),
    };
    match list(&search.namespace) {
        Seen::Found(found) if !found.is_empty() => found.into_iter().map(Subject::Object).collect(),
        Seen::Found(_) => vec![search.unknown("No Application matches", search.how_to_list())],
        seen => vec![search.unread(seen.failure())],
    }
}

/// An ApplicationSet stands for its Applications. It is a target itself only where they do not tell all.
fn expand<'a>(reader: &'a Reader<'a>, subject: Subject<'a>) -> Vec<Subject<'a>> {
    let set = match subject {
        Subject::Object(object) if object.kind == Kind::APPLICATION_SET => object,
        _ => return vec![subject],
    };
    let site = Site::home(reader);
    let members = rules::appset::members(&site, set);
    let search =
        Search { reader, kind: set.kind.clone(), namespace: set.meta.namespace.clone(), name: set.meta.name.clone() };
    let is_well = rules::appset::assess(&site, set, &members).verdict() == report::Verdict::Healthy;
    let own = match (is_well, members.is_empty()) {
        (true, false) => None,
        (true, true) if reader.dump().is_none() => {
            Some(search.unknown("It has made no Applications", site.describe(set)))
        }
        _ => Some(Subject::Object(set)),
    };
    members.into_iter().map(Subject::Object).chain(own).collect()
}

/// What a file is about: its Applications, or else whatever nothing else in it owns.
fn roots(objects: &[Object]) -> Vec<&Object> {
    let is_owned =
        |object: &Object| objects.iter().any(|owner| owner.kind != Kind::POD && super::tree::owns(owner, object));
    let tiers: [&dyn Fn(&Object) -> bool; 3] = [
        &|object| object.kind.is_application(),
        &|object| !object.kind.is_inert() && (object.meta.owner_references.is_empty() || !is_owned(object)),
        &|object| object.kind != Kind::EVENT,
    ];
    let found = tiers.iter().map(|tier| objects.iter().filter(|object| tier(object)).collect::<Vec<_>>());
    found.into_iter().find(|roots| !roots.is_empty()).unwrap_or_else(|| objects.iter().take(1).collect())
}

impl<'a> Search<'a> {
    fn scope(&self, namespace: &str) -> Scope {
        Scope::new(&Cluster::Home, self.kind.clone(), namespace)
    }

    fn run(&self) -> Result<Subject<'a>, BadQuestion> {
        let reader = self.reader;
        if self.kind.is_workload() {
            Site::home(reader).prefetch(&self.kind, &self.namespace, false);
        }
        if !self.namespace.is_empty() || !(self.kind.is_application() || reader.dump().is_some()) {
            return Ok(match reader.get(&self.scope(&self.namespace), &self.name) {
                Seen::Found(object) => Subject::Object(object),
                // Only a list tells a missing object from a missing kind.
                Seen::Absent if matches!(reader.list_named(&self.scope(&self.namespace), &self.name), Seen::Absent) => {
                    self.unread(None)
                }
                Seen::Absent => self.missing(),
                seen => self.unread(seen.failure()),
            });
        }
        let likely =
            [reader.default_namespace(), USUAL_NAMESPACE].into_iter().filter(|namespace| !namespace.is_empty());
        let likely: Vec<_> = likely.map(|namespace| reader.get(&self.scope(namespace), &self.name)).collect();
        for seen in &likely {
            match seen {
                Seen::Found(object) => return Ok(Subject::Object(object)),
                // A namesake further on must not stand in for one that a passing fault hides.
                Seen::Unread(failure) if ![Cause::Forbidden, Cause::LeftOut].contains(&failure.cause) => {
                    return Ok(self.unread(seen.failure()));
                }
                Seen::Pending => return Ok(self.unread(seen.failure())),
                Seen::Absent | Seen::Unread(_) => {}
            }
        }
        match reader.list_named(&self.scope(""), &self.name) {
            Seen::Found(found) => match found.as_slice() {
                [] => Ok(self.missing()),
                [only] => Ok(Subject::Object(only)),
                several => {
                    let namespaces = listed(several.iter().map(|it| &it.meta.namespace), 5);
                    Err(BadQuestion(format!(
                        "{} {} is in several namespaces: {namespaces}. Choose one with -n",
                        self.kind.name, self.name
                    )))
                }
            },
            Seen::Unread(failure)
                if failure.cause == Cause::Forbidden && matches!(likely.last(), Some(Seen::Absent)) =>
            {
                let summary = format!(
                    "There is no {} {} in {USUAL_NAMESPACE}, and other namespaces may not be searched",
                    self.kind.name, self.name
                );
                Ok(self.unknown(&summary, ["Check the name, or give its namespace with -n.".into()]))
            }
            seen => Ok(self.unread(seen.failure())),
        }
    }

    fn missing(&self) -> Subject<'a> {
        let names = self.reader.names(&self.scope(if self.kind.is_application() { "" } else { &self.namespace }));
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
        self.unknown(&format!("There is no {} {}{place}{hint}", self.kind.name, self.name), self.how_to_list())
    }

    fn how_to_list(&self) -> Vec<String> {
        let kind = self.kind.to_string().to_lowercase();
        let list = Site::home(self.reader).kubectl("", &["get", &kind, "-A"]).filter(|_| self.reader.dump().is_none());
        list.into_iter()
            .flat_map(|list| ["Check the name and the context. To see what there is:".into(), list])
            .collect()
    }

    /// With no failure, the cluster does not serve the kind.
    fn unread(&self, failure: Option<Failure>) -> Subject<'a> {
        let site = Site::home(self.reader);
        let contexts = Some(command(["kubectl", "config", "get-contexts"]));
        let kind = self.kind.to_string().to_lowercase();
        let (summary, advice, command) = match failure.as_ref().map(|failure| failure.cause) {
            None if self.kind.is_application() => (
                "Argo CD is not installed on this cluster",
                "Choose its cluster with --context, or name a workload as in deploy/NAME. The contexts:",
                contexts,
            ),
            None => ("The cluster does not serve this kind", "Check the context. The contexts:", contexts),
            Some(Cause::Kubeconfig) => {
                ("No cluster is configured", "Give a working --kubeconfig and --context. The contexts:", contexts)
            }
            Some(Cause::Login) => (
                "The login was refused, or has expired",
                "Log in again. To check it:",
                site.kubectl("", &["auth", "whoami"]),
            ),
            Some(Cause::Unreachable) => (
                "The cluster cannot be reached",
                "Check the network, the VPN and the context. To try it:",
                site.kubectl("", &["cluster-info"]),
            ),
            Some(Cause::Forbidden) => (
                "You may not read it",
                "Give a namespace that you may read with -n, or ask for access. To check:",
                site.kubectl(
                    if self.namespace.is_empty() { USUAL_NAMESPACE } else { &self.namespace },
                    &["auth", "can-i", "get", &kind],
                ),
            ),
            Some(Cause::LeftOut) => ("It is not among what was read", "Check the name.", None),
            Some(Cause::Other) => (
                "It could not be read",
                "Try again. To see whether the cluster is well:",
                site.kubectl("", &["get", "--raw", "/readyz"]),
            ),
        };
        let mut target = self.target(summary, [advice.to_owned()].into_iter().chain(command));
        let what = site.place(&format!("{} {}", self.kind.name, self.name), &self.namespace);
        target.unread.extend(failure.map(|failure| Unread { what, why: printable(&failure.why) }));
        Subject::Unknown(target)
    }

    fn unknown(&self, summary: &str, next: impl IntoIterator<Item = String>) -> Subject<'a> {
        Subject::Unknown(self.target(summary, next))
    }

    fn target(&self, summary: &str, next: impl IntoIterator<Item = String>) -> Box<report::Target> {
        Box::new(report::Target {
            kind: self.kind.name.to_string(),
            namespace: self.namespace.clone(),
            name: self.name.clone(),
            summary: Some(printable(summary)),
            next: next.into_iter().collect(),
            ..report::Target::default()
        })
    }
}
