//! Finds the objects that the question is about, and makes a target of the report from each.

mod behind;
mod census;
mod file;
mod found;
mod group;
mod helm;
mod image;
mod manifests;
mod numbered;
mod owners;
mod resolve;
mod search;
mod sweep;

use std::collections::BTreeSet;

pub use found::{BadQuestion, Subject, named_target};
pub use resolve::resolve;

use self::found::{Assessed, secret_note};
use super::deployer::{self, awaited, selection};
use super::read::{ClusterView, Extent, Reader};
use crate::model::{Kind, Object};
use crate::report;

pub fn judge_all<'a>(reader: &'a Reader<'a>) -> Result<Vec<report::Target>, BadQuestion> {
    let (question, subjects) = (reader.question(), resolve::resolve(reader)?);
    let (count, mut assessed, mut targets, mut secrets) = (subjects.len(), Vec::new(), Vec::new(), Vec::new());
    for subject in subjects {
        match subject {
            Subject::Object(object) => assessed.push(assess(ClusterView::home(reader).sized_for(count), object)),
            Subject::Group(group) => assessed.push(group.assess()),
            Subject::Unknown(target) => targets.push(*target),
            Subject::Secret(name) => secrets.push(name),
        }
    }
    let used_images: BTreeSet<_> =
        assessed.iter().flat_map(|it| image::used_by(&question.images, &it.assessment.templates)).cloned().collect();
    for Assessed { mut target, cluster, object, mut assessment } in assessed {
        let kind = object.map_or_else(|| Kind::new("", &target.kind), |object| object.kind.clone());
        image::demand(
            &question.images,
            &cluster.reference_to(&kind, &target.namespace, &target.name),
            &used_images,
            &mut assessment,
        );
        // `deployer::assess_target` has applied these flags to a single object.
        if object.is_none() {
            awaited::apply(question, None, &mut assessment, &mut target);
        }
        assessment.conclude(&mut target);

        target.unread = cluster.unread();
        targets.push(target);
    }
    skip_secrets(&secrets, &mut targets);
    selection::conclude(reader, &mut targets);
    Ok(targets)
}

/// Asks for a refresh of each target that is a deployer, and of each deployer in a file of manifests.
pub fn want_refreshes<'a>(reader: &'a Reader<'a>) {
    for subject in resolve::resolve(reader).unwrap_or_default() {
        match subject {
            Subject::Object(object) => deployer::want_refreshes(reader, object),
            Subject::Group(group) => {
                group.members.iter().for_each(|member| deployer::want_refreshes(reader, member.object))
            }
            Subject::Unknown(_) | Subject::Secret(_) => {}
        }
    }
}

fn assess<'a>(mut cluster: ClusterView<'a>, object: &'a Object) -> Assessed<'a> {
    let question = cluster.reader.question();
    cluster.extent = if question.targets.is_empty() { Extent::Everything } else { Extent::Named };
    let mut target = named_target(&object.kind, &object.meta.namespace, &object.meta.name);
    if !object.kind.has_revisions() {
        target.managed_by = owners::managers(&cluster, object);
    }
    let mut assessment = deployer::assess_target(&cluster, object, &mut target);
    behind::assess(&cluster, object, &mut target, &mut assessment);
    if numbered::has_numbers(&object.kind) {
        numbered::demand(&cluster, object, &mut assessment);
    }
    Assessed { target, cluster, object: Some(object), assessment }
}

/// A Secret among the targets is a note. With nothing else to judge, the answer is `unknown`.
fn skip_secrets(names: &[String], targets: &mut Vec<report::Target>) {
    if let (Some(name), true) = (names.first(), targets.is_empty()) {
        let summary = Some("There is nothing to judge but Secrets".into());
        targets.push(report::Target { summary, is_fatal: true, ..named_target(&Kind::SECRET, "", name) });
    }
    if let Some(first) = targets.first_mut() {
        first.notes.extend(names.iter().map(|name| secret_note(name)));
    }
}
