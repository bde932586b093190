//! Raw flags, and the checked options that they become.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, ColorChoice, Parser, ValueEnum};

use crate::cluster::Flags;
use crate::model::selector::Selector;
use crate::snapshot::{Question, Target, Via};

const AFTER_HELP: &str = "\
Examples:
  kubectl rollout-why shop                      an Argo CD Application
  kubectl rollout-why deploy/api -n shop        any resource, with or without Argo CD
  kubectl rollout-why appset/clusters           every Application of an ApplicationSet
  kubectl rollout-why shop --revision 3f9c2ab   green only at that commit

Exit codes:
  0 healthy   1 blocked   2 bad usage or input   3 progressing, waiting or retrying   4 unknown";

/// Tells why an Argo CD Application or a Kubernetes workload is not rolled out.
#[derive(Parser)]
#[command(name = "rollout-why", bin_name = "kubectl rollout-why", version, after_help = AFTER_HELP, arg_required_else_help = true, args_override_self = true)]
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
    #[arg(short, long, value_parser = name)]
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
    /// Read only through the kubeconfig, or only through the argocd CLI's login
    #[arg(long, value_name = "ROUTE")]
    via: Option<Route>,
    /// The format of the report
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
    /// Read no container logs
    #[arg(long)]
    no_logs: bool,
    /// Also save what was read, redacted
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Diagnose a recording, or the output of kubectl get -o json or yaml; - is stdin
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Diagnose a recorded failure that is built in
    #[arg(long, conflicts_with_all = ["from", "what"])]
    demo: bool,
    #[command(flatten)]
    connection: Flags,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Yaml,
}

#[derive(Clone, Copy, ValueEnum)]
enum Route {
    Direct,
    Argocd,
}

pub struct Options {
    pub question: Question,
    pub input: Input,
    pub record: Option<PathBuf>,
    pub format: Format,
    pub color: anstream::ColorChoice,
}

pub enum Input {
    Cluster { flags: Box<Flags>, refresh: bool },
    File(PathBuf),
    Demo,
}

impl TryFrom<Arguments> for Options {
    type Error = String;

    fn try_from(arguments: Arguments) -> Result<Self, String> {
        let mut targets = arguments.targets;
        targets.extend(arguments.selector.map(Target::Selector).or(arguments.all.then_some(Target::All)));
        let input = match arguments.from {
            Some(path) => Input::File(path),
            None if arguments.demo => Input::Demo,
            None if targets.is_empty() => {
                return Err("name an Application or KIND/NAME, or give -l, --all, --from or --demo".into());
            }
            None => Input::Cluster { flags: Box::new(arguments.connection), refresh: arguments.refresh },
        };
        let question = Question {
            targets,
            namespace: arguments.namespace,
            revisions: arguments.revision,
            or_later: arguments.or_later,
            no_logs: arguments.no_logs,
            destination_context: arguments.destination_context,
            via: arguments.via.map(|route| match route {
                Route::Direct => Via::Direct,
                Route::Argocd => Via::Argocd,
            }),
        };
        let color = match arguments.color {
            ColorChoice::Always => anstream::ColorChoice::Always,
            ColorChoice::Auto => anstream::ColorChoice::Auto,
            ColorChoice::Never => anstream::ColorChoice::Never,
        };
        Ok(Self { question, input, record: arguments.record, format: arguments.output, color })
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

/// A branch is refused: it would hold for whatever Argo CD last saw of it.
fn revision(text: &str) -> Result<String, &'static str> {
    let hash = text.strip_prefix("sha256:").unwrap_or(text);
    let is_hash = hash.len() >= 7 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_version =
        text.contains('.') && text.contains(|character: char| character.is_ascii_digit()) && !text.contains(['*', ' ']);
    if is_hash || is_version {
        Ok(text.to_owned())
    } else {
        Err("expected a commit of seven digits or more, a version or a digest")
    }
}
