//! `--preflight`: hands the manifests to the fetcher, and tells the diagnosis only how many there are.

use super::options::Options;
use crate::snapshot::{Preflight, Target};
use crate::survey::Survey;

pub struct ChangeSet {
    name: String,
    manifests: Vec<serde_json::Value>,
}

impl ChangeSet {
    /// `None` without `--preflight`.
    pub async fn of(options: &Options) -> Result<Option<Self>, String> {
        let Some(manifests) = options.manifests.as_ref().filter(|_| options.preflight) else { return Ok(None) };
        let question = &options.question;
        let selects = !question.resources.is_empty() || !question.ignored.is_empty();
        if selects || question.only.is_some() || !question.awaited.is_empty() {
            return Err("--preflight tries every manifest, and takes no flag that says what counts as green".into());
        }
        if !matches!(question.targets.as_slice(), [] | [Target::Named { .. }]) {
            return Err("beside its manifests, --preflight takes at most one Application, by its name".into());
        }
        Ok(Some(Self { name: manifests.name(), manifests: manifests.read().await? }))
    }

    pub fn hand_to(self, survey: &mut Survey) {
        survey.snapshot.question.preflight = Some(Preflight { name: self.name, count: self.manifests.len() });
        survey.fetcher.hold_manifests(self.manifests);
    }
}
