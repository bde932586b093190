//! Whose plugin this is, going by the executable's name.

use std::ffi::OsString;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Host {
    Kubectl,
    Argocd,
}

impl Host {
    /// `None` for kubectl's completion.
    pub fn of(words: &[OsString]) -> Option<Self> {
        // On Windows a launcher passes its own name in the environment.
        let path = std::env::var_os("ROLLOUT_WHY_CALLED_AS").or(words.first().cloned()).unwrap_or_default();
        let name = Path::new(&path).file_name().unwrap_or_default().to_string_lossy();
        match name.split('-').next() {
            Some("kubectl_complete") => None,
            Some("argocd") => Some(Self::Argocd),
            _ => Some(Self::Kubectl),
        }
    }

    pub fn command(self) -> &'static str {
        match self {
            Self::Kubectl => "kubectl rollout-why",
            Self::Argocd => "argocd rollout-why",
        }
    }
}
