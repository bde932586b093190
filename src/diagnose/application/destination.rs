//! Which cluster is an Application's destination. Its name and address in Argo CD need not match any kubeconfig, and
//! other clusters may hold namesakes of its resources.

use crate::diagnose::reader::Seen;
use crate::diagnose::site::Site;
use crate::model::application::Resource;
use crate::model::{Application, Kind, Object, Typed};
use crate::report::words::printable;
use crate::snapshot::{Cause, Cluster, Failure, Query, Scope, Target, Via};

/// How many of the Application's resources are tried for its tracking id.
const SAMPLES: usize = 4;

/// `is_cut_off` says that Argo CD cannot reach the destination either, so its login is no way in.
pub fn find<'a>(home: &Site<'a>, app: Typed<'a, Application>, is_cut_off: bool) -> Site<'a> {
    let destination = &app.view.spec.destination;
    let name = if destination.is_own_cluster() { &home.name } else { destination.cluster() };
    let ways: [&dyn Fn() -> Seen<Cluster>; 5] = [
        &|| by_flag(home, app),
        &|| destination.is_own_cluster().then(|| home.cluster.clone()).into(),
        &|| by_address(home, app),
        &|| by_name(home, app),
        &|| if is_cut_off { Seen::Absent } else { by_login(home, app) },
    ];
    // An Application that was read through Argo CD is known to no kubeconfig, unless the user says which context.
    let is_through_argocd =
        home.reader.question().via == Some(Via::Argocd) || matches!(home.cluster, Cluster::ArgoCd { .. });
    let mut obstacles = Vec::new();
    for way in if is_through_argocd { vec![ways[0], ways[4]] } else { ways.to_vec() } {
        match way() {
            Seen::Found(cluster) => return home.elsewhere(cluster, name),
            Seen::Unread(failure) => obstacles.push(failure.why),
            Seen::Absent => {}
            Seen::Pending => break,
        }
    }
    if obstacles.is_empty() {
        obstacles.push(
            if home.reader.dump().is_some() {
                "not in the file"
            } else {
                "no kubeconfig context is known to lead there"
            }
            .into(),
        );
    }
    let mut site = home.elsewhere(home.cluster.clone(), name);
    site.is_reachable = false;
    if !app.status.resources.is_empty() {
        site.note_unread(
            site.place("resources, pods, events and logs", &destination.namespace),
            printable(&obstacles.join("; ")),
        );
    }
    site
}

fn context(home: &Site<'_>, name: &str) -> Cluster {
    if name == home.reader.context() { Cluster::Home } else { Cluster::Context(name.to_owned()) }
}

/// The flag is taken at its word for the one Application that was named. Members of a fleet or a tree may each deploy
/// elsewhere, so for them it has to be borne out.
fn by_flag<'a>(home: &Site<'a>, app: Typed<'a, Application>) -> Seen<Cluster> {
    let question = home.reader.question();
    let Some(flag) = question.destination_context.as_ref().filter(|_| home.reader.dump().is_none()) else {
        return Seen::Absent;
    };
    let is_named = matches!(question.targets.as_slice(), [Target::Named { name, .. }] if *name == app.meta().name)
        && home.source.is_none();
    let is_parent =
        app.spec.destination.is_own_cluster() && app.status.resources.iter().any(|it| it.id.kind().is_application());
    if is_named && !is_parent {
        Seen::Found(context(home, flag))
    } else {
        if_tracked(home, app, context(home, flag), flag)
    }
}

fn by_address<'a>(home: &Site<'a>, app: Typed<'a, Application>) -> Seen<Cluster> {
    let destination = &app.spec.destination;
    if home.reader.dump().is_some() {
        return if_tracked(home, app, Cluster::Home, "");
    }
    if destination.server.is_empty() || destination.is_own_cluster() {
        return Seen::Absent;
    }
    home.reader
        .line(Query::ContextAt { server: destination.server.clone() })
        .and_then(|name| Seen::Found(context(home, name)))
}

fn by_name<'a>(home: &Site<'a>, app: Typed<'a, Application>) -> Seen<Cluster> {
    let name = &app.spec.destination.name;
    if name.is_empty() || home.reader.dump().is_some() {
        return Seen::Absent;
    }
    home.reader
        .line(Query::ContextNamed { name: name.clone() })
        .and_then(|name| if_tracked(home, app, context(home, name), name))
}

fn by_login<'a>(home: &Site<'a>, app: Typed<'a, Application>) -> Seen<Cluster> {
    let meta = app.meta();
    if matches!(home.reader.question().via, Some(Via::Direct | Via::Kubectl)) || home.reader.dump().is_some() {
        return Seen::Absent;
    }
    let cluster = Cluster::ArgoCd { namespace: meta.namespace.clone(), application: meta.name.clone() };
    // It came from that very login.
    if home.reader.question().via == Some(Via::Argocd) && home.cluster == Cluster::Home {
        return Seen::Found(cluster);
    }
    match home.reader.get(&Scope::new(&cluster, Kind::APPLICATION, &meta.namespace), &meta.name) {
        Seen::Found(served) if served.meta.uid == meta.uid => Seen::Found(cluster),
        Seen::Found(_) => {
            Seen::Unread(Failure::new(Cause::Other, "the Argo CD login serves another Application of this name"))
        }
        Seen::Unread(failure) => Seen::Unread(Failure {
            why: format!("no kubeconfig context leads there, and the Argo CD login failed: {}", failure.why),
            ..failure
        }),
        other => other.and_then(|_| Seen::Absent),
    }
}

fn if_tracked<'a>(home: &Site<'a>, app: Typed<'a, Application>, cluster: Cluster, context: &str) -> Seen<Cluster> {
    let mut resources: Vec<_> = app.status.resources.iter().filter(|it| it.id.kind() != Kind::SECRET).collect();
    resources.sort_by_key(|it| (it.status != "Synced", it.id.kind().is_inert()));
    let most = if home.reader.dump().is_some() { usize::MAX } else { SAMPLES };
    let look = |it: &&Resource| {
        home.reader.get(&Scope::new(&cluster, it.id.kind(), &it.id.namespace).in_version(&it.version), &it.id.name)
    };
    let samples: Vec<_> = resources.iter().take(most).map(look).collect();
    if samples.iter().any(|seen| matches!(seen, Seen::Found(object) if is_tracked(object, app))) {
        return Seen::Found(cluster);
    }
    if samples.iter().any(|seen| matches!(seen, Seen::Pending)) {
        return Seen::Pending;
    }
    let why = samples
        .iter()
        .find_map(Seen::failure)
        .map_or("nothing there carries this Application's tracking id".into(), |it| it.why);
    if context.is_empty() {
        Seen::Absent
    } else {
        Seen::Unread(Failure::new(Cause::Other, format!("context {context}: {why}")))
    }
}

fn is_tracked(object: &Object, app: Typed<'_, Application>) -> bool {
    let (meta, own) = (&object.meta, app.meta());
    let instance = if own.namespace == app.control_namespace() {
        own.name.clone()
    } else {
        format!("{}_{}", own.namespace, own.name)
    };
    match meta.annotation("argocd.argoproj.io/tracking-id") {
        Some(id) => id.split(':').next() == Some(&instance),
        None => ["app.kubernetes.io/instance", "argocd.argoproj.io/instance"]
            .iter()
            .any(|label| meta.label(label) == Some(&instance)),
    }
}
