//! The rules for Argo CD's side are handed an `AppContext`, which holds an Application, its destination and its resources.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::hydrator::Stage;
use super::managed::ManagedResource;
use crate::diagnose::deployer::descent::Asked;
use crate::diagnose::deployer::selection::Inclusion;
use crate::diagnose::deployer::{Descent, awaited};
use crate::diagnose::finding::{DeployState, Freshness, Phase, Symptom, from_condition};
use crate::diagnose::messages::argocd::declines_to_repeat;
use crate::diagnose::read::{ClusterView, Extent, command};
use crate::model::application::{Id, OperationState, ResourceResult};
use crate::model::{Application, Condition, Health, Kind, Meta, Typed};
use crate::report::{Evidence, NextStep, Reference};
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
            let inclusion = descent.inclusion_of(home.reader, &id.kind(), &id.namespace, &id.name);
            managed.is_left_out = inclusion != Inclusion::Selected;
        }
        let is_pruned = |managed: &ManagedResource<'_>| {
            managed.resource.is_none() && managed.outcome.is_some_and(|result| result.status == "Pruned")
        };
        let members = resources
            .iter()
            .filter(|(_, managed)| !is_pruned(managed))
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
        self.app.has_operation()
            && self.failed_sync().is_none()
            && self.differing().any(|managed| !managed.is_extraneous())
    }

    /// The resources and hooks that the latest sync has applied, and has not yet seen succeed or fail.
    pub fn awaited(&self) -> impl Iterator<Item = &ManagedResource<'a>> {
        self.resources.iter().filter(|managed| managed.outcome.is_some_and(|outcome| outcome.hook_phase == "Running"))
    }

    /// What `--revision` demands of this Application. It demands nothing of a child, which may follow another source.
    pub fn asked_revisions(&self) -> Vec<Asked<'a>> {
        self.descent.asked_revisions().to_vec()
    }

    pub fn deploy_state(&self) -> DeployState {
        let is_fresh = self.is_fresh() && self.hydration().and_then(Stage::under_way).is_none();
        let freshness = match (self.app.skips_reconcile(), is_fresh) {
            (true, _) => Freshness::Suspended,
            (false, true) => Freshness::Current,
            (false, false) => Freshness::Stale,
        };
        let not_reached =
            self.resources.iter().filter(|managed| managed.outcome.is_none()).map(|managed| self.reference(managed.id));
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

    /// Whether the Application is Synced at a revision that no sync has applied, since nothing in it differed.
    pub fn has_moved_without_sync(&self) -> bool {
        let app = self.app;
        app.is_synced()
            && self.is_fresh()
            && !app.has_operation()
            && !app.synced().is_empty()
            && app.synced() != app.compared()
            && self.failed_sync().is_none()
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
            |error: &Evidence| app.skips_commits() || app.compared().iter().all(|marker| error.text.contains(marker));
        let has_declined = self
            .said("SyncError")
            .iter()
            .any(|evidence| declines_to_repeat(&evidence.text) && is_of_revision(evidence));
        is_asked_for || app.is_out_of_sync() && !app.last_sync_is_current() && !has_declined
    }

    /// The last sync, if it failed and that still matters. After a revert it does not, but a failed hook does.
    pub fn failed_sync(&self) -> Option<&'a OperationState> {
        let app = self.app.view;
        let state = app.last_sync().filter(|state| {
            state.is_between_tries()
                || state.retries_a_failure()
                || state.runs_failure_hooks()
                || state.has_failed() && app.operation.is_none()
        })?;
        let is_standing_hook =
            |result: &ResourceResult| result.has_failed() && ["Sync", "PostSync"].contains(&result.hook_type.as_str());
        // Self-healing that failed has nothing left to do once the difference is gone.
        let is_over = state.is_self_heal()
            || !app.last_sync_is_current() && !state.sync_result.resources.iter().any(is_standing_hook);
        let counts = state.is_running() || self.is_out_of_sync() || self.is_synced() && !is_over;
        (counts && !self.sync_is_held_by_left_out()).then_some(state)
    }

    /// The resources that differ from the source, and count.
    pub fn differing(&self) -> impl Iterator<Item = &ManagedResource<'a>> {
        self.resources
            .iter()
            .filter(|managed| managed.is_out_of_sync() && !managed.is_left_out && !self.is_left_behind(managed))
    }

    /// Whether a resource is no longer in the source, and Argo CD was told to overlook that.
    pub fn is_left_behind(&self, managed: &ManagedResource<'_>) -> bool {
        managed.is_extraneous() && (self.app.is_synced() || managed.has_option("compare-options", "IgnoreExtraneous"))
    }

    /// Whether `--hydrated` was given alone, so that nothing has to be synced or healthy.
    pub fn asks_only_for_hydration(&self) -> bool {
        !self.asks_for(Aspect::Sync) && !self.asks_for(Aspect::Health)
    }

    // Argo CD describes all resources together. The methods below give what it would say of those that `--resource` and `--ignore`
    // leave in.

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
        let failed =
            || self.resources.iter().filter(|managed| managed.outcome.is_some_and(|outcome| outcome.has_failed()));
        let is_trying = self.app.running_sync().is_some_and(|state| !state.is_between_tries());
        let is_held = match is_trying {
            true => {
                self.awaited().next().is_some()
                    && self.awaited().all(|managed| managed.is_left_out && managed.is_failing_itself())
            }
            false => failed().next().is_some(),
        };
        is_held && failed().all(|managed| managed.is_left_out) && self.is_synced()
    }

    /// Argo CD's word for the Application's health. It is set aside only if a resource that is left out can account for
    /// it, and all the others could be checked.
    pub fn health(&self) -> Option<Health> {
        let of_all = self.app.health()?;
        let is_accounted_for = || self.resources.iter().any(|managed| self.may_account_for(managed, of_all));
        if of_all == Health::Healthy || !is_accounted_for() || self.judged().any(ManagedResource::is_unchecked) {
            return Some(of_all);
        }
        // A resource that was read has findings of its own if it is not well, so only Argo CD's words are needed here.
        let said =
            |managed: &ManagedResource<'a>| managed.argocd_health().or(managed.is_missing().then_some(Health::Missing));
        self.judged().filter_map(said).max().or(Some(Health::Healthy))
    }

    /// The healths that `--suspended` and `--degraded` are compared with. Under `--resource` that is each resource's own.
    pub fn healths(&self) -> Vec<Health> {
        if self.home.reader.question().resources.is_empty() && self.left_out().next().is_none() {
            return Vec::from_iter(self.health());
        }
        let each = self
            .judged()
            .filter_map(|managed| if managed.is_unchecked() { Some(Health::Unknown) } else { managed.health() });
        if self.home.reader.question().resources.is_empty() { Vec::from_iter(each.max()) } else { each.collect() }
    }

    fn left_out(&self) -> impl Iterator<Item = &ManagedResource<'a>> {
        self.resources.iter().filter(|managed| managed.is_left_out)
    }

    fn judged(&self) -> impl Iterator<Item = &ManagedResource<'a>> {
        self.resources
            .iter()
            .filter(|managed| managed.resource.is_some() && !managed.has_no_say_in_health() && !managed.is_extraneous())
    }

    fn may_account_for(&self, managed: &ManagedResource<'_>, health: Health) -> bool {
        if !(managed.is_left_out || managed.holds_left_out) || managed.is_hook() {
            return false;
        }
        let kind = managed.id.kind();
        // A site's own health rule may read a custom resource or a child Application otherwise than we do.
        let is_custom = |kind: &Kind| kind.is_deployer() || kind.api().is_none() && !kind.is_plain_config();
        match (managed.argocd_health(), managed.health()) {
            (Some(kept), _) => kept == health,
            _ if managed.is_unchecked() || kind.is_deployer() && managed.holds_left_out => true,
            (None, None | Some(Health::Healthy)) => {
                is_custom(&kind) && !self.judged().any(|managed| is_custom(&managed.id.kind()))
            }
            // Failing pods make these kinds only Progressing, so Degraded must then come from another resource.
            (None, Some(read)) if [Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET].contains(&kind) => {
                health != Health::Degraded || read == health
            }
            (None, Some(_)) => true,
        }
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
