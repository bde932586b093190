//! From the question to the objects that it is about.

use std::collections::BTreeSet;

use super::search::Search;
use super::{BadQuestion, Subject};
use crate::diagnose::deployer::argocd;
use crate::diagnose::read::{ClusterView, Lookup, Reader};
use crate::diagnose::workload::tree;
use crate::model::{Kind, Object};
use crate::report;
use crate::snapshot::{Aspect, Cause, Failure, Query, Target};

pub fn resolve<'a>(reader: &'a Reader<'a>) -> Result<Vec<Subject<'a>>, BadQuestion> {
    let question = reader.question();
    // Argo CD's green would otherwise stand for a cluster that the user meant to have read.
    if let Some(name) = question.destination_context.clone()
        && matches!(reader.line(Query::ContextNamed { name: name.clone() }), Lookup::Absent)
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
            _ => return Err(BadQuestion("name an Application or KIND/NAME, or give -l, --all or --from".into())),
        });
    }
    if question.targets.is_empty() {
        found.extend(roots(reader.dump().unwrap_or_default()).into_iter().map(Subject::Object));
    }
    let (mut subjects, mut seen) = (Vec::new(), BTreeSet::new());
    for subject in found.into_iter().flat_map(|subject| expand(reader, subject)) {
        if let Subject::Object(object) = subject {
            if !question.revisions.is_empty() && !object.kind.is_application() {
                return Err(BadQuestion(format!("--revision is for Applications, and {} is none", object.title())));
            }
            if question.only == Some(Aspect::Sync) && !object.kind.is_application() {
                return Err(BadQuestion(format!("--sync-only is for Applications, and {} is none", object.title())));
            }
            if !seen.insert((&object.kind, &object.meta.namespace, &object.meta.name)) {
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
    let namesake = if prefix.contains('.') { Lookup::Absent } else { reader.get(&application.scope(prefix), name) };
    match reader.kind(prefix) {
        Lookup::Found((kind, _)) if matches!(namesake, Lookup::Found(_)) => Err(BadQuestion(format!(
            "{prefix}/{name} is ambiguous: {prefix} is the kind {kind}, and also a namespace with an Application {name}. \
             Write app/{name} -n {prefix} for the Application, or {}/{name} for the other",
            kind.api()
                .map_or_else(|| kind.to_string(), |api| format!("{}.{}.{}", api.plural, api.version, kind.group))
                .to_lowercase(),
        ))),
        Lookup::Found((kind, _)) if kind.is_application() => search(kind, given.unwrap_or_default()).run(),
        Lookup::Found((kind, namespaced)) => {
            search(kind, if namespaced { given.unwrap_or(reader.default_namespace()) } else { "" }).run()
        }
        Lookup::Pending if namesake.clone().found().is_none() => {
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
        None => reader.list(&search.scope(namespace)).and_then(|all| Lookup::Found(all.iter().collect())),
    };
    match list(&search.namespace) {
        Lookup::Found(found) if !found.is_empty() => found.into_iter().map(Subject::Object).collect(),
        Lookup::Found(_) => vec![search.unknown("No Application matches", search.how_to_list())],
        seen => vec![search.unread(seen.failure())],
    }
}

/// An ApplicationSet stands for its Applications. It is a target itself only where they do not tell all.
fn expand<'a>(reader: &'a Reader<'a>, subject: Subject<'a>) -> Vec<Subject<'a>> {
    let set = match subject {
        Subject::Object(object) if object.kind == Kind::APPLICATION_SET => object,
        _ => return vec![subject],
    };
    let cluster = ClusterView::home(reader);
    let members = argocd::members(&cluster, set);
    let search =
        Search { reader, kind: set.kind.clone(), namespace: set.meta.namespace.clone(), name: set.meta.name.clone() };
    let is_well = argocd::assess_set_alone(&cluster, set, &members).verdict() == report::Verdict::Healthy;
    let own = match (is_well, members.is_empty()) {
        (true, false) => None,
        (true, true) if reader.dump().is_none() => {
            Some(search.unknown("It has made no Applications", cluster.describe(set)))
        }
        _ => Some(Subject::Object(set)),
    };
    members.into_iter().map(Subject::Object).chain(own).collect()
}

/// What a file is about: its Applications, or else whatever nothing else in it owns.
fn roots(objects: &[Object]) -> Vec<&Object> {
    let owners: Vec<_> = objects.iter().filter(|it| it.kind != Kind::POD && it.kind != Kind::EVENT).collect();
    let is_owned = |object: &Object| owners.iter().any(|owner| tree::owns(owner, object));
    let tiers: [&dyn Fn(&Object) -> bool; 3] = [
        &|object| object.kind.is_application(),
        &|object| !object.kind.is_inert() && (object.meta.owner_references.is_empty() || !is_owned(object)),
        &|object| object.kind != Kind::EVENT,
    ];
    let found = tiers.iter().map(|tier| objects.iter().filter(|object| tier(object)).collect::<Vec<_>>());
    found.into_iter().find(|roots| !roots.is_empty()).unwrap_or_else(|| objects.iter().take(1).collect())
}
