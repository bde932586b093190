//! An Application with its destination and its resources: what the rules for Argo CD's side are handed.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::messages::declines_to_repeat;
use crate::diagnose::deployer::Descent;
use crate::diagnose::finding::{DeployState, Freshness, Phase, Symptom, from_condition};
use crate::diagnose::read::Lookup;
use crate::diagnose::read::{ClusterView, Extent, command};
use crate::model::application::{Id, OperationState, Outcome, Resource};
use crate::model::{Application, Object, Typed};
use crate::report::{self, Evidence, NextStep, Reference};
use crate::snapshot::Aspect;

/// How long Argo CD gets to compare again after a sync or an edit.
const SETTLING: i64 = 10;

pub struct AppContext<'a> {
    /// The cluster that holds the Application.
    pub home: ClusterView<'a>,
    pub destination: ClusterView<'a>,
    pub descent: Descent<'a>,
    pub app: Typed<'a, Application>,
    /// Every resource and hook, once.
    pub resources: Vec<ManagedResource<'a>>,
}

pub struct ManagedResource<'a> {
    pub id: &'a Id,
    pub version: &'a str,
    /// As last compared. `None` for what only the last sync knows of.
    pub resource: Option<&'a Resource>,
    pub outcome: Option<&'a Outcome>,
    /// `None` if it was not looked at.
    pub live: Option<Lookup<&'a Object>>,
    pub row: Option<report::Resource>,
    /// Whether what was read of it shows a failure, even one that does not count.
    pub is_failing: bool,
}

impl<'a> AppContext<'a> {
    pub fn new(
        home: &ClusterView<'a>,
        descent: &Descent<'a>,
        app: Typed<'a, Application>,
        mut destination: ClusterView<'a>,
    ) -> Self {
        let managed = |id, version, resource| ManagedResource {
            id,
            version,
            resource,
            outcome: None,
            live: None,
            row: None,
            is_failing: false,
        };
        let mut resources = BTreeMap::new();
        for resource in &app.view.status.resources {
            resources.insert(resource.id.clone(), managed(&resource.id, resource.version.as_str(), Some(resource)));
        }
        for outcome in app.view.last_sync().iter().flat_map(|state| &state.sync_result.resources) {
            // A sync gives cluster-scoped resources the destination's namespace.
            let unscoped = Id { namespace: String::new(), ..outcome.id.clone() };
            let id = if resources.contains_key(&unscoped) { unscoped } else { outcome.id.clone() };
            let managed = resources.entry(id).or_insert_with(|| managed(&outcome.id, &outcome.version, None));
            // A hook can run in several phases.
            managed.outcome = managed.outcome.filter(|earlier| earlier.has_failed()).or(Some(outcome));
        }
        let members = resources.keys().map(|id| (id.kind(), id.namespace.clone(), id.name.clone()));
        destination.extent = Extent::Listed(Rc::new(members.collect()));
        destination.source = Some(source_of(&app));
        Self {
            home: home.clone(),
            destination,
            descent: descent.clone(),
            app,
            resources: resources.into_values().collect(),
        }
    }

    pub fn reference(&self, id: &Id) -> Reference {
        self.destination.reference_to(&id.kind(), &id.namespace, &id.name)
    }

    /// Places a symptom on the Application itself.
    pub fn own(&self, symptom: Symptom) -> Symptom {
        symptom.at(&self.home, &[self.app.object])
    }

    pub fn argocd(&self, verb: &str, flags: &[&str]) -> NextStep {
        command(["argocd", "app", verb, &self.app.qualified_name()].iter().chain(flags).copied())
    }

    pub fn show_tree(&self) -> NextStep {
        self.argocd("get", &["-o", "tree=detailed"])
    }

    pub fn list_windows(&self) -> NextStep {
        command(["argocd", "proj", "windows", "list", &self.app.spec.project])
    }

