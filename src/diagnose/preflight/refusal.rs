//! What the answer to a dry run foretells. A refusal is certain only if the real request would meet it too.

use super::change::{ChangeSet, Manifest};
use super::deployer::{Basis, Program};
use super::obstacles::Obstacles;
use super::trial::{Attempt, Sent};
use super::{judges, references};
use crate::diagnose::finding::Symptom;
use crate::diagnose::messages::{Refused, between};
use crate::diagnose::read::Lookup;
use crate::diagnose::workload::rules::wording::at_admission;
use crate::model::Kind;
use crate::model::json::{items, text};
use crate::report::{Cause, Code, Evidence, MergeScope};
use crate::snapshot::preflight::WARNINGS;
use crate::snapshot::{FailureKind, PodReference, Query, Trial};

/// Notes what the answer foretells for `what`. Returns whether it is a refusal that counts.
pub fn judge(
    change: &ChangeSet<'_>,
    manifest: &Manifest<'_>,
    what: &str,
    sent: &Sent<'_>,
    obstacles: &mut Obstacles,
) -> bool {
    for (_, message) in &sent.lacking {
        references::check_refused(change, manifest, message, obstacles);
    }
    let symptom = match &sent.attempt {
        Attempt::Accepted(object) => {
            let warnings = object.to_value()[WARNINGS].take();
            let warnings = items(&warnings).iter().map(text);
            warnings.clone().for_each(|warning| obstacles.warned(manifest.title(), warning));
            let dropped = warnings.into_iter().find(|warning| Refused::classify(warning) == Refused::UnknownField);
            dropped.and_then(|warning| never_synced(change, manifest, warning))
        }
        Attempt::Exists => None,
        Attempt::NotServed => not_served(change, manifest, obstacles),
        Attempt::Refused(message) if sent.trial.is_of_manifest() && is_of_uncertain_deployer(manifest, message) => {
            obstacles.depends_on_deployer(what, &manifest.deployer.title(), message);
            None
        }
        Attempt::Refused(message) => match doubt(change, manifest, sent, message, obstacles) {
            Some(why) => untried(obstacles, what, why),
            None => Some(refused(change, manifest, what, sent.trial, message)),
        },
        Attempt::Failed(failure) if failure.cause == FailureKind::LeftOut => {
            untried(obstacles, what, failure.why.clone())
        }
        Attempt::Failed(failure) => {
            obstacles.advise(
                "Check the context and the login. To try them:",
                change.cluster.kubectl("", &["auth", "whoami"]),
            );
            untried(obstacles, what, failure.why.clone())
        }
        Attempt::Pending => untried(obstacles, what, "not in the recording".into()),
    };
    symptom.map(|symptom| obstacles.found(symptom.on(change.reference(manifest)))).is_some()
}

fn untried(obstacles: &mut Obstacles, what: &str, why: String) -> Option<Symptom> {
    obstacles.untried(what, why);
    None
}

/// Whether only some deployers meet the refusal, and it is not known that the real one is among them.
fn is_of_uncertain_deployer(manifest: &Manifest<'_>, message: &str) -> bool {
    let deployer = &manifest.deployer;
    let is_method_guessed = deployer.is_helm() && deployer.is_server_side.is_none();
    match Refused::classify(message) {
        // No mark shows whether kubectl is given --force-conflicts, which many pipelines do.
        _ if Refused::is_field_conflict(message) && deployer.program == Program::Kubectl => {
            deployer.basis != Basis::Stated
        }
        _ if Refused::is_field_conflict(message) => deployer.basis == Basis::Guess || is_method_guessed,
        _ if Refused::has_too_large_annotations(message) => deployer.basis == Basis::Guess,
        Refused::Unmergeable | Refused::UnknownField => is_method_guessed,
        _ => false,
    }
}

/// Argo CD's client-side apply lets the API server drop an unknown field. For a custom resource, it then finds a difference
/// after every sync.
fn never_synced(change: &ChangeSet<'_>, manifest: &Manifest<'_>, warning: &str) -> Option<Symptom> {
    let is_compared =
        manifest.deployer.program == Program::ArgoCd && !manifest.kind().is_built_in() && !manifest.is_hook;
    (is_compared && judges::definition(change, manifest.kind()).is_none() && !may_ignore_fields(manifest)).then(|| {
        Symptom::retrying(
            Code::Drift,
            format!("The API server drops a field of {}, so it would never be Synced", manifest.title()),
        )
        .evidence(Evidence::new("dry run", warning))
        .step(format!("Correct it {}.", change.cluster.in_source()))
    })
}

/// Whether the Application's `ignoreDifferences` may cover the manifest.
fn may_ignore_fields(manifest: &Manifest<'_>) -> bool {
    let rules = items(manifest.setting("/spec/ignoreDifferences"));
    rules.iter().any(|rule| rule["kind"] == *manifest.kind().name || rule["kind"] == "*")
}

