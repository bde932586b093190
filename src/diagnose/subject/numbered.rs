//! `--revision 3` on a workload, as in `kubectl rollout status`: the number that `kubectl rollout history` shows.
//! <https://github.com/kubernetes/kubectl/blob/v0.34.0/pkg/polymorphichelpers/rollout_status.go>

use crate::diagnose::finding::{Assessment, Situation, Symptom, from_fields};
use crate::diagnose::read::ClusterView;
use crate::model::{Kind, Object};
use crate::report::{Code, Verdict};

pub(super) fn has_numbers(kind: &Kind) -> bool {
    [Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET].contains(kind)
}

/// As in kubectl, 0 stands for whichever revision is the newest.
pub(super) fn demand(cluster: &ClusterView<'_>, object: &Object, assessment: &mut Assessment) {
    let question = cluster.reader.question();
    let Some(asked) = question.revisions.last().and_then(|text| text.parse::<u64>().ok()).filter(|it| *it > 0) else {
        return;
    };
    let (title, reference) = (object.title(), cluster.reference(object));
    let Some(current) = current(cluster, object) else {
        return assessment.unverified.push(format!("The revision number of {title} is not known"));
    };
    let (verdict, summary, step) = match current {
        _ if current == asked => return,
        _ if current > asked && question.or_later => {
            return assessment.notes.push(format!("{title} is at revision {current}, which is later than {asked}"));
        }
        _ if current > asked => (
            Verdict::Blocked,
            format!("Revision {asked} of {title} has been replaced by revision {current}"),
            "A number is never used again, not even by a rollback. To accept a later one, add --or-later.",
        ),
        _ => (
            Verdict::Progressing,
            format!("{title} is at revision {current}, and not yet at {asked}"),
            "The number rises with each change of the pod template.",
        ),
    };
    assessment.apply(Situation::GoalNotSeen { deployer: &reference, is_error_older: false });
    let history =
        cluster.kubectl(&object.meta.namespace, &["rollout", "history", &object.kind.for_kubectl(), &object.meta.name]);
    let symptom = Symptom::new(Code::RevisionPending, verdict, summary)
        .evidence(from_fields(&title, [("revision", current.into())]))
        .step(step)
        .run("To see its revisions:", history);
    assessment.symptoms.push(symptom.on(reference));
}

fn current(cluster: &ClusterView<'_>, object: &Object) -> Option<u64> {
    if object.kind == Kind::DEPLOYMENT {
        return object
            .meta
            .annotation("deployment.kubernetes.io/revision")
            .map_or(Some(0), |number| number.parse().ok());
    }
    let revisions = cluster.list(Kind::CONTROLLER_REVISION, &object.meta.namespace)?;
    Some(
        cluster
            .reader
            .owned_in(revisions, object)
            .iter()
            .filter_map(|object| object.at("/revision").as_u64())
            .max()
            .unwrap_or(0),
    )
}
