//! Argo CD's sync status, health and operation describe all of an Application's resources. This module works out what
//! they would be for the resources that `--resource` and `--ignore` leave in.

use super::{AppContext, ManagedResource};
use crate::diagnose::deployer::awaited::worst;
use crate::diagnose::read::Lookup;
use crate::model::Kind;

impl<'a> AppContext<'a> {
    pub fn is_synced(&self) -> bool {
        let is_of_left_out =
            || self.left_out().any(ManagedResource::is_out_of_sync) && self.differing().next().is_none();
        self.app.is_synced() || self.app.is_out_of_sync() && is_of_left_out()
    }

    pub fn is_out_of_sync(&self) -> bool {
        self.app.is_out_of_sync() && !self.is_synced()
    }

    /// Whether the latest sync has failed, or is stuck, only at resources that are left out, and has applied all others.
    pub fn sync_is_held_by_left_out(&self) -> bool {
        let failed = || self.resources.iter().filter(|it| it.outcome.is_some_and(|outcome| outcome.has_failed()));
        let is_trying = self.app.running_sync().is_some_and(|state| !state.is_between_tries());
        let is_held = match is_trying {
            true => {
                self.awaited().next().is_some() && self.awaited().all(|it| it.is_left_out && it.is_failing_itself())
            }
            false => failed().next().is_some(),
        };
        is_held && failed().all(|managed| managed.is_left_out) && self.is_synced()
    }

    /// Argo CD's word for the Application's health. It is set aside only if a resource that is left out can account for
    /// it, and all the others could be checked.
    pub fn health(&self) -> &str {
        let of_all = self.app.status.health.status.as_str();
        let is_accounted_for = || self.resources.iter().any(|managed| self.may_account_for(managed, of_all));
        if ["", "Healthy"].contains(&of_all) || !is_accounted_for() || self.judged().any(ManagedResource::is_unchecked)
        {
            return of_all;
        }
        // A resource that was read has findings of its own if it is not well, so only Argo CD's words are needed here.
        let said = |managed: &ManagedResource<'a>| managed.kept_health().or(managed.is_missing().then_some("Missing"));
        worst(self.judged().filter_map(said)).unwrap_or("Healthy")
    }

    /// The healths that `--suspended` and `--degraded` are compared with. Under `--resource` that is each resource's own.
    pub fn healths(&self) -> Vec<&str> {
        if self.home.reader.question().resources.is_empty() && self.left_out().next().is_none() {
            return vec![self.health()];
        }
        let each = self.judged().filter_map(|it| if it.is_unchecked() { Some("Unknown") } else { it.health() });
        if self.home.reader.question().resources.is_empty() { Vec::from_iter(worst(each)) } else { each.collect() }
    }

    fn left_out(&self) -> impl Iterator<Item = &ManagedResource<'a>> {
        self.resources.iter().filter(|managed| managed.is_left_out)
    }

    fn judged(&self) -> impl Iterator<Item = &ManagedResource<'a>> {
        self.resources.iter().filter(|it| it.resource.is_some() && !it.has_no_say_in_health() && !it.is_extraneous())
    }

    fn may_account_for(&self, managed: &ManagedResource<'_>, health: &str) -> bool {
        if !(managed.is_left_out || managed.holds_left_out) || managed.is_hook() {
            return false;
        }
        let kind = managed.id.kind();
        // A site's own health rule may read a custom resource or a child Application otherwise than we do.
        let is_custom = |kind: &Kind| kind.is_deployer() || kind.api().is_none() && !kind.is_inert();
        match (managed.kept_health(), managed.health()) {
            (Some(kept), _) => kept == health,
            _ if managed.is_unchecked() || kind.is_deployer() && managed.holds_left_out => true,
            (None, None | Some("Healthy")) => is_custom(&kind) && !self.judged().any(|it| is_custom(&it.id.kind())),
            // Failing pods make these kinds only Progressing, so Degraded must then come from another resource.
            (None, Some(read)) if [Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET].contains(&kind) => {
                health != "Degraded" || read == health
            }
            (None, Some(_)) => true,
        }
    }
}

impl<'a> ManagedResource<'a> {
    /// Argo CD's word for the resource if the Application has it, and else ours.
    pub fn health(&self) -> Option<&str> {
        let read = || self.row.as_ref()?.health.as_deref();
        self.kept_health().or_else(read).or((self.is_missing() && !self.is_hook()).then_some("Missing"))
    }

    fn kept_health(&self) -> Option<&'a str> {
        self.resource?.health.as_ref().map(|health| health.status.as_str())
    }

    fn is_missing(&self) -> bool {
        matches!(self.live, Some(Lookup::Absent))
    }

    /// Whether the resource has a health, and neither Argo CD's status nor a read shows it.
    fn is_unchecked(&self) -> bool {
        self.health().is_none() && self.object().is_none() && !self.id.kind().is_inert()
    }

    fn is_failing_itself(&self) -> bool {
        self.is_failing || self.health() == Some("Degraded")
    }
}
