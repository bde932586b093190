//! One resource or hook of an Application: what Argo CD says of it, and what was read of it.

use crate::diagnose::read::Lookup;
use crate::model::application::{Id, Resource, ResourceResult};
use crate::model::{Health, Object};
use crate::report;

pub struct ManagedResource<'a> {
    pub id: &'a Id,
    pub version: &'a str,
    /// The entry of the last comparison. It is `None` for a resource that only the last sync lists.
    pub resource: Option<&'a Resource>,
    pub outcome: Option<&'a ResourceResult>,
    /// `None` if it was not looked at.
    pub live: Option<Lookup<&'a Object>>,
    pub row: Option<report::Resource>,
    /// Whether what was read of it shows a failure, even one that does not count.
    pub is_failing: bool,
    /// Whether `--resource` or `--ignore` takes its say in the verdict away.
    pub is_left_out: bool,
    /// Whether it is a child deployer with such a resource under it.
    pub holds_left_out: bool,
}

impl<'a> ManagedResource<'a> {
    pub fn object(&self) -> Option<&'a Object> {
        self.live.clone()?.found()
    }

    pub fn is_hook(&self) -> bool {
        self.resource.is_some_and(|resource| resource.hook) || self.outcome.is_some_and(ResourceResult::is_hook)
    }

    pub fn has_no_say_in_health(&self) -> bool {
        self.is_hook() || self.is_left_out || self.row.as_ref().is_some_and(|row| row.ignored)
    }

    pub fn is_out_of_sync(&self) -> bool {
        self.resource.is_some_and(Resource::is_out_of_sync) && !self.is_hook()
    }

    pub fn is_extraneous(&self) -> bool {
        self.resource.is_some_and(Resource::is_extraneous)
    }

    /// Whether it was deleted and is still there. If it cannot be read, the sync result shows that.
    pub fn is_being_deleted(&self) -> bool {
        let was_pruned = self.is_extraneous() && self.outcome.is_some_and(|outcome| outcome.status == "Pruned");
        self.object().map_or(was_pruned, |object| object.meta.is_deleting())
    }

    /// Whether the live object lists `option` in one of Argo CD's annotations.
    pub fn has_option(&self, annotation: &str, option: &str) -> bool {
        self.options(annotation).any(|text| text == option)
    }

    /// The value of a sync option on the live object, such as `confirm` for `Prune`.
    pub fn sync_option(&self, key: &str) -> Option<&'a str> {
        self.options("sync-options").find_map(|option| option.strip_prefix(key)?.strip_prefix('='))
    }

    /// Argo CD's word for the resource if the Application has it, and else ours.
    pub fn health(&self) -> Option<Health> {
        let read = || self.row.as_ref()?.health;
        self.argocd_health().or_else(read).or((self.is_missing() && !self.is_hook()).then_some(Health::Missing))
    }

    pub fn argocd_health(&self) -> Option<Health> {
        self.resource?.health.as_ref()?.status()
    }

    pub fn is_missing(&self) -> bool {
        matches!(self.live, Some(Lookup::Absent))
    }

    /// Whether the resource has a health, and neither Argo CD's status nor a read shows it.
    pub fn is_unchecked(&self) -> bool {
        self.health().is_none() && self.object().is_none() && !self.id.kind().is_plain_config()
    }

    pub fn is_failing_itself(&self) -> bool {
        self.is_failing || self.health() == Some(Health::Degraded)
    }

    fn options(&self, annotation: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let options =
            self.object().and_then(|object| object.meta.annotation(&format!("argocd.argoproj.io/{annotation}")));
        options.unwrap_or_default().split(',').map(str::trim)
    }
}
