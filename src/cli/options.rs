//! Raw flags, and the checked options that they become.

mod values;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, ColorChoice, CommandFactory, FromArgMatches, Parser, ValueEnum};

use self::values::{code, image, name, namespace, revision, selector, target};
use super::help;
use super::host::Host;
use super::publish::{PublishFlags, Publishing};
use crate::cluster::{Access, ArgoCdFlags, Flags, duration};
use crate::diagnose::{ignored_value, resource_value};
use crate::model::kind::well_known;
use crate::report::Code;
use crate::report::words::listed;
use crate::snapshot::preflight::{Applying, Tool};
use crate::snapshot::question::Declared;
use crate::snapshot::{Aspect, Awaited, Question, RefreshMode, Target, Via};
use crate::survey::now;
use crate::wait::Limits;

const A_YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
const TARGETS: &str = "Choosing what to diagnose";
const GREEN: &str = "Saying what counts as green";
const WAITING: &str = "Waiting";
const ARGOCD_WAIT: &str = "As in argocd app wait";
const OUTPUT: &str = "Output";
const OFFLINE: &str = "Without a cluster";
const ROUTES: &str = "Choosing the route";

/// Tells why a deploy hangs or a workload fails, or waits until the outcome is certain.
#[derive(Parser)]
#[command(name = "rollout-why", version, args_override_self = true)]
#[command(group(ArgGroup::new("what").multiple(true).args(["targets", "selector", "all", "all_namespaces", "helm_release", "filename", "kustomize"])))]
#[command(group(ArgGroup::new("whole").args(["selector", "all", "all_namespaces", "filename", "kustomize"])))]
#[command(group(ArgGroup::new("manifests").args(["filename", "kustomize"])))]
#[command(group(ArgGroup::new("patient").args(["wait", "publish"])))]
pub struct Arguments {
    /// An Application's or a pod's NAME, or any resource as KIND/NAME or KIND NAME [default: the whole namespace]
    ///
    /// Write NAMESPACE/NAME for an Application outside Argo CD's namespace.
    #[arg(value_name = "TARGET", value_parser = target, conflicts_with_all = ["all", "all_namespaces", "helm_release"], help_heading = TARGETS)]
    targets: Vec<Target>,
    /// The namespace of the targets
    #[arg(short, long, value_parser = namespace, visible_alias = "app-namespace", short_alias = 'N', help_heading = TARGETS)]
    namespace: Option<String>,
    /// The workloads of every namespace
    #[arg(short = 'A', long, help_heading = TARGETS)]
    all_namespaces: bool,
    /// Applications with these labels; after a KIND, objects of that kind
    #[arg(short = 'l', long, value_parser = selector, help_heading = TARGETS)]
    selector: Option<String>,
    /// All Applications
    #[arg(long, help_heading = TARGETS)]
    all: bool,
    /// The workloads and hooks of this Helm release
    #[arg(long, value_name = "NAME", value_parser = name, conflicts_with_all = ["selector", "all", "all_namespaces"], help_heading = TARGETS)]
    helm_release: Option<String>,
    /// The objects in this file or folder; - is stdin; may be repeated
    #[arg(short, long, value_name = "FILE", help_heading = TARGETS)]
    filename: Vec<PathBuf>,
    /// Read the subfolders of -f too
    #[arg(short = 'R', long, requires = "filename", help_heading = TARGETS)]
    recursive: bool,
    /// The objects that this Kustomize folder builds
    #[arg(short, long, value_name = "FOLDER", help_heading = TARGETS)]
    kustomize: Option<PathBuf>,
    /// Say, from dry runs, whether the rollout of -f or -k would be refused
    #[arg(long, requires = "manifests", conflicts_with_all = ["wait", "refresh", "revision", "image", "from"], help_heading = TARGETS)]
    preflight: bool,
    /// With --preflight: what will apply the change [default: what the target or the live objects show]
    #[arg(long, value_name = "TOOL", requires = "preflight", help_heading = TARGETS)]
    applied_with: Option<Tool>,
    /// With --preflight: kubectl or Helm will be given this flag
    #[arg(long, requires = "preflight", help_heading = TARGETS)]
    force_conflicts: bool,
    /// With --preflight: Helm will be given this flag
    #[arg(long, requires = "preflight", help_heading = TARGETS)]
    take_ownership: bool,

