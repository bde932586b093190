//! What makes a deployer fail although the API server would not refuse its request, or before it sends one.

use super::change::{ChangeSet, Manifest};
use super::deployer::{Basis, MANAGED_BY, Program, Release, has_own_option};
use super::method;
use super::obstacles::Obstacles;
use crate::diagnose::deployer::argocd::tracking;
use crate::diagnose::finding::Symptom;
use crate::diagnose::subject::{RELEASE_NAME, RELEASE_NAMESPACE};
use crate::model::json::items;
use crate::model::{Condition, Kind, Object};
use crate::report::{Code, Evidence, EvidenceSource};
use crate::snapshot::Trial;
use crate::snapshot::preflight::Tool;

const FAIL_ON_SHARED: &str = "FailOnSharedResource=true";

/// A failure, and whether enough is known of the deployer to be sure of it.
type Foretold = (Symptom, bool);

/// Returns whether the deployer would stop at the manifest, or may.
pub fn stop(change: &ChangeSet<'_>, manifest: &Manifest<'_>, obstacles: &mut Obstacles) -> bool {
    let found = match change.met_by_deployer(manifest).found() {
        Some(live) if manifest.is_hook => leftover_hook(change, manifest, live),
        Some(live) => {
            foreign_to_release(change, manifest, live).or_else(|| of_another_application(change, manifest, live))
        }
        None => nameless(change, manifest),
    };
    match found.or_else(|| forced_server_side(change, manifest)) {
        None => return false,
        Some((symptom, true)) if manifest.deployer.basis != Basis::Guess => {
            obstacles.found(symptom.on(change.reference(manifest)));
        }
        Some((symptom, _)) => {
            obstacles.depends_on_deployer(&manifest.title(), &manifest.deployer.title(), &symptom.finding.summary)
        }
    }
    true
}

/// Helm checks an object that is new to the release. One that it has written itself may be in the release already.
/// <https://github.com/helm/helm/blob/v4.2.4/pkg/action/validate.go>
fn foreign_to_release(change: &ChangeSet<'_>, manifest: &Manifest<'_>, live: &Object) -> Option<Foretold> {
    let (deployer, owner) = (&manifest.deployer, Release::of(live));
    let checks = match deployer.program {
        Program::Helm => !change.flags.takes_ownership,
        Program::HelmController => manifest.setting("/spec/upgrade/disableTakeOwnership") == true,
        _ => false,
    };
    let is_labelled = live.meta.label(MANAGED_BY) == Some("Helm");
    let is_annotated =
        owner.is_some() && owner == deployer.release && live.meta.annotation(RELEASE_NAMESPACE).is_some();
    if !checks || is_labelled && is_annotated {
        return None;
    }
    let title = manifest.title();
    let release = deployer.release.as_ref().map_or("the release".into(), |it| format!("release {}", it.name));
    let is_anothers = owner.is_some() && owner != deployer.release;
    let summary = match owner.filter(|_| is_anothers) {
        Some(owner) => {
            format!("{title} belongs to release {}/{}, so Helm refuses it for {release}", owner.namespace, owner.name)
        }
        None => format!("{title} exists without the marks of {release}, so Helm refuses to take it over"),
    };
    let marks = [
        (MANAGED_BY, live.meta.label(MANAGED_BY)),
        (RELEASE_NAME, live.meta.annotation(RELEASE_NAME)),
        (RELEASE_NAMESPACE, live.meta.annotation(RELEASE_NAMESPACE)),
    ];
    let marks = marks.map(|(key, value)| format!("{key} is {}", value.unwrap_or("missing"))).join(", ");
    let symptom = Symptom::blocked(Code::SyncFailed, summary)
        .evidence(Evidence::new("ownership metadata", marks).of(EvidenceSource::Fields))
        .step(format!(
            "Rename it {}. Or, to adopt the object, give --take-ownership to Helm and to the preflight.",
            change.cluster.in_source()
        ))
        .run("To see whose it is:", change.cluster.describe(live));
    // A CRD may come from the chart's `crds` folder, which Helm neither marks nor checks.
    let may_be_exempt = manifest.is_crd() || deployer.has_written(live);
    // Unless the release is named, the manifests may be those of several.
    Some((symptom, if is_anothers { change.is_named } else { !may_be_exempt }))
}

