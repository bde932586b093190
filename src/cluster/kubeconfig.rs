//! Finds the kubeconfig, and applies the connection flags to it as kubectl does:
//! <https://github.com/kubernetes/client-go/blob/v0.34.0/tools/clientcmd/client_config.go>

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use kube_client::Config;
use kube_client::config::{
    AuthInfo, Cluster as Server, Context, Kubeconfig, NamedAuthInfo, NamedCluster, NamedContext,
};

use super::child::{Output, cannot_run_kubectl};
use super::http::root_cause;
use super::{Flags, child};
use crate::snapshot::{Cluster, Failure, FailureKind};

const POD_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

pub struct Contexts {
    file: Kubeconfig,
    /// Empty if none is set.
    current: String,
    /// Whether `--server` or `--cluster` replaces the cluster of the current context.
    is_redirected: bool,
}

/// The server and the user for one cluster, with the flags applied.
pub struct Choice {
    /// Empty if there is none.
    pub context: String,
    pub server: Server,
    pub user: AuthInfo,
    /// The flags that apply to this cluster.
    pub flags: Flags,
    pub is_in_pod: bool,
}

fn bad(why: impl AsRef<str>) -> Failure {
    Failure::new(FailureKind::Kubeconfig, why)
}

pub fn files(flags: &Flags) -> Vec<PathBuf> {
    match (&flags.kubeconfig, std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty())) {
        (Some(path), _) => vec![path.clone()],
        (None, Some(list)) => std::env::split_paths(&list).filter(|path| path.exists()).collect(),
        (None, None) => std::env::home_dir()
            .map(|home| home.join(".kube/config"))
            .into_iter()
            .filter(|path| path.exists())
            .collect(),
    }
}

impl Contexts {
    pub fn load(flags: &Flags) -> Result<Self, Failure> {
        let mut file = Kubeconfig::default();
        for path in files(flags) {
            // Keep only the first line of the parser's message. The rest quotes the file, which holds credentials.
            let describe = |error: kube_client::config::KubeconfigError| {
                bad(format!("{}: {}", path.display(), error.to_string().lines().next().unwrap_or_default()))
            };
            let mut next = Kubeconfig::read_from(&path).map_err(describe)?;
            next.current_context = next.current_context.filter(|name| !name.is_empty());
            file = file.merge(next).map_err(describe)?;
        }
        Ok(Self::new(file, flags))
    }

    /// Loads the contexts from `kubectl config view`, for files that only kubectl can parse. That output has no
    /// credentials, so these contexts can be used only through kubectl.
    pub async fn as_kubectl_sees_them(flags: &Flags) -> Option<Self> {
        let mut view: serde_json::Value = serde_json::from_slice(&view(flags).await.ok()?.stdout).ok()?;
        for user in view.get_mut("users")?.as_array_mut().into_iter().flatten() {
            user.as_object_mut()?.remove("user");
        }
        Some(Self::new(serde_json::from_value(view).ok()?, flags))
    }

    fn new(file: Kubeconfig, flags: &Flags) -> Self {
        let current = flags.context.clone().or(file.current_context.clone()).unwrap_or_default();
        Self { file, current, is_redirected: flags.server.is_some() || flags.cluster.is_some() }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.file.contexts.iter().map(|it| it.name.as_str())
    }

    /// Whether there is no current context. A pod's own account is not counted: CI jobs run in pods that have one.
    pub fn lead_nowhere(&self) -> bool {
        self.current.is_empty() && !self.is_redirected
    }

    /// The context that leads to the home cluster. Empty if none does.
    pub fn current(&self) -> &str {
        if self.is_redirected { "" } else { &self.current }
    }

    pub fn namespace(&self) -> String {
        self.namespace_or(|| {
            // As in kubectl, a pod without a service account's token does not count beside a context.
            let has_account = self.current.is_empty() || Path::new(POD_ACCOUNT).join("token").is_file();
            std::env::var_os("KUBERNETES_SERVICE_HOST").filter(|_| has_account)?;
            let given = std::env::var("POD_NAMESPACE").ok().filter(|name| !name.is_empty());
            given
                .or_else(|| Some(std::fs::read_to_string(Path::new(POD_ACCOUNT).join("namespace")).ok()?.trim().into()))
        })
    }

    /// In a pod, kubectl takes the pod's namespace whenever the context names none:
    /// <https://github.com/kubernetes/client-go/blob/v0.36.3/tools/clientcmd/merged_client_builder.go>
    fn namespace_or(&self, of_pod: impl FnOnce() -> Option<String>) -> String {
        let is_set = |name: &String| !name.is_empty();
        let of_context = self.context(&self.current).and_then(|context| context.namespace.clone());
        of_context.filter(is_set).or_else(of_pod).filter(is_set).unwrap_or("default".into())
    }

    pub fn has(&self, name: &str) -> bool {
        self.context(name).is_some()
    }

