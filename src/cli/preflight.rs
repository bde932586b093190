//! `--preflight`: hands the manifests to the fetcher, and tells the diagnosis only how many there are.

use super::options::Options;
use crate::snapshot::preflight::Applying;
use crate::snapshot::{Preflight, Target};
use crate::survey::Survey;

pub struct ChangeSet {
    name: String,
    manifests: Vec<serde_json::Value>,
    applying: Applying,
}

impl ChangeSet {
    /// `None` without `--preflight`.
    pub async fn of(options: &Options) -> Result<Option<Self>, String> {
        let (Some(manifests), Some(applying)) = (&options.manifests, options.preflight) else { return Ok(None) };
        let question = &options.question;
        let selects = !question.resources.is_empty() || !question.ignored.is_empty();
        if selects || question.only.is_some() || !question.awaited.is_empty() {
            return Err("--preflight tries every manifest, and takes no flag that says what counts as green".into());
        }
        if !matches!(question.targets.as_slice(), [] | [Target::Named { .. } | Target::HelmRelease(_)]) {
            return Err(
                "beside its manifests, --preflight takes at most one Application, Flux object or Helm release".into()
            );
        }
        Ok(Some(Self { name: manifests.name(), manifests: manifests.read().await?, applying }))
    }

    pub fn hand_to(self, survey: &mut Survey) {
        let (count, applying) = (self.manifests.len(), Some(self.applying));
        survey.snapshot.question.preflight = Some(Preflight { name: self.name, count, applying });
        survey.fetcher.hold_manifests(self.manifests);
    }
}
