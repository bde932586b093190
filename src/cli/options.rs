//! Raw flags, and the checked options that they become.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, ColorChoice, CommandFactory, FromArgMatches, Parser, ValueEnum};

use super::host::Host;
use crate::cluster::{Access, ArgoCdFlags, Flags, duration};
use crate::model::application::is_commit;
use crate::model::kind::well_known;
use crate::model::selector::Selector;
use crate::report::Code;
use crate::snapshot::{Aspect, Awaited, Question, Target, Via};
use crate::wait::Limits;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// Tells why an Argo CD Application or a Kubernetes workload is not rolled out, or waits until the outcome is certain.
#[derive(Parser)]
#[command(name = "rollout-why", version, arg_required_else_help = true, args_override_self = true)]
#[command(group(ArgGroup::new("what").args(["targets", "selector", "all"])))]
pub struct Arguments {
    /// An Application as NAME or NAMESPACE/NAME, or any resource as KIND/NAME
    #[arg(value_name = "TARGET", value_parser = target)]
    targets: Vec<Target>,
    /// Applications with these labels
    #[arg(short = 'l', long, value_parser = selector)]
    selector: Option<String>,
    /// All Applications
    #[arg(long)]
    all: bool,
    /// The namespace of the targets
    #[arg(short, long, value_parser = name, visible_alias = "app-namespace", short_alias = 'N')]
    namespace: Option<String>,
    /// Demand this commit, chart version or digest; may be repeated for several sources
    #[arg(long, value_parser = revision)]
    revision: Vec<String>,
    /// Accept a descendant of --revision too, asking git in the working directory
    #[arg(long, requires = "revision")]
    or_later: bool,
    /// First ask Argo CD to look at the source now. This is the only write
    #[arg(long, conflicts_with_all = ["from", "demo"])]
    refresh: bool,
    /// The kubeconfig context of the cluster that the Application deploys to
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new(), conflicts_with_all = ["from", "demo"])]
    destination_context: Option<String>,
    /// Ask only whether it is synced
    #[arg(long, conflicts_with = "health_only")]
    sync_only: bool,
    /// Ask only whether it is healthy
    #[arg(long)]
    health_only: bool,
    /// As in argocd app wait: alone it is --sync-only, and with --health the whole question
    #[arg(long, conflicts_with_all = ["sync_only", "health_only"])]
    sync: bool,
    /// As in argocd app wait: alone it is --health-only
    #[arg(long, conflicts_with_all = ["sync_only", "health_only"])]
    health: bool,
    /// As in argocd app wait: with --health it asks the whole question
    #[arg(long, hide = true)]
    operation: bool,
    /// Judge only these resources of an Application, as in argocd app wait; may be repeated
    #[arg(long, value_name = "[!]GROUP:KIND:NAME")]
    resource: Vec<String>,
    /// List this resource, but give it no say in the verdict; may be repeated
    #[arg(long, value_name = "KIND/NAME")]
    ignore: Vec<String>,
    /// As in argocd app wait: succeed once the target is gone
    #[arg(long)]
    delete: bool,
    /// As in argocd app wait: succeed once it is Suspended
    #[arg(long)]
    suspended: bool,
    /// As in argocd app wait: succeed once it is Degraded
    #[arg(long)]
    degraded: bool,
    /// As in argocd app wait: succeed once its source is hydrated
    #[arg(long)]
    hydrated: bool,
    /// Read only with the built-in client, only with kubectl, or only through the argocd CLI's login
    #[arg(long, value_name = "ROUTE")]
    via: Option<Route>,
    /// The format of the report
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// Write the report to this file, and keep the text on stdout
    #[arg(long, value_name = "FILE")]
    output_file: Option<PathBuf>,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
    /// Read no container logs
    #[arg(long)]
    no_logs: bool,
    /// Also save what was read, redacted. With --wait, a folder gets a recording of each change
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Diagnose a recording, or the output of kubectl get -o json or yaml; - is stdin
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Diagnose a recorded failure that is built in
    #[arg(long, conflicts_with_all = ["from", "what"])]
    demo: bool,
    /// Print the runbook entry for a finding's code, or the list of codes
    #[arg(long, value_name = "CODE", value_parser = code, conflicts_with_all = ["from", "demo", "what", "wait"])]
    explain: Option<Option<Code>>,
    /// Wait until it is rolled out, or blocked
    #[arg(short, long, conflicts_with_all = ["from", "demo"], help_heading = "Waiting")]
    wait: bool,
    /// The time limit of the whole wait; 0 for none [default: 10m]
    #[arg(long, value_name = "DURATION", value_parser = duration, requires = "wait", help_heading = "Waiting")]
    timeout: Option<Duration>,
    /// Give up once one failure has been seen for this long [default: no limit]
    #[arg(long, value_name = "DURATION", value_parser = duration, requires = "wait", help_heading = "Waiting")]
    patience: Option<Duration>,
    /// Be green only once it has stayed healthy for this long
    #[arg(long, value_name = "DURATION", value_parser = duration, requires = "wait", help_heading = "Waiting")]
    stable_for: Option<Duration>,
    /// End on a finding with this code, although it might yet pass; may be repeated
    #[arg(long, value_name = "CODE", value_parser = code, value_delimiter = ',', requires = "wait", help_heading = "Waiting")]
    fail_on: Vec<Code>,
    /// Go on waiting when it is blocked
    #[arg(long, requires = "wait", help_heading = "Waiting")]
    no_fail_fast: bool,
    #[command(flatten)]
    connection: Flags,
    #[command(flatten)]
    argocd: ArgoCdFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Yaml,
    Markdown,
}

