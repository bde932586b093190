//! Corrects a report with what earlier looks have shown, which a single diagnosis cannot know. Above all, a failure that
//! can no longer be read is not over.

use super::journal::LULL;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use chrono::TimeDelta;

use super::images::Images;
use super::keys::{FindingId, ObjectId};
use super::next_look::NextLooks;
use crate::model::{Health, Time};
use crate::report::{Code, Evidence, Report, Target, Verdict};
use crate::snapshot::Query;

/// How long a target that was not rolled out may be gone, as when it is deleted and created again, and still be waited for.
const ABSENCE: TimeDelta = TimeDelta::seconds(10);

#[derive(Default)]
pub struct TargetHistory {
    past: BTreeMap<ObjectId, Past>,
    next_looks: NextLooks,
    /// The targets that are not rolled out, and since when each is gone.
    unfinished: BTreeMap<ObjectId, Option<Time>>,
}

#[derive(Default)]
struct Past {
    hidden: Option<HiddenFailure>,
    images: Images,
    /// When each failure began, and when it was last seen. A controller's retry resets the times in its status.
    starts: BTreeMap<FindingId, (Time, Time)>,
    /// The log of each Job that is failing, since its pods may be deleted before the wait ends.
    logs: BTreeMap<FindingId, Evidence>,
}

/// A failure that the deployer's own health status did not show. If the failing resource becomes unreadable, the
/// diagnosis falls back on that status, which would be a false green.
struct HiddenFailure {
    summary: String,
    synced: Vec<Option<String>>,
    /// The reads that already failed while the failure could be seen.
    unreadable: Rc<BTreeSet<Query>>,
    /// How many entries the target's `unread` had then.
    unread: usize,
}

impl TargetHistory {
    /// `unreadable` holds the reads that failed in this look.
    pub fn weigh(&mut self, mut report: Report, unreadable: &Rc<BTreeSet<Query>>, now: Time) -> Report {
        for target in report.targets.iter_mut().filter(|target| target.was_read()) {
            let past = self.past.entry((&*target).into()).or_default();
            past.withdraw_blind_green(target, unreadable);
            past.keep_logs_of_jobs(target);
            past.keep_starts(target, now);
            past.images.weigh(target);
            self.next_looks.weigh(target, now);
        }
        let ids = |is_wanted: fn(&Target) -> bool| {
            report.targets.iter().filter(move |target| is_wanted(target)).map(ObjectId::from)
        };
        // Under `--delete` a target that is gone is not expected back.
        if report.targets.iter().any(Target::is_deleted) {
            self.unfinished.clear();
        }
        let present: BTreeSet<_> = ids(|_| true).collect();
        self.unfinished.retain(|id, gone| !present.contains(id) && now - *gone.get_or_insert(now) < ABSENCE);
        self.unfinished
            .extend(ids(|target| target.was_read() && target.verdict != Verdict::Healthy).map(|id| (id, None)));
        Report::new(report.targets, report.time, report.context)
    }

    /// Whether a target that was not rolled out has only just gone.
    pub fn awaits_return(&self) -> bool {
        self.unfinished.values().any(Option::is_some)
    }
}

impl Past {
    fn withdraw_blind_green(&mut self, target: &mut Target, unreadable: &Rc<BTreeSet<Query>>) {
        let synced: Vec<_> = target.sources.iter().map(|source| source.synced.clone()).collect();
        let (earlier, unread) = (self.hidden.take().filter(|hidden| hidden.synced == synced), target.unread.len());
        if let Some(failure) = target.findings.iter().find(|finding| finding.verdict.is_failure()) {
            if target.health.is_none_or(|health| health == Health::Healthy) {
                let (summary, unreadable) = (failure.summary.clone(), unreadable.clone());
                self.hidden = Some(HiddenFailure { summary, synced, unreadable, unread });
            }
        } else if let Some(hidden) = earlier
            && (unread > hidden.unread || unread > 0 && !unreadable.is_subset(&hidden.unreadable))
        {
            let why = format!("Part of it can no longer be read, and until then: {}", hidden.summary);
            target.withhold_green(Verdict::Unknown, why, None);
            self.hidden = Some(hidden);
        }
    }

    fn keep_starts(&mut self, target: &mut Target, now: Time) {
        self.starts.retain(|_, (_, seen)| now - *seen <= LULL);
        for finding in target.findings.iter_mut().filter(|finding| finding.verdict.is_failure()) {
            let Some(since) = finding.since else { continue };
            let (start, seen) = self.starts.entry((&*finding).into()).or_insert((since, now));
            (*start, *seen) = (since.min(*start), now);
            finding.since = Some(*start);
        }
    }

    fn keep_logs_of_jobs(&mut self, target: &mut Target) {
        let mut earlier = std::mem::take(&mut self.logs);
        for finding in target.findings.iter_mut().filter(|finding| finding.code == Code::JobFailed) {
            let id = FindingId::from(&*finding);
            let has_pod = finding.path.last().is_some_and(|reference| reference.kind == "Pod");
            if !has_pod {
                finding.evidence.extend(earlier.remove(&id));
            }
            self.logs.extend(finding.evidence.iter().find(|evidence| evidence.is_log()).map(|log| (id, log.clone())));
        }
    }
}
