//! Finds the cluster that is an Application's destination. Its name and address in Argo CD need not match any kubeconfig, and
//! other clusters may hold namesakes of its resources.

use super::tracking;
use crate::diagnose::read::{ClusterView, Lookup};
use crate::model::application::Resource;
use crate::model::{Application, Kind, Typed};
use crate::report::words::printable;
use crate::snapshot::{Cluster, Failure, FailureKind, Query, Scope, Target, Via};

/// How many of the Application's resources are tried for its tracking id.
const SAMPLES: usize = 4;

/// `is_cut_off` says that Argo CD cannot reach the destination either, so its login is no way in.
pub fn find<'a>(
    home: &ClusterView<'a>,
    is_target: bool,
    app: Typed<'a, Application>,
    is_cut_off: bool,
) -> ClusterView<'a> {
    let destination = &app.view.spec.destination;
    let name = if destination.is_own_cluster() { &home.name } else { destination.cluster() };
    let ways: [&dyn Fn() -> Lookup<Cluster>; 5] = [
        &|| by_flag(home, is_target, app),
        &|| destination.is_own_cluster().then(|| home.id.clone()).into(),
        &|| by_address(home, app),
        &|| by_name(home, app),
        &|| if is_cut_off { Lookup::Absent } else { by_login(home, app) },
    ];
    // An Application that was read through Argo CD is known to no kubeconfig, unless the user says which context.
    let is_through_argocd =
        home.reader.question().via == Some(Via::Argocd) || matches!(home.id, Cluster::ArgoCd { .. });
    let mut obstacles = Vec::new();
    for way in if is_through_argocd { vec![ways[0], ways[4]] } else { ways.to_vec() } {
        match home.reader.for_information(way) {
            Lookup::Found(cluster) => return home.elsewhere(cluster, name),
            Lookup::Unread(failure) => obstacles.push((way, failure.why)),
            Lookup::Absent => {}
            Lookup::Pending => break,
        }
    }
    // No other way has made up for these, so their faults count.
    let mut obstacles: Vec<_> = obstacles.into_iter().inspect(|(way, _)| drop(way())).map(|(_, why)| why).collect();
    if obstacles.is_empty() {
        obstacles.push(
            if home.reader.is_file() { "not in the file" } else { "no kubeconfig context is known to lead there" }
                .into(),
        );
    }
    let mut cluster = home.elsewhere(home.id.clone(), name);
    cluster.is_reachable = false;
    if !app.status.resources.is_empty() {
        cluster.note_unread(
            cluster.place("resources, pods, events and logs", &destination.namespace),
            printable(&obstacles.join("; ")),
        );
    }
    cluster
}

fn context(home: &ClusterView<'_>, name: &str) -> Cluster {
    if name == home.reader.context() { Cluster::Home } else { Cluster::Context(name.to_owned()) }
}

/// `--destination-context` is trusted for the one Application that was named. Members of a fleet or a tree may each deploy
/// elsewhere, so for them a resource in that cluster must carry the tracking id.
fn by_flag<'a>(home: &ClusterView<'a>, is_target: bool, app: Typed<'a, Application>) -> Lookup<Cluster> {
    let question = home.reader.question();
    let Some(flag) = question.destination_context.as_ref().filter(|_| !home.reader.is_file()) else {
        return Lookup::Absent;
    };
    let is_named =
        matches!(question.targets.as_slice(), [Target::Named { name, .. }] if *name == app.meta().name) && is_target;
    let is_parent = app.spec.destination.is_own_cluster()
        && app.status.resources.iter().any(|resource| resource.id.kind().is_application());
    if is_named && !is_parent {
        Lookup::Found(context(home, flag))
    } else {
        if_tracked(home, app, context(home, flag), flag)
    }
}

fn by_address<'a>(home: &ClusterView<'a>, app: Typed<'a, Application>) -> Lookup<Cluster> {
    let destination = &app.spec.destination;
    if home.reader.is_file() {
        return if_tracked(home, app, Cluster::Home, "");
    }
    if destination.server.is_empty() || destination.is_own_cluster() {
        return Lookup::Absent;
    }
    home.reader
        .line(Query::ContextAt { server: destination.server.clone() })
        .and_then(|name| Lookup::Found(context(home, name)))
}

fn by_name<'a>(home: &ClusterView<'a>, app: Typed<'a, Application>) -> Lookup<Cluster> {
    let name = &app.spec.destination.name;
    if name.is_empty() || home.reader.is_file() {
        return Lookup::Absent;
    }
    home.reader
        .line(Query::ContextNamed { name: name.clone() })
        .and_then(|name| if_tracked(home, app, context(home, name), name))
}

fn by_login<'a>(home: &ClusterView<'a>, app: Typed<'a, Application>) -> Lookup<Cluster> {
    let meta = app.meta();
    if matches!(home.reader.question().via, Some(Via::Direct | Via::Kubectl)) || home.reader.is_file() {
        return Lookup::Absent;
    }
    let cluster = Cluster::ArgoCd { namespace: meta.namespace.clone(), application: meta.name.clone() };
    // The Application was read through this login, so its UID needs no check.
    if home.reader.question().via == Some(Via::Argocd) && home.id == Cluster::Home {
        return Lookup::Found(cluster);
    }
    match home.reader.get(&Scope::new(&cluster, Kind::APPLICATION, &meta.namespace), &meta.name) {
        Lookup::Found(served) if served.meta.uid == meta.uid => Lookup::Found(cluster),
        Lookup::Found(_) => Lookup::Unread(Failure::new(
            FailureKind::Other,
            "the Argo CD login serves another Application of this name",
        )),
        Lookup::Unread(failure) => Lookup::Unread(Failure {
            why: format!("no kubeconfig context leads there, and the Argo CD login failed: {}", failure.why),
            ..failure
        }),
        other => other.and_then(|_| Lookup::Absent),
    }
}

fn if_tracked<'a>(
    home: &ClusterView<'a>,
    app: Typed<'a, Application>,
    cluster: Cluster,
    context: &str,
) -> Lookup<Cluster> {
    let mut resources: Vec<_> =
        app.status.resources.iter().filter(|resource| resource.id.kind() != Kind::SECRET).collect();
    resources.sort_by_key(|resource| (resource.status != "Synced", resource.id.kind().is_plain_config()));
    let most = if home.reader.is_file() { usize::MAX } else { SAMPLES };
    let look = |resource: &&Resource| {
        home.reader.get(
            &Scope::new(&cluster, resource.id.kind(), &resource.id.namespace).in_version(&resource.version),
            &resource.id.name,
        )
    };
    let samples: Vec<_> = resources.iter().take(most).map(look).collect();
    if samples.iter().any(|lookup| matches!(lookup, Lookup::Found(object) if tracking::is_tracked_by(object, app))) {
        return Lookup::Found(cluster);
    }
    if samples.iter().any(|lookup| matches!(lookup, Lookup::Pending)) {
        return Lookup::Pending;
    }
    let why = samples
        .iter()
        .find_map(Lookup::failure)
        .map_or("nothing there carries this Application's tracking id".into(), |failure| failure.why);
    if context.is_empty() {
        Lookup::Absent
    } else {
        Lookup::Unread(Failure::new(FailureKind::Other, format!("context {context}: {why}")))
    }
}
