//! `--stable-for`: measures how long the targets have been healthy without a break.

use std::collections::BTreeMap;
use std::time::Duration;

use chrono::TimeDelta;

use crate::model::Time;
use crate::report::render::progress::Line;
use crate::report::words::{clock, listed, span};
use crate::report::{Report, Verdict};

/// A pod's namespace and name.
type PodId = (String, String);

#[derive(Default)]
pub struct Stability {
    needed: TimeDelta,
    healthy_since: Option<Time>,
    /// The restart counts at the last look, which show a crash that came and went between two looks.
    restarts: BTreeMap<PodId, u32>,
    /// Why the clock started again, for the final report.
    pub notes: Vec<String>,
}

impl Stability {
    pub fn new(needed: Option<Duration>) -> Self {
        let needed = needed.map(|duration| TimeDelta::from_std(duration).unwrap_or(TimeDelta::MAX)).unwrap_or_default();
        Self { needed, ..Self::default() }
    }

    /// Starts or stops the clock, and gives the line that says so.
    pub fn observe(&mut self, report: &Report, now: Time) -> Vec<Line> {
        if self.needed.is_zero() {
            return Vec::new();
        }
        let earlier = std::mem::replace(&mut self.restarts, restarts(report));
        let restarted = self.restarts.iter().filter(|(pod, count)| earlier.get(pod).unwrap_or(&0) < count);
        let restarted = listed(restarted.map(|((_, name), _)| format!("Pod/{name}")), 2);
        let (is_healthy, mut lines) = (report.verdict == Verdict::Healthy, Vec::new());
        if let Some(since) = self.healthy_since.take_if(|_| !is_healthy || !restarted.is_empty()) {
            let why = if restarted.is_empty() { "no longer healthy".into() } else { format!("{restarted} restarted") };
            let said = format!("{why} after {}, so --stable-for starts again", span((now - since).num_seconds()));
            self.notes.push(format!("At {}: {said}", clock(now)));
            lines.push(Line::Aside(said));
        }
        if is_healthy && self.healthy_since.is_none() {
            self.healthy_since = Some(now);
            let text = format!("healthy now, and must stay so for {} (--stable-for)", span(self.needed.num_seconds()));
            lines.push(Line::of(Verdict::Progressing, text));
        }
        lines
    }

    /// Stops the clock, for a stretch of time in which the targets could not be read.
    pub fn interrupt(&mut self) {
        self.healthy_since = None;
    }

    pub fn has_started_at(&self, now: Time) -> bool {
        self.healthy_since == Some(now)
    }

    /// What a healthy report still lacks: `healthy for 12s of the 30s that --stable-for asks`. `None` once the time is up.
    pub fn shortfall(&self, now: Time) -> Option<String> {
        let lasted = self.healthy_since.map(|since| now - since).unwrap_or_default();
        let [done, needed] = [lasted, self.needed].map(|it| span(it.num_seconds()));
        (!self.needed.is_zero() && lasted < self.needed)
            .then(|| format!("healthy for {done} of the {needed} that --stable-for asks"))
    }
}

/// Only the pods of workloads that serve and that count. A Job's pod may restart on its way to success.
fn restarts(report: &Report) -> BTreeMap<PodId, u32> {
    let resources = report.targets.iter().flat_map(|target| &target.resources);
    let serving = resources.filter(|resource| resource.ready.is_some() && !resource.ignored);
    serving
        .flat_map(|resource| {
            resource.pods.iter().map(|pod| ((resource.namespace.clone(), pod.name.clone()), pod.restarts))
        })
        .collect()
}