    /// A context whose cluster has this address. The current context is preferred.
    pub fn at(&self, address: &str) -> Option<&str> {
        let canonical = |address: &str| {
            with_scheme(address, "https").to_lowercase().trim_end_matches('/').trim_end_matches(":443").to_owned()
        };
        let leads_there = |name: &&str| {
            let server = self.context(name).and_then(|context| self.server(&context.cluster)?.server.as_deref());
            server.is_some_and(|server| canonical(server) == canonical(address))
        };
        [self.current.as_str()].into_iter().chain(self.names()).find(leads_there)
    }

    fn context(&self, name: &str) -> Option<&Context> {
        self.file.contexts.iter().find(|it| it.name == name)?.context.as_ref()
    }

    fn server(&self, name: &str) -> Option<&Server> {
        self.file.clusters.iter().find(|it| it.name == name)?.cluster.as_ref()
    }

    pub fn choose(&self, cluster: &Cluster, flags: &Flags) -> Result<Choice, Failure> {
        let (name, flags) = match cluster {
            Cluster::Context(name) => (name, flags.for_other_clusters()),
            _ => (&self.current, flags.clone()),
        };
        let is_in_pod = name.is_empty() && !self.is_redirected;
        let (server, user) = if is_in_pod { of_pod()? } else { self.of_context(name, &flags)? };
        let (mut server, user) = (server_with_flags(server, &flags), user_with_flags(user, &flags));
        let address =
            server.server.as_ref().ok_or_else(|| bad(format!("the cluster of context {name} has no server")))?;
        server.server = Some(with_scheme(address, default_scheme(&server, &user)));
        Ok(Choice { context: name.clone(), server, user, flags, is_in_pod })
    }

    fn of_context(&self, name: &str, flags: &Flags) -> Result<(Server, AuthInfo), Failure> {
        let context = match self.context(name) {
            None if !name.is_empty() => return Err(bad(format!("the kubeconfig has no context {name}"))),
            context => context.cloned().unwrap_or_default(),
        };
        let cluster = flags.cluster.as_ref().unwrap_or(&context.cluster);
        let server = self.server(cluster).cloned().or(flags.server.as_ref().map(|_| Server::default()));
        let server = server.ok_or_else(|| bad(format!("the kubeconfig has no cluster {cluster}")))?;
        let user =
            self.file.auth_infos.iter().find(|it| Some(&it.name) == flags.user.as_ref().or(context.user.as_ref()));
        if let (None, Some(user)) = (user, &flags.user) {
            return Err(bad(format!("the kubeconfig has no user {user}")));
        }
        Ok((server, user.and_then(|it| it.auth_info.clone()).unwrap_or_default()))
    }
}

fn of_pod() -> Result<(Server, AuthInfo), Failure> {
    let config = Config::incluster().map_err(|_| bad("there is no kubeconfig with a current context"))?;
    let (address, authority) = (config.cluster_url.to_string(), format!("{POD_ACCOUNT}/ca.crt"));
    Ok((
        Server { server: Some(address), certificate_authority: Some(authority), ..Server::default() },
        config.auth_info,
    ))
}

impl Choice {
    /// The settings for the built-in client. A kubeconfig that fails here may still work through kubectl.
    pub fn config(&self) -> Result<Config, Failure> {
        let mut user = self.user.clone();
        // As in kubectl, credentials are sent only over TLS. Impersonation is sent either way.
        if self.server.server.as_ref().is_some_and(|address| address.to_lowercase().starts_with("http://")) {
            let AuthInfo { impersonate, impersonate_uid, impersonate_groups, impersonate_user_extra, .. } = user;
            user = AuthInfo {
                impersonate,
                impersonate_uid,
                impersonate_groups,
                impersonate_user_extra,
                ..AuthInfo::default()
            };
        }
        if let Some(provider) = &user.auth_provider {
            return Err(bad(format!("its login is by the auth-provider {}", provider.name)));
        }
        // kube would send the file's last newline as part of the token. As in kubectl, the file beats a token.
        if let Some(path) = user.token_file.take() {
            let token = std::fs::read_to_string(&path).map_err(|error| bad(format!("token file {path}: {error}")))?;
            user.token = Some(token.trim().into());
        }
        let mut config = config_of(self.server.clone(), user)?;
        config.disable_compression = self.flags.disable_compression.unwrap_or(config.disable_compression);
        Ok(config)
    }
}

pub fn config_of(server: Server, user: AuthInfo) -> Result<Config, Failure> {
    let own_proxy = server.proxy_url.clone().filter(|proxy| !proxy.is_empty());
    let chosen = Kubeconfig {
        clusters: vec![NamedCluster { cluster: Some(server), ..NamedCluster::default() }],
        auth_infos: vec![NamedAuthInfo { auth_info: Some(user), ..NamedAuthInfo::default() }],
        contexts: vec![NamedContext {
            context: Some(Context { user: Some(String::new()), ..Context::default() }),
            ..NamedContext::default()
        }],
        current_context: Some(String::new()),
        ..Kubeconfig::default()
    };
    let mut config = Config::try_from(chosen).map_err(|error| bad(root_cause(&error)))?;
    let host = config.cluster_url.host().ok_or_else(|| bad("the server's address has no host"))?;
    let is_loopback =
        host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback());
    // As in Go, proxy-url beats NO_PROXY, the environment's proxy is not for loopback, and no scheme means HTTP.
    let of_environment = config.proxy_url.take().filter(|_| !is_loopback).map(|proxy| proxy.to_string());
    let proxy = own_proxy.or(of_environment).map(|it| if it.contains("://") { it } else { format!("http://{it}") });
    config.proxy_url =
        proxy.map(|text| text.parse()).transpose().map_err(|error| bad(format!("the proxy's address: {error}")))?;
    Ok(config)
}

