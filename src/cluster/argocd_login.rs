//! The argocd CLI's login, from flags, its environment and its configuration file.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{CommandFactory, Parser};
use kube_client::Config;
use kube_client::config::{AuthInfo, Cluster as Server};
use serde_json::Value;

use super::flags::{path_or_empty, tidy_token, unset_empty};
use super::port_forward::Forward;
use super::{child, kubeconfig};
use crate::model::json::items;
use crate::snapshot::{Failure, FailureKind, yaml};

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Argo CD login, as in argocd")]
pub struct ArgoCdFlags {
    /// Argo CD's address, instead of $ARGOCD_SERVER
    #[arg(long, value_name = "HOST")]
    pub argocd_server: Option<String>,
    /// A token, instead of $ARGOCD_AUTH_TOKEN
    #[arg(long, value_name = "TOKEN")]
    auth_token: Option<String>,
    /// The context in argocd's configuration file
    #[arg(long, value_name = "NAME")]
    argocd_context: Option<String>,
    /// argocd's configuration file
    #[arg(long, value_name = "FILE", value_parser = path_or_empty())]
    config: Option<PathBuf>,
    /// Speak HTTP to Argo CD, without TLS
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    plaintext: Option<bool>,
    /// Do not check Argo CD's certificate
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    insecure: Option<bool>,
    /// The certificate authority's file for Argo CD
    #[arg(long, value_name = "FILE")]
    server_crt: Option<String>,
    /// A client certificate's file for Argo CD
    #[arg(long, value_name = "FILE")]
    client_crt: Option<String>,
    /// A client key's file for Argo CD
    #[arg(long, value_name = "FILE")]
    client_crt_key: Option<String>,
    /// The path under which Argo CD is served
    #[arg(long, value_name = "PATH")]
    grpc_web_root_path: Option<String>,
    /// A header for Argo CD, as NAME: VALUE; may be repeated
    #[arg(short = 'H', long, value_delimiter = ',')]
    header: Vec<String>,
    /// Use the kubeconfig, and no Argo CD server
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    core: Option<bool>,
    /// Reach Argo CD through kubectl port-forward to one of its server's pods
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    port_forward: Option<bool>,
    /// The namespace of those pods; implies --port-forward [default: the context's]
    #[arg(long, value_name = "NAMESPACE")]
    port_forward_namespace: Option<String>,
    /// Their app.kubernetes.io/name label, instead of $ARGOCD_SERVER_NAME [default: argocd-server]
    #[arg(long, value_name = "NAME")]
    server_name: Option<String>,
    /// The kubeconfig context for --port-forward
    #[arg(long, value_name = "NAME")]
    kube_context: Option<String>,
    /// Accepted for argocd's sake. The REST API is used
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    grpc_web: Option<bool>,
}

/// `ARGOCD_OPTS`.
#[derive(Parser)]
#[command(no_binary_name = true, args_override_self = true, disable_help_flag = true)]
struct Options {
    #[arg(long)]
    server: Option<String>,
    #[command(flatten)]
    flags: ArgoCdFlags,
}

pub struct Login {
    /// With `forward`, its address has no port until [`Self::use_local_port`] is called.
    pub config: Config,
    pub forward: Option<Forward>,
    /// The arguments with which argocd renews the token. `None` if its configuration has no refresh token.
    renewal: Option<[OsString; 4]>,
}

