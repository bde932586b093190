//! A Helm release. Helm's record says what belongs to it and how its latest revision went. Where that cannot be read, the
//! objects are known by their marks.

mod failure;
mod hangs;
mod marks;
mod members;
mod pending;
mod record;
mod rollback;
mod way_back;

use self::record::Release;
use super::found::{Group, Member, Subject, named_target};
use crate::diagnose::deployer::{Descent, awaited};
use crate::diagnose::finding::{Assessment, Situation, Template, fold};
use crate::diagnose::read::{ClusterView, Lookup, Reader};
use crate::model::Kind;
use crate::model::helm::{HookRules, Revision, Status};
use crate::report::words::{name_of, printable};
use crate::report::{self, Form, Manager, Unread};
use crate::snapshot::{Aspect, Failure, FailureKind, HelmPart};

pub(super) fn release<'a>(reader: &'a Reader<'a>, namespace: &str, name: &str) -> Subject<'a> {
    let (mut cluster, mut target) =
        (ClusterView::home(reader), named_target(&Kind::new("", Manager::HELM_RELEASE), namespace, name));
    target.form = Form::HelmRelease;
    cluster.source = Some(format!("the chart or the values of Helm release {name}"));
    let release = Release { cluster: &cluster, namespace, name };
    let record = release.revision(HelmPart::Latest);
    let (members, mut own) = match &record {
        Lookup::Found(latest) if latest.status != Status::Uninstalled => members::of_record(&release, latest),
        // A live run waits for the record. A recording from before the record was read holds the namespace's lists.
        Lookup::Pending if !reader.has_list(&cluster.scope(Kind::DEPLOYMENT, namespace)) => {
            target.summary = Some("Helm's record of it was not read".into());
            target.unread.extend(record.failure().map(|failure| Unread { what: release.record(), why: failure.why }));
            return Subject::Unknown(Box::new(target));
        }
        _ => match marks::members(&release, &target) {
            Ok(found) => found,
            Err(unreadable) => return unreadable,
        },
    };
    match record {
        Lookup::Found(Revision { number, status, chart, .. }) if *status != Status::Uninstalled => {
            target.release =
                Some(report::Release { revision: *number, status: name_of(status), chart: printable(chart) });
        }
        Lookup::Found(_) | Lookup::Absent => {
            not_installed(&release, record.found().is_some(), !members.is_empty(), &mut own)
        }
        Lookup::Unread(_) | Lookup::Pending => {
            let is_saved = reader.is_file() || matches!(record, Lookup::Pending);
            record.failure().inspect(|failure| without_record(&release, failure, is_saved, &mut own));
            if members.is_empty() {
                own.unverified.push(format!("Nothing in namespace {namespace} belongs to Helm release {name}"));
                own.next.extend(release.how_to_list());
            }
        }
    }
    Subject::Group(Box::new(Group { target, cluster, members, own }))
}

/// A failed install that was undone leaves no record, but it leaves its hooks, which are judged by their marks.
fn not_installed(release: &Release<'_, '_>, has_history: bool, has_members: bool, own: &mut Assessment) {
    let (namespace, name) = (release.namespace, release.name);
    let words = match has_history {
        true => format!("Helm release {name} has been uninstalled from namespace {namespace}"),
        false => format!("Helm has no release {name} in namespace {namespace}"),
    };
    let is_deletion = awaited::is_deletion(release.question());
    // A finding takes the place of the summary.
    own.notes.extend((is_deletion || has_members).then(|| words.clone()));
    if !is_deletion {
        own.unverified.insert(0, words);
        own.next = release.how_to_list();
    }
}

/// The objects of a failed revision may be those of the one before, so they alone do not prove that a deploy went well.
fn without_record(release: &Release<'_, '_>, failure: &Failure, is_saved: bool, own: &mut Assessment) {
    let question = release.question();
    release.cluster.note_unread(release.record(), &failure.why);
    if is_saved || !question.images.is_empty() || !awaited::asks_for(question, Aspect::Sync) {
        return;
    }
    own.unverified
        .insert(0, "Helm's record could not be read, and only it says whether the last upgrade failed".into());
    own.is_fatal = failure.cause == FailureKind::LeftOut;
    let remedy = match failure.cause {
        FailureKind::LeftOut => "Put Helm 3 or 4 on the PATH.",
        FailureKind::Forbidden => "helm needs the right to list the namespace's Secrets, where it keeps its record.",
        _ => "Try again.",
    };
    let words = format!("{remedy} To judge the objects alone, give --image or --health-only. To try helm:");
    own.next = vec![words.into(), release.helm(&["history", release.name])];
}

/// Adds what the record means to the assessment of the members, and folds the symptoms of both.
pub(super) fn conclude<'a>(
    cluster: &ClusterView<'a>,
    descent: &Descent<'a>,
    members: &[Member<'a>],
    all: &mut Assessment,
    target: &report::Target,
) {
    let release = Release { cluster, namespace: &target.namespace, name: &target.name };
    let latest = target.release.as_ref().and_then(|_| release.revision(HelmPart::Latest).found());
    hangs::claims_that_are_hooks(&release, members, all);
    match latest {
        Some(latest) => weigh_record(&release, latest, descent, members, all),
        None => hangs::without_record(&release, members, all),
    }
    all.symptoms = fold(cluster, std::mem::take(&mut all.symptoms));
    latest.inspect(|latest| way_back::add(&release, latest, &mut all.symptoms));
}

fn weigh_record<'a>(
    release: &Release<'_, 'a>,
    latest: &'a Revision,
    descent: &Descent<'a>,
    members: &[Member<'a>],
    all: &mut Assessment,
) {
    if awaited::is_deletion(release.question()) {
        let is_left = members.iter().any(|member| HookRules::of(member.object).is_none());
        return all.unverified.extend((!is_left).then(|| format!("Helm still has {}", release.title(latest))));
    }
    let asks_for_record = awaited::asks_for(release.question(), Aspect::Sync);
    if latest.status == Status::Deployed || !asks_for_record {
        all.symptoms.extend(members::missing(release, descent, latest));
    }
    hangs::hooks_that_pods_need(release, latest, all);
    let mut own = match latest.status {
        Status::Deployed => Assessment::proved(),
        Status::Failed => Assessment::of([failure::symptom(release, latest, members, all)]),
        _ => pending::assess(release, latest, members, all),
    };
    let attempt = rollback::explain(release, latest, &mut own).unwrap_or(latest);
    // What has become of a revision that holds the image of `--image` counts, although no workload may have got it.
    if !release.question().images.is_empty() {
        let resources = own.symptoms.iter().map(|symptom| symptom.finding.resource.clone());
        let hooks = members.iter().filter(|it| HookRules::of(it.object).is_some() && latest.status == Status::Failed);
        let resources = resources.chain(hooks.map(|hook| release.cluster.reference(hook.object)));
        let template =
            |resource| Template { resource, images: attempt.images.clone(), pulled: vec![], has_ended: true };
        all.templates.extend(resources.map(template));
    }
    if !asks_for_record {
        own.apply(Situation::NotAskedAbout);
        own.is_proved = latest.status == Status::Deployed;
    }
    all.under_way.splice(0..0, own.under_way.drain(..));
    all.absorb(own);
}