    /// Demand this commit, chart version, digest or workload revision number
    ///
    /// Repeat it for an Application with several sources.
    #[arg(long, value_parser = revision, help_heading = GREEN)]
    revision: Vec<String>,
    /// Accept a later commit or revision than --revision too, asking git in the working directory
    #[arg(long, requires = "revision", help_heading = GREEN)]
    or_later: bool,
    /// Do not let --or-later fetch a commit that the clone lacks
    #[arg(long, help_heading = GREEN)]
    no_fetch: bool,
    /// Demand this image, by tag or digest
    ///
    /// Every workload that uses the image's repository must run it. Repeat it for several images.
    #[arg(long, value_name = "REF", value_parser = image, help_heading = GREEN)]
    image: Vec<String>,
    /// First ask Argo CD or Flux to look at the source now (this writes)
    #[arg(long, conflicts_with_all = ["from", "demo"], help_heading = GREEN)]
    refresh: bool,
    /// With --wait, write nothing: take the status of Argo CD or Flux as it is, which may be of the commit before
    #[arg(long, conflicts_with = "refresh", help_heading = GREEN)]
    no_refresh: bool,
    /// Judge only these resources, as in argocd app wait; may be repeated
    #[arg(long, value_name = "[!]GROUP:KIND:NAME", value_parser = resource_value, help_heading = GREEN)]
    resource: Vec<String>,
    /// Leave this resource out of the verdict; may be repeated
    #[arg(long, value_name = "KIND/NAME", value_parser = ignored_value, help_heading = GREEN)]
    ignore: Vec<String>,
    /// Ask only whether it is synced
    #[arg(long, conflicts_with = "health_only", help_heading = GREEN)]
    sync_only: bool,
    /// Ask only whether it is healthy
    #[arg(long, help_heading = GREEN)]
    health_only: bool,

    /// Wait until it is rolled out, or blocked
    #[arg(short, long, conflicts_with_all = ["from", "demo"], help_heading = WAITING)]
    wait: bool,
    /// The time limit of the whole wait; 0 for none [default: 10m]
    #[arg(long, value_name = "DURATION", value_parser = duration, requires = "wait", help_heading = WAITING)]
    timeout: Option<Duration>,
    /// Give up once one failure has lasted this long [default: no limit]
    #[arg(long, value_name = "DURATION", value_parser = duration, requires = "patient", help_heading = WAITING)]
    patience: Option<Duration>,
    /// Be green only once it has stayed healthy for this long
    #[arg(long, value_name = "DURATION", value_parser = duration, requires = "wait", help_heading = WAITING)]
    stable_for: Option<Duration>,
    /// End on a finding with this code, although it might yet pass; may be repeated
    #[arg(long, value_name = "CODE", value_parser = code, value_delimiter = ',', requires = "wait", help_heading = WAITING)]
    fail_on: Vec<Code>,
    /// Go on waiting when it is blocked
    #[arg(long, requires = "wait", help_heading = WAITING)]
    no_fail_fast: bool,

    /// The same as --sync-only; with --health, both must hold
    #[arg(long, conflicts_with_all = ["sync_only", "health_only"], help_heading = ARGOCD_WAIT)]
    sync: bool,
    /// The same as --health-only; with --sync, both must hold
    #[arg(long, conflicts_with_all = ["sync_only", "health_only"], help_heading = ARGOCD_WAIT)]
    health: bool,
    /// With --health, it asks whether the Application is synced too
    #[arg(long, hide = true)]
    operation: bool,
    /// Succeed once the target is gone
    #[arg(long, help_heading = ARGOCD_WAIT)]
    delete: bool,
    /// Succeed once it is Suspended
    #[arg(long, help_heading = ARGOCD_WAIT)]
    suspended: bool,
    /// Succeed once it is Degraded
    #[arg(long, help_heading = ARGOCD_WAIT)]
    degraded: bool,
    /// Succeed once its source is hydrated
    #[arg(long, help_heading = ARGOCD_WAIT)]
    hydrated: bool,

    /// The report's format
    #[arg(short, long, value_name = "FORMAT", default_value = "text", help_heading = OUTPUT)]
    output: Format,
    /// Write the report to this file, and keep the text on stdout
    #[arg(long, value_name = "FILE", help_heading = OUTPUT)]
    output_file: Option<PathBuf>,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto", help_heading = OUTPUT)]
    color: ColorChoice,
    /// Read no container logs
    #[arg(long, help_heading = OUTPUT)]
    no_logs: bool,
    /// Also save what was read, redacted. With --wait, a folder gets a recording of each change
    #[arg(long, value_name = "FILE", help_heading = OUTPUT)]
    record: Option<PathBuf>,
    /// Also print each cause as an error annotation of GitHub Actions, on stderr
    #[arg(long, help_heading = OUTPUT)]
    github_annotations: bool,
    #[command(flatten)]
    publish: PublishFlags,