/// Why the refusal does not show what the real request would meet. `None` if it does.
fn doubt(
    change: &ChangeSet<'_>,
    manifest: &Manifest<'_>,
    sent: &Sent<'_>,
    message: &str,
    obstacles: &mut Obstacles,
) -> Option<String> {
    let (cluster, namespace) = (&change.cluster, &manifest.namespace);
    let (refused, reason) = (Refused::classify(message), Refused::reason(message));
    if refused == Refused::NoRight {
        let advice =
            "RBAC has no verb for a dry run, so a preflight needs the rights to create and patch. To see yours:";
        obstacles.advise(advice, cluster.kubectl(namespace, &["auth", "can-i", "--list"]));
        return Some(reason.to_owned());
    }
    if message == format!("namespaces \"{namespace}\" not found") {
        let advice = "Admission can judge objects only in a namespace that exists. Check its name, or create it first:";
        obstacles.advise(advice, cluster.kubectl("", &["create", "namespace", namespace]));
        return Some(format!("namespace {namespace} does not exist yet"));
    }
    let is_unjudged = match refused {
        Refused::WebhookDown | Refused::WebhookFault | Refused::PassingFault => true,
        Refused::QuotaFull => reason.starts_with("status unknown"),
        _ if Refused::is_field_conflict(message) => false,
        Refused::Other | Refused::NoNamespace | Refused::NoCrd | Refused::AlreadyExists => {
            !message.contains(" is forbidden: ")
                || message.contains("failed to configure")
                || message.contains("serviceaccount \"default\" not found")
        }
        _ => false,
    };
    if is_unjudged {
        return Some(message.to_owned());
    }
    let is_update =
        matches!(sent.trial, Trial::Apply | Trial::Patch | Trial::Replace) && change.live(manifest).found().is_some();
    if is_update && manifest.has_option("RespectIgnoreDifferences=true") && may_ignore_fields(manifest) {
        return Some(format!(
            "Argo CD leaves out what ignoreDifferences names, and the whole manifest is refused: {reason}"
        ));
    }
    if sent.trial == Trial::Replace && manifest.has_option("ApplyOutOfSyncOnly=true") {
        return Some(format!("Argo CD replaces it only if it is OutOfSync, and that would be refused: {reason}"));
    }
    if let Some(rule) = judges::altered_by(change, manifest, message) {
        obstacles.advise("Apply what changes the rules first, and then run the preflight again.", None);
        return Some(format!("it is refused now, but this change also applies {}: {reason}", rule.title()));
    }
    if !matches!(refused, Refused::Policy | Refused::Webhook | Refused::SecurityContextConstraints) {
        return None;
    }
    if let Some((reference, _)) = sent.lacking.iter().find(|(it, _)| may_be_about(*it, refused, answer_in(reason))) {
        return Some(format!("it is refused without its {reference:?}, which does not exist yet: {reason}"));
    }
    if let Some(needed) = awaited_by(change, manifest, reason) {
        return Some(format!("it is refused while {} does not exist yet: {reason}", needed.title()));
    }
    let is_about_us = match cluster.reader.line(Query::UserName { cluster: cluster.id.clone() }) {
        Lookup::Found(user) => has_name(answer_in(reason), user),
        // Kubernetes before 1.28 does not tell a user their name.
        Lookup::Absent => reason.to_lowercase().contains("user"),
        _ => return Some(format!("the denial may name our own user, whose name could not be read: {reason}")),
    };
    is_about_us.then(|| format!("the denial names our own user, and the real request is another's: {reason}"))
}

/// The policy's own text, without the names of the policy and the webhook.
fn answer_in(reason: &str) -> &str {
    reason.split_once("denied request: ").or(reason.split_once("denied the request: ")).map_or(reason, |(_, text)| text)
}

/// Whether the name stands in the text by itself, and not as a part of a longer one.
fn has_name(text: &str, name: &str) -> bool {
    let goes_on = |character: char| character.is_alphanumeric() || "-_@".contains(character);
    let stands_alone = |(at, _)| !text[..at].ends_with(goes_on) && !text[at + name.len()..].starts_with(goes_on);
    !name.is_empty() && text.match_indices(name).any(stands_alone)
}

/// Whether a denial may be due to the reference that we took out of the pod.
fn may_be_about(reference: PodReference, refused: Refused, reason: &str) -> bool {
    let words: &[&str] = match reference {
        PodReference::ServiceAccount if refused == Refused::SecurityContextConstraints => return true,
        PodReference::ServiceAccount => &["account", "identity", "default", "token"],
        PodReference::PriorityClass => &["priority"],
        PodReference::RuntimeClass => &["runtime", "sandbox"],
    };
    words.iter().any(|word| reason.to_lowercase().contains(word))
}

