//! From the question to the objects that it is about.

use std::collections::BTreeSet;

use super::search::{Search, SearchResult};
use super::{BadQuestion, Subject, file, helm, manifests, numbered, stand_in, sweep};
use crate::diagnose::deployer::{argocd, awaited};
use crate::diagnose::read::{ClusterView, Lookup, Reader};
use crate::model::Kind;
use crate::model::kind::{Api, well_known};
use crate::report;
use crate::snapshot::{Aspect, Cluster, Failure, FailureKind, Query, Question, Scope, Target};

pub fn resolve<'a>(reader: &'a Reader<'a>) -> Result<Vec<Subject<'a>>, BadQuestion> {
    let question = reader.question();
    // Argo CD's green would otherwise stand for a cluster that the user meant to have read.
    if let Some(name) = question.destination_context.clone()
        && matches!(reader.line(Query::ContextNamed { name: name.clone() }), Lookup::Absent)
    {
        let failure = Failure::new(FailureKind::Kubeconfig, format!("the kubeconfig has no context {name}"));
        let search = Search {
            reader,
            kind: Kind::APPLICATION,
            namespace: String::new(),
            name: format!("--destination-context {name}"),
        };
        return Ok(vec![search.unread(Some(failure))]);
    }
    let mut found = if question.targets.is_empty() { file::subjects(reader) } else { Vec::new() };
    let kind = kind_in_front(reader, &question.targets)?;
    for target in &question.targets[usize::from(kind.is_some())..] {
        found.extend(match (&kind, target) {
            (Some(kind), Target::Named { name, .. }) => vec![of_kind(reader, kind, name)?],
            (Some(kind), Target::Selector(it)) => labelled(&search_for(reader, kind, format!("-l {it}")), Some(it)),
            _ => of_target(reader, target)?,
        });
    }
    let (mut subjects, mut seen) = (Vec::new(), BTreeSet::new());
    for subject in found.into_iter().flat_map(|subject| expand(reader, subject)) {
        match &subject {
            Subject::Object(object) if !seen.insert((&object.kind, &object.meta.namespace, &object.meta.name)) => {
                continue;
            }
            Subject::Object(object) => check_flags(question, &object.kind, &object.title())?,
            Subject::Group(group) => check_flags(question, &Kind::default(), &group.target.title())?,
            Subject::StandIn(_) | Subject::Unknown(_) | Subject::Absent(_) | Subject::Secret(_) => {}
        }
        subjects.push(subject);
    }
    Ok(subjects)
}

/// Refuses the flags that have no meaning for a target.
fn check_flags(question: &Question, kind: &Kind, title: &str) -> Result<(), BadQuestion> {
    let is_number = |revision: &&String| revision.parse::<u32>().is_ok();
    let why = match question.revisions.as_slice() {
        _ if question.only == Some(Aspect::Sync) && !kind.has_revisions() => {
            format!("--sync-only is for Applications and Flux's objects, and {title} is none")
        }
        [] => return Ok(()),
        revisions if kind.has_revisions() => match revisions.iter().find(|text| is_number(text) && text.len() < 7) {
            Some(number) => format!(
                "--revision {number} is a workload's revision number. {title} needs a commit of seven digits or more, a version or a digest"
            ),
            None => return Ok(()),
        },
        [only] if numbered::has_numbers(kind) && is_number(&only) => return Ok(()),
        _ => format!(
            "--revision is for Applications and Flux's objects, and {title} is none. A Deployment, StatefulSet or DaemonSet takes one revision number; see also --image"
        ),
    };
    Err(BadQuestion(why))
}

