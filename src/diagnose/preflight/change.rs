//! The manifests of a preflight, and how and when a deployer would apply each.

use std::collections::BTreeMap;

use serde_json::Value;

use super::deployer::{Basis, Deployer, Program, Release, Stated, has_own_option, is_skipped_by_flux};
use super::obstacles::Obstacles;
use crate::diagnose::read::{ClusterView, Lookup};
use crate::model::json::{items, text};
use crate::model::{Kind, Object, hook};
use crate::report::Reference;
use crate::snapshot::preflight::{Applying, is_secret};
use crate::snapshot::{Preflight, Query};

/// The groups of Kubernetes' own in which the kinds that a change may hold have no namespace.
const GROUPS_WITHOUT_NAMESPACES: [&str; 6] = [
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "apiregistration.k8s.io",
    "node.k8s.io",
    "scheduling.k8s.io",
    "storage.k8s.io",
];

const HELM_HOOK: &str = "helm.sh/hook";

/// More manifests than this are not tried. It also bounds the work for a damaged recording that claims a vast count.
const MOST_MANIFESTS: usize = 20_000;

pub struct ChangeSet<'a> {
    pub cluster: ClusterView<'a>,
    pub all: Vec<Manifest<'a>>,
    /// The positions in `all` of what is applied, by kind, namespace and name.
    positions: BTreeMap<Kind, BTreeMap<(String, String), usize>>,
    /// What applies the change as a whole. A live object may show that it has another.
    pub deployer: Deployer<'a>,
    pub flags: Applying,
    /// Whether a target names the release, Application or Flux object.
    pub is_named: bool,
    /// Whether some live object has yet to be read, so that the deployer may still turn out to be another.
    pub is_pending: bool,
    /// True for a recording of format 3, whose dry runs imitate no deployer.
    pub is_old_recording: bool,
}

pub struct Manifest<'a> {
    /// Its position in the input, by which a query names it.
    pub index: usize,
    pub object: &'a Object,
    pub value: Value,
    /// Where it is tried, if its kind has namespaces.
    pub namespace: String,
    pub deployer: Deployer<'a>,
    pub is_hook: bool,
    /// False for a hook that a rollout does not run, such as a Helm test, and for an object that the deployer skips.
    pub is_applied: bool,
    /// The phase and the wave. A deployer waits for one wave before it applies the next.
    pub order: (i8, i64),
}

impl<'a> ChangeSet<'a> {
    /// `namespace` is that of the manifests that name none.
    pub fn read(
        cluster: ClusterView<'a>,
        preflight: &Preflight,
        stated: &Stated<'a>,
        namespace: &str,
        obstacles: &mut Obstacles,
    ) -> Self {
        let mut manifests = Vec::new();
        for index in 0..preflight.count.min(MOST_MANIFESTS) {
            match cluster.reader.objects(Query::Manifest { index }) {
                Lookup::Found([object]) => manifests.push(Manifest::new(index, object, namespace)),
                _ => obstacles.untried("a manifest", "it is not in the recording"),
            }
        }
        if preflight.count > MOST_MANIFESTS {
            obstacles.untried("the last manifests", format!("there are more than the limit of {MOST_MANIFESTS}"));
        }
        let mut change = Self {
            cluster,
            all: Vec::new(),
            positions: BTreeMap::new(),
            deployer: Deployer::new(Program::Kubectl, Basis::Guess),
            flags: stated.flags,
            is_named: stated.release.is_some() || stated.object.is_some(),
            is_pending: false,
            is_old_recording: preflight.applying.is_none(),
        };
        change.assign_deployers(&mut manifests, stated);
        manifests.into_iter().for_each(|manifest| change.add(manifest));
        change
    }

    fn assign_deployers(&mut self, manifests: &mut [Manifest<'a>], stated: &Stated<'a>) {
        // Helm marks no hook, so a hook's leftover would pass for another deployer's.
        let live = |it: &Manifest<'_>| if it.is_hook || self.is_old_recording { Lookup::Absent } else { self.live(it) };
        let objects: Vec<_> = manifests.iter().map(|manifest| (manifest.object, live(manifest))).collect();
        let marks = |live: &Lookup<&Object>| Deployer::of_marks(&self.cluster, live.clone().found()?);
        let marked: Vec<_> = objects.iter().map(|(_, live)| marks(live)).collect();
        let of_change = Deployer::of_change(stated, &objects, &Vec::from_iter(marked.iter().flatten()));
        self.is_pending = objects.iter().any(|(_, live)| matches!(live, Lookup::Pending));
        for ((manifest, own), (_, live)) in manifests.iter_mut().zip(marked).zip(objects) {
            // Manifests of several releases may come together. A chart's instance label says whose each is.
            let instance = ["app.kubernetes.io/instance", "release"].map(|key| manifest.object.meta.label(key));
            let counts = |own: &Deployer<'_>| match (of_change.basis, of_change.program) {
                (Basis::Stated, _) => false,
                (_, Program::Helm) => own.release.as_ref().is_some_and(|it| instance.contains(&Some(&it.name))),
                (Basis::Marks, Program::ArgoCd | Program::KustomizeController | Program::HelmController) => {
                    own.program != Program::Kubectl
                }
                _ => true,
            };
            manifest.assign(own.filter(counts).unwrap_or_else(|| of_change.clone()), live.found());
        }
        self.deployer = of_change;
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
        if !manifest.has_name() || *manifest.kind() == Kind::SECRET {
            return Lookup::Absent;
        }
        if self.is_old_recording {
            let version = text(&manifest.value["apiVersion"]).rsplit('/').next().unwrap_or_default();
            let scope = self.cluster.scope(manifest.kind().clone(), manifest.own_namespace()).in_version(version);
            return self.cluster.reader.get(&scope, manifest.name());
        }
        let (cluster, namespace) = (self.cluster.id.clone(), manifest.namespace.clone());
        let found = self.cluster.reader.objects(Query::LiveObject { cluster, manifest: manifest.index, namespace });
        found.and_then(|objects| objects.first().into())
    }

