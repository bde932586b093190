//! Where the assessment is in a tree of deployers, such as an app of apps.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::selection::{Selection, Standing};
use crate::diagnose::read::{ClusterView, Reader};
use crate::model::{Kind, Object};
use crate::report::Reference;
use crate::snapshot::Goal;

#[derive(Clone)]
pub struct Descent<'a> {
    /// The target, at the top of the tree. `None` where the target is a group of objects, such as a sweep.
    pub root: Option<&'a Object>,
    /// What the user demands of the target.
    pub goals: Rc<[Goal]>,
    pub selection: Rc<Selection>,
    /// How the deployer that is being assessed stands with `--resource` and `--ignore`.
    pub standing: Standing,
    /// How many deployers lie above the one that is being assessed.
    depth: usize,
    visited: Rc<RefCell<BTreeSet<(Reference, String)>>>,
}

impl<'a> Descent<'a> {
    /// How many deployers deep a tree is followed. Real trees are two or three deep.
    pub const DEEPEST: usize = 16;

    pub(super) fn from_target(cluster: &ClusterView<'a>, root: &'a Object) -> Self {
        let goals = cluster.reader.question().goals().into();
        let descent = Self { root: Some(root), goals, ..Self::of_group(cluster) };
        descent.visit(cluster, root);
        descent
    }

    /// The top of a target that is a group of objects: a sweep, a file of manifests or a Helm release.
    pub fn of_group(cluster: &ClusterView<'a>) -> Self {
        let selection = Selection::of(cluster.reader);
        let standing = selection.standing_at_top();
        Self { root: None, goals: Rc::new([]), selection, standing, depth: 0, visited: Rc::default() }
    }

    pub fn is_root(&self, object: &Object) -> bool {
        self.root.is_some_and(|root| std::ptr::eq(root, object))
    }

    /// How one resource of the deployer that is being assessed stands with `--resource` and `--ignore`. Ask this of each
    /// resource that does not go through `deployer::assess`, such as a missing one, so that a pattern is known to match it.
    pub fn standing_of(&self, reader: &Reader<'_>, kind: &Kind, namespace: &str, name: &str) -> Standing {
        self.selection.standing(reader, self.standing, kind, namespace, name)
    }

    /// The descent for what lies under a resource of the given standing.
    pub(super) fn under(&self, standing: Standing) -> Self {
        Self { standing, ..self.clone() }
    }

    /// Whether the deployer that is being assessed is the target itself.
    pub fn is_at_target(&self) -> bool {
        self.depth == 0
    }

    /// The revisions that the user demands of the target, each with whether a later commit will do.
    pub fn revisions(&self) -> impl Iterator<Item = (&str, bool)> {
        self.goals.iter().map(|Goal::Revision { id, any_later }| (id.as_str(), *any_later))
    }

    /// The descent for a child deployer. `None` if that would be more than `DEEPEST` deployers deep.
    pub(super) fn deeper(&self) -> Option<Self> {
        (self.depth < Self::DEEPEST).then(|| Self { depth: self.depth + 1, ..self.clone() })
    }

    /// Returns true only the first time for an object, so that a cycle of deployers ends.
    pub(super) fn visit(&self, cluster: &ClusterView<'_>, object: &Object) -> bool {
        let mut reference = cluster.reference(object);
        // One cluster can go by several names, and the UID alone tells objects apart.
        if !object.meta.uid.is_empty() {
            reference.cluster.clear();
        }
        self.visited.borrow_mut().insert((reference, object.meta.uid.clone()))
    }
}