    /// Diagnose a recording, saved kubectl get output or a cluster-info dump
    ///
    /// It takes a file, a folder, or - for stdin.
    #[arg(long, value_name = "FILE", help_heading = OFFLINE)]
    from: Option<PathBuf>,
    /// Diagnose a recorded failure that is built in
    #[arg(long, conflicts_with_all = ["from", "what"], help_heading = OFFLINE)]
    demo: bool,
    /// Print the runbook entry for a finding's code, or the list of codes
    #[arg(long, value_name = "CODE", value_parser = code, conflicts_with_all = ["from", "demo", "what", "wait"], help_heading = OFFLINE)]
    explain: Option<Option<Code>>,

    /// Read only with the built-in client, only with kubectl, or only through the argocd CLI's login
    #[arg(long, value_name = "ROUTE", help_heading = ROUTES)]
    via: Option<Route>,
    /// The kubeconfig context of the cluster that the Application deploys to
    #[arg(long, value_name = "NAME", conflicts_with_all = ["from", "demo"], help_heading = ROUTES)]
    destination_context: Option<String>,
    #[command(flatten)]
    connection: Flags,
    #[command(flatten)]
    argocd: ArgoCdFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    // `wide` and the aliases are the text formats of `argocd app wait`.
    #[value(aliases = ["tree", "tree=detailed"])]
    Text,
    Wide,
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
    pub manifests: Option<Manifests>,
    pub preflight: Option<Applying>,
    pub github_annotations: bool,
    pub publishing: Option<Publishing>,
}

/// `-f`, `-R` and `-k`.
pub struct Manifests {
    files: Vec<PathBuf>,
    recursive: bool,
    kustomization: Option<PathBuf>,
}

impl Manifests {
    /// The objects as they are written. They may include Secrets.
    pub async fn read(&self) -> Result<Vec<serde_json::Value>, String> {
        super::manifests::read(&self.files, self.recursive, self.kustomization.as_deref()).await
    }

    pub fn places(&self) -> Vec<crate::report::render::github::Place> {
        super::places::of(&self.files, self.recursive)
    }

    /// What a report calls them.
    pub fn name(&self) -> String {
        let name = |path: &PathBuf| if path == "-" { "stdin".into() } else { path.display().to_string() };
        listed(self.files.iter().chain(&self.kustomization).map(name), 2)
    }

    /// The target that stands for these objects in the cluster.
    pub fn target(&self, objects: &[serde_json::Value]) -> Target {
        Target::Manifests { name: self.name(), objects: objects.iter().map(Declared::of).collect() }
    }
}

pub enum Input {
    Cluster(Box<Cluster>),
    File(PathBuf),
    Demo,
}

pub struct Cluster {
    pub access: Access,

    pub wait: Option<Limits>,
}

impl Options {
    pub fn format_of_stdout(&self) -> Format {
        if self.output_file.is_some() { Format::Text } else { self.format }
    }
}

impl Arguments {
    /// `--help` and `--version` are errors too.
    pub fn read(host: Host, words: Vec<OsString>) -> Result<Self, clap::Error> {
        Self::from_arg_matches(&help::add_to(Self::command(), host).try_get_matches_from(words)?)
    }

