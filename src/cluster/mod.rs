//! Answers a diagnosis's queries, from clusters, the kubeconfig, Argo CD's API and git.

mod argocd;
mod argocd_login;
mod direct;
mod discovery;
mod flags;
mod git;
mod http;
mod kubeconfig;
mod plugin;

use std::collections::{BTreeMap, BTreeSet};

pub use flags::Flags;
use futures_util::future::join_all;

use self::argocd::ArgoCd;
use self::direct::Direct;
use self::kubeconfig::Contexts;
use crate::snapshot::{Answer, Cause, Cluster, Failure, Origin, Query, Redactor, Snapshot, Via};

/// How many lines at the end of a log are read.
const LOG_LINES: &str = "100";

pub struct Fetcher {
    flags: Flags,
    via: Option<Via>,
    contexts: Result<Contexts, Failure>,
    redactor: Redactor,
    /// Each is set up once, so a credential plugin runs once.
    clusters: BTreeMap<Cluster, Result<Direct, Failure>>,
    /// The inner `None` is for no login.
    argocd: Option<Result<Option<ArgoCd>, Failure>>,
}

enum Route<'a> {
    Direct(&'a Direct),
    ArgoCd(&'a ArgoCd),
}

impl Fetcher {
    pub fn new(flags: Flags, via: Option<Via>, redactor: Redactor) -> Self {
        Self { contexts: Contexts::load(&flags), flags, via, redactor, clusters: BTreeMap::new(), argocd: None }
    }

    pub fn origin(&self) -> Origin {
        let contexts = self.contexts.as_ref().ok();
        let context = contexts.map(Contexts::current).unwrap_or_default().to_owned();
        Origin::Cluster { context, namespace: contexts.map_or("default".into(), Contexts::namespace) }
    }

    /// Fetches them all at once. A read that fails is an answer like any other.
    pub async fn fetch(&mut self, wants: BTreeSet<Query>, snapshot: &mut Snapshot) {
        // A credential plugin may wait for a person, which must not eat into the requests' time.
        wants.iter().filter_map(Query::cluster).for_each(|cluster| self.connect(cluster));
        let answers = join_all(wants.iter().map(|query| self.answer(query))).await;
        for (query, answer) in wants.into_iter().zip(answers) {
            snapshot.insert(query, answer.unwrap_or_else(Answer::Unreadable));
        }
    }

    /// The one write: asks Argo CD to look at an Application's source now, and waits until it has.
    pub async fn refresh(&self, namespace: &str, name: &str) -> Result<(), Failure> {
        match self.route(&Cluster::Home)? {
            Some(Route::Direct(direct)) => direct.refresh(namespace, name).await,
            Some(Route::ArgoCd(argocd)) => argocd.refresh(namespace, name).await,
            None => Ok(()),
        }
    }

    fn is_through_argocd(&self, cluster: &Cluster) -> bool {
        matches!((cluster, self.via), (Cluster::ArgoCd { .. }, _) | (Cluster::Home, Some(Via::Argocd)))
    }

    fn connect(&mut self, cluster: &Cluster) {
        if self.is_through_argocd(cluster) {
            self.argocd.get_or_insert_with(|| ArgoCd::connect(&self.flags));
        } else if !self.clusters.contains_key(cluster) {
            let config = self.contexts.as_ref().map_err(Failure::clone).and_then(|it| it.config(cluster, &self.flags));
            self.clusters.insert(cluster.clone(), config.and_then(|config| Direct::connect(config, &self.flags)));
        }
    }

    /// `None` for a destination that only an Argo CD login could reach, where there is none.
    fn route(&self, cluster: &Cluster) -> Result<Option<Route<'_>>, Failure> {
        if !self.is_through_argocd(cluster) {
            let direct = self.clusters.get(cluster).map(|direct| direct.as_ref().map_err(Failure::clone));
            return Ok(direct.transpose()?.map(Route::Direct));
        }
        match &self.argocd {
            Some(Ok(Some(argocd))) => Ok(Some(Route::ArgoCd(argocd))),
            Some(Err(failure)) => Err(failure.clone()),
            _ if *cluster == Cluster::Home => {
                Err(Failure::new(Cause::Login, "there is no Argo CD login; run argocd login"))
            }
            _ => Ok(None),
        }
    }

    async fn answer(&self, query: &Query) -> Result<Answer, Failure> {
        let contexts = self.contexts.as_ref().ok();
        let context = |name: Option<&str>| name.map_or(Answer::Absent, |name| Answer::Lines(vec![name.to_owned()]));
        match query {
            Query::ContextAt { server } => Ok(context(contexts.and_then(|contexts| contexts.at(server)))),
            Query::ContextNamed { name } => {
                Ok(context(contexts.filter(|contexts| contexts.has(name)).map(|_| name.as_str())))
            }
            _ if query.is_for_git() => git::answer(query),
            _ => match self.route(query.cluster().unwrap_or(&Cluster::Home))? {
                Some(Route::Direct(direct)) => direct.answer(query, &self.redactor).await,
                Some(Route::ArgoCd(argocd)) => argocd.answer(query, &self.redactor).await,
                None => Ok(Answer::Absent),
            },
        }
    }
}

/// Answers what a file cannot: the questions for git.
pub fn ask_git(wants: BTreeSet<Query>, snapshot: &mut Snapshot) {
    for query in wants {
        let answer = git::answer(&query);
        snapshot.insert(query, answer.unwrap_or_else(Answer::Unreadable));
    }
}
