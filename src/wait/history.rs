//! A failure that can no longer be seen is not thereby over. One look cannot know that; a wait can.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;

use crate::model::Time;
use crate::report::{Report, Target, Verdict};

/// How long a target that was not rolled out may be gone, as when it is made anew, and still be waited for.
const ABSENCE: TimeDelta = TimeDelta::seconds(10);

#[derive(Default)]
pub struct TargetHistory {
    /// The targets that were failing though Argo CD called them Healthy, so that its word will not do for them.
    hidden: BTreeMap<String, Hidden>,
    /// The targets that are not rolled out, and since when each is gone.
    unfinished: BTreeMap<String, Option<Time>>,
}

struct Hidden {
    summary: String,
    synced: Vec<Option<String>>,
    unread: BTreeSet<String>,
}

impl TargetHistory {
    /// Withdraws a green that is owed only to something having become unreadable.
    pub fn weigh(&mut self, mut report: Report, now: Time) -> Report {
        report.targets.iter_mut().filter(|target| target.was_read()).for_each(|target| self.weigh_target(target));
        let titles = |is_wanted: fn(&Target) -> bool| {
            report.targets.iter().filter(move |target| is_wanted(target)).map(Target::title)
        };
        let present: BTreeSet<_> = titles(|_| true).collect();
        self.unfinished.retain(|title, gone| !present.contains(title) && now - *gone.get_or_insert(now) < ABSENCE);
        self.unfinished.extend(titles(|it| it.was_read() && it.verdict != Verdict::Healthy).map(|title| (title, None)));
        Report::new(report.targets, report.time, report.context)
    }

    /// Whether a target that was not rolled out has only just gone.
    pub fn awaits_return(&self) -> bool {
        self.unfinished.values().any(Option::is_some)
    }

    fn weigh_target(&mut self, target: &mut Target) {
        let synced: Vec<_> = target.sources.iter().map(|source| source.synced.clone()).collect();
        let unread = || target.unread.iter().map(|it| &it.what);
        let earlier = self.hidden.remove(&target.title()).filter(|hidden| hidden.synced == synced);
        if let Some(failure) = target.findings.iter().find(|finding| finding.verdict.is_failure()) {
            if target.health.as_deref().is_none_or(|health| health == "Healthy") {
                let hidden = Hidden { summary: failure.summary.clone(), synced, unread: unread().cloned().collect() };
                self.hidden.insert(target.title(), hidden);
            }
        } else if let Some(hidden) = earlier
            && let Some(lost) = unread().find(|what| !hidden.unread.contains(*what))
        {
            if target.verdict == Verdict::Healthy {
                target.summary = Some(format!("{lost} can no longer be read, and until then: {}", hidden.summary));
                target.verdict = Verdict::Unknown;
            }
            self.hidden.insert(target.title(), hidden);
        }
    }
}
