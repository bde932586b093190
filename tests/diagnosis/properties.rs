//! What holds for every recording, however it is shuffled, damaged or cut short.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rollout_why::testing::{
    Answer, Health, Kind, Object, Origin, Snapshot, Target, Verdict, diagnose, markdown, recordable, text,
};
use serde_json::{Value, json};

use crate::recorded::{Recorded, load, outline, plain_text};
use crate::samples::{self, check_each, diagnose_offline};
use crate::simulated_cluster::SimulatedCluster;

static ALL: LazyLock<Vec<Recorded>> =
    LazyLock::new(|| samples::fixtures().iter().map(|sample| load(&sample.folder)).collect());

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn shuffle(items: &mut [Value], picks: &[Index]) {
    for last in (1..items.len()).rev() {
        items.swap(last, picks[last % picks.len()].index(last + 1));
    }
}

fn pointers(value: &Value, here: String, found: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, it)| pointers(it, format!("{here}/{}", key.replace('/', "~1")), found))
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, it)| pointers(it, format!("{here}/{index}"), found))
        }
        _ => {}
    }
    found.push(here);
}

/// Mostly of the field's own type, so that the object still parses and the rules get to see it.
fn junk(old: &Value, pick: Index) -> Value {
    let choice = match old {
        Value::Number(_) => json!([0, -1, i32::MAX, i32::MIN, u32::MAX, i64::MAX, "1", null]),
        Value::String(_) => {
            json!(["", "\u{1b}[31m\u{e9}\n\u{202e}", "9999-12-31T23:59:59Z", "0001-01-01T00:00:00Z", "\"", 1, null])
        }
        _ => json!([null, [], {}, true, "x"]),
    };
    pick.get(choice.as_array().unwrap()).clone()
}

/// Reorders each list of conditions, at any depth.
fn reorder_conditions(value: &mut Value, reorder: &dyn Fn(&mut [Value])) {
    if let Some(Value::Array(conditions)) = value.get_mut("conditions") {
        reorder(conditions);
    }
    match value {
        Value::Object(fields) => fields.values_mut().for_each(|field| reorder_conditions(field, reorder)),
        Value::Array(items) => items.iter_mut().for_each(|item| reorder_conditions(item, reorder)),
        _ => {}
    }
}

fn seeded_picks() -> Vec<Index> {
    prop::collection::vec(any::<Index>(), 64).new_tree(&mut TestRunner::new(seeded(1))).unwrap().current()
}

#[test]
fn order_of_objects_never_changes_the_report() {
    let picks = seeded_picks();
    check_each(samples::recordings(), |sample| {
        let mut shuffled = load(&sample.folder);
        shuffled.lists().for_each(|list| shuffle(list, &picks));
        shuffle(shuffled.0["reads"].as_array_mut().unwrap(), &picks);
        let report = shuffled.report();
        let fault = || format!("shuffled, it reads:\n{}", plain_text(&report));
        (json!(report) != json!(sample.report())).then(fault).into_iter().collect()
    });
}

#[test]
fn what_a_recording_leaves_out_never_changes_the_report() {
    check_each(samples::all(), |sample| {
        let report = diagnose_offline(recordable(&sample.snapshot()).unwrap()).report.unwrap();
        let fault = || format!("recorded, it reads:\n{}", plain_text(&report));
        (json!(report) != json!(sample.report())).then(fault).into_iter().collect()
    });
}

/// A copy of the snapshot in which the conditions of each object are reordered.
fn with_conditions_reordered(snapshot: &Snapshot, reorder: &dyn Fn(&mut [Value])) -> Snapshot {
    let reordered = |objects: &[Object]| -> Vec<Object> {
        let mut values: Vec<_> = objects.iter().map(Object::to_value).collect();
        values.iter_mut().for_each(|object| reorder_conditions(object, reorder));
        values.into_iter().map(Object::new).collect()
    };
    let origin = match &snapshot.origin {
        Origin::Dump(objects) => Origin::Dump(reordered(objects)),
        cluster => cluster.clone(),
    };
    let mut copy = Snapshot::new(snapshot.time, snapshot.question.clone(), origin);
    (copy.answers, copy.refreshes) = (snapshot.answers.clone(), snapshot.refreshes.clone());
    for (query, answer) in &snapshot.answers {
        if answer.objects().iter().any(|object| object.kind != Kind::EVENT) {
            copy.insert(query.clone(), Answer::Objects(reordered(answer.objects())));
        }
    }
    copy
}

