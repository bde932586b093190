//! Chooses the route to each cluster: the built-in client, kubectl or Argo CD's API. When a route fails, it hands the
//! cluster over to kubectl or renews the login.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::api_server::ApiServer;
use super::argocd::ArgoCd;
use super::argocd_login::{ArgoCdFlags, Login};
use super::git::Git;
use super::http::{Http, Protocol, is_tls_failure};
use super::kubeconfig::{Choice, Contexts};
use super::kubectl::Kubectl;
use super::port_forward::Tunnel;
use super::response::is_unauthorized;
use super::transport::Transport;
use super::{Flags, plugin, trace};
use crate::snapshot::{Answer, Cluster, Failure, FailureKind, Origin, Query, Redactor, Via};

/// A destination's credential plugin that has failed is not run again for this long, since it may open a browser.
const REST: Duration = Duration::from_secs(60);

/// The flags that say how to connect and log in.
#[derive(Clone, Default)]
pub struct Access {
    pub flags: Flags,
    pub argocd: ArgoCdFlags,
    pub via: Option<Via>,
    /// Whether an Argo CD login comes before the kubeconfig.
    pub prefers_argocd: bool,
    /// `--publish` writes to the API server, so an Argo CD login is then only for destinations.
    pub publishes: bool,
}

pub struct Fetcher {
    access: Access,
    pub(super) contexts: Result<Contexts, Failure>,
    pub(super) redactor: Redactor,
    pub(super) git: Git,
    pub(super) manifests: super::dry_run::manifests::Manifests,
    /// The connection to each cluster. Each is opened once, so that its credential plugin runs once. Everything that is
    /// read through Argo CD's API shares the key [`Self::argocd_cluster`].
    links: BTreeMap<Cluster, Link>,
    /// The clusters that kubectl has taken over.
    by_kubectl: BTreeSet<Cluster>,
    tell: Box<dyn Fn(&str)>,
}

#[derive(Clone)]
pub enum Route {
    Cluster(Rc<ApiServer>),
    ArgoCd(Rc<ArgoCd>),
}

struct Link {
    /// `Ok(None)` if the route is Argo CD's API and there is no login for it.
    route: Result<Option<Route>, Failure>,
    login: Standing,
    opened: Instant,
}

/// What the server has made of a link's credentials so far.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Untried,
    Accepted,
    Renewed,
    Refused,
}

impl Route {
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Cluster(one), Self::Cluster(other)) => Rc::ptr_eq(one, other),
            (Self::ArgoCd(one), Self::ArgoCd(other)) => Rc::ptr_eq(one, other),
            _ => false,
        }
    }
}

impl Fetcher {
    /// `tell` is given a line when kubectl takes over.
    pub async fn new(mut access: Access, redactor: Redactor, tell: Box<dyn Fn(&str)>) -> Result<Self, String> {
        access.flags.tidy()?;
        access.argocd.tidy()?;
        trace::set_tracing(access.flags.verbosity > 0);
        let (mut contexts, mut by_kubectl) = (Contexts::load(&access.flags), BTreeSet::new());
        if let (Err(failure), None | Some(Via::Kubectl)) = (&contexts, access.via)
            && let Some(viewed) = Contexts::as_kubectl_sees_them(&access.flags).await
        {
            access.via.is_none().then(|| tell(&taking_over(failure)));
            by_kubectl.extend(viewed.names().map(|name| Cluster::Context(name.into())).chain([Cluster::Home]));
            contexts = Ok(viewed);
        }
        let has_no_kubeconfig = contexts.as_ref().is_ok_and(Contexts::lead_nowhere);
        // A broken login counts as a login, so that its error is reported. Falling back on the kubeconfig could
        // diagnose an Application of the same name in another Argo CD.
        let has_login = || !matches!(Login::load(&access.argocd), Ok(None));
        let may_choose = access.via.is_none() && (!access.flags.name_a_cluster() || access.argocd.forward_a_port());
        if may_choose && !access.publishes && (access.prefers_argocd || has_no_kubeconfig) && has_login() {
            access.via = Some(Via::Argocd);
        }
        Ok(Self {
            access,
            contexts,
            redactor,
            git: Git::default(),
            manifests: Default::default(),
            links: BTreeMap::new(),
            by_kubectl,
            tell,
        })
    }

