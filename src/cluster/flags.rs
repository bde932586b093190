//! kubectl's connection flags. They mean what they mean there.

use std::path::PathBuf;
use std::time::Duration;

use crate::model::time::parse_duration;

const FOR_EVER: Duration = Duration::from_secs(365 * 24 * 3600);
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
    /// Whether the user has said which cluster or kubeconfig is meant.
    pub fn name_a_cluster(&self) -> bool {
        self.kubeconfig.is_some() || self.context.is_some() || self.cluster.is_some() || self.server.is_some()
    }

    /// Addresses and credentials are for the home cluster alone. The rest holds everywhere.
    pub fn for_other_clusters(&self) -> Self {
        let Self { kubeconfig, as_user, as_group, as_uid, disable_compression, request_timeout, .. } = self.clone();
        Self { kubeconfig, as_user, as_group, as_uid, disable_compression, request_timeout, ..Self::default() }
    }

    /// Those that kubectl may be handed as arguments, since they hold no credential.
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