fn of_target<'a>(reader: &'a Reader<'a>, target: &Target) -> Result<Vec<Subject<'a>>, BadQuestion> {
    let namespace = reader.question().namespace.as_deref().unwrap_or(reader.default_namespace());
    Ok(match target {
        Target::Named { prefix: None, name } => application_or_pod(applications(reader, name))?,
        Target::Named { prefix: Some(prefix), name } => named(reader, prefix, name)?,
        Target::Selector(selector) => {
            let search = applications(reader, &format!("-l {selector}"));
            let mut found = labelled(&search, Some(selector));
            let is_ruled_out =
                SearchResult::of(reader.list_labelled(&search.scope(&search.namespace), selector), false)
                    .is_ruled_out();
            match found.pop_if(|last| is_ruled_out && !matches!(last, Subject::Object(_))) {
                Some(missing) => stand_in::for_selector(reader, &search.namespace, selector, missing),
                None => found,
            }
        }
        Target::All => labelled(&applications(reader, "--all"), None),
        Target::Namespace if !namespace.is_empty() => vec![sweep::namespace(reader, namespace, false)],
        Target::Namespace | Target::Cluster => vec![sweep::whole_cluster(reader)],
        Target::HelmRelease(name) => vec![helm::release(reader, namespace, name)],
        Target::Manifests { name, objects } => vec![manifests::declared(reader, name, objects, namespace)],
    })
}

fn applications<'a>(reader: &'a Reader<'a>, name: &str) -> Search<'a> {
    let namespace = reader.question().namespace.clone().unwrap_or_default();
    Search { reader, kind: Kind::APPLICATION, namespace, name: name.to_owned() }
}

/// kubectl's forms `deployment api worker` and `deployment -l tier=web`. An Application that has the first word as its
/// name comes first, so each word is then an Application.
fn kind_in_front<'a>(reader: &'a Reader<'a>, targets: &[Target]) -> Result<Option<(Kind, bool)>, BadQuestion> {
    let is_bare = |target: &Target| matches!(target, Target::Named { prefix: None, .. });
    match targets {
        [Target::Named { prefix: None, name }, Target::Selector(_)] => match reader.kind(name) {
            Lookup::Absent => {
                Err(BadQuestion(format!("{name} is no kind. -l selects Applications, or follows a kind")))
            }
            kind => Ok(kind.found()),
        },
        [Target::Named { prefix: None, name }, _, ..] if targets.iter().all(is_bare) => {
            let kind = applications(reader, name).look()?.is_ruled_out().then(|| reader.kind(name));
            let is_near = |api: &&Api| {
                strsim::damerau_levenshtein(api.plural.trim_end_matches('s'), name.trim_end_matches('s')) == 1
                    && name.len() > 5
            };
            match (kind, well_known().iter().find(is_near)) {
                // Under --delete, the words would otherwise be taken for Applications that are gone.
                (Some(Lookup::Absent), Some(near)) if awaited::is_deletion(reader.question()) => Err(BadQuestion(
                    format!("{name} is no kind. For {}, correct it; for an Application, write app/{name}", near.plural),
                )),
                (kind, _) => Ok(kind.and_then(Lookup::found)),
            }
        }
        _ => Ok(None),
    }
}

/// With no `-n`, a deployer is looked for everywhere, and anything else in the context's namespace.
fn search_for<'a>(reader: &'a Reader<'a>, (kind, namespaced): &(Kind, bool), name: String) -> Search<'a> {
    let namespace = match reader.question().namespace.as_deref() {
        _ if !namespaced => "",
        None if kind.has_revisions() => "",
        given => given.unwrap_or(reader.default_namespace()),
    };
    Search { reader, kind: kind.clone(), namespace: namespace.to_owned(), name }
}

fn of_kind<'a>(reader: &'a Reader<'a>, kind: &(Kind, bool), name: &str) -> Result<Subject<'a>, BadQuestion> {
    match &kind.0 {
        kind if *kind == Kind::SECRET => Ok(Subject::Secret(name.to_owned())),
        kind if *kind == Kind::NAMESPACE && !awaited::is_deletion(reader.question()) => {
            Ok(sweep::namespace(reader, name, true))
        }
        _ => search_for(reader, kind, name.to_owned()).run(),
    }
}

