//! A deployer that could not be asked to look at its source has to look by itself before its status counts.

use std::collections::BTreeMap;

use crate::model::Time;
use crate::report::{Outcome, Reference, Target, Verdict};

/// For each look that is awaited, its marker when the wait first read it, and when that was.
#[derive(Default)]
pub struct NextLooks(BTreeMap<Reference, (String, Time)>);

impl NextLooks {
    /// Withholds green, and keeps a failure from ending the wait, until the target's deployers have looked.
    pub fn weigh(&mut self, target: &mut Target, now: Time) {
        target.next_looks.retain(|look| {
            let (marker, since) = self.0.entry(look.object.clone()).or_insert_with(|| (look.marker.clone(), now));
            *marker == look.marker && look.within.is_none_or(|seconds| (now - *since).num_seconds() < seconds)
        });
        if let Some(look) = target.next_looks.first() {
            let why = format!(
                "{} could not be asked to look at the source ({}), so this waits for its next look. --revision, --image or --no-refresh needs none",
                look.deployer.name(),
                look.refusal
            );
            if !target.withhold_green(Verdict::Progressing, why.clone(), Some(Outcome::AwaitsLook)) {
                target.notes.push(why);
            }
        }
    }
}
