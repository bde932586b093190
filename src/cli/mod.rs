//! From the command line to an exit code.

mod complete;
mod console;
mod help;
pub mod host;
mod input;
mod manifests;
pub mod options;
pub mod output;
mod places;
mod preflight;
mod publish;
mod signal;
mod waiting;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::process::ExitCode;

use self::host::Host;
use self::options::{Arguments, Input, Options, Task};
use crate::cluster::Fetcher;
use crate::report::{Report, runbook};
use crate::snapshot::{Redactor, Snapshot};
use crate::survey::Survey;

const BAD_USAGE: u8 = 2;
const DEMO_LABEL: &str = "This is a demo: a failure recorded on a test cluster. No cluster of yours was read.";

/// Acts as the kubectl plugin, the argocd plugin or kubectl's completion, according to the name that it is called by.
pub fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    let run = async {
        match Host::of(&words) {
            Some(host) => {
                run(Arguments::read(host, words).unwrap_or_else(|it| console::exit_with(&it)).check(host)?).await
            }
            None => output::to_stdout(&complete::answer(&words[1..]).await, anstream::ColorChoice::Never).map(|()| 0),
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|error| error.to_string());
    let code = runtime.and_then(|runtime| {
        // Dropping the set ends the watches, and their child processes with them.
        let code = tokio::task::LocalSet::new().block_on(&runtime, run);
        // A name lookup that hangs must not keep the process alive.
        runtime.shutdown_background();
        code
    });
    ExitCode::from(code.unwrap_or_else(|message| {
        console::remark(&format!("error: {message}"));
        BAD_USAGE
    }))
}

async fn run(task: Task) -> Result<u8, String> {
    let mut options = match task {
        Task::Explain(code) => {
            return output::to_stdout(
                &code.map_or_else(runbook::index, runbook::explanation),
                anstream::ColorChoice::Never,
            )
            .map(|()| 0);
        }
        Task::Diagnose(options) => options,
    };
    output::check_destinations(&options)?;
    let mut redactor = Redactor::new()?;
    if let Some(manifests) = options.manifests.as_ref().filter(|_| options.preflight.is_none()) {
        let objects = manifests.read().await?;
        options.question.targets.push(manifests.target(&objects));
        redactor.compare_with(objects);
    }
    let change = preflight::ChangeSet::of(&options).await?;
    let mut published = None;
    let (snapshot, mut report) = match &options.input {
        Input::Cluster(cluster) if let Some(limits) = cluster.wait.clone() => {
            return waiting::run(&options, survey(&options, cluster, redactor).await?, limits).await;
        }
        Input::Cluster(cluster) => tokio::select! {
            biased;
            number = signal::first() => return Ok(128 + number),
            diagnosed = console::with_progress(once(survey(&options, cluster, redactor), change, options.publishing, &mut published)) => diagnosed?,
        },
        Input::File(path) => input::diagnose(input::file(path, redactor)?, &options.question).await?,
        Input::Demo => input::diagnose(input::demo()?, &options.question).await?,
    };
    let is_demo = matches!(options.input, Input::Demo);
    if is_demo {
        report.targets.iter_mut().for_each(|target| target.notes.push(DEMO_LABEL.into()));
    }
    output::deliver(&report, &snapshot, options.record.as_deref(), &options)?;
    // The demo's verdict is about nothing of the user's.
    let code = if is_demo { 0 } else { published.unwrap_or(Ok(report.verdict.exit_code()))? };
    // Freeing a big snapshot takes time, and the process is about to end.
    std::mem::forget((snapshot, report));
    Ok(code)
}

async fn survey(options: &Options, cluster: &options::Cluster, redactor: Redactor) -> Result<Survey, String> {
    let fetcher =
        Fetcher::new(cluster.access.clone(), redactor, Box::new(|line| console::remark(&format!("note: {line}"))))
            .await?;
    Ok(Survey::new(fetcher, &options.question))
}

async fn once(
    survey: impl Future<Output = Result<Survey, String>>,
    change: Option<preflight::ChangeSet>,
    publishing: Option<publish::Publishing>,
    published: &mut Option<Result<u8, String>>,
) -> Result<(Snapshot, Report), String> {
    let mut survey = survey.await?;
    if let Some(change) = change {
        change.hand_to(&mut survey);
    }
    let report = survey.diagnose(BTreeSet::new()).await.report.map_err(|error| error.to_string())?;
    if let Some(publishing) = publishing {
        *published = Some(publishing.run(&survey, &report).await);
    }
    Ok((survey.snapshot, report))
}
