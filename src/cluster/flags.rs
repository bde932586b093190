//! kubectl's connection flags. They mean what they mean there.

use std::path::PathBuf;
use std::time::Duration;

use crate::model::time::parse_duration;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Connection, as in kubectl")]
pub struct Flags {
    /// The kubeconfig file, instead of $KUBECONFIG or ~/.kube/config
    #[arg(long, value_name = "FILE")]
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
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    request_timeout: Option<Duration>,
    /// Accepted for kubectl's sake. Nothing is cached
    #[arg(long, value_name = "DIR", hide = true)]
    cache_dir: Option<PathBuf>,
}

impl Flags {
    pub fn timeout(&self) -> Duration {
        const FOR_EVER: Duration = Duration::from_secs(365 * 24 * 3600);
        self.request_timeout
            .map_or(DEFAULT_TIMEOUT, |timeout| if timeout.is_zero() { FOR_EVER } else { timeout.min(FOR_EVER) })
    }
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    parse_duration(text).ok_or("expected a duration such as 30s or 1m30s")
}