/// A name without a kind is an Application's, or else a pod's or a workload's, as an alert gives it.
fn application_or_pod(application: Search<'_>) -> Result<Vec<Subject<'_>>, BadQuestion> {
    let (reader, outcome) = (application.reader, application.look()?);
    if !outcome.is_ruled_out() || argocd::access::is_route(reader) {
        return Ok(vec![application.conclude(outcome)]);
    }
    let missing = application.conclude(outcome);
    let pod = Search { kind: Kind::POD, ..application };
    Ok(match pod.look()? {
        SearchResult::Found(pod) => vec![Subject::Object(pod)],
        _ => stand_in::for_name(reader, &pod.namespace, &pod.name, missing),
    })
}

/// `prefix` is a kind, or else an Application's namespace.
fn named<'a>(reader: &'a Reader<'a>, prefix: &str, name: &str) -> Result<Vec<Subject<'a>>, BadQuestion> {
    let application = Search { namespace: prefix.to_owned(), ..applications(reader, name) };
    let namesake = if prefix.contains('.') { Lookup::Absent } else { reader.get(&application.scope(prefix), name) };
    let kind = if namesake.clone().found().is_some() {
        reader.for_information(|| reader.kind(prefix))
    } else {
        reader.kind(prefix)
    };
    match kind {
        Lookup::Found((kind, _)) if matches!(namesake, Lookup::Found(_)) => Err(BadQuestion(format!(
            "{prefix}/{name} is ambiguous: {prefix} is the kind {kind}, and also a namespace with an Application {name}. \
             Write app/{name} -n {prefix} for the Application, or {}/{name} for the other",
            kind.api()
                .map_or_else(|| kind.to_string(), |api| format!("{}.{}.{}", api.plural, api.version, kind.group))
                .to_lowercase(),
        ))),
        Lookup::Found(kind) => Ok(match of_kind(reader, &kind, name)? {
            Subject::Absent(target) if kind.0 == Kind::POD => {
                stand_in::for_name(reader, &target.namespace.clone(), name, Subject::Absent(target))
            }
            subject => vec![subject],
        }),
        Lookup::Pending if namesake.clone().found().is_none() => {
            Ok(vec![application.unknown("The kind could not be looked up", [])])
        }
        _ if !awaited::is_deletion(reader.question()) => application_or_pod(application),
        _ => Ok(vec![match application.run()? {
            Subject::Absent(_) if !is_namespace(reader, prefix) => {
                let summary = format!(
                    "{prefix} is neither a kind that the cluster serves nor a namespace that is known to exist"
                );
                application.unknown(
                    &summary,
                    [format!("Check its spelling. For an Application, write app/{name} -n {prefix}.").into()],
                )
            }
            subject => subject,
        }]),
    }
}

/// A mistyped kind must not pass for the namespace of an Application that is gone.
fn is_namespace(reader: &Reader<'_>, word: &str) -> bool {
    let names = || reader.names(&Scope::new(&Cluster::Home, Kind::APPLICATION, word));
    word == argocd::access::USUAL_NAMESPACE
        || reader.get(&Scope::new(&Cluster::Home, Kind::NAMESPACE, ""), word).found().is_some()
        || !names().is_empty()
}

fn labelled<'a>(search: &Search<'a>, selector: Option<&String>) -> Vec<Subject<'a>> {
    let reader = search.reader;
    let list = |namespace: &str| match selector {
        Some(selector) => reader.list_labelled(&search.scope(namespace), selector),
        None => reader.list(&search.scope(namespace)).and_then(|all| Lookup::Found(all.iter().collect())),
    };
    match list(&search.namespace) {
        Lookup::Found(found) if !found.is_empty() => found.into_iter().map(Subject::Object).collect(),
        Lookup::Found(_) => {
            let none = search.target(&format!("No {} matches", search.kind.name), search.how_to_list());
            // Argo CD's API leaves out of a list what the login may not see.
            let may_be_hidden =
                argocd::access::is_route(reader) && reader.holds(Query::SeesAllApplications).found() != Some(true);
            vec![if may_be_hidden { Subject::Unknown(none) } else { Subject::Absent(none) }]
        }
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
        (true, true) if !reader.is_file() => Some(search.unknown("It has made no Applications", cluster.describe(set))),
        _ => Some(Subject::Object(set)),
    };
    members.into_iter().map(Subject::Object).chain(own).collect()
}