    pub fn check(mut self, host: Host) -> Result<Task, String> {
        if let Some(code) = self.explain {
            return Ok(Task::Explain(code));
        }
        let manifests = (!self.filename.is_empty() || self.kustomize.is_some()).then(|| Manifests {
            files: self.filename.clone(),
            recursive: self.recursive,
            kustomization: self.kustomize.clone(),
        });
        self.gather_targets(manifests.is_some())?;
        let via = self.via.map(|route| match route {
            Route::Direct => Via::Direct,
            Route::Kubectl => Via::Kubectl,
            Route::Argocd => Via::Argocd,
        });
        let input = match self.from.take() {
            Some(path) => Input::File(path),
            None if self.demo => Input::Demo,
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
        let timeout = Some(self.timeout.unwrap_or(DEFAULT_TIMEOUT)).filter(|timeout| !timeout.is_zero());
        let waiting_until = self.wait.then(|| now() + timeout.map_or(A_YEAR, |timeout| timeout.min(A_YEAR)));
        let is_usual = states.iter().all(|(is_given, _)| !is_given);
        let beside = [
            (self.health || self.health_only, Awaited::Healthy),
            (self.sync || self.sync_only, Awaited::Synced),
            (self.operation, Awaited::NoOperation),
        ];
        let awaited = states
            .into_iter()
            .chain(beside)
            .filter(|(is_given, _)| *is_given && !is_usual)
            .map(|(_, state)| state)
            .collect();
        let question = Question {
            targets: self.targets,
            namespace: self.namespace.filter(|namespace| !namespace.is_empty()),
            revisions: self.revision,
            or_later: self.or_later,
            no_fetch: self.no_fetch,
            no_logs: self.no_logs,
            destination_context: self.destination_context.filter(|name| !name.is_empty()),
            via,
            only: only.filter(|_| is_usual),
            resources: self.resource,
            ignored: self.ignore,
            awaited,
            images: self.image,
            waiting_since: self.wait.then(now),
            waiting_until,
            refresh: match (self.refresh, self.wait && !self.no_refresh && !self.delete) {
                (true, _) => Some(RefreshMode::Asked),
                (false, by_default) => by_default.then_some(RefreshMode::ByDefault),
            },
            ..Question::default()
        };
        let color = match self.color {
            ColorChoice::Always => anstream::ColorChoice::Always,
            ColorChoice::Auto => anstream::ColorChoice::Auto,
            ColorChoice::Never => anstream::ColorChoice::Never,
        };
        let (record, format, output_file) = (self.record, self.output, self.output_file);
        Ok(Task::Diagnose(Box::new(Options {
            question,
            input,
            record,
            format,
            output_file,
            color,
            manifests,
            preflight: self.preflight.then_some(Applying {
                with: self.applied_with,
                forces_conflicts: self.force_conflicts,
                takes_ownership: self.take_ownership,
            }),
            github_annotations: self.github_annotations,
            publishing: self.publish.check(self.patience),
        })))
    }

    /// Adds the targets that flags stand for. Those of `-f` and `-k` come later, once the files are read.
    fn gather_targets(&mut self, has_manifests: bool) -> Result<(), String> {
        if self.selector.is_some() && !matches!(self.targets.as_slice(), [] | [Target::Named { prefix: None, .. }]) {
            return Err("-l selects Applications, or follows one kind as in: deployment -l tier=web".into());
        }
        if has_manifests && !self.preflight && (!self.targets.is_empty() || self.helm_release.is_some()) {
            return Err(
                "-f and -k name the targets themselves. Only --preflight takes their deployer beside them".into()
            );
        }
        let flagged = [
            self.selector.take().map(Target::Selector),
            self.all.then_some(Target::All),
            self.all_namespaces.then_some(Target::Cluster),
            self.helm_release.take().map(Target::HelmRelease),
        ];
        self.targets.extend(flagged.into_iter().flatten());
        if self.targets.is_empty() && !has_manifests && self.from.is_none() && !self.demo {
            self.targets.push(Target::Namespace);
        }
        Ok(())
    }

    fn cluster(&self, host: Host, via: Option<Via>) -> Cluster {
        let (mut flags, mut argocd) = (self.connection.clone(), self.argocd.clone());
        if via == Some(Via::Argocd) || via.is_none() && host == Host::Argocd {
            argocd.argocd_server = argocd.argocd_server.or(flags.server.take());
        }
        // Argo CD's API shows a workload only as a part of an Application.
        let is_other_kind =
            |word: &str| well_known().iter().any(|api| api.answers_to(word) && !api.kind.is_application());
        let is_of_applications = match self.targets.as_slice() {
            [] => false,
            [Target::Named { prefix: None, name }, Target::Selector(_)] => !is_other_kind(name),
            targets => targets.iter().all(|target| match target {
                Target::Named { prefix, .. } => !prefix.as_deref().is_some_and(is_other_kind),
                _ => matches!(target, Target::Selector(_) | Target::All),
            }),
        };
        let prefers_argocd = (host == Host::Argocd || argocd.name_a_server()) && is_of_applications && !self.preflight;
        let limits = Limits {
            timeout: Some(self.timeout.unwrap_or(DEFAULT_TIMEOUT)).filter(|timeout| !timeout.is_zero()),
            patience: self.patience,
            outlasts_blocked: self.no_fail_fast,
            stable_for: self.stable_for,
            fail_on: self.fail_on.clone(),
        };
        Cluster {
            access: Access { flags, argocd, via, prefers_argocd, publishes: self.publish.publish },
            wait: self.wait.then_some(limits),
        }
    }
}
