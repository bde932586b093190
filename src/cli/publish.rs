//! `--publish`: its flags, and the run over the targets.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::{StreamExt, stream};

use crate::model::Kind;
use crate::report::publication::Policy;
use crate::report::words::listed;
use crate::report::{Report, Target, Verdict};
use crate::snapshot::Cluster;
use crate::survey::Survey;

const HEADING: &str = "Publishing";
/// Each write to an Application wakes Argo CD's controllers, so a fleet is written this many at a time.
const AT_ONCE: usize = 32;
const MOST_NAMED: usize = 10;

#[derive(clap::Args, Clone, Copy)]
#[group(skip)]
pub struct PublishFlags {
    /// Write each Application's or Flux object's cause to it, as annotations and an Event (this writes)
    ///
    /// With --patience, a failure that may yet pass is published once it has lasted that long. A write that fails exits with 2.
    #[arg(long, conflicts_with_all = ["preflight", "from", "demo", "explain"], help_heading = HEADING)]
    pub publish: bool,
    /// Let the published cause quote a container's log or termination message
    #[arg(long, requires = "publish", conflicts_with = "no_logs", help_heading = HEADING)]
    publish_logs: bool,
    /// Exit with 0 once the verdicts are published, whatever they are, as a CronJob needs
    #[arg(long, requires = "publish", help_heading = HEADING)]
    exit_zero: bool,
}

#[derive(Clone, Copy)]
pub struct Publishing {
    policy: Policy,
    exits_zero: bool,
}

impl PublishFlags {
    /// `None` without `--publish`.
    pub fn check(self, patience: Option<Duration>) -> Option<Publishing> {
        let policy = Policy { patience: patience.unwrap_or_default(), quotes_logs: self.publish_logs };
        self.publish.then_some(Publishing { policy, exits_zero: self.exit_zero })
    }
}

impl Publishing {
    /// Publishes on every target that it can, and returns the exit code.
    pub async fn run(self, survey: &Survey, report: &Report) -> Result<u8, String> {
        let answers = survey.snapshot.answers.iter().filter(|(query, _)| query.cluster() == Some(&Cluster::Home));
        let objects: BTreeMap<_, _> = answers
            .flat_map(|(_, answer)| answer.objects())
            .filter(|object| object.kind == Kind::APPLICATION || object.kind.is_flux())
            .map(|object| ([&*object.kind.name, &object.meta.namespace, &object.meta.name], object))
            .collect();
        let with_object = |target| Some((target, *objects.get(&key(target))?));
        let targets: Vec<_> = report.targets.iter().filter_map(with_object).collect();
        if targets.is_empty() {
            return match report.verdict {
                Verdict::Unknown => Ok(report.verdict.exit_code()),
                _ => Err("no target is an Application or a Flux object, so nothing is published; try --all".into()),
            };
        }
        let writes = stream::iter(targets).map(async |(target, object)| {
            let failures = survey.fetcher.publish(object, target, self.policy, report.time).await;
            Vec::from_iter(failures.iter().map(|why| format!("on {} ({why})", target.title())))
        });
        match writes.buffered(AT_ONCE).concat().await {
            failures if !failures.is_empty() => Err(format!("cannot publish {}", listed(failures, MOST_NAMED))),
            _ if self.exits_zero => Ok(0),
            _ => Ok(report.verdict.exit_code()),
        }
    }
}

fn key(target: &Target) -> [&str; 3] {
    [&target.kind, &target.namespace, &target.name]
}
