//! Sends each query to the cluster, the kubeconfig or the program that has its answer.

use std::collections::BTreeSet;

use futures_util::future::join_all;

use super::git::Git;
use super::routes::{Fetcher, Route};
use super::sharing::Batch;
use super::sharing::watch_cache::Cacheable;
use super::{helm, sharing};
use crate::snapshot::{Answer, Cluster, Failure, Query, Question, Snapshot};

impl Fetcher {
    /// Fetches all of `wants` concurrently, and puts the answers into the snapshot. A read that fails is stored as
    /// `Answer::Unreadable`. Returns how many objects and answers came, by which a wait paces its polling.
    pub async fn fetch(&mut self, mut wants: BTreeSet<Query>, snapshot: &mut Snapshot) -> usize {
        let mut count = 0;
        while !wants.is_empty() {
            // Connect first: a credential plugin may wait for a person, and that must not count against a request's
            // timeout.
            for cluster in wants.iter().filter_map(Query::cluster) {
                self.connect(cluster).await;
            }
            let for_git = wants.extract_if(.., |query| query.is_for_git()).collect();
            let (batches, single) = sharing::batches(&wants, snapshot);
            let (batched, single, from_git) = tokio::join!(
                join_all(batches.iter().map(|batch| self.answer_batch(batch))),
                self.answer_each(&single),
                answer_from_git(&self.git, for_git, &snapshot.question),
            );
            let answers: Vec<_> = batched.into_iter().flatten().chain(single).chain(from_git).collect();
            wants = self.mend(&answers).await;
            for (query, answer) in answers {
                count += answer.objects().len().max(1);
                snapshot.insert(query, answer);
            }
            self.redactor.finish(snapshot);
        }
        count
    }

    pub fn context_names(&self) -> Vec<String> {
        self.contexts.iter().flat_map(|contexts| contexts.names()).map(str::to_owned).collect()
    }

    async fn answer_batch(&self, batch: &Batch<'_>) -> Vec<(Query, Answer)> {
        let answers = match self.route(&batch.scope.cluster) {
            Ok(Some(Route::Cluster(server))) => batch.answer(&server, &self.redactor).await,
            _ => Ok(None),
        };
        let queries = batch.queries.iter().copied().cloned();
        match answers {
            Ok(Some(answers)) => queries.zip(answers).collect(),
            Ok(None) => self.answer_each(&batch.queries).await,
            Err(failure) => queries.map(|query| (query, Answer::Unreadable(failure.clone()))).collect(),
        }
    }

    async fn answer_each(&self, queries: &[&Query]) -> Vec<(Query, Answer)> {
        let answer =
            async |query: &&Query| ((*query).clone(), self.answer(query).await.unwrap_or_else(Answer::Unreadable));
        join_all(queries.iter().map(answer)).await
    }

    async fn answer(&self, query: &Query) -> Result<Answer, Failure> {
        let contexts = self.contexts.as_ref().ok();
        let context = |name: Option<&str>| name.map_or(Answer::Absent, |name| Answer::Lines(vec![name.to_owned()]));
        match query {
            Query::ContextAt { server } => Ok(context(contexts.and_then(|contexts| contexts.at(server)))),
            Query::ContextNamed { name } => {
                Ok(context(contexts.filter(|contexts| contexts.has(name)).map(|_| name.as_str())))
            }
            Query::Manifest { index } => Ok(self.manifest(*index)),
            Query::LiveObject { cluster, manifest, namespace } => self.live_object(cluster, *manifest, namespace).await,
            Query::DryRun(dry_run) => self.dry_run(dry_run).await,
            Query::Helm(query) => helm::answer(query, &self.choice_for_helm()?, &self.redactor).await,
            Query::UserName { cluster } => self.user_name(cluster).await,
            _ => match self.route(query.cluster().unwrap_or(&Cluster::Home))? {
                Some(Route::Cluster(server)) => server.answer(query, &self.redactor).await,
                Some(Route::ArgoCd(argocd)) => argocd.answer(query, &self.redactor).await,
                None => Ok(Answer::Absent),
            },
        }
    }
}

/// Answers the queries for git when the objects come from a file.
pub async fn ask_git(wants: BTreeSet<Query>, snapshot: &mut Snapshot) {
    for (query, answer) in answer_from_git(&Git::default(), wants, &snapshot.question).await {
        snapshot.insert(query, answer);
    }
}

async fn answer_from_git(git: &Git, queries: BTreeSet<Query>, question: &Question) -> Vec<(Query, Answer)> {
    let answer = async |query: Query| {
        let answer = git.answer(&query, question).await.unwrap_or_else(Answer::Unreadable);
        (query, answer)
    };
    join_all(queries.into_iter().map(answer)).await
}

impl Fetcher {
    /// The wants that [`Self::fetch`] may answer from a watch cache. When they are fetched again, they are read from etcd.
    pub fn may_lag(&self, wants: &BTreeSet<Query>, snapshot: &Snapshot) -> BTreeSet<Query> {
        let is_for_api_server =
            |query: &&Query| query.cluster().is_some_and(|cluster| !self.is_through_argocd(cluster));
        Cacheable::among(wants, snapshot).0.into_keys().filter(is_for_api_server).cloned().collect()
    }
}
