//! Reads what is around a Service or an Ingress, and tells which of it belongs to the target.

use std::collections::{BTreeSet, HashMap};

use serde_json::json;

use super::backends::{Backend, GATEWAY_API, ROUTES, backends, is_route};
use super::service::{Service, labels_in};
use crate::diagnose::read::{ClusterView, Extent, Lookup};
use crate::model::selector::Selector;
use crate::model::{Kind, Labels, Object, Typed, Workload};
use crate::snapshot::Cluster;

/// The workloads that Services are usually made for.
pub(super) const SERVING: [Kind; 3] = [Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET];

#[derive(Clone, Copy)]
pub(super) struct Namespace<'a, 'r> {
    pub cluster: &'r ClusterView<'a>,
    pub name: &'r str,
}

/// For each label of a pod template, the positions in a list of the workloads that have it.
struct ByTemplateLabel(HashMap<(String, String), Vec<usize>>);

impl<'a, 'r> Namespace<'a, 'r> {
    pub fn of(cluster: &'r ClusterView<'a>, object: &'r Object) -> Self {
        Self { cluster, name: &object.meta.namespace }
    }

    /// Whether the user asked about this Service or Ingress by name, or about the Ingress or route in front of it.
    pub fn is_named_target(self) -> bool {
        matches!(self.cluster.extent, Extent::Named)
    }

    /// Argo CD's API shows only an Application's own tree, so what a list lacks there may well exist.
    pub fn is_partly_seen(self) -> bool {
        matches!(self.cluster.id, Cluster::ArgoCd { .. })
    }

    /// The kinds and names of the target's resources here. There are none for a target that has no list of them.
    pub fn members(self) -> impl Iterator<Item = (&'r Kind, &'r str)> {
        let listed = if let Extent::Listed(members) = &self.cluster.extent { Some(members.iter()) } else { None };
        let here = listed.into_iter().flatten().filter(move |(_, namespace, _)| namespace == self.name);
        here.map(|(kind, _, name)| (kind, name.as_str()))
    }

    pub fn lists(self, kind: Kind, name: &str) -> bool {
        matches!(&self.cluster.extent, Extent::Listed(members) if members.contains(&(kind, self.name.into(), name.into())))
    }

    /// Whether the object, or its owner, belongs to the target.
    pub fn is_own(self, object: &Object) -> bool {
        !matches!(self.cluster.extent, Extent::Listed(_))
            || self.lists(object.kind.clone(), &object.meta.name)
            || object.meta.owner_references.iter().any(|owner| self.lists(owner.kind(), &owner.name))
    }

    pub fn list(self, kind: Kind) -> Lookup<&'a [Object]> {
        let scope = self.cluster.scope(kind, self.name);
        self.cluster.optional(&scope, self.cluster.reader.list(&scope))
    }

    /// A file that holds some Services of a namespace is taken to hold them all.
    pub fn service(self, name: &str) -> Lookup<&'a Object> {
        let (reader, scope) = (self.cluster.reader, self.cluster.scope(Kind::SERVICE, self.name));
        match reader.dump() {
            Some(_) => reader.list(&scope).and_then(|services| reader.named_in(services, name).into()),
            None => self.cluster.optional(&scope, reader.get(&scope, name)),
        }
    }

    /// The active pods that have all these labels.
    pub fn pods(self, labels: &Labels) -> Lookup<Vec<&'a Object>> {
        let (reader, scope) = (self.cluster.reader, self.cluster.scope(Kind::POD, self.name));
        let selector = Selector::of(&json!({ "matchLabels": labels }));
        let candidates = match (self.cluster.whole(&scope), labels.iter().next_back()) {
            (Some(all), Some((key, value))) => all.and_then(|all| Lookup::Found(reader.labelled_in(all, key, value))),
            _ => reader.list_labelled(&scope, &selector.to_string()),
        };
        let counts =
            |object: &&Object| selector.matches(&object.meta.labels) && object.pod().is_none_or(|pod| pod.is_active());
        self.cluster
            .optional(&scope, candidates)
            .and_then(|pods| Lookup::Found(pods.into_iter().filter(counts).collect()))
    }

    /// A workload whose pods the Service would select, and for which `fits` is true. Only those workloads are looked
    /// at that are read for the target in any case.
    pub fn known_workload(self, service: &Service<'_>, fits: impl Fn(Typed<'_, Workload>) -> bool) -> bool {
        let reader = self.cluster.reader;
        SERVING.iter().any(|kind| {
            let scope = self.cluster.scope(kind.clone(), self.name);
            if let Some(list) = reader.has_list(&scope).then(|| reader.list(&scope).found()).flatten() {
                return self.fitting_in(list, service).into_iter().any(&fits);
            }
            let own_name = Some(&*service.object.meta.name).filter(|name| self.lists(kind.clone(), name));
            let names = own_name.into_iter().chain(self.members().filter(|(it, _)| *it == kind).map(|(_, name)| name));
            let mut workloads = names.filter_map(|name| reader.get(&scope, name).found()?.workload());
            workloads.any(|workload| service.would_select(workload) && fits(workload))
        })
    }

    /// The workloads of a list whose pods the Service would select.
    pub fn fitting_in(self, list: &'a [Object], service: &Service<'_>) -> Vec<Typed<'a, Workload>> {
        let index = self.cluster.reader.memo(list, || {
            let mut index = HashMap::<_, Vec<_>>::new();
            for (position, workload) in list.iter().enumerate().filter_map(|(at, it)| Some((at, it.workload()?))) {
                for label in labels_in(workload.view.template().labels()) {
                    index.entry(label).or_default().push(position);
                }
            }
            ByTemplateLabel(index)
        });
        let with =
            |(key, value): (&String, &String)| index.0.get(&(key.clone(), value.clone())).map_or(&[][..], |it| it);
        let fewest = service.template_labels().map(with).min_by_key(|positions| positions.len()).unwrap_or_default();
        fewest
            .iter()
            .filter_map(|position| list[*position].workload())
            .filter(|workload| service.would_select(*workload))
            .collect()
    }

    /// The Ingresses and routes that lead to a Service, each with its backend. Few roles may list routes, so a refusal
    /// is not reported. Of a cluster, only the target's own kinds of route are asked for, or else HTTPRoutes.
    pub fn routes_to(self, service: &Object) -> Vec<(&'a Object, Backend<'a>)> {
        let places: BTreeSet<_> = match &self.cluster.extent {
            _ if self.cluster.reader.is_file() => ROUTES.map(|(group, name)| (Kind::new(group, name), "")).into(),
            Extent::Listed(members) => members
                .iter()
                .filter(|it| is_route(&it.0))
                .map(|(kind, namespace, _)| (kind.clone(), &**namespace))
                .collect(),
            _ => [(Kind::new(GATEWAY_API, "HTTPRoute"), self.name)].into(),
        };
        let routes = places.into_iter().map(|(kind, place)| self.cluster.reader.list(&self.cluster.scope(kind, place)));
        let routes = [self.list(Kind::INGRESS)].into_iter().chain(routes).filter_map(Lookup::found).flatten();
        let all = routes.flat_map(|route| backends(route).into_iter().map(move |backend| (route, backend)));
        all.filter(|(_, backend)| backend.service == service.meta.name && backend.namespace == self.name).collect()
    }
}