    /// The live object, unless it is a hook that the deployer deletes first.
    pub fn met_by_deployer(&self, manifest: &Manifest<'_>) -> Lookup<&'a Object> {
        let is_gone = manifest.is_deleted_first() || manifest.is_hook && self.is_old_recording;
        if is_gone { Lookup::Absent } else { self.live(manifest) }
    }

    pub fn reference(&self, manifest: &Manifest<'_>) -> Reference {
        self.cluster.reference_to(manifest.kind(), manifest.own_namespace(), manifest.name())
    }
}

impl<'a> Manifest<'a> {
    fn new(index: usize, object: &'a Object, default_namespace: &str) -> Self {
        let namespace = if object.meta.namespace.is_empty() { default_namespace } else { &object.meta.namespace };
        let (value, namespace) = (object.to_value(), namespace.to_owned());
        let deployer = Deployer::new(Program::Kubectl, Basis::Guess);
        let mut manifest =
            Self { index, object, value, namespace, deployer, is_hook: false, is_applied: true, order: (0, 0) };
        let hooks = hook::phase(&manifest.value["metadata"]["annotations"]);
        let phase = hooks.unwrap_or(Some(0));
        let waves = ["argocd.argoproj.io/sync-wave", "helm.sh/hook-weight"].map(|key| manifest.annotation(key));
        let wave = waves.into_iter().find_map(|text| text.trim().parse().ok());
        (manifest.is_hook, manifest.is_applied) = (hooks.is_some(), phase.is_some());
        manifest.order = (phase.unwrap_or_default(), wave.unwrap_or_default());
        manifest
    }

    /// Each deployer heeds only its own annotations. While the deployer is a guess, all of them count.
    fn assign(&mut self, deployer: Deployer<'a>, live: Option<&Object>) {
        match deployer.program {
            _ if deployer.basis == Basis::Guess => {}
            Program::ArgoCd => {}
            Program::Helm | Program::HelmController if !["", "crd-install"].contains(&self.annotation(HELM_HOOK)) => {
                let event = if deployer.has_applied { "-upgrade" } else { "-install" };
                self.is_applied = self.annotation(HELM_HOOK).split(',').any(|hook| hook.trim().ends_with(event));
            }
            // Helm marks no CRD of a chart's `crds` folder, and never updates one.
            Program::Helm
                if self.is_crd()
                    && live.is_some_and(|live| Release::of(live).is_none() && deployer.has_written(live)) =>
            {
                self.is_applied = false;
            }
            program => {
                let is_skipped = program == Program::KustomizeController && is_skipped_by_flux(self.object, live);
                (self.is_hook, self.is_applied, self.order) = (false, !is_skipped, (0, 0));
            }
        }
        self.deployer = deployer;
    }

    /// A field of the Application, Kustomization or HelmRelease that applies the manifest, by JSON pointer.
    pub fn setting(&self, pointer: &str) -> &'a Value {
        self.deployer.object.map_or(&Value::Null, |object| object.at(pointer))
    }

    /// Whether Argo CD applies the manifest, with this sync option on the manifest or on the Application.
    pub fn has_option(&self, option: &str) -> bool {
        let of_application = items(self.setting("/spec/syncPolicy/syncOptions")).iter().any(|item| item == option);
        self.deployer.program == Program::ArgoCd && (of_application || has_own_option(self.object, option))
    }

    /// The annotation that says when a hook is deleted, and its value. Argo CD heeds Helm's too.
    pub fn delete_policy(&self) -> (&'static str, &str) {
        let keys = ["argocd.argoproj.io/hook-delete-policy", "helm.sh/hook-delete-policy"];
        let heeded = keys.into_iter().skip(self.deployer.is_helm().into());
        heeded.map(|key| (key, self.annotation(key))).find(|(_, policy)| !policy.is_empty()).unwrap_or_default()
    }

    /// Whether it is a hook whose leftover is deleted before it is created, as it is by default.
    pub fn is_deleted_first(&self) -> bool {
        let policy = self.delete_policy().1.replace('-', "").to_lowercase();
        self.is_hook && (policy.is_empty() || policy.contains("beforehookcreation"))
    }

    pub fn is_crd(&self) -> bool {
        self.kind().is("apiextensions.k8s.io", "CustomResourceDefinition")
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
