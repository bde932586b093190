//! The route through Argo CD's API. It sees only an Application's tree, so "not returned" is not "absent".

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::try_join_all;
use http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::feed::Feed;
use super::http::Http;
use super::log::{LOG_LINES, log_answer};
use super::port_forward::Tunnel;
use super::response::{JSON, parse, segment, with_query};
use super::transport::Lines;
use crate::model::application::Id;
use crate::model::json::{items, text};
use crate::model::{Kind, hook};
use crate::snapshot::redact::GLOBAL_PROJECTS;
use crate::snapshot::{Answer, Cluster, Failure, FailureKind, Query, Redactor, Scope};

/// The health of resources is a second opinion, and may be asked of a login that the user did not mean to use. It is not worth a
/// long wait for a server that is out of reach.
const HEALTH_TIMEOUT: Duration = Duration::from_secs(3);

type Tree = OnceCell<Result<Vec<Node>, Failure>>;

pub struct ArgoCd {
    http: Http,
    tunnel: Option<Tunnel>,
    trees: RefCell<BTreeMap<Cluster, Rc<Tree>>>,
    /// By name. A login may see a global project through its own project without having the right to get it.
    global_projects: RefCell<BTreeMap<String, Value>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Node {
    #[serde(flatten)]
    id: Id,
    version: String,
    /// Empty for a resource that is wanted but not in the cluster.
    uid: String,
    parent_refs: Vec<Node>,
    /// Null for a kind that Argo CD has no health check for.
    health: Value,
}

impl Node {
    fn is_under(&self, is_owner: impl Fn(&str) -> bool) -> bool {
        self.parent_refs.iter().any(|parent| is_owner(&parent.uid))
    }
}

/// The items of a list. A 404 arrives here as null. It means that the server is not Argo CD, not that the list is
/// empty.
fn listed(mut list: Value) -> Result<Vec<Value>, Failure> {
    match list.get_mut("items").map(Value::take) {
        Some(Value::Array(items)) => Ok(items),
        _ if list.is_object() => Ok(Vec::new()),
        _ => Err(Failure::new(FailureKind::Other, "the server has no Argo CD API at this address")),
    }
}

fn out_of_sight() -> Failure {
    Failure::new(FailureKind::LeftOut, "Argo CD's API shows only an Application's own tree")
}

impl ArgoCd {
    pub fn new(http: Http, tunnel: Option<Tunnel>) -> Self {
        Self { http, tunnel, trees: RefCell::default(), global_projects: RefCell::default() }
    }

    pub fn has_lost_tunnel(&self) -> bool {
        self.tunnel.as_ref().is_some_and(Tunnel::has_closed)
    }

    pub fn forget(&self) {
        self.trees.take();
    }

    /// Streams the changes to Applications. Argo CD sends nothing here when only a pod or an Event changes.
    pub async fn watch(&self, feed: &Feed) -> Result<Lines, Failure> {
        let parameters = [
            ("appNamespace", &*feed.scope.namespace),
            ("name", feed.name.as_deref().unwrap_or_default()),
            ("selector", feed.selector.as_deref().unwrap_or_default()),
            (
                "fields",
                "result.type,result.application.metadata.name,result.application.metadata.namespace,result.application.metadata.labels",
            ),
        ];
        self.http.stream(&with_query("/api/v1/stream/applications", &parameters), JSON).await.map(Lines::from)
    }

    pub async fn refresh(&self, namespace: &str, name: &str) -> Result<(), Failure> {
        self.forget();
        self.get(&format!("applications/{}", segment(name)), &[("appNamespace", namespace), ("refresh", "normal")])
            .await
            .map(drop)
    }

