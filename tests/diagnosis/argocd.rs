//! Look-alikes of the saved failures of Argo CD itself, and the flags that come from `argocd app wait`.

mod awaited;
mod hooks;
mod hydrator;
mod selection;
mod stale;

use std::path::Path;

use rollout_why::testing::{Origin, Report, Time, diagnose, dump};
use serde_json::{Value, json};

use crate::recorded::{Recorded, load, outline, plain_text};

const APP: &str = "Application";

/// A file from `tests/cases`, which a test may alter before it is diagnosed.
#[derive(Clone)]
struct Case {
    objects: Vec<Value>,
    time: Time,
    question: Value,
}

fn case(name: &str) -> Case {
    let read =
        |file| std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(name).join(file));
    let expect: Value = serde_json::from_str(&read("expect.json").unwrap()).unwrap();
    let time = expect["at"].as_str().unwrap().parse().unwrap();
    let Origin::Dump(objects) = dump::read(&read("input.yaml").unwrap(), time).unwrap().origin else {
        panic!("{name}")
    };
    Case { objects: objects.iter().map(|object| object.to_value()).collect(), time, question: json!({}) }
}

impl Case {
    /// Sets a field of every object of a kind, making the fields above it as needed.
    fn set(mut self, kind: &str, pointer: &str, value: impl Into<Value>) -> Self {
        let value = value.into();
        for object in self.objects.iter_mut().filter(|object| object["kind"] == kind) {
            *pointer.split('/').skip(1).fold(object, |at, key| match key.parse::<usize>() {
                Ok(index) => &mut at[index],
                Err(_) => &mut at[key.replace("~1", "/")],
            }) = value.clone();
        }
        self
    }

    fn set_ago(self, kind: &str, pointer: &str, seconds: i64) -> Self {
        let time = json!(self.time - chrono::TimeDelta::seconds(seconds));
        self.set(kind, pointer, time)
    }

    fn asking(mut self, key: &str, values: &[&str]) -> Self {
        self.question[key] = json!(values);
        self
    }

    fn report(&self) -> Report {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": self.objects});
        let mut snapshot = dump::read(&list.to_string(), self.time).unwrap();
        snapshot.question = serde_json::from_value(self.question.clone()).unwrap();
        diagnose(&snapshot).report.unwrap()
    }

    #[track_caller]
    fn check(&self, expected: &[&str]) -> &Self {
        assert_eq!(outline(&self.report()), expected, "\n{}", plain_text(&self.report()));
        self
    }

    #[track_caller]
    fn says(&self, words: &str) {
        says(&json!(self.report()), words);
    }
}

#[track_caller]
fn says(report: &Value, words: &str) {
    assert!(report.to_string().contains(words), "no {words:?} in {report:#}");
}

/// A recording, with one list of its question replaced.
fn asking(name: &str, key: &str, values: &[&str]) -> Recorded {
    let mut recorded = load(name);
    recorded.0["question"][key] = json!(values);
    recorded
}
