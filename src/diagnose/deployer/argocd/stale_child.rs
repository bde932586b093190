//! A child Application polls on its own. Until it has seen the commit that the target is at, its status describes an
//! earlier commit, so neither its failures nor its health count.

use serde_json::Value;

use super::revision::accepts;
use crate::diagnose::deployer::Descent;
use crate::diagnose::deployer::revision::{is_same, repository_key};
use crate::diagnose::finding::{Assessment, Situation};
use crate::diagnose::read::ClusterView;
use crate::model::application::{IN_CLUSTER, is_commit};
use crate::model::json::text;
use crate::model::{Application, Object, Stamp, Typed};

/// This applies only where `--revision` or `--refresh` asks about the newest commit.
pub fn allow_for<'a>(
    home: &ClusterView<'a>,
    descent: &Descent<'a>,
    child: Typed<'a, Application>,
    assessment: &mut Assessment,
) {
    let Some(root) = descent.root.and_then(Object::application) else { return };
    let refresh = home.reader.refresh(root.object);
    let asked = descent.revisions();
    if refresh.is_none() && asked.is_empty() || !is_behind(home, asked, root, child) {
        return;
    }
    if refresh.is_some_and(Result::is_ok) && home.name == IN_CLUSTER {
        home.reader.want_refresh(child.object);
    }
    assessment.apply(Situation::ChildIsBehind { deployer: &home.reference(child.object) });
    assessment.under_way.insert(0, "It follows the same branch, and has not looked at it since".into());
}

fn is_behind(
    home: &ClusterView<'_>,
    asked: &[(&str, bool)],
    root: Typed<'_, Application>,
    child: Typed<'_, Application>,
) -> bool {
    let was_refreshed = home.reader.refresh(child.object).is_some_and(Result::is_ok);
    let (looked, pushed) = (child.status.reconciled_at, pushed_by(&root, asked));
    // Under a manifest error the status names the branch in the place of a commit.
    let differs = |(source, at): (&Value, &String)| {
        let mut of_root = root.sources().iter().zip(root.compared());
        (is_commit(at) || !was_refreshed)
            && of_root.any(|(other, tip)| branch(other) == branch(source) && is_commit(tip) && tip != at)
            && !asked.iter().any(|asked| accepts(home, child, *asked, std::slice::from_ref(at)))
    };
    (looked.is_before(pushed) || looked == pushed && !was_refreshed)
        && child.sources().iter().zip(child.compared()).any(differs)
}

/// A time by which the branch is known to have had what is asked about.
fn pushed_by(root: &Application, asked: &[(&str, bool)]) -> Stamp {
    let synced = |(asked, _): &(&str, bool)| {
        let first =
            root.status.history.iter().find(|deployed| deployed.at.revisions().iter().any(|at| is_same(asked, at)));
        first.map(|deployed| deployed.deployed_at).unwrap_or_default().or(root.status.reconciled_at)
    };
    asked.iter().map(synced).max().unwrap_or(root.status.reconciled_at)
}

/// A key that is equal for the usual spellings of one repository and of its default branch.
fn branch(source: &Value) -> (String, &str) {
    let name = source["targetRevision"].as_str().unwrap_or_default().trim_start_matches("refs/heads/");
    let name = if ["HEAD", "main", "master"].contains(&name) { "" } else { name };
    (repository_key(text(&source["repoURL"])), name)
}