    /// The route that was asked for, or Argo CD's if that was chosen.
    pub fn via(&self) -> Option<Via> {
        self.access.via
    }

    pub fn origin(&self) -> Origin {
        let contexts = self.contexts.as_ref().ok().filter(|_| !self.is_through_argocd(&Cluster::Home));
        let context = contexts.map(Contexts::current).unwrap_or_default().to_owned();
        let namespace = if self.is_through_argocd(&Cluster::Home) { "" } else { "default" };
        Origin::Cluster { context, namespace: contexts.map_or(namespace.into(), Contexts::namespace) }
    }

    /// Drops cached discovery and resource trees, and the links that have failed. A wait calls this before it reads
    /// again.
    pub fn forget(&mut self) {
        self.links.retain(|cluster, link| match &link.route {
            Ok(Some(Route::ArgoCd(argocd))) if argocd.has_lost_tunnel() => false,
            Ok(_) => link.login != Standing::Refused,
            Err(failure) => {
                failure.cause == FailureKind::Login && *cluster != Cluster::Home && link.opened.elapsed() < REST
            }
        });
        for route in self.links.values().filter_map(|link| link.route.as_ref().ok()?.as_ref()) {
            match route {
                Route::Cluster(server) => server.forget(),
                Route::ArgoCd(argocd) => argocd.forget(),
            }
        }
    }

    pub(super) fn is_through_argocd(&self, cluster: &Cluster) -> bool {
        matches!((cluster, self.access.via), (Cluster::ArgoCd { .. }, _) | (Cluster::Home, Some(Via::Argocd)))
    }

    /// The key of the one link to Argo CD's API, whichever Application is read through it.
    pub(super) fn argocd_cluster(&self) -> Cluster {
        if self.is_through_argocd(&Cluster::Home) {
            Cluster::Home
        } else {
            Cluster::ArgoCd { namespace: String::new(), application: String::new() }
        }
    }

    fn key(&self, cluster: &Cluster) -> Cluster {
        if self.is_through_argocd(cluster) { self.argocd_cluster() } else { cluster.clone() }
    }

    /// `None` for a destination that only an Argo CD login could reach, where there is none.
    pub(super) fn route(&self, cluster: &Cluster) -> Result<Option<Route>, Failure> {
        match self.links.get(&self.key(cluster)).map_or(Ok(None), |link| link.route.clone())? {
            None if *cluster == Cluster::Home => {
                Err(Failure::new(FailureKind::Login, "there is no Argo CD login; run argocd login"))
            }
            route => Ok(route),
        }
    }

    /// The server and the user of the home cluster, once the login to it has worked.
    pub(super) fn choice_for_helm(&self) -> Result<Choice, Failure> {
        if let Some(Route::ArgoCd(_)) = self.route(&Cluster::Home)? {
            return Err(Failure::new(FailureKind::LeftOut, "helm cannot read through Argo CD's API"));
        }
        self.contexts.as_ref().map_err(Failure::clone)?.choose(&Cluster::Home, &self.access.flags)
    }

    pub(super) fn open_route(&self, cluster: &Cluster) -> Option<Route> {
        self.route(cluster).ok().flatten()
    }

    pub(super) async fn connect(&mut self, cluster: &Cluster) {
        let key = self.key(cluster);
        if !self.links.contains_key(&key) {
            let route = self.open(&key, false).await;
            self.links.insert(key, Link { route, login: Standing::Untried, opened: Instant::now() });
        }
    }