/// The object of this change that a webhook has looked for, and has not found.
fn awaited_by<'c>(change: &'c ChangeSet<'_>, manifest: &Manifest<'_>, reason: &str) -> Option<&'c Manifest<'c>> {
    let answer = answer_in(reason);
    let lacks =
        ["not found", "not exist", "doesn't exist", "not find", "no such"].iter().any(|marker| answer.contains(marker));
    change.applied().find(|other| lacks && other.index != manifest.index && has_name(answer, other.name()))
}

fn refused(change: &ChangeSet<'_>, manifest: &Manifest<'_>, what: &str, trial: Trial, message: &str) -> Symptom {
    let cluster = &change.cluster;
    let is_manifest = trial.is_of_manifest();
    let code = if is_manifest { Code::SyncFailed } else { Code::CreateFailed };
    let other = || {
        if Refused::is_field_conflict(message) {
            let summary = format!("Another field manager has changed {what}");
            let step = format!(
                "Leave those fields out {}. Or give --force-conflicts to the deployer and to the preflight.",
                cluster.in_source()
            );
            return Symptom::blocked(code, summary).step(step);
        }
        if Refused::has_too_large_annotations(message)
            && is_manifest
            && !manifest.deployer.is_helm()
            && trial != Trial::Apply
        {
            return Symptom::blocked(
                code,
                format!("{what} is too large for a client-side apply, which copies it into an annotation"),
            )
            .step(
                "Apply it server-side: with kubectl's --server-side, or Argo CD's sync option ServerSideApply=true.",
            );
        }
        if !Refused::classify(message).is_final() {
            return Symptom::retrying(code, format!("The API server refuses {what}"))
                .cause(MergeScope::Namespace, Cause::Message(Refused::reason(message).into()))
                .step("Clear what the message names, and run the preflight again.");
        }
        let symptom = Symptom::blocked(code, format!("The API server finds {what} invalid"));
        match is_manifest && Refused::classify(message) == Refused::Immutable {
            true if trial == Trial::Replace && manifest.deployer.program == Program::ArgoCd => symptom.step(format!(
                "Replace=true updates the object in place. To have it deleted and created again, annotate it with Force=true too {}.",
                cluster.in_source()
            )),
            true => symptom.step(format!(
                "The field cannot be updated. Keep its value {}, give the object a new name, or delete it first.",
                cluster.in_source()
            )),
            false => symptom.step(format!("Correct it {}.", cluster.in_source())),
        }
    };
    let symptom = at_admission(cluster, &manifest.namespace, what, message).unwrap_or_else(other);
    symptom.evidence(Evidence::new("dry run", message))
}

fn not_served(change: &ChangeSet<'_>, manifest: &Manifest<'_>, obstacles: &mut Obstacles) -> Option<Symptom> {
    let (kind, api_version) = (manifest.kind(), text(&manifest.value["apiVersion"]));
    let version = api_version.rsplit('/').next().unwrap_or_default();
    let definition = judges::definition(change, kind);
    if definition.is_some_and(|manifest| items(&manifest.value["spec"]["versions"]).iter().any(|item| item == version))
    {
        obstacles
            .note(format!("Objects of kind {} were not validated, since their CRD comes with this change", kind.name));
        return None;
    }
    let is_aggregated = |manifest: &Manifest<'_>| manifest.value["spec"]["group"] == *kind.group;
    if manifest.has_option("SkipDryRunOnMissingResource=true")
        || change.of_kind(&Kind::new("apiregistration.k8s.io", "APIService")).any(is_aggregated)
    {
        return untried(obstacles, &manifest.title(), format!("the cluster does not serve {} yet", kind.name));
    }
    let summary = format!("The cluster does not serve the kind of {}", manifest.title());
    let group = format!("--api-group={}", kind.group);
    let symptom = Symptom::blocked(Code::SyncFailed, summary)
        .cause(MergeScope::Everywhere, Cause::Object(format!("{api_version} {}", kind.name)))
        .evidence(Evidence::new("discovery", format!("no matches for kind {:?} in version {api_version:?}", kind.name)))
        .step(format!("Install its CRD first, or correct apiVersion and kind {}.", change.cluster.in_source()));
    Some(symptom.run("To see what is served:", change.cluster.kubectl("", &["api-resources", &group])))
}

/// The name of the quota, if the message says that one is too full.
pub fn full_quota(message: &str) -> Option<&str> {
    between(message, "exceeded quota: ", ",").filter(|_| Refused::classify(message) == Refused::QuotaFull)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn name_counts_only_where_it_stands_alone() {
        assert!(has_name("user \"ci\" may not create pods", "ci"));
        assert!(has_name("denied for ana@example.com.", "ana@example.com"));
        assert!(!has_name("the policies of ci-tools forbid it", "ci"));
        assert!(!has_name("anything", ""));
    }
}
