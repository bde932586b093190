//! A cluster that holds the objects of a fixture or a case, and answers each query as its API server would.
//!
//! A file shows everything at once, and a recording answers only what was asked when it was made. Here a rule gets only
//! what it asks for, and any read can be made to fail.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rollout_why::testing::{
    Answer, Cluster, Failure, FailureKind, Kind, Object, Origin, Query, Question, Report, Scope, Selector, Snapshot,
    diagnose,
};
use serde_json::json;

use crate::recorded::{outline, plain_text};

/// No real diagnosis takes this many round trips.
const MOST_ROUNDS: usize = 30;

type Matcher = Rc<dyn Fn(&Query) -> bool>;

/// A clone is cheap, and shares the objects.
#[derive(Clone)]
pub struct SimulatedCluster {
    /// The time, the question and the context of a run. It holds no answers.
    start: Snapshot,
    contents: Rc<Contents>,
    is_crowded: bool,
    failures: Vec<(Matcher, Failure)>,
}

struct Contents {
    /// A recording's own answers are given where it has them. Only they hold logs, dry runs and what git said.
    saved: Snapshot,
    /// The answers that have been made from the objects. An object takes long to copy in an unoptimized build.
    made: RefCell<BTreeMap<Query, Rc<Answer>>>,
}

pub struct LiveRun {
    pub report: Report,
    /// What was asked for, by round trip.
    pub rounds: Vec<Vec<Query>>,
}

impl SimulatedCluster {
    /// An object that the recording or the file does not hold does not exist, except for the namespaces and nodes in use.
    pub fn of(saved: Snapshot) -> Self {
        let (origin, question) = match &saved.origin {
            Origin::Cluster { .. } => (saved.origin.clone(), saved.question.clone()),
            Origin::Dump(_) => {
                (Origin::Cluster { context: "simulated".into(), namespace: "default".into() }, live_question(&saved))
            }
        };
        let mut start = Snapshot::new(saved.time, question, origin);
        start.refreshes.clone_from(&saved.refreshes);
        let contents = Rc::new(Contents { saved, made: RefCell::default() });
        Self { start, contents, is_crowded: false, failures: Vec::new() }
    }

    /// Every namespace then has too many objects to list, so pods and events are read one owner at a time.
    pub fn crowded(self) -> Self {
        Self { is_crowded: true, ..self }
    }

    /// Each read of the kind gets a 403.
    pub fn forbid(self, kind: Kind) -> Self {
        self.fail(move |query| is_of_kind(query, &kind), Failure::new(FailureKind::Forbidden, "forbidden"))
    }

    /// Each read that matches gets a 503.
    pub fn unavailable_for(self, matches: impl Fn(&Query) -> bool + 'static) -> Self {
        self.fail(matches, Failure::new(FailureKind::Other, "503 Service Unavailable"))
    }

    pub fn fail(mut self, matches: impl Fn(&Query) -> bool + 'static, failure: Failure) -> Self {
        self.failures.push((Rc::new(matches), failure));
        self
    }

    /// Diagnoses, answers what the diagnosis wants, and diagnoses again until it wants no more.
    pub fn diagnose(&self) -> LiveRun {
        let (mut snapshot, mut rounds) = (self.start.clone(), Vec::new());
        loop {
            let diagnosis = diagnose(&snapshot);
            if diagnosis.wants.is_empty() {
                return LiveRun { report: diagnosis.report.unwrap(), rounds };
            }
            assert!(rounds.len() < MOST_ROUNDS, "the diagnosis keeps asking for {:?}", diagnosis.wants);
            snapshot.answers.extend(diagnosis.wants.iter().map(|query| self.answer(query)));
            rounds.push(diagnosis.wants.into_iter().collect());
        }
    }

    /// The answer, and the query under which a snapshot keeps it.
    fn answer(&self, query: &Query) -> (Query, Rc<Answer>) {
        let served_as = match query {
            Query::ListIfFew { scope } => Query::List { scope: scope.clone() },
            _ => query.clone(),
        };
        let answer = match self.failures.iter().find(|(matches, _)| matches(query)) {
            Some((_, failure)) => Answer::Unreadable(failure.clone()).into(),
            None => self.contents.answer(&served_as),
        };
        match (query, &*answer) {
            (Query::ListIfFew { .. }, Answer::Objects(_)) if self.is_crowded => {
                (query.clone(), Answer::Holds(false).into())
            }
            _ => (served_as, answer),
        }
    }
}

