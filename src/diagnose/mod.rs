//! Makes a report from a snapshot. The diagnosis is pure: it does no I/O, reads no clock and depends on no map's order.
//!
//! Each module may import only from those that are declared before it. `tests/diagnosis/layers.rs` checks that.

mod read;

mod messages;

mod finding;

mod workload;

mod custom;

mod resource;

mod deployer;

mod subject;

mod preflight;

use std::collections::BTreeSet;

pub use self::deployer::selection::{ignored_value, resource_value};
use self::read::Reader;
pub use self::subject::BadQuestion;
use crate::report::Report;
use crate::snapshot::{Query, Refresh, Snapshot};

pub struct Diagnosis {
    pub report: Result<Report, BadQuestion>,
    /// What was looked up but is not in the snapshot. The report counts it as unread.
    pub wants: BTreeSet<Query>,
    /// The child deployers that `--refresh` has yet to reach.
    pub refreshes: BTreeSet<Refresh>,
    /// The queries whose answers the report rests on.
    pub used: BTreeSet<Query>,
}

pub fn diagnose(snapshot: &Snapshot) -> Diagnosis {
    let reader = Reader::new(snapshot);
    let targets = match &snapshot.question.preflight {
        Some(manifests) => preflight::judge(&reader, manifests).map(|target| vec![target]),
        None => subject::judge_all(&reader),
    };
    let report = targets.map(|targets| Report::new(targets, snapshot.time, reader.context().to_owned()));
    Diagnosis { report, used: reader.used(), wants: reader.take_wants(), refreshes: reader.take_refreshes() }
}

/// What `--refresh` needs next: the reads that find the question's deployers, and the refreshes that are due once those
/// reads are done.
pub fn refreshes(snapshot: &Snapshot) -> (BTreeSet<Query>, BTreeSet<Refresh>) {
    let reader = Reader::new(snapshot);
    subject::want_refreshes(&reader);
    (reader.take_wants(), reader.take_refreshes())
}