    /// The Application's conditions of one type.
    pub fn said(&self, r#type: &str) -> Vec<Evidence> {
        self.app.status.conditions.iter().filter(|condition| condition.r#type == r#type).map(from_condition).collect()
    }

    /// False for the half that `--sync-only` or `--health-only` leaves out.
    pub fn asks_for(&self, aspect: Aspect) -> bool {
        self.home.reader.question().only.is_none_or(|only| only == aspect)
    }

    /// What `--revision` demands of this Application. It demands nothing of a child, which may follow another source.
    pub fn asked_revisions(&self) -> Vec<(&str, bool)> {
        self.descent.revisions().filter(|_| self.descent.is_at_target()).collect()
    }

    pub fn deploy_state(&self) -> DeployState {
        let freshness = match (self.app.skips_reconcile(), self.is_fresh()) {
            (true, _) => Freshness::Suspended,
            (false, true) => Freshness::Current,
            (false, false) => Freshness::Stale,
        };
        let not_reached = self.resources.iter().filter(|it| it.outcome.is_none()).map(|it| self.reference(it.id));
        let phase = match self.app.last_sync() {
            None => Phase::NeverRan,
            Some(sync) if sync.is_running() => {
                Phase::Applying { began: sync.started_at, not_reached: not_reached.collect() }
            }
            Some(sync) => Phase::Ended { began: sync.started_at, at: sync.finished_at },
        };
        DeployState { freshness, phase, newer_waits: self.newer_is_waiting() }
    }

    /// Whether the status is about the present spec and source.
    pub fn is_fresh(&self) -> bool {
        self.app.status_is_of_spec() && !self.app.awaits_refresh()
    }

    /// Whether Argo CD has compared, found a difference, and started no sync.
    pub fn is_left_out_of_sync(&self) -> bool {
        self.app.is_out_of_sync() && !self.app.has_operation() && self.is_fresh() && !self.app.skips_reconcile()
    }

    /// Whether the difference has outlasted the comparison that follows a sync or an edit.
    pub fn has_settled(&self) -> bool {
        let last_sync = self.app.last_sync().filter(|_| self.app.last_sync_is_current());
        !self.home.is_within(last_sync.map_or(self.app.meta().last_written(), |state| state.finished_at), SETTLING)
    }

    /// Whether the last sync applied what is wanted now. Under `manifest-generate-paths` a commit elsewhere in the
    /// repository moves the revision, and starts no sync.
    pub fn was_synced_as_it_is(&self) -> bool {
        let skips_commits = self.app.meta().annotation("argocd.argoproj.io/manifest-generate-paths").is_some();
        self.app.last_sync_is_current()
            || skips_commits && self.app.automated().is_some() && self.app.last_sync().is_some()
    }

    /// Whether a dry run, or a sync of chosen resources, has left differences that automatic sync takes as attempted.
    pub fn was_synced_in_part(&self) -> bool {
        let is_selective = |state: &OperationState| !state.operation.sync.resources.is_empty() && !state.is_self_heal();
        let left_some =
            self.app.last_sync().is_some_and(is_selective) && self.differing().any(|managed| managed.outcome.is_none());
        left_some || self.app.is_after_dry_run()
    }

    /// Whether the source has moved on since the last sync began, with something to apply.
    pub fn newer_is_waiting(&self) -> bool {
        let app = self.app;
        let is_asked_for = app.operation.is_some() && app.running_sync().is_none();
        // Automatic sync has then decided that the new revision changes nothing for this Application.
        let has_declined = self.said("SyncError").iter().any(|error| declines_to_repeat(&error.text));
        is_asked_for || app.is_out_of_sync() && !app.last_sync_is_current() && !has_declined
    }

    /// The last sync, if it failed and that still matters. After a revert it does not, but a failed hook does.
    pub fn failed_sync(&self) -> Option<&'a OperationState> {
        let app = self.app.view;
        let state = app
            .last_sync()
            .filter(|state| state.is_between_tries() || state.has_failed() && app.operation.is_none())?;
        let is_standing_hook = |it: &Outcome| it.has_failed() && ["Sync", "PostSync"].contains(&it.hook_type.as_str());
        // Self-healing that failed has nothing left to do once the difference is gone.
        let is_over = state.is_self_heal()
            || !app.last_sync_is_current() && !state.sync_result.resources.iter().any(is_standing_hook);
        (state.is_running() || app.is_out_of_sync() || app.is_synced() && !is_over).then_some(state)
    }

    /// The resources that differ from the source, and count.
    pub fn differing(&self) -> impl Iterator<Item = &ManagedResource<'a>> {
        self.resources.iter().filter(|managed| managed.is_out_of_sync() && !self.is_left_behind(managed))
    }

    /// No longer in the source, and marked as being of no concern.
    pub fn is_left_behind(&self, managed: &ManagedResource<'_>) -> bool {
        managed.is_extraneous() && (self.app.is_synced() || managed.has_option("compare-options", "IgnoreExtraneous"))
    }
}

impl<'a> ManagedResource<'a> {
    pub fn object(&self) -> Option<&'a Object> {
        self.live.clone()?.found()
    }

    pub fn is_hook(&self) -> bool {
        self.resource.is_some_and(|resource| resource.hook) || self.outcome.is_some_and(Outcome::is_hook)
    }

    pub fn has_no_say_in_health(&self) -> bool {
        self.is_hook() || self.row.as_ref().is_some_and(|row| row.ignored)
    }

    pub fn is_out_of_sync(&self) -> bool {
        self.resource.is_some_and(Resource::is_out_of_sync) && !self.is_hook()
    }

    pub fn is_extraneous(&self) -> bool {
        self.resource.is_some_and(Resource::is_extraneous)
    }

    /// Deleted, but still there. Where it cannot be read, the sync's own word shows that.
    pub fn is_on_its_way_out(&self) -> bool {
        let was_pruned = self.is_extraneous() && self.outcome.is_some_and(|outcome| outcome.status == "Pruned");
        self.object().map_or(was_pruned, |object| object.meta.is_deleting())
    }

    /// Whether the live object lists `option` in one of Argo CD's annotations.
    pub fn has_option(&self, annotation: &str, option: &str) -> bool {
        let options =
            self.object().and_then(|object| object.meta.annotation(&format!("argocd.argoproj.io/{annotation}")));
        options.is_some_and(|options| options.split(',').any(|it| it.trim() == option))
    }
}

fn source_of(app: &Application) -> String {
    let describe = |source: &serde_json::Value| {
        let part =
            ["path", "chart"].into_iter().find_map(|field| Some(format!(", {field} {}", source[field].as_str()?)));
        format!("{}{}", source["repoURL"].as_str().unwrap_or("its source"), part.unwrap_or_default())
    };
    match app.sources() {
        [] => "its source".into(),
        sources => sources.iter().map(describe).collect::<Vec<_>>().join(" or "),
    }
}
