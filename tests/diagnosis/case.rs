//! A case from `tests/cases`, which a test may alter, and then diagnose as a file or as a cluster.

use rollout_why::testing::{Report, Snapshot, Time, diagnose, dump};
use serde_json::{Value, json};

use crate::recorded::{Recorded, outline, plain_text, set_field};
use crate::samples::Sample;
use crate::simulated_cluster::SimulatedCluster;

#[derive(Clone)]
pub struct Case {
    pub objects: Vec<Value>,
    pub time: Time,
    /// As a recording spells it. It starts empty, whatever the case's `args` are.
    pub question: Value,
}

/// `name` is `GROUP/NAME`.
pub fn case(name: &str) -> Case {
    let sample = Sample::case(name);
    let time = sample.expectation().at.parse().unwrap();
    Case { objects: dump::manifests(&sample.input()).unwrap(), time, question: json!({}) }
}

/// A case's objects, held as a recording so that they can be altered in the same way as a fixture's.
pub fn case_as_recorded(name: &str) -> Recorded {
    let Case { objects, time, .. } = case(name);
    Recorded(json!({"time": time, "reads": [{"answer": {"objects": objects}}]}))
}

impl Case {
    pub fn first(&self, kind: &str) -> Value {
        self.objects.iter().find(|object| object["kind"] == kind).unwrap().clone()
    }

    pub fn ago(&self, seconds: i64) -> Value {
        json!(self.time - chrono::TimeDelta::seconds(seconds))
    }

    #[track_caller]
    pub fn edit(mut self, kind: &str, change: impl FnMut(&mut Value)) -> Self {
        let count = self.objects.iter_mut().filter(|object| object["kind"] == kind).map(change).count();
        assert!(count > 0, "the case has no {kind}");
        self
    }

    /// Sets a field of every object of a kind, making the fields above it as needed.
    #[track_caller]
    pub fn set(self, kind: &str, pointer: &str, value: impl Into<Value>) -> Self {
        let value = value.into();
        self.edit(kind, |object| set_field(object, pointer, value.clone()))
    }

    #[track_caller]
    pub fn set_ago(self, kind: &str, pointer: &str, seconds: i64) -> Self {
        let time = self.ago(seconds);
        self.set(kind, pointer, time)
    }

    /// Replaces one list of the question, such as `revisions`.
    pub fn asking(mut self, key: &str, values: &[&str]) -> Self {
        self.question[key] = json!(values);
        self
    }

    /// The objects as `--from` reads them from a file.
    pub fn snapshot(&self) -> Snapshot {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": self.objects});
        let mut snapshot = dump::read(&list.to_string(), self.time).unwrap();
        snapshot.question = serde_json::from_value(self.question.clone()).unwrap();
        snapshot
    }

    pub fn cluster(&self) -> SimulatedCluster {
        SimulatedCluster::of(self.snapshot())
    }

    pub fn report(&self) -> Report {
        diagnose(&self.snapshot()).report.unwrap()
    }

    /// Holds the file's report to the verdict, and then to `verdict code Kind/name` for each finding.
    #[track_caller]
    pub fn check(&self, expected: &[&str]) -> &Self {
        let report = self.report();
        assert_eq!(outline(&report), expected, "\n{}", plain_text(&report));
        self
    }

    #[track_caller]
    pub fn says(&self, words: &str) {
        let report = json!(self.report());
        assert!(report.to_string().contains(words), "no {words:?} in {report:#}");
    }
}
