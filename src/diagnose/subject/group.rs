//! A target that stands for many objects: a sweep, the objects of a file, or a Helm release. Their symptoms are folded
//! together, so that a cause that several share is one finding.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::found::{Assessed, Group, Member};
use super::{deployers, helm, owners};
use crate::diagnose::deployer::{self, Descent, argocd, flux};
use crate::diagnose::finding::{Assessment, DeployState, Freshness, Phase, Situation, fold};
use crate::diagnose::read::{ClusterView, Extent};
use crate::model::{Kind, Object};
use crate::report::{Form, Manager, Reference, Verdict};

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
            (deployer::descent_of_group(&cluster, target.is_sweep()), BTreeMap::new(), BTreeSet::new());
        let mut told = BTreeSet::new();
        for member in &members {
            let (mut assessment, mut row) = descent.assess(&cluster, member.object, &member.namespace);
            if target.is_sweep() && member.object.kind.has_revisions() {
                deployers::keep_to(
                    if target.form == Form::Namespace { &target.name } else { "" },
                    member.object,
                    &mut assessment,
                );
                // Its workloads are members of the sweep too.
                assessment.templates.clear();
                for finding in assessment.symptoms.iter().map(|symptom| &symptom.finding) {
                    told.extend(finding.resources().map(|resource| (finding.code, resource.clone())));
                    let deployer = finding.path.iter().rfind(|step| step.is_deployer);
                    let manager = deployer.and_then(|step| {
                        cluster
                            .reader
                            .get(&cluster.scope(Kind::new(&step.group, &step.kind), &step.namespace), &step.name)
                            .found()
                    });
                    managers.extend(
                        finding.resources().map(|resource| (resource.clone(), manager.map(deployer::as_manager))),
                    );
                }
            } else {
                // The deployers come first, and know more about a failure that they have found too.
                assessment
                    .symptoms
                    .retain(|symptom| !told.contains(&(symptom.finding.code, symptom.finding.resource.clone())));
            }
            if let Some(situation) = member.situation {
                assessment.apply(situation);
                row.ignored |= matches!(situation, Situation::Ignored | Situation::Finished);
            }
            if target.is_sweep() && !member.object.kind.has_revisions() && assessment.verdict() != Verdict::Healthy {
                let manager =
                    cluster.reader.for_information(|| deployed_by(&cluster, &descent, member.object, &mut assessment));
                managers.extend(manager.map(|manager| (cluster.reference(member.object), Some(manager))));
            }
            all.absorb(assessment);
            target.resources.extend(listed.insert(id(member)).then_some(row));
        }
        if target.form == Form::HelmRelease {
            helm::conclude(&cluster, &descent, &members, &mut all, &target);
        } else {
            all.symptoms = fold(&cluster, all.symptoms);
        }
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
