//! `--resource` and `--ignore`: which resources have a say in the verdict.
//!
//! A resource that is left out is still read and listed, and its failures become notes. Both flags reach through child
//! deployers: a pattern that names a child stands for all that is under it, and any other child is searched for matches.

mod pattern;

use std::cell::Cell;
use std::rc::Rc;

use self::pattern::{Ignored, Pattern};
pub use self::pattern::{ignored_value, resource_value};
use crate::diagnose::finding::{Assessment, Situation};
use crate::diagnose::read::Reader;
use crate::model::{Kind, Object};
use crate::report::words::{listed, printable};
use crate::report::{self, Outcome, Verdict};
use crate::snapshot::Awaited;

/// Whether `--resource` and `--ignore` leave a resource in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inclusion {
    /// It counts, and so does all under it that is not left out by name.
    Selected,
    /// No `--resource` names this deployer. It counts only if one names something under it.
    Searched,
    LeftOut,
}

/// The question's flags, each with whether it has matched a resource of any target.
pub struct Selection {
    patterns: Vec<(Pattern, Cell<bool>)>,
    ignored: Vec<(Ignored, Cell<bool>)>,
    /// Running totals. A caller compares them before and after it assesses a child, to learn what is under that child.
    times_selected: Cell<usize>,
    times_left_out: Cell<usize>,
    times_failing: Cell<usize>,
    targets_left_out: Cell<usize>,
}

impl Selection {
    /// All targets of one diagnosis share the selection.
    pub fn of(reader: &Reader<'_>) -> Rc<Self> {
        let question = reader.question();
        let patterns = question.resources.iter().filter_map(|text| Pattern::parse(text).ok());
        let ignored = question.ignored.iter().filter_map(|text| Ignored::parse(text).ok());
        reader.memo(&[], || Self {
            patterns: patterns.map(|pattern| (pattern, Cell::default())).collect(),
            ignored: ignored.map(|ignored| (ignored, Cell::default())).collect(),
            times_selected: Cell::default(),
            times_left_out: Cell::default(),
            times_failing: Cell::default(),
            targets_left_out: Cell::default(),
        })
    }

    /// Whether a `--resource` without `!` was given, so that only what it names counts.
    pub fn names_what_counts(&self) -> bool {
        self.patterns.iter().any(|(pattern, _)| !pattern.excludes)
    }

    /// The standing from which the resources of a target are judged.
    pub fn inclusion_at_top(&self) -> Inclusion {
        if self.names_what_counts() { Inclusion::Searched } else { Inclusion::Selected }
    }

    pub fn times_left_out(&self) -> usize {
        self.times_left_out.get()
    }

    /// How often a resource that is left out was found to be failing.
    pub fn times_failing(&self) -> usize {
        self.times_failing.get()
    }

    /// The standing of a resource whose deployer has the inclusion `above`. An exclusion wins over an inclusion, as in
    /// `IncludeResource` in <https://github.com/argoproj/argo-cd/blob/v3.4.0/util/argo/argo.go>.
    pub fn inclusion(
        &self,
        reader: &Reader<'_>,
        above: Inclusion,
        kind: &Kind,
        namespace: &str,
        name: &str,
    ) -> Inclusion {
        let (mut is_included, mut is_excluded) = (false, self.ignores(reader, kind, name));
        for (pattern, has_matched) in self.patterns.iter().filter(|(pattern, _)| pattern.matches(kind, namespace, name))
        {
            has_matched.set(true);
            *(if pattern.excludes { &mut is_excluded } else { &mut is_included }) = true;
        }
        let (inclusion, total) = match above {
            _ if is_excluded || above == Inclusion::LeftOut => (Inclusion::LeftOut, &self.times_left_out),
            Inclusion::Searched if !is_included && (kind.is_deployer() || kind.is_application()) => {
                return Inclusion::Searched;
            }
            Inclusion::Searched if !is_included => (Inclusion::LeftOut, &self.times_left_out),
            _ => (Inclusion::Selected, &self.times_selected),
        };
        total.set(total.get() + 1);
        inclusion
    }

    /// Runs `assess` for one object, and takes its say away if it is left out.
    pub(super) fn apply(
        &self,
        reader: &Reader<'_>,
        above: Inclusion,
        object: &Object,
        is_target: bool,
        assess: impl FnOnce(Inclusion) -> (Assessment, report::Resource),
    ) -> (Assessment, report::Resource) {
        let inclusion = self.inclusion(reader, above, &object.kind, &object.meta.namespace, &object.meta.name);
        let selected_before = self.times_selected.get();
        let (mut assessment, mut row) = assess(inclusion);
        // The members of an ApplicationSet that is the target are targets of their own, so nothing is found under it here.
        let holds_selected = self.times_selected.get() > selected_before || is_target;
        if inclusion == Inclusion::LeftOut || inclusion == Inclusion::Searched && !holds_selected {
            self.times_failing.update(|count| count + usize::from(assessment.has_failure()));
            assessment.apply(Situation::Ignored);
            row.ignored = true;
        }
        (assessment, row)
    }

