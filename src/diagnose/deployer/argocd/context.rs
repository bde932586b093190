//! The rules for Argo CD's side are handed an `AppContext`, which holds an Application, its destination and its resources.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::messages::declines_to_repeat;
use super::rules::hydration::Stage;
use crate::diagnose::deployer::selection::Standing;
use crate::diagnose::deployer::{Descent, awaited};
use crate::diagnose::finding::{DeployState, Freshness, Phase, Symptom, from_condition};
use crate::diagnose::read::{ClusterView, Extent, Lookup, command};
use crate::model::application::{Id, OperationState, Outcome, Resource};
use crate::model::{Application, Condition, Meta, Object, Typed};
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
    /// The entry of the last comparison. It is `None` for a resource that only the last sync lists.
    pub resource: Option<&'a Resource>,
    pub outcome: Option<&'a Outcome>,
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
            is_left_out: false,
            holds_left_out: false,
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
        for (id, managed) in &mut resources {
            let standing = descent.standing_of(home.reader, &id.kind(), &id.namespace, &id.name);
            managed.is_left_out = standing != Standing::Selected;
        }
        let is_pruned =
            |it: &ManagedResource<'_>| it.resource.is_none() && it.outcome.is_some_and(|it| it.status == "Pruned");
        let members = resources
            .iter()
            .filter(|(_, it)| !is_pruned(it))
            .map(|(id, _)| (id.kind(), id.namespace.clone(), id.name.clone()));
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

    pub fn terminate(&self) -> NextStep {
        self.argocd("terminate-op", &[])
    }

    pub fn list_windows(&self) -> NextStep {
        command(["argocd", "proj", "windows", "list", &self.app.spec.project])
    }

    /// The Application's conditions of one type.
    pub fn said(&self, r#type: &str) -> Vec<Evidence> {
        self.app.status.conditions.iter().filter(|condition| condition.r#type == r#type).map(from_condition).collect()
    }

    /// Returns false for an aspect that the flags leave out of the question, as `--sync-only` leaves out health.
    pub fn asks_for(&self, aspect: Aspect) -> bool {
        awaited::asks_for(self.home.reader.question(), aspect)
    }

    /// Whether green needs the Application to be Synced. A revision is rolled out only once it is synced.
    pub fn needs_sync(&self) -> bool {
        self.asks_for(Aspect::Sync) || !self.asked_revisions().is_empty() && !self.asks_only_for_hydration()
    }

    pub fn hydration(&self) -> Option<Stage> {
        Stage::of(&self.home, self.app)
    }

    /// Whether a sync is about to replace resources, so that their present health says nothing.
    pub fn is_applying(&self) -> bool {
        self.app.has_operation() && self.failed_sync().is_none() && self.differing().any(|it| !it.is_extraneous())
    }

    /// The resources and hooks that the latest sync has applied, and has not yet seen succeed or fail.
    pub fn awaited(&self) -> impl Iterator<Item = &ManagedResource<'a>> {
        self.resources.iter().filter(|it| it.outcome.is_some_and(|outcome| outcome.hook_phase == "Running"))
    }

    /// What `--revision` demands of this Application. It demands nothing of a child, which may follow another source.
    pub fn asked_revisions(&self) -> Vec<(&str, bool)> {
        self.descent.revisions().filter(|_| self.descent.is_at_target()).collect()
    }

    pub fn deploy_state(&self) -> DeployState {
        let is_fresh = self.is_fresh() && self.hydration().and_then(Stage::under_way).is_none();
        let freshness = match (self.app.skips_reconcile(), is_fresh) {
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
        self.is_out_of_sync() && !self.app.has_operation() && self.is_fresh() && !self.app.skips_reconcile()
    }

    /// Whether the difference has outlasted the comparison that follows a sync or an edit.
    pub fn has_settled(&self) -> bool {
        let last_sync = self.app.last_sync().filter(|_| self.app.last_sync_is_current());
        !self.home.is_within(last_sync.map_or(self.app.meta().last_written(), |state| state.finished_at), SETTLING)
    }

    /// Whether the last sync applied what is wanted now. Under `manifest-generate-paths` a commit elsewhere in the
    /// repository moves the revision, and starts no sync.
    pub fn was_synced_as_it_is(&self) -> bool {
        self.app.last_sync_is_current()
            || self.app.skips_commits() && self.app.automated().is_some() && self.app.last_sync().is_some()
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
        // Automatic sync declines a new revision that changes nothing for this Application. While a sync window is closed
        // it does not run at all, and its condition still describes the revision before.
        let is_of_revision =
            |error: &Evidence| app.skips_commits() || app.compared().iter().all(|it| error.text.contains(it));
        let has_declined = self.said("SyncError").iter().any(|it| declines_to_repeat(&it.text) && is_of_revision(it));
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
        let counts = state.is_running() || self.is_out_of_sync() || self.is_synced() && !is_over;
        (counts && !self.sync_is_held_by_left_out()).then_some(state)
    }

    /// The resources that differ from the source, and count.
    pub fn differing(&self) -> impl Iterator<Item = &ManagedResource<'a>> {
        self.resources.iter().filter(|it| it.is_out_of_sync() && !it.is_left_out && !self.is_left_behind(it))
    }

    /// Whether a resource is no longer in the source, and Argo CD was told to overlook that.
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
        self.is_hook() || self.is_left_out || self.row.as_ref().is_some_and(|row| row.ignored)
    }

    pub fn is_out_of_sync(&self) -> bool {
        self.resource.is_some_and(Resource::is_out_of_sync) && !self.is_hook()
    }

    pub fn is_extraneous(&self) -> bool {
        self.resource.is_some_and(Resource::is_extraneous)
    }

    /// Whether it was deleted and is still there. If it cannot be read, the sync result shows that.
    pub fn is_on_its_way_out(&self) -> bool {
        let was_pruned = self.is_extraneous() && self.outcome.is_some_and(|outcome| outcome.status == "Pruned");
        self.object().map_or(was_pruned, |object| object.meta.is_deleting())
    }

    /// Whether the live object lists `option` in one of Argo CD's annotations.
    pub fn has_option(&self, annotation: &str, option: &str) -> bool {
        self.options(annotation).any(|it| it == option)
    }

    /// The value of a sync option on the live object, such as `confirm` for `Prune`.
    pub fn sync_option(&self, key: &str) -> Option<&'a str> {
        self.options("sync-options").find_map(|option| option.strip_prefix(key)?.strip_prefix('='))
    }

    fn options(&self, annotation: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let options =
            self.object().and_then(|object| object.meta.annotation(&format!("argocd.argoproj.io/{annotation}")));
        options.unwrap_or_default().split(',').map(str::trim)
    }
}

/// Whether the object was written after a condition was set, and too recently for its controller to have answered. Argo
/// CD's kinds have no `observedGeneration` that would say which spec a condition describes.
pub fn was_just_edited(home: &ClusterView<'_>, meta: &Meta, condition: &Condition) -> bool {
    condition.last_transition_time.plus(1).is_before(meta.last_written())
        && home.is_within(meta.last_written(), SETTLING)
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
