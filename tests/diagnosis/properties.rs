//! What holds for every recording, however it is shuffled, damaged or cut short.

use rollout_why::testing::Health;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use rollout_why::testing::{Target, Verdict, diagnose, markdown, text};
use serde_json::{Value, json};

use crate::recorded::{Recorded, fixtures, load};

static ALL: LazyLock<Vec<Recorded>> = LazyLock::new(|| fixtures().iter().map(load).collect());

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

proptest! {
    #![proptest_config(seeded(3))]

    #[test]
    fn order_of_objects_never_changes_the_report(picks in prop::collection::vec(any::<Index>(), 64)) {
        for recorded in ALL.iter() {
            let mut shuffled = recorded.clone();
            shuffled.lists().for_each(|list| shuffle(list, &picks));
            shuffle(shuffled.0["reads"].as_array_mut().unwrap(), &picks);
            prop_assert_eq!(shuffled.json(), recorded.json());
        }
    }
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
        let whole = recorded.report();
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
    for (folder, recorded) in fixtures().iter().zip(ALL.iter()) {
        let whole = recorded.report();
        let is_vouched_for = whole.targets.iter().all(|target| target.health == Some(Health::Healthy));
        for kind in [
            "Pod",
            "Event",
            "ReplicaSet.apps",
            "Deployment.apps",
            "Job.batch",
            "ControllerRevision.apps",
            "AppProject.argoproj.io",
        ] {
            let without = recorded.clone().forbid(kind);
            let verdict = if without.0 == recorded.0 { whole.verdict } else { without.report().verdict };
            let is_wrong = verdict != whole.verdict
                && (verdict == Verdict::Blocked || verdict == Verdict::Healthy && !is_vouched_for);
            assert!(!is_wrong, "{} without {kind} is {verdict:?}", folder.display());
        }
    }
}
