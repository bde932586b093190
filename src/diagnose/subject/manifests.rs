//! The objects that `-f` or `-k` declares, as they are in the cluster.

use std::collections::BTreeSet;

use super::found::{Group, Member, secret_note};
use super::search::Search;
use super::{Subject, named_target};
use crate::diagnose::finding::{Assessment, Need, Situation, Symptom, from_differences, from_fields};
use crate::diagnose::read::{ClusterView, Lookup, Reader};
use crate::model::diff::Difference;
use crate::model::{Kind, Object};
use crate::report::{Cause, Code, Form, MergeScope, Verdict};
use crate::snapshot::FailureKind;
use crate::snapshot::question::Declared;
use crate::snapshot::redact::UNAPPLIED;

/// `namespace` is that of the manifests that name none.
pub(super) fn declared<'a>(reader: &'a Reader<'a>, name: &str, objects: &[Declared], namespace: &str) -> Subject<'a> {
    let mut cluster =
        ClusterView::home(reader).sized_for(objects.iter().filter(|declared| declared.kind.is_workload()).count());
    cluster.source = Some(name.to_owned()).filter(|name| name != "stdin");
    let (mut members, mut own, mut seen, mut obstacle) = (Vec::new(), Assessment::default(), BTreeSet::new(), None);
    let mut is_any_known = false;
    for object in objects {
        let (kind, title) = (&object.kind, format!("{}/{}", object.kind.name, object.name));
        let namespace = if object.namespace.is_empty() { namespace } else { &object.namespace };
        if *kind == Kind::SECRET {
            own.notes.push(secret_note(&object.name));
        } else if object.name.is_empty() {
            own.notes.push(format!("A {} was skipped, since it has only a generateName", kind.name));
        } else if seen.insert((kind, namespace, &object.name)) {
            cluster.prefetch(kind, namespace, false);
            match find(&cluster, object, namespace) {
                Lookup::Found(found) => {
                    let unapplied = (!object.is_hook).then(|| not_applied(&cluster, found)).flatten();
                    let situation = unapplied.is_some().then_some(Situation::BeforeTheManifest);
                    own.symptoms.extend(unapplied);
                    members.push(Member { situation, namespace: namespace.to_owned(), ..Member::of(found) });
                }
                Lookup::Absent if object.is_hook => {
                    own.notes.push(format!("The hook {title} is not in the cluster, which it need not be"))
                }
                Lookup::Absent => {
                    is_any_known = true;
                    own.symptoms.push(missing(&cluster, object, namespace));
                }
                lookup => {
                    obstacle = obstacle.or(lookup.failure());
                    own.unverified.push(format!("{title} could not be read"));
                }
            }
        }
    }
    let kind = Kind::new("", "Manifests");
    if members.is_empty() && !is_any_known {
        if obstacle.as_ref().is_some_and(|failure| failure.cause != FailureKind::Forbidden) {
            let mut target =
                Search { reader, kind, namespace: String::new(), name: name.to_owned() }.unread_target(obstacle);
            target.form = Form::Manifests;
            return Subject::Unknown(target);
        }
        own.unverified.push(format!("{name} declares no object that can be judged"));
    }
    let mut target = named_target(&kind, "", name);
    target.form = Form::Manifests;
    Subject::Group(Box::new(Group { target, cluster, members, own }))
}

fn find<'a>(cluster: &ClusterView<'a>, object: &Declared, namespace: &str) -> Lookup<&'a Object> {
    let scope = cluster.scope(object.kind.clone(), namespace).in_version(&object.version);
    cluster.noted(&scope, &object.name, cluster.get_scoped_or_not(&scope, &object.name))
}

/// Objects that are missing from one namespace are one finding, since one apply that did not happen explains them all.
fn missing(cluster: &ClusterView<'_>, object: &Declared, namespace: &str) -> Symptom {
    let namespace = cluster.scope(object.kind.clone(), namespace).namespace;
    let reference = cluster.reference_to(&object.kind, &namespace, &object.name);
    let fields = [("kind", object.kind.to_string()), ("namespace", namespace), ("name", object.name.clone())];
    Symptom::retrying(Code::ResourceMissing, format!("{} is declared, but is not in the cluster", reference.title()))
        .cause(MergeScope::Namespace, Cause::Unnamed)
        .evidence(from_fields("manifest", fields.map(|(name, value)| (name, value.into()))))
        .withholds([Need::Existence(reference.clone())])
        .step("Apply the manifests, and check that the apply succeeded, with this context and namespace.")
        .on(reference)
}

/// The live object does not hold what its manifest declares. `--health-only` and `--delete` do not ask about that.
fn not_applied(cluster: &ClusterView<'_>, live: &Object) -> Option<Symptom> {
    let question = cluster.reader.question();
    let mut differences = live.differences(UNAPPLIED);
    differences.retain(|found| {
        question.only.is_none()
            && question.awaited.is_empty()
            && (found.field != "spec.replicas" || !is_autoscaled(cluster, live, found))
    });
    let summary =
        format!("{} does not hold what its manifest declares in {}", live.title(), differences.first()?.field);
    let symptom = Symptom::new(Code::NotApplied, Verdict::Progressing, summary)
        .evidence(from_differences("manifest and live object", "declared", &differences))
        .step("Apply the manifests, and check that the apply succeeded, with this context and namespace.")
        .step("If something else rewrites this field, take it out of the manifest, or give --health-only.");
    Some(symptom.on(cluster.reference(live)))
}

/// Where autoscalers cannot be read, the field's manager still shows whether one has scaled the workload.
fn is_autoscaled(cluster: &ClusterView<'_>, workload: &Object, replicas: &Difference) -> bool {
    let scales_it = |autoscaler: &Object| {
        let target = autoscaler.at("/spec/scaleTargetRef");
        target["kind"] == *workload.kind.name && target["name"] == workload.meta.name
    };
    matches!(replicas.writer.as_deref(), Some("kube-controller-manager" | "keda"))
        || cluster.search(Kind::AUTOSCALER, &workload.meta.namespace).iter().any(scales_it)
}
