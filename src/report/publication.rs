//! What `--publish` says of a target, as annotations for its Application or Flux object.

use std::collections::BTreeMap;
use std::time::Duration;

use super::impact::{self, Workloads};
use super::words::{printable, short_revisions};
use super::{Finding, NextStep, Target, Verdict, WayBack};
use crate::model::Time;

pub const CAUSE: &str = "rollout-why/cause";
/// `CODE/START/REVISION`. It stays the same while one failure lasts, so that a notification can be sent once for each value.
pub const ID: &str = "rollout-why/id";
const IMPACT: &str = "rollout-why/impact";
const WAY_BACK: &str = "rollout-why/way-back";

/// The value of each of our annotations. `None` removes it.
pub type Annotations = BTreeMap<&'static str, Option<String>>;

#[derive(Clone, Copy, Default)]
pub struct Policy {
    /// How long a `retrying` failure must have lasted.
    pub patience: Duration,
    /// Whether the cause may quote a container's log or termination message.
    pub quotes_logs: bool,
}

#[derive(Debug)]
pub enum Publication {
    Set(Annotations),
    Clear,
    /// Whatever is published stays.
    Leave,
}

pub fn no_annotations() -> Annotations {
    [CAUSE, ID, IMPACT, WAY_BACK].map(|key| (key, None)).into()
}

impl Policy {
    /// `published` is the id of the failure that an earlier run has published, if there is one.
    pub fn decide(self, target: &Target, published: Option<&str>, now: Time) -> Publication {
        let revision = short_revisions(
            target.sources.iter().filter_map(|source| source.attempted.as_ref().or(source.synced.as_ref())),
        );
        let published = published.filter(|id| id.splitn(3, '/').nth(2) == Some(&revision));
        match target.verdict {
            Verdict::Blocked | Verdict::Retrying => {}
            Verdict::Unknown => return Publication::Leave,
            // A container that crashes looks like progress each time that it starts again.
            Verdict::Progressing if published.is_some() => return Publication::Leave,
            Verdict::Progressing | Verdict::Waiting | Verdict::Healthy => return Publication::Clear,
        }
        let id_if_due = |finding: &Finding| {
            let code = finding.code.name();
            // A finding's start moves when its pod is replaced, so a failure keeps the id that it was published with.
            let kept = published.filter(|id| id.split('/').next() == Some(code)).map(str::to_owned);
            let has_lasted =
                finding.since.is_none_or(|since| (now - since).to_std().unwrap_or_default() >= self.patience);
            let is_due = finding.verdict == Verdict::Blocked || has_lasted;
            kept.or_else(|| is_due.then(|| format!("{code}/{}/{revision}", finding.since.unwrap_or(now).timestamp())))
        };
        let mut failures = target.findings.iter().filter(|finding| finding.verdict.is_failure());
        let Some((finding, id)) = failures.find_map(|finding| Some((finding, id_if_due(finding)?))) else {
            return Publication::Leave;
        };
        let cause = if self.quotes_logs { &finding.summary } else { &finding.public_summary };
        Publication::Set(Annotations::from([
            (CAUSE, Some(format!("{cause} [{}]", finding.code.name()))),
            (ID, Some(id)),
            (IMPACT, impact::describe(Workloads::of(target).affected_through(finding, &target.findings))),
            (WAY_BACK, finding.way_back.as_ref().map(in_one_line)),
        ]))
    }
}

fn in_one_line(way_back: &WayBack) -> String {
    let steps = way_back.steps.iter().map(|step| match step {
        NextStep::Text(text) | NextStep::GeneralAdvice(text) => format!(" {text}"),
        NextStep::Command(command) => format!(" `{command}`"),
    });
    printable(&format!("{}.{}", way_back.headline(), steps.collect::<String>()))
}
