//! From a snapshot to a report. Pure: no I/O, no clock, no map order.

mod application;
mod assessment;
mod custom;
mod fold;
mod lists;
mod logs;
mod reader;
mod resource;
mod rules;
mod search;
mod site;
mod symptom;
mod targets;
mod tree;

use std::collections::BTreeSet;

use self::reader::Reader;
use self::site::Site;
use self::targets::Subject;
use crate::model::Object;
use crate::report::{self, Report};
use crate::snapshot::{Answer, Cause, Query, Snapshot};

pub struct Diagnosis {
    pub report: Result<Report, BadQuestion>,
    /// What was looked up but is not in the snapshot. The report counts it as unread.
    pub wants: BTreeSet<Query>,
    /// What the report rests on.
    pub used: BTreeSet<Query>,
}

/// A usage error that only the cluster could bring to light.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadQuestion(String);

pub fn diagnose(snapshot: &Snapshot) -> Diagnosis {
    let reader = Reader::new(snapshot);
    let report = targets::resolve(&reader).map(|subjects| {
        let count = subjects.len();
        let targets = subjects.into_iter().map(|subject| match subject {
            Subject::Object(object) => judge(Site::home(&reader).sized_for(count), object),
            Subject::Unknown(target) => *target,
        });
        Report::new(targets.collect(), snapshot.time, reader.context().to_owned())
    });
    Diagnosis { report, used: reader.used(), wants: reader.take_wants() }
}

/// What `--refresh` wants next: the reads that find the question's Applications, and then a refresh of each.
pub fn refreshes(snapshot: &Snapshot) -> BTreeSet<Query> {
    let reader = Reader::new(snapshot);
    let subjects = targets::resolve(&reader).unwrap_or_default();
    let reads = reader.take_wants();
    for subject in subjects {
        if let Subject::Object(object) = subject
            && object.application().is_some()
        {
            reader.want_refresh(object);
        }
    }
    if reads.is_empty() { reader.take_wants() } else { reads }
}

fn judge<'a>(mut site: Site<'a>, object: &'a Object) -> report::Target {
    let mut target = report::Target {
        kind: object.kind.name.to_string(),
        namespace: object.meta.namespace.clone(),
        name: object.meta.name.clone(),
        ..report::Target::default()
    };
    let assessment = match object.application() {
        Some(application) => {
            site.root = Some(application);
            let (assessment, resources) = application::assess(&site, application, &site.reader.question().revisions);
            application::describe(application, &mut target);
            let refusal = site.reader.refresh(object).and_then(Answer::failure);
            target.is_hopeless =
                site.reader.question().revisions.is_empty() && refusal.is_some_and(|it| it.cause == Cause::Forbidden);
            target.resources = resources;
            assessment
        }
        None => {
            let (mut assessment, row) = resource::assess(&site, object, &object.meta.namespace);
            assessment.symptoms = fold::fold(&site, assessment.symptoms);
            target.resources = vec![row];
            assessment
        }
    };
    assessment.conclude(&mut target);
    target.unread = site.unread();
    target
}
