//! Nodes, images, admission, meshes and restarts. Each test alters a saved case or a fixture into a twin in other words,
//! or into a look-alike that must stay silent.

mod admission;
mod images;
mod jobs;
mod logs;
mod meshes;
mod nodes;
mod probes;
mod reads;
mod restarts;
mod standstill;
mod whose_fault;

use rollout_why::testing::Report;
use serde_json::{Value, json};

use crate::case::case_as_recorded as case;
use crate::recorded::{Recorded, edit_fields, outline, plain_text, report_of};

impl Recorded {
    fn with_object(mut self, object: Value) -> Self {
        self.lists().next().unwrap().push(object);
        self
    }

    /// Replaces every message that has `marker` in it.
    fn reworded(mut self, marker: &str, message: &str) -> Self {
        let before = self.0.clone();
        edit_fields(&mut self.0, &["message"], &|text| if text.contains(marker) { message } else { text }.to_owned());
        assert!(self.0 != before, "no message has {marker:?}");
        self
    }

    fn replaced(self, old: &str, new: &str) -> Self {
        let text = self.0.to_string();
        assert!(text.contains(old), "nothing has {old:?}");
        Self(serde_json::from_str(&text.replace(old, new)).unwrap())
    }

    fn after(mut self, seconds: i64) -> Self {
        self.0["time"] = self.ago(-seconds);
        self
    }

    /// Diagnoses the objects as a file from `kubectl get`.
    fn judged(mut self) -> Judged {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": self.objects()});
        Judged(report_of(&list.to_string(), self.time()))
    }
}

struct Judged(Report);

impl Judged {
    /// `expected` is the verdict, and then the code of each finding.
    #[track_caller]
    fn is(self, expected: &str) -> Self {
        let codes = self.0.targets.iter().flat_map(|it| &it.findings).map(|it| it.code.name().to_owned());
        let words: Vec<_> = outline(&self.0).into_iter().take(1).chain(codes).collect();
        assert_eq!(words.join(" "), expected, "\n{}", plain_text(&self.0));
        self
    }

    #[track_caller]
    fn says(self, words: &str) -> Self {
        assert!(self.has(words), "no {words:?} in\n{}", plain_text(&self.0));
        self
    }

    #[track_caller]
    fn never_says(self, words: &str) -> Self {
        assert!(!self.has(words), "{words:?} in\n{}", plain_text(&self.0));
        self
    }

    fn has(&self, words: &str) -> bool {
        json!(self.0.targets[0].findings).to_string().contains(words)
    }
}
