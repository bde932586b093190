//! Finds the objects that the question is about, and makes a target of the report from each.

mod resolve;
mod search;

use super::deployer;
use super::read::{ClusterView, Extent, Reader};
use crate::model::{Kind, Object};
use crate::report::{self, Deployer};

/// A usage error that only the cluster could bring to light.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadQuestion(String);

enum Subject<'a> {
    Object(&'a Object),
    /// There is nothing to diagnose, and this target says why.
    Unknown(Box<report::Target>),
}

pub fn judge_all<'a>(reader: &'a Reader<'a>) -> Result<Vec<report::Target>, BadQuestion> {
    let subjects = resolve::resolve(reader)?;
    let count = subjects.len();
    let home = || {
        let mut home = ClusterView::home(reader).sized_for(count);
        home.extent = if reader.question().targets.is_empty() { Extent::Everything } else { Extent::Named };
        home
    };
    let targets = subjects.into_iter().map(|subject| match subject {
        Subject::Object(object) => judge(&home(), object),
        Subject::Unknown(target) => *target,
    });
    Ok(targets.collect())
}

/// Asks for a refresh of each target that is a deployer.
pub fn want_refreshes<'a>(reader: &'a Reader<'a>) {
    for subject in resolve::resolve(reader).unwrap_or_default() {
        if let Subject::Object(object) = subject {
            deployer::want_refreshes(reader, object);
        }
    }
}

fn judge<'a>(cluster: &ClusterView<'a>, object: &'a Object) -> report::Target {
    let mut target = named_target(&object.kind, &object.meta.namespace, &object.meta.name);
    deployer::assess_target(cluster, object, &mut target).conclude(&mut target);
    target.unread = cluster.unread();
    target
}

fn named_target(kind: &Kind, namespace: &str, name: &str) -> report::Target {
    report::Target {
        kind: kind.name.to_string(),
        namespace: namespace.to_owned(),
        name: name.to_owned(),
        deployer: kind.is_deployer().then_some(Deployer::ArgoCd),
        ..report::Target::default()
    }
}
