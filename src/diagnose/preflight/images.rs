//! Image names that the kubelet cannot parse. The API server does not check them.

use super::change::{ChangeSet, Manifest};
use super::obstacles::Obstacles;
use crate::diagnose::finding::Symptom;
use crate::model::{ImageName, PodTemplate};
use crate::report::{Cause, Code, Evidence, EvidenceSource, MergeScope};
use crate::snapshot::credentials::MASK;

pub fn check(change: &ChangeSet<'_>, manifest: &Manifest<'_>, template: PodTemplate<'_>, obstacles: &mut Obstacles) {
    for image in template.images().filter(|image| !image.contains(MASK) && ImageName::parse(image).is_none()) {
        let symptom =
            Symptom::blocked(Code::ImageInvalid, format!("Image name {image} of {} is not valid", manifest.title()))
                .cause(MergeScope::Everywhere, Cause::Image(image.into()))
                .evidence(Evidence::new("spec.image", image).of(EvidenceSource::Fields))
                .step(format!("Correct it {}.", change.cluster.in_source()));
        obstacles.found(symptom.on(change.reference(manifest)));
    }
}
