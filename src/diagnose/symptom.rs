//! What a rule returns: a finding in the making, and how it bears on other symptoms.

use serde_json::Value;

use super::logs::Log;
use super::site::Site;
use crate::model::{Condition, Event, Object, Stamp};
use crate::report::{Code, Evidence, Finding, Reference, Verdict};

#[derive(Debug)]
pub struct Symptom {
    pub finding: Finding,
    /// Symptoms with the same code, cause and reach are one finding.
    pub reach: Reach,
    /// A symptom merely follows from any other that withholds something it needs.
    pub needs: Vec<Need>,
    pub withholds: Vec<Need>,
    /// Read only for the symptom that comes to stand for its finding.
    pub log: Option<Log>,
    /// When the cluster last showed that it is `blocked`.
    pub proven: Stamp,
    /// When its workload's progress deadline will make it `blocked`.
    pub deadline: Stamp,
    /// Steps about the sync around it. They come last, and pass to whatever explains it.
    pub outlook: Vec<String>,
    /// Whether it is a child Application's, which the parent's own sync has no bearing on.
    pub is_inherited: bool,
}

/// How far one cause reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Resource,
    Namespace,
    Everywhere,
    /// As `Namespace`, for a cause whose words can differ between the pods of one resource.
    NamespaceOrSameResource,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Need {
    /// The object, and all that is under it, is well.
    Health(Reference),
    Existence(Reference),
    /// The workload's containers keep running.
    Containers(Reference),
    /// Nodes take the workload's pods, and keep them.
    Node(Reference),
    /// A pod that mounts the claim gets a node.
    Consumer(Reference),
}

impl Symptom {
    pub fn new(code: Code, verdict: Verdict, summary: impl Into<String>) -> Self {
        let finding = Finding {
            code,
            verdict,
            resource: Reference::default(),
            path: Vec::new(),
            also: Vec::new(),
            count: 1,
            since: None,
            serving: None,
            summary: summary.into(),
            evidence: Vec::new(),
            changed: Vec::new(),
            changed_since: None,
            next: Vec::new(),
            cause: String::new(),
            subject: String::new(),
            may_be_outdated: false,
        };
        Self {
            finding,
            reach: Reach::Resource,
            needs: Vec::new(),
            withholds: Vec::new(),
            log: None,
            proven: Stamp(None),
            deadline: Stamp(None),
            outlook: Vec::new(),
            is_inherited: false,
        }
    }

    pub fn retrying(code: Code, summary: impl Into<String>) -> Self {
        Self::new(code, Verdict::Retrying, summary)
    }

    pub fn waiting(code: Code, summary: impl Into<String>) -> Self {
        Self::new(code, Verdict::Waiting, summary)
    }

    pub fn blocked(code: Code, summary: impl Into<String>) -> Self {
        Self::new(code, Verdict::Blocked, summary)
    }

    pub fn cause(mut self, reach: Reach, cause: impl Into<String>) -> Self {
        (self.reach, self.finding.cause) = (reach, cause.into());
        self
    }

    pub fn evidence(mut self, evidence: impl Into<Option<Evidence>>) -> Self {
        self.add_evidence(evidence.into());
        self
    }

    /// Leaves out what is empty, or is already quoted.
    pub fn add_evidence(&mut self, evidence: Option<Evidence>) {
        let is_new = |new: &Evidence| {
            !new.text.is_empty() && !self.finding.evidence.iter().any(|it| it.text.contains(&new.text))
        };
        let evidence = evidence.filter(is_new);
        self.finding.evidence.extend(evidence);
    }

    pub fn evidences(self, evidences: impl IntoIterator<Item = Evidence>) -> Self {
        evidences.into_iter().fold(self, Self::evidence)
    }

    pub fn since(mut self, since: Stamp) -> Self {
        self.finding.since = since.0;
        self
    }

    pub fn proven(self, proven: Stamp) -> Self {
        Self { proven, ..self }
    }

    pub fn step(mut self, step: impl Into<String>) -> Self {
        self.finding.next.push(step.into());
        self
    }

    /// A command with the words that introduce it; neither, if there is no command.
    pub fn run(self, introduction: impl Into<String>, command: impl Into<Option<String>>) -> Self {
        match command.into() {
            Some(command) => self.step(introduction).step(command),
            None => self,
        }
    }

    pub fn needs(mut self, needs: impl IntoIterator<Item = Need>) -> Self {
        self.needs.extend(needs);
        self
    }

    pub fn withholds(mut self, needs: impl IntoIterator<Item = Need>) -> Self {
        self.withholds.extend(needs);
        self
    }

    pub fn log(self, log: Log) -> Self {
        Self { log: Some(log), ..self }
    }

    /// Places it. The first object is what the user would edit, and the last is where the evidence is.
    pub fn at(mut self, site: &Site<'_>, chain: &[&Object]) -> Self {
        self.finding.resource = chain.first().map(|root| site.reference(root)).unwrap_or_default();
        self.finding.path = chain.iter().map(|object| object.title()).collect();
        self.withholds(chain.iter().map(|object| Need::Health(site.reference(object))))
    }

    /// Places it on a resource that only Argo CD has spoken of.
    pub fn on(mut self, resource: Reference) -> Self {
        self.finding.path = vec![resource.title()];
        self.finding.resource = resource;
        self
    }

    pub fn as_note(&self, preface: &str) -> String {
        format!("{preface}: {} [{}]", self.finding.summary, self.finding.code.name())
    }

    /// For a failure that something still to come may cure.
    pub fn unblock(&mut self) {
        self.finding.verdict = self.finding.verdict.min(Verdict::Retrying);
        self.deadline = Stamp(None);
    }
}

pub fn from_event(event: &Event) -> Evidence {
    let evidence = Evidence::new(format!("event {}", event.reason), &event.message);
    Evidence { count: Some(event.count()).filter(|count| *count > 1), last: event.last().0, ..evidence }
}

pub fn from_condition(condition: &Condition) -> Evidence {
    let state = [&condition.r#type, &condition.status].map(String::as_str).join("=");
    let state = state.trim_end_matches('=');
    match (condition.reason.as_str(), condition.message.as_str()) {
        ("", "") => Evidence::new("status.conditions", state),
        (reason, "") => Evidence::new(format!("condition {state}"), reason),
        ("", message) => Evidence::new(format!("condition {state}"), message),
        (reason, message) => Evidence::new(format!("condition {state} ({reason})"), message),
    }
}

/// Fields of a spec or status, one on each line. Those that are not set are left out.
pub fn from_fields<'f>(from: &str, fields: impl IntoIterator<Item = (&'f str, Value)>) -> Evidence {
    let set = fields.into_iter().filter(|(_, value)| !value.is_null() && *value != "");
    let lines: Vec<_> = set.map(|(name, value)| format!("{name}: {}", plain(&value))).collect();
    Evidence::new(from, lines.join("\n"))
}

/// A string as it is, and anything else as JSON.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