impl Contents {
    fn answer(&self, query: &Query) -> Rc<Answer> {
        if let Some(recorded) = self.saved.answers.get(query).or_else(|| self.refused_list(query)) {
            return recorded.clone();
        }
        let make = || query.scope().map_or_else(|| self.answer_without_scope(query), |scope| self.select(query, scope));
        self.made.borrow_mut().entry(query.clone()).or_insert_with(|| make().into()).clone()
    }

    /// Where the recorded list of a kind failed, so does any list of a part of it.
    fn refused_list(&self, query: &Query) -> Option<&Rc<Answer>> {
        let scope = query.scope().filter(|_| !matches!(query, Query::Get { .. }))?;
        self.saved.answers.get(&Query::List { scope: scope.clone() }).filter(|answer| answer.failure().is_some())
    }

    /// An object may come more than once.
    fn objects_in<'a>(&'a self, cluster: &'a Cluster) -> impl Iterator<Item = &'a Object> {
        let in_file = match &self.saved.origin {
            Origin::Dump(objects) if *cluster == Cluster::Home => objects.as_slice(),
            _ => &[],
        };
        let answers = self.saved.answers.iter().filter(move |(query, _)| query.cluster() == Some(cluster));
        answers.flat_map(|(_, answer)| answer.objects()).chain(in_file)
    }

    fn select(&self, query: &Query, scope: &Scope) -> Answer {
        if scope.kind == Kind::SECRET {
            return Answer::Unreadable(Failure::new(FailureKind::LeftOut, "this plugin never reads a Secret"));
        }
        let implied = self.implied_objects(scope);
        let of_kind: Vec<_> =
            implied.iter().chain(self.objects_in(&scope.cluster)).filter(|object| object.kind == scope.kind).collect();
        // A custom kind is served only if there is an object of it.
        let is_built_in =
            scope.kind.api().is_some() || !scope.kind.group.contains('.') || scope.kind.group.ends_with(".k8s.io");
        if of_kind.is_empty() && !is_built_in {
            return Answer::Absent;
        }
        // The API path of a kind without namespaces names none, so every scope holds its objects.
        let is_in_scope = |Object { meta, .. }: &Object| {
            scope.namespace.is_empty() || meta.namespace.is_empty() || meta.namespace == scope.namespace
        };
        let selected = of_kind.into_iter().filter(|object| is_in_scope(object) && is_selected(query, object));
        let found: BTreeMap<_, _> =
            selected.map(|object| ([&*object.meta.namespace, &object.meta.name], object)).collect();
        match query {
            Query::Get { .. } if found.is_empty() => Answer::Absent,
            Query::Names { .. } => Answer::Lines(found.keys().map(|parts| parts.join("/")).collect()),
            _ => Answer::Objects(found.into_values().cloned().collect()),
        }
    }

    /// What the saved objects cannot be without, and few runs read: their namespaces, and their pods' nodes. Where any Node
    /// was saved, one that was not is gone.
    fn implied_objects(&self, scope: &Scope) -> Vec<Object> {
        let objects = || self.objects_in(&scope.cluster);
        let (names, status): (BTreeSet<_>, _) = if scope.kind == Kind::NAMESPACE {
            (objects().map(|object| object.meta.namespace.clone()).collect(), json!({"phase": "Active"}))
        } else if scope.kind == Kind::NODE && objects().all(|object| object.kind != Kind::NODE) {
            let nodes = objects().filter_map(|object| Some(object.pod()?.spec.node_name.clone()));
            (nodes.collect(), json!({"conditions": [{"type": "Ready", "status": "True"}]}))
        } else {
            return Vec::new();
        };
        let object =
            |name| json!({"apiVersion": "v1", "kind": scope.kind, "metadata": {"name": name}, "status": status});
        names.into_iter().filter(|name| !name.is_empty()).map(object).map(Object::new).collect()
    }