fn with_scheme(address: &str, default: &str) -> String {
    if address.contains("://") { address.to_owned() } else { format!("{default}://{address}") }
}

/// The scheme of an address that has none:
/// <https://github.com/kubernetes/client-go/blob/v0.36.3/rest/url_utils.go>
fn default_scheme(server: &Server, user: &AuthInfo) -> &'static str {
    let certificates = [
        &server.certificate_authority,
        &server.certificate_authority_data,
        &user.client_certificate,
        &user.client_certificate_data,
    ];
    let has_certificate = certificates.into_iter().flatten().any(|text| !text.is_empty());
    if has_certificate || server.insecure_skip_tls_verify == Some(true) { "https" } else { "http" }
}

fn server_with_flags(mut server: Server, flags: &Flags) -> Server {
    if flags.certificate_authority.is_some() || flags.insecure_skip_tls_verify == Some(true) {
        server.certificate_authority_data = None;
        server.certificate_authority = flags.certificate_authority.clone();
        server.insecure_skip_tls_verify = None;
    }
    server.insecure_skip_tls_verify = flags.insecure_skip_tls_verify.or(server.insecure_skip_tls_verify);
    server.tls_server_name =
        flags.tls_server_name.clone().or(server.tls_server_name.filter(|_| flags.server.is_none()));
    server.server = flags.server.clone().or(server.server).filter(|text| !text.is_empty());
    server
}

fn user_with_flags(mut user: AuthInfo, flags: &Flags) -> AuthInfo {
    if flags.token.is_some() || flags.username.is_some() {
        (user.exec, user.auth_provider, user.token_file) = (None, None, None);
        user.token = flags.token.as_deref().map(Into::into);
        user.username = flags.username.clone();
    }
    user.password = flags.password.as_deref().map(Into::into).or(user.password);
    if flags.client_certificate.is_some() {
        (user.client_certificate, user.client_certificate_data) = (flags.client_certificate.clone(), None);
    }
    if flags.client_key.is_some() {
        (user.client_key, user.client_key_data) = (flags.client_key.clone(), None);
    }
    user.impersonate = flags.as_user.clone().or(user.impersonate);
    user.impersonate_uid = flags.as_uid.clone().or(user.impersonate_uid);
    user.impersonate_groups = Some(flags.as_group.clone()).filter(|it| !it.is_empty()).or(user.impersonate_groups);
    user
}

/// The time limit of `kubectl config view`, which reads only local files.
pub const VIEW_TIMEOUT: Duration = Duration::from_secs(2);

/// The merged kubeconfig, less its credentials.
pub async fn view(flags: &Flags) -> Result<Output, Failure> {
    let file = flags.kubeconfig.iter().flat_map(|path| ["--kubeconfig".into(), path.clone().into_os_string()]);
    let arguments = ["config", "view", "-o", "json"].map(OsString::from).into_iter().chain(file);
    let viewed = tokio::time::timeout(VIEW_TIMEOUT, child::run(&duct::cmd("kubectl", arguments))).await;
    viewed.map_err(cannot_run_kubectl)?.map_err(cannot_run_kubectl)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn contexts(context: Value, cluster: Value) -> Contexts {
        let (contexts, clusters) =
            (json!([{"name": "a", "context": context}]), json!([{"name": "a", "cluster": cluster}]));
        let file = json!({"current-context": "a", "contexts": contexts, "clusters": clusters});
        Contexts::new(serde_json::from_value(file).unwrap(), &Flags::default())
    }

    #[test]
    fn context_without_a_namespace_has_that_of_the_pod_or_the_default() {
        for (namespace, of_pod, expected) in [
            (json!(""), None, "default"),
            (json!(""), Some("runners"), "runners"),
            (Value::Null, Some("runners"), "runners"),
            (json!("default"), Some("runners"), "default"),
        ] {
            let contexts = contexts(json!({"cluster": "a", "namespace": namespace}), json!({}));
            assert_eq!(contexts.namespace_or(|| of_pod.map(String::from)), expected);
        }
    }

    #[test]
    fn address_without_a_scheme_has_tls_only_if_something_configures_it() {
        for (cluster, expected) in [
            (json!({"server": "example.com:8001"}), "http://example.com:8001"),
            (json!({"server": "example.com", "certificate-authority": "ca.crt"}), "https://example.com"),
            (json!({"server": "example.com", "insecure-skip-tls-verify": true}), "https://example.com"),
            (json!({"server": "https://example.com"}), "https://example.com"),
        ] {
            let choice = contexts(json!({"cluster": "a"}), cluster).choose(&Cluster::Home, &Flags::default());
            assert_eq!(choice.unwrap().server.server.unwrap(), expected);
        }
    }
}
