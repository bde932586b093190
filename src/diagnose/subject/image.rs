//! `--image`: no green until the workloads that use an image's repository have that image.

use std::collections::BTreeSet;

use crate::diagnose::finding::{Assessment, Situation, Symptom, Template};
use crate::model::ImageName;
use crate::report::words::listed;
use crate::report::{Cause, Code, Evidence, MergeScope, Reference, Verdict};

/// The workloads that use one repository, and how far they are.
struct Users<'t> {
    has_it: Vec<&'t Template>,
    /// Each with the image that it has in the place of the one asked for.
    behind: Vec<(&'t Template, &'t str)>,
}

/// `target` is where the finding goes if no workload uses the repository. `elsewhere` holds the workloads of the other
/// targets: one image need not be used by every target, as long as some target uses it.
pub(super) fn demand(asked: &[String], target: &Reference, elsewhere: &BTreeSet<String>, assessment: &mut Assessment) {
    let parsed: Vec<_> = asked.iter().filter_map(|text| Some((text, ImageName::parse(text)?))).collect();
    let all: Vec<_> = parsed.iter().map(|(_, image)| image).collect();
    let (mut pending, mut updated, mut behind) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for (text, image) in &parsed {
        let users = users(&assessment.templates, image, &all);
        updated.extend(users.has_it.iter().map(|template| template.resource.clone()));
        behind.extend(users.behind.iter().map(|(template, _)| template.resource.clone()));
        pending.extend(users.behind.iter().map(|(template, other)| not_yet(text, &template.resource, other)));
        if users.has_it.is_empty() && users.behind.is_empty() && !elsewhere.contains(*text) {
            pending.push(unused(text, target, &assessment.templates));
        }
    }
    // What could not be read may be the very workload that has the image.
    if pending.is_empty() || behind.is_empty() && !assessment.unverified.is_empty() {
        return;
    }
    assessment.apply(Situation::ImageNotSeen { updated: &(&updated - &behind) });
    assessment.symptoms.extend(merge(pending));
}

/// The images, of those asked for, that one of these workloads has or is expected to get.
pub(super) fn used_by<'s>(asked: &'s [String], templates: &[Template]) -> impl Iterator<Item = &'s String> {
    let repositories: BTreeSet<_> = templates
        .iter()
        .filter(|template| !template.has_ended)
        .flat_map(|template| &template.images)
        .filter_map(|text| ImageName::parse(text))
        .map(|image| image.repository)
        .collect();
    asked
        .iter()
        .filter(move |text| ImageName::parse(text).is_some_and(|image| repositories.contains(&image.repository)))
}

fn users<'t>(templates: &'t [Template], image: &ImageName, all: &[&ImageName]) -> Users<'t> {
    let mut users = Users { has_it: Vec::new(), behind: Vec::new() };
    for template in templates {
        let of_repository = |text: &&String| ImageName::parse(text).is_some_and(|it| it.repository == image.repository);
        let Some(other) = template.images.iter().find(of_repository) else { continue };
        // Two tags of one repository may be asked for, each for its own workloads.
        let has_sibling = all.iter().any(|it| it.repository == image.repository && has(template, it));
        if has(template, image) {
            users.has_it.push(template);
        } else if !template.has_ended && !has_sibling {
            users.behind.push((template, other));
        }
    }
    users
}

/// A template that names only a tag has a digest once each of its pods has pulled that digest.
fn has(template: &Template, image: &ImageName) -> bool {
    let was_pulled =
        |digest| !template.pulled.is_empty() && template.pulled.iter().all(|digests| digests.contains(digest));
    template.images.iter().filter_map(|text| ImageName::parse(text)).any(|named| {
        named.is(image) || named.repository == image.repository && image.digest.as_ref().is_some_and(was_pulled)
    })
}

fn not_yet(asked: &str, resource: &Reference, other: &str) -> Symptom {
    Symptom::new(
        Code::ImagePending,
        Verdict::Progressing,
        format!("{} has image {other}, and not yet {asked}", resource.title()),
    )
    .cause(MergeScope::Everywhere, Cause::Image(asked.into()))
    .evidence(Evidence::new("pod template", format!("image: {other}")))
    .step("Check that whatever updates the image has run, and that its change has been applied.")
    .on(resource.clone())
}

fn unused(asked: &str, target: &Reference, templates: &[Template]) -> Symptom {
    let images: BTreeSet<_> = templates.iter().flat_map(|template| &template.images).collect();
    let images = if images.is_empty() { "(no workload was found)".into() } else { listed(images, 8) };
    Symptom::new(
        Code::ImagePending,
        Verdict::Progressing,
        format!("No workload of {} has image {asked}, or waits for it", target.title()),
    )
    .cause(MergeScope::Everywhere, Cause::Image(asked.into()))
    .evidence(Evidence::new("images of the pod templates", images))
    .step("Write the repository as the manifests write it, with its registry. A new workload may be still to come.")
    .on(target.clone())
}

/// One finding for each image. The other symptoms are folded already.
fn merge(symptoms: Vec<Symptom>) -> Vec<Symptom> {
    let mut merged = Vec::<Symptom>::new();
    for symptom in symptoms {
        match merged.last_mut().filter(|last| last.finding.cause == symptom.finding.cause) {
            Some(first) => {
                first.finding.count += 1;
                first.finding.also.push(symptom.finding.resource);
            }
            None => merged.push(symptom),
        }
    }
    merged
}
