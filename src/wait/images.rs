//! `--image`: notices that an image was in place and has been replaced. It will not come back by itself, so the wait ends.

use std::collections::{BTreeMap, BTreeSet};

use super::keys::ObjectId;
use crate::model::ImageName;
use crate::report::{Cause, Code, Finding, Outcome, Reference, Target, Verdict};

/// Each workload of a target, with the images that it runs.
type Workloads = BTreeMap<ObjectId, Vec<String>>;

/// What the last look that could tell has shown of one target's images.
#[derive(Default)]
pub struct Images {
    /// For each image that was pending, the resources that lacked it. Every other image that was asked for was in place.
    /// `None` before the first such look.
    pending: Option<BTreeMap<Cause, BTreeSet<ObjectId>>>,
    workloads: Workloads,
}

impl Images {
    /// Makes each `image-pending` finding block whose image was in place before.
    pub fn weigh(&mut self, target: &mut Target) {
        let workloads = target.resources.iter().filter(|resource| !resource.hook && resource.is_workload());
        let workloads: Workloads = workloads.map(|resource| (resource.into(), resource.images.clone())).collect();
        let (mut pending, mut is_any_replaced, is_all_read) = (BTreeMap::new(), false, target.unread.is_empty());
        for finding in target.findings.iter_mut().filter(|finding| finding.code == Code::ImagePending) {
            pending.insert(finding.cause.clone(), finding.resources().map(ObjectId::from).collect());
            if let Some(title) = self.replaced_in(finding, &workloads, is_all_read).map(Reference::title) {
                block(finding, &title);
                is_any_replaced = true;
            }
        }
        if is_any_replaced {
            target.worsen(Verdict::Blocked, Some(Outcome::ImageReplaced));
        } else if target.verdict < Verdict::Unknown || target.verdict.is_failure() && is_all_read {
            // Where something could not be read, the lack of a finding does not show that the image is in place.
            *self = Self { pending: Some(pending), workloads };
        }
    }

    /// The resource that had the finding's image, and now has another.
    fn replaced_in<'f>(&self, finding: &'f Finding, now: &Workloads, is_all_read: bool) -> Option<&'f Reference> {
        let (lacked, asked) = (self.pending.as_ref()?.get(&finding.cause), ImageName::parse(image_of(finding)?)?);
        let names_it = |image: &String| ImageName::parse(image).is_some_and(|image| image.is(&asked));
        let ran_it = |id: ObjectId| {
            let was_updated = lacked.is_none_or(|lacked| !lacked.contains(&id));
            was_updated && now.contains_key(&id) && self.workloads.get(&id).is_some_and(|it| it.iter().any(names_it))
        };
        // The image was also in place if no pod had started on it yet, or if the templates now name another repository.
        // But deleting or adding a workload makes an image pending too, and so does a new pod that has yet to pull a digest.
        let is_same_set = !now.is_empty() && self.workloads.keys().eq(now.keys());
        let may_be_pulling = asked.digest.is_some() && *now == self.workloads;
        let was_everywhere = lacked.is_none() && is_same_set && is_all_read && !may_be_pulling;
        finding
            .resources()
            .find(|reference| ran_it((*reference).into()))
            .or(was_everywhere.then_some(&finding.resource))
    }
}

fn block(finding: &mut Finding, title: &str) {
    finding.verdict = Verdict::Blocked;
    finding.summary =
        format!("Image {} was in place, and has been replaced in {title}", image_of(finding).unwrap_or_default());
    finding.next = vec!["A later deploy or a rollback has replaced it. If it should run, deploy it again.".into()];
}

fn image_of(finding: &Finding) -> Option<&str> {
    if let Cause::Image(image) = &finding.cause { Some(image) } else { None }
}