    pub async fn answer(&self, query: &Query, redactor: &Redactor) -> Result<Answer, Failure> {
        let (scope, name) = match query {
            Query::Log { cluster, namespace, pod, container, previous } => {
                let parameters = [
                    ("namespace", &**namespace),
                    ("podName", pod),
                    ("container", container),
                    ("tailLines", LOG_LINES),
                    ("previous", &previous.to_string()),
                ];
                return self.log(cluster, &parameters, redactor).await;
            }
            Query::ChangedHooks { cluster, from, to } => {
                let (before, after) = tokio::try_join!(self.hooks(cluster, from), self.hooks(cluster, to))?;
                let changed = after.into_iter().filter(|(title, manifest)| before.get(title) != Some(manifest));
                return Ok(Answer::Lines(changed.map(|(title, _)| title).collect()));
            }
            Query::ResourceHealth { cluster } => return self.health(cluster, redactor).await,
            Query::SeesAllApplications => return Ok(Answer::Holds(self.sees_all().await)),
            _ => (query.scope().ok_or_else(out_of_sight)?, query.name().unwrap_or_default()),
        };
        let values = match &scope.cluster {
            _ if scope.kind == Kind::SECRET => return Err(out_of_sight()),
            _ if scope.kind == Kind::APPLICATION => self.applications(query, scope, name).await?,
            _ if scope.kind == Kind::APPLICATION_SET => {
                listed(self.get("applicationsets", &[("appsetNamespace", &scope.namespace)]).await?)?
            }
            _ if scope.kind == Kind::APP_PROJECT => vec![self.project(name).await?],
            Cluster::ArgoCd { .. } => self.in_tree(query, scope, name).await?,
            _ => return Err(out_of_sight()),
        };
        let is_wanted = |value: &Value| value.is_object() && (name.is_empty() || value["metadata"]["name"] == name);
        let objects = values.into_iter().filter(is_wanted).map(|mut value| {
            if value["kind"].is_null() {
                value["kind"] = scope.kind.name.as_ref().into();
                value["apiVersion"] = if scope.kind == Kind::EVENT { "v1" } else { "argoproj.io/v1alpha1" }.into();
            }
            redactor.object(value)
        });
        Ok(match query {
            Query::Names { .. } => {
                Answer::Lines(objects.map(|object| format!("{}/{}", object.meta.namespace, object.meta.name)).collect())
            }
            _ => Answer::Objects(objects.collect()),
        })
    }

    /// Argo CD leaves out of a list what the login may not see. So an Application counts as missing only if the login
    /// may see all of them.
    async fn applications(&self, query: &Query, scope: &Scope, name: &str) -> Result<Vec<Value>, Failure> {
        let fields =
            if let Query::Names { .. } = query { "metadata,items.metadata.name,items.metadata.namespace" } else { "" };
        let selector = query.selector().unwrap_or_default();
        let parameters =
            [("appNamespace", &*scope.namespace), ("name", name), ("selector", selector), ("fields", fields)];
        let found = match self.get("applications", &parameters).await {
            Err(failure) if failure.cause == FailureKind::Forbidden && !name.is_empty() => Vec::new(),
            list => listed(list?)?,
        };
        if found.is_empty() && !name.is_empty() && !self.sees_all().await {
            let why = "it does not exist, or this Argo CD login may not see it; Argo CD does not say which";
            return Err(Failure::new(FailureKind::Forbidden, why));
        }
        Ok(found)
    }

    /// The manifests of the hooks that a sync of this revision runs, by `Kind/name`. They never leave this module.
    async fn hooks(&self, cluster: &Cluster, revision: &str) -> Result<BTreeMap<String, Value>, Failure> {
        let rendered = self.of_application(cluster, "/manifests", &[("revision", revision)]).await?;
        let manifests =
            items(&rendered["manifests"]).iter().filter_map(|json| serde_json::from_str::<Value>(json.as_str()?).ok());
        let runs_in_sync =
            |manifest: &Value| hook::phase(&manifest["metadata"]["annotations"]).is_some_and(|phase| phase.is_some());
        let title = |manifest: &Value| {
            format!(
                "{}/{}{}",
                text(&manifest["kind"]),
                text(&manifest["metadata"]["name"]),
                text(&manifest["metadata"]["generateName"])
            )
        };
        if rendered.is_object() {
            Ok(manifests.filter(runs_in_sync).map(|manifest| (title(&manifest), manifest)).collect())
        } else {
            Err(out_of_sight())
        }
    }

