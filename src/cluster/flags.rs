//! The connection flags, which have the same names and meanings as kubectl's.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{OsStringValueParser, TypedValueParser};

use crate::model::time::parse_duration;

const FOR_EVER: Duration = Duration::from_secs(365 * 24 * 3600);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Connection, as in kubectl")]
pub struct Flags {
    /// The kubeconfig file, instead of $KUBECONFIG or ~/.kube/config
    #[arg(long, value_name = "FILE", value_parser = path_or_empty())]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig context
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,
    /// The kubeconfig cluster
    #[arg(long, value_name = "NAME")]
    pub cluster: Option<String>,
    /// The kubeconfig user
    #[arg(long, value_name = "NAME")]
    pub user: Option<String>,
    /// The API server's address
    #[arg(short, long, value_name = "URL")]
    pub server: Option<String>,
    /// A bearer token
    #[arg(long)]
    pub token: Option<String>,
    /// A user name for basic authentication
    #[arg(long, value_name = "NAME")]
    pub username: Option<String>,
    /// A password for basic authentication
    #[arg(long)]
    pub password: Option<String>,
    /// A user to impersonate
    #[arg(long = "as", value_name = "USER")]
    pub as_user: Option<String>,
    /// A group to impersonate; may be repeated
    #[arg(long, value_name = "GROUP")]
    pub as_group: Vec<String>,
    /// A UID to impersonate
    #[arg(long, value_name = "UID")]
    pub as_uid: Option<String>,
    /// The certificate authority's file
    #[arg(long, value_name = "FILE")]
    pub certificate_authority: Option<String>,
    /// A client certificate's file
    #[arg(long, value_name = "FILE")]
    pub client_certificate: Option<String>,
    /// A client key's file
    #[arg(long, value_name = "FILE")]
    pub client_key: Option<String>,
    /// The name to expect in the server's certificate
    #[arg(long, value_name = "NAME")]
    pub tls_server_name: Option<String>,
    /// Do not check the server's certificate
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub insecure_skip_tls_verify: Option<bool>,
    /// Do not ask for compressed answers
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub disable_compression: Option<bool>,
    /// The time limit of each request; 0 for none [default: 15s]
    #[arg(long, value_name = "DURATION", value_parser = duration_or_empty)]
    request_timeout: Option<Duration>,
    /// Above 0, log each request to stderr: method, URL, status and time
    #[arg(short = 'v', long = "v", value_name = "LEVEL", default_value_t = 0, hide_default_value = true)]
    pub verbosity: u32,
    /// Accepted for kubectl's sake. Nothing is cached
    #[arg(long, value_name = "DIR", hide = true)]
    cache_dir: Option<OsString>,
}

impl Flags {
    /// Unsets the flags that are empty, as kubectl does: an unset CI variable gives those. Also checks the token.
    pub fn tidy(&mut self) -> Result<(), String> {
        self.kubeconfig.take_if(|path| path.as_os_str().is_empty());
        self.as_group.retain(|group| !group.is_empty());
        tidy_token(&mut self.token, "--token")?;
        unset_empty([
            &mut self.context,
            &mut self.cluster,
            &mut self.user,
            &mut self.server,
            &mut self.username,
            &mut self.password,
            &mut self.as_user,
            &mut self.as_uid,
            &mut self.certificate_authority,
            &mut self.client_certificate,
            &mut self.client_key,
            &mut self.tls_server_name,
        ]);
        Ok(())
    }

    /// Whether the user has said which cluster or kubeconfig is meant.
    pub fn name_a_cluster(&self) -> bool {
        self.kubeconfig.is_some() || self.context.is_some() || self.cluster.is_some() || self.server.is_some()
    }

    /// The flags that also apply to an Application's destination. An address or a credential is for the first cluster
    /// only.
    pub fn for_other_clusters(&self) -> Self {
        let Self { kubeconfig, as_user, as_group, as_uid, disable_compression, request_timeout, .. } = self.clone();
        Self { kubeconfig, as_user, as_group, as_uid, disable_compression, request_timeout, ..Self::default() }
    }

    /// The flags that may be passed to kubectl as arguments, since they hold no credential.
    pub fn for_kubectl(&self) -> Vec<(&'static str, String)> {
        let flags = [
            ("cluster", self.cluster.clone()),
            ("user", self.user.clone()),
            ("username", self.username.clone()),
            ("as", self.as_user.clone()),
            ("as-uid", self.as_uid.clone()),
            ("certificate-authority", self.certificate_authority.clone()),
            ("client-certificate", self.client_certificate.clone()),
            ("client-key", self.client_key.clone()),
            ("tls-server-name", self.tls_server_name.clone()),
            ("insecure-skip-tls-verify", self.insecure_skip_tls_verify.map(|it| it.to_string())),
            ("disable-compression", self.disable_compression.map(|it| it.to_string())),
        ];
        let groups = self.as_group.iter().map(|group| ("as-group", group.clone()));
        flags.into_iter().filter_map(|(name, value)| Some((name, value?))).chain(groups).collect()
    }

    pub fn timeout(&self) -> Duration {
        self.request_timeout
            .map_or(DEFAULT_TIMEOUT, |timeout| if timeout.is_zero() { FOR_EVER } else { timeout.min(FOR_EVER) })
    }
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    parse_duration(text).ok_or("expected a duration such as 30s or 1m30s")
}

fn duration_or_empty(text: &str) -> Result<Duration, &'static str> {
    if text.is_empty() { Ok(DEFAULT_TIMEOUT) } else { duration(text) }
}

/// clap's own parser refuses an empty path.
pub fn path_or_empty() -> impl TypedValueParser<Value = PathBuf> {
    OsStringValueParser::new().map(PathBuf::from)
}

pub fn unset_empty<'a>(flags: impl IntoIterator<Item = &'a mut Option<String>>) {
    flags.into_iter().for_each(|flag| drop(flag.take_if(|value| value.is_empty())));
}

/// This is no value parser, since clap would quote the token in its error.
pub fn tidy_token(token: &mut Option<String>, flag: &str) -> Result<(), String> {
    let usable = token.as_deref().map(usable_token).transpose().map_err(|why| format!("{flag} {why}"))?;
    *token = usable.filter(|token| !token.is_empty()).map(str::to_owned);
    Ok(())
}

/// A token without the newline that a file or a CI variable leaves at its end, if an HTTP header can hold the rest.
pub fn usable_token(token: &str) -> Result<&str, &'static str> {
    match token.trim() {
        token if token.contains(['\n', '\r']) => Err("has a line break in it; it must be one line"),
        token if token.contains(|it| !matches!(it, ' '..='~')) => {
            Err("has a character in it that is not printable ASCII")
        }
        token => Ok(token),
    }
}
