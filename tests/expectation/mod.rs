//! The one interpreter of `expect.json`, for `cargo test` and for the live harnesses. `tests/README.md` explains the keys.
//!
//! It judges what the executable prints, so it uses none of the product's types.

use serde::Deserialize;
use serde_json::{Value, json};

/// The text report must fit in this many lines, on a screen of this many columns.
const SCREEN_LINES: usize = 60;
const SCREEN_COLUMNS: usize = 200;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(dead_code, reason = "some keys are only for people, or only for the harness that makes the run")]
pub struct Expectation {
    about: String,
    source: String,
    pub at: String,
    pub args: Vec<String>,
    needs: Vec<Need>,
    pub file_only: String,

    pub verdict: Vec<Verdict>,
    pub code: AnyOf,
    pub not_code: AnyOf,
    findings: Option<usize>,
    findings_at_most: Option<usize>,
    resource: Option<String>,
    mentions: Vec<AnyOf>,
    anywhere: Vec<AnyOf>,
    pub last_line: Vec<AnyOf>,
    advises: Vec<AnyOf>,
    never: Vec<String>,
    never_advises: Vec<String>,
    secrets: Vec<String>,
    exact: Option<Value>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Need {
    Kubeconfig,
    PersistedHealth,
    EmptyLab,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Healthy,
    Progressing,
    Waiting,
    Unknown,
    Retrying,
    Blocked,
}

/// One text, or a list of texts of which any one will do.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum AnyOf {
    One(String),
    Several(Vec<String>),
}

/// What one run of the plugin gave.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Output {
    /// `-o json`, parsed.
    pub report: Value,
    /// `-o text`, without colour.
    pub text: String,
    pub exit_code: u8,
    /// Whatever else the run wrote, such as stderr and its recording. It is searched for secrets.
    pub other: String,
}

impl Expectation {
    /// Refuses an expectation that would let a wrong diagnosis of a failure pass.
    pub fn parse(json: &str) -> Result<Self, String> {
        let expectation: Self = serde_json::from_str(json).map_err(|error| error.to_string())?;
        let allows = |verdict| expectation.verdict.contains(&verdict);
        let is_failing = [Verdict::Waiting, Verdict::Retrying, Verdict::Blocked].into_iter().any(allows);
        if expectation.verdict.is_empty() {
            Err("it names no verdict".into())
        } else if allows(Verdict::Blocked) && allows(Verdict::Retrying) {
            Err("it allows both blocked and retrying, and a gate rests on the difference".into())
        } else if is_failing && expectation.code.texts().is_empty() {
            Err("it expects a failure, and names no code".into())
        } else {
            Ok(expectation)
        }
    }

    /// Each way in which the output falls short, as a phrase.
    pub fn faults(&self, output: &Output) -> Vec<String> {
        let Ok(verdict) = Verdict::deserialize(&output.report["verdict"]) else {
            return vec![format!("there is no report: {}", output.other.trim())];
        };
        let findings: Vec<_> =
            items(&output.report["targets"]).iter().flat_map(|target| items(&target["findings"])).collect();
        let mut faults = Vec::new();
        if !self.verdict.contains(&verdict) {
            let alarm = match verdict {
                Verdict::Blocked => "FALSE ABORT: ",
                Verdict::Healthy => "FALSE GREEN: ",
                _ => "",
            };
            faults.push(format!("{alarm}the verdict is {verdict:?}, not {:?}", self.verdict));
        }
        if output.exit_code != verdict.exit_code() {
            faults.push(format!("the exit code is {} for {verdict:?}", output.exit_code));
        }
        faults.extend(self.faults_of_findings(&findings));
        faults.extend(self.faults_of_wording(&findings, output));
        faults.extend(faults_of_any_report(&findings, output));
        faults.extend(
            self.exact
                .iter()
                .filter(|part| !holds(&output.report, part))
                .map(|part| format!("the report lacks {part}")),
        );
        faults
    }

    fn faults_of_findings(&self, findings: &[&Value]) -> Vec<String> {
        let codes: Vec<_> = findings.iter().map(|finding| finding["code"].as_str().unwrap_or_default()).collect();
        let mut faults = Vec::new();
        if !self.code.texts().is_empty() && !codes.first().is_some_and(|code| self.code.includes(code)) {
            faults.push(format!("the codes are {codes:?}, and the first is not among {:?}", self.code.texts()));
        }
        faults
            .extend(codes.iter().filter(|code| self.not_code.includes(code)).map(|code| format!("it reports {code}")));
        if let Some(count) = self.findings.filter(|count| codes.len() != *count) {
            faults.push(format!("the findings are {codes:?}, and there should be {count}"));
        }
        if let Some(most) = self.findings_at_most.filter(|most| codes.len() > *most) {
            faults.push(format!("the findings are {codes:?}, and there should be at most {most}"));
        }
        let blamed = findings.first().map_or_else(Vec::new, |first| blamed_by(first));
        if let Some(resource) = self.resource.as_ref().filter(|resource| !blamed.contains(resource)) {
            faults.push(format!("it blames {blamed:?}, not {resource}"));
        }
        faults
    }

