//! A recording from `fixtures/`, which a test may alter before it is diagnosed.

use std::path::{Path, PathBuf};

use rollout_why::testing::{Report, Snapshot, Time, diagnose, dump, recording, text};
use serde_json::{Value, json};

#[derive(Clone)]
pub struct Recorded(pub Value);

pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// Rewrites the text fields that have one of these names, at any depth.
pub fn edit_fields(value: &mut Value, names: &[&str], rewrite: &dyn Fn(&str) -> String) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| edit_fields(item, names, rewrite)),
        Value::Object(fields) => {
            for (name, field) in fields {
                match field {
                    Value::String(text) if names.contains(&name.as_str()) => *text = rewrite(text),
                    _ => edit_fields(field, names, rewrite),
                }
            }
        }
        _ => {}
    }
}

/// Sets the field at a JSON pointer, making the fields above it as needed.
pub fn set_field(object: &mut Value, pointer: &str, value: Value) {
    *pointer.split('/').skip(1).fold(object, |parent, key| match key.parse::<usize>() {
        Ok(index) => &mut parent[index],
        Err(_) => &mut parent[key.replace("~1", "/")],
    }) = value;
}

pub fn load(name: impl AsRef<Path>) -> Recorded {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name).join("recording.json");
    Recorded(serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap())
}

pub fn report_of(text: &str, time: Time) -> Report {
    diagnose(&dump::read(text, time).unwrap()).report.unwrap()
}

/// The verdict, then `verdict code Kind/name` for each finding.
pub fn outline(report: &Report) -> Vec<String> {
    let word = |verdict| json!(verdict).as_str().unwrap().to_owned();
    let findings = report.targets.iter().flat_map(|target| &target.findings);
    let findings = findings.map(|it| format!("{} {} {}", word(it.verdict), it.code.name(), it.resource.title()));
    [word(report.verdict)].into_iter().chain(findings).collect()
}

pub fn plain_text(report: &Report) -> String {
    plain(&text::render(report))
}

pub fn plain(styled: &str) -> String {
    anstream::adapter::strip_str(styled).to_string()
}

impl Recorded {
    pub fn time(&self) -> Time {
        self.0["time"].as_str().unwrap().parse().unwrap()
    }

    pub fn ago(&self, seconds: i64) -> Value {
        json!(self.time() - chrono::TimeDelta::seconds(seconds))
    }

    pub fn lists(&mut self) -> impl Iterator<Item = &mut Vec<Value>> {
        let reads = self.0["reads"].as_array_mut().unwrap().iter_mut();
        reads.filter_map(|read| read["answer"].get_mut("objects")?.as_array_mut())
    }

    pub fn objects(&mut self) -> Vec<Value> {
        self.lists().flat_map(|list| list.clone()).collect()
    }

    pub fn edit(mut self, kind: &str, mut change: impl FnMut(&mut Value)) -> Self {
        let count = self.lists().flatten().filter(|object| object["kind"] == kind).map(&mut change).count();
        assert!(count > 0, "the recording has no {kind}");
        self
    }

    /// Sets a field of every object of a kind, making the fields above it as needed.
    pub fn set(self, kind: &str, pointer: &str, value: impl Into<Value>) -> Self {
        let value = value.into();
        self.edit(kind, |object| set_field(object, pointer, value.clone()))
    }

    pub fn without(mut self, is_unwanted: impl Fn(&Value) -> bool) -> Self {
        self.lists().for_each(|list| list.retain(|object| !is_unwanted(object)));
        self
    }

    /// `kind` as recordings spell it: `ReplicaSet.apps`.
    pub fn forbid(self, kind: &str) -> Self {
        self.fail(kind, "forbidden")
    }

    pub fn fail(mut self, kind: &str, cause: &str) -> Self {
        for read in self.0["reads"].as_array_mut().unwrap() {
            if read["query"].as_object().unwrap().values().any(|query| query["scope"]["kind"] == kind) {
                read["answer"] = json!({"unreadable": {"cause": cause, "why": cause}});
            }
        }
        self
    }

    pub fn answer(mut self, query: Value, answer: Value) -> Self {
        self.0["reads"].as_array_mut().unwrap().push(json!({"query": query, "answer": answer}));
        self
    }

    pub fn asking_for(mut self, revision: &str) -> Self {
        self.0["question"]["revisions"] = json!([revision]);
        self
    }

    pub fn first(&mut self, kind: &str) -> Value {
        self.objects().into_iter().find(|object| object["kind"] == kind).unwrap()
    }

    /// Turns the clock to some seconds after the first object of a kind was made.
    pub fn at_age(mut self, kind: &str, seconds: i64) -> Self {
        let created: Time = self.first(kind)["metadata"]["creationTimestamp"].as_str().unwrap().parse().unwrap();
        self.0["time"] = json!(created + chrono::TimeDelta::seconds(seconds));
        self
    }

    pub fn snapshot(&self) -> Snapshot {
        recording::load(self.0.clone()).unwrap()
    }

    pub fn report(&self) -> Report {
        diagnose(&self.snapshot()).report.unwrap()
    }

    pub fn json(&self) -> Value {
        json!(self.report())
    }

    pub fn text(&self) -> String {
        plain_text(&self.report())
    }

    /// Runs every rule, so a stray finding fails as surely as a missing one.
    #[track_caller]
    pub fn check(&self, expected: &[&str]) {
        assert_eq!(outline(&self.report()), expected, "\n{}", self.text());
    }
}
