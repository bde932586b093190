//! Finds the Application that tracks a live object, by the marks that Argo CD leaves on what it applies.
//! <https://github.com/argoproj/argo-cd/blob/v3.4.0/util/argo/resource_tracking.go>

use super::access::USUAL_NAMESPACE;
use crate::diagnose::read::{ClusterView, Lookup};
use crate::model::{Application, Kind, Object, Typed};
use crate::report::Manager;
use crate::report::words::printable;

pub const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
/// Argo CD 2 tracks by label. Charts set the first of these too, so a label alone proves nothing.
pub const LABELS: [&str; 2] = ["app.kubernetes.io/instance", "argocd.argoproj.io/instance"];

/// The Application that deployed a top-level object, and the revision that it last applied. A tracking id gives the name
/// even where the Application cannot be read, as on a cluster that Argo CD deploys to from elsewhere.
pub fn manager(cluster: &ClusterView<'_>, object: &Object) -> Option<Manager> {
    let (namespace, name, revision) = match application(cluster, object) {
        Some(app) => (app.object.meta.namespace.as_str(), app.object.meta.name.as_str(), applied(app, object)),
        None => tracking_id(object).map(split).map(|(namespace, name)| (namespace, name, None))?,
    };
    Some(Manager {
        kind: Kind::APPLICATION.name.into(),
        namespace: printable(namespace),
        name: printable(name),
        revision,
    })
}

/// Whether the object's Application is about to apply a change to it.
pub fn may_be_replaced(cluster: &ClusterView<'_>, object: &Object) -> bool {
    application(cluster, object).is_some_and(|app| {
        let differs = app.status.resources.iter().any(|resource| is(&resource.id, object) && resource.is_out_of_sync());
        differs && (app.has_operation() || app.automated().is_some() && !app.last_sync_is_current())
    })
}

/// Whether the object is marked as having no say in its Application's health.
pub fn is_ignored(object: &Object) -> bool {
    object.meta.annotation("argocd.argoproj.io/ignore-healthcheck") == Some("true")
}

/// The Application must list the object, since a name in a label may be anybody's.
pub fn application<'a>(cluster: &ClusterView<'a>, object: &Object) -> Option<Typed<'a, Application>> {
    let labelled = || LABELS.iter().rev().find_map(|label| object.meta.label(label));
    let (namespace, name) = split(tracking_id(object).or_else(labelled)?);
    let scope = |namespace: &str| cluster.scope(Kind::APPLICATION, namespace);
    let candidates =
        match cluster.reader.get(&scope(if namespace.is_empty() { USUAL_NAMESPACE } else { namespace }), name) {
            Lookup::Found(app) => vec![app],
            Lookup::Absent | Lookup::Unread(_) if namespace.is_empty() => {
                cluster.reader.list_named(&scope(""), name).found()?
            }
            _ => return None,
        };
    let lists_it = |app: &Typed<'_, Application>| {
        let synced = app.last_sync().into_iter().flat_map(|sync| &sync.sync_result.resources).map(|result| &result.id);
        app.status.resources.iter().map(|resource| &resource.id).chain(synced).any(|id| is(id, object))
    };
    candidates.into_iter().filter_map(Object::application).find(lists_it)
}

/// A sync that failed or still runs has put its revision on the objects that it reached.
fn applied(app: Typed<'_, Application>, object: &Object) -> Option<String> {
    let reached = app.last_sync().filter(|sync| {
        sync.sync_result.resources.iter().any(|result| is(&result.id, object) && result.status != "SyncFailed")
    });
    let revisions = reached.filter(|sync| !sync.is_self_heal()).map_or(app.synced(), |sync| sync.revisions());
    (!revisions.is_empty()).then(|| printable(&revisions.join(", ")))
}

fn is(id: &crate::model::application::Id, object: &Object) -> bool {
    id.name == object.meta.name
        && id.kind() == object.kind
        && (id.namespace == object.meta.namespace || object.meta.namespace.is_empty())
}

/// The Application's part of `APPLICATION:GROUP/KIND:NAMESPACE/NAME`. Operators copy annotations to what they create, so
/// Argo CD ignores an id that names another object, and so does this.
fn tracking_id(object: &Object) -> Option<&str> {
    let mut parts = object.meta.annotation(TRACKING_ID)?.splitn(3, ':');
    let (instance, (_, kind), (_, name)) =
        (parts.next()?, parts.next()?.split_once('/')?, parts.next()?.split_once('/')?);
    (kind == object.kind.name && name == object.meta.name).then_some(instance)
}

/// An Application outside Argo CD's own namespace goes by `NAMESPACE_NAME`.
fn split(instance: &str) -> (&str, &str) {
    instance.split_once('_').unwrap_or(("", instance))
}

/// Whether the object carries this Application's mark.
pub fn is_tracked_by(object: &Object, app: Typed<'_, Application>) -> bool {
    let own =
        (if app.meta().namespace == app.control_namespace() { "" } else { &app.meta().namespace }, &*app.meta().name);
    match object.meta.annotation(TRACKING_ID) {
        Some(_) => tracking_id(object).map(split) == Some(own),
        None => LABELS.iter().any(|label| object.meta.label(label).map(split) == Some(own)),
    }
}
