//! The manifests of a preflight, and how and when a deployer would apply each.

use std::collections::BTreeMap;

use serde_json::Value;

use super::obstacles::Obstacles;
use crate::diagnose::read::{ClusterView, Lookup};
use crate::model::json::{items, text};
use crate::model::{Application, Kind, Object, Typed, hook};
use crate::report::Reference;
use crate::snapshot::Query;
use crate::snapshot::preflight::is_secret;

/// The groups of Kubernetes' own in which the kinds that a change may hold have no namespace.
const GROUPS_WITHOUT_NAMESPACES: [&str; 6] = [
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "apiregistration.k8s.io",
    "node.k8s.io",
    "scheduling.k8s.io",
    "storage.k8s.io",
];

/// More manifests than this are not tried. It also bounds the work for a damaged recording that claims a vast count.
const MOST_MANIFESTS: usize = 20_000;

pub struct ChangeSet<'a> {
    pub cluster: ClusterView<'a>,
    pub all: Vec<Manifest<'a>>,
    /// The positions in `all` of what is applied, by kind, namespace and name.
    positions: BTreeMap<Kind, BTreeMap<(String, String), usize>>,
    /// Those of the Application, if one is the target.
    sync_options: Vec<String>,
}

pub struct Manifest<'a> {
    /// Its position in the input, by which a query names it.
    pub index: usize,
    object: &'a Object,
    pub value: Value,
    /// Where it is tried, if its kind has namespaces.
    pub namespace: String,
    /// A hook is created anew for each rollout.
    pub is_hook: bool,
    /// False for a hook that a rollout does not run, such as a Helm test.
    pub is_applied: bool,
    /// The phase and the wave. A deployer waits for one wave before it applies the next.
    pub order: (i8, i64),
}

impl<'a> ChangeSet<'a> {
    pub fn read(
        cluster: ClusterView<'a>,
        count: usize,
        application: Option<Typed<'a, Application>>,
        obstacles: &mut Obstacles,
    ) -> Self {
        let reader = cluster.reader;
        // Beside an Application, -n says where the Application is.
        let namespace = match application {
            Some(app) => app.view.spec.destination.namespace.as_str(),
            None => reader.question().namespace.as_deref().unwrap_or(reader.default_namespace()),
        };
        let namespace = if namespace.is_empty() { "default" } else { namespace };
        let mut change = Self { cluster, all: Vec::new(), positions: BTreeMap::new(), sync_options: Vec::new() };
        for index in 0..count.min(MOST_MANIFESTS) {
            match reader.objects(Query::Manifest { index }) {
                Lookup::Found([object]) => change.add(Manifest::new(index, object, namespace)),
                _ => obstacles.untried("a manifest", "it is not in the recording"),
            }
        }
        if count > MOST_MANIFESTS {
            obstacles.untried("the last manifests", format!("there are more than the limit of {MOST_MANIFESTS}"));
        }
        let spec = application.map(|app| app.object.to_value()["spec"].take()).unwrap_or_default();
        change.sync_options =
            items(&spec["syncPolicy"]["syncOptions"]).iter().map(|item| text(item).to_owned()).collect();
        change
    }

    /// Of two manifests for one object, the later one counts.
    fn add(&mut self, manifest: Manifest<'a>) {
        let mut position = self.all.len();
        if manifest.is_applied {
            let name = if manifest.has_name() { manifest.name().to_owned() } else { format!("/{}", manifest.index) };
            let of_kind = self.positions.entry(manifest.kind().clone()).or_default();
            position = *of_kind.entry((manifest.own_namespace().to_owned(), name)).or_insert(position);
        }
        match self.all.get_mut(position) {
            Some(earlier) => *earlier = manifest,
            None => self.all.push(manifest),
        }
    }

