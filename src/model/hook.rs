//! The annotations that make an object a hook of Argo CD's or Helm's.

use serde_json::Value;

use super::json::text;

/// `None` for an object that is no hook. For a hook, when it runs relative to the plain objects: -1, 0 or 1. That is `None` for
/// one that runs only for a test, a deletion or a failure.
pub fn phase(annotations: &Value) -> Option<Option<i8>> {
    // Argo CD ignores Helm's hook annotation on an object that has its own.
    let hooks = ["argocd.argoproj.io/hook", "helm.sh/hook"].map(|key| text(&annotations[key]));
    let hooks = hooks.into_iter().find(|hooks| !["", "crd-install"].contains(hooks))?;
    let phase = |hook: &str| match hook.trim() {
        "PreSync" | "pre-install" | "pre-upgrade" => Some(-1),
        "Sync" => Some(0),
        "PostSync" | "post-install" | "post-upgrade" => Some(1),
        _ => None,
    };
    Some(hooks.split(',').filter_map(phase).min())
}
