//! The values of `--resource` and `--ignore`, and the resources that each one matches.

use crate::diagnose::read::Reader;
use crate::model::Kind;
use crate::model::kind::well_known;

/// `[!]GROUP:KIND:NAME` or `[!]GROUP:KIND:NAMESPACE/NAME`, as `parseSelectedResources` reads it in
/// <https://github.com/argoproj/argo-cd/blob/v3.4.0/cmd/argocd/commands/app.go>.
pub struct Pattern {
    pub text: String,
    pub excludes: bool,
    group: String,
    kind: String,
    namespace: String,
    name: String,
}

/// `KIND/NAME`, with the kind in any spelling that kubectl takes.
pub struct Ignored {
    pub text: String,
    kind: String,
    name: String,
}

/// Checks the value of `--resource` on the command line.
pub fn resource_value(text: &str) -> Result<String, &'static str> {
    Pattern::parse(text).map(|pattern| pattern.text)
}

/// Checks the value of `--ignore` on the command line.
pub fn ignored_value(text: &str) -> Result<String, &'static str> {
    Ignored::parse(text).map(|ignored| ignored.text)
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let fields: Vec<_> = text.strip_prefix('!').unwrap_or(text).split(':').collect();
        let [group, kind, name] = fields[..] else {
            return Err("expected GROUP:KIND:NAME, as in apps:Deployment:api, or :Service:api for the core group");
        };
        let (namespace, name) = name.split_once('/').unwrap_or(("", name));
        if name.contains('/') {
            return Err("expected NAME or NAMESPACE/NAME after the second colon");
        }
        let [group, kind, namespace, name] = [group, kind, namespace, name].map(str::to_owned);
        Ok(Self { text: text.to_owned(), excludes: text.starts_with('!'), group, kind, namespace, name })
    }

    /// A field matches if it is equal, case included, or is `*` alone. A blank group is the core group, and a blank namespace
    /// is any. See `SyncOperationResource.Compare` in
    /// <https://github.com/argoproj/argo-cd/blob/v3.4.0/pkg/apis/application/v1alpha1/types.go>.
    pub fn matches(&self, kind: &Kind, namespace: &str, name: &str) -> bool {
        let fits = |field: &str, value: &str| field == "*" || field == value;
        fits(&self.group, &kind.group)
            && fits(&self.kind, &kind.name)
            && fits(&self.name, name)
            && (self.namespace.is_empty() || fits(&self.namespace, namespace))
    }
}

impl Ignored {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let is_word =
            |word: &str| !word.is_empty() && !word.contains(['/', '*']) && !word.contains(char::is_whitespace);
        let parts = text.split_once('/').filter(|(kind, name)| is_word(kind) && is_word(name) && !kind.contains(':'));
        let (kind, name) =
            parts.ok_or("expected KIND/NAME, as in deploy/api; --resource takes patterns and namespaces")?;
        Ok(Self { text: text.to_owned(), kind: kind.to_owned(), name: name.to_owned() })
    }

    /// The cluster is asked what a word means only if the name matches and the spelling alone does not tell, as for the
    /// short name of a custom resource.
    pub fn matches(&self, reader: &Reader<'_>, kind: &Kind, name: &str) -> bool {
        if self.name != name {
            return false;
        }
        match well_known().iter().find(|api| api.answers_to(&self.kind)) {
            Some(api) => api.kind == *kind,
            None => kind.is_spelt(&self.kind) || reader.kind(&self.kind).found().is_some_and(|it| it.0 == *kind),
        }
    }
}