    fn answer_without_scope(&self, query: &Query) -> Answer {
        match query {
            Query::Kind { word } => match self.objects_in(&Cluster::Home).find(|object| is_named(&object.kind, word)) {
                Some(object) => {
                    Answer::Kind { kind: object.kind.clone(), namespaced: !object.meta.namespace.is_empty() }
                }
                None => Answer::Absent,
            },
            Query::CustomKinds { only_namespaced } => {
                let objects = self.objects_in(&Cluster::Home).filter(|object| !object.kind.is_built_in());
                let in_reach = objects.filter(|object| !only_namespaced || !object.meta.namespace.is_empty());
                Answer::Lines(Vec::from_iter(in_reach.map(|object| object.kind.to_string()).collect::<BTreeSet<_>>()))
            }
            Query::Log { cluster, namespace, pod, .. } => {
                let is_the_pod = |Object { kind, meta, .. }: &Object| {
                    *kind == Kind::POD && meta.namespace == *namespace && meta.name == *pod
                };
                if self.objects_in(cluster).any(is_the_pod) { Answer::Lines(Vec::new()) } else { Answer::Absent }
            }
            Query::ContextAt { .. } | Query::ContextNamed { .. } | Query::ResourceHealth { .. } => Answer::Absent,
            _ => Answer::Unreadable(Failure::new(FailureKind::Other, "the simulated cluster has no answer")),
        }
    }
}

impl LiveRun {
    pub fn queries(&self) -> impl Iterator<Item = &Query> {
        self.rounds.iter().flatten()
    }

    pub fn asked_for(&self, kind: &Kind) -> bool {
        self.queries().any(|query| is_of_kind(query, kind))
    }

    /// `expected` is the verdict, and then `verdict code Kind/name` for each finding.
    #[track_caller]
    pub fn check(&self, expected: &[&str]) -> &Self {
        assert_eq!(outline(&self.report), expected, "\n{}", plain_text(&self.report));
        self
    }

    pub fn says(&self, words: &str) -> bool {
        json!(self.report).to_string().contains(words)
    }
}

/// A file needs no target, and a cluster does. Where the question names none, these are the targets of the file's report,
/// which must share a namespace.
fn live_question(file: &Snapshot) -> Question {
    if !file.question.targets.is_empty() {
        return file.question.clone();
    }
    let report = json!(diagnose(file).report.unwrap());
    let targets = report["targets"].as_array().unwrap();
    let as_asked = |target: &serde_json::Value| match &target["kind"] {
        kind if kind == "Namespace" => json!("namespace"),
        kind => json!({"named": {"prefix": kind, "name": target["name"]}}),
    };
    let in_namespace = targets.iter().filter_map(|target| target["namespace"].as_str()).find(|name| !name.is_empty());
    Question {
        targets: serde_json::from_value(targets.iter().map(as_asked).collect()).unwrap(),
        namespace: in_namespace.map(String::from).or(file.question.namespace.clone()),
        ..file.question.clone()
    }
}

fn is_of_kind(query: &Query, kind: &Kind) -> bool {
    query.scope().is_some_and(|scope| scope.kind == *kind)
}

/// Applies the query's field selector and label selector.
fn is_selected(query: &Query, object: &Object) -> bool {
    if let Query::EventsAbout { name, .. } = query {
        return object.event().is_some_and(|event| event.involved_object.name == *name);
    }
    let matches = |selector| Selector::parse(selector).is_some_and(|selector| selector.matches(&object.meta.labels));
    query.name().is_none_or(|name| object.meta.name == name)
        && query.selector().is_none_or(|selector| selector.is_empty() || matches(selector))
}

/// Whether kubectl would take the word for the kind. A real server knows the plural, and here it is a guess.
fn is_named(kind: &Kind, word: &str) -> bool {
    let (word, singular) = (word.to_lowercase(), kind.name.to_lowercase());
    let (name, group) = word.split_once('.').unwrap_or((&word, ""));
    let forms =
        [format!("{singular}s"), format!("{singular}es"), format!("{}ies", singular.trim_end_matches('y')), singular];
    kind.is_spelt(&word) || forms.iter().any(|form| form == name) && kind.group.starts_with(group)
}
