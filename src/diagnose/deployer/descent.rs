//! Where the assessment is in a tree of deployers, such as an app of apps.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::selection::{Inclusion, Selection};
use crate::diagnose::finding::Assessment;
use crate::diagnose::read::{ClusterView, Reader};
use crate::model::{Kind, Object};
use crate::report;
use crate::report::Reference;

#[derive(Clone)]
pub struct Descent<'a> {
    /// The target, at the top of the tree. `None` where the target is a group of objects, such as a sweep.
    pub root: Option<&'a Object>,
    /// What the user demands of the target.
    revisions: Vec<Asked<'a>>,
    pub selection: Rc<Selection>,
    /// How the deployer that is being assessed stands with `--resource` and `--ignore`.
    pub inclusion: Inclusion,
    /// How many deployers lie above the one that is being assessed.
    depth: usize,
    assess_member: Assess,
    visited: Rc<RefCell<BTreeSet<(Reference, String)>>>,
}

/// Assesses one object that a deployer has applied, and gives its row. The last argument is the namespace of what a
/// cluster-scoped object owns.
pub type Assess = for<'a> fn(&ClusterView<'a>, &Descent<'a>, &'a Object, &str) -> (Assessment, report::Resource);

/// A revision that `--revision` asks for, and whether a later commit will do.
pub type Asked<'a> = (&'a str, bool);

impl<'a> Descent<'a> {
    /// How many deployers deep a tree is followed. Real trees are two or three deep.
    pub const DEEPEST: usize = 16;

    /// `assess_member` is handed in, since it leads back to the deployers that call it.
    pub(super) fn new(cluster: &ClusterView<'a>, root: Option<&'a Object>, assess_member: Assess) -> Self {
        let (question, selection) = (cluster.reader.question(), Selection::of(cluster.reader));
        let revisions =
            question.revisions.iter().filter(|_| root.is_some()).map(|id| (id.as_str(), question.or_later)).collect();
        let descent = Self {
            root,
            revisions,
            inclusion: selection.inclusion_at_top(),
            selection,
            depth: 0,
            assess_member,
            visited: Rc::default(),
        };
        root.inspect(|root| _ = descent.visit(cluster, root));
        descent
    }

    /// Assesses any live object that a deployer has applied, and takes its say away if it is left out.
    pub fn assess(
        &self,
        cluster: &ClusterView<'a>,
        object: &'a Object,
        namespace: &str,
    ) -> (Assessment, report::Resource) {
        let assess = |inclusion| (self.assess_member)(cluster, &Self { inclusion, ..self.clone() }, object, namespace);
        let assess = |inclusion| match inclusion {
            Inclusion::LeftOut => cluster.reader.for_information(|| assess(inclusion)),
            _ => assess(inclusion),
        };
        self.selection.apply(cluster.reader, self.inclusion, object, self.is_root(object), assess)
    }

    /// What `--revision` demands of the deployer that is being assessed. It demands nothing of a child, which may follow another
    /// source.
    pub fn asked_revisions(&self) -> &[Asked<'a>] {
        if self.is_at_target() { &self.revisions } else { &[] }
    }

    pub fn is_root(&self, object: &Object) -> bool {
        self.root.is_some_and(|root| std::ptr::eq(root, object))
    }

    /// How one resource of the deployer that is being assessed stands with `--resource` and `--ignore`. Ask this of each
    /// resource that does not go through `deployer::assess`, such as a missing one, so that a pattern is known to match it.
    pub fn inclusion_of(&self, reader: &Reader<'_>, kind: &Kind, namespace: &str, name: &str) -> Inclusion {
        self.selection.inclusion(reader, self.inclusion, kind, namespace, name)
    }

    /// Whether the deployer that is being assessed is the target itself.
    pub fn is_at_target(&self) -> bool {
        self.depth == 0
    }

    /// The revisions that the user demands of the target, each with whether a later commit will do.
    pub fn revisions(&self) -> &[Asked<'a>] {
        &self.revisions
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