    /// From version 3 on, Argo CD keeps the health of each resource only in the tree.
    async fn health(&self, cluster: &Cluster, redactor: &Redactor) -> Result<Answer, Failure> {
        let tree = self.tree(cluster);
        let nodes = tokio::time::timeout(HEALTH_TIMEOUT, tree.get_or_init(|| self.nodes(cluster))).await;
        let nodes =
            nodes.map_err(|_| Failure::new(FailureKind::Unreachable, format!("no answer in {HEALTH_TIMEOUT:?}")))?;
        let line = |Node { uid, health, .. }: &Node| {
            let message = redactor.log(text(&health["message"])).join(" ");
            Some(format!("{uid} {} {message}", health["status"].as_str()?))
        };
        let is_managed = |node: &&Node| !node.uid.is_empty() && node.parent_refs.is_empty();
        Ok(Answer::Lines(nodes.as_ref().map_err(Failure::clone)?.iter().filter(is_managed).filter_map(line).collect()))
    }

    fn tree(&self, cluster: &Cluster) -> Rc<Tree> {
        self.trees.borrow_mut().entry(cluster.clone()).or_default().clone()
    }

    async fn sees_all(&self) -> bool {
        self.get("account/can-i/applications/get/*/*", &[]).await.is_ok_and(|answer| answer["value"] == "yes")
    }

    /// A project, with the names of the global projects that apply to it in the form that `argocd-cm` has them in. The
    /// API does not show that ConfigMap, and has a call of its own instead:
    /// <https://github.com/argoproj/argo-cd/blob/v3.4.0/server/project/project.proto>
    async fn project(&self, name: &str) -> Result<Value, Failure> {
        let paths = ["", "/globalprojects"].map(|part| format!("projects/{}{part}", segment(name)));
        let (project, global) = tokio::join!(self.get(&paths[0], &[]), self.get(&paths[1], &[]));
        let mut known = self.global_projects.borrow_mut();
        let mut project = project.or_else(|failure| known.get(name).cloned().ok_or(failure))?;
        let global = global.and_then(listed).unwrap_or_default();
        let named =
            global.iter().filter_map(|value| Some((value["metadata"]["name"].as_str()?.to_owned(), value.clone())));
        known.extend(named.clone());
        if let Some(fields) = project.as_object_mut().filter(|_| !global.is_empty()) {
            let entries = named.map(|(name, _)| json!({"projectName": name, "labelSelector": {}}));
            fields.insert(GLOBAL_PROJECTS.into(), entries.collect());
        }
        Ok(project)
    }

    /// Reads objects of the Application's resource tree. The API cannot list them, so each costs a request.
    async fn in_tree(&self, query: &Query, scope: &Scope, name: &str) -> Result<Vec<Value>, Failure> {
        let tree = self.tree(&scope.cluster);
        let all = tree.get_or_init(|| self.nodes(&scope.cluster)).await.as_ref().map_err(Failure::clone)?;
        let owners: BTreeSet<_> = match query {
            Query::Under { owner, .. } => all
                .iter()
                .filter(|node| node.is_under(|uid| uid == owner))
                .map(|node| &*node.uid)
                .chain([&**owner])
                .collect(),
            _ => BTreeSet::new(),
        };
        let is_asked_for = |node: &&Node| match query {
            Query::Under { .. } => node.is_under(|uid| owners.contains(uid)),
            Query::EventsAbout { name, .. } => node.id.name == *name,
            _ => true,
        };
        let nodes = all.iter().filter(|node| node.id.namespace == scope.namespace || node.id.namespace.is_empty());
        let nodes = nodes.filter(is_asked_for);
        if scope.kind == Kind::EVENT {
            let may_matter = |node: &&Node| !node.uid.is_empty() && !node.id.kind().is_plain_config();
            let lists = try_join_all(nodes.filter(may_matter).map(|node| async {
                let parameters = [
                    ("resourceNamespace", &*node.id.namespace),
                    ("resourceName", &node.id.name),
                    ("resourceUID", &node.uid),
                ];
                self.of_application(&scope.cluster, "/events", &parameters).await
            }));
            return Ok(lists.await?.iter().flat_map(|list| items(&list["items"])).cloned().collect());
        }
        let nodes: Vec<_> =
            nodes.filter(|node| node.id.kind() == scope.kind && (name.is_empty() || node.id.name == name)).collect();
        if nodes.is_empty() && !name.is_empty() {
            return Err(out_of_sight());
        }
        try_join_all(nodes.into_iter().filter(|node| !node.uid.is_empty()).map(|Node { id, version, .. }| async move {
            let parameters = [
                ("group", &*id.group),
                ("version", version),
                ("kind", &id.kind),
                ("namespace", &id.namespace),
                ("resourceName", &id.name),
            ];
            let answer = self.of_application(&scope.cluster, "/resource", &parameters).await?;
            parse(answer["manifest"].as_str().unwrap_or("null").as_bytes())
        }))
        .await
    }