    pub fn applied(&self) -> impl Iterator<Item = &Manifest<'a>> {
        self.all.iter().filter(|manifest| manifest.is_applied)
    }

    pub fn of_kind(&self, kind: &Kind) -> impl Iterator<Item = &Manifest<'a>> + use<'_, 'a> {
        self.positions.get(kind).into_iter().flat_map(BTreeMap::values).map(|position| &self.all[*position])
    }

    pub fn find(&self, kind: &Kind, namespace: &str, name: &str) -> Option<&Manifest<'a>> {
        let namespace = if has_namespaces(kind) { namespace } else { "" };
        self.all.get(*self.positions.get(kind)?.get(&(namespace.to_owned(), name.to_owned()))?)
    }

    pub fn get(&self, kind: &Kind, namespace: &str, name: &str) -> Lookup<&'a Object> {
        let namespace = if has_namespaces(kind) { namespace } else { "" };
        self.cluster.reader.get(&self.cluster.scope(kind.clone(), namespace), name)
    }

    pub fn list(&self, kind: Kind, namespace: &str) -> Lookup<&'a [Object]> {
        self.cluster.reader.list(&self.cluster.scope(kind, namespace))
    }

    /// The manifest's object as it is in the cluster now.
    pub fn live(&self, manifest: &Manifest<'_>) -> Lookup<&'a Object> {
        let version = text(&manifest.value["apiVersion"]).rsplit('/').next().unwrap_or_default();
        let scope = self.cluster.scope(manifest.kind().clone(), manifest.own_namespace()).in_version(version);
        if manifest.has_name() { self.cluster.reader.get(&scope, manifest.name()) } else { Lookup::Absent }
    }

    pub fn reference(&self, manifest: &Manifest<'_>) -> Reference {
        self.cluster.reference_to(manifest.kind(), manifest.own_namespace(), manifest.name())
    }

    /// Whether one of Argo CD's sync options, such as `Force=true`, is set on the manifest or on the Application.
    pub fn has_option(&self, manifest: &Manifest<'_>, option: &str) -> bool {
        let own = words(manifest.annotation("argocd.argoproj.io/sync-options"));
        own.chain(self.sync_options.iter().map(String::as_str)).any(|text| text == option)
    }

    /// Whether the deployer is told to delete the object and create it again where it cannot be updated.
    pub fn may_recreate(&self, manifest: &Manifest<'_>) -> bool {
        self.has_option(manifest, "Force=true")
            || manifest.annotation("kustomize.toolkit.fluxcd.io/force").eq_ignore_ascii_case("enabled")
    }
}

impl<'a> Manifest<'a> {
    fn new(index: usize, object: &'a Object, default_namespace: &str) -> Self {
        let namespace = if object.meta.namespace.is_empty() { default_namespace } else { &object.meta.namespace };
        let (value, namespace) = (object.to_value(), namespace.to_owned());
        let mut manifest = Self { index, object, value, namespace, is_hook: false, is_applied: true, order: (0, 0) };
        let hooks = hook::phase(&manifest.value["metadata"]["annotations"]);
        let phase = hooks.unwrap_or(Some(0));
        let waves = ["argocd.argoproj.io/sync-wave", "helm.sh/hook-weight"].map(|key| manifest.annotation(key));
        let wave = waves.into_iter().find_map(|text| text.trim().parse().ok());
        (manifest.is_hook, manifest.is_applied) = (hooks.is_some(), phase.is_some());
        manifest.order = (phase.unwrap_or_default(), wave.unwrap_or_default());
        manifest
    }

    pub fn kind(&self) -> &'a Kind {
        if is_secret(&self.value) { const { &Kind::SECRET } } else { &self.object.kind }
    }

    pub fn has_name(&self) -> bool {
        !self.object.meta.name.is_empty()
    }

    /// Its name, or else the start of the name that it would be given.
    pub fn name(&self) -> &'a str {
        if self.has_name() { &self.object.meta.name } else { &self.object.meta.generate_name }
    }

    pub fn title(&self) -> String {
        format!("{}/{}", self.kind().name, self.name())
    }

    /// Empty for a kind that is known to have no namespaces.
    pub fn own_namespace(&self) -> &str {
        if has_namespaces(self.kind()) { &self.namespace } else { "" }
    }

    fn annotation(&self, key: &str) -> &str {
        text(&self.value["metadata"]["annotations"][key])
    }
}

fn has_namespaces(kind: &Kind) -> bool {
    let is_cluster_rbac = kind.group == "rbac.authorization.k8s.io" && kind.name.starts_with("Cluster");
    kind.api().is_none_or(|api| api.namespaced)
        && !GROUPS_WITHOUT_NAMESPACES.contains(&&*kind.group)
        && !is_cluster_rbac
}

fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim)
}
