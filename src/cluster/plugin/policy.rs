//! The credential plugins that the user's kuberc allows:
//! <https://github.com/kubernetes/kubectl/blob/v0.35.0/pkg/config/v1beta1/types.go>

use std::path::{Path, PathBuf};

use crate::model::json::{items, text};
use crate::snapshot::yaml;

/// Fails if the program may not run.
pub fn check(program: &str) -> Result<(), String> {
    let variable = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty());
    let given = variable("KUBERC");
    if given.as_ref().is_some_and(|it| it == "off") || variable("KUBECTL_KUBERC").is_some_and(|it| it == "false") {
        return Ok(());
    }
    let usual = || std::env::home_dir().map(|home| home.join(".kube/kuberc")).filter(|path| path.exists());
    let Some(path) = given.map(PathBuf::from).or_else(usual) else { return Ok(()) };
    let documents =
        std::fs::read_to_string(&path).map_err(|error| error.to_string()).and_then(|it| yaml::documents(&it));
    let documents = documents.map_err(|why| format!("cannot read {}, which may forbid it: {why}", path.display()))?;
    let Some(preference) = documents.iter().find(|it| it["credentialPluginPolicy"].is_string()) else { return Ok(()) };
    // kubectl 1.35 calls the field `name`.
    let listed = items(&preference["credentialPluginAllowlist"]).iter().flat_map(|it| [&it["command"], &it["name"]]);
    let is_program = |entry: &str| entry == program || resolve(entry).is_some_and(|it| Some(it) == resolve(program));
    match text(&preference["credentialPluginPolicy"]) {
        "" | "AllowAll" => Ok(()),
        "Allowlist" if listed.filter_map(|entry| entry.as_str()).any(is_program) => Ok(()),
        policy => Err(format!("it may not run under the credentialPluginPolicy {policy} of {}", path.display())),
    }
}

/// The file that a command stands for. As in kubectl, links are not followed.
fn resolve(command: &str) -> Option<PathBuf> {
    if command.contains(std::path::is_separator) {
        return Some(Path::new(command).into());
    }
    let folders = std::env::var_os("PATH")?;
    let file = format!("{command}{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(&folders).map(|folder| folder.join(&file)).find(|path| path.is_file())
}