    fn ignores(&self, reader: &Reader<'_>, kind: &Kind, name: &str) -> bool {
        let matching = self.ignored.iter().filter(|(ignored, _)| ignored.matches(reader, kind, name));
        matching.inspect(|(_, has_matched)| has_matched.set(true)).count() > 0
    }

    fn is_empty(&self) -> bool {
        self.patterns.is_empty() && self.ignored.is_empty()
    }
}

/// Names the resources among `rows` that the flags left out.
pub fn note(reader: &Reader<'_>, above: Inclusion, rows: &[report::Resource]) -> Option<String> {
    let selection = Some(Selection::of(reader)).filter(|selection| !selection.is_empty())?;
    let is_left_out = |row: &&report::Resource| {
        let kind = Kind::new(&row.group, &row.kind);
        row.ignored && selection.inclusion(reader, above, &kind, &row.namespace, &row.name) != Inclusion::Selected
    };
    let names = listed(rows.iter().filter(is_left_out).map(|row| row.title()), 8);
    let flags = match (selection.patterns.is_empty(), selection.ignored.is_empty()) {
        (true, _) => "--ignore",
        (_, true) => "--resource",
        _ => "--resource and --ignore",
    };
    (!names.is_empty()).then(|| format!("Left out by {flags}: {names}"))
}

/// The last step for all targets. It names what was left out, and withholds green if a `--resource` matched nothing in any.
pub fn conclude(reader: &Reader<'_>, targets: &mut [report::Target]) {
    let selection = Selection::of(reader);
    if selection.is_empty() || reader.question().awaited.contains(&Awaited::Deleted) {
        return;
    }
    for target in targets.iter_mut().filter(|target| target.was_read()) {
        let note = note(reader, selection.inclusion_at_top(), &target.resources);
        target.notes.extend(note.as_deref().map(printable).filter(|note| !target.notes.contains(note)));
    }
    let unmatched = |excludes: bool| {
        let patterns = selection.patterns.iter().filter(move |(it, matched)| it.excludes == excludes && !matched.get());
        patterns.map(|(pattern, _)| format!("--resource {}", pattern.text))
    };
    let unused = selection.ignored.iter().filter(|(_, matched)| !matched.get());
    let unused = listed(unused.map(|(ignored, _)| format!("--ignore {}", ignored.text)).chain(unmatched(true)), 8);
    let fault = match listed(unmatched(false), 8) {
        names if !names.is_empty() => Some(printable(&format!("No resource matches {names}"))),
        _ if selection.targets_left_out.get() == targets.len() => {
            Some("Every target is left out, so nothing was judged".into())
        }
        _ => (selection.times_selected.get() == 0 && selection.times_left_out() > 0)
            .then(|| "Every resource is left out, so nothing was judged".into()),
    };
    for (index, target) in targets.iter_mut().filter(|target| target.was_read()).enumerate() {
        if index == 0 && !unused.is_empty() {
            target.notes.push(printable(&format!("No resource matches {unused}")));
        }
        match &fault {
            Some(fault) if target.verdict == Verdict::Healthy => {
                target.withhold_green(Verdict::Unknown, fault.clone(), Some(Outcome::NothingJudged));
                target.next = vec![ADVICE.into()];
            }
            _ => drop(target.notes.splice(0..0, fault.clone())),
        }
    }
}

const ADVICE: &str = "Check the flags against the resources that are listed. --resource takes a kind as the manifest \
                      spells it, as in apps:Deployment:api or :Service:api, and * only for a whole field.";

/// Takes the say from a target that is itself left out, such as one Application of a fleet. `--resource` is about the
/// resources of a deployer, so only `--ignore` leaves out a target that is one.
pub(super) fn apply_to_target(
    reader: &Reader<'_>,
    object: &Object,
    assessment: &mut Assessment,
    target: &mut report::Target,
) {
    let selection = Selection::of(reader);
    let is_left_out = if object.kind.is_deployer() {
        selection.ignores(reader, &object.kind, &object.meta.name)
    } else {
        target.resources.first().is_some_and(|row| row.ignored)
    };
    if is_left_out {
        assessment.apply(Situation::Ignored);
        assessment.notes.extend(object.kind.is_deployer().then(|| format!("Left out by --ignore: {}", object.title())));
        target.outcome = Some(Outcome::LeftOut);
        selection.targets_left_out.set(selection.targets_left_out.get() + 1);
    }
}
