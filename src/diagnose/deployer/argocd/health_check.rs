//! What Argo CD's health check says of one resource. The check may be a site's own, and so know more than any convention.

use super::context::AppContext;
use super::managed::ManagedResource;
use crate::model::Health;
use crate::snapshot::{Cluster, Query, Via};

#[derive(Clone, Copy)]
pub struct Checked<'a> {
    pub health: Health,
    pub message: &'a str,
}

/// As the Application has it. Argo CD 2 keeps it there, and Argo CD 3 only if it is configured to.
pub fn in_application<'a>(managed: &ManagedResource<'a>) -> Option<Checked<'a>> {
    Some(Checked { health: managed.argocd_health()?, message: &managed.resource?.health.as_ref()?.message })
}

/// As the Application has it, or else from the resource tree. That takes a login to Argo CD and a request, so call this only
/// where the answer can change the report. The UID keeps the tree of another Argo CD from being believed.
pub fn anywhere<'a>(context: &AppContext<'a>, managed: &ManagedResource<'a>) -> Option<Checked<'a>> {
    let (reader, app) = (context.home.reader, context.app);
    let is_kept = app.status.resources.iter().any(|resource| resource.health.is_some());
    if is_kept || matches!(reader.question().via, Some(Via::Direct | Via::Kubectl)) {
        return in_application(managed);
    }
    let uid = format!("{} ", managed.object()?.meta.uid);
    let cluster = Cluster::ArgoCd { namespace: app.meta().namespace.clone(), application: app.meta().name.clone() };
    let lines = reader.for_information(|| reader.lines(Query::ResourceHealth { cluster })).found()?;
    let (health, message) = lines.iter().find_map(|line| line.strip_prefix(&uid))?.split_once(' ')?;
    Some(Checked { health: Health::parse(health)?, message })
}