#[derive(Clone, Copy, ValueEnum)]
enum Route {
    Direct,
    Kubectl,
    Argocd,
}

pub enum Task {
    Diagnose(Box<Options>),
    Explain(Option<Code>),
}

pub struct Options {
    pub question: Question,
    pub input: Input,
    pub record: Option<PathBuf>,
    pub format: Format,
    pub output_file: Option<PathBuf>,
    pub color: anstream::ColorChoice,
}

pub enum Input {
    Cluster(Box<Cluster>),
    File(PathBuf),
    Demo,
}

pub struct Cluster {
    pub access: Access,
    pub refresh: bool,
    pub wait: Option<Limits>,
}

impl Options {
    pub fn format_of_stdout(&self) -> Format {
        if self.output_file.is_some() { Format::Text } else { self.format }
    }
}

impl Arguments {
    /// Exits on `--help` and on bad usage.
    pub fn read(host: Host, words: Vec<OsString>) -> Self {
        let mut command = Self::command().bin_name(host.command()).after_help(host.examples());
        if host == Host::Argocd {
            command = command.mut_arg("server", |it| it.help("Argo CD's address; the API server's only with --via"));
        }
        Self::from_arg_matches(&command.get_matches_from(words)).unwrap_or_else(|error| error.exit())
    }

    pub fn check(mut self, host: Host) -> Result<Task, String> {
        if let Some(code) = self.explain {
            return Ok(Task::Explain(code));
        }
        self.targets.extend(self.selector.take().map(Target::Selector).or(self.all.then_some(Target::All)));
        let via = self.via.map(|route| match route {
            Route::Direct => Via::Direct,
            Route::Kubectl => Via::Kubectl,
            Route::Argocd => Via::Argocd,
        });
        let input = match self.from.take() {
            Some(path) => Input::File(path),
            None if self.demo => Input::Demo,
            None if self.targets.is_empty() => {
                return Err("name an Application or KIND/NAME, or give -l, --all, --from, --explain or --demo".into());
            }
            None => Input::Cluster(Box::new(self.cluster(host, via))),
        };
        let only = match (self.sync_only || self.sync, self.health_only || self.health) {
            (true, false) => Some(Aspect::Sync),
            (false, true) if self.health_only || !self.operation => Some(Aspect::Health),
            _ => None,
        };
        let states = [
            (self.delete, Awaited::Deleted),
            (self.suspended, Awaited::Suspended),
            (self.degraded, Awaited::Degraded),
            (self.hydrated, Awaited::Hydrated),
        ];
        let is_usual = states.iter().all(|(is_given, _)| !is_given);
        let beside =
            [(self.health || self.health_only, Awaited::Healthy), (self.sync || self.sync_only, Awaited::Synced)];
        let awaited = states
            .into_iter()
            .chain(beside)
            .filter(|(is_given, _)| *is_given && !is_usual)
            .map(|(_, state)| state)
            .collect();
        let question = Question {
            targets: self.targets,
            namespace: self.namespace,
            revisions: self.revision,
            or_later: self.or_later,
            no_logs: self.no_logs,
            destination_context: self.destination_context,
            via,
            only: only.filter(|_| is_usual),
            resources: self.resource,
            ignored: self.ignore,
            awaited,
            ..Question::default()
        };
        let color = match self.color {
            ColorChoice::Always => anstream::ColorChoice::Always,
            ColorChoice::Auto => anstream::ColorChoice::Auto,
            ColorChoice::Never => anstream::ColorChoice::Never,
        };
        let (record, format, output_file) = (self.record, self.output, self.output_file);
        Ok(Task::Diagnose(Box::new(Options { question, input, record, format, output_file, color })))
    }

