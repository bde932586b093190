//! The report as text. Line 1 says whether it is OK, and line 2 why not.

use std::collections::{BTreeMap, BTreeSet};

use super::screen::Screen;
use super::words::{listed, name_of, short_revisions};
use super::{Code, Evidence, Finding, HOME_CLUSTER, Report, Resource, Serving, Source, Target, Verdict, fleet};

/// Later findings get their summary and first evidence only.
const FULL_FINDINGS: usize = 2;
const CHANGES: usize = 8;
const NAMES: usize = 10;

/// With ANSI styles.
pub fn render(report: &Report) -> String {
    let mut screen = Screen::new(report.time);
    match report.targets.as_slice() {
        [target] => single(&mut screen, target, &report.context),
        targets => fleet::render(&mut screen, targets),
    }
    screen.finish()
}

fn single(screen: &mut Screen, target: &Target, context: &str) {
    let first = target.findings.first();
    screen.headline(target.verdict, &format!("{} {}", target.title(), headline(screen, target)));
    screen.block("Why", target.summary.clone().into_iter().chain(first.map(why)));
    screen.block("Unread", target.unread.iter().map(|unread| format!("{}: {}", unread.what, unread.why)));
    match first.and_then(|finding| finding.serving) {
        Some(serving) => screen.labelled("Serving", &describe_serving(serving)),
        None => screen.block("Serving", workloads(&target.resources)),
    }
    if target.verdict != Verdict::Healthy {
        screen.block("Argo CD", argo_cd(screen, target, context));
    }
    screen.block(if target.verdict == Verdict::Healthy { "Synced" } else { "Sync" }, changes(&target.resources));
    for (index, finding) in target.findings.iter().enumerate() {
        screen.blank();
        if index > 0 {
            screen.headline(finding.verdict, &why(finding));
        }
        if index < FULL_FINDINGS {
            screen.block("Serving", finding.serving.filter(|_| index > 0).map(describe_serving));
            details(screen, finding);
        } else {
            finding.evidence.iter().take(1).for_each(|evidence| screen.quote(evidence));
        }
    }
    if target.findings.len() > FULL_FINDINGS {
        screen.labelled("", "-o yaml gives every finding in full.");
    }
    if target.verdict != Verdict::Healthy && !(target.next.is_empty() && target.notes.is_empty()) {
        screen.blank();
    }
    screen.steps(&target.next);
    screen.block("Note", target.notes.iter().cloned());
}

fn headline(screen: &Screen, target: &Target) -> String {
    let first = target.findings.first();
    let lasting = first.and_then(|finding| finding.since).map(|since| screen.age(since));
    match (target.verdict, lasting) {
        (Verdict::Healthy, _) => {
            let synced = revisions(target, |source| source.synced.as_ref().or(source.compared.as_ref()));
            let later = revisions(target, |source| source.compared.as_ref()).filter(|it| Some(it) != synced.as_ref());
            let compared = later.map_or("compared".into(), |revision| format!("still so at {revision},"));
            let times = [("synced", target.synced_at), (&compared, target.reconciled_at)];
            let times: Vec<_> =
                times.iter().filter_map(|(what, at)| Some(format!("{what} {} ago", screen.age((*at)?)))).collect();
            match synced {
                Some(synced) if !times.is_empty() => format!("is rolled out at {synced} ({})", times.join(", ")),
                _ => "is rolled out".into(),
            }
        }
        (Verdict::Progressing, _) if first.is_some() => "is not at the revision asked for".into(),
        (Verdict::Progressing, _) => "is under way, and nothing is wrong".into(),
        (Verdict::Waiting, _) => "is held on purpose".into(),
        (Verdict::Unknown, _) if !target.was_read() => "could not be diagnosed".into(),
        (Verdict::Unknown, _) => "is not known to be rolled out: too little could be read".into(),
        (Verdict::Retrying, Some(lasting)) => format!("has been failing for {lasting}; it may yet get through"),
        (Verdict::Retrying, None) => "is failing; it may yet get through".into(),
        (Verdict::Blocked, _) => "will not roll out until someone acts".into(),
    }
}

pub(super) fn why(finding: &Finding) -> String {
    format!("{}  [{}]", finding.summary, finding.code.name())
}

pub(super) fn revisions(target: &Target, pick: impl Fn(&Source) -> Option<&String>) -> Option<String> {
    Some(short_revisions(target.sources.iter().filter_map(pick))).filter(|text| !text.is_empty())
}

pub(super) fn describe_serving(Serving { old, new, wanted }: Serving) -> String {
    match (old, new) {
        (0, 0) => format!("NOTHING: 0 of {wanted} pods ready"),
        (0, _) => format!("{new} of {wanted} pods ready"),
        (_, 0) => format!("{old} of {wanted} pods ready, all of the old version; no new pod is ready"),
        _ => {
            format!("{} of {wanted} pods ready: {old} of the old version and {new} of the new", old.saturating_add(new))
        }
    }
}