    /// The live tree, and the resources that the Application wants.
    async fn nodes(&self, cluster: &Cluster) -> Result<Vec<Node>, Failure> {
        let (tree, application) = tokio::try_join!(
            self.of_application(cluster, "/resource-tree", &[]),
            self.of_application(cluster, "", &[])
        )?;
        if !tree.is_object() {
            return Err(Failure::new(FailureKind::Other, "Argo CD has no tree for the Application"));
        }
        Ok(items(&tree["nodes"])
            .iter()
            .chain(items(&application["status"]["resources"]))
            .filter_map(|node| Node::deserialize(node).ok())
            .collect())
    }

    async fn log(
        &self,
        cluster: &Cluster,
        parameters: &[(&str, &str)],
        redactor: &Redactor,
    ) -> Result<Answer, Failure> {
        let Some(body) = self.http.get(&application_path(cluster, "/logs", parameters)?, JSON).await?.found()? else {
            return Ok(Answer::Absent);
        };
        let entries = serde_json::Deserializer::from_slice(&body).into_iter::<Value>().map_while(Result::ok);
        let lines: Vec<_> =
            entries.filter_map(|entry| entry["result"]["content"].as_str().map(str::to_owned)).collect();
        // Argo CD sends the kubelet's error as a line of the log, with status 200.
        let is_error = |line: &&String| {
            lines.len() <= 2
                && (line.contains("is waiting to start") || line.starts_with("previous terminated container"))
        };
        match lines.first().filter(is_error) {
            Some(error) => Err(Failure::new(FailureKind::Other, error)),
            None => log_answer(&lines.join("\n"), redactor),
        }
    }

    async fn of_application(
        &self,
        cluster: &Cluster,
        part: &str,
        parameters: &[(&str, &str)],
    ) -> Result<Value, Failure> {
        self.json(&application_path(cluster, part, parameters)?).await
    }

    async fn get(&self, path: &str, parameters: &[(&str, &str)]) -> Result<Value, Failure> {
        self.json(&with_query(&format!("/api/v1/{path}"), parameters)).await
    }

    /// Returns null for a 404, and for a resource that has left the tree since the tree was read.
    async fn json(&self, path: &str) -> Result<Value, Failure> {
        let response = self.http.get(path, JSON).await?;
        if response.status == StatusCode::BAD_REQUEST && response.message().contains("not found as part of") {
            return Ok(Value::Null);
        }
        response.found()?.map_or(Ok(Value::Null), |body| parse(&body))
    }
}

fn application_path(cluster: &Cluster, part: &str, parameters: &[(&str, &str)]) -> Result<String, Failure> {
    let Cluster::ArgoCd { namespace, application } = cluster else { return Err(out_of_sight()) };
    Ok(with_query(
        &format!("/api/v1/applications/{}{part}", segment(application)),
        &[parameters, &[("appNamespace", namespace)]].concat(),
    ))
}