fn bad(why: impl AsRef<str>) -> Failure {
    Failure::new(FailureKind::Login, why)
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

impl ArgoCdFlags {
    pub fn name_a_server(&self) -> bool {
        [&self.argocd_server, &self.argocd_context].into_iter().flatten().any(|text| !text.is_empty())
            || self.forward_a_port()
    }

    pub fn forward_a_port(&self) -> bool {
        self.port_forward == Some(true) || self.port_forward_namespace.as_ref().is_some_and(|text| !text.is_empty())
    }

    /// Unsets the flags that are empty, as argocd does. Also checks the token.
    pub fn tidy(&mut self) -> Result<(), String> {
        self.config.take_if(|path| path.as_os_str().is_empty());
        self.header.retain(|header| !header.is_empty());
        unset_empty([
            &mut self.argocd_server,
            &mut self.argocd_context,
            &mut self.server_crt,
            &mut self.client_crt,
            &mut self.client_crt_key,
            &mut self.grpc_web_root_path,
            &mut self.port_forward_namespace,
            &mut self.server_name,
            &mut self.kube_context,
        ]);
        tidy_token(&mut self.auth_token, "--auth-token")
    }
}

impl Login {
    /// `None` if there is no login.
    pub fn load(flags: &ArgoCdFlags) -> Result<Option<Self>, Failure> {
        let Options { server, flags: mut options } = options()?;
        options.tidy().map_err(|why| bad(format!("ARGOCD_OPTS: {why}")))?;
        let text = |pick: fn(&ArgoCdFlags) -> &Option<String>| pick(flags).clone().or(pick(&options).clone());
        let path = flags.config.clone().or(options.config.clone()).unwrap_or_else(usual_path);
        let file = read(&path)?;
        let entry = |list: &str, key: &str, name: &Value| {
            items(&file[list]).iter().find(|item| item[key] == *name && !name.is_null()).unwrap_or_default()
        };
        let (named, given) = (text(|it| &it.argocd_context), text(|it| &it.argocd_server).or(server));
        let given = given.or(variable("ARGOCD_SERVER").filter(|_| named.is_none()));
        let is_forwarded = flags.forward_a_port() || flags.port_forward.is_none() && options.forward_a_port();
        let forward = is_forwarded.then(|| Forward {
            namespace: text(|it| &it.port_forward_namespace),
            server_name: text(|it| &it.server_name)
                .or(variable("ARGOCD_SERVER_NAME"))
                .unwrap_or("argocd-server".into()),
            context: text(|it| &it.kube_context),
        });
        // argocd ignores any address then, and takes the token of its current context.
        let given = given.filter(|_| !is_forwarded);
        let chosen = entry("contexts", "name", &named.clone().map_or(file["current-context"].clone(), Value::from));
        let context = match (&given, named) {
            (_, Some(name)) if chosen.is_null() => return Err(bad(format!("argocd has no context {name}"))),
            // A saved token is sent only to the server that it was saved for.
            (Some(server), _) if chosen["server"] != **server => entry("contexts", "server", &server.as_str().into()),
            _ => chosen,
        };
        let (saved, user) = (entry("servers", "server", &context["server"]), entry("users", "name", &context["user"]));
        let saved_text = |key: &str| saved[key].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let is_set = |pick: fn(&ArgoCdFlags) -> Option<bool>, key: &str| {
            pick(flags).or(pick(&options)).unwrap_or(saved[key] == true)
        };
        let address = if is_forwarded { Some("127.0.0.1") } else { given.as_deref().or(context["server"].as_str()) };
        let Some(address) = address.filter(|_| !is_set(|it| it.core, "core")) else {
            return Ok(None);
        };
        let scheme = if is_set(|it| it.plaintext, "plain-text") { "http://" } else { "https://" };
        let scheme = if address.contains("://") { "" } else { scheme };
        let root = text(|it| &it.grpc_web_root_path).or(saved_text("grpc-web-root-path")).unwrap_or_default();
        let (authority, token) =
            (text(|it| &it.server_crt), text(|it| &it.auth_token).or(variable("ARGOCD_AUTH_TOKEN")));
        let server = Server {
            server: Some(format!("{scheme}{}/{}", address.trim_end_matches('/'), root.trim_matches('/'))),
            // No certificate names the local end of a forwarded port. The API server vouches for the pod instead.
            insecure_skip_tls_verify: Some(is_forwarded || is_set(|it| it.insecure, "insecure")),
            certificate_authority_data: saved_text("certificate-authority-data").filter(|_| authority.is_none()),
            certificate_authority: authority,
            ..Server::default()
        };
        let can_renew = token.is_none() && user["refresh-token"].as_str().is_some_and(|text| !text.is_empty());
        let certificate = text(|it| &it.client_crt);
        let user = AuthInfo {
            token: token.as_deref().or(user["auth-token"].as_str()).map(|token| token.trim().into()),
            client_certificate_data: saved_text("client-certificate-data").filter(|_| certificate.is_none()),
            client_key_data: saved_text("client-certificate-key-data")
                .filter(|_| certificate.is_none())
                .map(Into::into),
            client_certificate: certificate,
            client_key: text(|it| &it.client_crt_key),
            ..AuthInfo::default()
        };
        let mut config =
            kubeconfig::config_of(server, user).map_err(|failure| bad(format!("Argo CD login: {}", failure.why)))?;
        for header in options.header.iter().chain(&flags.header) {
            let parsed = header
                .split_once(':')
                .and_then(|(name, value)| name.trim().parse().ok().zip(value.trim().parse().ok()));
            config.headers.push(parsed.ok_or_else(|| bad("a header for Argo CD is not NAME: VALUE"))?);
        }
        let name = context["name"].as_str().unwrap_or_default();
        let renewal = can_renew.then(|| ["--config".into(), path.into(), "--argocd-context".into(), name.into()]);
        Ok(Some(Self { config, forward, renewal }))
    }

    pub fn use_local_port(&mut self, port: u16) -> Result<(), Failure> {
        let address = self.config.cluster_url.to_string().replacen("127.0.0.1", &format!("127.0.0.1:{port}"), 1);
        self.config.cluster_url = address.parse().map_err(|error| bad(format!("Argo CD's address: {error}")))?;
        Ok(())
    }

    /// If this fails, as it does before argocd 3.4, the old token stays, and its refusal is what is reported.
    pub async fn renew(&mut self, timeout: Duration) {
        let Some(context) = self.renewal.take() else { return };
        let command = duct::cmd("argocd", ["account".into(), "session-token".into()].into_iter().chain(context));
        if let Ok(Ok(output)) = tokio::time::timeout(timeout, child::run(&command)).await
            && output.code == Some(0)
        {
            self.config.auth_info.token = Some(String::from_utf8_lossy(&output.stdout).trim().into());
        }
    }
}

/// Parses `ARGOCD_OPTS`, and skips the flags that this program does not have, with their values.
fn options() -> Result<Options, Failure> {
    let words = shlex::split(&variable("ARGOCD_OPTS").unwrap_or_default());
    let (command, mut known) = (Options::command(), Vec::<String>::new());
    for flag in words.ok_or_else(|| bad("ARGOCD_OPTS has an open quote"))?.chunk_by(|_, next| !next.starts_with('-')) {
        let name = flag[0].split('=').next().unwrap_or_default();
        let argument =
            command.get_arguments().find(|argument| name == "-H" || argument.get_long() == name.strip_prefix("--"));
        if argument.is_some() {
            known.push(flag.join("="));
        }
    }
    // clap's message would quote the value, which may be a token.
    Options::try_parse_from(known).map_err(|error| bad(format!("ARGOCD_OPTS: {}", error.kind())))
}

fn usual_path() -> PathBuf {
    let (folder, home) = (|name| variable(name).map(PathBuf::from), std::env::home_dir().unwrap_or_default());
    let folder = folder("ARGOCD_CONFIG_DIR")
        .or(Some(home.join(".argocd")).filter(|folder| folder.exists()))
        .unwrap_or_else(|| folder("XDG_CONFIG_HOME").unwrap_or(home.join(".config")).join("argocd"));
    folder.join("config")
}

fn read(path: &std::path::Path) -> Result<Value, Failure> {
    if !path.exists() {
        return Ok(Value::Null);
    }
    let documents =
        std::fs::read_to_string(path).map_err(|error| error.to_string()).and_then(|text| yaml::documents(&text));
    Ok(documents.map_err(|why| bad(format!("{}: {why}", path.display())))?.pop().unwrap_or_default())
}
