//! The argocd CLI's login, from its environment and its configuration file.

use std::path::PathBuf;

use kube_client::Config;
use serde_json::Value;

use crate::model::object::items;
use crate::snapshot::{Cause, Failure, yaml};

/// `None` if there is no login.
pub fn load() -> Result<Option<Config>, Failure> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let options = variable("ARGOCD_OPTS").unwrap_or_default();
    let options: Vec<&str> = options.split_whitespace().flat_map(|word| word.splitn(2, '=')).collect();
    let option = |name: &str| options.iter().skip_while(|word| **word != name).nth(1).map(|value| (*value).to_owned());
    let file = file(option("--config").map(PathBuf::from))?;
    let entry =
        |list: &str, key: &str, name: &Value| items(&file[list]).iter().find(|it| it[key] == *name).unwrap_or_default();
    let given = option("--server").or(variable("ARGOCD_SERVER"));
    let context = match &given {
        // A token is for its own server only.
        Some(server) => entry("contexts", "server", &server.as_str().into()),
        None => {
            entry("contexts", "name", &option("--argocd-context").map_or(file["current-context"].clone(), Value::from))
        }
    };
    let server = entry("servers", "server", &context["server"]);
    let is_set = |flag: &str, key: &str| {
        options.contains(&flag) && option(flag).as_deref() != Some("false") || server[key] == true
    };
    // In core mode the CLI has no server, and uses the kubeconfig as we do.
    let Some(address) = given.as_deref().or(context["server"].as_str()).filter(|_| !is_set("--core", "core")) else {
        return Ok(None);
    };
    let scheme = if is_set("--plaintext", "plain-text") { "http" } else { "https" };
    let root =
        option("--grpc-web-root-path").or(server["grpc-web-root-path"].as_str().map(Into::into)).unwrap_or_default();
    let url = format!("{scheme}://{address}/{}", root.trim_matches('/'));
    let mut config = Config::new(
        url.parse().map_err(|error| Failure::new(Cause::Login, format!("Argo CD's address {address}: {error}")))?,
    );
    config.accept_invalid_certs = is_set("--insecure", "insecure");
    let saved = entry("users", "name", &context["user"])["auth-token"].as_str().map(Into::into);
    config.auth_info.token = option("--auth-token").or(variable("ARGOCD_AUTH_TOKEN")).or(saved).map(Into::into);
    Ok(Some(config))
}

fn file(given: Option<PathBuf>) -> Result<Value, Failure> {
    let (variable, home) = (|name| std::env::var_os(name).map(PathBuf::from), std::env::home_dir().unwrap_or_default());
    let folder = variable("ARGOCD_CONFIG_DIR")
        .or(Some(home.join(".argocd")).filter(|folder| folder.exists()))
        .unwrap_or_else(|| variable("XDG_CONFIG_HOME").unwrap_or(home.join(".config")).join("argocd"));
    let path = given.unwrap_or(folder.join("config"));
    if !path.exists() {
        return Ok(Value::Null);
    }
    let documents =
        std::fs::read_to_string(&path).map_err(|error| error.to_string()).and_then(|text| yaml::documents(&text));
    Ok(documents
        .map_err(|why| Failure::new(Cause::Login, format!("{}: {why}", path.display())))?
        .pop()
        .unwrap_or_default())
}