    fn faults_of_wording(&self, findings: &[&Value], Output { report, text, other, .. }: &Output) -> Vec<String> {
        let first = findings.first().copied().unwrap_or(report);
        let advice = words_of(findings.first().map_or(&Value::Null, |first| &first["next"]));
        let required = [
            ("the first finding", words_of(first), &self.mentions),
            ("the text", normalized(text), &self.mentions),
            ("the report", words_of(report), &self.anywhere),
            ("the last line", normalized(text.trim_end().lines().last().unwrap_or_default()), &self.last_line),
            ("the advice", advice.clone(), &self.advises),
        ];
        let forbidden =
            [("a finding", words_of(&json!(findings)), &self.never), ("the advice", advice, &self.never_advises)];
        let mut faults = Vec::new();
        for (place, said, entries) in required {
            let is_said = |entry: &&AnyOf| entry.texts().iter().any(|words| said.contains(&normalized(words)));
            let lacking = entries.iter().filter(|entry| !is_said(entry));
            faults.extend(lacking.map(|entry| format!("{place} lacks {:?}", entry.texts())));
        }
        for (place, said, entries) in forbidden {
            let found = entries.iter().filter(|words| said.contains(&words.to_lowercase()));
            faults.extend(found.map(|words| format!("{place} holds {words:?}")));
        }
        // The report is searched in both spellings, since JSON escapes some characters.
        let written = format!("{} {report} {text} {other}", strings(report).join(" "));
        faults.extend(
            self.secrets.iter().filter(|secret| written.contains(*secret)).map(|secret| format!("it leaks {secret:?}")),
        );
        faults
    }
}

/// What no expectation needs to ask for.
fn faults_of_any_report(findings: &[&Value], output: &Output) -> Vec<String> {
    let mut faults = Vec::new();
    for finding in findings {
        let empty = ["summary", "evidence", "next"].into_iter().filter(|field| !holds(&finding[field], &true.into()));
        faults.extend(empty.map(|field| format!("the finding {} has no {field}", finding["code"])));
    }
    for target in items(&output.report["targets"]) {
        let identity =
            |resource: &Value| ["group", "kind", "namespace", "name"].map(|field| resource[field].to_string());
        let distinct: std::collections::BTreeSet<_> = items(&target["resources"]).iter().map(identity).collect();
        if distinct.len() < items(&target["resources"]).len() {
            faults.push(format!("the target {} lists a resource twice", target["name"]));
        }
    }
    let lines: usize = output.text.lines().map(|line| 1 + line.chars().count() / SCREEN_COLUMNS).sum();
    if lines > SCREEN_LINES {
        faults.push(format!("the text takes {lines} lines"));
    }
    faults
}

/// `Kind/name` of a finding's resource, and of each object on its path.
fn blamed_by(finding: &Value) -> Vec<String> {
    let resource = ["kind", "name"].map(|field| finding["resource"][field].as_str().unwrap_or_default()).join("/");
    [resource].into_iter().chain(strings(&finding["path"]).into_iter().map(String::from)).collect()
}

impl Verdict {
    fn exit_code(self) -> u8 {
        match self {
            Self::Healthy => 0,
            Self::Blocked => 1,
            Self::Progressing | Self::Waiting | Self::Retrying => 3,
            Self::Unknown => 4,
        }
    }
}

impl AnyOf {
    pub fn texts(&self) -> &[String] {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::Several(texts) => texts,
        }
    }

    fn includes(&self, wanted: &str) -> bool {
        self.texts().iter().any(|text| text == wanted)
    }
}

impl Default for AnyOf {
    fn default() -> Self {
        Self::Several(Vec::new())
    }
}

/// Whether `value` has every key and list item of `part`, where `true` stands for anything that is not empty.
fn holds(value: &Value, part: &Value) -> bool {
    match part {
        Value::Object(fields) => value.is_object() && fields.iter().all(|(key, part)| holds(&value[key], part)),
        Value::Array(parts) => {
            value.is_array() && parts.iter().all(|part| items(value).iter().any(|item| holds(item, part)))
        }
        Value::Bool(true) => ![json!(null), json!(false), json!(""), json!([]), json!({})].contains(value),
        _ => value == part,
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        _ => value.as_str().into_iter().collect(),
    }
}

fn words_of(value: &Value) -> String {
    normalized(&strings(value).join(" "))
}

/// In lower case and on one line, so that neither capitals nor wrapping matter.
fn normalized(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}