fn workloads(resources: &[Resource]) -> Vec<String> {
    let mut workloads: Vec<_> = resources.iter().filter_map(|it| Some((it, it.ready.as_ref()?))).collect();
    workloads.sort_by_key(|(resource, _)| resource.health.as_deref() == Some("Healthy"));
    let describe = |(resource, ready): &(&Resource, &String)| {
        let running = resource.pods.iter().filter(|pod| pod.status == "Running");
        let containers: BTreeSet<_> = running.map(|pod| pod.ready.as_str()).collect();
        let containers =
            if containers.is_empty() { String::new() } else { format!(" ({} containers)", listed(containers, 3)) };
        let ignored = if resource.ignored { "; does not count" } else { "" };
        format!("{}/{}: {} pods ready{containers}{ignored}", resource.kind, resource.name, ready.replace('/', " of "))
    };
    workloads.iter().map(describe).collect()
}

fn argo_cd(screen: &Screen, target: &Target, context: &str) -> Option<String> {
    let states: Vec<_> = [target.sync.as_ref()?].into_iter().chain(&target.health).map(String::as_str).collect();
    let ago = |time: Option<_>| time.map(|time| format!(" {} ago", screen.age(time))).unwrap_or_default();
    let history = [
        revisions(target, |it| it.synced.as_ref()).map(|it| format!("synced {it}{}", ago(target.synced_at))),
        revisions(target, |it| it.attempted.as_ref()).map(|it| format!("attempted {it}")),
        revisions(target, |it| it.compared.as_ref()).map(|it| format!("compared {it}{}", ago(target.reconciled_at))),
    ];
    let history: Vec<_> = history.into_iter().flatten().collect();
    let context = if context.is_empty() { String::new() } else { format!("context {context}") };
    let parts = [states.join(", "), history.join(", "), context];
    Some(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; "))
}

fn changes(resources: &[Resource]) -> Vec<String> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for resource in resources {
        let hook = resource.phase.as_ref().filter(|_| resource.hook).map(|phase| format!("{phase} hook"));
        let place: Vec<_> = hook
            .into_iter()
            .chain(resource.wave.filter(|wave| *wave != 0).map(|wave| format!("wave {wave}")))
            .collect();
        let place = if place.is_empty() { String::new() } else { format!(" ({})", place.join(", ")) };
        if let Some(change) = resource.change {
            groups.entry(change).or_default().push(format!("{}/{}{place}", resource.kind, resource.name));
        }
    }
    let lines: Vec<_> =
        groups.into_iter().map(|(change, names)| format!("{}: {}", name_of(change), listed(names, NAMES))).collect();
    let one_line = lines.join("; ");
    if lines.is_empty() || one_line.len() > 90 { lines } else { vec![one_line] }
}

fn details(screen: &mut Screen, finding: &Finding) {
    let resource = &finding.resource;
    let path = if finding.path.len() > 1 && finding.path[0].is_deployer { &finding.path[1..] } else { &finding.path };
    // A pod's name already holds its ReplicaSet's.
    let is_implied = |index: usize| path[index].kind == "ReplicaSet" && index > 0 && index + 1 < path.len();
    let mut place = (0..path.len())
        .filter(|index| !is_implied(*index))
        .map(|index| path[index].title())
        .collect::<Vec<_>>()
        .join(" > ");
    if !resource.namespace.is_empty() {
        place += &format!(", in namespace {}", resource.namespace);
    }
    if !["", HOME_CLUSTER].contains(&resource.cluster.as_str()) && !resource.is_deployer {
        place += &format!(" on {}", resource.cluster);
    }
    let also =
        (!finding.also.is_empty()).then(|| format!("also {}", listed(finding.also.iter().map(|it| it.title()), 5)));
    if finding.code != Code::RevisionPending {
        screen.block("Where", [place].into_iter().chain(also));
    }
    for (index, evidence) in finding.evidence.iter().enumerate() {
        screen.labelled(if index == 0 { "Evidence" } else { "" }, &origin(screen, evidence));
        screen.quote(evidence);
    }
    screen.block("Changed", finding.changed_since.clone());
    let shown = &finding.changed[..finding.changed.len().min(CHANGES)];
    let width = shown.iter().map(|change| change.field.len()).max().unwrap_or(0).min(60);
    for change in shown {
        let values = if change.from == change.to {
            "value changed (not shown)".into()
        } else {
            format!("{} -> {}", change.from, change.to)
        };
        screen.plain(&format!("  {:width$}  {values}", change.field));
    }
    if finding.changed.len() > CHANGES {
        screen.plain(&format!("  and {} more, in -o yaml", finding.changed.len() - CHANGES));
    }
    screen.steps(&finding.next);
}

fn origin(screen: &Screen, evidence: &Evidence) -> String {
    match (evidence.count, evidence.last.map(|last| screen.age(last))) {
        (Some(count), Some(age)) => format!("{}, {count} times, last {age} ago", evidence.from),
        (Some(count), None) => format!("{}, {count} times", evidence.from),
        (None, Some(age)) => format!("{}, {age} ago", evidence.from),
        (None, None) => evidence.from.clone(),
    }
}