/// Which of two conditions that say the same is quoted may depend on their order.
#[test]
fn order_of_conditions_changes_no_verdict_code_or_resource() {
    let picks = seeded_picks();
    check_each(samples::all(), |sample| {
        let (snapshot, expected) = (sample.snapshot(), outline(sample.report()));
        let fault = |reorder: &dyn Fn(&mut [Value])| {
            let found = outline(&diagnose_offline(with_conditions_reordered(&snapshot, reorder)).report.unwrap());
            (found != expected).then(|| format!("with its conditions reordered, it is {found:?} and not {expected:?}"))
        };
        let faults =
            fault(&|conditions| conditions.reverse()).or_else(|| fault(&|conditions| shuffle(conditions, &picks)));
        faults.into_iter().collect()
    });
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn damage_causes_no_panic_and_reaches_no_terminal(which: Index, edits in edits(), lost in losses()) {
        let mut recorded = which.get(&ALL).clone();
        damage(&mut recorded, edits, |_| true);
        lose(&mut recorded, lost);
        if let Ok(report) = diagnose(&recorded.snapshot()).report {
            let styled = text::render(&report) + &markdown::render(&report);
            prop_assert!(!styled.contains('\u{202e}') && !styled.contains("\u{1b}[31m\u{e9}"), "{styled}");
        }
    }

    #[test]
    fn nothing_unreadable_is_green_unless_argo_cd_says_so(which: Index, edits in edits(), lost in losses()) {
        let mut recorded = which.get(&ALL).clone();
        // With these flags, green does not mean that Argo CD is green.
        prop_assume!(["ignored", "resources", "awaited"].iter().all(|flag| recorded.0["question"][flag].is_null()));
        let whole = which.get(samples::fixtures()).report();
        damage(&mut recorded, edits, |object| object["kind"] != "Application");
        lose(&mut recorded, lost);
        let is_green = |it: &Target| it.sync.as_deref() == Some("Synced") && it.health == Some(Health::Healthy);
        let is_doubted = |target: &&Target| target.is_application() && !is_green(target);
        if let Ok(report) = diagnose(&recorded.snapshot()).report {
            prop_assert!(report.targets.iter().filter(is_doubted).all(|target| target.verdict != Verdict::Healthy));
            prop_assert!(report.verdict != Verdict::Healthy || !whole.targets.iter().any(|it| is_doubted(&it)));
        }
    }
}

fn edits() -> impl Strategy<Value = Vec<[Index; 3]>> {
    prop::collection::vec(any::<[Index; 3]>(), 0..12)
}

fn losses() -> impl Strategy<Value = Vec<[Index; 2]>> {
    prop::collection::vec(any::<[Index; 2]>(), 0..4)
}

/// Drops and retypes fields. A null is as good as a field that is missing.
fn damage(recorded: &mut Recorded, edits: Vec<[Index; 3]>, may_suffer: impl Fn(&Value) -> bool) {
    let mut objects: Vec<_> = recorded.lists().flatten().filter(|object| may_suffer(object)).collect();
    for [object, field, value] in edits.into_iter().take(if objects.is_empty() { 0 } else { usize::MAX }) {
        let (object, mut found) = (object.get_mut(&mut objects), Vec::new());
        pointers(object, String::new(), &mut found);
        if let Some(old) = object.pointer_mut(field.get::<String>(&found)) {
            *old = junk(old, value);
        }
    }
}

fn lose(recorded: &mut Recorded, lost: Vec<[Index; 2]>) {
    for [read, cause] in lost {
        let cause = cause.get(&["login", "forbidden", "unreachable", "leftOut", "other"]);
        read.get_mut(recorded.0["reads"].as_array_mut().unwrap())["answer"] =
            json!({"unreadable": {"cause": cause, "why": "lost"}});
    }
}

/// Argo CD's own green stands where the resources cannot be read, so the Applications that it misjudges are left out.
#[test]
fn losing_a_kind_turns_nothing_green_or_blocked() {
    check_each(samples::fixtures(), |sample| {
        let cluster = SimulatedCluster::of(sample.snapshot());
        let whole = cluster.diagnose();
        let is_vouched_for = whole.report.targets.iter().all(|target| target.health == Some(Health::Healthy));
        let is_wrong = |verdict| {
            verdict != whole.report.verdict
                && (verdict == Verdict::Blocked || verdict == Verdict::Healthy && !is_vouched_for)
        };
        let kinds = [
            Kind::POD,
            Kind::EVENT,
            Kind::REPLICA_SET,
            Kind::DEPLOYMENT,
            Kind::JOB,
            Kind::CONTROLLER_REVISION,
            Kind::APP_PROJECT,
        ];
        let fault_without = |kind: &Kind| {
            let verdict = cluster.clone().forbid(kind.clone()).diagnose().report.verdict;
            is_wrong(verdict).then(|| format!("without {kind} it is {verdict:?}"))
        };
        kinds.iter().filter(|kind| whole.asked_for(kind)).filter_map(fault_without).collect()
    });
}
