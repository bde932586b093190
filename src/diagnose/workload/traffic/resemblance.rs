//! Whether a Service that selects nothing was meant for a certain workload or bare pod. Charts ship Services for
//! parts that are turned off, and those share most labels with the parts that run.

use super::namespace::labels_of;
use super::service::{Service, is_target};
use crate::model::{Kind, Labels, Object, PodTemplate};

/// From the weakest to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Resemblance {
    None,
    /// One label of the selector is missing or has another value. That counts only for a workload without a Service.
    OneLabel,
    TypingError,
    SameName,
}

pub(super) struct Candidate<'a> {
    object: &'a Object,
    /// Whether a Service with an address selects it.
    pub has_service: bool,
    pub labels: Labels,
    /// The entries of the selector that the labels do not meet.
    pub missed: Labels,
    pub resemblance: Resemblance,
}

impl<'a> Candidate<'a> {
    /// `is_only` says that the target has no other workload that the Service could be for.
    pub fn new(service: &Service<'_>, object: &'a Object, has_service: bool, is_only: bool) -> Self {
        let template =
            object.workload().map_or_else(|| PodTemplate(object.at("")), |workload| workload.view.template());
        let labels = labels_of(object);
        let missed = service.template_labels().filter(|(key, value)| labels.get(*key) != Some(value));
        let missed = missed.map(|(key, value)| (key.clone(), value.clone())).collect();
        let mut candidate = Self { object, has_service, labels, missed, resemblance: Resemblance::None };
        let has_port = template.ports().any(|own| service.ports().iter().any(|port| is_target(own, port)));
        let may_have_port = has_port || template.ports().next().is_none();
        let only_miss = candidate.missed.iter().next().filter(|_| candidate.missed.len() == 1);
        let shares_label = candidate.missed.len() < service.template_labels().count();
        candidate.resemblance = match only_miss {
            _ if owner(object).1 == service.object.meta.name => Resemblance::SameName,
            _ if candidate.has_only_typing_errors() => Resemblance::TypingError,
            Some((key, value))
                if (has_port || may_have_port && is_only) && (shares_label || candidate.has_like(key, value)) =>
            {
                Resemblance::OneLabel
            }
            _ => Resemblance::None,
        };
        candidate
    }

    pub fn title(&self) -> String {
        let (kind, name) = owner(self.object);
        format!("{}/{name}", kind.name)
    }

    pub fn is_pod(&self) -> bool {
        self.object.kind == Kind::POD
    }

    fn has_only_typing_errors(&self) -> bool {
        !self.missed.is_empty()
            && self.missed.iter().all(|(key, value)| match self.labels.get(key) {
                Some(own) => is_mistyped(value, own),
                None => self.labels.iter().any(|(own_key, own)| own == value && is_mistyped(key, own_key)),
            })
    }

    /// Whether the value is there under another key, or is nearly there under this one, as `api` is in `api-server`.
    fn has_like(&self, key: &str, value: &str) -> bool {
        let is_near =
            |own: &String| own.contains(value) || value.contains(own) || strsim::osa_distance(own, value) == 1;
        self.labels.get(key).is_some_and(is_near) || self.labels.values().any(|own| own == value)
    }
}

/// The kind and name of what the user would edit. For a ReplicaSet that is its owner, such as a Rollout.
pub(super) fn owner(object: &Object) -> (Kind, &str) {
    let owner = object.meta.owner_references.first().filter(|_| object.kind == Kind::REPLICA_SET);
    owner.map_or((object.kind.clone(), &object.meta.name), |owner| (owner.kind(), &owner.name))
}

/// The keys under which a name is indexed: each of its words, its letters and digits, and those with any one left out. Two
/// names that differ by one typing error have a key in common.
pub(super) fn spellings(name: &str) -> Vec<String> {
    /// No name of a Service, and no value of a label, is longer.
    const LONGEST: usize = 63;
    let name: String = name.to_lowercase().chars().take(LONGEST).collect();
    let words = || name.split(|character: char| !character.is_ascii_alphanumeric());
    let whole: String = words().collect();
    let shorter = (0..whole.len()).map(|position| [&whole[..position], &whole[position + 1..]].concat());
    shorter.chain(words().map(str::to_owned)).chain([whole.clone()]).collect()
}

/// Names that differ in a number or in a short last part, such as `db-1` and `db-2` or `db-ro` and `db-rw`, are meant to.
fn is_mistyped(one: &str, other: &str) -> bool {
    let only = |text: &str, keep: fn(&char) -> bool| text.to_lowercase().chars().filter(keep).collect::<String>();
    let [letters, digits] =
        [char::is_ascii_alphabetic, char::is_ascii_digit].map(|keep| [one, other].map(|text| only(text, keep)));
    let has_short_end = [one, other].iter().any(|text| text.rsplit_once('-').is_some_and(|(_, last)| last.len() <= 2));
    let allowed = match letters[0].len().max(letters[1].len()) {
        _ if has_short_end => 0,
        ..4 => 0,
        _ => 1,
    };
    digits[0] == digits[1] && strsim::osa_distance(&letters[0], &letters[1]) <= allowed
}

#[cfg(test)]
mod tests {
    use super::{is_mistyped, spellings};

    #[test]
    fn slip_is_told_from_a_name_that_is_meant_to_differ() {
        for (one, other) in [("chekout", "checkout"), ("fronetnd", "frontend"), ("web_ui", "web-ui"), ("API", "api")] {
            assert!(is_mistyped(one, other), "{one}");
            assert!(spellings(one).iter().any(|key| spellings(other).contains(key)), "{one}");
        }
        for (one, other) in
            [("v1", "v2"), ("db-ro", "db-rw"), ("olap", "olap-replica"), ("app", "api"), ("shard-a", "shard-b")]
        {
            assert!(!is_mistyped(one, other), "{one}");
        }
    }
}