    async fn open(&mut self, cluster: &Cluster, renew: bool) -> Result<Option<Route>, Failure> {
        let timeout = self.access.flags.timeout();
        if self.is_through_argocd(cluster) {
            let Some(mut login) = Login::load(&self.access.argocd)? else { return Ok(None) };
            if renew {
                login.renew(timeout).await;
            }
            let mut tunnel = None;
            if let Some(forward) = &login.forward {
                login.use_local_port(tunnel.insert(Tunnel::open(forward, &self.access.flags).await?).port)?;
            }
            // Argo CD's server takes every HTTP/2 connection for gRPC.
            let http = Http::new(login.config, Protocol::Http1, timeout)?;
            return Ok(Some(Route::ArgoCd(Rc::new(ArgoCd::new(http, tunnel)))));
        }
        let choice = self.contexts.as_ref().map_err(Failure::clone)?.choose(cluster, &self.access.flags)?;
        let mut http = None;
        if self.access.via != Some(Via::Kubectl) && !self.by_kubectl.contains(cluster) {
            match direct(&choice).await {
                Err(failure) if failure.cause == FailureKind::Kubeconfig && self.hand_over(cluster, &failure).await => {
                }
                result => http = Some(Box::new(result?)),
            }
        }
        let transport = match http {
            Some(http) => Transport::Direct(http),
            None => Transport::Kubectl(Box::new(Kubectl::new(&choice).await?)),
        };
        Ok(Some(Route::Cluster(Rc::new(ApiServer::new(transport, timeout)))))
    }

    /// Hands the cluster over to kubectl, if that is installed and `--via` allows it. Returns whether it did. kubectl
    /// checks certificates itself, so no check is lost.
    async fn hand_over(&mut self, cluster: &Cluster, failure: &Failure) -> bool {
        let is_possible = self.access.via.is_none() && super::kubeconfig::view(&self.access.flags).await.is_ok();
        if is_possible {
            (self.tell)(&taking_over(failure));
            self.by_kubectl.insert(cluster.clone());
        }
        is_possible
    }

    /// Reopens each link whose failure may be cured by a new login or by kubectl. Returns the queries to ask again.
    pub(super) async fn mend(&mut self, answers: &[(Query, Answer)]) -> BTreeSet<Query> {
        let mut by_link = BTreeMap::<_, Vec<_>>::new();
        for (query, answer) in answers {
            if let Some(cluster) = query.cluster() {
                by_link.entry(self.key(cluster)).or_default().push((query, answer.failure()));
            }
        }
        let mut again = BTreeSet::new();
        for (cluster, outcomes) in by_link {
            let failures: Vec<_> = outcomes.iter().filter_map(|(_, failure)| *failure).collect();
            if self.mend_link(&cluster, &failures, failures.len() < outcomes.len()).await {
                again.extend(
                    outcomes.iter().filter(|(_, failure)| failure.is_some()).map(|(query, _)| (*query).clone()),
                );
            }
        }
        again
    }

    async fn mend_link(&mut self, cluster: &Cluster, failures: &[&Failure], was_answered: bool) -> bool {
        let Some(Link { route: Ok(Some(route)), login, .. }) = self.links.get_mut(cluster) else { return false };
        let is_direct = matches!(route, Route::Cluster(server) if server.is_direct());
        let login = if failures.iter().any(|failure| is_unauthorized(failure)) {
            // Credentials that never worked are not renewed, since a credential plugin has only just given them. The
            // exception is the token that the argocd CLI saved, which may have expired before this run.
            let may_be_old = *login == Standing::Untried && matches!(route, Route::ArgoCd(_));
            if *login != Standing::Accepted && !may_be_old {
                *login = Standing::Refused;
                return false;
            }
            Standing::Renewed
        } else {
            if was_answered {
                *login = Standing::Accepted;
            }
            match failures.iter().find(|failure| is_direct && is_tls_failure(failure)) {
                Some(failure) if self.hand_over(cluster, failure).await => Standing::Untried,
                _ => return false,
            }
        };
        let route = self.open(cluster, login == Standing::Renewed).await;
        self.links.insert(cluster.clone(), Link { route, login, opened: Instant::now() });
        true
    }
}

async fn direct(choice: &Choice) -> Result<Http, Failure> {
    let (mut config, timeout) = (choice.config()?, choice.flags.timeout());
    plugin::log_in(&mut config.auth_info, timeout).await?;
    Http::new(config, Protocol::Http2, timeout)
}

fn taking_over(failure: &Failure) -> String {
    format!("reading through kubectl, since the built-in client cannot use this kubeconfig: {}", failure.why)
}
