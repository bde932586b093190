//! Every saved state that has an `expect.json`: the fixtures, the recorded preflights and the cases.

use std::collections::BTreeSet;
use std::fs::read_to_string;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use globset::{Glob, GlobSet};
use rollout_why::testing::{
    Answer, Diagnosis, Failure, FailureKind, Origin, Report, Snapshot, diagnose, dump, question_of,
};

use crate::expectation::Expectation;
use crate::recorded::{entries, load};

/// The environment variable that selects samples: names, groups or globs, with commas between them.
const SELECTION: &str = "CASES";

pub struct Sample {
    /// `fixtures/NAME`, `preflight/NAME` or `cases/GROUP/NAME`.
    pub name: String,
    pub folder: PathBuf,
    expectation_file: PathBuf,
    /// Many tests look at it, and an unoptimized build takes long to parse the input.
    diagnosis: OnceLock<Diagnosis>,
}

static FIXTURES: LazyLock<Vec<Sample>> = LazyLock::new(find_fixtures);
static PREFLIGHTS: LazyLock<Vec<Sample>> = LazyLock::new(find_preflights);
static CASES: LazyLock<Vec<Sample>> = LazyLock::new(find_cases);

pub fn fixtures() -> &'static [Sample] {
    &FIXTURES
}

pub fn preflights() -> &'static [Sample] {
    &PREFLIGHTS
}

pub fn cases() -> &'static [Sample] {
    &CASES
}

pub fn recordings() -> impl Iterator<Item = &'static Sample> {
    fixtures().iter().chain(preflights())
}

pub fn all() -> impl Iterator<Item = &'static Sample> {
    recordings().chain(cases())
}

fn in_project(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn folder_names(path: &str) -> Vec<String> {
    let folders = entries(&in_project(path)).into_iter().filter(|path| path.is_dir());
    folders.map(|folder| folder.file_name().unwrap().to_str().unwrap().to_owned()).collect()
}

/// One for each fixture and each scenario, so that a test fails on either if it lacks the other.
fn find_fixtures() -> Vec<Sample> {
    let scenarios = in_project("tests/live/scenarios");
    let has_setup = |name: &String| scenarios.join(name).join("setup").exists();
    let set_up = folder_names("tests/live/scenarios").into_iter().filter(has_setup);
    let names: BTreeSet<_> = set_up.chain(folder_names("fixtures")).collect();
    let sample = |name: String| Sample {
        expectation_file: scenarios.join(&name).join("expect.json"),
        ..Sample::in_folder(format!("fixtures/{name}"), in_project("fixtures").join(name))
    };
    names.into_iter().map(sample).collect()
}

fn find_preflights() -> Vec<Sample> {
    const FOLDER: &str = "tests/live/preflight/recorded";
    let sample = |name| Sample::in_folder(format!("preflight/{name}"), in_project(FOLDER).join(name));
    folder_names(FOLDER).iter().map(sample).collect()
}

fn find_cases() -> Vec<Sample> {
    let in_group = |group: String| {
        folder_names(&format!("tests/cases/{group}"))
            .into_iter()
            .map(move |name| Sample::case(&format!("{group}/{name}")))
    };
    folder_names("tests/cases").into_iter().flat_map(in_group).collect()
}

impl Sample {
    /// `name` is `GROUP/NAME`.
    pub fn case(name: &str) -> Self {
        Self::in_folder(format!("cases/{name}"), in_project("tests/cases").join(name))
    }

    fn in_folder(name: String, folder: PathBuf) -> Self {
        Self { name, expectation_file: folder.join("expect.json"), folder, diagnosis: OnceLock::new() }
    }

    pub fn expectation(&self) -> Expectation {
        let json = read_to_string(&self.expectation_file).map_err(|error| error.to_string());
        let parsed = json.and_then(|json| Expectation::parse(&json));
        parsed.unwrap_or_else(|why| panic!("{} is refused: {why}", self.expectation_file.display()))
    }

    pub fn is_case(&self) -> bool {
        self.folder.join("input.yaml").exists()
    }

    /// The text of the recording, or of a case's file.
    pub fn input(&self) -> String {
        read_to_string(self.folder.join(if self.is_case() { "input.yaml" } else { "recording.json" })).unwrap()
    }

    /// A recording holds its own time and question. A case takes them from `at` and `args`.
    pub fn snapshot(&self) -> Snapshot {
        if !self.is_case() {
            return load(&self.folder).snapshot();
        }
        let expectation = self.expectation();
        let mut snapshot = dump::read(&self.input(), expectation.at.parse().expect("`at` is no time")).unwrap();
        let words = ["--from", "input.yaml"].map(String::from).into_iter().chain(expectation.args);
        snapshot.question.amend(&question_of(words).unwrap());
        snapshot
    }

    pub fn diagnosis(&self) -> &Diagnosis {
        self.diagnosis.get_or_init(|| diagnose_offline(self.snapshot()))
    }

    pub fn report(&self) -> &Report {
        self.diagnosis().report.as_ref().unwrap()
    }
}

/// As `--from` does outside a clone. A recording holds git's answers, and for a file git is asked.
pub fn diagnose_offline(mut snapshot: Snapshot) -> Diagnosis {
    loop {
        let diagnosis = diagnose(&snapshot);
        if diagnosis.wants.is_empty() || !matches!(snapshot.origin, Origin::Dump(_)) {
            return diagnosis;
        }
        for query in diagnosis.wants {
            snapshot.insert(query, Answer::Unreadable(Failure::new(FailureKind::Other, "not a git repository")));
        }
    }
}

/// `None` if every sample is selected.
fn selection() -> Option<GlobSet> {
    let patterns = std::env::var(SELECTION).ok().filter(|patterns| !patterns.is_empty())?;
    let names: Vec<_> = all().map(|sample| &sample.name).collect();
    let mut selection = GlobSet::builder();
    for pattern in patterns.split(',').map(|pattern| pattern.trim_matches([' ', '/'])) {
        let glob = Glob::new(&format!("{{**/{pattern},**/{pattern}/**}}")).unwrap();
        let matcher = glob.compile_matcher();
        assert!(names.iter().any(|name| matcher.is_match(name)), "{SELECTION} has {pattern:?}, which matches nothing");
        selection.add(glob);
    }
    Some(selection.build().unwrap())
}

/// Checks each selected sample, and then fails with the faults of all of them. A panic counts as a fault.
#[track_caller]
pub fn check_each(samples: impl IntoIterator<Item = &'static Sample>, faults_of: impl Fn(&Sample) -> Vec<String>) {
    let (selection, mut lines) = (selection(), Vec::new());
    let is_selected = |sample: &&Sample| selection.as_ref().is_none_or(|globs| globs.is_match(&sample.name));
    for sample in samples.into_iter().filter(is_selected) {
        let faults = catch_unwind(AssertUnwindSafe(|| faults_of(sample))).unwrap_or_else(|panic| {
            vec![panic.downcast_ref::<String>().map_or("it panicked; see above", String::as_str).to_owned()]
        });
        lines.extend(faults.iter().map(|fault| format!("FAILED {}: {fault}", sample.name)));
    }
    assert!(
        lines.is_empty(),
        "\n{}\n\nTo run one of them: {SELECTION}=NAME cargo test --test diagnosis",
        lines.join("\n")
    );
}
