//! What the words of condition types, reasons and phases mean, whatever operator wrote them.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sense {
    Neutral,
    Good,
    Busy,
    Held,
    Bad,
}

const BAD: &[&str] = &[
    "aborted",
    "backoff",
    "broken",
    "conflict",
    "conflicted",
    "crash",
    "crashed",
    "critical",
    "degraded",
    "denied",
    "err",
    "error",
    "errored",
    "errors",
    "exceeded",
    "expired",
    "fail",
    "failed",
    "failing",
    "failure",
    "fatal",
    "faulty",
    "forbidden",
    "incompatible",
    "insufficient",
    "invalid",
    "lost",
    "misconfigured",
    "missing",
    "offline",
    "red",
    "refused",
    "rejected",
    "stalled",
    "timeout",
    "unable",
    "unauthorized",
    "unavailable",
    "unhealthy",
    "unreachable",
    "unrecoverable",
    "unschedulable",
    "unsupported",
    "cannot",
    "down",
    "incorrect",
    "mismatch",
    "noncompliant",
    "terminal",
    "violation",
    "violations",
    "warn",
];
const HELD: &[&str] = &["paused", "suspended", "hibernated", "hibernating", "halted", "stopped"];
const BUSY: &[&str] = &[
    "applying",
    "awaiting",
    "bootstrapping",
    "building",
    "configuring",
    "connecting",
    "creating",
    "deleting",
    "deploying",
    "expanding",
    "importing",
    "initialising",
    "initializing",
    "installing",
    "issuing",
    "migrating",
    "modifying",
    "pausing",
    "pending",
    "preparing",
    "processing",
    "progress",
    "progressing",
    "provisioning",
    "queued",
    "reconciling",
    "recovering",
    "replacing",
    "resizing",
    "restarting",
    "restoring",
    "rolling",
    "scaling",
    "scheduling",
    "starting",
    "stopping",
    "submitted",
    "syncing",
    "terminating",
    "updating",
    "upgrading",
    "wait",
    "waiting",
    "yellow",
];
const GOOD: &[&str] = &[
    "accepted",
    "admitted",
    "applied",
    "available",
    "bound",
    "complete",
    "completed",
    "compliant",
    "configured",
    "deployed",
    "established",
    "green",
    "healthy",
    "initialized",
    "installed",
    "ok",
    "programmed",
    "provisioned",
    "ready",
    "reconciled",
    "resolved",
    "running",
    "succeeded",
    "success",
    "successful",
    "synced",
    "valid",
];

/// Splits `ReconcileError`, `HEALTH_ERR` and `waiting for pods` alike.
pub fn words(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.chars().collect();
    let mut spaced = String::new();
    for (index, character) in characters.iter().enumerate() {
        let follows_lower = index > 0 && characters[index - 1].is_lowercase();
        let starts_word = characters.get(index + 1).is_some_and(|next| next.is_lowercase());
        if character.is_uppercase() && (follows_lower || starts_word) {
            spaced.push(' ');
        }
        spaced.push(character.to_ascii_lowercase());
    }
    spaced
        .split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

/// The worst that any word says. `NotReady` is bad, and `NoErrors` is not.
pub fn sense(text: &str) -> Sense {
    let words = words(text);
    let of_word = |(index, word): (usize, &String)| {
        let is_negated = index > 0 && ["no", "non", "not", "without"].contains(&words[index - 1].as_str());
        let lists = [(BAD, Sense::Bad), (HELD, Sense::Held), (BUSY, Sense::Busy), (GOOD, Sense::Good)];
        let plain =
            lists.iter().find(|(list, _)| list.contains(&word.as_str())).map_or(Sense::Neutral, |(_, sense)| *sense);
        match (plain, is_negated) {
            (Sense::Good, true) => Sense::Bad,
            (Sense::Neutral, true) if ["found", "allowed", "permitted", "supported"].contains(&word.as_str()) => {
                Sense::Bad
            }
            (_, true) => Sense::Neutral,
            (plain, false) => plain,
        }
    };
    words.iter().enumerate().map(of_word).max().unwrap_or(Sense::Neutral)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sense_is_read_from_whole_words_in_any_casing() {
        for (text, expected) in [
            ("ProvisioningFailed", Sense::Bad),
            ("HEALTH_ERR", Sense::Bad),
            ("NotReady", Sense::Bad),
            ("ErrRegisterACMEAccount", Sense::Bad),
            ("NoErrors", Sense::Neutral),
            ("Terraformed", Sense::Neutral),
            ("Waiting for pods to be ready", Sense::Busy),
            ("ReconcilePaused", Sense::Held),
            ("Cluster in healthy state", Sense::Good),
        ] {
            assert_eq!(sense(text), expected, "{text}");
        }
    }
}