/// Helm's client-side method creates a hook, and fails if the name is taken. The other methods apply the manifest to the
/// leftover, which does not run again, and take its outcome.
/// <https://github.com/helm/helm/blob/v4.2.4/pkg/action/hooks.go>
fn leftover_hook(change: &ChangeSet<'_>, manifest: &Manifest<'_>, live: &Object) -> Option<Foretold> {
    let (deployer, title, conditions) = (&manifest.deployer, manifest.title(), live.conditions());
    let has_failed = *manifest.kind() == Kind::JOB
        && Condition::find(&conditions, "Failed").is_some_and(Condition::is_true)
        || *manifest.kind() == Kind::POD && live.text_at("/status/phase") == "Failed";
    let summary = match deployer.is_helm() && !deployer.applies_server_side() {
        true => format!("Hook {title} is left from an earlier run, so Helm cannot create it"),
        false if has_failed => format!("Hook {title} has failed in an earlier run, and would not be run again"),
        false => return None,
    };
    let (key, policy) = manifest.delete_policy();
    let lacking = if key.starts_with("helm") { "before-hook-creation" } else { "BeforeHookCreation" };
    let symptom = Symptom::blocked(Code::SyncFailed, summary)
        .evidence(Evidence::new(key, format!("{policy}, without {lacking}")).of(EvidenceSource::Fields))
        .step(format!("Add {lacking} to that annotation {}, or delete the leftover.", change.cluster.in_source()))
        .run("To see it:", change.cluster.describe(live));
    Some((symptom, !live.meta.is_deleting()))
}

/// <https://github.com/argoproj/argo-cd/blob/v3.4.0/controller/sync.go>
fn of_another_application(change: &ChangeSet<'_>, manifest: &Manifest<'_>, live: &Object) -> Option<Foretold> {
    let forbids =
        items(change.deployer.object?.at("/spec/syncPolicy/syncOptions")).iter().any(|it| it == FAIL_ON_SHARED);
    let app = change.deployer.object?.application().filter(|_| forbids)?;
    let owner = tracking::manager(&change.cluster, live).filter(|_| !tracking::is_tracked_by(live, app))?;
    let summary = format!("{} belongs to Application {}, so Argo CD refuses the sync", manifest.title(), owner.name);
    let symptom = Symptom::blocked(Code::SharedResource, summary)
        .evidence(Evidence::new("syncOptions", FAIL_ON_SHARED).of(EvidenceSource::Fields))
        .step("Take the object out of one of the two Applications.");
    // Unless the Application is named, the manifests may be those of several.
    Some((symptom, change.is_named))
}

/// Only a request that creates can take `generateName`. Argo CD makes up a name for a hook.
fn nameless(change: &ChangeSet<'_>, manifest: &Manifest<'_>) -> Option<Foretold> {
    let deployer = &manifest.deployer;
    let (creates, is_certain) = match deployer.program {
        Program::ArgoCd => (manifest.is_hook || manifest.has_option("Replace=true"), true),
        // `kubectl create` leaves no mark by which to tell it from `kubectl apply`.
        Program::Kubectl => (deployer.basis == Basis::Guess, deployer.basis == Basis::Stated),
        Program::KustomizeController => (false, true),
        _ if deployer.applies_server_side() => (false, deployer.is_server_side.is_some()),
        // Helm 3 first looks an object up by its name, or deletes a hook by it. Helm 4 does so only if there is one.
        _ => (manifest.is_hook && !manifest.is_deleted_first(), change.flags.with == Some(Tool::Helm3)),
    };
    if creates || manifest.has_name() || manifest.name().is_empty() {
        return None;
    }
    let symptom = Symptom::blocked(
        Code::SyncFailed,
        format!("{} has no name, which {} needs", manifest.title(), deployer.title()),
    )
    .evidence(Evidence::new("metadata.generateName", manifest.name()).of(EvidenceSource::Fields))
    .step(format!("Give it a name {}.", change.cluster.in_source()));
    Some((symptom, is_certain))
}

/// <https://github.com/kubernetes/kubectl/blob/v0.34.0/pkg/cmd/apply/apply.go>
fn forced_server_side(change: &ChangeSet<'_>, manifest: &Manifest<'_>) -> Option<Foretold> {
    let method = method::of(manifest, change.met_by_deployer(manifest).found(), change.flags);
    let is_forced = manifest.deployer.program == Program::ArgoCd && has_own_option(manifest.object, "Force=true");
    (is_forced && method.trial == Trial::Apply).then(|| {
        let summary =
            format!("{} has Force=true, which Argo CD cannot use with ServerSideApply=true", manifest.title());
        let symptom = Symptom::blocked(Code::SyncFailed, summary)
            .evidence(Evidence::new("argocd.argoproj.io/sync-options", "Force=true").of(EvidenceSource::Fields))
            .step(format!(
                "Add Replace=true to that annotation {}, or take Force=true out.",
                change.cluster.in_source()
            ));
        (symptom, true)
    })
}
