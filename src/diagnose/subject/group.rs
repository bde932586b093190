//! A target that stands for many objects: a sweep, the objects of a file, or a Helm release. Their symptoms are folded
//! together, so that a cause that several share is one finding.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::found::{Assessed, Group, Member};
use super::owners;
use crate::diagnose::deployer::{self, Descent, argocd, flux};
use crate::diagnose::finding::{Assessment, DeployState, Freshness, Phase, Situation, fold};
use crate::diagnose::read::{ClusterView, Extent};
use crate::model::Object;
use crate::report::{Manager, Reference, Verdict};

impl<'a> Group<'a> {
    pub fn assess(self) -> Assessed<'a> {
        let Self { mut target, cluster, members, own: mut all } = self;
        let mut cluster = cluster.sized_for(members.iter().filter(|member| member.object.kind.is_workload()).count());
        let id = |member: &Member<'_>| {
            (member.object.kind.clone(), member.object.meta.namespace.clone(), member.object.meta.name.clone())
        };
        cluster.extent = match target.is_sweep() {
            true => Extent::Everything,
            false => Extent::Listed(Rc::new(members.iter().map(id).collect())),
        };
        let (descent, mut managers, mut listed) =
            (deployer::descent_of_group(&cluster), BTreeMap::new(), BTreeSet::new());
        for member in &members {
            let (mut assessment, mut row) = descent.assess(&cluster, member.object, &member.namespace);
            if let Some(situation) = member.situation {
                assessment.apply(situation);
                row.ignored |= matches!(situation, Situation::Ignored | Situation::Finished);
            }
            if target.is_sweep() && assessment.verdict() != Verdict::Healthy {
                managers.insert(
                    cluster.reference(member.object),
                    deployed_by(&cluster, &descent, member.object, &mut assessment),
                );
            }
            all.absorb(assessment);
            target.resources.extend(listed.insert(id(member)).then_some(row));
        }
        all.symptoms = fold(&cluster, all.symptoms);
        for finding in all.symptoms.iter_mut().map(|symptom| &mut symptom.finding) {
            finding.managed_by = managers_of(&managers, finding.resources());
        }
        Assessed { target, cluster, object: None, assessment: all }
    }
}

/// Names what deployed a member. If that is about to apply a change, the member's failure proves no `blocked`.
fn deployed_by<'a>(
    cluster: &ClusterView<'a>,
    descent: &Descent<'a>,
    object: &'a Object,
    assessment: &mut Assessment,
) -> Option<Manager> {
    let top = owners::chain(cluster, object).pop()?;
    let manager = owners::deployer(cluster, top)?;
    let may_be_replaced =
        || argocd::tracking::may_be_replaced(cluster, top) || flux::may_be_replaced(cluster, descent, top);
    if assessment.has_failure() && may_be_replaced() {
        let state = DeployState { freshness: Freshness::Current, phase: Phase::NeverRan, newer_waits: true };
        assessment.apply(Situation::Deploying { state: &state, now: cluster.now() });
    }
    Some(manager)
}

/// Each once, in the order of the resources.
fn managers_of<'r>(
    managers: &BTreeMap<Reference, Option<Manager>>,
    resources: impl Iterator<Item = &'r Reference>,
) -> Vec<Manager> {
    let mut seen = BTreeSet::new();
    resources
        .filter_map(|resource| managers.get(resource)?.as_ref())
        .filter(|manager| seen.insert(*manager))
        .cloned()
        .collect()
}
