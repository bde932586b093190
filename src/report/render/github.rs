//! The causes as annotations of GitHub Actions:
//! <https://docs.github.com/actions/using-workflows/workflow-commands-for-github-actions>

use crate::model::Kind;
use crate::report::words::{inert, name_of};
use crate::report::{Finding, Report, Verdict, overview};

/// GitHub shows this many errors of one step.
const MOST_ERRORS: usize = 10;

/// Where an object's manifest is.
pub struct Place {
    pub kind: Kind,
    /// Empty if the manifest names none.
    pub namespace: String,
    pub name: String,
    pub file: String,
    pub line: usize,
}

/// An `::error` line for each cause, or one for the whole report if it has no finding. Nothing if it is healthy.
pub fn render(report: &Report, places: &[Place]) -> String {
    let causes = overview::causes(&report.targets);
    let findings = causes.iter().filter_map(|cause| Some((cause.target, cause.finding?)));
    let errors = findings.take(MOST_ERRORS).map(|(target, finding)| {
        let title = format!("{} is {} [{}]", target.title(), name_of(finding.verdict), finding.code.name());
        let place = place_of(finding, places).map(|at| format!("file={},line={},", property(&at.file), at.line));
        format!("::error {}title={}::{}\n", place.unwrap_or_default(), property(&title), message(&finding.summary))
    });
    match errors.collect::<String>() {
        errors if errors.is_empty() && report.verdict != Verdict::Healthy => {
            format!("::error title=The verdict is {}::{}\n", name_of(report.verdict), message(&report.gist()))
        }
        errors => errors,
    }
}

/// The resource to edit may have no manifest, as a ConfigMap that is missing. Then it is one that leads to it.
fn place_of<'p>(finding: &Finding, places: &'p [Place]) -> Option<&'p Place> {
    [&finding.resource].into_iter().chain(&finding.path).chain(&finding.also).find_map(|resource| {
        // Of two manifests for one object, the later one counts.
        places.iter().rfind(|place| {
            place.kind.is(&resource.group, &resource.kind)
                && place.name == resource.name
                && ["", &resource.namespace].contains(&&*place.namespace)
        })
    })
}

fn message(text: &str) -> String {
    inert(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}
