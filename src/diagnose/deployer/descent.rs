//! Where the assessment is in a tree of deployers, such as an app of apps.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use crate::diagnose::read::ClusterView;
use crate::model::Object;
use crate::report::Reference;
use crate::snapshot::Goal;

#[derive(Clone)]
pub struct Descent<'a> {
    /// The target, at the top of the tree.
    pub root: &'a Object,
    /// What the user demands of the target.
    pub goals: Rc<[Goal]>,
    /// How many deployers lie above the one that is being assessed.
    depth: usize,
    visited: Rc<RefCell<BTreeSet<(Reference, String)>>>,
}

impl<'a> Descent<'a> {
    /// Real trees are two or three deployers deep.
    pub const DEEPEST: usize = 16;

    pub(super) fn from_target(cluster: &ClusterView<'a>, root: &'a Object) -> Self {
        let goals = cluster.reader.question().goals().into();
        let descent = Self { root, goals, depth: 0, visited: Rc::default() };
        descent.visit(cluster, root);
        descent
    }

    /// Whether the deployer that is being assessed is the target itself.
    pub fn is_at_target(&self) -> bool {
        self.depth == 0
    }

    /// The revisions that the user demands of the target, each with whether a later commit will do.
    pub fn revisions(&self) -> impl Iterator<Item = (&str, bool)> {
        self.goals.iter().map(|Goal::Revision { id, any_later }| (id.as_str(), *any_later))
    }

    /// `None` past the limit of depth.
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