    fn cluster(&self, host: Host, via: Option<Via>) -> Cluster {
        let (mut flags, mut argocd) = (self.connection.clone(), self.argocd.clone());
        if via == Some(Via::Argocd) || via.is_none() && host == Host::Argocd {
            argocd.argocd_server = argocd.argocd_server.or(flags.server.take());
        }
        // Argo CD's API shows a workload only as a part of an Application.
        let is_workload = |target: &Target| {
            let Target::Named { prefix: Some(prefix), .. } = target else { return false };
            well_known().iter().any(|api| api.answers_to(prefix) && !api.kind.is_application())
        };
        let prefers_argocd = (host == Host::Argocd || argocd.name_a_server()) && !self.targets.iter().any(is_workload);
        let limits = Limits {
            timeout: Some(self.timeout.unwrap_or(DEFAULT_TIMEOUT)).filter(|timeout| !timeout.is_zero()),
            patience: self.patience,
            outlasts_blocked: self.no_fail_fast,
            stable_for: self.stable_for,
            fail_on: self.fail_on.clone(),
        };
        Cluster {
            access: Access { flags, argocd, via, prefers_argocd },
            refresh: self.refresh,
            wait: self.wait.then_some(limits),
        }
    }
}

fn code(text: &str) -> Result<Code, String> {
    let distance = |code: &&Code| strsim::damerau_levenshtein(code.name(), &text.to_lowercase());
    match Code::ALL.iter().min_by_key(distance) {
        Some(code) if distance(&code) == 0 => Ok(*code),
        nearest => {
            Err(format!("no such code; the nearest is {}, and --explain lists all", nearest.map_or("", |it| it.name())))
        }
    }
}

fn name(text: &str) -> Result<String, &'static str> {
    let is_plain = text.chars().all(|character| character.is_ascii_alphanumeric() || "-._:@".contains(character));
    if is_plain && text.contains(char::is_alphanumeric) {
        Ok(text.to_owned())
    } else {
        Err("this is not a Kubernetes name")
    }
}

fn target(text: &str) -> Result<Target, &'static str> {
    let (prefix, last) = text.split_once('/').map_or((None, text), |(prefix, last)| (Some(prefix), last));
    let named = || Ok(Target::Named { prefix: prefix.map(name).transpose()?, name: name(last)? });
    named().map_err(|_: &str| "expected NAME, NAMESPACE/NAME or KIND/NAME")
}

fn selector(text: &str) -> Result<String, &'static str> {
    Selector::parse(text).map(|_| text.to_owned()).ok_or("expected a label selector such as env=prod")
}

/// A branch or a range of versions is refused: it would hold for whatever Argo CD last saw of it.
fn revision(text: &str) -> Result<String, &'static str> {
    let is_range = text.contains(['*', ' ', '^', '~', '<', '>', '=']) || text.to_lowercase().ends_with(".x");
    let is_version = text.contains('.') && text.contains(|character: char| character.is_ascii_digit()) && !is_range;
    if is_commit(text.strip_prefix("sha256:").unwrap_or(text)) || is_version {
        Ok(text.to_owned())
    } else {
        Err("expected a commit of seven digits or more, a version or a digest")
    }
}
